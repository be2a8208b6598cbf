# shellcheck shell=bash
# Published Python servers. Each list gets an environment of its own, since they need different SDKs.

# install_python_servers PINS FOLDER
install_python_servers() {
  python3 -m venv "$2"
  "$2/bin/pip" install --quiet --disable-pip-version-check --no-deps -r "$1"
}

for pins in published older-git; do
  pinned "python-$pins" "$(digest "$ROOT/fixtures/servers/python/$pins.txt")" \
    install_python_servers "$ROOT/fixtures/servers/python/$pins.txt"
done
export MCP_PUBLISHED=$TOOLS/python-published/bin
export MCP_OLDER_GIT=$TOOLS/python-older-git/bin/mcp-server-git
