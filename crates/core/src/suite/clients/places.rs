//! The values that a client file's placeholders stand for.

use std::collections::BTreeMap;

use serde_json::json;

use super::template::Values;

/// By default all are empty, which is enough to find a misspelt placeholder before a run.
#[derive(Debug, Default)]
pub struct Places {
    pub prompt: String,
    pub prompt_file: String,
    pub artifact_dir: String,
    pub home: String,
    pub marker: String,
    pub gateway: String,
    pub server: String,
    /// Empty for a stdio server.
    pub mcp_url: String,
    pub mcp_headers: BTreeMap<String, String>,
    /// Empty for an HTTP server.
    pub mcp_argv: Vec<String>,
}

impl Places {
    pub fn values(&self) -> Values {
        let (command, args) = self.mcp_argv.split_at(self.mcp_argv.len().min(1));
        Values::from([
            ("prompt", json!(self.prompt)),
            ("prompt_file", json!(self.prompt_file)),
            ("artifact_dir", json!(self.artifact_dir)),
            ("home", json!(self.home)),
            ("marker", json!(self.marker)),
            ("gateway", json!(self.gateway)),
            ("server", json!(self.server)),
            ("mcp_url", json!(self.mcp_url)),
            ("mcp_headers", json!(self.mcp_headers)),
            ("mcp_command", json!(command.concat())),
            ("mcp_args", json!(args)),
        ])
    }

    /// The same facts for a command that replaces the client's own.
    pub fn env(&self) -> BTreeMap<String, String> {
        let variables = [
            ("PROMPT", self.prompt.clone()),
            ("MARKER", self.marker.clone()),
            ("ARTIFACT_DIR", self.artifact_dir.clone()),
            ("GATEWAY_URL", self.gateway.clone()),
            ("MCP_NAME", self.server.clone()),
            ("MCP_URL", self.mcp_url.clone()),
            ("MCP_HEADERS", json!(self.mcp_headers).to_string()),
            ("MCP_COMMAND", json!(self.mcp_argv).to_string()),
        ];
        variables
            .into_iter()
            .map(|(name, value)| (format!("PROOFMARK_{name}"), value))
            .collect()
    }
}
