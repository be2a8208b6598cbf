//! WebSockets over the lane's HTTP client, which brings TLS and Unix sockets with it.

use crate::journal::MAX_MESSAGE;
use reqwest::header::{self, HeaderMap};
use reqwest::{RequestBuilder, StatusCode, Upgraded};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::{client::generate_key, derive_accept_key};
use tokio_tungstenite::tungstenite::protocol::{Message, Role, WebSocketConfig};

#[derive(Debug, thiserror::Error)]
pub enum NoSocket {
    #[error(transparent)]
    Http(#[from] reqwest::Error),
    #[error("the server answered the handshake with {0}")]
    Status(StatusCode),
    #[error("the server's `Sec-WebSocket-Accept` does not fit our key")]
    WrongAccept,
    #[error("the server did not agree to the subprotocol `{0}`")]
    Protocol(String),
}

/// The request has the suite's own headers.
pub async fn open(
    request: RequestBuilder,
    protocol: Option<&str>,
) -> Result<WebSocketStream<Upgraded>, NoSocket> {
    let key = generate_key();
    let mut request = request
        .header(header::CONNECTION, "Upgrade")
        .header(header::UPGRADE, "websocket")
        .header(header::SEC_WEBSOCKET_VERSION, "13")
        .header(header::SEC_WEBSOCKET_KEY, &key);
    if let Some(name) = protocol {
        request = request.header(header::SEC_WEBSOCKET_PROTOCOL, name);
    }
    let response = request.send().await?;
    let said = |name| response.headers().get(name)?.to_str().ok();
    if response.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(NoSocket::Status(response.status()));
    }
    if said(header::SEC_WEBSOCKET_ACCEPT) != Some(&derive_accept_key(key.as_bytes())) {
        return Err(NoSocket::WrongAccept);
    }
    // A browser gives up too if none of those that it offered is chosen.
    let is_chosen = |name: &str| Some(name.trim()) == said(header::SEC_WEBSOCKET_PROTOCOL);
    if let Some(offered) = protocol.filter(|offered| !offered.split(',').any(is_chosen)) {
        return Err(NoSocket::Protocol(offered.to_owned()));
    }
    Ok(wrap(response.upgrade().await?, Role::Client).await)
}

/// For a stream whose handshake is done.
pub async fn wrap<S: AsyncRead + AsyncWrite + Unpin>(stream: S, role: Role) -> WebSocketStream<S> {
    let config = WebSocketConfig::default()
        .max_message_size(Some(MAX_MESSAGE))
        .max_frame_size(Some(MAX_MESSAGE));
    WebSocketStream::from_raw_socket(stream, role, Some(config)).await
}

pub fn is_asked_for(headers: &HeaderMap) -> bool {
    (headers.get(header::UPGRADE))
        .is_some_and(|value| value.as_bytes().eq_ignore_ascii_case(b"websocket"))
}

/// None for a ping, a pong or a close.
pub fn payload(message: &Message) -> Option<&[u8]> {
    match message {
        Message::Text(text) => Some(text.as_bytes()),
        Message::Binary(bytes) => Some(bytes),
        _ => None,
    }
}
