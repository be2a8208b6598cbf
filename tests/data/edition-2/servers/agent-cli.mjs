// An agent CLI of the smallest kind: it offers a server's tools to the model, and makes its calls.
//
// It is run as a replaced command, and so finds both in its environment.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [command, ...args] = JSON.parse(String(process.env.PROOFMARK_MCP_COMMAND));
const server = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
const replies = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
let id = 0;

/** @param {string} method @param {object} params */
async function ask(method, params) {
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
  return JSON.parse((await replies.next()).value).result;
}

await ask("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "small-agent", version: "1" } });
const tools = [];
for (const { name, inputSchema } of (await ask("tools/list", {})).tools) {
  tools.push({ type: "function", function: { name: `subject_${name}`, parameters: inputSchema } });
}
/** @type {object[]} */
const messages = [{ role: "user", content: "Go on." }];
for (;;) {
  const headers = { "content-type": "application/json", authorization: "Bearer dummy" };
  const body = JSON.stringify({ model: "scripted", tools, messages });
  const reply = await fetch(`${process.env.PROOFMARK_GATEWAY_URL}/v1/chat/completions`, { method: "POST", headers, body });
  const { message } = JSON.parse(await reply.text()).choices[0];
  const call = message.tool_calls?.[0];
  if (!call) break;
  const result = await ask("tools/call", { name: call.function.name.replace("subject_", ""), arguments: JSON.parse(call.function.arguments) });
  messages.push(message, { role: "tool", tool_call_id: call.id, content: result.content[0].text });
}
server.stdin.end();
