// The odd server on stdio.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { encode, parse, Session } from "./session.mjs";

/** @param {import("./session.mjs").Config} config */
export async function serveStdio(config) {
  const { quirks } = config;
  const session = new Session(config);
  /** @type {import("./session.mjs").Send} */
  const send = (frame) => {
    const bytes = encode(JSON.stringify(frame) + (quirks.has("crlf") ? "\r\n" : "\n"), quirks);
    if (quirks.has("chatter")) console.error(`sending ${"x".repeat(100_000)}`);
    if (!quirks.has("dribble")) process.stdout.write(bytes);
    else for (const byte of bytes) process.stdout.write(Buffer.of(byte));
  };
  session.announce = send;

  if (quirks.has("banner")) console.log("Server started");
  if (quirks.has("json-log")) console.log(JSON.stringify({ level: 30, msg: "started" }));
  if (quirks.has("blank-line")) console.log();
  if (quirks.has("slow-start")) await sleep(1000);
  if (quirks.has("leaks-child")) {
    spawn(process.execPath, ["-e", "setTimeout(() => {}, 60000)"], { stdio: "ignore" }).unref();
  }

  for await (const line of createInterface({ input: process.stdin })) {
    const { message, error } = parse(line);
    if (message) void session.handle(message, send);
    else if (quirks.has("dies-on-junk")) process.exit(1);
    else if (!quirks.has("ignores-junk")) send(error);
  }

  if (quirks.has("farewell")) console.log("Goodbye");
  if (quirks.has("half-line")) process.stdout.write("Goodbye");
  if (quirks.has("exits-badly")) process.exitCode = 3;
}
