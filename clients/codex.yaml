title: Codex CLI
program: codex
install: npm install -g @openai/codex
args: [exec, --skip-git-repo-check, --strict-config, --json]
prompt: [--, "{prompt}"]
env:
  CODEX_HOME: "{home}/.codex"
  GATEWAY_KEY: dummy
files:
  .codex/config.toml:
    # The model's name selects how Codex offers tools. An unknown one gets them all, in namespaces.
    model: scripted
    model_provider: gateway
    check_for_update_on_startup: false
    analytics: { enabled: false }
    features: { plugins: false }
    model_providers:
      gateway: { name: gateway, base_url: "{gateway}/v1", env_key: GATEWAY_KEY, wire_api: responses }
    mcp_servers:
      # Without `required`, Codex leaves out a server that is slow to start.
      "{server}": { required: true, startup_timeout_sec: 60, default_tools_approval_mode: approve }
stdio:
  files:
    .codex/config.toml:
      mcp_servers:
        "{server}": { command: "{mcp_command}", args: ["{mcp_args}"] }
http:
  files:
    .codex/config.toml:
      mcp_servers:
        "{server}": { url: "{mcp_url}", http_headers: "{mcp_headers}" }
disabled:
  files:
    .codex/config.toml:
      mcp_servers:
        "{server}": { enabled: false }
