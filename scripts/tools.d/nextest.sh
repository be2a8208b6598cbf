# shellcheck shell=bash
# The test runner, for scripts/test.
pinned nextest 0.9.132 conda cargo-nextest=0.9.132
export PATH=$TOOLS/nextest/bin:$PATH
