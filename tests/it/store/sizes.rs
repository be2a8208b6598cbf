//! Large runs, under a cap of 1 GiB.

use super::*;
use base64::Engine;

impl Checkout<'_> {
    #[track_caller]
    fn capped(&self, line: &str) -> Ran {
        let mut shell = self.apart(Command::new("sh"));
        shell.args([
            "-c",
            &format!("ulimit -v 1048576; exec \"$0\" {line}"),
            crate::common::PROOFMARK,
        ]);
        self.sandbox
            .finish(shell.env("TMPDIR", self.sandbox.temp()).output().unwrap())
    }
}

#[test]
fn noise_and_a_file_that_is_too_large_for_a_git_host_are_stored_and_come_back() {
    let project = Project::new();
    let job = project.at("author");
    job.git("config core.compression 0");
    let run = job.fail();
    let logs = run.join("greetings-german/logs");
    let mut random = vec![0; 11_000_000];
    for name in ["first.log", "second.log"] {
        getrandom::fill(&mut random).unwrap();
        fs::write(
            logs.join(name),
            base64::engine::general_purpose::STANDARD.encode(&random),
        )
        .unwrap();
    }
    let large = Vec::from_iter((0..101).map(|byte| vec![byte; 1_000_000])).concat();
    fs::write(logs.join("large.log"), large).unwrap();
    // The remote is out of reach, since git's own work is not what is measured.
    job.capped("store push --remote nowhere")
        .exits(3)
        .says("kept in this clone");
    let sizes = job.git("cat-file --batch-all-objects --batch-check=%(objectsize)");
    assert!(
        sizes
            .lines()
            .all(|size| size.parse::<u64>().unwrap() < 50 << 20)
    );
    job.capped("store get --out ../got").exits(0);
    let got = job.dir.join("../got").join(run.file_name().unwrap());
    assert!(contents(&logs) == contents(&got.join("greetings-german/logs")));
}
