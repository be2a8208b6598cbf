//! JVM options as `JAVA_TOOL_OPTIONS` and `JDK_JAVA_OPTIONS` spell them: white space separates,
//! either quote groups, and there are no escapes. Gradle's start script reads the same quoting.

pub fn split(text: &str) -> Vec<String> {
    let mut options = Vec::new();
    let mut option = String::new();
    let mut open = None;
    for c in text.chars() {
        match open {
            Some(quote) if c == quote => open = None,
            None if c == '"' || c == '\'' => open = Some(c),
            None if c.is_ascii_whitespace() => options.push(std::mem::take(&mut option)),
            _ => option.push(c),
        }
    }
    options.push(option);
    options.retain(|option| !option.is_empty());
    options
}

pub fn join<'a>(options: impl IntoIterator<Item = &'a String>) -> String {
    let quoted = |option: &String| format!("\"{}\"", option.replace('"', r#""'"'""#));
    options
        .into_iter()
        .map(quoted)
        .collect::<Vec<_>>()
        .join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn quotes_group_and_backslashes_stay() {
        assert_eq!(
            split(r#" -Da="x y"  '-Db=it"s' -Dc=C:\d "#),
            ["-Da=x y", "-Db=it\"s", r"-Dc=C:\d"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn joined_options_split_back(options in prop::collection::vec("[a \t\n'\"\\\\é=]{1,8}", 0..5)) {
            prop_assert_eq!(split(&join(&options)), options);
        }
    }
}
