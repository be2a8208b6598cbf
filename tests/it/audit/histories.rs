//! `audit` derives findings and coverage from an explorer's history, and refuses one that was forged.

use super::{audit, copy, edit_journal, edit_json, recompute};
use crate::common::Sandbox;
use serde_json::{Value, json};

/// A pointer into the record of an entry.
fn part<'a>(entry: &'a mut Value, pointer: &str) -> Option<&'a mut Value> {
    entry.pointer_mut(&format!("/event/record/what{pointer}"))
}

fn first<'a>(entries: &'a mut [Value], pointer: &str) -> &'a mut Value {
    (entries.iter_mut().find_map(|entry| part(entry, pointer))).unwrap()
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_forged_history_is_refused() {
    let sandbox = Sandbox::with_suite(&crate::explorers::suite(json!({})).to_string());
    let lane = sandbox.run(&["run"]).exits(0).lane(0);
    let refuses = |words: &str, forge: &dyn Fn(&mut Vec<Value>)| {
        let forged = copy(&sandbox, &lane);
        edit_journal(&forged, forge);
        recompute(&forged);
        audit(&sandbox, &forged).exits(1).says(words);
    };
    let gap = "leaves out trials for no reason";
    let off_plan = "does not follow the plan";

    refuses("nothing was tried", &|entries| {
        entries.retain(|entry| entry["event"]["record"].is_null());
    });
    refuses(gap, &|entries| {
        let last = (entries.iter()).rposition(|entry| entry["event"]["record"].is_object());
        entries.remove(last.unwrap());
    });
    // The budget was not spent, so it explains nothing.
    refuses(gap, &|entries| {
        *first(entries, "/own/chosen/more") = json!(5)
    });
    refuses(gap, &|entries| {
        let tool = first(entries, "/performed/outcome/reply/reply/result/tools/0");
        tool["inputSchema"]["properties"]["overlooked"] = json!({});
    });
    refuses(off_plan, &|entries| {
        let cases = first(entries, "/own/chosen/cases");
        cases[1] = cases[0].clone();
    });
    refuses(off_plan, &|entries| {
        *first(entries, "/performed/request/tool") = json!("another");
    });
    refuses(off_plan, &|entries| {
        let at = (entries.iter()).position(|entry| entry["event"]["record"].is_object());
        entries[at.unwrap()]["event"]["record"]["step"] = json!(0);
    });
    // No record says that something was found. The replies do.
    refuses("[output-schema:search]", &|entries| {
        *first(
            entries,
            "/performed/outcome/reply/reply/result/structuredContent/hits",
        ) = json!(0);
    });
    refuses("[accepts-invalid:search/", &|entries| {
        let pointer = "/performed/outcome/reply/reply/result";
        let mut results = entries.iter_mut().filter_map(|entry| part(entry, pointer));
        *results.find(|result| result["isError"] == true).unwrap() =
            json!({ "content": [], "structuredContent": { "hits": [] } });
    });

    let forged = copy(&sandbox, &lane);
    audit(&sandbox, &forged).exits(0);
    edit_json(&forged.join("evidence.json"), |evidence| {
        evidence["explorations"][0]["coverage"][0]["tried"] = json!(1000);
    });
    (audit(&sandbox, &forged).exits(1)).says("explorations[0].coverage[0].tried");
}

#[test]
#[cfg(target_os = "linux")]
fn a_forged_history_of_a_build_is_refused() {
    let sandbox = Sandbox::with_suite(
        "extends: build-contract\nvars: { command: [make], outputs: [out], tick_ms: 1 }",
    );
    sandbox.write("Makefile", "out: a.txt\n\tcp a.txt out\n");
    sandbox.write("a.txt", "one\n");
    let lane = sandbox.run(&["run"]).exits(0).lane(0);
    let refuses = |words: &str, forge: &dyn Fn(&mut Vec<Value>)| {
        let forged = copy(&sandbox, &lane);
        edit_journal(&forged, forge);
        recompute(&forged);
        audit(&sandbox, &forged).exits(1).says(words);
    };
    let edit = |entries: &mut Vec<Value>, field: &str, value: Value| {
        let mut trials = entries.iter_mut().filter_map(|it| part(it, "/own/tried"));
        trials.find(|trial| trial["kind"] == "edit").unwrap()[field] = value;
    };
    let gap = "leaves out trials for no reason";
    refuses(gap, &|entries| edit(entries, "compared", json!(0)));
    refuses(gap, &|entries| {
        *first(entries, "/own/surveyed/inputs") = json!(["Makefile", "a.txt", "b.txt"]);
    });
    refuses("does not follow the plan", &|entries| {
        *first(entries, "/own/surveyed/excluded") = json!(["a.txt"]);
    });
    // No record says that something was found. The comparison does.
    refuses("gets out wrong", &|entries| {
        edit(entries, "changed", json!(["out"]))
    });
}
