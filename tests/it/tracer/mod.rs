//! `trace` in a `run` step, with real programs.
#![cfg(target_os = "linux")]

use crate::common::builds::{result, succeed};
use crate::common::{PROOFMARK, Ran, Sandbox, files_below};
use proofmark_format::journal::replies::trace::{FileTrace, TraceGap, TracedProcess, Untraced};
use serde_json::{Value, json};
use std::process::Command;

/// Runs a script in the folder `p`, and traces that.
fn traced(id: &str, script: &str) -> Value {
    json!({ "id": id, "run": { "command": ["sh", "-ec", script], "cwd": "p", "trace": "p" } })
}

/// A suite that copies the sandbox's folder `p` under guard, and takes these steps.
fn sandbox_with(steps: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("p/in", "text");
    let copy = json!({ "mirror": { "from": sandbox.dir().join("p"), "to": "p", "sources": {} } });
    let steps = [&[copy], steps].concat();
    let suite = json!({ "secrets": ["KEY"], "scenarios": [{ "name": "s", "steps": steps }] });
    sandbox.write("proofmark.yaml", suite.to_string());
    sandbox
}

/// `proofmark run`, after these words of `env`.
fn run(sandbox: &Sandbox, before: &[&str]) -> Ran {
    let mut command = Command::new("env");
    command.args(before).args([PROOFMARK, "run"]);
    command.current_dir(sandbox.dir());
    command.env("TMPDIR", sandbox.temp());
    command.env("KEY", "the-made-up-key-of-this-test");
    command
        .env_remove("GITHUB_ACTIONS")
        .env_remove("GITHUB_STEP_SUMMARY");
    sandbox.finish(command.output().unwrap())
}

fn trace_of(ran: &Ran, id: &str) -> FileTrace {
    serde_json::from_value(result(&ran.evidence(), id)["trace"].clone()).unwrap()
}

#[track_caller]
fn complete_trace(sandbox: &Sandbox, before: &[&str]) -> FileTrace {
    let trace = trace_of(&run(sandbox, before).exits(0), "t");
    assert!(trace.is_complete(), "{trace:?}");
    trace
}

/// The first process whose command line starts so.
#[track_caller]
fn process<'a>(trace: &'a FileTrace, start: &str) -> &'a TracedProcess {
    let mut all = trace.processes.iter();
    let found = all.find(|process| process.command.join(" ").starts_with(start));
    found.unwrap_or_else(|| panic!("no `{start}` in {trace:?}"))
}

/// All that some processes did, as in `read a.c`.
fn accesses<'a>(trace: &FileTrace, of: impl IntoIterator<Item = &'a TracedProcess>) -> Vec<String> {
    let mut lines = Vec::new();
    for process in of {
        let mut add = |verb: &str, path: usize| lines.push(format!("{verb} {}", trace.paths[path]));
        process.read.iter().for_each(|it| add("read", it.0));
        process.listed.iter().for_each(|it| add("listed", *it));
        process.found.iter().for_each(|it| add("found", *it));
        process.missing.iter().for_each(|it| add("missing", it.0));
        process.executed.iter().for_each(|it| add("executed", it.0));
        process.written.iter().for_each(|it| add("written", it.0));
        process.removed.iter().for_each(|it| add("removed", it.0));
        for &(from, to, _) in &process.renamed {
            add(&format!("renamed {} to", trace.paths[from]), to);
        }
    }
    lines
}

#[track_caller]
fn assert_has(accesses: &[String], wanted: &[&str]) {
    for line in wanted {
        assert!(
            accesses.contains(&line.to_string()),
            "no {line:?} in {accesses:#?}"
        );
    }
}

#[test]
fn a_parallel_make_shows_each_tools_files_in_order() {
    let sandbox = sandbox_with(&[traced("t", "exec make -j3")]);
    let rules = "all: app\n\t./app\napp: $(patsubst %.c,%.o,$(wildcard *.c))\n\tcc -o $@ $^\n";
    sandbox.write("p/Makefile", format!("CFLAGS = -Iinc\n{rules}"));
    sandbox.write("p/a.c", "#include \"a.h\"\nint main(void) { return X; }");
    sandbox.write("p/b.c", "int b;");
    sandbox.write("p/inc/a.h", "#define X 0");
    let trace = complete_trace(&sandbox, &[]);
    let make = process(&trace, "make");
    assert_eq!((make.parent, make.started), (None, 1));
    assert_has(
        &accesses(&trace, [make]),
        &["read Makefile", "listed .", "found a.c", "missing app"],
    );
    let only = |line: &str| {
        let did = |it: &&TracedProcess| accesses(&trace, [*it]).contains(&line.to_owned());
        let all = Vec::from_iter(trace.processes.iter().filter(did));
        assert_eq!(all.len(), 1, "{line}: {all:?}");
        all[0]
    };
    let compiler = only("read inc/a.h");
    assert_has(&accesses(&trace, [compiler]), &["read a.c", "missing a.h"]);
    assert_ne!(compiler.started, only("read b.c").started);
    let (assembler, app) = (only("written a.o"), only("executed app"));
    assert_eq!((&*app.program, app.parent), ("app", Some(0)));
    assert!(assembler.written[0].2 <= assembler.ended);
    assert!(assembler.ended < only("written app").started);
}

#[test]
fn a_path_is_named_by_where_it_leads() {
    let script = r#"mkdir -p 'a b/c' gone; ln -s 'a b/c' link
        test ! -e ../outside/'a b'/2; ln -s "$PWD" ../outside
        for name in 1 2 3 4 5 "$(printf '\377é')"; do echo > "a b/$name"; done
        cat link/../1 ../outside/'a b'/2 '/proc/self/cwd/a b/3' 'a b'/*é /etc/passwd
        (cd gone; rmdir ../gone; head '../a b/4')
        sort < 'a b/5' > sorted; mv sorted ../away; mv ../away back; mv back last
        cp /bin/sh shell; echo '#! ./shell' > script; chmod +x script; ./script
        test ! -e no/such/file"#;
    let trace = complete_trace(&sandbox_with(&[traced("t", script)]), &[]);
    let of = |start| accesses(&trace, [process(&trace, start)]);
    let read = ["link", "a b/1", "a b/2", "a b/3", "a b/\0ffé"];
    assert_eq!(of("cat"), read.map(|path| format!("read {path}")));
    assert_eq!(of("head"), ["read a b/4", "found gone"]);
    assert_has(&of("sort"), &["read a b/5", "written sorted"]);
    assert_has(&of("mv sorted"), &["removed sorted"]);
    assert_has(&of("mv ../away"), &["written back"]);
    assert_has(&of("mv back"), &["renamed back to last"]);
    assert_has(&of("./script"), &["executed script", "executed shell"]);
    assert_has(
        &accesses(&trace, &trace.processes[..1]),
        &["missing no/such/file"],
    );
    let subshell = process(&trace, "rmdir").parent.unwrap();
    assert_eq!(trace.processes[subshell].parent, Some(0));
}

#[test]
fn a_read_while_a_file_is_written_shows_in_the_order() {
    let script = "mkfifo ../go ../done; sh -c 'exec 3> out; echo > ../go; read x < ../done' &
        read x < ../go; cat out; echo > ../done; wait; head out";
    let trace = complete_trace(&sandbox_with(&[traced("t", script)]), &[]);
    let writer = process(&trace, "sh -c");
    let open = writer.written[0].1..=writer.ended;
    assert!(open.contains(&process(&trace, "cat").read[0].1));
    assert!(process(&trace, "head").read[0].1 > writer.ended);
}

#[test]
fn a_static_programs_odd_calls_are_traced_or_else_named_as_a_gap() {
    let cases = ["threads", "descriptors", "signals", "deep", "foreign"];
    let sandbox = sandbox_with(&cases.map(|case| traced(case, &format!("exec ./odd {case}"))));
    let source = sandbox.write("odd.c", include_str!("odd.c"));
    let mut compile = Command::new("cc");
    compile.args(["-static", "-pthread", "-o", "p/odd"]);
    succeed(compile.arg(source).current_dir(sandbox.dir()));
    let ran = run(&sandbox, &[]).exits(0);
    let [threads, descriptors, signals, deep, foreign] = cases.map(|case| trace_of(&ran, case));
    assert!(threads.is_complete() && descriptors.is_complete() && signals.is_complete());
    assert_eq!(threads.processes.len(), 1);
    assert_eq!(threads.processes[0].written.len(), 64);
    let mut changes = accesses(&descriptors, &descriptors.processes);
    changes.retain(|line| !line.starts_with("found"));
    let wanted = "read e/a, executed odd, written d, written d/a, written e, written b, removed d, renamed d to e";
    assert_eq!(changes.join(", "), wanted);
    assert_eq!(deep.incomplete, [TraceGap::Unreadable].into());
    assert_eq!(foreign.incomplete, [TraceGap::ForeignCalls].into());
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn node_cannot_read_past_the_trace() {
    let script = r#"UV_USE_IO_URING=1 node -e 'fs.promises.readFile("in").then(text => fs.promises.writeFile("out", text))'"#;
    let trace = complete_trace(&sandbox_with(&[traced("t", script)]), &[]);
    assert_has(
        &accesses(&trace, [process(&trace, "node")]),
        &["read in", "written out"],
    );
}

#[test]
fn it_needs_no_privilege_under_any_guard() {
    let sandbox = sandbox_with(&[traced("t", "cp in out")]);
    for guard in ["mounts", "landlock", "comparison"] {
        let guard = format!("PROOFMARK_GUARD={guard}");
        let trace = complete_trace(
            &sandbox,
            &[&guard, "unshare", "--map-user=7", "--map-group=7"],
        );
        assert_has(
            &accesses(&trace, &trace.processes),
            &["read in", "written out"],
        );
    }
}

#[test]
fn a_daemon_works_on_and_a_later_trace_says_that_it_may_lack_its_part() {
    let start =
        "mkfifo ask answer; (cat ask; cp in out; echo > answer; cat ask) > /dev/null 2>&1 &";
    let sandbox = sandbox_with(&[
        traced("first", start),
        traced("second", "echo > ask; cat answer; cmp in out"),
        json!({ "run": ["sh", "-c", "echo > p/ask"] }),
    ]);
    let ran = run(&sandbox, &[]).exits(0);
    assert!(trace_of(&ran, "first").is_complete());
    assert_eq!(
        trace_of(&ran, "second").incomplete,
        [TraceGap::Daemon].into()
    );
}

#[test]
fn without_a_tracer_the_command_runs_and_the_result_says_why() {
    let sandbox = sandbox_with(&[traced("t", "cp in out"), json!({ "run": ["cat", "p/out"] })]);
    let ran = run(&sandbox, &["PROOFMARK_TRACER=none"]).exits(0);
    let off = json!({ "mechanism": "none", "reason": "switched-off", "incomplete": [], "paths": [], "processes": [] });
    assert_eq!(result(&ran.evidence(), "t")["trace"], off);
    run(&sandbox, &["PROOFMARK_TRACER=off"])
        .exits(3)
        .says("must be `seccomp` or `none`");

    let inner = json!({ "command": [PROOFMARK, "run"], "cwd": sandbox.dir(), "env": { "KEY": "another-made-up-key" }, "trace": "." });
    let outer = json!({ "scenarios": [{ "name": "s", "steps": [{ "id": "t", "run": inner }] }] });
    let outer = Sandbox::with_suite(&outer.to_string());
    let evidence = outer.run(&["run"]).exits(0).evidence();
    let printed = result(&evidence, "t");
    let printed = ["stdout", "stderr"].map(|stream| printed[stream].as_str().unwrap());
    let summary = printed
        .concat()
        .rsplit_once("; see ")
        .unwrap()
        .1
        .trim()
        .to_owned();
    let dir = sandbox.dir().join(summary).parent().map(Into::into);
    assert_eq!(
        trace_of(&Ran { dir, ..ran }, "t").reason,
        Some(Untraced::Nested)
    );
}

#[test]
fn a_missing_folder_is_named() {
    let sandbox = sandbox_with(&[json!({ "run": { "command": ["true"], "trace": "typo" } })]);
    run(&sandbox, &[])
        .has_no_evidence()
        .says("typo: no such folder");
}

#[test]
fn no_secret_is_stored_whole_or_in_part_and_the_lane_audits() {
    // The second command's last word crosses the limit of a command line in mid-secret.
    let script = r#"touch "$KEY"; env true "$(printf %2020s)$KEY"; test -e in"#;
    let mut step = traced("t", script);
    step["run"]["env"] = json!({ "KEY": "${{ secrets.KEY }}" });
    let sandbox = sandbox_with(&[step]);
    let ran = run(&sandbox, &[]).exits(0);
    let trace = trace_of(&ran, "t");
    assert_has(
        &accesses(&trace, &trace.processes),
        &["written __REDACTED_KEY__"],
    );
    assert_eq!(process(&trace, "true").command, ["true", "…"]);
    for file in files_below(&ran.lane(0)) {
        let text = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
        assert!(!text.contains("the-made-up"), "{}", file.display());
    }

    // A short secret is met by chance among the trace's numbers.
    let sandbox = sandbox_with(&[traced("t", "for i in $(seq 1300); do test ! -e f$i; done")]);
    let evidence = run(&sandbox, &["KEY=1234"]).exits(0).evidence();
    let missing = result(&evidence, "t")["trace"]["processes"][0]["missing"].to_string();
    assert!(missing.contains("__REDACTED_KEY__"), "{missing}");
}
