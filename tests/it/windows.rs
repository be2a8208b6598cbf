//! The built binary on Windows, with real JVMs. `scripts/cross wine` runs these under Wine.
#![cfg(windows)]

use crate::common::once::compiled_once;
use crate::common::{Ran, Sandbox, files_below, repo};
use serde_json::{Value, json};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::time::Duration;
use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

/// The folder of the compiled tests/windows/Child.java.
fn classes() -> &'static Path {
    static CLASSES: OnceLock<PathBuf> = OnceLock::new();
    let source = std::path::absolute(repo("tests/windows/Child.java")).unwrap();
    CLASSES.get_or_init(|| {
        compiled_once("windows-child", &[&source], |classes| {
            let javac =
                proofmark_run::drivers::toolchain::find("javac", &Default::default()).unwrap();
            let compiled = Command::new(javac.path)
                .arg("-d")
                .args([classes, &source])
                .status();
            assert!(compiled.unwrap().success());
        })
    })
}

/// The command for one role of Child.java. It writes process ids to `pids` beside the suite.
fn java(role: &str) -> Value {
    json!([
        "java",
        "-cp",
        classes(),
        "Child",
        role,
        "${{ suite.dir }}/pids"
    ])
}

fn sandbox(services: Value, steps: Value) -> Sandbox {
    let scenarios = json!([{"name": "main", "steps": steps}]);
    let suite = json!({"requires": {"java": ">=17"}, "services": services, "scenarios": scenarios});
    Sandbox::with_suite(&format!("{suite:#}"))
}

fn echo_script() -> String {
    let java = format!("\"%JAVA_HOME%\\bin\\java\" -cp \"{}\"", classes().display());
    format!("@set PATH=set-by-the-script\r\n@{java} Child echo %*\r\n")
}

fn under_wine() -> bool {
    std::env::var_os("WINEPREFIX").is_some()
}

/// The ids of the grandchild and of its parent, once both run.
fn pids(sandbox: &Sandbox) -> Option<Vec<u32>> {
    let text = std::fs::read_to_string(sandbox.dir().join("pids")).ok()?;
    let words = text.strip_suffix('\n')?.split(' ');
    Some(words.map(|word| word.parse().unwrap()).collect())
}

/// A handle also keeps the process's id from being used again.
fn open(pid: u32) -> Option<OwnedHandle> {
    // SAFETY: a handle that is not null is new.
    unsafe {
        let handle = OpenProcess(PROCESS_SYNCHRONIZE, 0, pid);
        (!handle.is_null()).then(|| OwnedHandle::from_raw_handle(handle))
    }
}

fn ends_within(process: &OwnedHandle, ms: u32) -> bool {
    // SAFETY: the handle is open.
    unsafe { WaitForSingleObject(process.as_raw_handle(), ms) == WAIT_OBJECT_0 }
}

/// A run that waits, with a child and a grandchild alive, until the file `go` appears.
struct Waiting {
    sandbox: Sandbox,
    proofmark: Child,
    family: Vec<OwnedHandle>,
}

impl Waiting {
    fn start(last_step: Value) -> Self {
        let sandbox = sandbox(
            json!({"app": {"command": java("parent"), "ready": {"log": "ready"}}}),
            json!([{"file": "${{ suite.dir }}/go", "until": "120s", "expect": {"exists": true}}, last_step]),
        );
        let mut command = sandbox.command(&["run"]);
        // A console of its own, so that its Ctrl-C reaches no other test.
        command.creation_flags(CREATE_NO_WINDOW);
        let mut proofmark = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let pids = loop {
            match pids(&sandbox) {
                Some(pids) => break pids,
                None if proofmark.try_wait().unwrap().is_some() => {
                    panic!(
                        "{}",
                        sandbox.finish(proofmark.wait_with_output().unwrap()).text()
                    )
                }
                None => std::thread::sleep(Duration::from_millis(20)),
            }
        };
        let family: Vec<_> = pids.into_iter().map(|pid| open(pid).unwrap()).collect();
        assert!(!family.iter().any(|process| ends_within(process, 0)));
        Self {
            sandbox,
            proofmark,
            family,
        }
    }

    fn stopping() -> Self {
        Self::start(json!({"stop": "app", "expect": {"exit": 143, "how": "terminated"}}))
    }

    fn go(self) -> (Ran, Sandbox) {
        self.sandbox.write("go", "");
        self.ends_with_its_family()
    }

    fn ends_with_its_family(mut self) -> (Ran, Sandbox) {
        self.proofmark.wait().unwrap();
        for process in &self.family {
            assert!(ends_within(process, 30_000), "a JVM outlived Proofmark");
        }
        (
            self.sandbox
                .finish(self.proofmark.wait_with_output().unwrap()),
            self.sandbox,
        )
    }
}

#[test]
fn arguments_reach_a_program_and_pass_through_a_batch_file_unchanged() {
    let words = ["x y", "a&b", "%PATH%", "", "a|b>c", "^(x)!", "a,b;c=d"];
    let stdout = words.map(|word| format!("[{word}]")).concat();
    // Wine's cmd expands `%*` twice. The script's own value shows that the name arrived as text.
    let relayed = match under_wine() {
        true => stdout.replace("%PATH%", "set-by-the-script"),
        false => stdout.clone(),
    };
    let step = |program, stdout| json!({"run": [program, words], "expect": {"stdout": stdout}});
    let steps = json!([
        {"write": {"path": "my tools/echo.cmd", "text": echo_script()}},
        {"write": {"path": "my tools/echo.bat", "text": echo_script()}},
        step(json!(["java", "-cp", classes(), "Child", "echo"]), &stdout),
        step(json!("my tools/echo.cmd"), &relayed),
        step(json!("my tools/echo.bat"), &relayed),
    ]);
    let sandbox = sandbox(json!({}), steps);
    sandbox.run(&["run"]).exits(0);
    sandbox.run(&["run", "--paths", "symbols"]).exits(0);
}

#[test]
fn an_argument_cannot_add_a_command_to_a_batch_file() {
    let script = json!({"write": {"path": "quiet.cmd", "text": "@exit /b 7\r\n"}});
    let steps = json!([
        script,
        {"run": ["./quiet.cmd", "\" & echo x > added & \""], "expect": {"exit": 7}},
        {"file": "added", "expect": {"exists": false}},
    ]);
    sandbox(json!({}), steps).run(&["run"]).exits(0);
    let steps = json!([script, {"run": ["./quiet.cmd", "a\necho b"], "expect": {"exit": 7}}]);
    sandbox(json!({}), steps)
        .run(&["run"])
        .exits(3)
        .says("quiet.cmd")
        .says("line break");
}

#[test]
fn a_bare_name_finds_its_launcher_by_pathext() {
    // Maven, Gradle and npm all ship a shell script beside the launcher.
    let steps = json!([
        {"write": {"path": "bin/tool", "text": "#!/bin/sh\necho shell\n"}},
        {"write": {"path": "bin/tool.cmd", "text": "@echo batch\r\n"}},
        {"run": {"command": ["tool"], "env": {"Path": "${{ work }}/bin"}}, "expect": {"stdout": "batch\r\n"}},
        {"run": ["bin/tool"], "expect": {"stdout": "batch\r\n"}},
    ]);
    sandbox(json!({}), steps).run(&["run"]).exits(0);
}

#[test]
fn programs_get_what_windows_needs_and_nothing_private() {
    let steps = json!([
        {"id": "env", "run": ["cmd", "/d", "/c", "set"]},
        {"each": ["SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "USERPROFILE", "APPDATA"],
         "value": "\n${{ steps.env.stdout.upperAscii() }}", "assert": "result.value.contains('\\n' + item + '=')"},
        {"value": "${{ steps.env.stdout }}", "assert": "!result.value.contains('kept-private')"},
        {"value": "${{ [os, pathsep] }}", "expect": {"value": ["windows", ";"]}},
        {"value": "${{ [work, suite.dir, tools.java.path, tools.java.home, steps.env.stdout] }}",
         "assert": r"result.value.all(path, !path.contains('\\\\?\\'))"},
    ]);
    let sandbox = sandbox(json!({}), steps);
    let output = sandbox
        .command(&["run"])
        .env("MY_KEY", "kept-private")
        .output()
        .unwrap();
    let evidence = sandbox.finish(output).exits(0).evidence();
    assert_eq!(
        evidence["platform"]["os"],
        if under_wine() { "wine" } else { "windows" }
    );
}

#[test]
fn stopping_a_service_ends_its_grandchild() {
    Waiting::stopping().go().0.exits(0);
}

#[test]
fn a_failed_lane_ends_its_grandchild() {
    let (ran, _sandbox) = Waiting::start(json!({"value": 1, "expect": {"value": 2}})).go();
    ran.exits(1).has_no_evidence();
}

#[test]
fn a_leak_is_named_and_killed() {
    let sandbox = sandbox(
        json!({}),
        json!([{"run": java("leak"), "expect": {"exit": 0}}]),
    );
    let ran = sandbox.run(&["run"]).exits(1).has_no_evidence();
    let leaked = pids(&sandbox).unwrap()[0];
    ran.says("left a process running")
        .says(&format!("pid {leaked} ("))
        .says("java.exe");
    assert!(open(leaked).is_none_or(|process| ends_within(&process, 30_000)));
}

#[test]
fn killing_proofmark_ends_its_children() {
    let mut waiting = Waiting::stopping();
    waiting.proofmark.kill().unwrap();
    let (_, sandbox) = waiting.ends_with_its_family();
    let files = files_below(&sandbox.dir());
    assert!(files.iter().any(|file| file.ends_with("journal.jsonl")));
    assert!(!files.iter().any(|file| file.ends_with("evidence.json")));
}

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn FreeConsole() -> i32;
    safe fn AttachConsole(pid: u32) -> i32;
    safe fn SetConsoleCtrlHandler(no_handler: usize, add: i32) -> i32;
    safe fn GenerateConsoleCtrlEvent(event: u32, group: u32) -> i32;
}

#[test]
fn ctrl_c_cleans_up_and_exits_130() {
    // Only a process on the same console can press the keys, so this test starts itself again.
    if let Ok(pid) = std::env::var("PRESS_CTRL_C_FOR") {
        FreeConsole();
        assert_ne!(AttachConsole(pid.parse().unwrap()), 0);
        assert_ne!(SetConsoleCtrlHandler(0, 1), 0);
        assert_ne!(GenerateConsoleCtrlEvent(0, 0), 0);
        return;
    }
    // A test runner may ignore Ctrl-C, and its children would inherit that.
    SetConsoleCtrlHandler(0, 0);
    let waiting = Waiting::stopping();
    let pressed = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "windows::ctrl_c_cleans_up_and_exits_130"])
        .env("PRESS_CTRL_C_FOR", waiting.proofmark.id().to_string())
        .output()
        .unwrap();
    assert!(pressed.status.success(), "{pressed:?}");
    let (ran, _sandbox) = waiting.ends_with_its_family();
    let summary = ran.exits(130).has_no_evidence().summary();
    assert_eq!(summary["lanes"][0]["status"], "interrupted");
}

#[test]
fn evidence_is_sealed_while_a_viewer_holds_the_journal_open() {
    const SHARE_READ_AND_WRITE: u32 = 3;
    let waiting = Waiting::stopping();
    let files = files_below(&waiting.sandbox.dir());
    let journal = files
        .iter()
        .find(|file| file.ends_with("journal.jsonl"))
        .unwrap();
    let mut options = std::fs::File::options();
    let _held = options
        .read(true)
        .share_mode(SHARE_READ_AND_WRITE)
        .open(journal)
        .unwrap();
    assert!(std::fs::rename(journal, journal.with_extension("moved")).is_err());
    let (ran, _sandbox) = waiting.go();
    assert_eq!(ran.exits(0).evidence()["passed"], true);
}

#[test]
fn a_file_that_the_subject_holds_open_is_replaced_and_then_cleared_away() {
    let hold = json!(["java", "-cp", classes(), "Child", "hold", "held"]);
    let sandbox = sandbox(
        json!({"app": {"command": hold, "ready": {"log": "ready"}, "start": "manual"}}),
        json!([
            {"write": {"path": "held", "text": "old"}},
            {"start": "app"},
            {"write": {"path": "held", "text": "new"}},
            {"file": "held", "expect": {"text": "new"}},
        ]),
    );
    sandbox.run(&["run"]).exits(0);
    assert_eq!(files_below(&sandbox.temp()), [] as [PathBuf; 0]);
}
