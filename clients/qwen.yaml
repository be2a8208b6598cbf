title: Qwen Code
program: qwen
install: npm install -g @qwen-code/qwen-code
args: [--auth-type=openai, --output-format=stream-json]
prompt: ["--prompt={prompt}"]
env:
  OPENAI_BASE_URL: "{gateway}/v1"
  OPENAI_API_KEY: dummy
  OPENAI_MODEL: scripted
files:
  # Qwen Code loads the nearest .env above its working folder. This one ends the search.
  project/.env: ""
  .qwen/settings.json:
    privacy: { usageStatisticsEnabled: false }
    general: { enableAutoUpdate: false }
    memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false }
    mcpServers:
      "{server}": { trust: true, alwaysLoadTools: true }
stdio:
  files:
    .qwen/settings.json:
      mcpServers:
        "{server}": { command: "{mcp_command}", args: ["{mcp_args}"] }
http:
  files:
    .qwen/settings.json:
      mcpServers:
        "{server}": { httpUrl: "{mcp_url}", headers: "{mcp_headers}" }
disabled:
  files:
    .qwen/settings.json:
      mcp: { excluded: ["{server}"] }
