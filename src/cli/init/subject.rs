//! Which files a server's command really runs. A launcher of a few lines stands for its package.

use crate::suite::user_files::read_file;
use std::path::{Path, PathBuf};

const CODE: [&str; 11] = [
    "js", "mjs", "cjs", "ts", "py", "jar", "rb", "php", "dll", "exe", "sh",
];
/// A console script that pip wrote is far shorter.
const LAUNCHER: u64 = 2000;

/// Relative to the current directory where they are below it.
pub fn of(command: &[String], cwd: &Path) -> Vec<String> {
    let Some((first, rest)) = command.split_first() else {
        return Vec::new();
    };
    let program = which::which(first).ok();
    let operand = rest.iter().find(|word| !word.starts_with('-'));
    let name = Path::new(first)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let named = Vec::from_iter(
        rest.iter()
            .map(PathBuf::from)
            .filter(|file| is_program(file)),
    );
    let files = match (&*name, operand) {
        // With such an argument, the first word is only its interpreter.
        _ if !named.is_empty() => named
            .into_iter()
            .flat_map(|file| package_of(&file).unwrap_or(vec![file]))
            .collect(),
        ("npx", Some(package)) => {
            let unversioned = package
                .rsplit_once('@')
                .map(|(name, _)| name)
                .filter(|name| !name.is_empty());
            let folder = Path::new("node_modules").join(unversioned.unwrap_or(package));
            Vec::from_iter(Some(folder).filter(|folder| folder.is_dir()))
        }
        (_, Some(module)) if rest.first().is_some_and(|word| word == "-m") => {
            Vec::from_iter(program.and_then(|python| python_package(&python, module)))
        }
        // These fetch or run something else, and are no part of it.
        (
            "npx" | "npm" | "pnpm" | "yarn" | "uvx" | "uv" | "pipx" | "docker" | "node" | "go"
            | "cargo" | "java",
            _,
        ) => Vec::new(),
        _ if name.starts_with("python") => Vec::new(),
        _ => program
            .into_iter()
            .flat_map(|file| package_of(&file).unwrap_or(vec![file]))
            .collect(),
    };
    let shown = |file: PathBuf| {
        let whole = PathBuf::from_iter(cwd.join(&file).components());
        let below = whole.strip_prefix(cwd).ok().filter(|_| file.is_absolute());
        below.unwrap_or(&file).to_string_lossy().into_owned()
    };
    files.into_iter().map(shown).collect()
}

/// A file that is part of the server, as opposed to data that it changes.
fn is_program(path: &Path) -> bool {
    path.is_file()
        && path
            .extension()
            .is_none_or(|ending| CODE.iter().any(|code| ending == *code))
}

fn package_of(file: &Path) -> Option<Vec<PathBuf>> {
    let real = file
        .canonicalize()
        .ok()
        .filter(|_| cfg!(unix))
        .unwrap_or(file.to_owned());
    installed_by_npm(&real)
        .map(|folder| vec![folder])
        .or_else(|| published_files(&real))
        .or_else(|| {
            let text =
                (real.metadata().ok()?.len() < LAUNCHER).then(|| read_file(&real).ok())??;
            let text = String::from_utf8_lossy(&text);
            let mut imports = text
                .lines()
                .filter_map(|line| line.trim().strip_prefix("from ")?.split(' ').next());
            Some(vec![
                imports.find_map(|module| python_package(&real, module))?,
            ])
        })
}

fn installed_by_npm(file: &Path) -> Option<PathBuf> {
    let is_package = |folder: &&Path| {
        let parent = folder.parent().unwrap_or(folder);
        let is_scope = parent
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"));
        let modules = if is_scope {
            parent.parent().unwrap_or(parent)
        } else {
            parent
        };
        modules.ends_with("node_modules") && folder.join("package.json").is_file()
    };
    file.ancestors().find(is_package).map(Path::to_owned)
}

/// What the `files` of the nearest package.json name, if the file is among them.
fn published_files(file: &Path) -> Option<Vec<PathBuf>> {
    let manifest = file
        .ancestors()
        .map(|folder| folder.join("package.json"))
        .find(|file| file.is_file())?;
    let package: serde_json::Value = serde_json::from_slice(&read_file(&manifest).ok()?).ok()?;
    let named = package["files"]
        .as_array()?
        .iter()
        .filter_map(|name| name.as_str());
    let named = named.map(|name| manifest.with_file_name(name.trim_matches('/')));
    let named = Vec::from_iter(named.filter(|path| path.exists()));
    named
        .iter()
        .any(|path| file.starts_with(path))
        .then(|| [named, vec![manifest]].concat())
}

/// The module's top package, here or in the environment whose `bin` has `program`.
fn python_package(program: &Path, module: &str) -> Option<PathBuf> {
    let (top, home) = (module.split('.').next()?, program.parent()?.parent()?);
    let versions = home
        .join("lib")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let installed = versions
        .chain([home.join("Lib")])
        .map(|folder| folder.join("site-packages"));
    let folders = installed.chain(["".into(), "src".into()]);
    let mut places =
        folders.flat_map(|folder| [folder.join(top), folder.join(format!("{top}.py"))]);
    places.find(|place| place.is_file() || place.join("__init__.py").is_file())
}
