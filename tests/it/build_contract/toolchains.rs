//! The toolchain in the evidence is the one that ran, and what it could not get is no failure.

use crate::common::builds::{home_of, passed, result, run_in, write};
use crate::common::{Ran, Sandbox};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Mutex;
use std::time::Duration;

const POM: &str = "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId>\
                   <version>1</version><packaging>pom</packaging></project>";

/// A JDK 21, which is another than the tests run on.
fn other_jdk() -> String {
    std::env::var("OTHER_JDK").unwrap()
}

fn save(path: &str, text: &str) -> Value {
    json!({ "write": { "path": path, "text": text } })
}

fn run(sandbox: &Sandbox, mut suite: Value, steps: Value, env: &[(&str, &str)]) -> Ran {
    suite["scenarios"] = json!([{ "name": "builds", "steps": steps }]);
    sandbox.write("proofmark.yaml", suite.to_string());
    run_in(sandbox, &[], |command| {
        command.envs(env.iter().copied());
    })
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn one_run_covers_two_jdks_and_each_lane_has_one_for_everything() {
    let usual = proofmark_run::drivers::toolchain::jdk_version(&home_of("javac")).unwrap();
    let suite = json!({ "matrix": { "jdk": [usual.split('.').next(), "21"] }, "requires": { "java": "${{ matrix.jdk }}" } });
    let steps = json!([
        save("pom.xml", POM),
        { "run": ["sh", "-c", "javac -version"], "assert": "result.stdout.contains(tools.java.version)" },
        { "id": "maven", "build": { "tool": "maven", "args": ["-V", "validate"] },
          "assert": "result.stdout.contains('Java version: ' + tools.java.version)" },
    ]);
    let sandbox = Sandbox::new();
    let lanes = passed(run(
        &sandbox,
        suite,
        steps.clone(),
        &[("JAVA_HOME_21_X64", &other_jdk())],
    ));
    // As the only one that is named, it is the JDK of Maven and javac too.
    let named =
        json!({ "requires": { "java": { "command": format!("{}/bin/java", other_jdk()) } } });
    let named = passed(run(&sandbox, named, steps, &[]));
    for (lane, version) in lanes.iter().chain(&named).zip([&*usual, "21.", "21."]) {
        let reported = &result(lane, "maven")["versions"]["jdk"];
        assert!(
            reported.as_str().unwrap().starts_with(version),
            "{reported}"
        );
        assert_eq!(*reported, lane["tools"]["java"]["version"]);
        assert_eq!(*reported, lane["tools"]["javac"]["version"]);
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_build_on_another_jdk_fails_the_lane_whatever_the_step_expects() {
    let (sandbox, other) = (Sandbox::new(), other_jdk());
    let any_exit = |build: Value| json!({ "build": build, "assert": "result.exit != null" });
    let wrapper = ["env".to_owned(), format!("JAVA_HOME={other}")];
    let maven = json!({ "tool": "maven", "args": ["--quiet", "validate"], "wrapper": wrapper });
    run(
        &sandbox,
        json!({}),
        json!([save("pom.xml", POM), any_exit(maven)]),
        &[],
    )
    .exits(1)
    .says("[other-toolchain]")
    .says("maven ran on 21.");

    let criteria = save("gradle/gradle-daemon-jvm.properties", "toolchainVersion=21");
    let gradle =
        |more: &str| any_exit(json!({ "tool": "gradle", "args": ["--offline", "help", more] }));
    let steps = json!([save("settings.gradle", ""), criteria, gradle("--quiet")]);
    run(&sandbox, json!({}), steps, &[])
        .exits(1)
        .says("gradle asks for another");
    let steps = json!([
        save("settings.gradle", ""),
        gradle(&format!("-Dorg.gradle.java.home={other}"))
    ]);
    run(&sandbox, json!({}), steps, &[])
        .exits(1)
        .says("gradle ran on 21.");

    let two = json!({ "requires": { "java": { "command": format!("{other}/bin/java") }, "javac": { "command": "javac" } } });
    run(&sandbox, two, json!([{ "run": ["true"] }]), &[])
        .exits(3)
        .says("the lane's one JDK");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn run_and_doctor_say_when_a_home_variable_and_path_disagree() {
    let (sandbox, other) = (Sandbox::new(), other_jdk());
    let (suite, steps) = (
        json!({ "requires": { "java": ">=17" } }),
        json!([{ "run": ["true"] }]),
    );
    let words = format!("JAVA_HOME is {other}, with java 21.");
    run(
        &sandbox,
        suite.clone(),
        steps.clone(),
        &[("JAVA_HOME", &other)],
    )
    .exits(0)
    .says(&words)
    .says("this run takes 21.");
    let usual = proofmark_run::drivers::toolchain::jdk_version(&home_of("javac")).unwrap();
    let pinned = json!({ "requires": { "java": usual.split('.').next() } });
    let pinned = run(&sandbox, pinned, steps.clone(), &[("JAVA_HOME", &other)]).exits(0);
    let taken = pinned.evidence()["tools"]["java"]["version"].clone();
    assert_eq!(taken, usual);
    pinned.says(&format!("this run takes {usual} at"));
    let doctor = sandbox
        .command(&["doctor", "proofmark.yaml"])
        .env("JAVA_HOME", &other)
        .output();
    sandbox.finish(doctor.unwrap()).says(&words);
    let same = run(
        &sandbox,
        suite,
        steps,
        &[("JAVA_HOME", home_of("java").to_str().unwrap())],
    );
    assert!(!same.text().contains("JAVA_HOME"), "{}", same.text());
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_projects_script_must_fit_the_range_and_is_what_the_evidence_names() {
    // It stands for one that downloads another Maven, which the tests of `build` do for real.
    let steps = json!([save("mvnw", "echo Apache Maven 3.6.3"), { "build": { "tool": "maven" } }]);
    let (sandbox, needing) = (
        Sandbox::new(),
        |range| json!({ "requires": { "maven": range } }),
    );
    run(&sandbox, needing(">=3.8"), steps.clone(), &[])
        .exits(1)
        .says("the lane needs maven >=3.8");
    let evidence = run(&sandbox, needing(">=3.6"), steps, &[])
        .exits(0)
        .evidence();
    assert_eq!(evidence["tools"]["maven"]["version"], "3.6.3");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_plugin_or_dependency_that_cannot_be_had_passes_for_no_failure() {
    let parent = POM.replace("<groupId>a", "<parent><groupId>no</groupId><artifactId>such</artifactId><version>1</version></parent><groupId>a");
    let empty = "<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>file:///nowhere</url></mirror></mirrors></settings>";
    for (tool, file, text, args, words) in [
        (
            "maven",
            "pom.xml",
            POM,
            "--offline nosuch:check",
            "prefix 'nosuch'",
        ),
        (
            "maven",
            "pom.xml",
            &parent,
            "-s empty.xml validate",
            "no:such:pom:1",
        ),
        (
            "gradle",
            "settings.gradle",
            "plugins { id 'no.such' version '1' }",
            "--offline help",
            "no.such",
        ),
    ] {
        let build = json!({ "tool": tool, "args": Vec::from_iter(args.split(' ')) });
        let steps = json!([save("empty.xml", empty), save(file, text), { "build": build, "expect": { "exit": 1 } }]);
        run(&Sandbox::new(), json!({}), steps, &[])
            .exits(3)
            .says(words)
            .has_no_evidence();
    }
}

/// Two runs with one cache need the same file, from a repository that a settings file names by a
/// variable. Maven's own lock must let only one of them fetch it.
#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn two_mavens_share_the_cache_and_read_variables_in_any_settings_file() {
    let (listener, asked) = (TcpListener::bind("127.0.0.1:0").unwrap(), Mutex::new(0));
    let (address, cache) = (listener.local_addr().unwrap(), tempfile::tempdir().unwrap());
    let base = POM.replace(">a<", ">base<");
    let serve = |mut stream: std::net::TcpStream, line: String| {
        let is_pom = line.contains(".pom ");
        if is_pom {
            *asked.lock().unwrap() += 1;
            // Long enough for the other Maven to have started and come to this file.
            std::thread::sleep(Duration::from_secs(5));
        }
        let (status, body) = if is_pom { (200, &*base) } else { (404, "") };
        let length = body.len();
        write!(
            stream,
            "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        )
        .unwrap();
    };
    let settings = "<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>${env.MIRROR}</url></mirror></mirrors></settings>";
    let child = POM.replace("<groupId>a", "<parent><groupId>base</groupId><artifactId>base</artifactId><version>1</version></parent><groupId>a");
    let build = |config: &str, args: &[&str]| {
        let sandbox = Sandbox::new();
        write(sandbox.dir().join("p/ci settings.xml"), settings);
        let steps = json!([
            { "copy": { "from": sandbox.dir().join("p"), "to": "p" } },
            save("p/pom.xml", &child), save("p/.mvn/maven.config", config),
            { "build": { "tool": "maven", "dir": "p", "args": [args, "validate"] } },
        ]);
        let url = format!("http://{address}/");
        run(
            &sandbox,
            json!({}),
            steps,
            &[
                ("MIRROR", &url),
                ("PROOFMARK_CACHE", cache.path().to_str().unwrap()),
            ],
        )
        .exits(0);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for stream in listener.incoming().map(Result::unwrap) {
                let head = BufReader::new(&stream).lines().map_while(Result::ok);
                match Vec::from_iter(head.take_while(|line| !line.is_empty()))
                    .into_iter()
                    .next()
                {
                    Some(line) => drop(scope.spawn(move || serve(stream, line))),
                    None => return,
                }
            }
        });
        let runs = [
            scope.spawn(|| build("--settings=ci settings.xml\n", &[])),
            scope.spawn(|| build("", &["-s", "ci settings.xml"])),
        ];
        let ended = runs.map(|run| run.join());
        // An empty request ends the server.
        drop(std::net::TcpStream::connect(address).unwrap());
        ended.into_iter().for_each(Result::unwrap);
    });
    assert_eq!(*asked.lock().unwrap(), 1);
}
