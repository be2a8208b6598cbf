//! `watch-contract` and the example suites, on the pinned tools.

use super::not_passed;
use crate::common::builds::{passed, run_in};
use crate::common::{Sandbox, repo};

/// Runs the contract on a project of these files. Only the scenarios in `known` may fail.
fn contract(files: &[(&str, &str)], vars: &[&str], known: &[&str]) {
    let sandbox = Sandbox::new();
    for (name, text) in files {
        sandbox.write(name, text);
    }
    let vars = vars.iter().flat_map(|var| ["--set", var]);
    let args: Vec<_> = ["watch-contract", "--set", "within=20s"]
        .into_iter()
        .chain(vars)
        .collect();
    let evidence = run_in(&sandbox, &args, |_| {}).exits(0).evidence();
    assert_eq!(evidence["scenarios"].as_array().unwrap().len(), 8);
    for scenario in not_passed(&evidence) {
        assert!(
            known
                .iter()
                .any(|name| scenario == format!("{name}: waived")),
            "{scenario}"
        );
    }
}

const TYPESCRIPT: [&str; 3] = [
    "file=src/a.ts",
    "text=export const v: string = '{value}';",
    "broken=export const = = '{value}",
];

fn tsc() {
    let config = r#"{ "compilerOptions": { "outDir": "out", "rootDir": "src", "types": [], "lib": ["es5"], "skipLibCheck": true }, "include": ["src"] }"#;
    let vars = [
        "command=tsc --watch --preserveWatchOutput",
        "output=out/a.js",
        "ready=Watching for file changes",
    ];
    contract(
        &[("tsconfig.json", config), ("src/a.ts", "")],
        &[&vars[..], &TYPESCRIPT].concat(),
        &[],
    );
}

fn esbuild() {
    let vars = [
        "command=esbuild src/a.ts --outfile=out.js --watch",
        "output=out.js",
        "ready=watching for changes",
    ];
    contract(&[("src/a.ts", "")], &[&vars[..], &TYPESCRIPT].concat(), &[]);
}

fn vite() {
    let vars = [
        "command=vite --host 127.0.0.1 --port {port} --strictPort",
        "url=http://127.0.0.1:{port}/src/a.ts",
        "waive={two-saves-in-one-second: it can lose a save that follows another at once}",
    ];
    contract(
        &[("index.html", ""), ("src/a.ts", "")],
        &[&vars[..], &TYPESCRIPT].concat(),
        &["two-saves-in-one-second"],
    );
}

fn uvicorn() {
    let app = "from src.value import VALUE\n\nasync def app(scope, receive, send):\n    await send({'type': 'http.response.start', 'status': 200})\n    await send({'type': 'http.response.body', 'body': VALUE.encode()})\n";
    let vars = [
        "command=uvicorn main:app --reload --lifespan off --port {port}",
        "url=http://127.0.0.1:{port}/",
        "file=src/value.py",
        "text=VALUE = '{value}'",
        "broken=VALUE = = '{value}'",
        "waive={two-saves-in-one-second: Python keeps the bytecode of a source with the same second and size}",
    ];
    contract(
        &[("main.py", app), ("src/value.py", "")],
        &vars,
        &["two-saves-in-one-second"],
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn four_real_watchers_keep_the_contract_but_for_their_known_failures() {
    // Side by side, since they spend their time waiting.
    std::thread::scope(|scope| {
        for watcher in [tsc, esbuild, vite, uvicorn] {
            scope.spawn(watcher);
        }
    });
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_examples_for_vite_pyright_and_dmypy_pass_with_their_witnesses() {
    let suites =
        ["vite", "pyright", "dmypy"].map(|name| repo(&format!("suites/examples/{name}.yaml")));
    let args: Vec<_> = suites
        .iter()
        .map(String::as_str)
        .chain(["--witnesses"])
        .collect();
    let lanes = passed(run_in(&Sandbox::new(), &args, |_| {}));
    let witnesses = lanes
        .iter()
        .map(|lane| lane["witnesses"].as_array().unwrap().len());
    assert_eq!(witnesses.collect::<Vec<_>>(), [1, 1, 0]);
}

#[test]
fn what_is_missing_is_named_before_anything_starts() {
    let ran = Sandbox::new().run(&["run", "watch-contract", "--set", "command=tsc --watch"]);
    ran.exits(2).says("--set file=PATH");
}
