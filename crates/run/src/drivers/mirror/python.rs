//! A Python virtual environment names its own folder, and the project's after `pip install -e`.
//! Left so, its copy would run the original's code.

use regex::{Captures, Regex};
use std::path::Path;
use std::{fs, io};
use walkdir::WalkDir;

/// Larger than any launcher, or any file that names a package's folder.
const LARGEST: u64 = 256 << 10;

pub(super) fn is_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").is_file()
}

/// Rewrites the paths in the copy of an environment. Each pair is an original and its copy.
pub(super) fn rehome(environment: [&Path; 2], project: [&Path; 2]) -> io::Result<()> {
    let [old, new] = environment.map(Path::to_string_lossy);
    let [old_root, new_root] = project.map(Path::to_string_lossy);
    let pattern = |text: String| Regex::new(&text).map_err(io::Error::other);
    let word = pattern(format!(r#"['"]?{}(/[^\s'"]*)?['"]?"#, regex::escape(&old)))?;
    let folder = pattern(format!(r#"{}([/'"\s]|$)"#, regex::escape(&old_root)))?;
    let in_script = |text: &str| {
        let quoted = |found: &Captures<'_>| {
            let rest = found.get(1).map_or("", |rest| rest.as_str());
            shell_words::quote(&format!("{new}{rest}")).into_owned()
        };
        through_a_shell(&word.replace_all(text, quoted))
    };
    let in_package = |text: &str| {
        let moved = |found: &Captures<'_>| format!("{new_root}{}", &found[1]);
        folder.replace_all(text, moved).into_owned()
    };
    // As deep as lib/python3.X/site-packages/NAME.
    let files = WalkDir::new(environment[1]).max_depth(4).into_iter();
    for file in files.flatten().filter(|file| file.file_type().is_file()) {
        match file.path().parent().and_then(Path::file_name) {
            Some(name) if name == "bin" => rewrite(file.path(), in_script)?,
            Some(name) if name == "site-packages" => rewrite(file.path(), in_package)?,
            _ => {}
        }
    }
    Ok(())
}

/// The kernel takes no quoted path after `#!`. To Python, the lines for the shell are a string.
fn through_a_shell(script: &str) -> String {
    let Some((program, body)) = (script.strip_prefix("#!'")).and_then(|rest| rest.split_once('\n'))
    else {
        return script.to_owned();
    };
    format!("#!/bin/sh\n'''exec' '{program} \"$0\" \"$@\"\n' '''\n{body}")
}

fn rewrite(file: &Path, change: impl Fn(&str) -> String) -> io::Result<()> {
    let metadata = fs::metadata(file)?;
    let old = (metadata.len() <= LARGEST).then(|| fs::read_to_string(file));
    let Some(Ok(old)) = old else {
        return Ok(());
    };
    let new = change(&old);
    if new != old {
        // It may be read-only.
        fs::remove_file(file)?;
        fs::write(file, new)?;
        fs::set_permissions(file, metadata.permissions())?;
    }
    Ok(())
}
