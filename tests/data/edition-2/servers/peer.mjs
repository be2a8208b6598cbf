// The other side of each kind of connection. It echoes a message, answers JSON-RPC, and closes at "bye".
//
//   node peer.mjs TCP-PORT HTTP-PORT    also listens on lines.sock and http.sock
//   node peer.mjs                       speaks on stdio, with Content-Length

import { createHash } from "node:crypto";
import http from "node:http";
import net from "node:net";
import { createInterface } from "node:readline";

/** @param {string} text @param {(text: string) => void} send @param {() => void} close */
function hear(text, send, close) {
  if (text === "bye") return close();
  if (!text.includes("jsonrpc")) return send(text);
  const { id, method, params, result } = JSON.parse(text);
  const say = (/** @type {object} */ fields) => send(JSON.stringify({ jsonrpc: "2.0", ...fields }));
  if (method === "ask") return say({ id: "asked", method: "settings" });
  if (id === "asked") return say({ method: "told", params: result });
  say(method === "echo" ? { id, result: params } : { id, error: { code: -32601, message: "unknown" } });
}

/** @param {net.Socket} socket */
function lines(socket) {
  const reader = createInterface({ input: socket }).on("error", () => {});
  reader.on("line", (line) => hear(line, (text) => socket.write(`${text}\n`), () => socket.end()));
}

/** Takes short frames that arrive whole. @param {http.IncomingMessage} request @param {import("node:stream").Duplex} socket */
function upgrade({ headers }, socket) {
  const key = createHash("sha1").update(`${headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`).digest("base64");
  socket.write("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n");
  socket.write(`Sec-WebSocket-Protocol: peer\r\nSec-WebSocket-Accept: ${key}\r\n\r\n`);
  const send = (/** @type {string} */ text) => socket.write(Buffer.concat([Buffer.of(0x81, text.length), Buffer.from(text)]));
  const close = () => socket.end(Buffer.of(0x88, 0));
  socket.on("error", () => {});
  socket.on("data", (/** @type {Buffer} */ frame) => {
    const text = Buffer.from(frame.subarray(6).map((byte, at) => byte ^ frame[2 + (at % 4)])).toString();
    hear(frame[0] === 0x88 ? "bye" : text, send, close);
  });
}

if (process.argv.length > 2) {
  const web = () => http.createServer((_, response) => response.end("here")).on("upgrade", upgrade);
  net.createServer(lines).listen("lines.sock");
  web().listen("http.sock");
  net.createServer(lines).listen(Number(process.argv[2]), "127.0.0.1", () => {
    web().listen(Number(process.argv[3]), "127.0.0.1", () => console.log("listening"));
  });
} else {
  const send = (/** @type {string} */ text) => process.stdout.write(`Content-Length: ${text.length}\r\n\r\n${text}`);
  let held = "";
  for await (const chunk of process.stdin) {
    held += chunk;
    for (let head; (head = /^Content-Length: (\d+)\r\n\r\n/.exec(held)); ) {
      const end = head[0].length + Number(head[1]);
      if (held.length < end) break;
      hear(held.slice(head[0].length, end), send, () => process.exit(0));
      held = held.slice(end);
    }
  }
}
