//! `copy` never damages its source, and keeps modes and links.

use super::*;

fn copy(from: &str, to: &str) -> Value {
    json!({ "copy": { "from": format!("${{{{ cwd }}}}/{from}"), "to": to } })
}

#[test]
fn a_copy_that_leads_back_to_its_source_is_refused() {
    for (set_up, from, to) in [
        (r#"ln -s "$0/src" src"#, "src/a", "src/a"),
        (r#"ln -s "$0/src" src"#, "src", "src"),
        (r#"ln -s "$0/src" src"#, "src", "src/new/deeper"),
        (r#"ln "$0/src/a" a"#, "src/a", "a"),
        (r#"mkdir out; ln -s "$0/src/sub/b" out/a"#, "src", "out"),
        (r#"mkdir out; ln -s "$0/src" out/sub"#, "src", "out"),
        (r#"ln -s "$0" here"#, "src/a", "new/../here/src/a"),
        ("true", "src/a", "${{ cwd }}/src/sub/../a"),
    ] {
        let sandbox = steps(json!([shell(set_up), copy(from, to)]));
        sandbox.write("src/a", "precious");
        sandbox.write("src/sub/b", "dear");
        sandbox
            .run(&["run"])
            .exits(1)
            .says("into itself")
            .has_no_evidence();
        let left = run_script(&sandbox, "find src | sort | xargs; cat src/a src/sub/b").stdout;
        assert_eq!(
            left, "src src/a src/sub src/sub/b\npreciousdear",
            "{set_up}: {from} to {to}"
        );
    }
}

#[test]
fn modes_are_kept_and_links_can_be() {
    let mut as_links = copy("src", "kept");
    as_links["copy"]["links"] = "keep".into();
    let list = |folder: &str, listing: &str| {
        let script = format!("cd {folder} && find . -mindepth 1 -printf '%P %y %m %l\\n' | sort");
        json!({ "run": ["sh", "-c", script], "expect": { "stdout": listing } })
    };
    let sandbox = steps(json!([
        copy("src", "followed"),
        list(
            "followed",
            "link f 751 \nprivate d 700 \nprivate/tool f 751 \n"
        ),
        shell(r#"ln -s gone "$0/src/dangling""#),
        as_links,
        as_links,
        list(
            "kept",
            "dangling l 777 gone\nlink l 777 private/tool\nprivate d 700 \nprivate/tool f 751 \n"
        ),
    ]));
    let set_up = "mkdir -p src/private; touch src/private/tool; chmod 751 src/private/tool; chmod 700 src/private; ln -s private/tool src/link";
    run_script(&sandbox, set_up).exits(0);
    sandbox.run(&["run"]).exits(0);
    sandbox
        .run(&["run"])
        .exits(3)
        .says("src/dangling")
        .says("`links: keep`");
}
