//! The command line of one javac run.

use super::invocation::{Context, Invocation};
use super::user::Env;
use crate::drivers::file_error as error;
use crate::drivers::host::random_hex;
use crate::drivers::walk::WalkError;
use crate::journal::Fault;
use crate::suite::actions::build::Javac;
use std::fs;
use std::iter;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub fn prepare(context: &Context, javac: &Javac, step: &Env) -> Result<Invocation, Fault> {
    let Javac {
        sources,
        output,
        classpath,
        ..
    } = javac;
    let classes = context.dir.join(output);
    fs::create_dir_all(&classes).map_err(error::io("create", &classes))?;
    // In a file, because a long command line fails on Windows.
    let list = &context
        .private
        .join(format!("javac-{}.txt", random_hex(4)?));
    let lines: Vec<String> = files(context.dir, sources)?
        .iter()
        .map(|file| quoted(file))
        .collect();
    fs::write(list, lines.join("\n")).map_err(error::io("write", list))?;
    // Absolute, or javac would take a name that starts with `@` or `-` for something else.
    let entries = iter::once(output).chain(classpath);
    let classpath = std::env::join_paths(entries.map(|entry| context.dir.join(entry))).map_err(|_| {
        Fault::invalid(
            "an entry of `classpath` or `output` contains the path separator; give one path an entry",
        )
    })?;
    let args = [
        // javac is over before the optimising compiler would pay off.
        "-J-XX:TieredStopAtLevel=1",
        // For the list of sources, which JDK 17 would read in the platform's encoding.
        "-J-Dfile.encoding=UTF-8",
        "-encoding",
        "UTF-8",
        "-d",
        &classes.to_string_lossy(),
        "-classpath",
        &classpath.to_string_lossy(),
        &format!("@{}", list.display()),
    ];
    Ok(Invocation {
        args: args.map(str::to_owned).into(),
        env: step.clone(),
        cache: None,
    })
}

pub fn files(dir: &Path, sources: &[PathBuf]) -> Result<Vec<PathBuf>, Fault> {
    let mut files = Vec::new();
    for source in sources {
        let root = dir.join(source);
        let before = files.len();
        for entry in WalkDir::new(&root).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(|error| WalkError::new(&root, error))?;
            if entry.file_type().is_file() && entry.path().extension().is_some_and(|e| e == "java")
            {
                files.push(entry.into_path());
            }
        }
        if files.len() == before {
            return Err(Fault::invalid(format!(
                "there is no .java file at {}",
                root.display()
            )));
        }
    }
    Ok(files)
}

/// One entry of javac's argument file.
fn quoted(path: &Path) -> String {
    let mut text = path.to_string_lossy().into_owned();
    for (raw, escaped) in [("\\", r"\\"), ("\"", "\\\""), ("\n", r"\n"), ("\r", r"\r")] {
        text = text.replace(raw, escaped);
    }
    format!("\"{text}\"")
}
