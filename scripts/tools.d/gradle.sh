# shellcheck shell=bash
# PROOFMARK_GRADLE picks another version, as scripts/observe-builds does.
gradle=${PROOFMARK_GRADLE:-8.10.2}
pinned "gradle-$gradle" "$gradle" conda --no-deps "gradle=$gradle"
export PATH=$TOOLS/gradle-$gradle/bin:$PATH
# A home variable comes before PATH, and CI images set one.
unset GRADLE_HOME
export PROOFMARK_CACHE=${PROOFMARK_CACHE:-$TOOLS/cache}
