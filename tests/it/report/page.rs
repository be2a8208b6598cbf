//! The HTML report, in a real browser.

use super::*;

/// What Chromium saw of the page, after a reader opened all of it with Tab and Enter.
fn inspect(sandbox: &Sandbox) -> Value {
    let mut node = std::process::Command::new("node");
    node.arg(repo("fixtures/browser/inspect.mjs"))
        .arg(sandbox.dir().join("proofmark-report.html"));
    let seen = json(&sandbox.finish(node.output().unwrap()).exits(0));

    let requests = seen["requests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|url| url.as_str().unwrap());
    assert_eq!(
        requests.filter(|url| !url.starts_with("data:")).count(),
        1,
        "{}",
        seen["requests"]
    );
    assert_eq!(seen["complaints"], json!([]));
    assert!(seen["closedAtFirst"].as_u64().unwrap() > 3);
    assert_eq!(
        [
            &seen["closedAtLast"],
            &seen["overflow"],
            &seen["brokenLinks"]
        ],
        [0, 0, 0]
    );
    for foreign in ["script", "img", "i"] {
        assert!(
            !seen["tags"].as_array().unwrap().contains(&json!(foreign)),
            "{}",
            seen["tags"]
        );
    }
    assert!(!seen["attributes"].to_string().contains("\"onerror\""));
    let brightness = |scheme: &str, index: usize| -> u32 {
        seen["colours"][scheme][index]
            .as_str()
            .unwrap()
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|part| part.parse::<u32>().ok())
            .sum()
    };
    assert!(
        brightness("light", 0) + 500 < brightness("light", 1)
            && brightness("dark", 1) + 500 < brightness("dark", 0)
    );
    seen
}

#[track_caller]
fn shows(seen: &Value, words: &[&str]) {
    let text = seen["text"].as_str().unwrap();
    words
        .iter()
        .for_each(|word| assert!(text.contains(word), "`{word}` is not in:\n{text}"));
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn hostile_names_logs_and_traffic_stay_text() {
    let url = "http://127.0.0.1:${{ ports.web }}";
    let suite = json!({
        "name": "demo",
        "matrix": { "lane": ["<img src=lane.png>"] },
        "vars": { "note": "" },
        "services": { "web": {
            "command": ["node", repo("suites/examples/notes/server.js"), "--port", "${{ ports.web }}"],
            "url": url,
            "ready": { "http": format!("{url}/health") },
        } },
        "recorders": { "tap": { "service": "web", "protocol": "http", "actors": ["caller"] } },
        "scenarios": [
            { "name": "<script>alert(1)</script>", "steps": [
                { "run": ["node", "-e", "console.error('LOG', process.argv[1], 'x'.repeat(500))", HOSTILE] },
                { "http": { "url": "${{ recorders.tap.caller.url }}/mcp", "body": format!("WIRE {HOSTILE}") }, "expect": { "status": 200 } },
            ] },
            { "name": "fails", "steps": [{ "value": HOSTILE, "expect": { "value": "<i>sound</i>" } }] },
            { "name": "never", "steps": [{ "value": 1, "expect": { "value": 1 } }] },
        ],
    });
    let sandbox = Sandbox::with_suite(&serde_json::to_string_pretty(&suite).unwrap());
    sandbox
        .run(&["run", "--set", &format!("note=VAR {HOSTILE}")])
        .exits(1);
    proofmark(&sandbox, "report")
        .exits(0)
        .says("wrote proofmark-report.html");

    let seen = inspect(&sandbox);
    assert_eq!(seen["title"], "Not passed: Proofmark report");
    shows(
        &seen,
        &[
            "demo/<img src=lane.png>",
            "<script>alert(1)</script>",
            "Expected",
            "\"<i>sound</i>\"",
            "Actual",
            "not run",
            "POST /mcp",
            "\\u{202e}",
        ],
    );
    for source in ["LOG", "WIRE", "VAR"] {
        shows(
            &seen,
            &[&format!(
                "{source} </pre></title><script>document.title='owned'</script>"
            )],
        );
    }
    assert!(
        !seen["text"]
            .as_str()
            .unwrap()
            .contains(['\u{1b}', '\u{202e}'])
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_matrix_links_each_cell_to_its_lane() {
    let sandbox = passing();
    proofmark(&sandbox, "run --witnesses").exits(0);
    sandbox.write(
        "policy.yaml",
        "without_commit: true\nrequire: [{ suite: demo, os: [linux, macos, windows] }]",
    );
    proofmark(&sandbox, "report --policy policy.yaml").exits(0);
    let seen = inspect(&sandbox);
    shows(
        &seen,
        &[
            "Not passed",
            "Required lanes",
            "2 missing",
            "caught by checks",
            "Subject app.bin",
        ],
    );
    assert!(seen["tags"].as_array().unwrap().contains(&json!("a")));
}

#[test]
fn the_page_gives_the_audits_verdict_and_marks_a_cut_log() {
    let sandbox = passing();
    let lane = proofmark(&sandbox, "run").exits(0).lane(0);
    assert_eq!(
        json(&proofmark(&sandbox, "report --json").exits(0))["passed"],
        true
    );
    sandbox.write(
        "policy.yaml",
        "without_commit: true\nrequire: [{ suite: demo }]",
    );
    proofmark(&sandbox, "report --out -").says("<h1>Passed</h1>");
    proofmark(&sandbox, "report --out - --policy policy.yaml").says("<h1>Policy met</h1>");
    fs::write(lane.join("logs/flood.log"), "x".repeat(1 << 20) + "the end").unwrap();
    let page = proofmark(&sandbox, "report --out -")
        .exits(0)
        .says("Not passed")
        .says("without its first")
        .says("the end");
    assert!(page.stdout.len() < 100_000);
    proofmark(&sandbox, "report --out app.bin/page.html").exits(3);
}
