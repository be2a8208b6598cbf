title: Droid
program: droid
install: npm install -g droid
args: [exec, --model=custom:scripted-0, --output-format=stream-json, --auto=high]
prompt: [--, "{prompt}"]
env:
  # Not in `droid --help`: look for it again after each upgrade.
  FACTORY_AIRGAP_ENABLED: "true"
  FACTORY_DROID_AUTO_UPDATE_ENABLED: "false"
files:
  .factory/settings.json:
    # By default Droid starts without waiting for its servers.
    blockOnMcpLoad: true
    customModels:
      - model: scripted
        displayName: scripted
        baseUrl: "{gateway}/v1"
        apiKey: dummy
        provider: generic-chat-completion-api
stdio:
  files:
    .factory/mcp.json:
      mcpServers:
        "{server}": { type: stdio, command: "{mcp_command}", args: ["{mcp_args}"] }
http:
  files:
    .factory/mcp.json:
      mcpServers:
        "{server}": { type: http, url: "{mcp_url}", headers: "{mcp_headers}" }
disabled:
  files:
    .factory/mcp.json:
      mcpServers:
        "{server}": { disabled: true }
