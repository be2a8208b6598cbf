//! Histories of made-up servers, whose faults are known, must give exactly those findings.

use super::*;
use crate::journal::Fault;
use crate::protocol::cases::cases;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;

const KINDS: [&str; 4] = [CRASH, HANG, ACCEPTS_INVALID, "output-schema"];

fn property() -> impl Strategy<Value = Value> {
    prop_oneof![
        (0..5u64).prop_map(|most| json!({ "type": "string", "maxLength": most })),
        (-3..3i64).prop_map(|least| json!({ "type": "integer", "minimum": least })),
        Just(json!({ "type": "boolean" })),
        Just(json!({ "enum": ["on", "off"] })),
        Just(json!({ "type": "array", "items": { "type": "number" } })),
    ]
}

/// Its schema, whether it is required, and the fault that any change to it brings out.
type Argument = (Value, bool, Option<&'static str>);

fn arguments() -> impl Strategy<Value = Vec<Argument>> {
    let fault = proptest::option::of(proptest::sample::select(&KINDS[..]));
    proptest::collection::vec((property(), any::<bool>(), fault), 1..5)
}

/// Judges a history of every case but the one that is `dropped`.
fn judge(arguments: &[Argument], most: u16, dropped: Option<prop::sample::Index>) -> Conclusion {
    let named = || (0..).map(|nth| format!("a{nth}")).zip(arguments);
    let required = named().filter(|(_, (_, is_required, _))| *is_required);
    let schema = json!({
        "type": "object",
        "properties": Value::from_iter(named().map(|(name, (own, ..))| (name, own.clone()))),
        "required": Vec::from_iter(required.map(|(name, _)| name)),
    });
    let request = read(&json!({ "service": "s", "tool": "t", "cases": most })).unwrap();
    let mut checker = FuzzAction::checker(request, Rulebook::TODAY);
    let observe = |checker: &mut dyn HistoryChecker, request, result: Result<_, _>, mut broken| {
        let (action, result) = (Action::Mcp, result.as_ref());
        let seen = Observation {
            action,
            request: &request,
            result,
        };
        checker.observe(seen, &mut broken).unwrap();
        assert_eq!(broken, []);
    };
    let tools = json!({ "tools": [{ "name": "t", "inputSchema": schema }] });
    let listed = json!({ "data": tools, "revision": "2025-11-25" });
    let list = json!({ "service": "s", "list": "tools" });
    observe(&mut *checker, list, Ok(listed), Vec::new());

    let at_most = |count| cases(&schema, &Default::default(), "1", count);
    let cases = at_most(most.into());
    let chosen = FuzzRecord::Chosen {
        more: (at_most(usize::MAX).len() - cases.len()) as u64,
        cases: cases.clone(),
    };
    checker.note(&json!(chosen)).unwrap();
    let oracle = jsonschema::validator_for(&schema).unwrap();
    let dropped = dropped.map(|index| index.index(cases.len()));
    for (index, args) in (cases.iter().enumerate()).filter(|(index, _)| Some(*index) != dropped) {
        let changed = named().find(|(name, _)| args.get(name) != cases[0].get(name));
        let fault = changed.and_then(|(_, (.., fault))| *fault);
        let refuses = !oracle.is_valid(args) && fault != Some(ACCEPTS_INVALID);
        let result = match fault {
            Some(CRASH) => Err(Fault::broke("gone")),
            Some(HANG) => Err(Fault::timed_out("late")),
            _ => Ok(json!({ "isError": refuses, "error": null })),
        };
        let broken = fault.filter(|kind| *kind == "output-schema");
        let broken = Vec::from_iter(broken.map(|rule| Anomaly::new(rule, "")));
        checker.note(&json!(FuzzRecord::Trying(index))).unwrap();
        let call = json!({ "service": "s", "tool": "t", "args": args });
        observe(&mut *checker, call, result, broken);
    }
    checker.conclude(&|_| "unexplained")
}

fn reasons(conclusion: &Conclusion) -> BTreeSet<&str> {
    let untried = conclusion.coverage.iter().flat_map(|unit| &unit.untried);
    untried.map(|untried| &*untried.reason).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(26),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_fault_is_one_finding_and_a_sound_argument_has_none(arguments in arguments()) {
        let conclusion = judge(&arguments, 1000, None);
        let mut found = Vec::from_iter(conclusion.findings.iter().map(|it| it.name.clone()));
        let faults = arguments.iter().enumerate();
        let mut planted = Vec::from_iter(
            faults.filter_map(|(nth, (.., fault))| Some(format!("{}:t/a{nth}", (*fault)?))),
        );
        found.sort();
        planted.sort();
        prop_assert_eq!(found, planted);
        prop_assert_eq!(reasons(&conclusion), BTreeSet::new());
        prop_assert_eq!(conclusion.coverage[1].tried, arguments.len() as u64);
        prop_assert_eq!(conclusion.shortfall, None);
    }

    #[test]
    fn a_budget_accounts_for_all_it_leaves_and_a_dropped_call_is_noticed(
        arguments in arguments(), most in 1..30u16, dropped: prop::sample::Index,
    ) {
        let sound = Vec::from_iter(arguments.into_iter().map(|(own, is, _)| (own, is, None)));
        let (whole, cut) = (judge(&sound, 1000, None), judge(&sound, most, None));
        prop_assert!(reasons(&cut).is_subset(&[Untried::BUDGET].into()));
        for (whole, cut) in whole.coverage.iter().zip(&cut.coverage) {
            let untried: u64 = cut.untried.iter().map(|untried| untried.count).sum();
            prop_assert_eq!(cut.tried + untried, whole.tried);
        }
        prop_assert!(reasons(&judge(&sound, most, Some(dropped))).contains("unexplained"));
    }
}
