//! A `run` step whose command crashes.

use super::{run, together};

fn dying(signal: &str, checks: &str) -> String {
    format!("{{ run: [sh, -c, 'ulimit -c 0; echo oops >&2; kill -{signal} $$'], {checks} }}")
}

#[test]
fn a_crash_passes_only_a_check_that_names_its_status() {
    let refuses = "assert: result.exit != 0";
    let mut cases = Vec::from(
        ["SEGV", "BUS", "ILL", "FPE"].map(|signal| (dying(signal, refuses), "command-crash")),
    );
    let segfaults = [
        ("assert: result.exit > 128", "command-crash"),
        ("assert: result.exit < 140", "command-crash"),
        ("assert: '!(result.exit in [0, 137])'", "command-crash"),
        ("assert: result.exit != 0, holds: 10ms", "command-crash"),
        ("expect: { exit: 139 }", "passed"),
        ("assert: 'result.exit in [0, vars.status]'", "passed"),
        ("assert: [result.exit != 0, result.exit == 139]", "passed"),
        ("expect: { exit: 1 }", "expect"),
        ("name: with no check", "default-exit"),
    ];
    cases.extend(segfaults.map(|(checks, outcome)| (dying("SEGV", checks), outcome)));
    cases.extend(["TERM", "USR1"].map(|signal| (dying(signal, refuses), "passed")));
    let at_first = |file: &str, end: &str, more: &str| {
        let script = format!("test -e {file} || {{ touch {file}; ulimit -c 0; {end}; }}");
        format!("{{ run: {{ command: [sh, -c, '{script}']{more} }}, until: 60s }}")
    };
    cases.extend([
        (at_first("a", "kill -SEGV $$", ""), "command-crash"),
        (
            at_first("b", "kill -SEGV $$", ", may_crash: true"),
            "passed",
        ),
        (at_first("c", "exit 1", ""), "passed"),
    ]);
    together("vars: { status: 139 }", &cases);
}

#[test]
fn a_crash_is_named_and_can_be_waived() {
    let step = dying("SEGV", "assert: result.exit != 0");
    let (_sandbox, ran) = run("", &step);
    ran.exits(1).says("died of SIGSEGV").says("  oops");
    let (_sandbox, ran) = run("waive: { command-crash: known }", &step);
    ran.exits(0).says("command-crash");
}

#[test]
fn a_generator_may_crash_on_the_nonsense_that_build_contract_gives_it() {
    let sandbox = crate::common::Sandbox::with_suite(
        "extends: build-contract
vars: { command: [sh, gen.sh], inputs: [a.txt], outputs: [out], tick_ms: 1 }",
    );
    sandbox.write("a.txt", "sound");
    let script = "ulimit -c 0; grep -q sound a.txt || kill -SEGV $$; mkdir -p out; cp a.txt out";
    sandbox.write("gen.sh", script);
    sandbox.run(&["run", "--only", "spoil:*"]).exits(0);
}
