title: opencode
program: opencode
install: npm install -g opencode-ai
args: [run, --format=json]
prompt: [--, "{prompt}"]
env:
  OPENCODE_CONFIG: "{home}/config.json"
  # Or it reads, and rewrites, any opencode.json above its working folder.
  OPENCODE_DISABLE_PROJECT_CONFIG: "1"
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_MODELS_FETCH: "1"
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1"
  OPENCODE_DISABLE_LSP_DOWNLOAD: "1"
  npm_config_offline: "true"
files:
  config.json:
    model: gateway/scripted
    share: disabled
    provider:
      gateway:
        npm: "@ai-sdk/openai-compatible"
        options: { baseURL: "{gateway}/v1", apiKey: dummy }
        models: { scripted: { tool_call: true } }
stdio:
  files:
    config.json:
      mcp:
        "{server}": { type: local, command: ["{mcp_command}", "{mcp_args}"] }
http:
  files:
    config.json:
      mcp:
        "{server}": { type: remote, url: "{mcp_url}", headers: "{mcp_headers}", oauth: false }
disabled:
  files:
    config.json:
      mcp:
        "{server}": { enabled: false }
