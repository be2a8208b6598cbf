//! Finds the program that builds a project, and its version.

use super::invocation::{Context, Invocation};
use crate::drivers::process::Launch;
use crate::drivers::{Host, toolchain};
use crate::journal::{Event, Fault, Tool};
use crate::suite::probe::Probe;
use crate::suite::rules::OTHER_TOOLCHAIN;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

/// A start script that a project may carry, which downloads the version that the project names.
pub struct Script {
    name: &'static str,
    on_windows: &'static str,
    properties: &'static str,
    /// Starts the line of `--version` that has the version.
    label: &'static str,
}

pub const MVNW: Script = Script {
    name: "mvnw",
    on_windows: "mvnw.cmd",
    properties: ".mvn/wrapper/maven-wrapper.properties",
    label: "Apache Maven ",
};

pub const GRADLEW: Script = Script {
    name: "gradlew",
    on_windows: "gradlew.bat",
    properties: "gradle/wrapper/gradle-wrapper.properties",
    label: "Gradle ",
};

pub struct Program {
    pub argv: Vec<String>,
    pub version: String,
}

/// The tool that `requires` found, or else the one that it would have.
pub fn installed(host: &Host, name: &str) -> Result<Tool, Fault> {
    if let Some(tool) = host.tool(name) {
        return Ok(tool);
    }
    let probe = Probe::default();
    let tool = toolchain::find(name, &probe).map_err(|cause| {
        Fault::could_not_run(format!("{cause}; {}", toolchain::hint(name, &probe)))
    })?;
    host.add_tool(tool.clone());
    Ok(tool)
}

/// The folder of the tool that `installed` would give, without recording it.
pub fn known_home(host: &Host, name: &str) -> Option<PathBuf> {
    let tool = (host.tool(name)).or_else(|| toolchain::find(name, &Probe::default()).ok());
    tool.map(|tool| tool.home.into())
}

impl From<Tool> for Program {
    fn from(tool: Tool) -> Self {
        Self {
            argv: vec![tool.path],
            version: tool.version,
        }
    }
}

/// The version of each script by its path and properties, since asking costs a JVM.
#[derive(Default)]
pub struct Scripts {
    versions: RefCell<BTreeMap<(PathBuf, Vec<u8>), Tool>>,
    /// The installed tools that have built something.
    used: RefCell<BTreeSet<String>>,
    /// Those that the evidence gives as a project's script.
    replaced: RefCell<BTreeSet<String>>,
}

impl Scripts {
    /// A project's script builds in place of the tool that `requires` found. It must then fit the
    /// range, and the evidence names it as that tool, unless the installed one builds too.
    pub fn stand_in(&self, host: &Host, name: &str, script: &Script) {
        let required = host.required.borrow();
        let required = required.iter().find(|choice| choice.tool.name == name);
        let Some((required, own)) = required.zip(host.tool(script.name)) else {
            return;
        };
        if let Some(range) = required
            .range
            .as_ref()
            .filter(|range| !range.admits(&own.version))
        {
            let detail = format!(
                "the lane needs {name} {range}, but {} is {}",
                own.path, own.version
            );
            host.sink.anomaly(OTHER_TOOLCHAIN, name, detail);
        }
        if own.version != required.tool.version && !self.used.borrow().contains(name) {
            self.replaced.borrow_mut().insert(name.to_owned());
            let name = name.to_owned();
            host.sink.record(Event::Tool(Tool { name, ..own }));
        }
    }

    pub fn saw_run(&self, host: &Host, installed: &Tool) {
        self.used.borrow_mut().insert(installed.name.clone());
        if self.replaced.borrow_mut().remove(&installed.name) {
            host.sink.record(Event::Tool(installed.clone()));
        }
    }

    /// The project's own script, if it has one.
    pub async fn find(
        &self,
        host: &Host,
        script: &Script,
        context: &Context<'_>,
        invocation: &Invocation,
        limit: Duration,
    ) -> Result<Option<Program>, Fault> {
        let file = context.dir.join(if cfg!(windows) {
            script.on_windows
        } else {
            script.name
        });
        if !file.is_file() {
            return Ok(None);
        }
        let path = file.display().to_string();
        // Archives and Windows checkouts lose the executable bit.
        let argv = match which::which(&file) {
            Ok(_) => vec![path.clone()],
            Err(_) => vec!["sh".to_owned(), path.clone()],
        };
        let key = (
            file,
            std::fs::read(context.dir.join(script.properties)).unwrap_or_default(),
        );
        if let Some(tool) = self.versions.borrow().get(&key) {
            host.add_tool(tool.clone());
            return Ok(Some(Program {
                argv,
                version: tool.version.clone(),
            }));
        }
        let ask = Launch {
            cwd: Some(context.dir.to_owned()),
            env: invocation.env.clone().into_iter().collect(),
            ..Launch::new(
                script.name,
                [&argv[..], &invocation.args, &["--version".to_owned()]].concat(),
            )
        };
        let answer = host.output(ask, limit).await?;
        let Some(version) = version_in(&answer.stdout, script.label) else {
            let said = format!("{}\n{}", answer.stderr, answer.stdout)
                .trim()
                .to_owned();
            return Err(Fault::could_not_run(format!(
                "{path} did not state its version. Its first run needs the network, to download \
                 what {} names. It said: {said}",
                script.properties
            )));
        };
        let (name, home) = (script.name.to_owned(), context.dir.display().to_string());
        let tool = Tool {
            name,
            version: version.clone(),
            path,
            home,
        };
        host.add_tool(tool.clone());
        self.versions.borrow_mut().insert(key, tool);
        Ok(Some(Program { argv, version }))
    }
}

fn version_in(output: &str, label: &str) -> Option<String> {
    output.lines().find_map(|line| {
        // Maven 3.8 prints its line in bold.
        let rest = line.split_once(label)?.1;
        let version = rest.split([' ', '\u{1b}']).next()?;
        version
            .starts_with(|c: char| c.is_ascii_digit())
            .then(|| version.to_owned())
    })
}
