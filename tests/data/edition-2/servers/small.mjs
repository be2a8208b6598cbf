// The small MCP server on stdio.
//
//   node small.mjs [tasks] [exits-badly]

import { createInterface } from "node:readline";
import { answer, has } from "./answers.mjs";

for await (const line of createInterface({ input: process.stdin })) {
  const reply = /^\{.*\}$/.test(line) && answer(JSON.parse(line));
  if (reply) console.log(reply);
}
if (has("exits-badly")) process.exitCode = 3;
