//! Uses a `proofmark gateway` that is already running.

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::player::Programme;
use super::server::SESSIONS;
use crate::journal::gateway::Turn;

#[derive(Debug, thiserror::Error)]
pub enum RemoteError {
    #[error("{url} did not answer: {source}")]
    Unreachable { url: String, source: reqwest::Error },
    #[error("{url} is not a `proofmark gateway`, or refused the script: status {status}: {body}")]
    Refused {
        url: String,
        status: u16,
        body: String,
    },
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
        let Opened { id } = ask(http, reqwest::Method::POST, &url, body).await?;
        Ok(Self {
            http: http.clone(),
            url: format!("{url}/{id}"),
        })
    }

    /// The base URL for the client.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Ends the session and returns its log.
    pub async fn close(self) -> Result<Vec<Turn>, RemoteError> {
        ask(
            &self.http,
            reqwest::Method::DELETE,
            &self.url,
            String::new(),
        )
        .await
    }
}

async fn ask<T: DeserializeOwned>(
    http: &reqwest::Client,
    method: reqwest::Method,
    url: &str,
    body: String,
) -> Result<T, RemoteError> {
    let exchange = async {
        let request = http.request(method, url).timeout(Duration::from_secs(30));
        let response = request.body(body).send().await?;
        Ok((response.status(), response.text().await?))
    };
    let url = url.to_owned();
    let (status, body) = match exchange.await {
        Ok(answer) => answer,
        Err(source) => return Err(RemoteError::Unreachable { url, source }),
    };
    serde_json::from_str(&body)
        .ok()
        .filter(|_| status.is_success())
        .ok_or_else(|| RemoteError::Refused {
            url,
            status: status.as_u16(),
            body,
        })
}
