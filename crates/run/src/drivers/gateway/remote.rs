//! Uses a `proofmark gateway` that is already running.

use std::time::Duration;

use reqwest::Method;
use serde::de::DeserializeOwned;

use super::player::Programme;
use super::server::SESSIONS;
use crate::journal::gateway::Turn;

#[derive(Debug, thiserror::Error)]
pub enum RemoteError {
    #[error("{0} did not answer: {1}")]
    Unreachable(String, reqwest::Error),
    #[error("{0} is not a `proofmark gateway`, or refused the script: status {1}: {2}")]
    Refused(String, u16, String),
}

/// A script of our own on a shared gateway.
pub struct RemoteSession {
    http: reqwest::Client,
    url: String,
}

#[derive(serde::Deserialize)]
struct Opened {
    id: String,
}

impl RemoteSession {
    pub async fn open(
        http: &reqwest::Client,
        gateway: &str,
        programme: &Programme,
    ) -> Result<Self, RemoteError> {
        let url = format!("{}{SESSIONS}", gateway.trim_end_matches('/'));
        let body = serde_json::json!(programme).to_string();
        let Opened { id } = ask(http, Method::POST, &url, body).await?;
        let (http, url) = (http.clone(), format!("{url}/{id}"));
        Ok(Self { http, url })
    }

    /// The base URL for the client.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Ends the session and returns its log.
    pub async fn close(self) -> Result<Vec<Turn>, RemoteError> {
        ask(&self.http, Method::DELETE, &self.url, String::new()).await
    }
}

async fn ask<T: DeserializeOwned>(
    http: &reqwest::Client,
    method: Method,
    url: &str,
    body: String,
) -> Result<T, RemoteError> {
    let exchange = async {
        let request = http.request(method, url).timeout(Duration::from_secs(30));
        let response = request.body(body).send().await?;
        Ok((response.status(), response.text().await?))
    };
    let unreachable = |cause| RemoteError::Unreachable(url.to_owned(), cause);
    let (status, body) = exchange.await.map_err(unreachable)?;
    let answer = (serde_json::from_str(&body).ok()).filter(|_| status.is_success());
    answer.ok_or_else(|| RemoteError::Refused(url.to_owned(), status.as_u16(), body))
}
