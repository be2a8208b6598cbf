//! The tasks that a suite starts with `method` or `raw`. Some step must see each of them end.

use std::collections::BTreeMap;

use serde_json::Value;

use super::replies::frame_of;
use crate::journal::Anomaly;
use crate::journal::replies::mcp::Observed;
use crate::protocol::tasks::{handle, has_ended};
use crate::suite::actions::mcp::Verb;
use crate::suite::rules::UNRESOLVED_TASK;

#[derive(Default)]
pub struct Tasks {
    /// Each task's tool, by its id as JSON.
    tools: BTreeMap<String, String>,
    /// The same, of those that have not ended. A new process may use an id again.
    open: BTreeMap<String, Vec<String>>,
}

pub enum TaskOutcome<'a> {
    /// A `tool` step owes the tool's own result, so no later step can make up for this.
    Dropped(Anomaly),
    /// The tool, and its result.
    Finished(String, &'a Value),
}

fn unresolved(id: &str, tool: &str) -> Anomaly {
    let detail = format!("it gave the handle of the task {id}, whose end was never seen");
    Anomaly::new(UNRESOLVED_TASK, detail).of_tool(tool)
}

impl Tasks {
    pub fn step<'a>(&mut self, verb: &Verb, seen: &'a Observed) -> Option<TaskOutcome<'a>> {
        let (result, raw) = (seen.result().unwrap_or(&Value::Null), &mut Value::Null);
        let (method, params) = match verb {
            Verb::Call(call) if call.is_tool => {
                let id = handle(result)?["taskId"].to_string();
                return Some(TaskOutcome::Dropped(unresolved(&id, seen.tool.as_ref()?)));
            }
            Verb::Call(call) => (&*call.method, call.params()),
            Verb::Wait(_) if has_ended(result) => {
                return self.end(&result["taskId"], result.get("result"));
            }
            Verb::Raw { frame, .. } => {
                *raw = frame_of(frame);
                // Of a batch, the step awaits the first request.
                let first = raw.get(0).unwrap_or(raw);
                (first["method"].as_str()?, &first["params"])
            }
            _ => return None,
        };
        let is_gone = seen.error().is_some_and(|error| error["code"] == -32602);
        let own = match method {
            "tools/call" => {
                let id = handle(result)?["taskId"].to_string();
                let tool = params["name"].as_str().unwrap_or_default().to_owned();
                self.open.entry(id.clone()).or_default().push(tool.clone());
                self.tools.insert(id, tool);
                return None;
            }
            "tasks/result" if seen.reply.is_some() => seen.result(),
            "tasks/get" if has_ended(result) || is_gone => result.get("result"),
            "tasks/cancel" if seen.result().is_some() => None,
            _ => return None,
        };
        self.end(&params["taskId"], own)
    }

    fn end<'a>(&mut self, id: &Value, result: Option<&'a Value>) -> Option<TaskOutcome<'a>> {
        self.open.get_mut(&id.to_string()).and_then(Vec::pop);
        let tool = self.tools.get(&id.to_string())?;
        Some(TaskOutcome::Finished(tool.clone(), result?))
    }

    /// Once the lane has ended.
    pub fn left_open(&self) -> impl Iterator<Item = Anomaly> {
        let open = self.open.iter();
        open.flat_map(|(id, tools)| tools.iter().map(move |tool| unresolved(id, tool)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::actions::mcp::Call;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    /// A request about the task, its reply, and whether that is the task's end.
    fn exchanges(id: u8) -> [(&'static str, Value, bool); 7] {
        let task = |status| json!({"result": {"taskId": id.to_string(), "status": status}});
        let error = |code| json!({"error": {"code": code}});
        [
            ("tasks/get", task("working"), false),
            ("tasks/get", task("input_required"), false),
            ("tasks/get", error(-32021), false),
            ("tasks/cancel", error(-32603), false),
            ("tasks/get", task("failed"), true),
            ("tasks/cancel", json!({"result": {}}), true),
            ("tasks/result", json!({"result": {"content": []}}), true),
        ]
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_task_is_open_until_a_later_step_sees_its_own_end(
            steps in prop::collection::vec((0..3u8, 0..9usize), 0..20),
        ) {
            let (mut tasks, mut open) = (Tasks::default(), [0usize; 3]);
            for (id, kind) in steps {
                let (count, task_id) = (&mut open[usize::from(id)], id.to_string());
                let (method, reply) = match exchanges(id).get(kind).cloned() {
                    Some((method, reply, ends)) => {
                        *count = count.saturating_sub(ends.into());
                        (method, reply)
                    }
                    None => {
                        *count += 1;
                        let task = json!({"taskId": task_id, "status": "working"});
                        let forms = [json!({"task": task}), json!({"resultType": "task", "taskId": task_id})];
                        ("tools/call", json!({"result": forms[kind % 2]}))
                    }
                };
                let params = Some(json!({"name": "t", "taskId": task_id}));
                let verb = Verb::Call(Call { method: method.into(), params, ..Call::default() });
                let seen = Observed { reply: reply.as_object().cloned(), ..Observed::default() };
                tasks.step(&verb, &seen);
            }
            prop_assert_eq!(tasks.left_open().count(), open.iter().sum::<usize>());
        }
    }
}
