//! Each kind of project, with its real tool. `build_contract::projects` has more.

use super::{builds_in_a_clone, init, line, repository_with, shell};
use crate::common::Sandbox;

const COPY: &str = "#!/bin/sh\nmkdir -p dist; cp a.js dist";

#[test]
fn configure_runs_before_make_and_a_forced_file_is_a_source() {
    let sandbox = repository_with(&[
        (
            "configure",
            "#!/bin/sh\ncp Makefile.in Makefile; mkdir .deps; touch .deps/a .deps/b",
        ),
        (
            "Makefile.in",
            "app: a.jar\n\tcp a.jar app; echo a.jar > .deps/a\n",
        ),
        (".gitignore", "Makefile\n*.jar\napp\n.deps\n"),
        ("a.jar", ""),
    ]);
    shell(&sandbox, "git add -f a.jar; ./configure; make");
    let found = init(&sandbox, "", "");
    assert_eq!(
        [line(&found["setup"]), line(&found["outputs"])],
        ["./configure", "app"]
    );
    builds_in_a_clone(&sandbox, "");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn what_only_cmake_itself_writes_is_an_output() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(a NONE)\nconfigure_file(a.in a.txt)";
    let sandbox = repository_with(&[("CMakeLists.txt", lists), ("a.in", "1\n")]);
    assert_eq!(line(&init(&sandbox, "", "")["outputs"]), "build");
    builds_in_a_clone(&sandbox, "");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn meson_builds_beside_a_folder_of_sources_named_build() {
    let build = "project('a')\ncustom_target(input: 'build/a', output: 'b', command: ['cp', '@INPUT@', '@OUTPUT@'], build_by_default: true)";
    let sandbox = repository_with(&[("meson.build", build), ("build/a", "1")]);
    assert_eq!(line(&init(&sandbox, "", "")["command"]), "ninja -C _build");
    builds_in_a_clone(&sandbox, "");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_python_package_is_built_as_a_wheel() {
    let project = "[build-system]\nrequires = []\nbuild-backend = 'own'\nbackend-path = ['.']";
    let backend = r#"
import zipfile
def build_wheel(folder, *_):
    with zipfile.ZipFile(folder + '/a-1-py3-none-any.whl', 'w') as wheel:
        wheel.writestr(zipfile.ZipInfo('a-1.dist-info/METADATA'), 'Metadata-Version: 2.1\nName: a\nVersion: 1')
        wheel.writestr(zipfile.ZipInfo('a-1.dist-info/WHEEL'), 'Wheel-Version: 1.0')
    return 'a-1-py3-none-any.whl'
"#;
    let sandbox = repository_with(&[
        ("pyproject.toml", project),
        ("own.py", backend),
        ("Makefile", "help:"),
    ]);
    let found = init(&sandbox, "", "");
    assert_eq!(
        [&found["kind"], &found["outputs"][0]],
        ["a Python package", "dist"]
    );
    assert!(found["waive"]["nothing-to-do"].is_string());
}

/// The member `app` is built by a program of the member `tool`, which only an install links.
fn node_workspace(version: &str, more: (&str, &str), install: &str) -> Sandbox {
    let app = format!(
        r#"{{"name": "app", "version": "1.0.0", "scripts": {{"build": "copy"}}, "devDependencies": {{"tool": "{version}"}}}}"#
    );
    let sandbox = repository_with(&[
        (
            "package.json",
            r#"{"private": true, "workspaces": ["all/*"]}"#,
        ),
        (
            "all/tool/package.json",
            r#"{"name": "tool", "version": "1.0.0", "bin": {"copy": "copy"}, "scripts": {"build": "true"}}"#,
        ),
        ("all/tool/copy", COPY),
        ("all/app/package.json", &app),
        ("all/app/a.js", "1"),
        (".gitignore", "node_modules\ndist\n"),
        more,
    ]);
    shell(&sandbox, &format!("HOME=$PWD/../temp {install}"));
    sandbox
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn npm_installs_although_the_user_has_the_packages() {
    let sandbox = node_workspace("1.0.0", ("README", ""), "npm install --offline --no-audit");
    let found = init(&sandbox, "", "");
    assert!(line(&found["setup"]).starts_with("npm ci"), "{found}");
    assert_eq!(line(&found["outputs"]), "all/app/dist");
    builds_in_a_clone(&sandbox, "");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn pnpm_builds_a_member_from_the_root() {
    let members = (
        "pnpm-workspace.yaml",
        "packages:\n  - 'all/*'\nupdateNotifier: false\n",
    );
    let sandbox = node_workspace("workspace:*", members, "pnpm install --offline");
    let found = init(&sandbox, "all/app", "");
    assert_eq!(
        line(&found["command"]),
        "pnpm --filter {./all/app}... run build"
    );
    builds_in_a_clone(&sandbox, "all/app");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn yarn_builds_every_member() {
    let settings = (".yarnrc", "disable-self-update-check true\n");
    let sandbox = node_workspace("1.0.0", settings, "yarn install --offline");
    let found = init(&sandbox, "", "");
    assert_eq!(
        [line(&found["command"]), line(&found["outputs"])],
        ["yarn workspaces run build", "all/app/dist"]
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn packages_that_cannot_be_installed_are_copied() {
    let package = r#"{"scripts": {"build": "copy"}, "dependencies": {"tool": "file:gone"}}"#;
    let sandbox = repository_with(&[
        ("package.json", package),
        ("package-lock.json", "broken"),
        ("node_modules/.bin/copy", COPY),
        (".gitignore", "node_modules"),
        ("a.js", ""),
    ]);
    let found = init(&sandbox, "", "");
    assert!(line(&found["warnings"]).contains("the suite copies your node_modules"));
    assert_eq!(line(&found["setup"]), "");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_cargo_member_with_a_target_is_built_from_its_workspace() {
    let sandbox = repository_with(&[
        (
            "Cargo.toml",
            "[workspace]\nmembers = ['a']\nresolver = '2'\npackage.edition = '2021'",
        ),
        (".cargo/config.toml", "build.target = 'host-tuple'"),
        (
            "a/Cargo.toml",
            "[package]\nname = 'a'\nedition.workspace = true",
        ),
        ("a/src/lib.rs", "pub fn a() {}"),
    ]);
    let found = init(&sandbox, "a", "");
    assert_eq!(
        line(&found["command"]),
        "cargo build --release --manifest-path a/Cargo.toml"
    );
    builds_in_a_clone(&sandbox, "a");
    let given = init(&sandbox, "a", "--file given.yaml -- cargo build");
    assert_eq!(line(&given["command"]), "sh -c cd a && cargo build");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_go_workspace_of_libraries_gets_an_archive_for_each() {
    let sandbox = repository_with(&[
        ("go.work", "go 1.22\nuse (\n\t./a\n\t./b\n)\n"),
        ("a/go.mod", "module example.com/a\ngo 1.22\n"),
        ("a/a.go", "package a\nimport _ \"unsafe\"\nconst A = 1\n"),
        ("a/generate.go", "//go:build ignore\n\npackage main\n"),
        ("b/go.mod", "module example.com/b\ngo 1.22\n"),
        (
            "b/b.go",
            "package b\nimport \"example.com/a\"\nconst B = a.A\n",
        ),
    ]);
    let found = init(&sandbox, "b", "");
    assert_eq!(line(&found["setup"]), "go list -e -export runtime unsafe");
    assert!(
        line(&found["command"]).contains("./a/... ./b/..."),
        "{found}"
    );
    assert_eq!(line(&found["outputs"]), "bin");
}
