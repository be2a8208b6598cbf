# shellcheck shell=bash
# PROOFMARK_MAVEN picks another version, as scripts/observe-builds does.
maven=${PROOFMARK_MAVEN:-3.9.16}
pinned "maven-$maven" "$maven" conda --no-deps "maven=$maven"
export PATH=$TOOLS/maven-$maven/bin:$PATH
# A home variable comes before PATH, and CI images set one.
unset MAVEN_HOME
# Builds keep their downloads with the tools, not in the developer's own cache.
export PROOFMARK_CACHE=${PROOFMARK_CACHE:-$TOOLS/cache}
