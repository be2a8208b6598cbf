# shellcheck shell=bash
# Third-party MCP servers, the official conformance suite, and the SDK that the bridge runs on.
needs node

# Our own scripts go beside the packages that they import.
install_mcp_servers() {
  npm_ci "$ROOT/fixtures/servers/npm" "$1"
  cp "$ROOT"/fixtures/servers/npm/*.mjs "$1"
}

pinned mcp-servers "$(digest "$ROOT"/fixtures/servers/npm/{package-lock.json,*.mjs})" install_mcp_servers
export MCP_SERVERS=$TOOLS/mcp-servers/node_modules

pinned mcp-sdk "$(digest "$ROOT/fixtures/sdk-client/package-lock.json")" \
  npm_ci "$ROOT/fixtures/sdk-client"
export MCP_SDK=$TOOLS/mcp-sdk
