# shellcheck shell=bash
# The official Python MCP SDK, ruff and mypy, in a virtual environment of the system's Python 3.11+.
python_pins=$ROOT/fixtures/servers/python/requirements.txt

install_python() {
  python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --no-deps -r "$python_pins"
}

pinned python "$(digest "$python_pins")" install_python
export MCP_PYTHON=$TOOLS/python/bin/python
# A version manager's `python3` is a script that takes longer to start than Python does.
export PATH=$TOOLS/python/bin:$PATH
