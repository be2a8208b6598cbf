//! Excusing a flaky lane.

use super::*;

const REASON: &str = "The runner lost its <disk>";
const GATE: &str = "--stored --policy ../lenient.yaml";

/// Beside the clones: the keys `manager` and `ci`, and `lenient.yaml`, which lets the first make exceptions.
fn with_keys() -> Project {
    let project = Project::new();
    let top = project.at("");
    for name in ["manager", "ci"] {
        let mut keygen = top.apart(Command::new("ssh-keygen"));
        assert!(
            keygen
                .args(["-q", "-t", "ed25519", "-N", "", "-f", name])
                .status()
                .unwrap()
                .success()
        );
        let key = fs::read_to_string(top.dir.join(format!("{name}.pub"))).unwrap();
        top.write(
            &format!("{name}.signers"),
            &format!("{name}@example.com {key}"),
        );
    }
    top.write(
        "lenient.yaml",
        &format!("exceptions: {{ signers: manager.signers }}\n{POLICY}"),
    );
    project
}

fn excuse(clone: &Checkout, key: &str) -> Ran {
    clone.run(&format!(
        "store excuse greetings/german --reason '{REASON}' --sign ../{key}"
    ))
}

#[test]
fn a_signed_exception_that_the_policy_allows_excuses_a_flake_and_every_report_shows_it() {
    let project = with_keys();
    let job = project.checkout("job");
    job.flake();
    job.run_and_push("--rerun-failed", 0);
    job.run(&format!("matrix {GATE}"))
        .exits(1)
        .says("flaky")
        .says("1 of 2 runs failed");
    job.run(&format!("audit {GATE}")).exits(1);

    let manager = project.checkout("desk");
    manager.run("store fetch").exits(0);
    excuse(&manager, "manager")
        .exits(0)
        .says("excusing greetings/german");

    let gate = project.checkout("gate");
    gate.run("store fetch")
        .exits(0)
        .says("2 runs and 1 exception");
    let audit = gate.json(&format!("audit {GATE}"), 0);
    assert_eq!(statuses(&audit["lanes"]), ["excused", "passed", "passed"]);
    assert_eq!(
        statuses(&audit["matrix"]["commits"][0]["lanes"]),
        ["excused", "passed"]
    );
    assert_eq!(audit["matrix"]["history"][1]["flake_rate"], 1.0);
    for report in [
        "audit",
        "audit --json",
        "matrix",
        "matrix --json",
        "matrix --last 1 --format markdown",
        "report --out -",
        "report --json",
        "report --format markdown",
        "report --format junit",
        "export",
    ] {
        let shown = gate.run(&format!("{report} {GATE}")).exits(0);
        shown
            .says("The runner lost its")
            .says("example.com made an exception");
    }
    let page = gate
        .run(&format!("report --out - {GATE}"))
        .says("<h1>Policy met</h1>");
    assert!(!page.stdout.contains("<disk>"));
    assert!(
        !gate
            .run(&format!("report --format junit {GATE}"))
            .stdout
            .contains("<failure")
    );
    gate.run(&format!("export {GATE}")).says("WARNED");
    gate.run("diff --stored HEAD HEAD").exits(0).says(REASON);

    // It travels with the runs.
    gate.run("store get --out ../got").exits(0);
    gate.run("audit ../got --policy ../lenient.yaml")
        .exits(0)
        .says(REASON);

    project.at("").git("init -q --bare other.git");
    gate.run("store push ../got --remote ../other.git").exits(0);
    assert_eq!(project.at("other.git").stored_refs(), gate.stored_refs());

    // It covers the failure that its signer saw, and no later one.
    job.flake();
    gate.run("store fetch").exits(0);
    gate.run(&format!("matrix {GATE}")).exits(1).says("flaky");
    gate.run(&format!("audit {GATE}")).exits(1);
}

#[test]
fn an_exception_counts_only_on_the_policys_terms() {
    let project = with_keys();
    let (top, job) = (project.at(""), project.checkout("job"));
    job.flake();
    let passing = job.run_and_push("--lane german", 0);
    let refused = |gate: &str, cause: &str| {
        for command in ["audit", "matrix"] {
            job.run(&format!("{command} {gate}")).exits(1).says(cause);
        }
    };
    excuse(&job, "ci").exits(0);
    refused(GATE, "which may not make exceptions");
    excuse(&job, "manager").exits(0);
    job.run(&format!("audit {GATE}")).exits(0);

    refused("--stored", "no policy allows exceptions");
    refused(
        "--stored --policy policy.yaml",
        "no policy allows exceptions",
    );
    let with = |policy: &str| top.write("other.yaml", policy);
    let other = "--stored --policy ../other.yaml";
    with(&format!(
        "exceptions: {{ signers: manager.signers, lanes: '*/english' }}\n{POLICY}"
    ));
    refused(other, "the policy allows none for this lane");
    // The pass beside the failure must itself count.
    with(&format!(
        "exceptions: {{ signers: manager.signers }}\nsigners: ci.signers\n{POLICY}"
    ));
    refused(other, "the lane has no pass that counts");
    with(
        "exceptions: { signers: manager.signers }\nrequire: [{ suite: greetings, lanes: german, witnesses: true }]",
    );
    refused(other, "the policy is NOT met");
    with(&format!("exceptions:\n{POLICY}"));
    job.run(&format!("audit {other}"))
        .exits(2)
        .says("other.yaml");

    job.run("store get --out ../got").exits(0);
    let (got, folder) = (top.dir.join("got"), "../got --policy ../lenient.yaml");
    let exceptions = Vec::from_iter(
        files_below(&got)
            .into_iter()
            .filter(|file| file.ends_with("exception.json")),
    );
    let edit = |from: &str, to: &str| {
        for file in &exceptions {
            fs::write(file, fs::read_to_string(file).unwrap().replace(from, to)).unwrap();
        }
    };
    edit("<disk>", "<mind>");
    refused(
        folder,
        "the signature does not hold for this exception.json",
    );
    edit("<mind>", "<disk>");
    job.run(&format!("audit {folder}")).exits(0);
    fs::remove_dir_all(got.join(passing.file_name().unwrap())).unwrap();
    refused(folder, "the lane has no pass that counts");
    for file in &exceptions {
        fs::remove_file(file.with_extension("json.sig")).unwrap();
    }
    refused(folder, "exception.json.sig is missing");
}

#[test]
fn only_a_lane_that_both_failed_and_passed_can_be_excused() {
    let project = with_keys();
    let job = project.checkout("job");
    excuse(&job, "manager")
        .exits(1)
        .says("the store has no run for HEAD");
    job.flake();
    excuse(&job, "manager").exits(1).says("it is not flaky");
    let attempt = |words: &str| job.run(&format!("store excuse --sign ../manager {words}"));
    attempt("english --reason why")
        .exits(1)
        .says("has no stored failure");
    attempt("greetings/germna --reason why")
        .exits(2)
        .says("greetings/german");
    attempt("german --reason ' '")
        .exits(2)
        .says("--reason is empty");
    job.run("store excuse german --reason why --sign ../ci.pub")
        .exits(2)
        .says("it is the public key");
    assert_eq!(project.remote().stored_refs().len(), 1);
}

#[test]
fn a_pass_on_easier_terms_does_not_make_a_failure_a_flake() {
    let project = with_keys();
    let author = project.at("author");
    let witness = "witnesses: [{ name: harmless, set: { note: x }, fails: greets }]";
    let check = "      - { value: '${{ vars.strict }}', expect: { value: false } }";
    author.write(
        "proofmark.yaml",
        &format!("{SUITE}{check}\nvars: {{ strict: false, note: a }}\n{witness}\n"),
    );
    for options in ["--witnesses", "--set strict=true"] {
        author.write("notes.txt", options);
        author.commit("Try again");
        author.run_and_push(&format!("--lane german {options}"), 1);
        author.run_and_push("", 0);
        excuse(&author, "manager").exits(1).says("it is not flaky");
    }
}
