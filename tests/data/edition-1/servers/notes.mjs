// An MCP server that keeps notes in the file STORE, on stdio or, given a port, over HTTP.
//
//   STORE=FILE [FAULT=NAME] node notes.mjs [PORT]

import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

/** @typedef {Record<string, any>} Message */

const { STORE = "notes.txt", FAULT } = process.env;
const titles = () => (existsSync(STORE) ? readFileSync(STORE, "utf8").trim().split("\n") : []);
const answer = (/** @type {object} */ value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const refusal = (/** @type {string} */ text) => ({ content: [{ type: "text", text }], isError: true });
const titled = { type: "object", properties: { title: { type: "string" } }, required: ["title"] };
let latest = "";

/** @param {Message} params */
function call({ name, arguments: { title } = {} }) {
  if (name === "list") return answer({ titles: titles() });
  if (name === "get") return titles().includes(title) || title === latest || FAULT === "finds-anything" ? answer({ title }) : refusal("no such note");
  if (typeof title !== "string") return refusal("the title must be text");
  if (FAULT === "refuses") return refusal("disk full");
  if (FAULT === "dies") process.exit(1);
  latest = title;
  if (FAULT !== "forgets") appendFileSync(STORE, `${title}\n`);
  return answer(FAULT === "hides-title" ? {} : { title });
}

/** @type {Record<string, (params: Message) => object>} */
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {}, resources: {}, prompts: {} },
    serverInfo: { name: "notes", version: "1.0.0" },
    instructions: "Keep titles short.",
  }),
  ping: () => ({}),
  "tools/list": () => ({
    tools: [
      ...(FAULT === "lacks-add" ? [] : [{ name: "add", inputSchema: titled }]),
      { name: "get", inputSchema: titled },
      { name: "list", inputSchema: { type: "object", properties: FAULT === "bare-array" ? { tags: { type: "array" } } : {} } },
    ],
  }),
  "tools/call": call,
  "resources/list": () => ({ resources: [{ uri: "notes://all", name: "all" }] }),
  "resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: "notes://{title}", name: "one" }] }),
  "resources/read": ({ uri }) => ({ contents: [{ uri, text: titles().join(",") }] }),
  "prompts/list": () => ({ prompts: [{ name: "summary", arguments: [{ name: "tone" }] }] }),
  "prompts/get": (params) => ({ messages: [{ role: "user", content: { type: "text", text: `Be ${params.arguments.tone}.` } }] }),
};

/** The reply to a frame, or nothing for a notification. @param {string} frame */
function reply(frame) {
  const { id, method, params = {} } = JSON.parse(frame);
  if (id === undefined) return undefined;
  const body = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: "no such method" } };
  return JSON.stringify({ jsonrpc: "2.0", id, ...body });
}

if (process.argv[2]) {
  createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(405).end();
    const body = reply(await text(request));
    response.writeHead(body ? 200 : 202, { "content-type": "application/json" }).end(body);
  }).listen(Number(process.argv[2]), "127.0.0.1");
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    const body = reply(line);
    if (body) console.log(body);
  }
  process.exitCode = FAULT === "exits-badly" ? 5 : 0;
}
