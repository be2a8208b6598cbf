description: Its `fatal` switches off the one that `--set` gives.
extends: mcp-contract
fatal: [ignores-eof]
