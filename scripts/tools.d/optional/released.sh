# shellcheck shell=bash
# The latest release, built from this repository's history, for the benchmark to race against.
build_release() {
  mkdir -p "$2/source"
  git -C "$ROOT" archive "$1" | tar -x -C "$2/source"
  cargo install --quiet --locked --path "$2/source" --root "$2" --target-dir "$2/source/target"
  rm -rf "$2/source"
}
pinned released f176384 build_release f176384
export RELEASED=$TOOLS/released/bin/proofmark
