# shellcheck shell=bash
# The Gradle lane of build-safety with its daemon, against the same lane with daemon=false.
# Needs Gradle on PATH; PROOFMARK names the binary.
set -euo pipefail
proofmark=${PROOFMARK:-target/release/proofmark}
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

# seconds DAEMON: runs the lane, which must pass.
seconds() {
  local TIMEFORMAT=%R
  { time "$proofmark" run build-safety --lane gradle --require gradle --out "$out" \
    --set "daemon=$1" >"$out/log" 2>&1; } 2>&1 || {
    cat "$out/log" >&2
    return 1
  }
}

seconds true >/dev/null # Fills the cache, so that neither side pays for it.
warm=$(seconds true)
cold=$(seconds false)
awk -v warm="${warm/,/.}" -v cold="${cold/,/.}" 'BEGIN {
  printf "| the Gradle lane, against daemon=false | %.1f s | %.1f s | %.2f times the time |\n",
    warm, cold, warm / cold
}'
