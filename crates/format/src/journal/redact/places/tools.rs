//! Options that take a password only in certain tools. `-p` is a port or "parents" in most.

use super::CredentialSearch;
use super::extent::{LONGEST_ADDRESS, end_of, quoted, start_of};
use crate::journal::redact::{MIN_SECRET, looks};

/// How many of a tool's arguments are read.
const MOST_WORDS: usize = 48;

#[derive(Clone, Copy)]
struct PasswordOption {
    /// The word that must come before the option, if any.
    subcommand: &'static str,
    option: &'static str,
    /// The password must be attached to the option: in `mysql -p app`, `app` is a database.
    is_attached: bool,
}

fn tool(name: &str) -> Option<PasswordOption> {
    let (subcommand, option, is_attached) = match name.strip_suffix(".exe").unwrap_or(name) {
        "mysql" | "mysqldump" | "mysqladmin" | "mysqlimport" | "mysqlcheck" | "mysqlsh"
        | "mariadb" | "mariadb-dump" | "mariadb-admin" | "7z" | "7za" | "rar" | "unrar" => {
            ("", "-p", true)
        }
        "docker" | "podman" | "buildah" | "skopeo" | "nerdctl" | "helm" | "oras" | "crane"
        | "az" | "oc" | "cf" => ("login", "-p", false),
        "sshpass" | "mongo" | "mongosh" | "mongodump" | "mongorestore" | "mongoexport"
        | "mongoimport" | "cqlsh" | "cypher-shell" | "rabbitmqadmin" => ("", "-p", false),
        "twine" => ("upload", "-p", false),
        "security" => ("unlock-keychain", "-p", false),
        "sqlcmd" | "bcp" | "ipmitool" | "mosquitto_pub" | "mosquitto_sub" | "zip" | "unzip" => {
            ("", "-P", false)
        }
        "ldapsearch" | "ldapadd" | "ldapmodify" | "ldapdelete" | "ldapwhoami" => ("", "-w", false),
        "redis-cli" | "valkey-cli" => ("", "-a", false),
        "openssl" => ("", "-k", false),
        "nuget" => ("push", "-k", false),
        "signtool" => ("sign", "/p", false),
        _ => return None,
    };
    Some(PasswordOption {
        subcommand,
        option,
        is_attached,
    })
}

pub(super) struct Password<'a> {
    /// The index of the word that contains it.
    pub word: usize,
    option: &'static str,
    pub value: &'a str,
}

/// The password among the arguments, if `words[at]` is one of these tools.
fn password<'a>(words: &[&'a str], at: usize) -> Option<Password<'a>> {
    let name = words[at].rsplit(['/', '\\']).next()?;
    let tool = tool(name)?;
    let mut arguments = (words.iter().enumerate().skip(at + 1).take(MOST_WORDS))
        .take_while(|(_, word)| !matches!(**word, "&&" | "||" | "|" | ";"));
    if !tool.subcommand.is_empty() {
        arguments.find(|(_, word)| **word == tool.subcommand)?;
    }
    let (word, given) = arguments.find(|(_, word)| word.starts_with(tool.option))?;
    let (word, value) = match &given[tool.option.len()..] {
        "" if tool.is_attached => return None,
        "" => (arguments.next().map(|(at, word)| (at, *word)))
            .filter(|(_, word)| !word.starts_with('-'))?,
        // `-key` is another option, not `-k` with a value.
        attached if !tool.is_attached && attached.bytes().all(|it| it.is_ascii_lowercase()) => {
            return None;
        }
        attached => (word, attached.strip_prefix('=').unwrap_or(attached)),
    };
    let value = quoted(value).map_or(value, |(value, _)| value);
    // In `cc -I/usr/include/mysql -pthread` and `--name mongo -p 80:80`, it is no command.
    let folder = &words[at][..words[at].len() - name.len()];
    let is_command = (folder.is_empty() || folder.ends_with("bin/"))
        && (at == 0 || !words[at - 1].starts_with('-') || words[at - 1] == "-c");
    let is_ports = value.parse::<u16>().is_ok()
        || value.contains(':')
            && !value.contains(|c: char| c.is_alphabetic() && !"tcpud".contains(c));
    let fits = is_command || looks::is_unlike_a_name(value);
    let option = tool.option;
    (fits && !is_ports && value.len() >= MIN_SECRET && !looks::is_path(value)).then_some(Password {
        word,
        option,
        value,
    })
}

pub(super) fn in_command<'a>(words: &[&'a str]) -> Vec<Password<'a>> {
    (0..words.len())
        .filter_map(|at| password(words, at))
        .collect()
}

/// The words of one command, as a shell or a printed list has them.
fn split(line: &str) -> Vec<&str> {
    let (mut rest, mut words) = (start_of(line, LONGEST_ADDRESS), Vec::new());
    // The quote that closes the tool's name in a list.
    let is_list = rest.starts_with(['"', '\'']);
    rest = &rest[usize::from(is_list)..];
    while words.len() < MOST_WORDS {
        rest = rest.trim_start_matches([' ', '\t', ',']);
        if let Some(next) = rest.strip_prefix("\\\n") {
            rest = next;
            continue;
        }
        let plain = rest.find(|c: char| c.is_whitespace() || "\"'`".contains(c));
        let plain = plain.unwrap_or(rest.len());
        let (word, after) = match quoted(&rest[plain..]) {
            Some((word, Some(after))) if plain == 0 => (word, after),
            // As in `-p'two words'`.
            Some((_, Some(after))) if plain <= 3 => rest.split_at(rest.len() - after.len()),
            _ => rest.split_at(plain),
        };
        if after.len() == rest.len() {
            break;
        }
        let (word, ends_line) = word
            .split_once("\\n")
            .map_or((word, false), |it| (it.0, true));
        words.push(word.trim_end_matches([';', '\\']));
        if ends_line || word.ends_with(';') {
            break;
        }
        rest = after;
    }
    words
}

impl CredentialSearch {
    pub(super) fn arguments(&mut self, words: &[&str]) {
        for found in in_command(words) {
            self.take("password", found.option, found.value);
        }
    }

    /// `word` may be a tool in a command that is printed, or given to a shell.
    pub(super) fn command(&mut self, before: &str, word: &str, after: &str) {
        if word == "BY"
            && before.ends_with("IDENTIFIED ")
            && let Some((value, Some(_))) = quoted(after.trim_start_matches(' '))
            && value.len() >= MIN_SECRET
        {
            self.take("password", word, value);
        }
        if tool(word).is_none() || !after.starts_with([' ', '"', '\'']) {
            return;
        }
        let line = end_of(before, 200)
            .rsplit(['\n', '"', '\'', '`', '('])
            .next();
        let mut earlier = line.unwrap_or_default().rsplit([' ', '\t']);
        let program = format!("{}{word}", earlier.next().unwrap_or_default());
        let mut words = vec![earlier.next().unwrap_or_default(), &program];
        words.extend(split(after));
        if let Some(found) = password(&words, 1) {
            self.take("password", found.option, found.value);
        }
    }
}
