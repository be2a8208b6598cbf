# A user's own client file. The suite copies the program to the actor's artifact folder.
title: Small agent
program: node
install: install Node.js
version: [--version]
args: ["{artifact_dir}/agent-cli.mjs", "{home}/agent.json"]
prompt: ["{prompt}"]
env: { SMALL_AGENT_KEY: dummy }
files:
  agent.json: { gateway: "{gateway}", server: { name: "{server}" } }
stdio:
  files:
    agent.json: { server: { command: "{mcp_command}", args: "{mcp_args}" } }
http:
  files:
    agent.json: { server: { url: "{mcp_url}" } }
disabled:
  files:
    agent.json: { server: { disabled: true } }
