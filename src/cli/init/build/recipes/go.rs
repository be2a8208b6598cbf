//! Go modules and workspaces.

use super::{Recipe, Rewrites, in_shell, words};
use crate::cli::init::build::project::Project;
use std::collections::BTreeSet;

/// Go writes a library's archive only if it is asked for one package.
const EACH_PACKAGE: &str = r#"for p in $(go list -f '{{if .GoFiles}}{{.ImportPath}}{{end}}' PACKAGES); do go build -o "bin/$p.a" "$p" || exit; done"#;

#[derive(Default)]
struct Sources {
    modules: Vec<String>,
    imports: BTreeSet<String>,
    /// Folders, as `go build` takes them.
    libraries: BTreeSet<String>,
    has_program: bool,
}

impl Sources {
    fn of(project: &Project) -> Self {
        let mut sources = Self::default();
        let is_skipped =
            |name: &str| name.starts_with('_') || ["testdata", "vendor"].contains(&name);
        // Without a workspace, `./...` does not reach into a module below.
        let is_in_other_module = |file: &str| {
            let mut folders = file.match_indices('/').map(|(end, _)| &file[..end]);
            !project.has("go.work") && folders.any(|it| project.has(&format!("{it}/go.mod")))
        };
        for file in project
            .files()
            .filter(|file| !file.split('/').any(is_skipped))
        {
            let (folder, name) = file.rsplit_once('/').unwrap_or(("", &file));
            if name == "go.mod" {
                let text = project.text(&file);
                let module = text.lines().find_map(|line| line.strip_prefix("module "));
                sources
                    .modules
                    .extend(module.map(|it| it.trim().trim_matches('"').to_owned()));
            } else if name.ends_with(".go")
                && !name.ends_with("_test.go")
                && !is_in_other_module(&file)
            {
                sources.read(folder, &project.text(&file));
            }
        }
        sources
    }

    fn read(&mut self, folder: &str, text: &str) {
        let mut lines = text.lines();
        let is_tagged = |line: &str| line.starts_with("//go:build");
        let mut is_always_built = true;
        let package = lines.find_map(|line| {
            if is_tagged(line)
                && ["ignore", "tools", "generate", "mage"]
                    .iter()
                    .any(|tag| line.contains(tag))
            {
                is_always_built = false;
            }
            line.strip_prefix("package ")?.split_whitespace().next()
        });
        match package.filter(|_| is_always_built) {
            None => return,
            Some("main") => self.has_program = true,
            Some(_) => drop(self.libraries.insert(format!("./{folder}"))),
        }
        let is_declaration = |line: &str| {
            ["func", "type", "var", "const"]
                .iter()
                .any(|it| line.starts_with(it))
        };
        let head = lines.take_while(|line| !is_declaration(line));
        let code = head.filter_map(|line| line.split("//").next());
        let is_path = |text: &&str| {
            text.starts_with(char::is_alphabetic)
                && text
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "./_~-".contains(c))
                && *text != "C"
                && !text.ends_with(".h")
        };
        let quoted = code.filter_map(|line| line.split('"').nth(1));
        self.imports
            .extend(quoted.filter(is_path).map(str::to_owned));
    }
}

/// The modules' folders that `go.work` names.
pub(super) fn used_folders(project: &Project) -> Vec<String> {
    let text = project.text("go.work");
    let lines = text.lines().filter_map(|line| line.split("//").next());
    let words = lines
        .filter(|line| !line.contains("=>"))
        .flat_map(str::split_whitespace);
    let folders = words
        .map(|word| word.trim_matches('"'))
        .filter(|word| word.starts_with('.'));
    folders
        .map(|it| it.trim_end_matches('/').to_owned())
        .collect()
}

pub(super) fn recipe(project: &Project, given: &[String]) -> Recipe {
    let sources = Sources::of(project);
    let is_own = |path: &str| {
        let mut modules = sources.modules.iter();
        modules.any(|module| std::path::Path::new(path).starts_with(module))
    };
    // Each clean build would compile these again. With `-e`, one for another system does no harm.
    let mut setup = words("go list -e -export runtime");
    setup.extend(
        (sources
            .imports
            .iter()
            .filter(|it| !is_own(it) && *it != "runtime"))
        .cloned(),
    );
    let packages = match project.has("go.work") {
        true => Vec::from_iter(used_folders(project).iter().map(|it| format!("{it}/..."))),
        false => words("./..."),
    };
    let mut requires = Vec::new();
    let command = match sources.libraries.first() {
        Some(first) if !sources.has_program && given.is_empty() => {
            if sources.libraries.len() == 1 || cfg!(windows) {
                [words("go build -o bin/library.a"), vec![first.clone()]].concat()
            } else {
                requires.push("go");
                in_shell(&EACH_PACKAGE.replace("PACKAGES", &shell_words::join(packages)))
            }
        }
        _ => [words("go build -o bin/"), packages].concat(),
    };
    Recipe {
        kind: "Go",
        setup,
        command,
        requires,
        rewrites: Rewrites::AreExpected("go build gives an output that is up to date a new time"),
        ..Recipe::default()
    }
}
