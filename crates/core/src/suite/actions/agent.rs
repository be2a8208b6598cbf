//! The `agent` action: one exchange on a reload agent's socket.

use super::definition::{About, DefaultCheck, Definition, Links, ServiceUse, Source, Wanted};
use crate::journal::replies::agent::AgentReply;
use crate::suite::rules;
use crate::suite::values::{Period, Text};
use schemars::JsonSchema;
use serde::Deserialize;
use std::num::NonZeroU16;
use std::time::Duration;

pub struct AgentAction;

impl Definition for AgentAction {
    type Request = Request;
    type Reply = AgentReply;
    const ABOUT: About = About {
        name: "agent",
        help: "Sends one command to a reload agent's socket and reads its reply.",
        fields: &[
            "greeting",
            "accepted",
            "data",
            "reply",
            "timestamp",
            "events",
        ],
        defaults: &[DefaultCheck {
            only_with: Some("build"),
            ..DefaultCheck::new(rules::DEFAULT_ACCEPTED, "accepted", Wanted::True)
        }],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links::service(ServiceUse::Needs),
    };
}

/// One command for a reload agent.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Keys")]
#[schemars(with = "Keys")]
pub struct Request {
    /// None when `connection` names one that is open.
    pub target: Option<Target>,
    pub connection: Option<String>,
    pub verb: Verb,
    pub within: Option<Duration>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Service(String),
    Port(u16),
    PortFile(String),
}

#[derive(Debug)]
pub enum Verb {
    Connect,
    Disconnect,
    Build(Build),
    Doctor,
    Verify(Verify),
    Reload(Control),
    Scan,
    Line {
        text: String,
        answer: Option<regex::Regex>,
    },
}

/// Talks to a reload agent. Give one of `service`, `port` and `port_file`, and one of `connect`,
/// `disconnect`, `build`, `doctor`, `verify`, `reload`, `scan` and `line`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Agent")]
struct Keys {
    /// A service whose `port` is the agent's.
    service: Option<String>,
    /// The agent's port on 127.0.0.1. Protocol 2 needs the port file instead, for its token.
    port: Option<NonZeroU16>,
    /// The agent's port file; relative to `work`.
    port_file: Option<Text>,
    /// Names a connection that stays open until `disconnect`. Without it the step has its own.
    connection: Option<String>,
    /// Only reads the greeting.
    connect: Option<Nothing>,
    /// Closes the named connection.
    disconnect: Option<Nothing>,
    /// Signals the state of a build, and waits for the acknowledgement or rejection.
    build: Option<Build>,
    /// Asks the agent to describe itself and its JVM.
    doctor: Option<Nothing>,
    /// Asks for the receipt of one class.
    verify: Option<Verify>,
    /// Pauses or resumes reloading, or reads that state.
    reload: Option<Control>,
    /// Asks for a scan. The agent does not reply.
    scan: Option<Nothing>,
    /// Sends this text as it is, with a line feed.
    line: Option<Text>,
    /// With `line`, waits for an event whose message matches this regular expression.
    #[serde(rename = "match")]
    pattern: Option<Text>,
    /// Gives up on a silent agent after this long, naming its release and the command it ignored.
    within: Option<Period>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "BuildSignal")]
pub struct Build {
    pub state: State,
    /// 1 to 64 letters, digits, `_` or `-`. Without it the signal is unowned.
    pub owner: Option<Text>,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Started,
    Ok,
    Failed,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verify {
    /// The class's binary name, such as `app.Outer$Inner`.
    pub class: Text,
    /// The class file's digest, in lower-case hexadecimal.
    pub sha256: Text,
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Control {
    Pause,
    Resume,
    Status,
}

impl State {
    pub fn word(self) -> &'static str {
        match self {
            Self::Started => "started",
            Self::Ok => "ok",
            Self::Failed => "failed",
        }
    }
}

impl Control {
    pub fn word(self) -> &'static str {
        match self {
            Self::Pause => "pause",
            Self::Resume => "resume",
            Self::Status => "status",
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BadCommand {
    #[error("give exactly one of `service`, `port` and `port_file`")]
    Target,
    #[error(
        "give exactly one of `connect`, `disconnect`, `build`, `doctor`, `verify`, `reload`, \
         `scan` and `line`, as in `doctor: {{}}`"
    )]
    Verb,
    #[error("`match` goes with `line`")]
    MatchWithoutLine,
    #[error("`match`: {0}")]
    Match(#[from] regex::Error),
    #[error("`disconnect` needs the name of a `connection`")]
    NoConnection,
    #[error("the owner {0:?} is not 1 to 64 letters, digits, `_` or `-`")]
    Owner(String),
    #[error("{0:?} is not the binary name of a class")]
    Class(String),
    #[error("{0:?} is not 64 lower-case hexadecimal digits")]
    Digest(String),
    #[error("`line` has a line feed in it: use a step for each line")]
    LineFeed,
}

impl TryFrom<Keys> for Request {
    type Error = BadCommand;

    fn try_from(keys: Keys) -> Result<Self, BadCommand> {
        let mut targets = [
            keys.service.map(Target::Service),
            keys.port.map(|port| Target::Port(port.get())),
            keys.port_file.map(|file| Target::PortFile(file.0)),
        ]
        .into_iter()
        .flatten();
        let target = targets.next();
        if targets.next().is_some() || (target.is_none() && keys.connection.is_none()) {
            return Err(BadCommand::Target);
        }
        if keys.pattern.is_some() && keys.line.is_none() {
            return Err(BadCommand::MatchWithoutLine);
        }
        if keys.disconnect.is_some() && keys.connection.is_none() {
            return Err(BadCommand::NoConnection);
        }
        let answer = keys
            .pattern
            .map(|pattern| regex::Regex::new(&pattern))
            .transpose()?;
        let mut verbs = [
            keys.connect.map(|_| Verb::Connect),
            keys.disconnect.map(|_| Verb::Disconnect),
            keys.build.map(Verb::Build),
            keys.doctor.map(|_| Verb::Doctor),
            keys.verify.map(Verb::Verify),
            keys.reload.map(Verb::Reload),
            keys.scan.map(|_| Verb::Scan),
            keys.line.map(|text| Verb::Line {
                text: text.0,
                answer,
            }),
        ]
        .into_iter()
        .flatten();
        let (Some(verb), None) = (verbs.next(), verbs.next()) else {
            return Err(BadCommand::Verb);
        };
        verb.check_words()?;
        let within = keys.within.map(|period| period.0);
        Ok(Self {
            target,
            connection: keys.connection,
            verb,
            within,
        })
    }
}

impl Verb {
    /// The protocol has no quoting, so a value with a space or a line break would become a
    /// different command; and an agent answers a bad command only with silence.
    fn check_words(&self) -> Result<(), BadCommand> {
        Err(match self {
            Self::Build(Build {
                owner: Some(owner), ..
            }) if !is_token(owner) => BadCommand::Owner(owner.to_string()),
            Self::Verify(Verify { class, .. }) if !is_class_name(class) => {
                BadCommand::Class(class.to_string())
            }
            Self::Verify(Verify { sha256, .. }) if !is_hash(sha256) => {
                BadCommand::Digest(sha256.to_string())
            }
            Self::Line { text, .. } if text.contains('\n') => BadCommand::LineFeed,
            _ => return Ok(()),
        })
    }
}

fn is_token(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    (1..=64).contains(&text.len()) && text.bytes().all(allowed)
}

fn is_class_name(text: &str) -> bool {
    let allowed = |c: char| c.is_alphanumeric() || "_$".contains(c);
    let identifier =
        |part: &str| part.starts_with(|c: char| !c.is_numeric()) && part.chars().all(allowed);
    text.encode_utf16().count() <= 256 && text.split('.').all(identifier)
}

/// Whether the text is 64 lower-case hexadecimal digits.
pub fn is_hash(text: &str) -> bool {
    text.len() == 64
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
