//! The `build` action, on the real javac, Maven and Gradle.

use crate::common::builds::{only_a_jdk, result, run_in};
use crate::common::{Ran, Sandbox, files_below};
use serde_json::{Value, json};

fn suite(steps: Value) -> Value {
    json!({ "name": "builds", "scenarios": [{ "name": "builds", "steps": steps }] })
}

fn run(steps: Value) -> (Sandbox, Ran) {
    let sandbox = Sandbox::with_suite(&format!("{:#}", suite(steps)));
    let ran = run_in(&sandbox, &[], |_| {});
    (sandbox, ran)
}

fn source(path: &str, text: &str) -> Value {
    json!({ "write": { "path": path, "text": text } })
}

fn javac() -> Value {
    json!({ "tool": "javac", "sources": ["src"], "output": "out" })
}

fn with(mut request: Value, key: &str, value: Value) -> Value {
    request[key] = value;
    request
}

#[test]
fn javac_reports_what_changed_by_digest() {
    let (_sandbox, run) = run(json!([
        source("src/A.java", "class A {}"),
        source("src/p/B.java", "package p; class B {}"),
        { "id": "first", "build": javac() },
        { "id": "file", "file": "out/p/B.class" },
        source("src/A.java", "class A { int x; }"),
        { "id": "edit", "build": javac() },
        source("src/A.java", "class A { nope x; }"),
        { "id": "broken", "build": javac(), "expect": { "exit": 1, "stderr": { "$contains": "A.java:1" } } },
    ]));
    let evidence = &run.exits(0).evidence();
    let [first, file, edit, broken] =
        ["first", "file", "edit", "broken"].map(|id| result(evidence, id));
    assert_eq!(first["changed"], json!(["out/A.class", "out/p/B.class"]));
    assert_eq!(first["outputs"]["out/p/B.class"], file["sha256"]);
    assert_eq!(first["written"]["out/p/B.class"], file["modified_ms"]);
    assert_eq!(edit["changed"], json!(["out/A.class"]));
    assert_eq!(
        edit["written"].as_object().unwrap().len(),
        2,
        "javac rewrites B with the same bytes"
    );
    assert_eq!(edit["digest_before"], first["digest"]);
    assert_ne!(edit["digest"], first["digest"]);
    assert_eq!(
        (&broken["changed"], &broken["written"]),
        (&json!([]), &json!({}))
    );
    assert_eq!(broken["digest"], edit["digest"]);
    assert_eq!(
        first["versions"]["jdk"],
        evidence["tools"]["javac"]["version"]
    );
}

#[test]
fn javac_takes_any_folder_name_and_reads_sources_as_utf8() {
    let odd = if cfg!(windows) {
        "@a 'b' #c"
    } else {
        "@a 'b' \"c\" #d \\e\té\n工"
    };
    let main = r#"public class Main { public static void main(String[] a) { System.out.print("é".length() + Lib.X); } }"#;
    let (_sandbox, run) = run(json!([
        source("lib/src/Lib.java", "class Lib { static final String X = \"lib\"; }"),
        { "build": with(javac(), "dir", json!("lib")) },
        source(&format!("{odd}/Main.java"), main),
        { "build": { "tool": "javac", "sources": [odd], "output": "@the classes", "classpath": ["lib/out"] },
          "expect": { "changed": ["@the classes/Main.class"] } },
        { "run": ["java", "-cp", "./@the classes", "Main"], "expect": { "stdout": "1lib" } },
    ]));
    run.exits(0);
}

#[cfg(unix)]
#[test]
fn a_wrapper_gets_the_command_line_and_decides_whether_it_runs() {
    let wrapped = |script: &str| {
        let request = with(javac(), "wrapper", json!(["sh", "-c", script, "sh"]));
        with(request, "env", json!({ "CODE": 7 }))
    };
    let (_sandbox, run) = run(json!([
        source("src/A.java", "class A {}"),
        { "build": wrapped("exit $CODE"), "expect": { "exit": 7, "changed": [] } },
        { "build": wrapped("\"$@\""), "expect": { "changed": ["out/A.class"] } },
    ]));
    run.exits(0);
}

#[test]
fn cached_classes_are_used_only_for_the_same_sources_and_an_empty_output() {
    let sandbox = Sandbox::new();
    let cache = sandbox.dir().join("cache");
    let compile = |text: &str, other_file: &str| {
        let steps = json!([
            source("src/p/A.java", text),
            source(other_file, ""),
            { "id": "it", "build": with(javac(), "cache", json!(true)) },
        ]);
        sandbox.write("proofmark.yaml", suite(steps).to_string());
        let ran = run_in(&sandbox, &[], |command| {
            command.env("PROOFMARK_CACHE", &cache);
        });
        let mut result = result(&ran.exits(0).evidence(), "it").clone();
        result["written"]["out/p/A.class"].take().as_u64().unwrap();
        result["elapsed_ms"].take();
        result
    };
    let text = "package p; class A {}";
    let first = compile(text, "other");
    assert_eq!(compile(text, "other"), first);

    // Bytes that javac would never write show when the cache is used.
    let mut files = files_below(&cache).into_iter();
    let entry = files
        .find(|file| file.extension().unwrap() == "zip")
        .unwrap();
    let mut zip = zip::ZipWriter::new(std::fs::File::create(&entry).unwrap());
    let plain =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    zip.start_file("p/A.class", plain).unwrap();
    std::io::Write::write_all(&mut zip, b"planted").unwrap();
    zip.finish().unwrap();
    let class = |result: Value| result["outputs"]["out/p/A.class"].clone();
    let planted = proofmark_format::journal::sha256_hex("planted");
    assert_eq!(class(compile(text, "other")), planted);
    assert_eq!(class(compile(text, "out/other")), class(first.clone()));
    assert_ne!(
        class(compile("package p; class A { int x; }", "other")),
        planted
    );

    let mut damaged = std::fs::read(&entry).unwrap();
    let place = memchr::memmem::find(&damaged, b"planted").unwrap();
    damaged[place] ^= 1;
    std::fs::write(&entry, damaged).unwrap();
    assert_eq!(compile(text, "other"), first);

    let warns = "package p; class A { Object x = new java.util.Date(1, 2, 3); }";
    for _ in 0..2 {
        assert_ne!(compile(warns, "other")["stderr"], "");
    }
}

#[test]
fn a_compiler_error_fails_a_step_that_does_not_check_the_exit() {
    let (_sandbox, run) = run(json!([
        source("src/A.java", "class A { nope x; }"),
        { "build": javac(), "expect": { "changed": [] } },
    ]));
    run.exits(1).says("A.java:1").has_no_evidence();
}

#[test]
fn a_request_that_makes_no_sense_is_refused_before_anything_starts() {
    for (request, text) in [
        (json!({ "tool": "ant" }), "ant"),
        (json!({ "tool": "maven", "cache": true }), "is for javac"),
        (
            with(with(javac(), "cache", json!(true)), "args", json!(["-g"])),
            "without `classpath`, `args`",
        ),
        (
            json!({ "tool": "javac", "output": "out" }),
            "javac needs `sources`",
        ),
        (
            json!({ "tool": "javac", "sources": ["src"] }),
            "javac needs `output`",
        ),
        (
            json!({ "tool": "maven", "sources": ["src"] }),
            "for javac only",
        ),
        (with(javac(), "outputs", json!([])), "`outputs` is empty"),
    ] {
        let (_sandbox, run) = run(json!([{ "build": request }]));
        run.exits(2).says(text).says("proofmark.yaml:");
    }
}

#[test]
fn a_build_that_could_not_be_run_or_observed_satisfies_no_expectation() {
    for (request, text) in [
        (with(javac(), "dir", json!("nowhere")), "no such folder"),
        (
            with(javac(), "sources", json!(["src", "notes"])),
            "there is no .java file",
        ),
        (with(javac(), "sources", json!(["scr"])), "scr"),
        (
            with(javac(), "wrapper", json!(["no-such-wrapper"])),
            "no-such-wrapper",
        ),
        (
            with(javac(), "outputs", json!(["uot"])),
            "neither before nor after",
        ),
    ] {
        let (_sandbox, run) = run(json!([
            source("src/A.java", "class A {}"),
            source("notes/a.txt", ""),
            { "build": request, "assert": "result.exit != 0 || result.changed == []" },
        ]));
        assert_ne!(run.code, Some(0), "{}", run.text());
        run.says(text).has_no_evidence();
    }
}

#[test]
fn a_missing_tool_is_named_with_a_hint() {
    let text =
        suite(json!([{ "build": { "tool": "gradle" }, "expect": { "exit": 1 } }])).to_string();
    let sandbox = Sandbox::with_suite(&text);
    let run = run_in(&sandbox, &[], only_a_jdk);
    run.exits(3).says("install Gradle").has_no_evidence();
}

/// A user whose only repository is behind a proxy and has a private certificate authority.
#[cfg(unix)]
mod behind_a_proxy {
    use super::*;
    use crate::common::builds::{home_of, passed, succeed, write};
    use crate::common::repo;
    use std::collections::BTreeSet;
    use std::fs;
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;
    use std::path::{Path, PathBuf};
    use std::process::{Child, Command, Stdio};
    use tempfile::TempDir;

    const SECRET: &str = "hunter2-of-the-proxy";

    struct User {
        root: TempDir,
        sandbox: Sandbox,
        mirror: Child,
        proxy: String,
        /// A port of our own that never answers, so only the proxy leads to the repository.
        decoy: TcpListener,
    }

    impl User {
        fn new() -> Self {
            let root = TempDir::new().unwrap();
            let base = root.path().join("served/example/base/1");
            let pom = "<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId>\
                       <artifactId>base</artifactId><version>1</version><packaging>pom</packaging></project>";
            write(base.join("base-1.pom"), pom);
            write(base.join("base-1.txt"), "from the mirror");
            let store = root.path().join("company ca.p12");
            let options = "-genkeypair -keyalg EC -dname CN=localhost -ext san=dns:localhost -storepass changeit";
            succeed(
                Command::new("keytool")
                    .args(options.split(' '))
                    .arg("-keystore")
                    .arg(&store),
            );
            let mut mirror = Command::new("java");
            mirror
                .arg("-XX:TieredStopAtLevel=1")
                .arg(repo("tests/builds/Mirror.java"));
            mirror
                .args([root.path().join("served"), store])
                .stdin(Stdio::piped())
                .stdout(Stdio::piped());
            let mut mirror = mirror.spawn().unwrap();
            let proxy = BufReader::new(mirror.stdout.take().unwrap())
                .lines()
                .next()
                .unwrap()
                .unwrap();
            Self {
                root,
                sandbox: Sandbox::new(),
                mirror,
                proxy,
                decoy: TcpListener::bind("127.0.0.1:0").unwrap(),
            }
        }

        fn path(&self, path: &str) -> PathBuf {
            self.root.path().join(path)
        }

        fn url(&self) -> String {
            format!(
                "https://localhost:{}/",
                self.decoy.local_addr().unwrap().port()
            )
        }

        fn empty_the_repository(&self) {
            fs::remove_dir_all(self.path("served")).unwrap();
        }

        fn run(&self, suite: &Value, args: &[&str]) -> Ran {
            self.sandbox.write("proofmark.yaml", suite.to_string());
            let run = run_in(&self.sandbox, args, |command| {
                // A JVM takes its home from the password file, not from HOME.
                let options = format!(
                    "-Duser.home={} \"-Djavax.net.ssl.trustStore={}\" \
                     -Djavax.net.ssl.trustStorePassword=changeit -Dsome.password={SECRET}",
                    self.path("home").display(),
                    self.path("company ca.p12").display(),
                );
                command
                    .env("HOME", self.path("home"))
                    .env("PROOFMARK_CACHE", self.path("the cache"))
                    .env("JAVA_TOOL_OPTIONS", options)
                    .env(
                        "MAVEN_OPTS",
                        format!("-Dmaven.repo.local={}", self.path("home/own").display()),
                    )
                    .env("COMPANY_MIRROR", self.url())
                    .env_remove("GRADLE_USER_HOME");
            });
            for file in files(&self.sandbox.dir().join("proofmark-runs")) {
                let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
                assert!(!text.contains(SECRET), "{}", file.display());
            }
            run
        }
    }

    impl Drop for User {
        fn drop(&mut self) {
            // Closes its input.
            self.mirror.wait().unwrap();
        }
    }

    fn files(folder: &Path) -> BTreeSet<PathBuf> {
        files_below(folder).into_iter().collect()
    }

    #[test]
    #[ignore = "needs the pinned tools: scripts/test"]
    fn maven_uses_the_users_settings_and_its_own_cache() {
        let user = User::new();
        let settings = format!(
            "<settings><mirrors><mirror><id>company</id><mirrorOf>*</mirrorOf><url>${{env.COMPANY_MIRROR}}</url>\
             </mirror></mirrors><proxies><proxy><protocol>https</protocol><host>127.0.0.1</host><port>{}</port>\
             </proxy></proxies></settings>",
            user.proxy
        );
        write(user.path("home/.m2/settings.xml"), settings);
        let pom = "<project><modelVersion>4.0.0</modelVersion><artifactId>child</artifactId><parent>\
                   <groupId>example</groupId><artifactId>base</artifactId><version>1</version></parent></project>";
        let validate = |args: &[&str], exit: i32| {
            let build = json!({ "tool": "maven", "args": args });
            let mut suite = suite(
                json!([source("pom.xml", pom), { "build": build, "expect": { "exit": exit } }]),
            );
            suite["matrix"] = json!({ "lane": ["a", "b"] });
            suite
        };

        let cold = user.run(&validate(&["--offline", "validate"], 1), &["--lane", "a"]);
        cold.exits(3)
            .says("example:base:pom:1")
            .says("run once with the network");

        let online = passed(user.run(&validate(&["validate"], 0), &["--jobs", "2"]));
        assert_eq!(online.len(), 2);
        assert!(
            online[0]["tools"]["maven"]["version"]
                .as_str()
                .unwrap()
                .starts_with("3.")
        );
        assert!(
            user.path("the cache/maven/repository/example/base/1/base-1.pom")
                .is_file()
        );

        user.empty_the_repository();
        passed(user.run(&validate(&["validate"], 0), &["--lane", "a"]));
        assert_eq!(
            files(&user.path("home")),
            [user.path("home/.m2/settings.xml")].into()
        );
    }

    /// The user's own Gradle daemon, which a run must neither use nor stop.
    struct OwnDaemon(PathBuf);

    impl OwnDaemon {
        fn gradle(&self, args: &[&str]) -> String {
            let mut gradle = Command::new("gradle");
            // In case this test is killed.
            gradle.arg("-Dorg.gradle.daemon.idletimeout=1800000");
            gradle.args(args).current_dir(self.0.join("project"));
            succeed(gradle.env("GRADLE_USER_HOME", self.0.join("home/.gradle")))
        }
    }

    impl Drop for OwnDaemon {
        fn drop(&mut self) {
            self.gradle(&["--stop"]);
        }
    }

    #[test]
    #[ignore = "needs the pinned tools: scripts/test"]
    fn gradle_uses_the_users_settings_and_its_own_cache_and_daemons() {
        let user = User::new();
        let properties = format!(
            "systemProp.https.proxyHost=127.0.0.1\nsystemProp.https.proxyPort={}\nsystemProp.http.nonProxyHosts=\n\
             org.gradle.caching=true\norg.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
            user.proxy
        );
        write(user.path("home/.gradle/gradle.properties"), properties);
        let mirror = format!(
            "allprojects {{ repositories {{ maven {{ url = '{}' }} }} }}",
            user.url()
        );
        write(user.path("home/.gradle/init.d/mirror.gradle"), mirror);
        write(user.path("project/settings.gradle"), "");
        let own = OwnDaemon(user.path(""));
        own.gradle(&["help"]);
        let status = own.gradle(&["--status"]);
        let own_pid = status
            .lines()
            .find(|line| line.contains("IDLE"))
            .unwrap()
            .split_whitespace()
            .next();
        let before = files(&user.path("home"));

        let script = "configurations { text }\n\
                      dependencies { text 'example:base:1@txt' }\n\
                      tasks.register('fetch', Copy) { from configurations.text; into 'build' }\n\
                      println \"${ProcessHandle.current().pid()} cache=${gradle.startParameter.buildCacheEnabled}\"";
        let project =
            json!({ "steps": [source("settings.gradle", ""), source("build.gradle", script)] });
        let fetch = json!({ "tool": "gradle", "args": ["--quiet", "fetch"] });
        let offline = json!({ "tool": "gradle", "args": ["--offline", "fetch"] });
        let cold = suite(json!([project, { "build": offline, "expect": { "exit": 1 } }]));
        user.run(&cold, &[])
            .exits(3)
            .says("example:base:1")
            .has_no_evidence();

        let mut twice = suite(json!([
            project,
            { "id": "first", "build": fetch, "expect": { "changed": ["build/base-1.txt"] } },
            { "id": "again", "build": fetch, "expect": { "changed": [] } },
        ]));
        twice["matrix"] = json!({ "lane": ["a", "b"] });
        let lanes = passed(user.run(&twice, &["--jobs", "2"]));
        let mut daemons = BTreeSet::from([own_pid.unwrap()]);
        for lane in &lanes {
            let said = result(lane, "first")["stdout"].as_str().unwrap();
            assert_eq!(
                result(lane, "again")["stdout"],
                said,
                "a lane keeps its daemon"
            );
            let (pid, cache) = said.trim().split_once(' ').unwrap();
            assert_eq!(cache, "cache=false");
            daemons.insert(pid);
        }
        assert_eq!(daemons.len(), 3, "each lane has a daemon of its own");

        // Offline now, and through a real gradlew that has lost its executable bit.
        user.empty_the_repository();
        let (home, zip) = (home_of("gradle"), user.path("gradle.zip"));
        let mut pack = Command::new("jar");
        succeed(
            pack.arg("-c0Mf")
                .arg(&zip)
                .arg("-C")
                .arg(home.parent().unwrap())
                .arg(home.file_name().unwrap()),
        );
        let url = format!("file://{}", zip.display());
        let own_script = suite(json!([
            project,
            { "build": { "tool": "gradle", "args": ["wrapper", "--gradle-distribution-url", url] } },
            { "run": ["chmod", "-x", "gradlew"] },
            { "id": "own", "build": with(fetch, "daemon", json!(false)), "expect": { "changed": ["build/base-1.txt"] } },
        ]));
        let evidence = &passed(user.run(&own_script, &[]))[0];
        assert_eq!(
            evidence["tools"]["gradlew"]["version"],
            evidence["tools"]["gradle"]["version"]
        );

        assert_eq!(files(&user.path("home")), before);
        assert_eq!(own.gradle(&["--status"]), status);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_projects_mvnw_is_preferred_and_downloads_into_the_cache() {
    let pom = "<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId>\
               <artifactId>own</artifactId><version>1</version></project>";
    let generate = [
        "org.apache.maven.plugins:maven-wrapper-plugin:3.3.4:wrapper",
        "-Dmaven=3.9.16",
    ];
    let (_sandbox, run) = run(json!([
        source("pom.xml", pom),
        { "build": { "tool": "maven", "args": generate } },
        { "id": "own", "build": { "tool": "maven", "args": ["--show-version", "validate"] } },
    ]));
    let evidence = &run.exits(0).evidence();
    assert_eq!(evidence["tools"]["mvnw"]["version"], "3.9.16");
    let own = result(evidence, "own");
    assert_eq!(own["versions"]["tool"], "3.9.16");
    let home = format!(
        "Maven home: {}/maven/wrapper/",
        std::env::var("PROOFMARK_CACHE").unwrap()
    );
    assert!(own["stdout"].as_str().unwrap().contains(&home), "{own}");
}
