//! Caches that outlive a lane's private home, below Proofmark's own cache. Each brings the user's
//! settings for reaching its registry, which the private home would hide.

use super::build::{self, User};
use super::host::cache_dir;
use super::{Host, file_error as error};
use crate::journal::Fault;
use crate::journal::json::spell;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// A cache's name, a variable by which its tool finds it, and the folder for that below the cache.
const FOLDERS: [(&str, &str, &str); 14] = [
    ("go", "GOCACHE", "build"),
    ("go", "GOMODCACHE", "modules"),
    ("npm", "NPM_CONFIG_CACHE", ""),
    ("npm", "COREPACK_HOME", "corepack"),
    // pnpm reads npm's variables up to version 10, and its own from 11.
    ("pnpm", "NPM_CONFIG_STORE_DIR", "store"),
    ("pnpm", "NPM_CONFIG_CACHE_DIR", "metadata"),
    ("pnpm", "PNPM_CONFIG_STORE_DIR", "store"),
    ("pnpm", "PNPM_CONFIG_CACHE_DIR", "metadata"),
    ("yarn", "YARN_CACHE_FOLDER", ""),
    ("yarn", "YARN_GLOBAL_FOLDER", "global"),
    ("uv", "UV_CACHE_DIR", ""),
    ("pip", "PIP_CACHE_DIR", ""),
    ("cargo", "CARGO_HOME", ""),
    ("deno", "DENO_DIR", ""),
];

/// A cache's name, and how the names of its tool's variables for a registry start.
const REGISTRIES: [(&str, &[&str]); 6] = [
    (
        "go",
        &["GOPROXY", "GOSUMDB", "GONO", "GOPRIVATE", "GOTOOLCHAIN"],
    ),
    (
        "npm",
        &[
            "NPM_CONFIG_REGISTRY",
            "NPM_CONFIG_CAFILE",
            "COREPACK_NPM_REGISTRY",
        ],
    ),
    ("yarn", &["YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER"]),
    ("uv", &["UV_DEFAULT_INDEX", "UV_INDEX_URL"]),
    ("pip", &["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_CERT"]),
    ("cargo", &["CARGO_HTTP_", "CARGO_NET_"]),
];

/// Not `build`, whose `target-dir` or `rustc-wrapper` would let two builds share their work.
const CARGO_TABLES: [&str; 4] = ["source", "registries", "http", "net"];

type Env = BTreeMap<String, OsString>;

fn os_env(env: BTreeMap<String, String>) -> Env {
    Env::from_iter(env.into_iter().map(|(name, value)| (name, value.into())))
}

/// Makes the folders, and gives `caches` as expressions read it; none if the suite names none.
pub fn open(
    host: &Host,
    names: &BTreeSet<String>,
    jdk: Option<&Path>,
) -> Result<Option<Value>, Fault> {
    let open = |name: &String| {
        let (dir, env) = match build::shared_cache(name, host, jdk)? {
            Some((dir, env)) => (dir, os_env(env)),
            None => named(name)?,
        };
        for value in env.values() {
            // A proxy's or a registry's address may hold a password.
            host.redactor.borrow_mut().learn(&value.to_string_lossy());
        }
        host.shared_env.borrow_mut().extend(env);
        Ok((name.clone(), spell(dir.as_os_str())))
    };
    (!names.is_empty())
        .then(|| names.iter().map(open).collect())
        .transpose()
}

fn named(name: &str) -> Result<(PathBuf, Env), Fault> {
    let (dir, user) = (cache_dir().join("named").join(name), User::current());
    std::fs::create_dir_all(&dir).map_err(error::io("make the cache", &dir))?;
    let mut env = Env::new();
    if let Some((_, starts)) = REGISTRIES.iter().find(|(known, _)| *known == name) {
        let is_wanted = |name: &str| starts.iter().any(|it| name.to_uppercase().starts_with(it));
        env = os_env(user.forward(is_wanted));
    }
    for (_, variable, below) in FOLDERS.iter().filter(|(known, ..)| *known == name) {
        let folder = PathBuf::from_iter(dir.join(below).components());
        env.insert((*variable).to_owned(), folder.into());
    }
    let place =
        |variable, usual| (user.var(variable).map(PathBuf::from)).or_else(|| user.in_home(usual));
    let mut point = |variable: &'static str, usual| {
        let file = place(variable, usual).filter(|file| file.is_file());
        env.extend(file.map(|file| (variable.to_owned(), file.into())));
    };
    match name {
        "npm" => point("NPM_CONFIG_USERCONFIG", ".npmrc"),
        "go" if cfg!(target_os = "macos") => point("GOENV", "Library/Application Support/go/env"),
        "go" if cfg!(windows) => point("GOENV", "AppData/Roaming/go/env"),
        "go" => point("GOENV", ".config/go/env"),
        "cargo" => copy_cargo_settings(place("CARGO_HOME", ".cargo"), &dir)?,
        _ => {}
    }
    Ok((dir, env))
}

/// Cargo reads its settings from the same folder that it downloads to.
fn copy_cargo_settings(theirs: Option<PathBuf>, ours: &Path) -> Result<(), Fault> {
    let Some(theirs) = theirs.filter(|home| home != ours) else {
        return Ok(());
    };
    let source = theirs.join("config.toml");
    let text =
        build::present(std::fs::read_to_string(&source)).map_err(error::io("read", &source))?;
    let table = text.map(|text| text.parse::<toml::Table>()).transpose();
    let table = table.map_err(|cause| Fault::io("read", &source, cause.message()))?;
    let wanted = table.map(|mut table| {
        table.retain(|key, _| CARGO_TABLES.contains(&key));
        table.to_string().into_bytes()
    });
    let copy = ours.join("config.toml");
    build::replace(&copy, wanted, ours).map_err(error::io("write", &copy))
}
