//! The `http` action.

use super::http::{describe, headers, unanswered, url};
use super::{Drivers, Perform, Terms};
use crate::journal::replies::http::Response;
use crate::journal::{Fault, MAX_MESSAGE};
use crate::suite::actions::http::{Http, HttpAction};
use reqwest::Method;
use reqwest::header::CONTENT_TYPE;

impl Perform for HttpAction {
    async fn perform(drivers: &Drivers, request: Http, _: Terms<'_>) -> Result<Response, Fault> {
        let is_typed =
            (request.headers.keys()).any(|name| name.eq_ignore_ascii_case("content-type"));
        let is_json = request.json.is_some();
        let body = match (request.json, request.body) {
            (Some(_), Some(_)) => return Err(Fault::invalid("give `json` or `body`, not both")),
            (Some(json), None) => Some(json.to_string()),
            (None, body) => body.map(|body| body.0),
        };
        let method = match request.method {
            Some(name) => Method::from_bytes(name.to_uppercase().as_bytes())
                .map_err(|_| Fault::invalid(format!("`{name}` is not an HTTP method")))?,
            None if body.is_some() => Method::POST,
            None => Method::GET,
        };
        let client = drivers.host.http_over(request.unix.as_deref())?;
        let mut builder = client.request(method, url(&request.url)?);
        for (name, value) in &request.headers {
            builder = builder.header(name, &**value);
        }
        if is_json && !is_typed {
            builder = builder.header(CONTENT_TYPE, "application/json");
        }
        if let Some(body) = body {
            builder = builder.body(body);
        }
        let address = Some(&*request.url);
        let mut response = (builder.send().await).map_err(|error| unanswered(error, address))?;
        let (mut bytes, broke) = (Vec::new(), |error| Fault::broke(describe(error, address)));
        while let Some(chunk) = response.chunk().await.map_err(broke)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > MAX_MESSAGE {
                let message = format!("the reply is longer than {} MiB", MAX_MESSAGE >> 20);
                return Err(Fault::broke(message));
            }
        }
        Ok(Response {
            status: response.status().as_u16(),
            headers: headers(response.headers()),
            text: String::from_utf8_lossy(&bytes).into_owned(),
        })
    }
}
