//! The gateway of one step: its own, or a session on one that is already running.

use std::cell::RefCell;
use std::fs::File;
use std::io::Write;
use std::rc::Rc;

use serde_json::json;

use crate::drivers::Host;
use crate::drivers::file_name::safe_name;
use crate::drivers::gateway::remote::{RemoteError, RemoteSession};
use crate::drivers::gateway::{Gateway, Programme};
use crate::journal::Fault;
use crate::journal::gateway::Turn;

pub enum Model {
    Own(Gateway, Rc<RefCell<Vec<Turn>>>),
    Shared(RemoteSession),
}

#[derive(Debug, thiserror::Error)]
pub enum NoModel {
    #[error(transparent)]
    Http(#[from] Fault),
    #[error(transparent)]
    Remote(#[from] RemoteError),
    #[error("cannot listen on loopback: {0}")]
    Listen(#[from] std::io::Error),
}

impl Model {
    /// An empty `url` starts a gateway.
    pub async fn open(host: &Host, url: &str, programme: Programme) -> Result<Self, NoModel> {
        if !url.is_empty() {
            let session = RemoteSession::open(host.http()?, url, &programme).await?;
            return Ok(Self::Shared(session));
        }
        let turns = Rc::new(RefCell::new(Vec::new()));
        let log = Rc::clone(&turns);
        let gateway = Gateway::start(0, programme, false, move |turn| {
            log.borrow_mut().push(turn.clone())
        });
        Ok(Self::Own(gateway.await?, turns))
    }

    pub fn url(&self) -> String {
        match self {
            Self::Own(gateway, _) => gateway.url(),
            Self::Shared(session) => session.url().to_owned(),
        }
    }

    pub async fn close(self) -> Result<Vec<Turn>, NoModel> {
        match self {
            Self::Own(_, turns) => Ok(turns.take()),
            Self::Shared(session) => Ok(session.close().await?),
        }
    }
}

/// Logs each request whole, redacted. The journal does without the bodies, which are mostly the
/// client's own prompt, again and again.
pub fn move_bodies_to_log(host: &Host, client: &str, turns: &mut [Turn]) -> Result<(), Fault> {
    let mut lines = String::new();
    for turn in turns {
        let mut entry = json!(turn);
        host.redactor.borrow().value(&mut entry);
        lines.push_str(&format!("{entry}\n"));
        turn.body = None;
    }
    let path = (host.folders.logs).join(format!("gateway-{}.jsonl", safe_name(client)));
    let room = host.records.room.take(0, lines.len() as u64);
    room.map_err(|error| Fault::io("write", &path, error))?;
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(lines.as_bytes()))
        .map_err(|error| Fault::io("write", &path, error))
}
