//! The user's own configuration, which builds read and never write.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use super::jvm_options;

pub type Env = BTreeMap<String, String>;

/// For the downloads of `mvnw`, which uses curl or wget.
const NETWORK: [&str; 11] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
];

/// Proofmark's own environment, as the user gave it.
pub struct User {
    env: Env,
    home: Option<PathBuf>,
}

impl User {
    pub fn current() -> Self {
        let unicode = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self {
            env: env::vars_os().filter_map(unicode).collect(),
            home: env::home_dir(),
        }
    }

    pub fn var(&self, name: &str) -> Option<&str> {
        self.env
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    pub fn in_home(&self, path: &str) -> Option<PathBuf> {
        self.home.as_ref().map(|home| home.join(path))
    }

    /// The proxy and CA variables, and those that `wanted` picks.
    pub fn forward(&self, wanted: impl Fn(&str) -> bool) -> Env {
        let mut env = self.env.clone();
        env.retain(|name, _| NETWORK.contains(&name.as_str()) || wanted(name));
        env
    }

    /// The options that the user, then the step, would give a tool whose own variable is `name`.
    ///
    /// Passing `JAVA_TOOL_OPTIONS` on as it is would make every JVM print it, proxy password and
    /// all, into the logs.
    pub fn jvm_options(&self, name: &str, step: &Env) -> Vec<String> {
        let java_opts = (name == "GRADLE_OPTS").then_some("JAVA_OPTS");
        let names = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"]
            .into_iter()
            .chain(java_opts);
        let mut options: Vec<String> = names
            .filter_map(|name| self.var(name))
            .flat_map(jvm_options::split)
            .collect();
        for own in self
            .var(name)
            .into_iter()
            .chain(step.get(name).map(String::as_str))
        {
            if name == "MAVEN_OPTS" && cfg!(unix) {
                // To Maven's start script a quote is a character like any other.
                options.extend(own.split_whitespace().map(str::to_owned));
            } else {
                options.extend(jvm_options::split(own));
            }
        }
        options
    }
}
