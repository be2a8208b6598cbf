name: my-server
extends: mcp-contract
vars: { sample: 1 }
fatal: [clean-exit]
