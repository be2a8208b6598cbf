title: Gemini CLI
program: gemini
install: npm install -g @google/gemini-cli
# With no model named, a routing request comes first and wants an answer in JSON.
args: [--output-format=stream-json, --model=gemini-2.5-flash]
prompt: ["--prompt={prompt}"]
env:
  GEMINI_API_KEY: dummy
  GOOGLE_GEMINI_BASE_URL: "{gateway}"
  GEMINI_CLI_TRUST_WORKSPACE: "true"
files:
  # Gemini CLI loads the nearest .env above its working folder. This one ends the search.
  project/.env: ""
  .gemini/settings.json:
    security: { auth: { selectedType: gemini-api-key } }
    privacy: { usageStatisticsEnabled: false }
    telemetry: { enabled: false }
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false }
    mcpServers:
      # The tools of a server that is not trusted are not offered at all.
      "{server}": { trust: true }
stdio:
  files:
    .gemini/settings.json:
      mcpServers:
        "{server}": { command: "{mcp_command}", args: ["{mcp_args}"] }
http:
  files:
    .gemini/settings.json:
      mcpServers:
        "{server}": { type: http, url: "{mcp_url}", headers: "{mcp_headers}" }
disabled:
  files:
    .gemini/settings.json:
      mcp: { excluded: ["{server}"] }
