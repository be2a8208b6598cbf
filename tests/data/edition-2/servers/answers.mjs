// What the small MCP server says, whatever its transport.

/** @typedef {Record<string, any>} Message */

/** @param {string} flag */
export const has = (flag) => process.argv.includes(flag);

const serverInfo = { name: "small", version: "1" };
const tools = [
  { name: "list", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } },
  { name: "greet", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } },
  {
    name: "wipe",
    inputSchema: { type: "object", properties: { folder: { type: "string" } }, required: ["folder"] },
    annotations: { destructiveHint: true },
  },
];
const saying = (/** @type {string} */ text) => ({ content: [{ type: "text", text }] });
/** @type {Message} */
const CALLS = { list: saying("[]"), greet: saying("hello"), wipe: { ...saying("wiped"), isError: true } };

/** @param {string} method @param {Message} params */
function plain(method, params) {
  if (method === "initialize") return { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo };
  if (method === "ping") return {};
  if (method === "tools/list") return { tools };
  return method === "tools/call" ? CALLS[params.name] : undefined;
}

/** Revision 2026-07-28, in which each call is a task that goes on to fail. @param {string} method */
function tasked(method) {
  const whole = { resultType: "complete", ttlMs: 0, cacheScope: "private" };
  const time = "2026-01-01T00:00:00Z";
  const task = { taskId: "1", createdAt: time, lastUpdatedAt: time, ttlMs: null };
  if (method === "tools/list") return { ...whole, tools };
  if (method === "tools/call") return { ...task, resultType: "task", status: "working" };
  if (method === "tasks/get") return { ...task, resultType: "complete", status: "failed", error: { code: -32603, message: "lost" } };
  if (method !== "server/discover") return undefined;
  const capabilities = { tools: {}, extensions: { "io.modelcontextprotocol/tasks": {} } };
  return { ...whole, supportedVersions: ["2026-07-28"], capabilities, _meta: { "io.modelcontextprotocol/serverInfo": serverInfo } };
}

/** Undefined for a notification. @param {Message} message */
export function answer({ id, method, params = {} }) {
  if (id === undefined) return undefined;
  const result = has("tasks") ? tasked(method) : plain(method, params);
  const error = { code: method === "tools/call" ? -32602 : -32601, message: "unknown" };
  return JSON.stringify({ jsonrpc: "2.0", id, ...(result ? { result } : { error }) });
}
