//! JUnit XML: a test suite for each lane, a test case for each scenario and witness.

use super::sheet::Sheet;
use super::text::inert;
use crate::evidence::Evaluation;
use crate::evidence::Failure;
use crate::journal::{LaneStatus, ScenarioStatus};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

pub const NAME: &str = "junit.xml";

/// XML cannot hold these even as references.
fn clean(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn seconds(elapsed: f64) -> Duration {
    Duration::try_from_secs_f64(elapsed).unwrap_or_default()
}

fn explained(mut status: TestCaseStatus, message: &str, failures: &[&Failure]) -> TestCaseStatus {
    let describe = |failure: &&Failure| {
        failure
            .places
            .iter()
            .fold(failure.text(), |text, place| format!("{text}\nat {place}"))
    };
    status.set_message(clean(message.lines().next().unwrap_or("")));
    if !failures.is_empty() {
        status.set_description(clean(
            &failures
                .iter()
                .map(describe)
                .collect::<Vec<_>>()
                .join("\n\n"),
        ));
    }
    status
}

fn suite(lane: &Evaluation) -> TestSuite {
    let title = clean(&format!("{}/{}", lane.suite, lane.lane));
    let reason = lane.reason.as_deref().unwrap_or("");
    let bad = || match lane.status {
        LaneStatus::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let mut suite = TestSuite::new(&title);
    let add = |suite: &mut TestSuite, name: &str, status, elapsed| {
        let mut case = TestCase::new(clean(name), status);
        case.set_classname(&title).set_time(seconds(elapsed));
        suite.add_test_case(case);
    };
    let mut others: Vec<&Failure> = lane.failures.iter().collect();
    for scenario in &lane.scenarios {
        let own: Vec<_> = others
            .extract_if(.., |failure| {
                failure.scenario.as_ref() == Some(&scenario.name)
            })
            .collect();
        let status = match scenario.status {
            ScenarioStatus::Passed => TestCaseStatus::success(),
            ScenarioStatus::Failed => explained(
                bad(),
                own.first().map_or(reason, |failure| &failure.message),
                &own,
            ),
            ScenarioStatus::NotRun => explained(
                TestCaseStatus::skipped(),
                format!("not run: {reason}").trim_end_matches([':', ' ']),
                &[],
            ),
        };
        add(&mut suite, &scenario.name, status, scenario.elapsed);
    }
    for witness in &lane.witnesses {
        let status = match witness.caught_by {
            Some(_) => TestCaseStatus::success(),
            None => explained(bad(), &witness.message, &[]),
        };
        add(
            &mut suite,
            &format!("witness {}", witness.name),
            status,
            0.0,
        );
    }
    // A lane can fail with every scenario green: in setup, on a leak, at its seal.
    let is_bad = !matches!(lane.status, LaneStatus::Passed | LaneStatus::Skipped);
    if is_bad && (!others.is_empty() || suite.failures + suite.errors == 0) {
        add(&mut suite, "(lane)", explained(bad(), reason, &others), 0.0);
    }
    suite.set_time(seconds(lane.elapsed));
    suite
}

/// `refusal` is an audit or matrix that did not pass. It gets a case where every lane is green.
pub fn render(lanes: &[&Evaluation], refusal: Option<&Sheet>) -> std::io::Result<String> {
    let mut report = Report::new("proofmark");
    report.add_test_suites(lanes.iter().map(|lane| suite(lane)));
    if let Some(sheet) = refusal.filter(|_| report.failures + report.errors == 0) {
        let failure = TestCaseStatus::non_success(NonSuccessKind::Failure);
        let mut status = explained(failure, &sheet.verdict, &[]);
        status.set_description(clean(&sheet.text()));
        let mut suite = TestSuite::new("(audit)");
        suite.add_test_case(TestCase::new("(audit)", status));
        report.add_test_suite(suite);
    }
    report.to_string().map_err(std::io::Error::other)
}
