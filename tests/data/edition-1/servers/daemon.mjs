// A small daemon. It answers HTTP, and each line of its input. It announces its port in its log, in
// `daemon.port` and in `daemon.json`.
//
//   node daemon.mjs [PORT]

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

let boot = randomUUID();
let calls = 0;
let stored = "";

function die() {
  console.error("out of luck");
  process.exit(9);
}

/** @type {Record<string, (response: import("node:http").ServerResponse, body: string, headers: object) => unknown>} */
const routes = {
  "/state": (response) => response.end(JSON.stringify({ pid: process.pid, boot, calls: ++calls, stored })),
  "/echo": (response, body, headers) => response.setHeader("x-echo", "yes").end(JSON.stringify({ body, headers })),
  "/store": (response, body) => response.end(JSON.stringify({ status: "stored", stored: (stored = body) })),
  "/drop": (response) => response.end(JSON.stringify({ status: "stored" })),
  "/reboot": (response) => response.end((boot = randomUUID())),
  "/login": (response) => response.end(JSON.stringify({ token: `issued-${boot}` })),
  "/moved": (response) => response.writeHead(302, { location: "/state" }).end(),
  "/events": (response) => response.writeHead(200, { "content-type": "text/event-stream" }).end("data: one\n\ndata: two\n\n"),
  "/utf-16": (response) => response.setHeader("content-type", "text/plain; charset=utf-16le").end(Buffer.from("ab", "utf16le")),
  "/latin-1": (response) => response.setHeader("content-type", "text/plain; charset=iso-8859-1").end(Buffer.from("café", "latin1")),
  "/big-number": (response) => response.end('{"id": 36893488147419103233}'),
  "/huge": (response) => response.end(Buffer.alloc(41 * 2 ** 20, "x")),
  "/leak": (response) => {
    spawn("sleep", ["60"], { stdio: "ignore", detached: true }).unref();
    response.end();
  },
  "/hang": () => {},
  "/die": die,
};

const server = createServer(async (request, response) => {
  const route = routes[String(request.url)];
  if (route) route(response, await text(request), request.headers);
  else response.writeHead(404).end("nothing here");
});
server.listen(Number(process.argv[2] ?? 0), "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  writeFileSync("daemon.port", `${port}\n`);
  writeFileSync("daemon.json", JSON.stringify({ http: { address: `127.0.0.1:${port}` } }));
  console.error("warming up");
  console.log(`listening on ${port}`);
});
createInterface({ input: process.stdin }).on("line", (line) => {
  if (line === "quit") die();
  console.log(`noise\n${JSON.stringify({ heard: line })}`);
});
