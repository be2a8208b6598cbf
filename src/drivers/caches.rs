//! Caches that outlive a lane's private home, below Proofmark's own cache.

use super::Host;
use super::host::cache_dir;
use crate::journal::Fault;
use crate::journal::json::spell;
use serde_json::Value;
use std::collections::BTreeSet;

/// A cache's name, a variable by which its tool finds it, and the folder for that below the cache.
const KNOWN: [(&str, &str, &str); 8] = [
    ("go", "GOCACHE", "build"),
    ("go", "GOMODCACHE", "modules"),
    ("npm", "NPM_CONFIG_CACHE", ""),
    ("yarn", "YARN_CACHE_FOLDER", ""),
    ("uv", "UV_CACHE_DIR", ""),
    ("pip", "PIP_CACHE_DIR", ""),
    ("cargo", "CARGO_HOME", ""),
    ("deno", "DENO_DIR", ""),
];

/// Makes the folders, and gives `caches` as expressions read it; none if the suite names none.
pub fn open(host: &Host, names: &BTreeSet<String>) -> Result<Option<Value>, Fault> {
    let open = |name: &String| {
        let dir = cache_dir().join("named").join(name);
        std::fs::create_dir_all(&dir).map_err(|error| Fault::io("make the cache", &dir, error))?;
        let known = KNOWN.iter().filter(|(known, ..)| known == name);
        host.cache_env.borrow_mut().extend(
            known.map(|(_, variable, below)| (*variable, dir.join(below).components().collect())),
        );
        Ok((name.clone(), spell(dir.as_os_str())))
    };
    (!names.is_empty())
        .then(|| names.iter().map(open).collect())
        .transpose()
}
