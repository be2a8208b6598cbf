title: Claude Code
program: claude
install: npm install -g @anthropic-ai/claude-code
args:
  - --print
  - --model=claude-sonnet-4-5
  - --output-format=stream-json
  - --verbose
  - --mcp-config={home}/mcp.json
  - --strict-mcp-config
  - --setting-sources=user
  # Unlike --dangerously-skip-permissions, this approves our server alone, and works as root.
  - --allowedTools=mcp__{server}
prompt: [--, "{prompt}"]
env:
  ANTHROPIC_BASE_URL: "{gateway}"
  ANTHROPIC_API_KEY: dummy
  # So that every tool is offered, and one that the provider would refuse fails the lane.
  ENABLE_TOOL_SEARCH: "false"
  CLAUDE_CONFIG_DIR: "{home}/.claude"
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: "1"
stdio:
  files:
    mcp.json:
      mcpServers:
        "{server}": { type: stdio, command: "{mcp_command}", args: ["{mcp_args}"] }
http:
  files:
    mcp.json:
      mcpServers:
        "{server}": { type: http, url: "{mcp_url}", headers: "{mcp_headers}" }
disabled:
  files:
    .claude/settings.json:
      deniedMcpServers: [{ serverName: "{server}" }]
