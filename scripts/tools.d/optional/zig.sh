# shellcheck shell=bash
# Zig, as a C compiler and linker that can aim at an old glibc, for scripts/ci/build.
zig_pins=(cargo-zigbuild==0.24.1 ziglang==0.15.2)
pinned zig "${zig_pins[*]}" venv "${zig_pins[@]}"
export PATH=$TOOLS/zig/bin:$PATH
