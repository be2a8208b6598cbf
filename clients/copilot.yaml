title: GitHub Copilot CLI
program: copilot
install: npm install -g @github/copilot
args: [--output-format=json, "--allow-tool={server}"]
prompt: ["--prompt={prompt}"]
env:
  COPILOT_PROVIDER_BASE_URL: "{gateway}/v1"
  COPILOT_PROVIDER_TYPE: openai
  COPILOT_PROVIDER_API_KEY: dummy
  COPILOT_MODEL: scripted
  COPILOT_OFFLINE: "true"
  COPILOT_AUTO_UPDATE: "false"
stdio:
  files:
    .copilot/mcp-config.json:
      mcpServers:
        "{server}": { type: local, command: "{mcp_command}", args: ["{mcp_args}"], tools: ["*"] }
http:
  files:
    .copilot/mcp-config.json:
      mcpServers:
        "{server}": { type: http, url: "{mcp_url}", headers: "{mcp_headers}", tools: ["*"] }
disabled:
  args: ["--disable-mcp-server={server}"]
