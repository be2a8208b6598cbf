# shellcheck shell=bash
# A second JDK, for the lanes that must find it or must not end up on it. It is not put on PATH.
pinned other-jdk 21.0.10 conda --no-deps openjdk=21.0.10
export OTHER_JDK=$TOOLS/other-jdk/lib/jvm
