//! The generator of `fuzz`: tries each case, and follows up what one shows until it is small.

use super::{Generator, Trials, Tried};
use crate::journal::Fault;
use crate::journal::history::FuzzRecord;
use crate::protocol::cases::cases;
use crate::suite::actions::Action;
use crate::suite::actions::fuzz::{CRASH, Fuzz, FuzzAction, HANG};
use serde_json::{Value, json};
use std::collections::HashSet;

impl Generator for FuzzAction {
    async fn explore(trials: &Trials<'_, Self>, request: Fuzz) -> Result<(), Fault> {
        let schema = input_schema(trials, &request).await?;
        let at_most = |count| cases(&schema, &request.with, &request.seed, count);
        let cases = at_most(request.most_cases());
        trials.note(&FuzzRecord::Chosen {
            more: at_most(usize::MAX).len().saturating_sub(cases.len()) as u64,
            cases: cases.clone(),
        });
        let mut search = Search {
            trials,
            request: &request,
            cases: &cases,
            since_start: Vec::new(),
            known: HashSet::new(),
        };
        for (index, args) in cases.iter().enumerate() {
            let target = request.target(&cases[0], args);
            // Each hang costs a whole timeout.
            let is_wanted = trials.wants(&target) && !search.knows(HANG, &target);
            // The checker names each finding by how its case differs from the first.
            if index == 0 || is_wanted && !trials.is_budget_spent() {
                search.try_case(index, &target).await?;
            }
        }
        Ok(())
    }
}

async fn input_schema(trials: &Trials<'_, FuzzAction>, request: &Fuzz) -> Result<Value, Fault> {
    let list = json!({ "service": request.service, "list": "tools" });
    let listed = trials.prepare(Action::Mcp, list).await?;
    let tools = listed["reply"]["result"]["tools"].as_array();
    let tool = (tools.into_iter().flatten()).find(|tool| tool["name"] == *request.tool);
    let unlisted = || format!("the server does not list the tool `{}`", request.tool);
    Ok(tool.ok_or_else(|| Fault::broke(unlisted()))?["inputSchema"].clone())
}

struct Search<'a> {
    trials: &'a Trials<'a, FuzzAction>,
    request: &'a Fuzz,
    cases: &'a [Value],
    /// Each call since the server started: its case and its arguments.
    since_start: Vec<(usize, Value)>,
    /// The kinds and targets that need no more following up.
    known: HashSet<(String, String)>,
}

impl Search<'_> {
    /// What the first case shows holds for every target.
    fn knows(&self, kind: &str, target: &str) -> bool {
        let has = |target: &str| self.known.contains(&(kind.to_owned(), target.to_owned()));
        has(target) || has(&self.request.tool)
    }

    async fn try_case(&mut self, case: usize, target: &str) -> Result<(), Fault> {
        let args = &self.cases[case];
        let (tried, calls) = self.call(case, args).await?;
        let may_shrink = case > 0 && !tried.shows(HANG);
        for kind in tried.shown {
            if self.knows(&kind, target) || kind == CRASH && !self.crashes_alone(&calls).await? {
                continue;
            }
            if may_shrink {
                self.shrink(case, &kind).await?;
            }
            self.known.insert((kind, target.to_owned()));
        }
        Ok(())
    }

    /// Also gives the calls that a server which is now gone had got, this one last.
    async fn call(
        &mut self,
        case: usize,
        args: &Value,
    ) -> Result<(Tried, Vec<(usize, Value)>), Fault> {
        let Fuzz { service, tool, .. } = self.request;
        self.trials.note(&FuzzRecord::Trying(case));
        let request = json!({ "service": service, "tool": tool, "args": args });
        let tried = self.trials.perform(Action::Mcp, request).await;
        self.since_start.push((case, args.clone()));
        let calls = match &tried.reply {
            _ if tried.shows(CRASH) || tried.shows(HANG) => self.restart().await?,
            Ok(_) => Vec::new(),
            Err(fault) => return Err(fault.clone()),
        };
        Ok((tried, calls))
    }

    /// The list shows that the server is back, so that no case is blamed for one that is not.
    async fn restart(&mut self) -> Result<Vec<(usize, Value)>, Fault> {
        self.trials.restart(&self.request.service).await?;
        input_schema(self.trials, self.request).await?;
        Ok(std::mem::take(&mut self.since_start))
    }

    /// Repeats the last of the calls on a new server, then ever more of them, until it crashes again.
    /// The first is done even if the budget is spent, since the finding's name depends on it.
    async fn crashes_alone(&mut self, calls: &[(usize, Value)]) -> Result<bool, Fault> {
        let mut count = 1;
        while count < calls.len() && (count == 1 || !self.trials.is_budget_spent()) {
            if !self.since_start.is_empty() {
                self.restart().await?;
            }
            for (case, args) in &calls[calls.len() - count..] {
                if self.call(*case, args).await?.0.shows(CRASH) {
                    return Ok(count == 1);
                }
            }
            count *= 2;
        }
        Ok(calls.len() == 1)
    }

    /// Halves the text or list that the case changed, for as long as it shows the same.
    async fn shrink(&mut self, case: usize, kind: &str) -> Result<(), Fault> {
        let mut untried = halves(&self.cases[case], &self.cases[0]);
        while let Some(args) = untried.pop().filter(|_| !self.trials.is_budget_spent()) {
            let (tried, _) = self.call(case, &args).await?;
            if tried.shows(HANG) {
                break;
            } else if tried.shows(kind) {
                untried = halves(&args, &self.cases[0]);
            }
        }
        Ok(())
    }
}

/// The value with each half of the part in which it differs from `plainest`, the first half last.
fn halves(value: &Value, plainest: &Value) -> Vec<Value> {
    fn split<T>(items: &[T], join: impl Fn(&[T]) -> Value) -> Vec<Value> {
        match items.split_at(items.len() / 2) {
            ([], _) => Vec::new(),
            (first, second) => vec![join(second), join(first)],
        }
    }
    match value {
        Value::String(text) => split(&Vec::from_iter(text.chars()), |half| {
            String::from_iter(half).into()
        }),
        Value::Array(items) => split(items, |half| half.into()),
        Value::Object(fields) => {
            let changed = fields.iter().find(|(key, own)| plainest[key] != **own);
            let with_each = changed.into_iter().flat_map(|(key, own)| {
                halves(own, &plainest[key]).into_iter().map(|half| {
                    let mut fields = fields.clone();
                    fields.insert(key.clone(), half);
                    fields.into()
                })
            });
            with_each.collect()
        }
        _ => Vec::new(),
    }
}
