//! The text of a first suite.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::config::Described;
use crate::cli::server::variables::{Setting, Variables};
use crate::journal::Anomaly;
use crate::journal::redact::masked;
use crate::judge::schemas::compile;
use crate::protocol::examples;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::Rulebook;
use crate::suite::writing::{flow, inert, line, scalar, string};

pub const SERVICE: &str = "server";
const RESOURCES: usize = 10;

/// What `init` was told and what it saw.
pub struct Starter<'a> {
    pub args: &'a super::Args,
    /// The folder that the command starts in, relative to the suite's or absolute.
    pub cwd: &'a str,
    pub server: &'a Described,
    pub variables: &'a Variables,
    /// The files under test.
    pub files: &'a [String],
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
        parts.extend(self.other_examples());
        parts.join("\n")
    }

    /// Where calls will leave their effects.
    pub fn state(&self) -> &'static str {
        match (self.server.command.is_empty(), self.server.is_given_work()) {
            (true, _) => {
                "the server is not ours to start, so what a call changes there stays changed"
            }
            (_, true) => {
                "the server starts in this folder; what it keeps below {work} or its home is new for \
                 each scenario, and whatever else it writes stays"
            }
            _ => {
                "the server starts in this folder, and what it writes here stays; to keep its state \
                 out, give it a path below `${{ work }}` in the suite"
            }
        }
    }

    fn tools(&self) -> impl Iterator<Item = &Value> {
        let tools = self.session["tools"].as_array().into_iter().flatten();
        tools.filter(|tool| tool["name"].is_string())
    }

    /// Of the first few resources, and of each prompt.
    fn other_examples(&self) -> Vec<String> {
        let listed = |kind: &str| {
            self.session["surface"][kind]
                .as_array()
                .into_iter()
                .flatten()
        };
        let resources = listed("resources").take(RESOURCES).map(|resource| {
            commented(
                "reads",
                resource,
                &format!("resource: {}", flow(&resource["uri"])),
                "{ data: { contents: { $some: {} } } }",
            )
        });
        let prompts = listed("prompts").map(|prompt| {
            let required = prompt["arguments"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|one| one["required"] == true);
            let args: Value = required
                .filter_map(|one| Some((one["name"].as_str()?, one["name"].clone())))
                .collect();
            let request = format!(
                "prompt: {}\n  #         args: {}",
                flow(&prompt["name"]),
                flow(&args)
            );
            commented(
                "gets",
                prompt,
                &request,
                "{ data: { messages: { $some: {} } } }",
            )
        });
        resources.chain(prompts).collect()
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
        text += "# Each scenario gets a new work folder and a newly started server, so any one passes alone.\n";
        text += "isolate: scenario\n";
        let secrets = self.variables.all.iter().filter(|(_, it)| it.is_secret);
        let secrets = Vec::from_iter(
            secrets.map(|(name, it)| name.clone() + if it.is_optional { "?" } else { "" }),
        );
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
        let mut text = format!("services:\n  {SERVICE}:\n");
        if !self.server.command.is_empty() {
            let words = Vec::from_iter(self.server.command.iter().map(setting));
            text += &format!("    command: [{}]\n", words.join(", "));
            text += &format!("    cwd: {}\n", self.in_cwd(""));
            text += "    # It gets a private home and temp folder, and few variables but those named here.\n";
            text += "    # What it writes to a relative path or beside its code stays there from run to run.\n";
            text += "    # State belongs below `work`, which is new for each scenario.\n";
            text += &match settings(&self.server.env).as_str() {
                "" => "    # env: { DATA_FILE: \"${{ work }}/data.json\" }\n".to_owned(),
                env => format!("    env: {{ {env} }}\n"),
            };
        }
        text += &format!(
            "    mcp:\n      transport: {}\n",
            flow(&self.session["transport"])
        );
        if let Some(url) = &self.server.url {
            text += &format!("      url: {}\n", setting(url));
        }
        if let Some(token) = &self.server.bearer {
            text += &format!("      bearer: {}\n", setting(token));
        }
        if !self.server.headers.is_empty() {
            text += &format!("      headers: {{ {} }}\n", settings(&self.server.headers));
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
        if self.session["surface"].is_object() {
            text += &format!(
                "      - mcp: {{ service: {SERVICE}, surface: true }} # for `proofmark diff`\n"
            );
        }
        if self.tools().next().is_some() {
            text += "      - name: every tool is still offered\n        each:\n";
            text.extend(
                self.tools()
                    .map(|tool| format!("          - {}\n", flow(&tool["name"]))),
            );
            text += "        value: \"${{ steps.hello.data.tools.map(tool, tool.name) }}\"\n";
            text += "        expect: { value: { $contains: \"${{ item }}\" } }\n\n";
            text += "  # `proofmark call TOOL KEY=VALUE --save SCENARIO` makes a call and writes its step. Or start from\n";
            text += "  # these example calls, drafted from each tool's schema. None has been run. Uncomment those\n";
            text += "  # that are safe, and say what must come back; `${{ nonce }}` is a value unique to each run.\n";
        }
        text
    }
}

fn setting(value: &Setting) -> String {
    scalar(&value.written)
}

fn settings(all: &[(String, Setting)]) -> String {
    let pairs = all
        .iter()
        .map(|(name, value)| format!("{}: {}", scalar(name), setting(value)));
    Vec::from_iter(pairs).join(", ")
}

fn example(tool: &Value, revision: Revision) -> String {
    let schema = &tool["inputSchema"];
    let args = examples::arguments(schema);
    let is_valid =
        compile(schema, revision, Rulebook::TODAY).is_ok_and(|schema| schema.is_valid(&args));
    let remark = if is_valid {
        ""
    } else {
        "  ## These arguments do not satisfy the tool's schema yet.\n"
    };
    let request = format!(
        "tool: {}\n  #         args: {}",
        flow(&tool["name"]),
        flow(&args)
    );
    remark.to_owned() + &commented("calls", tool, &request, "{ isError: false }")
}

/// A scenario for a tool, a resource or a prompt, as a comment.
fn commented(verb: &str, offered: &Value, request: &str, expect: &str) -> String {
    let description = line(offered["description"].as_str().unwrap_or_default());
    let description = if description.is_empty() {
        description
    } else {
        format!("  ## {description}\n")
    };
    let name = offered["uri"]
        .as_str()
        .or(offered["name"].as_str())
        .unwrap_or_default();
    let plain = |c: char| {
        if c.is_ascii_alphanumeric() || "_.".contains(c) {
            c
        } else {
            '-'
        }
    };
    let (description, request) = (masked(&description), masked(request));
    let name = String::from_iter(masked(name).chars().map(plain).take(128));
    format!(
        "{description}  # - name: {verb}-{name}\n  #   steps:\n  #     - mcp:\n  #         service: {SERVICE}\n  \
         #         {request}\n  #       expect: {expect}\n"
    )
}
