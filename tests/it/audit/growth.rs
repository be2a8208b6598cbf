//! Four times the job is about four times the work, counted in calls of the allocator.

use super::bombs::capped;
use super::*;
use proofmark_core::bundle::strength::Strength;
use proofmark_gate::audit::Audit;
use proofmark_gate::bundles::Bundles;
use proofmark_gate::policy::Policy;
use proofmark_gate::search::Search;
use serde_json::json;
use std::time::SystemTime;

/// What this thread does. Lanes are judged on others.
fn counted<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let before = proofmark_core::memory::calls();
    (work(), proofmark_core::memory::calls() - before)
}

fn bundles(dir: PathBuf) -> Bundles {
    Bundles::of(Search::of(&[dir], &[]).unwrap()).unwrap()
}

#[test]
fn the_lanes_of_one_run_are_audited_in_proportion() {
    let suite = "name: s\nscenarios: [{ name: a, steps: [{ value: 1, expect: { value: 1 } }] }]";
    let sandbox = Sandbox::with_suite(suite);
    let policy = sandbox.write(
        "policy.yaml",
        "without_commit: true\nrequire: [{ suite: s }]",
    );
    let policy = Policy::load(&policy).unwrap().policy;
    let [small, large] = [25, 100].map(|rounds| {
        proofmark(&sandbox, &format!("run --repeat {rounds} --out {rounds}")).exits(0);
        let (audit, work) = counted(|| {
            let mut bundles = bundles(sandbox.dir().join(rounds.to_string()));
            Audit::of(&mut bundles, Some(&policy), &[], SystemTime::now())
        });
        assert!(audit.passed && audit.lanes.len() == rounds);
        work
    });
    assert!(large < 5 * small, "{small} {large}");
}

/// Each step reads a file with its own number, and a last one checks them all.
fn many_reads(count: usize, check: &str) -> (Strength, u64) {
    let steps = json!([
        { "id": "all", "each": Vec::from_iter(0..count), "file": "${{ suite.dir }}/${{ item }}.json" },
        { "id": "last", "value": "${{ steps.all.map(read, read.json.a) }}" },
        { "value": "${{ steps.last.value }}", "assert": check.replace('N', &count.to_string()) },
    ]);
    let sandbox =
        Sandbox::with_suite(&json!({ "scenarios": [{ "name": "a", "steps": steps }] }).to_string());
    for number in 0..count {
        sandbox.write(
            &format!("{number}.json"),
            json!({ "a": number, "b": true }).to_string(),
        );
    }
    let lanes = bundles(proofmark(&sandbox, "run").exits(0).lane(0)).lanes;
    counted(|| Strength::of(&lanes[0], lanes[0].facts.as_ref().unwrap()).unwrap())
}

#[test]
fn strength_keeps_in_proportion_when_a_step_reads_all_the_others() {
    let unnoticed = |strength: &Strength, path: &str| {
        let own = strength
            .survivors
            .iter()
            .filter(|survivor| survivor.path == path);
        own.count()
    };
    let [small, large] = [70, 280].map(|count| {
        let (strength, work) = many_reads(count, "result.value == range(N)");
        assert_eq!(
            (
                unnoticed(&strength, "json.a"),
                unnoticed(&strength, "json.b")
            ),
            (0, 2 * count)
        );
        work
    });
    assert!(large < 5 * small, "{small} {large}");
    // Where mutants of one kind fare differently, more of them are tried.
    let (strength, _) = many_reads(100, "range(50).all(at, result.value[2 * at] == 2 * at)");
    assert_eq!(unnoticed(&strength, "json.a"), 50);
}

#[test]
fn a_peer_that_reads_no_answer_cannot_fill_memory() {
    let requests = r#"yes '{"id":1,"method":"m"}' | head -n 3000; echo over; exec sleep 100"#;
    let suite = json!({
        "services": { "s": { "command": ["sh", "-c", requests] } },
        "connections": { "c": { "service": "s", "answers": { "m": "${{ range(20000) }}" } } },
        "scenarios": [{ "name": "a", "steps": [{ "receive": { "from": "c", "match": "over" } }] }],
    });
    capped(&Sandbox::with_suite(&suite.to_string()), "run").exits(0);
}
