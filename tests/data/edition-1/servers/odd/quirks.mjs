// The quirks that are only data: an extra tool in the list, or another result from `echo`.

const object = { type: "object" };

/** @param {object} fields */
const tool = (fields) => ({ name: "extra", inputSchema: object, ...fields });

/** @param {object} properties */
const taking = (properties) => tool({ inputSchema: { ...object, properties } });

/** @type {Record<string, { name?: string }>} */
export const EXTRA_TOOLS = {
  "nameless-tool": tool({ name: undefined }),
  "no-input-schema": tool({ inputSchema: undefined }),
  "array-output": tool({ outputSchema: { type: "array" } }),
  "duplicate-tool": tool({ name: "echo" }),
  "case-twin": tool({ name: "Echo" }),
  "invalid-schema": taking({ a: { type: "text" } }),
  "tuple-items": taking({ a: { items: [{ type: "string" }] } }),
  "dangling-ref": tool({ outputSchema: { ...object, properties: { a: { $ref: "#/$defs/gone" } } } }),
  "local-ref": tool({
    outputSchema: { ...object, properties: { a: { $ref: "#/$defs/a" } }, $defs: { a: object } },
  }),
  "remote-ref": tool({ outputSchema: { ...object, $ref: process.env.REMOTE_SCHEMA } }),
  "ref-as-data": taking({ $ref: { type: "object", default: { $ref: "elsewhere.json" } } }),
  "bad-header": taking({ a: { type: "number", "x-mcp-header": "A" } }),
  "good-header": taking({ a: { type: "integer", "x-mcp-header": "A" } }),
  "root-combinator": tool({ inputSchema: { ...object, anyOf: [{ required: ["a"] }, { required: ["b"] }] } }),
  "inner-combinator": taking({ a: { anyOf: [{ type: "string" }, { type: "null" }] } }),
  "boolean-schema": taking({ a: true }),
  "closed-object": tool({ inputSchema: { ...object, additionalProperties: false } }),
  "ref-parameter": tool({
    inputSchema: { ...object, properties: { a: { $ref: "#/$defs/a" } }, $defs: { a: object } },
  }),
  // With the prefix `mcp__odd__`, 65 and 64 characters.
  "long-name": tool({ name: "n".repeat(55) }),
  "longest-name": tool({ name: "n".repeat(54) }),
  "spaced-name": tool({ name: "my tool" }),
  "tricky-text": tool({
    name: "extra ${{ nonce }}\n- x",
    description: "Tricky\rscenarios: []\u2028\u0085name: other\n\u0000",
    inputSchema: { ...object, properties: { "a: b": { const: '${{ 1 + 1 }}\n"x"' } }, required: ["a: b"] },
  }),
  bottomless: tool({ _meta: Array.from({ length: 110 }).reduce((inner) => ({ inner }), {}) }),
  "dotted-name": tool({ name: "my.tool-2" }),
};

/** @param {unknown} value */
export const textOf = (value) => [{ type: "text", text: JSON.stringify(value) }];

/** @param {object} value */
export const resultOf = (value) => ({ content: textOf(value), structuredContent: value });

/** @type {Record<string, (text: string) => object>} */
export const ECHOES = {
  "breaks-schema": (text) => resultOf({ text, length: "long" }),
  "extra-field": (text) => resultOf({ text, more: true }),
  "text-only": (text) => ({ content: textOf({ text }) }),
  "no-content": (text) => ({ structuredContent: { text } }),
  "empty-content": (text) => ({ content: [], structuredContent: { text } }),
  "text-differs": (text) => ({ content: textOf({ text: "other" }), structuredContent: { text } }),
  "text-reformatted": (text) => ({
    content: [{ type: "text", text: JSON.stringify({ length: 1, text }, null, 2) }],
    structuredContent: { text, length: 1 },
  }),
};

/**
 * What to send in place of the reply to `echo`.
 * @type {Record<string, (reply: Record<string, unknown>) => unknown[]>}
 */
export const REPLIES = {
  "unknown-id": (reply) => [{ ...reply, id: 9999 }, reply],
  "stringified-id": (reply) => [{ ...reply, id: String(reply.id) }, reply],
  "repeated-id": (reply) => [reply, reply],
  "result-and-error": (reply) => [{ ...reply, error: { code: -32603, message: "also failed" } }],
  "empty-reply": (reply) => [{ jsonrpc: "2.0", id: reply.id }],
  "no-jsonrpc": (reply) => [{ ...reply, jsonrpc: undefined }],
  "extra-member": (reply) => [{ ...reply, took: 3 }],
  batch: (reply) => [[log("batched"), reply]],
  "notifies-first": (reply) => [log("one"), log("two"), reply],
  flood: (reply) => [...Array.from({ length: 10_001 }, () => log("again")), reply],
  oversized: (reply) => [log("x".repeat(17 * 2 ** 20)), reply],
  large: (reply) => [log("x".repeat(16 * 2 ** 20)), reply],
  "pings-first": (reply) => [{ jsonrpc: "2.0", id: reply.id, method: "ping" }, reply],
};

/** @param {string} data */
function log(data) {
  return { jsonrpc: "2.0", method: "notifications/message", params: { level: "info", data } };
}
