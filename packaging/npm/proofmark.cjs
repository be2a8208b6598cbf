#!/usr/bin/env node
// The `proofmark` command of the npm package: it hands over to this platform's binary.
"use strict";
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const { constants } = require("node:os");
const path = require("node:path");

const isWindows = process.platform === "win32";

/**
 * @param {string} reason
 * @returns {never}
 */
function couldNotRun(reason) {
  fs.writeSync(2, `error: ${reason}\n`);
  process.exit(3);
}

/**
 * @param {string} file
 * @returns {{ version: string, optionalDependencies: Record<string, string> }}
 */
const readManifest = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

/** @returns {string} */
function findBinary() {
  const own = readManifest(path.join(__dirname, "../package.json"));
  const platform = `${process.platform}-${process.arch}`;
  const name = `proofmark-${platform}`;
  let manifest;
  try {
    manifest = require.resolve(`${name}/package.json`);
  } catch {
    const source = own.optionalDependencies[name];
    couldNotRun(
      source
        ? `the package ${name}, which holds Proofmark's binary, is not installed.\n` +
            `Install again with optional dependencies, or add it from ${source}` +
            (process.platform === "linux" ? "\nIt needs glibc: on musl, build from source." : "")
        : `Proofmark has no binary for ${platform}; build it from source`,
    );
  }
  const { version } = readManifest(manifest);
  if (version !== own.version) {
    couldNotRun(`proofmark is version ${own.version}, but ${name} is ${version}; install again`);
  }
  return path.join(path.dirname(manifest), "bin", isWindows ? "proofmark.exe" : "proofmark");
}

/**
 * Runs the binary as a child, passes signals on to it, and ends as it ended.
 * @param {string} binary
 * @param {string[]} args
 */
function supervise(binary, args) {
  /** @type {NodeJS.Signals[]} */
  const signals = ["SIGINT", "SIGTERM", "SIGHUP", isWindows ? "SIGBREAK" : "SIGQUIT"];
  for (const signal of signals) {
    // A Windows console tells the child itself, and `kill` would end it before it has cleaned up.
    process.on(signal, () => isWindows || child.kill(signal));
  }
  const child = spawn(binary, args, { stdio: "inherit" });
  child.on("error", (error) => couldNotRun(`cannot start ${binary}: ${error.message}`));
  child.on("exit", (code, signal) => {
    if (signal === null) process.exit(code);
    // The status is for a signal that Node.js ignores.
    process.exitCode = 128 + constants.signals[signal];
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
}

const binary = findBinary();
const args = process.argv.slice(2);
try {
  // A failed `execve` aborts Node.js, with no useful message.
  fs.accessSync(binary, fs.constants.X_OK);
} catch (error) {
  couldNotRun(`cannot start ${binary}: ${/** @type {Error} */ (error).message}`);
}
// From Node.js 22.15, the binary can take this process's place, so that even SIGKILL reaches it.
if (process.execve && !isWindows) process.execve(binary, [binary, ...args], process.env);
else supervise(binary, args);
