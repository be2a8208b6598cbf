// A reload agent's socket with no JVM behind it. It writes its port to `agent.port`.
//
//   node reload-agent.mjs FAULT

import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { createInterface } from "node:readline";

const fault = process.argv[2];
let holder = "";
let paused = false;

/** @param {string} line @returns {string | undefined} */
function answer(line) {
  const [verb, first, second, third] = line.split(" ");
  const [token, owner] = ["request", "owner"].map((key) => line.match(`${key}=(\\S+)`)?.[1]);
  const buildHold = holder ? "named" : "none";
  switch (verb) {
    case "BUILD": {
      const accepted = fault !== "rejects" && (!holder || holder === owner);
      if (accepted) holder = first === "ok" ? "" : (owner ?? "");
      const state = fault === "answers-another" ? "ok" : first;
      return `BUILD_${accepted ? "ACK" : "REJECTED"} ${token} ${state}${owner ? ` owner=${owner}` : ""}`;
    }
    case "DOCTOR":
      if (fault === "silent") return undefined;
      return `DOCTOR_RESULT ${first} ${fault === "malformed" ? "{" : JSON.stringify({ requestId: first, pid: process.pid, buildHold })}`;
    case "VERIFY":
      return `VERIFY_RESULT ${first} ${JSON.stringify({ requestId: first, className: second, expectedSha256: third, status: "not_observed" })}`;
    case "RELOAD":
      if (first !== "status") paused = first === "pause";
      return `RELOAD_STATE ${token} ${first} paused=${paused} pendingClasses=0 pendingActions=0 buildHold=${buildHold}`;
    case "HEALTH":
      return "healthy";
    default:
      return undefined;
  }
}

const server = createServer((socket) => {
  const emit = (/** @type {object} */ event) => socket.write(`${JSON.stringify({ timestamp: new Date().toISOString(), ...event })}\n`);
  emit({ level: "CONNECTED", message: "connected", version: 1, agent: "1.4.0" });
  const lines = createInterface({ input: socket }).on("error", () => {});
  lines.on("line", (line) => {
    const message = answer(line);
    if (message) emit({ level: "INFO", message });
  });
});
server.listen(0, "127.0.0.1", () => {
  writeFileSync("agent.port", `${/** @type {import("node:net").AddressInfo} */ (server.address()).port}\n`);
});
