# shellcheck shell=bash
# maturin, wheel and npm, for packaging/repack.
needs node
packager_pins=(maturin==1.17.1 wheel==0.48.0 packaging==26.0)
pinned packagers "${packager_pins[*]}" venv "${packager_pins[@]}"
# Not on PATH, where its Python would hide another.
export PACKAGERS=$TOOLS/packagers/bin
