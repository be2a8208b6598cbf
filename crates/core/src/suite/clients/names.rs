//! Finds a server's tool among the names that a client made of it.

/// Clients that shorten a long name keep at least this much of it.
const SHORTENED: usize = 56;

/// A name with all punctuation turned into `_`, as some clients spell it.
pub fn plain(name: &str) -> String {
    let letter = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    name.chars().map(letter).collect()
}

/// What follows the server's prefix in `mcp__server__tool`, `mcp_server_tool`, `server-tool` and the like.
pub fn after_prefix<'a>(offered: &'a str, server: &str) -> Option<&'a str> {
    let is_gap = |c: char| !c.is_ascii_alphanumeric();
    let after = |name: &'a str, word: &str| {
        let rest = name.get(word.len()..)?;
        (plain(name.get(..word.len())?) == plain(word) && rest.starts_with(is_gap)).then_some(rest)
    };
    after(offered, "mcp")
        .and_then(|rest| after(rest.trim_start_matches(is_gap), server))
        .or_else(|| after(offered, server))
}

/// The position of `tool` in `offered`. Two equally good candidates are no answer.
pub fn resolve<S: AsRef<str>>(offered: &[S], server: Option<&str>, tool: &str) -> Option<usize> {
    let scored = offered.iter().enumerate().filter_map(|(at, name)| {
        let name = name.as_ref();
        Some((score(name, server, tool)?, at, name))
    });
    let scored: Vec<_> = scored.collect();
    let &(best, at, name) = scored.iter().max()?;
    let tied = scored
        .iter()
        .any(|other| other.0 == best && other.2 != name);
    (!tied).then_some(at)
}

/// How well a name fits: by the kind of match first, then by a measure within that kind.
fn score(offered: &str, server: Option<&str>, tool: &str) -> Option<(u8, usize)> {
    let rest = match server {
        Some(server) => after_prefix(offered, server)?,
        None => offered,
    };
    // Before the tool's name stands only punctuation, or with no server named, any prefix.
    let ends = |rest: &str, tool: &str| {
        let before = rest.strip_suffix(tool)?;
        let gap = |c: char| !c.is_ascii_alphanumeric();
        let fits = match server {
            Some(_) => !before.is_empty() && before.chars().all(gap),
            None => before.is_empty() || before.ends_with(gap),
        };
        fits.then_some(usize::MAX - before.len())
    };
    let (plain_rest, plain_tool) = (plain(rest), plain(tool));
    if let Some(nearness) = ends(rest, tool) {
        return Some((2, nearness));
    }
    if let Some(nearness) = ends(&plain_rest, &plain_tool) {
        return Some((1, nearness));
    }
    // A long name loses its middle, or its end to a digest. The recorder shows which tool was meant.
    let cut = plain_rest.trim_start_matches('_');
    let same = |(a, b): &(u8, u8)| a == b;
    let head = cut.bytes().zip(plain_tool.bytes()).take_while(same).count();
    let tail = cut
        .bytes()
        .rev()
        .zip(plain_tool.bytes().rev())
        .take_while(same)
        .count();
    let shortened = server.is_some() && offered.len() >= SHORTENED && cut.len() <= plain_tool.len();
    (shortened && head + tail >= cut.len() * 2 / 3).then_some((0, head + tail))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn every_clients_spelling_is_found() {
        for name in [
            "mcp__web__get-sum",
            "mcp__web__get_sum",
            "web-get-sum",
            "web_get-sum",
            "mcp_web_get-sum",
            "web___get-sum",
        ] {
            let offered = [
                "get-sum",
                "webby_get-sum",
                "web_forget-sum",
                "web_x_get-sum",
                name,
            ];
            assert_eq!(resolve(&offered, Some("web"), "get-sum"), Some(4), "{name}");
            assert_eq!(resolve(&offered[..4], Some("web"), "get-sum"), None);
        }
    }

    #[test]
    fn the_exact_spelling_wins_and_a_tie_is_no_answer() {
        let offered = ["s_get_sum", "s_get-sum"];
        assert_eq!(resolve(&offered, Some("s"), "get_sum"), Some(0));
        assert_eq!(resolve(&offered, Some("s"), "get-sum"), Some(1));
        assert_eq!(resolve(&offered, Some("s"), "get.sum"), None);
        assert_eq!(resolve(&["a_add", "b_add"], None, "add"), None);
        assert_eq!(resolve(&["a_add", "add"], None, "add"), Some(1));
    }

    #[test]
    fn a_shortened_name_is_found() {
        let tool = "list_every_open_ticket_of_the_current_sprint_that_nobody_has_looked_at";
        for name in [
            "mcp_s_list_every_open_ticket_o...int_that_nobody_has_looked_at",
            "mcp__s__list_every_open_ticket_of_the_current_sprin_0a1b2c3d4e5f",
        ] {
            let offered = ["mcp__s__list", name];
            assert_eq!(resolve(&offered, Some("s"), tool), Some(1), "{name}");
            assert_eq!(resolve(&offered, Some("s"), &"x".repeat(70)), None);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(6),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_prefixed_name_resolves(server in "[a-z][a-z0-9-]{0,9}", tool in ".{1,30}", noise in ".*") {
            let offered = [format!("~{noise}"), format!("mcp__{server}__{tool}")];
            prop_assert_eq!(resolve(&offered, Some(&server), &tool), Some(1));
        }
    }
}
