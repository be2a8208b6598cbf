//! Anyone who can push can write anything under the store's refs.

use super::*;

impl Checkout<'_> {
    fn blob(&self, text: &str) -> String {
        self.git_with("hash-object -w --stdin", text.as_bytes())
    }

    /// Git's own `mktree` would refuse some of these names.
    fn tree(&self, entries: &[(&str, &str, &str)]) -> String {
        let entry = |(mode, name, object): &(&str, &str, &str)| {
            [
                format!("{mode} {name}\0").into_bytes(),
                hex::decode(object).unwrap(),
            ]
            .concat()
        };
        let bytes = Vec::from_iter(entries.iter().flat_map(entry));
        self.git_with("hash-object -w -t tree --literally --stdin", &bytes)
    }

    fn folder(&self, name: &str, tree: &str) -> String {
        self.tree(&[("40000", name, tree)])
    }

    fn pack(&self, text: &str, columns: &str) -> String {
        let parts = self.blob(&format!(
            "{} {}\n{text}{columns}",
            text.len(),
            columns.len()
        ));
        self.folder("packed", &self.tree(&[("100644", "0", &parts)]))
    }
}

#[test]
fn a_hostile_entry_fails_the_audit_writes_nothing_and_leaves_the_others_readable() {
    let project = Project::new();
    let gate = project.checkout("gate");
    gate.run_and_push("", 0);
    let sound = &gate.stored_refs()[0];
    let name = format!("{}/0-hostile", sound.rsplit_once('/').unwrap().0);
    let text = gate.blob("text");
    let file = |name: &str| gate.tree(&[("100644", name, &text)]);
    let files = |tree: &str| gate.folder("files", tree);
    let mut deep = file("x");
    for _ in 0..70 {
        deep = gate.folder("d", &deep);
    }
    let mut wide = gate.tree(&[]);
    for _ in 0..8 {
        let names = Vec::from_iter((0..500).map(|number| number.to_string()));
        wide = gate.tree(&Vec::from_iter(
            names.iter().map(|name| ("40000", &**name, &*wide)),
        ));
    }
    let outside = project.0.dir().join("planted");
    let outside = outside.to_str().unwrap();
    let cases = [
        (text.clone(), "git has no tree"),
        (
            files(&gate.folder("..", &file("planted"))),
            "outside its folder",
        ),
        (files(&file(outside)), "outside its folder"),
        (files(&file("..\\planted")), "outside its folder"),
        (files(&gate.tree(&[("120000", "link", &text)])), "is a link"),
        (
            files(&gate.tree(&[("160000", "module", &text)])),
            "is a link",
        ),
        (
            files(&gate.tree(&[("100644", "a", &text), ("100644", "a", &text)])),
            "cannot unpack a",
        ),
        (files(&deep), "folders deep"),
        (files(&wide), "more than 100000 files"),
        (files(&file("notes.txt")), "holds no run"),
        (
            files(&gate.folder("lane", &file("evidence.json"))),
            "invalid",
        ),
        (gate.folder("later", &file("x")), "no part of a stored run"),
        (gate.pack("../planted\x001\0x", ""), "outside its folder"),
        (gate.pack("a\x0099\0x", ""), "are damaged"),
        (gate.pack("a\x001\0\x02", "5 "), "are damaged"),
    ];
    for (object, cause) in cases {
        gate.git(&format!("update-ref {name} {object}"));
        let audit = gate
            .run("audit --stored")
            .exits(1)
            .says(cause)
            .says("0-hostile");
        audit.says("2 passed");
        gate.run("matrix --stored --policy policy.yaml").exits(1);
        gate.run("store get --out ../got/deep");
        assert!(
            !files_below(project.0.dir().parent().unwrap())
                .iter()
                .any(|file| file.ends_with("planted"))
        );
        fs::remove_dir_all(project.0.dir().join("got")).unwrap();
    }
    gate.git(&format!("update-ref -d {name}"));
    gate.run("audit --stored").exits(0);
}

#[test]
fn a_name_proves_nothing_and_a_foreign_ref_is_not_fetched() {
    let project = Project::new();
    let author = project.at("author");
    author.run_and_push("", 0);
    let passed = author.stored_refs().remove(0);
    author.write("greetings.txt", "broken");
    let broken = author.commit("Break it");
    let names = [
        format!("{}/{broken}/borrowed", &broken[..2]),
        "zz/not-ours".to_owned(),
    ];
    for name in names {
        author.git(&format!(
            "push -q origin {passed}:refs/proofmark/commits/{name}"
        ));
    }
    let gate = project.checkout("gate");
    gate.run("store fetch")
        .exits(0)
        .says("zz/not-ours is not named as a stored run is");
    assert_eq!(gate.stored_refs().len(), 2);
    gate.run("audit --stored")
        .exits(1)
        .says("it is of another commit");
    gate.run("matrix --stored --policy policy.yaml").exits(1);
}

#[test]
fn a_replacement_object_cannot_stand_in_for_a_failed_run() {
    let project = Project::new();
    let job = project.checkout("job");
    job.flake();
    let failed = job.stored_refs().remove(0);
    job.run_and_push("", 0);
    let passed = job
        .stored_refs()
        .into_iter()
        .find(|name| *name != failed)
        .unwrap();
    job.git(&format!("replace {failed} {passed}"));
    job.run("matrix --stored").exits(1).says("flaky");
}
