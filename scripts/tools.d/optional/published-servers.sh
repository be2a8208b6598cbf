# shellcheck shell=bash
# Published MCP servers, for scripts/observe-servers. No install script of theirs is run.
needs node python go

published_npm=(
  @modelcontextprotocol/server-github@2025.4.8
  @modelcontextprotocol/server-sequential-thinking@2026.8.31
  @notionhq/notion-mcp-server@2.5.2
  @playwright/mcp@0.0.86
  @upstash/context7-mcp@4.7.1
  chrome-devtools-mcp@1.13.0
  firecrawl-mcp@3.26.0
  tavily-mcp@0.2.22
)
install_published_npm() {
  npm install --prefix "$1" --before 2026-12-29 --ignore-scripts --no-audit --no-fund --silent "${published_npm[@]}"
}
pinned published-npm "${published_npm[*]}" install_published_npm

# Each has its own environment, since they want different releases of the SDK.
install_published_python() {
  python3 -m venv "$2"
  "$2/bin/pip" install --quiet --disable-pip-version-check "$1"
}
for package in mcp-server-git==2026.10.19 mcp-server-time==2026.10.19 mcp-server-fetch==2026.10.24 \
  awslabs.aws-documentation-mcp-server==1.2.3; do
  pinned "published-${package%==*}" "$package" install_published_python "$package"
done

install_gopls() { GOBIN=$1 go install golang.org/x/tools/gopls@v0.21.1; }
pinned published-gopls 0.21.1 install_gopls
