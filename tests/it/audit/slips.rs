//! Ordinary mistakes on the way to a release, none of which may look like a clean pass.

use super::*;

const POLICY: &str = "require: [{ suite: demo }]";

#[test]
fn a_policy_wants_a_commit_unless_it_says_otherwise() {
    let sandbox = project();
    proofmark(&sandbox, "run")
        .exits(0)
        .says("git finds no commit here");
    for command in ["audit", "matrix", "export"] {
        let line = format!("{command} proofmark-runs --policy policy.yaml");
        sandbox.write("policy.yaml", POLICY);
        proofmark(&sandbox, &line)
            .exits(1)
            .says("it ran outside a git repository");
        sandbox.write("policy.yaml", format!("without_commit: true\n{POLICY}"));
        proofmark(&sandbox, &line).exits(0);
    }
}

#[test]
fn a_run_names_what_makes_the_tree_dirty_and_our_page_does_not() {
    let sandbox = project();
    commit(&sandbox);
    let is_clean = |ran: Ran| !ran.exits(0).text().contains("no clean commit");
    assert!(is_clean(proofmark(&sandbox, "run")));
    proofmark(&sandbox, "report").exits(0);
    assert!(is_clean(proofmark(&sandbox, "run")));
    proofmark(&sandbox, "audit proofmark-runs --commit HEAD").exits(0);

    sandbox.write("née notes.txt", "");
    proofmark(&sandbox, "run").says("note née notes.txt is changed or untracked");
    commit(&sandbox);
    for changed in ["née notes.txt", "proofmark-report.html"] {
        sandbox.write(changed, "edited");
        proofmark(&sandbox, "run").says(&format!("note {changed} is changed or untracked"));
        commit(&sandbox);
    }
    let audit = proofmark(&sandbox, "audit proofmark-runs --commit HEAD~3").exits(1);
    audit.says("name one run's folder");
}

#[test]
fn every_format_of_the_report_has_the_verdict() {
    let sandbox = project();
    sandbox.write("policy.yaml", POLICY);
    commit(&sandbox);
    let report = |format: &str| {
        let line = format!("report --policy policy.yaml --format {format} --out -");
        proofmark(&sandbox, &line).exits(0)
    };
    proofmark(&sandbox, "run --lane small").exits(0);
    for format in ["html", "json", "markdown", "junit"] {
        report(format).says("the policy is NOT met");
    }
    assert!(
        report("markdown")
            .stdout
            .starts_with("### the policy is NOT met")
    );
    report("junit").says(r#"failures="1""#);
    proofmark(&sandbox, "run --lane large").exits(0);
    assert!(
        report("markdown")
            .stdout
            .starts_with("### the policy is met")
    );
    assert!(!report("junit").stdout.contains("<failure"));
}

#[test]
fn an_unread_archive_a_set_var_and_two_builds_are_remarked_on() {
    let sandbox = project();
    proofmark(&sandbox, "run --lane small --set note=x").exits(0);
    let quiet = proofmark(&sandbox, "audit proofmark-runs").says("set note");
    assert!(!quiet.text().contains("warning"));
    sandbox.write("app.bin", "version 2");
    sandbox.write("proofmark-runs/failed-job.ZIP", "PK");
    proofmark(&sandbox, "run --lane large").exits(0);
    for command in ["audit", "matrix", "report --out -"] {
        proofmark(&sandbox, &format!("{command} proofmark-runs"))
            .says("failed-job.ZIP was not read")
            .says("lanes tested different files as `app`");
    }
}

#[test]
fn published_files_must_be_whole_and_under_their_own_names() {
    let sandbox = project();
    replace(
        &sandbox.dir().join("proofmark.yaml"),
        "subject: [",
        "subject: [dist, ",
    );
    sandbox.write("dist/one.js", "1");
    sandbox.write("dist/lib/two.js", "2");
    proofmark(&sandbox, "run").exits(0);
    let audit = |path: &str| proofmark(&sandbox, &format!("audit proofmark-runs --subject {path}"));
    audit("dist/")
        .exits(0)
        .says("dist/lib/two.js was tested as dist/lib/two.js");
    sandbox.write("release-1.0.bin", "version 1");
    audit("release-1.0.bin")
        .exits(0)
        .says("release-1.0.bin was tested as app");

    sandbox.write("swapped/one.js", "2");
    sandbox.write("swapped/lib/two.js", "1");
    audit("swapped")
        .exits(1)
        .says("swapped/one.js was tested as `dist/lib/two.js`");
    sandbox.write("moved/one.js", "1");
    sandbox.write("moved/elsewhere/two.js", "2");
    audit("moved").exits(1).says("in another place");
    sandbox.write("app.jar", "1");
    audit("app.jar").exits(1).says("`app` was another file");
    sandbox.write("part/one.js", "1");
    audit("part/one.js").exits(0);
    audit("part")
        .exits(1)
        .says("it tested another dist/lib/two.js");
    sandbox.write("dist/three.js", "3");
    audit("dist").exits(1).says("no lane tested dist/three.js");
}

#[test]
fn a_name_that_no_suite_has_is_told_from_a_lane_that_never_ran() {
    let sandbox = project();
    commit(&sandbox);
    proofmark(&sandbox, "run --lane small").exits(0);
    let matrix = |rule: &str| {
        sandbox.write("policy.yaml", format!("require: [{{ {rule} }}]"));
        proofmark(&sandbox, "matrix --policy policy.yaml").exits(1)
    };
    matrix("suite: dmeo").says("did you mean `demo`?");
    matrix("suite: demo, lanes: smal").says("no such lane; did you mean `small`?");
    assert!(
        !matrix("suite: demo, lanes: large")
            .text()
            .contains("no such lane")
    );
}

#[test]
fn an_unset_shell_variable_or_a_forgotten_copy_runs_nothing() {
    let sandbox = Sandbox::new();
    proofmark(&sandbox, "run reload --set agent=")
        .exits(2)
        .says("--set agent= gives no value");
    proofmark(&sandbox, "copy reload").exits(0);
    proofmark(&sandbox, "run reload")
        .exits(2)
        .says("both a built-in suite and a copy");
    proofmark(&sandbox, "check reload/suites/reload.yaml").exits(0);
}
