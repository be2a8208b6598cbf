# A user's own client file. The suite replaces its command.
title: Small agent
program: node
install: install Node.js
version: [--version]
args: [--version]
prompt: ["{prompt}"]
stdio: { env: { SMALL_AGENT_TRANSPORT: stdio } }
