//! The fixed experiments, each of which is a scenario of `build-contract`.

use super::change::Change;
use super::lab::{Lab, take_comparison};
use super::site::RunSettings;
use super::{BUILT, CURRENT, SECOND, UNBUILT, history, is_within};
use crate::journal::Fault;
use crate::journal::builds::{BuildTrial, TrialKind};
use crate::journal::replies::MaybeRedacted;
use crate::suite::actions::rebuild::Experiment;
use serde_json::{Value, json};
use std::time::Duration;

/// A quicker build is interrupted after each quarter of its time, and a slower one only halfway.
const QUICK: Duration = Duration::from_millis(250);
const TOO_QUICK: &str = "the build is too quick to be interrupted";

pub async fn run(lab: &Lab<'_>, experiment: &Experiment) -> Result<(), Fault> {
    let (site, base) = (lab.site, lab.base);
    let of_first = |label| lab.plain_trial(label, base.first.outcome.clone(), site.clean_line());
    let trial = match experiment {
        Experiment::CleanBuild => BuildTrial {
            compared: Some(MaybeRedacted::Plain(base.outputs.len())),
            ..of_first("the clean build")
        },
        Experiment::MakesOutputs => makes_outputs(lab, of_first("the clean build")),
        Experiment::KeepsSources => keeps_sources(lab, of_first("the clean build")).await?,
        Experiment::SameBytes => same_bytes(lab).await?,
        Experiment::NothingToDo => nothing_to_do(lab).await?,
        Experiment::PathWithSpaces => with_spaces(lab).await?,
        Experiment::Edit(name) => return own_edits(lab, Some(name), false).await,
        Experiment::OlderTime => return older_time(lab).await,
        Experiment::History(count) => return history::replay(lab, *count as usize).await,
        Experiment::Walk(moves) => return history::walk(lab, *moves).await,
        Experiment::Interrupt => return interrupts(lab, "INT").await,
        Experiment::Kill => return interrupts(lab, "KILL").await,
        Experiment::Concurrent => return concurrent(lab).await,
        Experiment::OtherPath => elsewhere(lab, "elsewhere/further down", &[]).await?,
        Experiment::OtherTimeZone => elsewhere(lab, CURRENT, &[("TZ", "XYZ-13:45")]).await?,
        Experiment::OtherLocale => {
            let turkish = [
                ("LC_ALL", "tr_TR.UTF-8"),
                ("LANG", "tr_TR.UTF-8"),
                ("LANGUAGE", "tr"),
            ];
            elsewhere(lab, CURRENT, &turkish).await?
        }
        Experiment::InputsMatter => inputs_matter(lab).await?,
        Experiment::NotInVain => {
            base.effects
                .borrow()
                .iter()
                .for_each(|it| drop(lab.record(it.clone())));
            return Ok(());
        }
    };
    lab.record(trial);
    Ok(())
}

fn makes_outputs(lab: &Lab<'_>, mut trial: BuildTrial) -> BuildTrial {
    let (paths, made) = (lab.site.output_paths(), &lab.base.outputs);
    trial.compared = Some(MaybeRedacted::Plain(paths.len()));
    for path in paths {
        if lab.request.sabotage || !made.iter().any(|file| is_within(file, &path)) {
            trial.differences.push(format!(
                "{path} is missing: the clean build makes no file there"
            ));
            trial.missing.insert(path);
        }
    }
    trial
}

async fn keeps_sources(lab: &Lab<'_>, mut trial: BuildTrial) -> Result<BuildTrial, Fault> {
    let site = lab.site;
    lab.sabotage(BUILT, lab.base.sources.first()).await?;
    let ignore = [site.uncompared(), site.spec.keep.clone()].concat();
    let more = json!({ "paths": null, "ignore": ignore, "times": true, "allow_added": true });
    take_comparison(&mut trial, site.compare(UNBUILT, BUILT, more).await?);
    let hint = "\nIf an earlier build left that file, name it in `ignore` or in .gitignore.";
    trial
        .differences
        .iter_mut()
        .take(1)
        .for_each(|words| *words += hint);
    trial.label = "the clean build, which is to change no source,".to_owned();
    trial.clean_line = vec!["true".to_owned()];
    Ok(trial)
}

async fn same_bytes(lab: &Lab<'_>) -> Result<BuildTrial, Fault> {
    let (site, base) = (lab.site, lab.base);
    let mut trial = lab.plain_trial(
        "a second clean build",
        base.second.clone(),
        site.clean_line(),
    );
    lab.sabotage(SECOND, base.outputs.first()).await?;
    let more = json!({ "any_bytes": *lab.any_bytes.borrow() });
    take_comparison(&mut trial, site.compare(BUILT, SECOND, more).await?);
    let hint = "\nIf it cannot be the same, waive `same-bytes`: the other checks mask what varies.";
    trial
        .differences
        .iter_mut()
        .take(1)
        .for_each(|words| *words += hint);
    Ok(trial)
}

async fn nothing_to_do(lab: &Lab<'_>) -> Result<BuildTrial, Fault> {
    let site = lab.site;
    site.mirror(BUILT, CURRENT).await?;
    let tested = site.build(&RunSettings::default()).await?;
    let line = format!("{}; sleep 1; {}", site.clean_line(), site.line());
    let mut trial = lab.plain_trial("a build with nothing to do", tested, line);
    lab.sabotage(CURRENT, lab.base.outputs.first()).await?;
    let compared = site
        .compare(BUILT, CURRENT, json!({ "times": true }))
        .await?;
    take_comparison(&mut trial, compared);
    trial.rewritten.clone_from(&trial.changed);
    Ok(trial)
}

async fn with_spaces(lab: &Lab<'_>) -> Result<BuildTrial, Fault> {
    let (base, label) = (lab.base, "below a path with spaces, the build");
    let tested = base
        .failure_with_spaces
        .as_ref()
        .unwrap_or(&base.first.outcome);
    let line = format!(
        "cp -R . '../a b' && cd '../a b' && {}",
        lab.site.clean_line()
    );
    lab.site.mirror(BUILT, CURRENT).await?;
    let trial = lab.plain_trial(label, tested.clone(), line);
    lab.against(BUILT, CURRENT, trial).await
}

/// The entry of `edits` with this name, or all of them.
async fn own_edits(lab: &Lab<'_>, name: Option<&str>, is_old: bool) -> Result<(), Fault> {
    let edits = lab.site.spec.edits.iter();
    for edit in edits.filter(|edit| name.is_none_or(|name| *edit.name == *name)) {
        let changes = Change::of_suite(lab.site, edit)?;
        lab.change_and_undo(TrialKind::Scenario, &edit.name, &changes, is_old)
            .await?;
    }
    Ok(())
}

async fn older_time(lab: &Lab<'_>) -> Result<(), Fault> {
    for input in history::sample_inputs(lab) {
        let (name, changes) = (format!("spoil:{input}"), [Change::spoil(&input)]);
        if !lab
            .change_and_undo(TrialKind::Scenario, &name, &changes, true)
            .await?
        {
            return Ok(());
        }
    }
    own_edits(lab, None, true).await
}

/// Makes `current` ready for the build's own command.
pub async fn start_unbuilt(lab: &Lab<'_>) -> Result<(), Fault> {
    lab.site.mirror(UNBUILT, CURRENT).await?;
    match lab.site.configure(&RunSettings::default()).await? {
        Some(failed) => Err(Fault::broke(format!(
            "`configure` fails this time:\n{}",
            failed.said
        ))),
        None => Ok(()),
    }
}

/// The next build must give the first outputs. `line` is what came before it.
async fn recover(lab: &Lab<'_>, label: &str, line: &str) -> Result<BuildTrial, Fault> {
    let tested = lab.site.build(&RunSettings::default()).await?;
    let trial = lab.plain_trial(label, tested, format!("{line}; {}", lab.site.line()));
    lab.against(BUILT, CURRENT, trial).await
}

/// First while the slowest output is being written, and then after a part of the build's time.
async fn interrupts(lab: &Lab<'_>, signal: &str) -> Result<(), Fault> {
    let (site, base) = (lab.site, lab.base);
    let slowest = base.slowest.as_deref().unwrap_or_default();
    let file = format!("{}/{slowest}", site.project(CURRENT));
    let mut moments = vec![(
        json!({ "file": file }),
        format!("<seconds until {slowest} appears>"),
    )];
    for quarter in
        (1..=3).filter(|quarter| *quarter == 2 || signal == "KILL" || base.clean_time < QUICK)
    {
        let ms = base.build_time.as_millis() * quarter / 4 + 1;
        moments.push((
            json!({ "after": format!("{ms}ms") }),
            format!("{}", ms as f64 / 1000.0),
        ));
    }
    let mut was_cut = false;
    for (mut when, seconds) in moments {
        (when["name"], when["optional"]) = (json!(signal), Value::Bool(true));
        start_unbuilt(lab).await?;
        let settings = RunSettings {
            interrupt: Some(when),
            ..RunSettings::default()
        };
        was_cut |= site.run(&site.spec.command.0, &settings).await?.interrupted == Some(true);
        let line = format!(
            "{}timeout -s {signal} {seconds} {}",
            site.preparation_line(),
            site.line()
        );
        let mut trial = recover(lab, &format!("after SIG{signal}, the next build"), &line).await?;
        // No later build can know the name of a temporary file that was left.
        let temporary = site.spec.temporary.as_ref();
        (trial.extra).retain(|file| !temporary.is_some_and(|pattern| pattern.0.is_match(file)));
        if !lab.record(trial).is_empty() {
            break;
        }
    }
    lab.note_effect(TOO_QUICK.to_owned(), was_cut);
    Ok(())
}

async fn concurrent(lab: &Lab<'_>) -> Result<(), Fault> {
    let (site, usual) = (lab.site, RunSettings::default());
    start_unbuilt(lab).await?;
    let build = || site.run(&site.spec.command.0, &usual);
    let (one, other) = tokio::try_join!(build(), build())?;
    let line = format!("{}({1} & {1}; wait)", site.preparation_line(), site.line());
    let mut tested = site.outcome(&one);
    if tested.succeeded && site.outcome(&other).succeeded {
        tested.probe = site.probe(&usual).await?;
        let trial = lab.plain_trial("a pair of builds at once", tested, line.clone());
        lab.record(lab.against(BUILT, CURRENT, trial).await?);
    }
    lab.record(recover(lab, "the build after two at once", &line).await?);
    Ok(())
}

async fn elsewhere(
    lab: &Lab<'_>,
    stage: &'static str,
    env: &[(&str, &str)],
) -> Result<BuildTrial, Fault> {
    let site = lab.site;
    // Spaces have a scenario of their own.
    let is_plain = stage != CURRENT && lab.base.failure_with_spaces.is_some();
    let stage = if is_plain { "elsewhere/further" } else { stage };
    site.mirror(UNBUILT, stage).await?;
    let mut settings = RunSettings::with_env(env);
    settings.stage = Some(stage);
    let how = match env {
        [] => "cp -R . ../elsewhere && cd ../elsewhere".to_owned(),
        _ => env.iter().fold("export".to_owned(), |line, (name, value)| {
            format!("{line} {name}={value}")
        }),
    };
    let line = format!("{how} && {}", site.clean_line());
    let trial = lab.plain_trial("the build there", site.build_anew(&settings).await?, line);
    lab.against(BUILT, stage, trial).await
}

/// Shows a change that had an effect. If no earlier scenario had one, it spoils the inputs.
async fn inputs_matter(lab: &Lab<'_>) -> Result<BuildTrial, Fault> {
    let effects = lab.base.effects.borrow().clone();
    let mut known = effects.into_iter().filter(|_| !lab.request.sabotage);
    if let Some(known) = known.find(|it| it.had_effect && it.label != TOO_QUICK) {
        return Ok(known);
    }
    let inputs = history::sample_inputs(lab)
        .into_iter()
        .filter(|_| !lab.request.sabotage);
    let changes = Vec::from_iter(inputs.map(|input| Change::spoil(&input)));
    let open = lab.change(TrialKind::Scenario, &changes).await?;
    lab.against_clean(open).await
}
