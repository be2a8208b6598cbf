//! Signatures, against OpenSSH's own `ssh-keygen`.

use super::*;

/// Makes the key `name`, and `name.allowed`, which allows it as `name@example.com`.
pub fn make_key(sandbox: &Sandbox, name: &str) {
    let mut seed = [0; 32];
    seed[..name.len()].copy_from_slice(name.as_bytes());
    let key = ssh_key::PrivateKey::from(ssh_key::private::Ed25519Keypair::from_seed(&seed));
    sandbox.write(
        name,
        key.to_openssh(ssh_key::LineEnding::LF).unwrap().as_bytes(),
    );
    sandbox.write(
        &format!("{name}.allowed"),
        format!(
            "{name}@example.com {}\n",
            key.public_key().to_openssh().unwrap()
        ),
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn ssh_keygen_and_audit_accept_each_others_signatures() {
    let sandbox = project();
    tool(
        &sandbox,
        "ssh-keygen",
        &[
            "-q",
            "-t",
            "ed25519",
            "-N",
            "",
            "-C",
            "a comment",
            "-f",
            "key",
        ],
    );
    let public = fs::read_to_string(sandbox.dir().join("key.pub")).unwrap();
    sandbox.write(
        "allowed",
        format!("ci@example.com namespaces=\"proofmark\" {public}"),
    );
    let lane = proofmark(&sandbox, "run --lane small --sign key")
        .exits(0)
        .lane(0);
    let (evidence, signature) = (lane.join("evidence.json"), lane.join("evidence.json.sig"));
    let verifies = |file: &Path| {
        let mut command = Command::new("ssh-keygen");
        command.args([
            "-Y",
            "verify",
            "-f",
            "allowed",
            "-I",
            "ci@example.com",
            "-n",
            "proofmark",
            "-s",
            text(&signature),
        ]);
        command
            .current_dir(sandbox.dir())
            .stdin(fs::File::open(file).unwrap())
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(verifies(&evidence) && !verifies(&lane.join("evaluation.json")));

    for (namespace, code, words) in [
        ("proofmark", 0, "signed by ci@example.com"),
        ("git", 1, "does not hold"),
    ] {
        fs::remove_file(&signature).unwrap();
        tool(
            &sandbox,
            "ssh-keygen",
            &["-Y", "sign", "-f", "key", "-n", namespace, text(&evidence)],
        );
        proofmark(&sandbox, "audit proofmark-runs --signers allowed")
            .exits(code)
            .says(words);
    }

    tool(
        &sandbox,
        "ssh-keygen",
        &["-q", "-t", "ed25519", "-N", "a passphrase", "-f", "locked"],
    );
    proofmark(&sandbox, "run --sign locked")
        .exits(2)
        .says("without a passphrase");
    proofmark(&sandbox, "audit proofmark-runs --signers key.pub")
        .exits(2)
        .says("name must come before the key");
}

#[test]
fn only_allowed_signers_count() {
    let sandbox = project();
    ["ours", "theirs"]
        .iter()
        .for_each(|name| make_key(&sandbox, name));
    proofmark(&sandbox, "run --sign ours").exits(0);
    proofmark(&sandbox, "audit proofmark-runs")
        .exits(0)
        .says("signer not checked");
    proofmark(&sandbox, "audit proofmark-runs --signers ours.allowed")
        .exits(0)
        .says("signed by ours@example.com");
    proofmark(&sandbox, "audit proofmark-runs --signers theirs.allowed")
        .exits(1)
        .says("not an allowed signer");

    sandbox.write(
        "rules/policy.yaml",
        "without_commit: true\nrequire: [{ suite: demo }]\nsigners: ../theirs.allowed",
    );
    proofmark(&sandbox, "matrix --policy rules/policy.yaml")
        .exits(1)
        .says("2 refused");
    proofmark(
        &sandbox,
        "audit proofmark-runs --policy rules/policy.yaml --signers ours.allowed",
    )
    .exits(1);
    replace(&sandbox.dir().join("rules/policy.yaml"), "theirs", "ours");
    proofmark(&sandbox, "matrix --policy rules/policy.yaml").exits(0);

    let allowed = fs::read_to_string(sandbox.dir().join("ours.allowed")).unwrap();
    for bytes in super::policy::as_people_save(&format!("# Clés\n\n{allowed}")) {
        sandbox.write("saved", bytes);
        proofmark(&sandbox, "audit proofmark-runs --signers saved").exits(0);
    }
    sandbox.write(
        "saved",
        format!("{allowed}\nsomeone ssh-ed25519 cut-short\n"),
    );
    proofmark(&sandbox, "audit proofmark-runs --signers saved")
        .exits(2)
        .says("saved:3:1");
    sandbox.write("saved", "# nobody\n");
    proofmark(&sandbox, "audit proofmark-runs --signers saved")
        .exits(2)
        .says("names no signer");
    proofmark(&sandbox, "audit proofmark-runs --signers ours")
        .exits(2)
        .says("is a private key");
}

#[test]
#[cfg(target_os = "linux")]
fn the_key_reaches_no_child_and_no_file_of_the_bundle() {
    let sandbox = Sandbox::with_suite(
        "scenarios: [{ name: spy, steps: [{ run: [sh, -c, 'env; ls -l /proc/self/fd/'], expect: { exit: 0 } }] }]",
    );
    make_key(&sandbox, "signing-key");
    let ran = proofmark(&sandbox, "run --sign signing-key").exits(0);
    assert!(
        ran.evidence()["results"][0]["result"]["stdout"]
            .as_str()
            .unwrap()
            .contains("PATH=")
    );
    let key = fs::read_to_string(sandbox.dir().join("signing-key")).unwrap();
    for file in files_below(&ran.dir.unwrap()) {
        let content = fs::read_to_string(&file).unwrap();
        assert!(
            !content.contains("signing-key") && !content.contains(key.lines().nth(4).unwrap()),
            "{}",
            file.display()
        );
    }
}
