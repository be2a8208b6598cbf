//! docs/commands.md is made from the parser, so it cannot say anything that `--help` does not.

use crate::common::repo;
use clap::{Arg, Command};
use snapbox::{Assert, Data};

const HEAD: &str = "\
# Command reference

<!-- Made from the parser. Renew it with: SNAPSHOTS=overwrite scripts/test docs::commands -->

`proofmark COMMAND --help` prints the same. The [exit statuses](troubleshooting.md#exit-statuses) are the same for every command.

| Command | Does |
|---|---|
";

#[test]
fn the_command_reference_is_that_of_the_parser() {
    let path = repo("docs/commands.md");
    let stored = Data::read_from(path.as_ref(), None).raw();
    let made = reference(proofmark::cli::command());
    Assert::new().action_env("SNAPSHOTS").eq(made, stored);
}

#[test]
fn a_nested_command_gets_a_section_and_a_hidden_one_does_not() {
    let remote = Arg::new("remote").long("remote").value_name("A|B");
    let push = Command::new("push").arg(remote.help("Not <x>").default_value("origin"));
    let store = Command::new("store").subcommand(push);
    let hidden = Command::new("keeper").hide(true);
    let page = reference(Command::new("tool").subcommands([store, hidden]));
    for part in [
        "| [`store push`](#tool-store-push) |",
        "## `tool store push`",
        "| `--remote <A\\|B>` | Not \\<x>. Default: `origin`. |",
    ] {
        assert!(page.contains(part), "{part} is not in:\n{page}");
    }
    assert!(!page.contains("keeper"));
}

fn reference(root: Command) -> String {
    let mut root = root.disable_help_subcommand(true);
    root.build();
    let commands = below(&root);
    let rows: String = commands.iter().copied().map(index_row).collect();
    let sections: String = commands.into_iter().map(section).collect();
    format!("{HEAD}{rows}{sections}")
}

/// The visible commands at any depth, each before its own.
fn below(parent: &Command) -> Vec<&Command> {
    let visible = parent.get_subcommands().filter(|one| !one.is_hide_set());
    visible
        .flat_map(|one| [vec![one], below(one)].concat())
        .collect()
}

fn index_row(command: &Command) -> String {
    let whole = command.get_bin_name().unwrap();
    let (name, anchor) = (whole.split_once(' ').unwrap().1, whole.replace(' ', "-"));
    let about = prose(command.get_about());
    format!("| [`{name}`](#{anchor}) | {} |\n", cell(&about))
}

fn section(command: &Command) -> String {
    let about = prose(command.get_long_about().or(command.get_about()));
    let usage = command.clone().render_usage().to_string();
    let mut text = format!(
        "\n## `{}`\n\n{about}\n\n```text\n{usage}\n```\n",
        command.get_bin_name().unwrap()
    );
    let rows: String = (command.get_positionals())
        .chain(command.get_arguments().filter(|arg| !arg.is_positional()))
        .filter(|arg| !arg.is_hide_set() && arg.get_id() != "help")
        .map(argument_row)
        .collect();
    if !rows.is_empty() {
        text += &format!("\n| Argument | Meaning |\n|---|---|\n{rows}");
    }
    if let Some(examples) = command.get_after_help() {
        text += &format!("\n```text\n{examples}\n```\n");
    }
    text
}

fn argument_row(arg: &Arg) -> String {
    let name = match arg.get_short().filter(|_| arg.get_long().is_some()) {
        Some(short) => format!("`-{short}`, `{arg}`"),
        None => format!("`{arg}`"),
    };
    let mut meaning = vec![prose(arg.get_long_help().or(arg.get_help()))];
    // A flag has the values `true` and `false`, which nobody types.
    if arg.get_action().takes_values() {
        let values = arg.get_possible_values();
        let values = values.iter().filter(|value| !value.is_hide_set());
        let values = values.map(|value| match value.get_help() {
            Some(help) => format!("`{}` ({help})", value.get_name()),
            None => format!("`{}`", value.get_name()),
        });
        let defaults = arg.get_default_values().iter();
        let defaults = defaults.map(|value| format!("`{}`", value.display()));
        meaning.extend(listed("One of", values.collect()));
        meaning.extend(listed("Default:", defaults.collect()));
    }
    format!("| {} | {} |\n", cell(&name), cell(&meaning.join(" ")))
}

fn listed(head: &str, items: Vec<String>) -> Option<String> {
    (!items.is_empty()).then(|| format!("{head} {}.", items.join(", ")))
}

/// Help text as a sentence, in which Markdown finds no tag and no emphasis.
fn prose(help: Option<&clap::builder::StyledStr>) -> String {
    let Some(help) = help.map(ToString::to_string) else {
        return String::new();
    };
    let parts = help.trim_end_matches('.').split('`').enumerate();
    let parts = parts.map(|(index, part)| match index % 2 {
        0 => part.replace('<', "\\<").replace('*', "\\*"),
        _ => part.to_owned(),
    });
    parts.collect::<Vec<_>>().join("`") + "."
}

fn cell(text: &str) -> String {
    text.replace('|', "\\|").replace('\n', " ")
}
