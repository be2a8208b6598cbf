//! A job that keeps Proofmark's output in a file of the checkout.

use super::*;

#[test]
fn a_failure_counts_although_the_output_goes_to_an_untracked_file() {
    let project = Project::new();
    let job = project.checkout("job");
    let note = "so this failure will not count against the commit";
    let logged = |name: &str| {
        let path = job.dir.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut command = job.command("run --lane german");
        let output = command.stdout(fs::File::create(&path).unwrap()).output();
        job.sandbox.finish(output.unwrap()).exits(1);
        let said = fs::read_to_string(&path).unwrap();
        fs::remove_file(path).unwrap();
        said
    };
    job.write("../weather-german", "storm");
    for name in ["run.log", "new logs/\"run\".log"] {
        assert!(!logged(name).contains(note), "{name}");
    }
    job.write("new logs/other", "");
    let said = logged("new logs/run.log");
    assert!(
        said.contains(&format!("new logs/other is changed or untracked, {note}")),
        "{said}"
    );
    job.run("run --lane german").exits(1).says(note);
    fs::remove_dir_all(job.dir.join("new logs")).unwrap();
    assert!(logged("policy.yaml").contains(note));

    job.git("checkout -q policy.yaml");
    fs::remove_file(job.dir.join("../weather-german")).unwrap();
    job.make_run("--lane german", 0);
    job.run("store push").exits(0);
    job.run("matrix --stored")
        .exits(1)
        .says("2 of 3 runs failed");
}
