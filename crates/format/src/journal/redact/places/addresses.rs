//! Logins that go with a host: in a URL, in a data source's name, in `.netrc` and `.pgpass`.

use super::CredentialSearch;
use super::extent::{LONGEST_ADDRESS, end_of, first_name, is_in_name, quoted, start_of, until};
use crate::journal::redact::names::is_among;
use crate::journal::redact::{MIN_SECRET, looks};

const LONGEST_LOGIN: usize = 256;
/// Words that look like the user in `user:password@host`, as in `mailto:ann@example.org`.
const NO_USERS: &str = "mailto to from cc email author sip npm jsr pkg";

impl CredentialSearch {
    /// Finds the login before a URL's host. People leave `@` and `/` unescaped in passwords.
    pub(super) fn address(&mut self, rest: &str, is_quoted: bool) {
        let rest = start_of(rest, LONGEST_ADDRESS);
        let ends = |c: char, _: &str| c == ' ' || "\"<>`".contains(c) || is_quoted && c == '\'';
        let rest = until(rest, ends);
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let is_cut_password = authority.split_once(':').is_some_and(|(host, port)| {
            let is_number = port.starts_with(|c: char| c.is_ascii_digit())
                && !port.contains(|c: char| c.is_ascii_alphabetic());
            !host.starts_with('[') && !is_number && !looks::is_stand_in(port) && port != "{port}"
        });
        let searched = match is_cut_password && !authority.contains('@') {
            true => rest,
            false => authority,
        };
        let Some((login, _)) = searched.rsplit_once('@') else {
            return;
        };
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        if looks::is_random(user)
            || login == user && user.len() >= 12 && looks::is_unlike_words(user)
        {
            self.take("token", "//", user);
        }
        self.take("password", &format!("//{user}"), password);
    }

    /// A login with no scheme, on either side of its `@`: `app:…@tcp(db)/x` or `app/…@db:1521/x`.
    pub(super) fn data_source(&mut self, before: &str, after: &str) {
        let before = end_of(before, LONGEST_LOGIN);
        let ends = |c: char| c.is_whitespace() || "\"'`".contains(c);
        let token = before.rsplit(ends).next().unwrap_or_default();
        let (host, rest) = first_name(after);
        if token.contains("://") || host.starts_with("sha") && rest.starts_with(':') {
            return;
        }
        let port = rest.strip_prefix(':').map(first_name);
        let port = port.filter(|(port, _)| port.parse::<u16>().is_ok());
        let has_database = port.is_some_and(|(_, rest)| rest.starts_with(['/', ':']))
            || rest.starts_with('(') && (host.is_empty() || is_among(host, "tcp tcp4 tcp6 unix"))
            || host.is_empty() && rest.starts_with('/');
        let oracle = token
            .split_once("oracle:")
            .and_then(|(_, it)| it.split_once(':'));
        let is_oracle = oracle.is_some()
            || has_database && !token.contains(':')
            || before[..before.len() - token.len()].ends_with("sqlplus ");
        let login = oracle.map_or(token, |(_, login)| login);
        let Some((user, password)) = login.split_once(if is_oracle { '/' } else { ':' }) else {
            return;
        };
        let user = &user[user.trim_end_matches(is_in_name).len()..];
        let fits = match port {
            _ if has_database || is_oracle => true,
            Some(_) => looks::is_unlike_words(password),
            // This shape is just as often a tag and a version, or a label and a mail address.
            None => {
                host.starts_with(char::is_alphabetic)
                    && password.contains(|c: char| c.is_ascii_uppercase())
                    && !password.contains([':', '/'])
                    && looks::is_unlike_a_name(password)
            }
        };
        let is_user = user.contains(char::is_alphabetic) && !is_among(user, NO_USERS);
        if fits && is_user && password.len() >= MIN_SECRET && !looks::is_path(password) {
            self.take("password", user, password);
        }
    }

    pub(super) fn login_file(&mut self, before: &str, word: &str, after: &str) {
        match word {
            "machine" | "default" if after.starts_with(char::is_whitespace) => {
                self.netrc(word == "machine", after);
            }
            "5432" if before.ends_with(':') => {
                let line = until(start_of(after, LONGEST_LOGIN), |_, _| false);
                if let ["", _, user, password] = Vec::from_iter(line.splitn(4, ':'))[..]
                    && !line.contains(' ')
                    && password.len() >= MIN_SECRET
                {
                    self.take("password", user, password);
                }
            }
            _ => {}
        }
    }

    fn netrc(&mut self, has_host: bool, entry: &str) {
        let mut rest = start_of(entry, LONGEST_ADDRESS);
        let mut next = || {
            let text = rest.trim_start();
            let word;
            (word, rest) = match quoted(text) {
                Some((word, Some(rest))) => (word, rest),
                _ => text.split_at(text.find(char::is_whitespace).unwrap_or(text.len())),
            };
            (word, rest)
        };
        if has_host {
            next();
        }
        loop {
            match next().0 {
                "login" | "user" | "account" | "port" => drop(next()),
                "password" => break,
                _ => return,
            }
        }
        // In a sentence such as "the default password must be changed", more words follow.
        let (password, rest) = next();
        let following = first_name(rest.trim_start_matches([' ', '\t'])).0;
        let is_whole = following.is_empty() || is_among(following, "login account port machine");
        if is_whole
            && password.len() >= MIN_SECRET
            && (has_host
                || start_of(entry, LONGEST_LOGIN)
                    .trim_start()
                    .starts_with("login"))
        {
            self.take("password", "password", password);
        }
    }
}
