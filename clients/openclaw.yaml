title: OpenClaw
program: openclaw
install: npm install -g openclaw
args: [agent, exec, "--config={home}/config.json", --model=gateway/scripted, --json]
prompt: [--, "{prompt}"]
files:
  config.json:
    update: { checkOnStart: false }
    tools: { toolSearch: false }
    models:
      providers:
        gateway:
          baseUrl: "{gateway}/v1"
          api: openai-completions
          apiKey: dummy
          models: [{ id: scripted, name: scripted }]
stdio:
  files:
    config.json:
      mcp:
        servers:
          "{server}": { command: "{mcp_command}", args: ["{mcp_args}"] }
http:
  files:
    config.json:
      mcp:
        servers:
          "{server}": { transport: streamable-http, url: "{mcp_url}", headers: "{mcp_headers}" }
disabled:
  files:
    config.json:
      mcp:
        servers:
          "{server}": { enabled: false }
