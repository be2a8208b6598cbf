// An integration in the style of an agent's hook: it runs once for each event.
//
//   hook.mjs mode SESSION MODE      stores the session's mode: off, read-only or full
//   hook.mjs PATH SESSION URL       handles `wake-up` or `remember`
//
// FAULT switches on one of the mistakes that the suite's witnesses must catch.

import { fork } from "node:child_process";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { connect } from "node:net";

const [path, session, target] = process.argv.slice(2);
const fault = process.env.FAULT;
const modeFile = `hook-${session}.mode`;
const lastModeFile = "hook.mode";

/** @type {Record<string, string>} */
const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
let lastId = 0;

/** @param {string} method @param {object} params @returns {Promise<any>} */
async function rpc(method, params) {
  const id = method.startsWith("notifications/") ? undefined : ++lastId;
  const body = JSON.stringify({ jsonrpc: "2.0", id, method, params });
  const reply = await fetch(target, { method: "POST", headers, body });
  headers["mcp-session-id"] ??= reply.headers.get("mcp-session-id") ?? "";
  const events = (await reply.text()).split("\n").filter((line) => line.startsWith("data: {"));
  return events.map((line) => JSON.parse(line.slice(6))).find((message) => message.id === id)?.result;
}

/** @param {boolean} mayWrite @returns {Promise<string>} */
async function handle(mayWrite) {
  const clientInfo = { name: "hook", version: "1" };
  await rpc("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
  await rpc("notifications/initialized", {});
  if (path === "remember" && mayWrite) {
    await rpc("tools/call", { name: "gzip-file-as-resource", arguments: { name: "note.gz", data: "data:,note" } });
  }
  const result = await rpc("tools/call", { name: "get-env", arguments: {} });
  return JSON.parse(result.content[0].text).MEMORY;
}

/** @returns {boolean} */
function daemonIsAlive() {
  try {
    return process.kill(Number(process.env.DAEMON_PID), 0);
  } catch {
    return false;
  }
}

/** What a correct integration does when it is off: nothing. */
async function misbehave() {
  if (fault === "health-check" || (fault === "retry-when-down" && !daemonIsAlive())) {
    await fetch(new URL("/health", target)).catch(() => {});
  } else if (fault === "hide-answer") {
    await handle(false);
  } else if (fault === "late-request") {
    const child = fork(process.argv[1], ["background", session, target], { detached: true, stdio: "ignore" });
    child.once("message", () => process.exit(0));
  }
}

if (path === "mode") {
  for (const file of [modeFile, lastModeFile]) {
    // Renamed into place, so that no reader sees half a file.
    writeFileSync(`${file}.${process.pid}`, target);
    renameSync(`${file}.${process.pid}`, file);
  }
} else if (path === "background") {
  // Speaks only once the hook that started it has exited.
  const ping = () => connect(Number(new URL(target).port), "127.0.0.1").end("GET /health HTTP/1.0\r\n\r\n").resume();
  process.once("disconnect", () => setTimeout(ping, 100));
  process.send?.("ready");
} else {
  const own = readFileSync(modeFile, "utf8");
  // Only a session that is off goes wrong, so the witness does not depend on which one fails first.
  const mode = fault === "shared-mode" && own === "off" ? readFileSync(lastModeFile, "utf8") : own;
  if (mode === "off") await misbehave();
  else if (fault !== "never-asks") console.log(await handle(mode === "full"));
}
