//! Ordinary mistakes on the way to a release, none of which may look like a clean pass.

use super::*;

const POLICY: &str = "require: [{ suite: demo }]";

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
    sandbox.write("proofmark-runs/failed-job.7Z", "7z");
    proofmark(&sandbox, "run --lane large").exits(0);
    for command in ["audit", "matrix", "report --out -"] {
        proofmark(&sandbox, &format!("{command} proofmark-runs"))
            .says("failed-job.7Z was not read")
            .says("lanes tested different files as `app`");
    }
}
