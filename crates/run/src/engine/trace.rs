//! `run --trace`: a line for each request and reply, made from the journal's redacted entries.

use super::Job;
use crate::journal::history::{Record, Recorded};
use crate::journal::redact::Redactor;
use crate::journal::{Direction, Entry, Event, Outcome};
use crate::judge::Judge;
use crate::judge::quoting::{clip, quote};
use crate::judge::sent::request_line;
use crate::suite::actions::Action;
use crate::suite::plan::{Plan, Repeat};
use std::collections::HashMap;
use std::sync::Arc;

/// In characters, for one request or reply.
const WIDTH: usize = 2000;
/// How much of what was printed is searched again for secrets that were learnt later.
const REMEMBERED: usize = 16 << 20;

pub(super) struct Trace {
    print: fn(&str),
    /// The lane, and the witness if it is one's run.
    title: String,
    /// As it is stored, and so without secrets.
    plan: Arc<Plan>,
    /// The latest reply to each step that repeats, which is not printed again.
    latest: HashMap<usize, String>,
    printed: String,
}

impl Trace {
    pub fn new(print: fn(&str), job: &Job, witness: Option<&str>, plan: Arc<Plan>) -> Self {
        let title = witness.map_or(job.title(), |name| {
            format!("{} witness {name}", job.title())
        });
        Self {
            print,
            title,
            plan,
            latest: HashMap::new(),
            printed: String::new(),
        }
    }

    /// `judge` has not seen the entry yet.
    pub fn show(&mut self, entry: &Entry, judge: &Judge, redactor: &Redactor) {
        let Some(said) = self.words(&entry.event, judge, redactor) else {
            return;
        };
        let seconds = entry.ms as f64 / 1000.0;
        let line = format!("{} {seconds:.3}s {said}", self.title);
        let line = redactor.text(&line);
        (self.print)(&line);
        if self.printed.len() < REMEMBERED {
            self.printed.extend([&line, "\n"]);
        }
    }

    fn words(&mut self, event: &Event, judge: &Judge, redactor: &Redactor) -> Option<String> {
        let plan = &self.plan;
        let step = |index: usize| {
            let step = plan
                .steps
                .get(index)
                .filter(|step| step.action != Action::Value)?;
            Some((
                step,
                format!("{} #{index}", clip(&plan.phases[step.phase].name, WIDTH)),
            ))
        };
        Some(match event {
            // The journal gets a request only with its reply, which may never come. So this is the
            // request as an audit works it out, from what the journal has so far.
            Event::Enter { step: index } => {
                let (step, name) = step(*index)?;
                let mut request = step.request.render(judge.scope(), None).ok()?.into_owned();
                redactor.value(&mut request);
                format!("{name} > {}", request_line(step.action, &request, WIDTH))
            }
            Event::Attempt(attempt) => {
                let (step, name) = step(attempt.step)?;
                let said = format!("{name} {}", answer(step.action, &attempt.outcome)?);
                let repeats = step.repeat != Repeat::Once;
                if repeats && self.latest.insert(attempt.step, said.clone()).as_ref() == Some(&said) {
                    return None;
                }
                said
            }
            Event::Record(Record { step: index, what: Recorded::Performed { action, request, outcome } }) => {
                let (_, name) = step(*index)?;
                let action = Action::writable().find(|known| known.name() == action)?;
                format!("{name} > {} {}", request_line(action, request, WIDTH), answer(action, outcome)?)
            }
            Event::Wire(traffic) => {
                let sign = match traffic.direction {
                    Direction::Connect => "connects",
                    Direction::Request => ">",
                    Direction::Response => "<",
                    Direction::Failed => "!",
                };
                let status = traffic.status.map(|status| status.to_string());
                let parts = [&traffic.method, &traffic.path, &status].into_iter().flatten();
                let said = Vec::from_iter(parts.chain([&traffic.text]).map(String::as_str)).join(" ");
                format!("{}.{} {sign} {}", traffic.recorder, traffic.actor, clip(said.trim_end(), WIDTH))
            }
            Event::Anomaly(anomaly) => {
                let said = format!("[{}] {}: {}", anomaly.rule, anomaly.service, anomaly.detail);
                format!("! {}", clip(&said, WIDTH))
            }
            // What has been printed cannot be taken back.
            Event::End(_) if redactor.finds_in(self.printed.as_bytes()).unwrap_or(true) => {
                "! a line above shows a value that only later proved to be a credential; treat it as exposed, and declare it in `secrets`".to_owned()
            }
            _ => return None,
        })
    }
}

fn answer(action: Action, outcome: &Outcome) -> Option<String> {
    Some(match outcome {
        Outcome::Reply(reply) if action == Action::Mcp && reply["reply"].is_object() => {
            format!("< {}", quote(&reply["reply"], WIDTH))
        }
        Outcome::Reply(reply) => format!("< {}", quote(reply, WIDTH)),
        Outcome::Fault(fault) => format!("! {}", clip(&fault.message, WIDTH)),
        Outcome::Changed(_) => return None,
    })
}
