use super::*;

fn edited(path: &str, text: &str, kind: EditKind) -> Vec<String> {
    let all = edits(path, text.as_bytes(), 1)
        .into_iter()
        .chain(flag_edits(path, text.as_bytes(), 1));
    let id = Source::new(path, b"", 1).id.to_string();
    (all.filter(|edit| edit.kind == kind))
        .map(|edit| {
            String::from_utf8(edit.apply(text.as_bytes()))
                .unwrap()
                .replace(&id, "N")
        })
        .collect()
}

#[test]
fn only_a_literal_that_is_safe_to_change_is_changed() {
    let kept = "/* x = 40; */\n#include \"my file\"\n#if A == 41\n#define VERSION 42\nchar a[43], *f = \"a %d\";\n#endif\n";
    let text = |size, word| {
        format!("{kept}int n = 7;\n#define SIZE {size}\nchar *s = \"hello {word}\";\n")
    };
    let source = text(255, "world");
    assert_eq!(
        edited("a.h", &source, EditKind::Number),
        [text(254, "world"), source.replace("= 7", "= 6")]
    );
    assert_eq!(
        edited("a.h", &source, EditKind::String),
        [text(255, "worlx")]
    );
    let kinds = Vec::from_iter(
        edits("a.h", source.as_bytes(), 1)
            .iter()
            .map(|edit| edit.kind.name()),
    );
    assert_eq!(
        kinds,
        ["item", "number", "string", "number", "item", "comment"]
    );
}

#[test]
fn data_keeps_its_shape_and_its_line_ends() {
    for (path, text, wanted) in [
        (
            "a.json",
            "[{\"a\": 1}]",
            "[{\"proofmarkN\": \"N\", \"a\": 1}]",
        ),
        ("a.json", "{}", "{\"proofmarkN\": \"N\"}"),
        ("a.yml", "a:\r\n- 1", "a:\r\n- 1\r\nproofmark_N: N\r\n"),
        ("a.yml.j2", "- a: 1\n", "- a: 1\n- proofmark_N\n"),
        (
            "a.xml",
            "<?xml?><!-- <b> --><a/>",
            "<?xml?><!-- <b> --><a xmlns:proofmarkN=\"urn:proofmark:N\"/>",
        ),
        (
            "A.java",
            "enum A { B } // }",
            "enum A { B ; static final int PROOFMARK_N = N; } // }",
        ),
    ] {
        assert_eq!(edited(path, text, EditKind::Item), [wanted]);
    }
    assert_eq!(edits("a.bin", b"\x7fELF\0", 1), []);
    assert_eq!(
        edits("a.txt", b"\xff\xfea\0", 1)[0].apply(b"\xff\xfea\0"),
        b"\xff\xfea\0\r\0\n\0"
    );
}

#[test]
fn a_flag_is_changed_only_in_a_build_file() {
    let flags = edited("Makefile", "CFLAGS=-O2\n", EditKind::Flag);
    assert_eq!(
        flags[..2],
        ["CFLAGS= -fstack-protector-all -O2\n", "CFLAGS=-O1\n"]
    );
    assert_eq!(flag_edits("notes.txt", b"CFLAGS=-O2\n", 1), []);
}

#[test]
fn a_new_name_keeps_what_a_build_chooses_files_by() {
    let new = sibling("p/a_test.go", b"// package x\npackage p // y\n", 1).unwrap();
    assert!(new.path.starts_with("p/a_pm") && new.path.ends_with("_test.go"));
    assert!(new.bytes.starts_with(b"package p\n"));
    assert!(renamed("a.d.ts", b"", 1).unwrap().ends_with(".d.ts"));
    assert_eq!(renamed("A.java", b"public final class A {}", 1), None);
}

#[cfg(target_os = "linux")]
mod with_a_shell {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::fs;
    use std::path::Path;

    fn sh(folder: &Path, script: &str) -> bool {
        let mut shell = std::process::Command::new("sh");
        let output = shell.args(["-ec", script]).current_dir(folder).output();
        output.unwrap().status.success()
    }

    /// The best edit of each file must change `out`, and the breaking edit must fail the build.
    fn check_build(files: &[(&str, &str)], command: &str) {
        let folder = tempfile::tempdir().unwrap();
        let write = |path: &str, bytes: &[u8]| fs::write(folder.path().join(path), bytes).unwrap();
        let build =
            || sh(folder.path(), command).then(|| fs::read(folder.path().join("out")).unwrap());
        files
            .iter()
            .for_each(|(path, text)| write(path, text.as_bytes()));
        let before = build().unwrap();
        for (path, bytes) in files.iter().map(|(path, text)| (path, text.as_bytes())) {
            write(path, &edits(path, bytes, 1)[0].apply(bytes));
            assert!(build().is_some_and(|after| after != before), "{path}");
            write(path, &breaking_edit(path, bytes).unwrap().apply(bytes));
            assert!(build().is_none(), "{path}");
            write(path, bytes);
        }
    }

    #[test]
    fn an_edit_of_c_reaches_a_stripped_program_under_strict_flags() {
        let main = "#include \"guarded.h\"\n#include \"guarded.h\"\nstatic const int table[] = {\n#include \"rows.inc\"\n0 };\n\
                    extern int a;\nint main(void) {\n#include \"body.h\"\nreturn table[a]; }\n";
        let files = [
            ("main.c", main),
            ("guarded.h", "#ifndef G\n#define G\n#endif"),
            ("rows.inc", "1, 2,\r\n"),
            ("body.h", "#define LAST \\\n\n"),
            ("for-assembler.h", "#define A 1\n"),
            (
                "a.S",
                "#include \"for-assembler.h\"\n.data\n.globl a\na: .long A\n",
            ),
        ];
        let flags = "-std=c89 -pedantic -Wall -Wextra -Werror -O2 -s -Wl,--gc-sections,--build-id=none,-z,noexecstack";
        check_build(&files, &format!("cc {flags} main.c a.S -o out"));
    }

    #[test]
    fn an_edit_of_rust_builds_with_warnings_denied() {
        let files = [(
            "lib.rs",
            "//! A.\n#![forbid(unsafe_code, missing_docs, warnings)]\n",
        )];
        check_build(&files, "rustc -O --crate-type lib --emit obj lib.rs -o out");
    }

    const NAMES: &[&str] = &[
        "a.c",
        "-it's $a.h",
        "a.rs",
        "a.go",
        "A.java",
        "a.ts",
        "a.py",
        "a.sh",
        "a.sql",
        "a.json",
        "a.yaml",
        "a.xml",
        "a.html",
        "a.y",
        "é.csv",
        "a b",
        ".x",
        "Makefile",
        "meson.build",
        "Cargo.toml",
    ];
    const PIECES: &[&[u8]] = &[
        b"x = 11;",
        b"11",
        b"=\"a b\",",
        b"\"",
        b"'",
        b"\\",
        b"\n",
        b"\r\n",
        b" ",
        b"{",
        b"}",
        b"[",
        b"<a>",
        b"b c</body>",
        b"/*",
        b"*/",
        b"#",
        b"%",
        b"-",
        b"&",
        b"\xff",
        b"\xc3\xa9",
        b"package p",
        b"CFLAGS=",
        b" -O2",
        b"library(",
        b")",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(27), cases: 150, ..Default::default() })]

        #[test]
        fn a_command_gives_the_very_bytes_of_its_edit(
            path in prop::sample::select(NAMES),
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14),
        ) {
            let (bytes, folder) = (pieces.concat(), tempfile::tempdir().unwrap());
            let all = [edits(path, &bytes, 1), flag_edits(path, &bytes, 1), Vec::from_iter(breaking_edit(path, &bytes))];
            for edit in all.concat() {
                fs::write(folder.path().join(path), &bytes).unwrap();
                prop_assert!(sh(folder.path(), &edit.command(path)));
                prop_assert_ne!(&edit.apply(&bytes), &bytes);
                prop_assert_eq!(fs::read(folder.path().join(path)).unwrap(), edit.apply(&bytes));
            }
            if let Some(new) = sibling(path, &bytes, 1) {
                prop_assert!(sh(folder.path(), &new.command()));
                prop_assert_eq!(fs::read(folder.path().join(new.path)).unwrap(), new.bytes);
            }
        }

        #[test]
        fn no_bytes_cause_a_panic(
            pieces in prop::collection::vec(prop_oneof![prop::sample::select(PIECES).prop_map(Vec::from), any::<u8>().prop_map(|byte| vec![byte])], 0..40),
            seed: u64,
        ) {
            let bytes = pieces.concat();
            for path in NAMES {
                let all = [edits(path, &bytes, seed), flag_edits(path, &bytes, seed), Vec::from_iter(breaking_edit(path, &bytes))];
                prop_assert!(all.concat().iter().all(|edit| edit.apply(&bytes) != bytes));
                let new_paths = [sibling(path, &bytes, seed).map(|new| new.path), renamed(path, &bytes, seed)];
                prop_assert!(new_paths.iter().flatten().all(|new| new != path));
            }
        }
    }
}
