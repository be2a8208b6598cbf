# shellcheck shell=bash
# Meson, pnpm and Yarn, for the tests of `init --build`.
needs node native-builds
pinned meson 1.13.1 venv meson==1.13.1
pinned package-managers "pnpm 10.33.0, yarn 1.22.22" conda --no-deps pnpm=10.33.0 yarn=1.22.22
# Not on PATH, where Meson's Python would hide another.
export MORE_BUILDS=$TOOLS/meson/bin:$TOOLS/package-managers/bin
