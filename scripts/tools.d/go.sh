# shellcheck shell=bash
# Go, and our small server on the official Go MCP SDK.
pinned go 1.26.3 conda go-nocgo=1.26.3
export PATH=$TOOLS/go/bin:$PATH GOTOOLCHAIN=local CGO_ENABLED=0
unset GOROOT

go_source=$ROOT/fixtures/servers/go
build_go_server() { go build -C "$go_source" -buildvcs=false -o "$1/greeter"; }

pinned go-server "$(digest "$go_source/go.sum" "$go_source/main.go")" build_go_server
export MCP_GO=$TOOLS/go-server/greeter
