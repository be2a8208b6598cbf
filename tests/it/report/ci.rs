//! JUnit XML, GitHub's job summary and annotations, the CI job in evidence, and the composite action's script.

use super::*;

/// The test cases as Python's XML parser reads them: name, outcome and text.
fn junit_cases(path: &std::path::Path) -> Value {
    let script = "import json, sys, xml.etree.ElementTree as X\n\
                  print(json.dumps([[c.get('name'), ''.join(e.tag for e in c), ''.join(e.text or '' for e in c)] for c in X.parse(sys.argv[1]).iter('testcase')]))";
    let output = std::process::Command::new("python3")
        .args(["-c", script])
        .arg(path)
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

fn outcomes(cases: &Value) -> Value {
    cases
        .as_array()
        .unwrap()
        .iter()
        .map(|case| json!([case[0], case[1]]))
        .collect()
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn junit_has_each_scenario_and_is_never_green_for_a_lane_that_is_not() {
    let sandbox = failing();
    let run = proofmark(&sandbox, "run").exits(1).dir.unwrap();
    let cases = junit_cases(&run.join("junit.xml"));
    assert_eq!(
        outcomes(&cases),
        json!([
            ["first", ""],
            ["second <i>&\"", "failure"],
            ["third", "skipped"]
        ])
    );
    assert!(
        cases[1][2].as_str().unwrap().contains("<script>"),
        "{cases}"
    );
    proofmark(&sandbox, "report --format junit --out again.xml").exits(0);
    assert_eq!(junit_cases(&sandbox.dir().join("again.xml")), cases);

    let sandbox = passing();
    let ran = proofmark(&sandbox, "run --witnesses").exits(0);
    assert_eq!(
        outcomes(&junit_cases(&ran.dir.as_ref().unwrap().join("junit.xml"))),
        json!([["checks", ""], ["witness wrong-word", ""]])
    );
    fs::write(ran.lane(0).join("extra"), "").unwrap();
    proofmark(&sandbox, "report --format junit --out damaged.xml").exits(0);
    assert_eq!(
        outcomes(&junit_cases(&sandbox.dir().join("damaged.xml"))),
        json!([["checks", ""], ["(lane)", "error"]])
    );

    sandbox.write(
        "proofmark.yaml",
        format!("{PASSING}setup: [{{ value: 1, expect: {{ value: 2 }} }}]"),
    );
    let run = proofmark(&sandbox, "run").exits(1).dir.unwrap();
    assert_eq!(
        outcomes(&junit_cases(&run.join("junit.xml"))),
        json!([["checks", "skipped"], ["(lane)", "failure"]])
    );
}

#[test]
fn github_gets_a_summary_and_one_annotation_for_a_failure() {
    let sandbox = failing();
    let summary = sandbox.write("summary.md", "earlier step\n");
    let on_github = |args: &[&str]| {
        let mut command = sandbox.command(args);
        command
            .env("GITHUB_ACTIONS", "true")
            .env("GITHUB_STEP_SUMMARY", &summary)
            .env("GITHUB_WORKSPACE", sandbox.dir());
        sandbox.finish(command.output().unwrap()).exits(1)
    };
    let ran = on_github(&["run"]);
    let commands: Vec<&str> = ran
        .stdout
        .lines()
        .filter(|line| line.trim_start().starts_with("::"))
        .collect();
    assert_eq!(commands.len(), 1, "{}", ran.stdout);
    let line = &ran.evaluation()["failures"][0]["places"][0]["line"];
    assert!(
        commands[0].starts_with(&format!("::error file=proofmark.yaml,line={line},")),
        "{}",
        commands[0]
    );
    assert!(
        commands[0].contains("title=demo/default%3A second") && commands[0].contains("50%250A"),
        "{}",
        commands[0]
    );

    let markdown = fs::read_to_string(&summary).unwrap();
    assert!(
        markdown.starts_with("earlier step\n### Proofmark lanes: 1 failed"),
        "{markdown}"
    );
    assert!(
        markdown.contains("| demo/default | failed | 1 of 3 |"),
        "{markdown}"
    );
    // The fence is longer than any in the text, and no tag is outside it.
    let parts: Vec<&str> = markdown.split("\n````").collect();
    assert!(
        parts.len() == 3 && parts[1].contains("<script>"),
        "{markdown}"
    );
    assert!(
        !parts[0].replace("\\<", "").contains('<') && !markdown.contains('\u{1b}'),
        "{markdown}"
    );

    assert_eq!(json(&on_github(&["run", "--json"]))["status"], "failed");
    on_github(&["audit", "proofmark-runs"]);
    assert!(
        fs::read_to_string(&summary)
            .unwrap()
            .contains("### audit FAILED")
    );
    assert!(!proofmark(&sandbox, "run").stdout.contains("\n::error "));
}

#[test]
fn evidence_names_the_ci_job_that_made_it() {
    let sandbox = passing();
    let job = |variables: &str| {
        let mut command = sandbox.command(&["run"]);
        for name in ["CI", "GITLAB_CI", "BUILD_TAG", "BUILD_URL"] {
            command.env_remove(name);
        }
        let variables = variables.split_whitespace();
        command.envs(variables.map(|pair| pair.split_once('=').unwrap()));
        let ran = sandbox.finish(command.output().unwrap());
        ran.exits(0).evidence()["ci"].clone()
    };
    assert_eq!(
        job("CI=true GITHUB_ACTIONS=true GITHUB_RUN_ID=5 \
             GITHUB_SERVER_URL=https://ci.test GITHUB_REPOSITORY=a/b"),
        json!({ "provider": "github", "id": "5", "url": "https://ci.test/a/b/actions/runs/5" })
    );
    assert_eq!(
        job("CI=true GITLAB_CI=true CI_JOB_ID=6 CI_JOB_URL=https://ci.test/a/b/-/jobs/6"),
        json!({ "provider": "gitlab", "id": "6", "url": "https://ci.test/a/b/-/jobs/6" })
    );
    assert_eq!(
        job("CI=true BUILD_TAG=jenkins-app-7 BUILD_URL=https://ci.test/job/app/7/"),
        json!({ "provider": "jenkins", "id": "jenkins-app-7", "url": "https://ci.test/job/app/7/" })
    );
    assert_eq!(
        job("BUILD_TAG=jenkins-app-8"),
        json!({ "provider": "jenkins", "id": "jenkins-app-8", "url": null })
    );
    assert_eq!(job("CI=true BUILD_TAG=v1")["provider"], "unknown");
    assert_eq!(job("JENKINS_URL=https://ci.test/"), Value::Null);
}

#[test]
#[cfg(unix)]
fn the_action_fetches_before_it_reads_the_store() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    let echo = "#!/bin/sh\nprintf '[%s]' \"$@\"; echo; test \"$3\" != --remote=gone\n";
    let echo = sandbox.write("echo", echo);
    fs::set_permissions(&echo, fs::Permissions::from_mode(0o755)).unwrap();
    let action = |command: &str, store: &str, remote: &str| {
        let mut script = std::process::Command::new(repo("scripts/ci/action"));
        script.current_dir(sandbox.dir()).env("PROOFMARK", &echo);
        script.envs([
            ("INPUT_COMMAND", command),
            ("INPUT_STORE", store),
            ("INPUT_REMOTE", remote),
            ("INPUT_ARGS", "--commit=HEAD"),
            ("INPUT_PATH", "my runs"),
        ]);
        sandbox.finish(script.output().unwrap())
    };
    assert_eq!(
        action("audit", "true", "a b").exits(0).stdout,
        "[store][fetch][--remote=a b]\n[audit][--stored][--commit=HEAD]\n"
    );
    // What an earlier fetch left must not stand in for a fetch that failed.
    assert_eq!(
        action("audit", "true", "gone").exits(1).stdout,
        "[store][fetch][--remote=gone]\n"
    );
    fs::create_dir(sandbox.dir().join("my runs")).unwrap();
    action("matrix", "true", "origin").says("[matrix][--stored][my runs][--commit=HEAD]");
    action("run", "yes", "origin").exits(2);
}

#[test]
#[cfg(unix)]
fn the_action_passes_each_line_as_one_argument() {
    let sandbox = passing();
    let action = |command: &str, args: &str| {
        let mut script = std::process::Command::new(repo("scripts/ci/action"));
        script
            .current_dir(sandbox.dir())
            .env_clear()
            .env("PATH", std::env::var("PATH").unwrap())
            .env("TMPDIR", sandbox.temp());
        script.envs([
            ("PROOFMARK", crate::common::PROOFMARK),
            ("INPUT_COMMAND", command),
            ("INPUT_ARGS", args),
            ("INPUT_PATH", "my runs"),
        ]);
        sandbox.finish(script.output().unwrap())
    };
    assert_eq!(action("run", "").exits(0).evidence()["passed"], true);
    action("audit", "--subject\r\n  app.bin \n\n")
        .exits(0)
        .says("audit passed");
    action("run", "--set\nword=a b; $(touch ran) *")
        .exits(1)
        .says("a b; $(touch ran) *");
    assert!(!sandbox.dir().join("ran").exists());
    action("audit", "").exits(1);
    action("list", "").exits(2);
}

#[test]
fn json_output_keeps_a_ci_command_as_text() {
    let name = "##[error]a ##vso[task.complete]b ##teamcity[message]";
    let suite = json!({ "scenarios": [{ "name": "s", "steps": [{ "run": [name] }] }] });
    let sandbox = Sandbox::with_suite(&suite.to_string());
    let printed = sandbox.run(&["run", "--json"]).exits(3).stdout;
    for mark in ["##[", "##vso[", "##teamcity["] {
        assert!(!printed.contains(mark), "{printed}");
    }
    let summary: Value = serde_json::from_str(&printed).unwrap();
    assert!(
        summary["lanes"][0]["reason"]
            .as_str()
            .unwrap()
            .contains(name),
        "{summary}"
    );
}
