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

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn an_allowed_signers_file_means_what_it_means_to_ssh_keygen() {
    let sandbox = project();
    make_key(&sandbox, "ci");
    let line = fs::read_to_string(sandbox.dir().join("ci.allowed")).unwrap();
    let key = line.trim().split_once(' ').unwrap().1;
    let lane = proofmark(&sandbox, "run --lane small --sign ci")
        .exits(0)
        .lane(0);
    let in_hours = |hours: u64| {
        let then = std::time::SystemTime::now() + std::time::Duration::from_secs(hours * 3600);
        humantime::format_rfc3339_seconds(then)
            .to_string()
            .replace(['-', ':', 'T', 'Z'], "")
    };
    let mut starts = Vec::from_iter(
        [
            "ci",
            "c?,other",
            "*,!bad",
            "\"a b,ci\"",
            "!ci",
            "ci,!ci",
            "ci,!*",
            "!other",
            "\"c\"i",
        ]
        .map(str::to_owned),
    );
    for options in [
        r#"namespaces="proofmark""#,
        "namespaces=proofmark",
        r#"namespaces="proofmark","#,
        r#"namespaces="git, proofmark""#,
        r#"namespaces="a\"b,proofmark""#,
        r#"namespaces="proofmark",NAMESPACES="proofmark""#,
        r#"namespaces="proofmark"valid-after="20200101""#,
        "valid-after=20200101",
        r#"valid-after="20200101UTC""#,
        r#"valid-after="20200101ZZ""#,
        r#"valid-after="19700101Z""#,
        r#"valid-before="99991231""#,
        &format!("namespaces=proofmark {key}\nci"),
        // Nine hours east of UTC, the first of these has passed.
        &format!(r#"valid-before="{}""#, in_hours(3)),
        &format!(r#"valid-before="{}Z""#, in_hours(3)),
        &format!(r#"valid-before="{}""#, in_hours(12)),
    ] {
        starts.push(format!("ci {options}"));
    }
    let mut accepted = 0;
    for start in &starts {
        sandbox.write("allowed", format!("{start} {key}\n"));
        let mut theirs = Command::new("ssh-keygen");
        theirs
            .args("-Y verify -f allowed -I ci -n proofmark -s".split(' '))
            .arg(lane.join("evidence.json.sig"));
        theirs
            .current_dir(sandbox.dir())
            .stdin(fs::File::open(lane.join("evidence.json")).unwrap());
        let ours = sandbox.command(&["audit", text(&lane), "--signers", "allowed"]);
        let [theirs, ours] = [theirs, ours].map(|mut command| {
            command
                .env("TZ", "JST-9")
                .output()
                .unwrap()
                .status
                .success()
        });
        assert_eq!(ours, theirs, "{start}");
        accepted += usize::from(ours);
    }
    assert_eq!(accepted, 11);
}
