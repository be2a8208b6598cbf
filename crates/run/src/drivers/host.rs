//! What every driver of a lane shares: its folders, tools and processes, and its HTTP client.

use super::disk::Disk;
use super::marks::Marks;
use super::originals::{Guarded, Originals};
use super::process::Processes;
use super::surroundings::{Folders, Records, Sink};
use crate::journal::redact::Redactor;
use crate::journal::{Event, Fault, StoredFile, Tool, sha256_hex};
use crate::suite::probe::{Choice, JDK_PROGRAMS};
use crate::suite::real_paths::{as_spelt, place_of, resolved};
use crate::suite::rules::PROJECT_CHANGED;
use crate::temp_folder::TempFolder;
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct Host {
    pub folders: Folders,
    pub sink: Sink,
    pub redactor: Rc<RefCell<Redactor>>,
    pub records: Rc<Records>,
    pub marks: Rc<Marks>,
    pub originals: Originals,
    /// Variables that every command gets, which point tools at their caches.
    pub shared_env: RefCell<BTreeMap<String, OsString>>,
    /// What `requires` found.
    pub required: RefCell<Vec<Choice>>,
    tools: RefCell<BTreeMap<String, Tool>>,
    pub processes: Processes,
    pub disk: Disk,
    http: OnceCell<reqwest::Client>,
    temp_folders: RefCell<Vec<TempFolder>>,
}

impl Host {
    pub fn new(
        folders: Folders,
        sink: Sink,
        records: Rc<Records>,
        redactor: Rc<RefCell<Redactor>>,
    ) -> Self {
        Self {
            folders,
            sink,
            redactor,
            records,
            marks: Rc::default(),
            originals: Originals::default(),
            shared_env: RefCell::default(),
            required: RefCell::default(),
            tools: RefCell::default(),
            processes: Processes::default(),
            disk: Disk::default(),
            http: OnceCell::new(),
            temp_folders: RefCell::default(),
        }
    }

    /// A path from a suite, which is relative to `work`.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folders.work.join(path).components().collect()
    }

    /// A tool that `requires` found or a driver added.
    pub fn tool(&self, name: &str) -> Option<Tool> {
        self.tools.borrow().get(name).cloned()
    }

    /// Any program of the lane's one JDK, if it has one.
    pub fn jdk(&self) -> Option<Tool> {
        JDK_PROGRAMS.into_iter().find_map(|name| self.tool(name))
    }

    pub fn require(&self, choice: Choice) {
        self.add_tool(choice.tool.clone());
        self.required.borrow_mut().push(choice);
    }

    /// Records a tool in the evidence; commands that name it then run this very file.
    pub fn add_tool(&self, tool: Tool) {
        let known = (self.tools.borrow_mut()).insert(tool.name.clone(), tool.clone());
        if known.as_ref() != Some(&tool) {
            self.sink.record(Event::Tool(tool));
        }
    }

    /// A name from a suite as part of a log's file name.
    pub fn log_name(&self, name: &str) -> String {
        super::file_name::safe_name(&self.redactor.borrow().text(name))
    }

    /// A folder outside the lane's own, which is never kept.
    pub fn temp_folder(&self, prefix: &str) -> Result<PathBuf, Fault> {
        let folder = TempFolder::create(prefix)?;
        let path = folder.path().to_owned();
        self.originals.open(&path);
        self.temp_folders.borrow_mut().push(folder);
        Ok(path)
    }

    /// From now on no command may write to what has just been copied.
    pub fn guard(&self, original: Guarded) {
        let (root, cache) = (&self.folders.root, cache_dir());
        // A cache that cannot be made is reported by whatever needs it.
        let _ = std::fs::create_dir_all(&cache);
        self.originals.open(&cache);
        self.originals.open(root);
        self.originals.add(original);
        // Or git would find a repository that the lane's folders happen to lie in.
        let ceiling = ("GIT_CEILING_DIRECTORIES".to_owned(), root.into());
        self.shared_env.borrow_mut().extend([ceiling]);
    }

    pub async fn report_changed_originals(&self) {
        let Some(compare) = self.originals.comparison() else {
            return;
        };
        match self.disk.work(compare).await {
            Ok(None) => {}
            Ok(Some(changes)) => self.sink.anomaly(PROJECT_CHANGED, "project", changes),
            Err(fault) => self.records.spoil(fault),
        }
    }

    /// A path from a suite that a step is to write through. It is refused if it seems to lie in the
    /// lane's folders, but a link leads out of them.
    pub fn writable(&self, path: impl AsRef<Path>) -> Result<PathBuf, Fault> {
        self.refuse_escape(self.path(path), resolved)
    }

    /// The same for a path that is to be replaced, moved or removed, so that it may itself be a link.
    pub fn replaceable(&self, path: impl AsRef<Path>) -> Result<PathBuf, Fault> {
        self.refuse_escape(self.path(path), place_of)
    }

    fn refuse_escape(
        &self,
        path: PathBuf,
        resolve: fn(&Path) -> Option<PathBuf>,
    ) -> Result<PathBuf, Fault> {
        let root = &self.folders.root;
        let is_inside = |real: &PathBuf| resolved(root).is_some_and(|root| real.starts_with(root));
        // A loop of links does not resolve, and the write itself reports that.
        match resolve(&path).filter(|real| !is_inside(real)) {
            Some(real) if as_spelt(&path).starts_with(root) => {
                let (path, real) = (path.display(), real.display());
                return Err(Fault::invalid(format!(
                    "cannot change {path}: a link leads from there out of the work folder, to {real}"
                )));
            }
            Some(real) => self.originals.expect_write(real),
            None => {}
        }
        Ok(path)
    }

    /// Kills every process and ends all work on files. Only then can nothing write to a folder again.
    pub async fn close(&self) -> Result<(), Fault> {
        let (killed, settled) = tokio::join!(self.processes.kill_all(), self.disk.settle());
        let removed = (self.temp_folders.take().iter()).try_for_each(TempFolder::remove);
        // Without secrets, a folder that stays is only worth a warning.
        let has_secrets = !self.redactor.borrow().is_empty();
        (killed.and(settled)).and(if has_secrets { removed } else { Ok(()) })
    }

    /// Keeps a file that a step depends on with the stored suite, and journals its digest.
    pub fn store_with_suite(&self, name: &str, text: &str) -> Result<(), Fault> {
        let text = self.redactor.borrow().text(text).into_owned();
        let sha256 = sha256_hex(&text);
        // Witnesses share the lane's folder, and each may use another file of one name.
        let folder = format!("{}{}", StoredFile::FOLDER, &sha256[..12]);
        let dir = self.folders.stored_suite.join(&folder);
        let written =
            std::fs::create_dir_all(&dir).and_then(|()| std::fs::write(dir.join(name), text));
        written.map_err(|error| Fault::io("write to", &dir, error))?;
        let path = format!("{folder}/{name}");
        self.sink.record(Event::Stored(StoredFile { path, sha256 }));
        Ok(())
    }

    /// A client whose requests go to this Unix socket, or else the lane's own.
    pub fn http_over(&self, unix: Option<&str>) -> Result<reqwest::Client, Fault> {
        match unix {
            Some(path) => super::http::client(Some(self.path(path))),
            None => self.http().cloned(),
        }
    }

    /// The lane's HTTP client. It follows no redirect and uses no proxy for loopback.
    pub fn http(&self) -> Result<&reqwest::Client, Fault> {
        match self.http.get() {
            Some(client) => Ok(client),
            None => super::http::client(None).map(|client| self.http.get_or_init(|| client)),
        }
    }
}

/// A variable of Proofmark's own environment. An empty one counts as not set.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Proofmark's own cache, kept between runs: `PROOFMARK_CACHE`, else below the user's cache folder.
pub fn cache_dir() -> PathBuf {
    let var = |name| variable(name).map(PathBuf::from);
    let dir = var("PROOFMARK_CACHE").unwrap_or_else(|| {
        let base = var("XDG_CACHE_HOME").or_else(|| var("LOCALAPPDATA"));
        let base = base.or_else(|| std::env::home_dir().map(|home| home.join(".cache")));
        base.unwrap_or_else(std::env::temp_dir).join("proofmark")
    });
    std::path::absolute(&dir).unwrap_or(dir)
}

/// `bytes` random bytes in hexadecimal.
pub fn random_hex(bytes: usize) -> Result<String, Fault> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random)
        .map_err(|error| Fault::could_not_run(format!("no random numbers: {error}")))?;
    Ok(hex::encode(random))
}

/// A time as milliseconds since 1970.
pub fn unix_ms(time: std::time::SystemTime) -> u64 {
    let since = time.duration_since(std::time::UNIX_EPOCH);
    since.unwrap_or_default().as_millis() as u64
}
