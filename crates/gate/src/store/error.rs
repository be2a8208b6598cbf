//! Why the store cannot be used.

use crate::git::NoAnswer;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("the store is in a git repository, and this folder is in none")]
    NoRepository,
    #[error("cannot use the store, since {0}")]
    Git(NoAnswer),
    #[error("cannot {action} `{remote}`, since {cause}")]
    Remote {
        action: &'static str,
        remote: String,
        cause: NoAnswer,
    },
    #[error(
        "the tag {0} is not in this clone, so its evidence cannot be told from the rest; run `git fetch --tags` first"
    )]
    UnknownTag(String),
    #[error(
        "nothing was pushed, since this clone's failures of the same commit cannot go along: {0}"
    )]
    EarlierFailures(String),
}

impl From<NoAnswer> for StoreError {
    fn from(cause: NoAnswer) -> Self {
        match cause {
            NoAnswer::NoRepository => Self::NoRepository,
            other => Self::Git(other),
        }
    }
}

impl StoreError {
    pub(super) fn of_remote(action: &'static str, remote: &str) -> impl Fn(NoAnswer) -> Self {
        move |cause| Self::Remote {
            action,
            remote: remote.to_owned(),
            cause,
        }
    }
}
