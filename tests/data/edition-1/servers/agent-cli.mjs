// An agent CLI of the smallest kind: it lists an MCP server's tools, offers them to the model and
// makes the calls that the model asks for. The file `fault` beside it names a way to misbehave.
//
//   node agent-cli.mjs CONFIG PROMPT

import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {Record<string, any>} Message */

const fault = readFileSync(new URL("fault", import.meta.url), "utf8");
const { gateway, server } = JSON.parse(readFileSync(process.argv[2], "utf8"));
if (fault === "never-starts") process.exit(2);
if (fault === "hangs") await sleep(60_000);

const connects = server.disabled ? fault === "ignores-off" : fault !== "never-connects";
const child = connects && server.command ? spawn(server.command, server.args, { stdio: ["pipe", "pipe", "inherit"] }) : undefined;
const lines = child && createInterface({ input: child.stdout })[Symbol.asyncIterator]();
let id = 0;

/** @param {string} url @param {object} body @returns {Promise<Message>} */
async function post(url, body) {
  const headers = { "content-type": "application/json", ...(fault === "has-no-key" ? {} : { authorization: "Bearer dummy" }) };
  return JSON.parse(await (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).text());
}

/** @param {string} method @param {object} params @returns {Promise<Message>} */
async function ask(method, params) {
  const request = { jsonrpc: "2.0", id: ++id, method, params };
  if (!child || !lines) return (await post(server.url, request)).result;
  child.stdin.write(`${JSON.stringify(request)}\n`);
  return JSON.parse((await lines.next()).value ?? process.exit(0)).result;
}

/** @type {Message[]} */
let listed = [];
if (connects) {
  await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "small-agent", version: "1" } });
  if (fault !== "never-lists") listed = (await ask("tools/list", {})).tools;
}
const tools = [
  { name: "think", parameters: { type: "object" } },
  ...(fault === "hides-tools" ? [] : listed).map((tool) => ({ name: `${server.name}_${tool.name}`, parameters: tool.inputSchema })),
].map((tool) => ({ type: "function", function: tool }));

/** @type {object[]} */
const messages = [{ role: "user", content: process.argv[3] }];
for (;;) {
  const path = fault === "posts-elsewhere" ? "/v2/chat" : "/v1/chat/completions";
  const message = (await post(gateway + path, { model: "scripted", tools, messages })).choices?.[0].message;
  if (!message?.tool_calls) break;
  const [call] = message.tool_calls;
  const name = fault === "calls-another" ? "list" : call.function.name.slice(server.name.length + 1);
  const args = fault === "changes-arguments" ? { title: "other" } : JSON.parse(call.function.arguments);
  const result = fault === "never-calls" ? undefined : await ask("tools/call", { name, arguments: args });
  if (fault === "quits-early") break;
  const content = result && fault !== "invents-results" ? result.content[0].text : "all done";
  messages.push(message, { role: "tool", tool_call_id: call.id, content });
}
if (fault === "calls-more") await ask("tools/call", { name: "list", arguments: {} });
child?.stdin.end();
process.exitCode = fault === "exits-badly" ? 4 : 0;
