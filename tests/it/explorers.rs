//! Explorers, by way of `fuzz`: findings and their names, coverage, seeds and budgets.

use crate::common::mcp::pinned;
use crate::common::{Ran, Sandbox, files_below, repo};
use serde_json::{Value, json};
use std::fs::read_to_string;

/// A suite of one `fuzz` step, with these keys added to it, on a server whose `flaws` are a var.
pub fn suite(more: Value) -> Value {
    let mut fuzz = json!({ "service": "s", "tool": "search", "cases": 200 });
    (fuzz.as_object_mut().unwrap()).extend(more.as_object().unwrap().clone());
    let command = json!([
        "node",
        repo("fixtures/servers/brittle.mjs"),
        "${{ vars.flaws }}"
    ]);
    json!({
        "name": "t",
        "vars": { "flaws": [] },
        "services": { "s": { "command": command, "env": { "LOG": "${{ cwd }}/calls" }, "mcp": {} } },
        "scenarios": [{ "name": "inputs", "steps": [{ "fuzz": fuzz }] }],
    })
}

fn project(suite: &Value) -> Sandbox {
    Sandbox::with_suite(&suite.to_string())
}

#[track_caller]
fn run(sandbox: &Sandbox, flaws: &str, more: &[&str]) -> Ran {
    sandbox.write("calls", "");
    sandbox.run(&[&["run", "--set", &format!("flaws={flaws}")], more].concat())
}

/// What the server noted in the latest run: `start`, or the arguments of a call.
fn calls(sandbox: &Sandbox) -> Vec<String> {
    let log = read_to_string(sandbox.dir().join("calls")).unwrap();
    log.lines().map(str::to_owned).collect()
}

fn exploration(ran: &Ran) -> Value {
    ran.evaluation()["explorations"][0].clone()
}

/// As in `crash:search/q failed`, sorted.
fn findings(ran: &Ran) -> Vec<String> {
    let exploration = exploration(ran);
    let all = exploration["findings"].as_array().unwrap().iter();
    let mut all =
        Vec::from_iter(all.map(|it| format!("{} {}", it["name"], it["status"]).replace('"', "")));
    all.sort();
    all
}

fn junit(ran: &Ran) -> String {
    read_to_string(ran.lane(0).with_file_name("junit.xml")).unwrap()
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn every_distinct_fault_is_one_finding_in_every_report_and_its_step_shows_it() {
    let suite = suite(json!({}));
    let sandbox = project(&suite);
    let sound = run(&sandbox, "", &[]).exits(0);
    let flaws = "dies loose misfits noisy";
    let mut command = sandbox.command(&["run", "--set", &format!("flaws={flaws}")]);
    let ran = sandbox.finish(command.env("GITHUB_ACTIONS", "true").output().unwrap());
    let ran = ran.exits(1).has_no_evidence();
    let names = [
        "accepts-invalid:search/page/size",
        "crash:search/q",
        "output-schema:search/q",
        "stdout-noise:search/exact",
    ];
    assert_eq!(findings(&ran), names.map(|name| format!("{name} failed")));
    assert_eq!(
        exploration(&ran)["coverage"],
        exploration(&sound)["coverage"]
    );
    assert!(!ran.text().contains("${{"), "{}", ran.text());

    let lanes = [&sound, &ran].map(|ran| ran.lane(0).to_str().unwrap().to_owned());
    let diff = sandbox.run(&["diff", &lanes[0], &lanes[1]]).text();
    sandbox.run(&["report", &lanes[1], "--out", "page.html"]);
    let page = read_to_string(sandbox.dir().join("page.html")).unwrap();
    let page = page.replace("&#x2f;", "/");
    assert!(page.contains("4 of 4 arguments"));
    for name in names {
        assert!(
            ran.text().contains(&format!("--only {name}\n")),
            "{}",
            ran.text()
        );
        assert!(ran.text().contains(&format!("inputs::[{name}] ")));
        assert!(junit(&ran).contains(&format!("<testcase name=\"{name}\"")));
        assert!(diff.contains(&format!("findings.{name}")), "{diff}");
        assert!(page.contains(&format!("<b>{name}</b>")));
    }

    // 1,000 letters were halved for as long as the server died of them.
    let ran = ran.says(&format!(r#""q":"{}""#, "a".repeat(125)));
    for failure in ran.evaluation()["failures"].as_array().unwrap() {
        let (_, step) = failure["detail"]
            .as_str()
            .unwrap()
            .split_once("again:\n")
            .unwrap();
        let rest = suite
            .as_object()
            .unwrap()
            .iter()
            .filter(|(key, _)| *key != "scenarios");
        let rest = String::from_iter(rest.map(|(key, value)| format!("{key}: {value}\n")));
        sandbox.write(
            "proofmark.yaml",
            format!("{rest}scenarios:\n- name: pasted\n  steps:\n{step}\n"),
        );
        run(&sandbox, flaws, &[]).exits(1);
        run(&sandbox, "", &[]).exits(0);
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_fault_of_the_whole_tool_or_of_earlier_calls_is_not_blamed_on_an_argument() {
    let sandbox = project(&suite(json!({})));
    let ran = run(&sandbox, "never-fits", &[]).exits(1);
    assert_eq!(findings(&ran), ["output-schema:search failed"]);
    let ran = run(&sandbox, "poisoned", &[]).exits(1);
    assert_eq!(findings(&ran), ["crash:search failed"]);
    ran.says("2 calls in a row")
        .says(r#"calls: [{ tool: "search", args: {"page":{"size":9},"q":"q"} }, {"#);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_search_goes_on_after_a_hang_and_a_lost_reply_is_no_hang() {
    let mut suite = suite(json!({}));
    suite["scenarios"][0]["steps"][0]["timeout"] = json!("3s");
    let sandbox = project(&suite);
    let ran = run(&sandbox, "hangs dies mislabels", &[]).exits(1);
    assert_eq!(
        findings(&ran),
        [
            "crash:search/q failed",
            "hang:search/exact failed",
            "unknown-id:search/page/size failed"
        ]
    );
    ran.says("untried, after a hang")
        .says("code:     timed-out");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn later_steps_reach_a_server_that_was_started_again() {
    let mut suite = suite(json!({}));
    let service = &mut suite["services"]["s"];
    service["env"]["PORT"] = json!("${{ ports.s }}");
    service["ready"] = json!({ "log": "listening" });
    service["mcp"]["url"] = json!("http://127.0.0.1:${{ ports.s }}/mcp");
    suite["waive"] = json!({ "crash:search/q": "known" });
    suite["setup"] = json!([{ "id": "first", "start": "s" }]);
    let later = json!({ "name": "later", "steps": [
        { "processes": "s", "assert": "services.s.pid in result.pids && services.s.pid != steps.first.pid" },
        { "mcp": { "service": "s", "tool": "search", "args": { "q": "a", "page": { "size": 1 } } } },
    ]});
    suite["scenarios"].as_array_mut().unwrap().push(later);
    let sandbox = project(&suite);
    let ran = run(&sandbox, "dies", &[]).exits(0);
    assert_eq!(findings(&ran), ["crash:search/q waived"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_waiver_covers_the_findings_that_it_names_and_no_other() {
    let sandbox = project(&suite(json!({})));
    let waive = |flaws, name: &str| {
        run(
            &sandbox,
            flaws,
            &["--set", &format!("waive={{'{name}': known}}")],
        )
    };
    let ran = waive("loose misfits", "accepts-invalid:search/page/size").exits(1);
    let both = [
        "accepts-invalid:search/page/size waived",
        "output-schema:search/q failed",
    ];
    assert_eq!(findings(&ran), both);
    assert!(junit(&ran).contains("<skipped message=\"a known failure: known\""));

    let ran = waive("loose misfits", "*:search/*").exits(0);
    let evidence = ran.evidence();
    assert_eq!(evidence["waivers"][0]["count"], 2);
    assert_eq!(evidence["explorations"][0], exploration(&ran));
    // A rule is waived as in any other step.
    assert_eq!(
        findings(&waive("misfits", "output-schema").exits(0)),
        [""; 0]
    );

    waive("", "crash:search/q")
        .exits(0)
        .says("[stale-waiver] crash:search/q: it is waived, but was not found");
    waive("", "crash:search/exatc")
        .exits(0)
        .says("names nothing that was explored; did you mean `crash:search/exact`?");
    for misspelt in ["crsah:search/q", "crash:serach/q"] {
        waive("", misspelt)
            .exits(2)
            .says("did you mean `crash:search/q`?");
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn waiving_every_finding_does_not_pass_a_tool_that_never_worked() {
    let mut suite = suite(json!({ "cases": 1, "with": { "q": "a".repeat(200) } }));
    suite["waive"] = json!({ "*:*": "known" });
    let sandbox = project(&suite);
    let ran = run(&sandbox, "dies", &[]).exits(1);
    assert_eq!(findings(&ran), ["crash:search waived"]);
    assert_eq!(ran.evaluation()["failures"][0]["code"], "unexplored");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn only_narrows_the_search_to_a_finding() {
    let mut suite = suite(json!({}));
    let other = json!({ "name": "other", "steps": [{ "value": 1, "expect": { "value": 2 } }] });
    suite["scenarios"].as_array_mut().unwrap().push(other);
    let sandbox = project(&suite);
    let only = |flaws, name| run(&sandbox, flaws, &["--only", name]).has_no_evidence();
    let name = "accepts-invalid:search/page/size";
    let ran = only("loose dies", name)
        .exits(1)
        .says("outside --only: q, exact, key");
    assert_eq!(findings(&ran), [format!("{name} failed")]);
    assert!(
        calls(&sandbox)[1..]
            .iter()
            .all(|call| call.contains(r#""q":"q""#))
    );
    only("dies", name).exits(0);
    only("", "crash:search/pgae")
        .exits(3)
        .says("did you mean `crash:search/page`?");
    let misspelt = sandbox.run(&["run", "--only", "crsah:search/q"]);
    misspelt.exits(2).says("did you mean `crash:search/q`?");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_witness_names_the_finding_that_must_catch_it() {
    let mut suite = suite(json!({}));
    let mut with = |fails: &str, flaws: Value| {
        suite["witnesses"] = json!([{ "name": "w", "set": { "flaws": flaws }, "fails": fails }]);
        project(&suite)
    };
    let sandbox = with("crash:search/q", json!(["loose", "dies"]));
    let ran = sandbox.run(&["run", "--witnesses"]).exits(0);
    assert_eq!(
        ran.evidence()["witnesses"][0]["caught_by"],
        "crash:search/q"
    );
    (with("crash:search/q", json!(["loose"]))
        .run(&["run", "--witnesses"])
        .exits(1))
    .says("failed elsewhere");
    (with("crsah:search/q", json!(["dies"]))
        .run(&["check"])
        .exits(2))
    .says("did you mean `crash:search/q`?");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_seed_decides_the_cases_and_what_a_budget_leaves_out_is_stated() {
    let explore = |more: Value| {
        let sandbox = project(&suite(more));
        let ran = run(&sandbox, "", &[]).exits(0);
        (
            ran.evidence()["explorations"][0].clone(),
            calls(&sandbox),
            ran.text(),
        )
    };
    let (first, made, _) = explore(json!({ "cases": 10, "with": { "key": "k-1" } }));
    assert_eq!(made.len(), 11);
    assert_eq!(
        (&first["seed"], &first["coverage"][0]["tried"]),
        (&json!("1"), &json!(10))
    );
    assert_eq!(first["coverage"][0]["untried"][0]["reason"], "budget");
    let fixed = json!({ "reason": "fixed", "count": 1, "names": ["key"] });
    assert!(
        first["coverage"][1]["untried"]
            .as_array()
            .unwrap()
            .contains(&fixed)
    );
    let with_seed =
        |seed| explore(json!({ "cases": 10, "with": { "key": "k-1" }, "seed": seed })).1;
    assert_eq!(with_seed(1), made);
    assert_ne!(with_seed(2), made);

    // No server starts and lists its tools within this time.
    let (_, made, said) = explore(json!({ "budget": "1ms" }));
    assert_eq!(made.len(), 2);
    assert!(
        said.contains("left 4 arguments untried, beyond the budget: q, page, exact, key"),
        "{said}"
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_history_holds_no_secret_and_a_placeholder_raises_no_alarm() {
    let mut suite = suite(json!({ "with": { "key": "${{ secrets.KEY }}" } }));
    (suite["secrets"], suite["services"]["s"]["env"]) = (json!(["KEY"]), json!({}));
    let (sandbox, key) = (project(&suite), "k-93hf02kd74msb1");
    let run = |flaws: &str| {
        let mut command = sandbox.command(&["run", "--set", &format!("flaws=leaks {flaws}")]);
        sandbox.finish(command.env("KEY", key).output().unwrap())
    };
    let sound = run("").exits(0);
    assert!(sound.evidence()["metrics"]["unverifiable"].as_u64() > Some(0));
    let faulty = run("loose").exits(1);
    assert_eq!(
        findings(&faulty),
        ["accepts-invalid:search/page/size failed"]
    );
    let files = files_below(&sandbox.dir()).into_iter();
    for text in files
        .map(|file| read_to_string(file).unwrap())
        .chain([faulty.text()])
    {
        assert!(
            !text.contains(key) && !text.contains("Zk83hQp1Lm4x"),
            "{text}"
        );
    }
}

#[test]
#[cfg(unix)]
#[ignore = "needs the pinned tools: scripts/test"]
fn an_interrupted_search_keeps_what_it_had_found() {
    let sandbox = project(&suite(json!({})));
    sandbox.write("calls", "");
    let mut command = sandbox.command(&["run", "--set", "flaws=misfits hangs"]);
    let child = command
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let is_hanging = || {
        calls(&sandbox)
            .iter()
            .any(|call| call.contains(r#""exact":true"#))
    };
    crate::common::eventually("the call that hangs", is_hanging);
    let pid = child.id().to_string();
    crate::common::builds::succeed(std::process::Command::new("kill").args(["-INT", &pid]));
    let ran = sandbox
        .finish(child.wait_with_output().unwrap())
        .has_no_evidence();
    assert_eq!(ran.evaluation()["status"], "interrupted");
    assert_eq!(findings(&ran), ["output-schema:search/q failed"]);
    ran.says("untried, since the search was stopped");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn servers_on_the_official_sdks_raise_no_alarm() {
    let python = json!([
        pinned("MCP_PYTHON"),
        repo("fixtures/servers/python/server.py")
    ]);
    let node = json!(["node", crate::common::mcp::npm_server("everything")]);
    for (command, tool) in [(python, "shelve"), (node, "get-sum")] {
        let mut suite = suite(json!({ "tool": tool }));
        suite["services"]["s"]["command"] = command;
        let sandbox = project(&suite);
        let ran = sandbox.run(&["run"]).exits(0);
        let cases = &exploration(&ran)["coverage"][0];
        assert!(
            cases["tried"].as_u64() > Some(8) && cases["untried"] == json!([]),
            "{cases}"
        );
        assert_eq!(
            ran.evidence()["metrics"]["tool_calls"][tool],
            cases["tried"]
        );
    }
}
