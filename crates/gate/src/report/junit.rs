//! JUnit XML: a test suite for each lane, a test case for each scenario, finding and witness.

use super::sheet::Sheet;
use super::text::inert;
use crate::bundle::lane::Lane;
use crate::evidence::{Evaluation, Failure, FindingOutcome};
use crate::journal::{Begin, LaneStatus, ScenarioStatus};
use crate::suite::actions::explorer::names_finding;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::collections::HashMap;
use std::time::Duration;

pub const NAME: &str = "junit.xml";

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
    status.set_message(inert(message.lines().next().unwrap_or("")));
    if !failures.is_empty() {
        status.set_description(inert(
            &failures
                .iter()
                .map(describe)
                .collect::<Vec<_>>()
                .join("\n\n"),
        ));
    }
    status
}

/// A lane, with the name of its test suite.
pub type Titled<'a> = (String, &'a Evaluation);

fn title(lane: &Evaluation) -> String {
    format!("{}/{}", lane.suite, lane.lane)
}

/// A name that has been given before gets a number.
fn numbered(counts: &mut HashMap<String, usize>, name: String) -> String {
    let count = counts.entry(name.clone()).or_default();
    *count += 1;
    match count {
        1 => name,
        count => format!("{name} [{count}]"),
    }
}

/// With `--repeat`, each later round has its number in its name.
pub fn of_one_run<'a>(lanes: &[&'a Evaluation]) -> Vec<Titled<'a>> {
    let mut counts = HashMap::new();
    let titled = |lane: &&'a Evaluation| (numbered(&mut counts, title(lane)), *lane);
    lanes.iter().map(titled).collect()
}

/// GitLab drops a case whose name it has seen, even one that failed. So lanes of one name get their
/// platform too; if that is not enough, their run; and at last a number.
pub fn merged<'a>(lanes: &[Lane], evaluations: &'a [Evaluation]) -> Vec<Titled<'a>> {
    let mut titles: Vec<String> = evaluations.iter().map(title).collect();
    let marks: [fn(&Begin, usize) -> String; 3] = [
        |begin, _| format!("{}-{}", begin.platform.os, begin.platform.arch),
        |begin, _| begin.run.clone(),
        |_, index| (index + 1).to_string(),
    ];
    for mark in marks {
        let mut counts: HashMap<String, usize> = HashMap::new();
        titles
            .iter()
            .for_each(|title| *counts.entry(title.clone()).or_default() += 1);
        for (index, (title, lane)) in titles.iter_mut().zip(lanes).enumerate() {
            if let Some(facts) = lane.facts.as_ref().filter(|_| counts[title] > 1) {
                *title += &format!(" [{}]", mark(&facts.begin, index));
            }
        }
    }
    titles.into_iter().zip(evaluations).collect()
}

/// Why a finding that did not fail the lane is only skipped.
fn excuse(lane: &Evaluation, finding: &FindingOutcome, scenario: &str) -> String {
    let names_it = |name: &str| name == scenario || names_finding(name, &finding.name);
    match lane.waivers.iter().find(|waiver| names_it(&waiver.rule)) {
        Some(waiver) => format!("a known failure: {}", waiver.reason),
        None => "only a warning".to_owned(),
    }
}

fn suite((title, lane): &Titled<'_>) -> TestSuite {
    let title = inert(title);
    let reason = lane.reason.as_deref().unwrap_or("");
    let bad = || match lane.status {
        // Its failure is excused, or it was set aside.
        LaneStatus::Skipped => TestCaseStatus::skipped(),
        LaneStatus::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        _ => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let mut suite = TestSuite::new(&title);
    let add = |suite: &mut TestSuite, name: &str, status, elapsed| {
        let mut case = TestCase::new(inert(name), status);
        case.set_classname(&title).set_time(seconds(elapsed));
        suite.add_test_case(case);
    };
    let mut by_scenario: HashMap<Option<&str>, Vec<&Failure>> = HashMap::new();
    for failure in &lane.failures {
        by_scenario
            .entry(failure.scenario.as_deref())
            .or_default()
            .push(failure);
    }
    for scenario in &lane.scenarios {
        let own = by_scenario
            .remove(&Some(&*scenario.name))
            .unwrap_or_default();
        let status = match scenario.status {
            ScenarioStatus::Passed => TestCaseStatus::success(),
            ScenarioStatus::Failed => explained(
                bad(),
                own.first().map_or(reason, |failure| &failure.message),
                &own,
            ),
            ScenarioStatus::NotApplicable => {
                let why = scenario.untried.as_deref();
                explained(
                    TestCaseStatus::skipped(),
                    why.unwrap_or("its `when` was false"),
                    &[],
                )
            }
            ScenarioStatus::Warned => {
                let warning =
                    (lane.warnings.iter()).find(|warning| warning.name() == scenario.name);
                let detail = warning.map_or("", |warning| &warning.detail);
                explained(
                    TestCaseStatus::skipped(),
                    &format!("only a warning: {detail}"),
                    &[],
                )
            }
            ScenarioStatus::Waived => {
                let waiver = lane
                    .waivers
                    .iter()
                    .find(|waiver| waiver.rule == scenario.name);
                explained(
                    TestCaseStatus::skipped(),
                    &format!(
                        "a known failure: {}",
                        waiver.map_or("", |waiver| &waiver.reason)
                    ),
                    &[],
                )
            }
            ScenarioStatus::NotRun => explained(
                TestCaseStatus::skipped(),
                format!("not run: {reason}").trim_end_matches([':', ' ']),
                &[],
            ),
        };
        add(&mut suite, &scenario.name, status, scenario.elapsed);
    }
    // Two steps may find the same, and GitLab drops a case whose name it has seen.
    let mut counts = HashMap::new();
    for exploration in &lane.explorations {
        for finding in &exploration.findings {
            let is_its = |failure: &&Failure| {
                failure.finding.as_ref() == Some(&finding.name)
                    && failure.scenario.as_ref() == Some(&exploration.scenario)
            };
            let status = match lane.failures.iter().find(is_its) {
                Some(failure) => explained(bad(), &failure.message, &[failure]),
                None => {
                    let why = excuse(lane, finding, &exploration.scenario);
                    explained(TestCaseStatus::skipped(), &why, &[])
                }
            };
            let name = numbered(&mut counts, finding.name.clone());
            add(&mut suite, &name, status, 0.0);
        }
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
    let is_other = |failure: &&Failure| by_scenario.contains_key(&failure.scenario.as_deref());
    let others: Vec<&Failure> = lane.failures.iter().filter(is_other).collect();
    let is_bad = !matches!(lane.status, LaneStatus::Passed | LaneStatus::Skipped);
    let is_excused = lane.status == LaneStatus::Skipped
        && (!lane.failures.is_empty()
            || lane
                .witnesses
                .iter()
                .any(|witness| witness.caught_by.is_none()));
    if is_excused || is_bad && (!others.is_empty() || suite.failures + suite.errors == 0) {
        add(&mut suite, "(lane)", explained(bad(), reason, &others), 0.0);
    }
    suite.set_time(seconds(lane.elapsed));
    suite
}

/// `refusal` is an audit or matrix that did not pass. It gets a case where every lane is green.
pub fn render(lanes: &[Titled<'_>], refusal: Option<&Sheet>) -> std::io::Result<String> {
    let mut report = Report::new("proofmark");
    report.add_test_suites(lanes.iter().map(suite));
    if let Some(sheet) = refusal.filter(|_| report.failures + report.errors == 0) {
        let failure = TestCaseStatus::non_success(NonSuccessKind::Failure);
        let mut status = explained(failure, &sheet.verdict, &[]);
        status.set_description(inert(&sheet.text()));
        let mut suite = TestSuite::new("(audit)");
        suite.add_test_case(TestCase::new("(audit)", status));
        report.add_test_suite(suite);
    }
    report.to_string().map_err(std::io::Error::other)
}
