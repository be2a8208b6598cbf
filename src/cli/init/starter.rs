//! The text of a first suite.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::draft;
use super::yaml::{flow, inert, line, scalar, string};
use crate::journal::Anomaly;
use crate::judge::mcp::schemas::compile;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::Rulebook;

pub const SERVICE: &str = "server";

/// What `init` was told and what it saw.
pub struct Starter<'a> {
    pub args: &'a super::Args,
    /// The folder that the command starts in, relative to the suite's or absolute.
    pub cwd: &'a str,
    /// The command's words that name files.
    pub files: &'a [&'a String],
    /// The `data` of a `connect` step.
    pub session: &'a Value,
    /// What would fail the lane.
    pub problems: &'a [Anomaly],
}

impl Starter<'_> {
    pub fn text(&self) -> String {
        let mut parts = vec![self.head(), self.service(), self.rules(), self.discovery()];
        let revision = self.session["revision"].as_str().and_then(Revision::parse);
        let examples = self
            .tools()
            .map(|tool| example(tool, revision.unwrap_or(Revision::NEWEST)));
        parts.extend(examples);
        parts.join("\n")
    }

    fn tools(&self) -> impl Iterator<Item = &Value> {
        let tools = self.session["tools"].as_array().into_iter().flatten();
        tools.filter(|tool| tool["name"].is_string())
    }

    /// A path in the command's folder, as a YAML string.
    fn in_cwd(&self, file: &str) -> String {
        let path = std::path::Path::new(self.cwd).join(file);
        match path.to_string_lossy().trim_end_matches(['/', '\\']) {
            text if path.is_absolute() => string(text),
            "" => scalar("${{ suite.dir }}"),
            text => scalar(&format!("${{{{ suite.dir }}}}/{}", inert(text))),
        }
    }

    fn head(&self) -> String {
        let name = self.session["serverInfo"]["name"]
            .as_str()
            .unwrap_or_default();
        let words = name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let name: String = Vec::from_iter(words)
            .join("-")
            .to_lowercase()
            .chars()
            .take(60)
            .collect();
        let mut text = format!(
            "# yaml-language-server: $schema=./{}\n\
             # Written by `proofmark init`. `proofmark run` runs it; Proofmark's docs/mcp.md has the reference.\n\
             name: {}\n",
            super::SCHEMA_FILE,
            scalar(if name.is_empty() { SERVICE } else { &name })
        );
        let mut secrets = Vec::from_iter(self.args.env.iter().chain(&self.args.bearer));
        secrets.sort();
        secrets.dedup();
        if !secrets.is_empty() {
            text += "# Read from the environment, and redacted in all that a run stores.\n";
            text += &format!("secrets: {}\n", flow(&json!(secrets)));
        }
        text += "# The files under test, which the evidence records by SHA-256. Add all that you\n";
        text += "# publish: a folder stands for the files below it.\n";
        let files = Vec::from_iter(self.files.iter().map(|file| self.in_cwd(file)));
        match files.is_empty() {
            true => text + "# subject: [\"${{ suite.dir }}/dist\"]\n",
            false => text + &format!("subject: [{}]\n", files.join(", ")),
        }
    }

    fn service(&self) -> String {
        let secret = |name: &str| scalar(&format!("${{{{ secrets.{name} }}}}"));
        let mut text = format!("services:\n  {SERVICE}:\n");
        if !self.args.command.is_empty() {
            text += &format!("    command: {}\n", flow(&json!(self.args.command)));
            text += &format!("    cwd: {}\n", self.in_cwd(""));
            text += "    # It gets a private home and temp folder, and few variables but those named here.\n";
            let env = self
                .args
                .env
                .iter()
                .map(|name| format!("{}: {}", scalar(name), secret(name)));
            text += &match Vec::from_iter(env).join(", ").as_str() {
                "" => "    # env: { DATA_FILE: \"${{ work }}/data.json\" }\n".to_owned(),
                env => format!("    env: {{ {env} }}\n"),
            };
        }
        text += &format!(
            "    mcp:\n      transport: {}\n",
            flow(&self.session["transport"])
        );
        if let Some(url) = &self.args.url {
            text += &format!("      url: {}\n", string(url));
        }
        if let Some(name) = &self.args.bearer {
            text += &format!("      bearer: {}\n", secret(name));
        }
        if self.args.oauth {
            text += "      oauth: true\n";
        }
        text + &format!(
            "      revision: {} # a downgrade fails\n",
            flow(&self.session["revision"])
        )
    }

    fn rules(&self) -> String {
        let mut text =
            "# To fail unless every advertised tool is called:\n# fatal: [tool-coverage]\n"
                .to_owned();
        let first_of_each = self.problems.iter().rev().map(|p| (&p.rule, &p.detail));
        let problems = BTreeMap::from_iter(first_of_each);
        if !problems.is_empty() {
            text += "\n# The server breaks these rules, so this suite fails until each is fixed, or waived with a reason.\n# waive:\n";
        }
        for (rule, detail) in problems {
            text += &format!("#   {rule}: {}\n", string(&line(detail)));
        }
        text
    }

    fn discovery(&self) -> String {
        let mut text = format!(
            "scenarios:\n  - name: discovery\n    steps:\n      \
             - id: hello\n        mcp: {{ service: {SERVICE}, connect: {{}} }}\n        \
             timeout: 2m # a first start may have to download the server\n"
        );
        let known = match &self.session["serverInfo"]["name"] {
            name @ Value::String(_) => json!({"serverInfo": {"name": name}}),
            _ => json!({"revision": self.session["revision"]}),
        };
        text += &format!("        expect: {}\n", flow(&json!({"data": known})));
        if self.tools().next().is_some() {
            text += "      - name: every tool is still offered\n        each:\n";
            text.extend(
                self.tools()
                    .map(|tool| format!("          - {}\n", flow(&tool["name"]))),
            );
            text += "        value: \"${{ steps.hello.data.tools.map(tool, tool.name) }}\"\n";
            text += "        expect: { value: { $contains: \"${{ item }}\" } }\n\n";
            text += "  # An example call of each tool, drafted from its schema. None has been run. Uncomment those\n";
            text += "  # that are safe, and say what must come back; `${{ nonce }}` is a value unique to each run.\n";
        }
        text
    }
}

fn example(tool: &Value, revision: Revision) -> String {
    let (name, schema) = (
        tool["name"].as_str().unwrap_or_default(),
        &tool["inputSchema"],
    );
    let args = draft::arguments(schema);
    let mut text = String::new();
    let description = line(tool["description"].as_str().unwrap_or_default());
    if !description.is_empty() {
        text += &format!("  ## {description}\n");
    }
    if !compile(schema, revision, Rulebook::TODAY).is_ok_and(|schema| schema.is_valid(&args)) {
        text += "  ## These arguments do not satisfy the tool's schema yet.\n";
    }
    let label = name.chars().map(|c| {
        if c.is_ascii_alphanumeric() || "_.".contains(c) {
            c
        } else {
            '-'
        }
    });
    let label = format!("calls-{}", String::from_iter(label.take(128)));
    text + &format!(
        "  # - name: {label}\n  #   steps:\n  #     - mcp:\n  #         service: {SERVICE}\n  \
         #         tool: {}\n  #         args: {}\n  #       expect: {{ isError: false }}\n",
        string(name),
        flow(&args)
    )
}
