// The odd server over HTTP: Streamable at /mcp, HTTP+SSE at /sse.

import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { encode, MODERN, parse, Session } from "./session.mjs";

/** @typedef {import("./session.mjs").Message} Message */

/** @param {import("./session.mjs").Config} config @param {number} port */
export function serveHttp(config, port) {
  const { quirks } = config;
  const stateless = new Session(config);
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** Frames kept for a client that resumes, by event id. @type {Map<string, unknown[]>} */
  const held = new Map();
  let expired = false;

  /** @param {http.ServerResponse} response @returns {import("./session.mjs").Send} */
  function stream(response) {
    response.writeHead(200, { "content-type": "text/event-stream; charset=utf-8" });
    response.flushHeaders();
    return (frame) => {
      if (!quirks.has("ragged-events")) {
        return void response.write(encode(`data: ${JSON.stringify(frame)}\n\n`, quirks));
      }
      const data = JSON.stringify(frame, null, 1).replaceAll("\n", "\r\ndata:");
      const events = `: hello\n\ndata:\n\nevent: other\ndata: x\n\nevent: message\rdata: ${data}\r\n\r\n`;
      for (const byte of Buffer.from(events)) response.write(Buffer.of(byte));
    };
  }

  /** @param {http.ServerResponse} response @param {number} status @param {unknown} body */
  function json(response, status, body) {
    const type = quirks.has("plain-text") ? "text/plain" : "Application/JSON; charset=utf-8";
    response.writeHead(status, { "content-type": type }).end(encode(JSON.stringify(body), quirks));
  }

  /** @param {http.IncomingMessage} request @param {http.ServerResponse} response */
  async function post(request, response) {
    const { message, error } = parse(await text(request));
    if (!message) return json(response, 400, error);
    const modern = request.headers["mcp-protocol-version"] === MODERN && config.revisions.includes(MODERN);
    let id = String(request.headers["mcp-session-id"]);
    if (message.method === "initialize") {
      id = randomUUID();
      sessions.set(id, new Session(config));
      response.setHeader("mcp-session-id", id);
    }
    const echoing = message.params?.name === "echo";
    if (echoing && quirks.has("expires") && !expired) expired = sessions.delete(id);
    const session = modern ? stateless : sessions.get(id);
    if (!session) return void response.writeHead(id === "undefined" ? 400 : 404).end("no such session");
    if (modern && request.headers["mcp-method"] !== message.method) {
      return json(response, 400, { jsonrpc: "2.0", id: message.id, error: { code: -32020, message: "Mcp-Method" } });
    }
    if (message.id === undefined || message.method === undefined) {
      await session.handle(message, () => {});
      return void response.writeHead(quirks.has("ok-notifications") ? 200 : 202).end();
    }
    if (quirks.has("json")) {
      // A JSON body has room for one frame.
      return session.handle(message, (frame) => response.headersSent || json(response, 200, frame));
    }
    if (modern) response.on("close", () => session.cancel(message.id));
    let send = stream(response);
    if (echoing && quirks.has("drops-stream")) return void response.end();
    if (echoing && quirks.has("junk-event")) response.write("data: [DONE]\n\n");
    if (echoing && quirks.has("resumes")) {
      /** @type {unknown[]} */
      const frames = [];
      held.set(`held-${message.id}`, frames);
      send = (frame) => frames.push(frame);
      response.write(`id: held-${message.id}\nretry: 20\ndata:\n\n`);
    }
    await session.handle(message, send);
    response.end();
  }

  /** @param {http.IncomingMessage} request @param {http.ServerResponse} response */
  function streamable(request, response) {
    if (request.method === "POST") return void post(request, response);
    const id = String(request.headers["mcp-session-id"]);
    const session = sessions.get(id);
    if (!session || quirks.has("post-only")) return void response.writeHead(405).end();
    if (request.method === "DELETE") {
      console.log("session ended");
      sessions.delete(id);
      return void response.end();
    }
    const frames = held.get(String(request.headers["last-event-id"]));
    const send = stream(response);
    if (!frames) return void (session.announce = send);
    frames.forEach(send);
    response.end();
  }

  /** @param {http.IncomingMessage} request @param {http.ServerResponse} response */
  async function route(request, response) {
    const [, path, id] = String(request.url).split("/");
    const token = process.env.ODD_TOKEN;
    if (token && request.headers.authorization !== `Bearer ${token}`) {
      response.writeHead(401).end("who are you?");
    } else if (path === "mcp") {
      streamable(request, response);
    } else if (path === "moved" || path === "found") {
      response.writeHead(path === "moved" ? 307 : 302, { location: process.env.MOVED_TO ?? "/mcp" }).end();
    } else if (path === "sse" && request.method === "GET") {
      const [session, own] = [new Session(config), randomUUID()];
      sessions.set(own, session);
      session.announce = stream(response);
      response.write(`event: endpoint\ndata: ${process.env.MOVED_TO ?? ""}/messages/${own}\n\n`);
    } else if (path === "messages") {
      const [session, { message, error }] = [sessions.get(id), parse(await text(request))];
      if (!session || !message) return json(response, 400, error);
      response.writeHead(202).end("Accepted");
      await session.handle(message, session.announce);
    } else {
      response.writeHead(404).end("nothing here");
    }
  }

  const { ODD_KEY, ODD_CERT } = process.env;
  const tls = ODD_KEY && ODD_CERT && { key: readFileSync(ODD_KEY), cert: readFileSync(ODD_CERT) };
  const server = tls ? https.createServer(tls, route) : http.createServer(route);
  server.listen(port, "127.0.0.1", () => {
    console.log(`listening on ${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`);
  });
}
