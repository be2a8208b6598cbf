//! What the name of a header, an option, a variable or a field says of its value.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hint {
    /// A password may contain spaces.
    Password,
    Token,
    /// An ambiguous name such as `key`. The value must also look like a credential.
    Maybe,
    /// `user:password`.
    Login,
    /// A scheme, then the credential.
    Authorization,
    Cookies,
}

const LONGEST: usize = 80;

/// These end a name without changing what it names, as in `API_KEY_PROD`.
const QUALIFIERS: &str = "value base b prod production dev test staging live local ci";
/// With one of these, the name is about a credential but does not hold it, as in `TOKEN_FILE`.
const ASPECTS: &str = "id ids sha hash fingerprint file path dir url uri endpoint name";
const OTHER_TOKENS: &str = "page next continuation progress sync cancel cancellation resume \
                            idempotency max eos bos pad stop start end";
const SECRET_KEYS: &str = "api access secret private signing encryption license master auth app \
                           client subscription service session admin account functions role";
const OTHER_KEYS: &str = "public primary foreign sort partition cache idempotency routing object \
                          project issue websocket";
/// Before `token`, `key` or `secret`, these leave no doubt that it is a credential.
const PURPOSES: &str = "api access refresh auth bearer client secret private signing encryption \
                        master jwt webhook db";
/// With one of these, the name belongs to a test, a page or a flag, as in `wrong-password`.
const OCCASIONS: &str = "wrong bad invalid missing empty weak short no without forgot reset \
                         change show hide has is";

pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|one| one.eq_ignore_ascii_case(word))
}

/// The words of a name such as `X-API-Key`, `apiKey` or `--api_key2`, the last first.
pub fn words_backwards(name: &str) -> impl Iterator<Item = &str> {
    let mut rest = name;
    std::iter::from_fn(move || {
        rest = rest.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
        let bytes = rest.as_bytes();
        let begins = |&at: &usize| {
            at == 0
                || !bytes[at - 1].is_ascii_alphabetic()
                || bytes[at - 1].is_ascii_lowercase() && bytes[at].is_ascii_uppercase()
        };
        let word;
        (rest, word) = rest.split_at((0..bytes.len()).rev().find(begins)?);
        Some(word)
    })
}

/// The hint that one word gives. It may be joined to others, as in `PGPASSWORD`.
fn of_word(word: &str) -> Option<Hint> {
    let mut lower = [0; LONGEST];
    let lower = lower.get_mut(..word.len())?;
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    let ends = |endings: &[&str]| endings.iter().any(|end| lower.ends_with(end.as_bytes()));
    Some(match &*lower {
        b"authorization" | b"bearer" => Hint::Authorization,
        b"cookie" | b"cookies" => Hint::Cookies,
        b"pwd" | b"pw" => Hint::Password,
        b"pass" | b"pat" | b"jwt" | b"credential" | b"credentials" => Hint::Token,
        b"key" | b"keys" | b"auth" | b"session" | b"sig" | b"signature" | b"salt" => Hint::Maybe,
        [.., b'd' | b'e'] if ends(&["password", "passwd", "passphrase"]) => Hint::Password,
        [.., b's'] if ends(&["storepass", "keypass", "requirepass"]) => Hint::Password,
        [.., b'n' | b't' | b'y'] if ends(&["token", "secret", "apikey", "accesskey"]) => {
            Hint::Token
        }
        [.., b'y' | b's' | b'd'] if ends(&["key", "pass", "pwd"]) => Hint::Maybe,
        _ => return None,
    })
}

pub fn hint(name: &str) -> Option<Hint> {
    if matches!(
        name,
        "-u" | "--user" | "--proxy-user" | "--creds" | "--src-creds" | "--dest-creds"
    ) {
        return Some(Hint::Login);
    }
    // A fast path: this runs for every key of every reply, and nearly all return here.
    if name.len() > LONGEST || words_backwards(name).all(|word| of_word(word).is_none()) {
        return None;
    }
    let mut words = words_backwards(name).skip_while(|word| is_among(word, QUALIFIERS));
    let (last, before) = (words.next()?, words.next().unwrap_or_default());
    if is_among(last, "key keys") {
        let is_variable = !before.is_empty() && !name.contains(|c: char| c.is_ascii_lowercase());
        let is_header = name.starts_with("X-") || name.starts_with("x-");
        return match is_variable || is_header || is_among(before, SECRET_KEYS) {
            _ if is_among(before, OTHER_KEYS) => None,
            true => Some(Hint::Token),
            false => Some(Hint::Maybe),
        };
    }
    match of_word(last) {
        _ if is_among(last, "token") && is_among(before, OTHER_TOKENS) => None,
        None => (!is_among(last, ASPECTS)).then_some(Hint::Maybe),
        said => said,
    }
}

/// Whether the name can only mean a credential. `token` alone could be a lexer's.
pub fn is_unmistakable(name: &str) -> bool {
    let mut words = words_backwards(name).skip_while(|word| is_among(word, QUALIFIERS));
    let (last, before) = (words.next().unwrap_or_default(), words.next());
    let follows = |list| before.is_some_and(|before| is_among(before, list));
    match hint(name) {
        Some(Hint::Password) => !follows(OCCASIONS) && (before.is_some() || !is_among(last, "pwd")),
        Some(Hint::Token) => follows(PURPOSES) || is_among(last, "apikey"),
        _ => false,
    }
}

/// The name in the style of an environment variable: `x-apiKey` gives `X_API_KEY`.
pub fn shouted(name: &str) -> String {
    if name.starts_with(|c: char| c.is_ascii_uppercase())
        && (name.bytes()).all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'))
    {
        return name.to_owned();
    }
    let mut words = Vec::from_iter(words_backwards(name).take(5));
    words.reverse();
    match words.is_empty() {
        true => "CREDENTIAL".to_owned(),
        false => words.join("_").to_ascii_uppercase(),
    }
}
