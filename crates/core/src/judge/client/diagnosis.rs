//! Follows each scripted call from the gateway through the client to the server and back, and names
//! the first link that broke. The client's exit status comes last: clients exit 0 whatever happens.

use serde_json::Value;

use super::results::Answer;
use super::traffic::{Rpc, Wire};
use crate::journal::gateway::{Decision, Turn};
use crate::journal::json::same;
use crate::judge::failure::Cause;
use crate::judge::schemas;
use crate::suite::actions::mcp::Revision;
use crate::suite::clients::names;
use crate::suite::clients::script::{self, Call};

/// Who has to fix a failure.
#[derive(Debug, Clone, Copy, PartialEq, thiserror::Error)]
pub enum Party {
    #[error("the suite's script")]
    Script,
    #[error("server")]
    Server,
    #[error("gateway")]
    Gateway,
    #[error("client install or config")]
    ClientSetup,
    #[error("client behaviour")]
    ClientBehaviour,
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("at fault: {party}: {problem}")]
pub struct Blame {
    pub party: Party,
    pub problem: String,
}

impl Cause for Blame {
    fn code(&self) -> &str {
        "client-proof"
    }
}

impl Party {
    pub fn because(self, problem: impl ToString) -> Blame {
        Blame {
            party: self,
            problem: problem.to_string(),
        }
    }
}

/// How the client's process ended.
#[derive(Debug, Clone, PartialEq)]
pub enum Ending {
    Exit(i64),
    Killed,
    TimedOut,
}

/// Everything that one run of a client is judged by.
#[derive(Clone)]
pub struct Case<'a> {
    pub script: &'a [Call],
    /// The server's name in the client's configuration, if the client prefixes tools with it.
    pub prefix: Option<&'a str>,
    pub off: bool,
    pub turns: &'a [Turn],
    pub wire: &'a Wire,
    pub ending: Ending,
}

impl Case<'_> {
    pub fn diagnose(&self) -> Result<(), Blame> {
        self.contacted_gateway()?;
        if self.off {
            self.stayed_away()?;
        } else {
            self.played_script()?;
        }
        match self.ending {
            Ending::Exit(0) => Ok(()),
            _ => Err(Party::ClientBehaviour.because(format!("the client {}", self.ended()))),
        }
    }

    fn ended(&self) -> String {
        match self.ending {
            Ending::Exit(status) => format!("exited with status {status}"),
            Ending::Killed => "was killed by a signal".into(),
            Ending::TimedOut => "hung and was stopped at the time limit".into(),
        }
    }

    fn decisions(&self) -> impl DoubleEndedIterator<Item = &Decision> {
        self.turns.iter().map(|turn| &turn.decision)
    }

    fn has_decided(&self, is_it: impl Fn(&Decision) -> bool) -> bool {
        self.decisions().any(is_it)
    }

    /// The gateway's latest decision that has to do with the script.
    fn last_decision(&self) -> Option<&Decision> {
        (self.decisions()).rfind(|it| !matches!(it, Decision::Side | Decision::Unknown))
    }

    fn contacted_gateway(&self) -> Result<(), Blame> {
        if self.turns.iter().any(|turn| turn.format.is_some()) {
            return Ok(());
        }
        // Some clients give up before the first model request when their server does not work.
        self.server_came_up()?;
        let unserved = |turn: &&Turn| turn.decision == Decision::Unknown && turn.method == "POST";
        if let Some(turn) = self.turns.iter().find(unserved) {
            let problem = format!("the client posted to {}, which is not served", turn.path);
            return Err(Party::Gateway.because(problem));
        }
        let party = match self.ending {
            Ending::TimedOut => Party::ClientBehaviour,
            _ => Party::ClientSetup,
        };
        Err(party.because(format!(
            "the client never contacted the gateway, and {}",
            self.ended()
        )))
    }

    /// Blames the server if the client asked for its tools, or tried to, and got none.
    fn server_came_up(&self) -> Result<(), Blame> {
        if self.listed().is_some() {
            return Ok(());
        }
        if let Some(trouble) = &self.wire.trouble {
            return Err(Party::Server.because(trouble));
        }
        // A refused `server/discover` is how a client learns to fall back, so the last request counts.
        const OPENING: [&str; 3] = ["initialize", "server/discover", "tools/list"];
        let last = (self.wire.requests.iter()).rfind(|rpc| OPENING.contains(&&*rpc.method));
        match last.map(|rpc| (rpc, Answer::of(rpc))) {
            Some((rpc, Answer::Silence)) => Err(self.unanswered(rpc, &rpc.method)),
            Some((rpc, Answer::Error(error))) => {
                Err(Party::Server.because(format!("`{}` failed: {}", rpc.method, excerpt(&error))))
            }
            _ => Ok(()),
        }
    }

    fn unanswered(&self, rpc: &Rpc, what: &str) -> Blame {
        let why = match (rpc.status, &self.wire.trouble) {
            (_, Some(trouble)) => format!(": {trouble}"),
            (Some(status), None) if status >= 300 => format!(": HTTP status {status}"),
            _ => String::new(),
        };
        Party::Server.because(format!("`{what}` reached the server and got no reply{why}"))
    }

    /// The tools in every page of the list that the client received.
    fn tools(&self) -> Option<impl Iterator<Item = &Value>> {
        let lists = self.wire.requests_of("tools/list");
        let pages: Vec<_> = lists
            .filter_map(|rpc| rpc.reply.as_ref()?["result"]["tools"].as_array())
            .collect();
        (!pages.is_empty()).then(|| pages.into_iter().flatten())
    }

    fn listed(&self) -> Option<Vec<&str>> {
        let names = self.tools()?.filter_map(|tool| tool["name"].as_str());
        Some(names.collect())
    }

    fn breach_of_schema(&self, name: &str, args: &Value) -> Option<String> {
        let tool = self.tools()?.find(|tool| tool["name"] == name)?;
        // What this finds is part of a stored result, so every edition must find the same.
        let rules = crate::suite::rules::Rulebook::of(crate::journal::Edition::FIRST);
        let schema = schemas::compile(tool.get("inputSchema")?, Revision::NEWEST, rules).ok()?;
        schema.fault(args)
    }

    fn stayed_away(&self) -> Result<(), Blame> {
        let off = |what: &str| {
            Party::ClientBehaviour.because(format!("with the integration off, the client {what}"))
        };
        if self.wire.contacted {
            return Err(off("contacted the server"));
        }
        if self.has_decided(|it| matches!(it, Decision::Call { .. })) {
            return Err(off("offered the server's tools"));
        }
        // Silence means something only if the client got as far as a request that could have had the tools.
        if !self.has_decided(|it| matches!(it, Decision::NotOffered { .. })) {
            return Err(self.stopped("it had offered any tools"));
        }
        Ok(())
    }

    fn played_script(&self) -> Result<(), Blame> {
        let mut arrived = self.wire.requests_of("tools/call");
        let mut texts: Vec<String> = Vec::new();
        for (index, call) in self.script.iter().enumerate() {
            // From the server's own results, so a client cannot plant the values that later calls take.
            let earlier: Vec<&str> = texts.iter().map(String::as_str).collect();
            let args = script::arguments(self.script, index, &earlier)
                .map_err(|error| Party::Server.because(error.problem))?;
            self.was_asked(index, call)?;
            let rpc = self.reached_server(index, call, &args, arrived.next())?;
            let outcome = Answer::of(rpc);
            let tool = &call.tool;
            match (&outcome, call.fails) {
                (Answer::Silence, _) => return Err(self.unanswered(rpc, tool)),
                (Answer::Error(error), false) => {
                    let failed = format!("`{tool}` failed: {}", excerpt(error));
                    return Err(match self.breach_of_schema(tool, &args) {
                        Some(breach) => Party::Script.because(format!(
                            "its arguments break the tool's inputSchema ({breach}), and {failed}"
                        )),
                        None => Party::Server.because(failed),
                    });
                }
                (Answer::Success(_), true) => {
                    return Err(Party::Server.because(format!("`{tool}` succeeded, and must fail")));
                }
                _ => {}
            }
            let returned = self
                .returned(index)
                .ok_or_else(|| self.stopped(&format!("it brought back the result of `{tool}`")))?;
            if !outcome.is_within(returned, self.wire.precision) {
                let problem = format!(
                    "the client gave the model another result for `{tool}` than the server's: {}",
                    excerpt(returned)
                );
                return Err(Party::ClientBehaviour.because(problem));
            }
            texts.push(outcome.text());
        }
        if let Some(rpc) = arrived.next() {
            let tool = &rpc.params["name"];
            return Err(Party::ClientBehaviour.because(format!(
                "the client called {tool}, which the script did not ask for"
            )));
        }
        if !self.has_decided(|it| *it == Decision::Done) {
            return Err(self.stopped("the end of the script"));
        }
        Ok(())
    }

    fn returned(&self, index: usize) -> Option<&str> {
        let mut all = self.turns.iter().filter_map(|turn| turn.returned.as_ref());
        all.find(|returned| returned.index == index)
            .map(|returned| returned.text.as_str())
    }

    fn was_asked(&self, index: usize, call: &Call) -> Result<(), Blame> {
        let tool = &call.tool;
        if self.has_decided(|it| matches!(it, Decision::Call { index: at, .. } if *at == index)) {
            return Ok(());
        }
        match self.last_decision() {
            Some(Decision::Refused { .. } | Decision::Search { .. }) => {
                Err(self.stopped(&format!("the call of `{tool}`")))
            }
            Some(Decision::Stuck { problem, .. }) => {
                Err(Party::ClientBehaviour
                    .because(format!("as the client passed it on, {problem}")))
            }
            _ => Err(self.not_offered(tool)),
        }
    }

    fn not_offered(&self, tool: &str) -> Blame {
        if let Err(blame) = self.server_came_up() {
            return blame;
        }
        let blame = |party: Party, why: &str| {
            party.because(format!(
                "the client did not offer `{tool}` to the model, {why}"
            ))
        };
        let client = Party::ClientBehaviour;
        match self.listed() {
            Some(listed) if listed.contains(&tool) => {
                blame(client, "although the server listed it")
            }
            Some(listed) => {
                let listed = excerpt(&listed.join(", "));
                let why = format!("and the server does not list it; it has: {listed}");
                blame(Party::Server, &why)
            }
            None if self.wire.contacted => {
                blame(client, "and never asked the server for its tools")
            }
            None => blame(Party::ClientSetup, "and never contacted the server"),
        }
    }

    fn reached_server<'r>(
        &self,
        index: usize,
        call: &Call,
        args: &Value,
        rpc: Option<&'r Rpc>,
    ) -> Result<&'r Rpc, Blame> {
        let tool = &call.tool;
        let Some(rpc) = rpc else {
            if let Some(trouble) = &self.wire.trouble {
                let problem = format!("`{tool}` could not be called: {trouble}");
                return Err(Party::Server.because(problem));
            }
            let then = match self.returned(index) {
                Some(text) => format!("told the model: {}", excerpt(text)),
                None => self.ended(),
            };
            return Err(Party::ClientBehaviour.because(format!(
                "the call of `{tool}` never reached the server; the client {then}"
            )));
        };
        let (name, sent) = (&rpc.params["name"], &rpc.params["arguments"]);
        let none_needed = sent.is_null() && args.as_object().is_some_and(|args| args.is_empty());
        let problem = if name != tool {
            format!("the server was sent {name} in place of `{tool}`")
        } else if !none_needed && !same(sent, args, self.wire.precision) {
            let (sent, args) = (excerpt(&sent.to_string()), excerpt(&args.to_string()));
            format!(
                "the arguments of `{tool}` were changed on the way: the script has {args}, the server got {sent}"
            )
        } else {
            return Ok(rpc);
        };
        Err(Party::ClientBehaviour.because(problem))
    }

    /// Blames an early end on the gateway's refusal, if that came last, and else on the client.
    fn stopped(&self, before: &str) -> Blame {
        let Some(Decision::Refused {
            rule,
            problem,
            tool,
        }) = self.last_decision()
        else {
            return Party::ClientBehaviour
                .because(format!("the client {} before {before}", self.ended()));
        };
        let servers = |tool: &String| match self.prefix {
            Some(prefix) => names::after_prefix(tool, prefix).is_some(),
            None => self
                .listed()
                .is_some_and(|listed| listed.iter().any(|name| tool.ends_with(name))),
        };
        let party = match rule.as_str() {
            "api-key" => Party::ClientSetup,
            "tool-count" => Party::Server,
            _ if tool.as_ref().is_some_and(servers) => Party::Server,
            _ => Party::ClientBehaviour,
        };
        party.because(format!(
            "the model provider refuses this request ({rule}): {problem}"
        ))
    }
}

fn excerpt(text: &str) -> String {
    crate::journal::excerpt(text, 400)
}
