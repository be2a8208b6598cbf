name: other-toolchain
description: Maven runs on another JDK than the lane's.
vars: { jdk: "" }
requires: { java: ">=17", maven: ">=3.8" }
waive: { other-toolchain: the project pins its own }
scenarios:
  - name: validates
    steps:
      - write: { path: pom.xml, text: "<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version></project>" }
      - build: { tool: maven, args: [--offline, --quiet, validate], wrapper: [env, "JAVA_HOME=${{ vars.jdk }}"] }
