// One client's view of the odd server, whatever the transport.

import { ECHOES, EXTRA_TOOLS, REPLIES, resultOf } from "./quirks.mjs";

/** @typedef {Record<string, any>} Message */
/** @typedef {(frame: unknown) => void} Send */
/** @typedef {{ quirks: Set<string>, revisions: string[] }} Config */

export const MODERN = "2026-07-28";
const META = "io.modelcontextprotocol/";
const INFO = { name: "odd", version: "1.0.0" };

let cancellations = 0;

class Refusal extends Error {
  /** @param {number} code @param {string} message @param {object} [data] */
  constructor(code, message, data) {
    super(message);
    this.error = { code, message, data };
  }
}

export class Session {
  /** @type {Map<unknown, (reply: Message) => void>} */
  #asked = new Map();
  /** @type {Map<unknown, () => void>} */
  #running = new Map();
  /** @type {object[]} */
  #grown = [];
  /** @type {Message} */
  #client = {};
  #pages = 0;

  /** @param {Config} config */
  constructor(config) {
    this.quirks = config.quirks;
    this.revisions = config.revisions;
    /** Sends what belongs to no request. @type {Send} */
    this.announce = () => {};
  }

  /** @param {Message} message @param {Send} send */
  async handle(message, send) {
    const { id, method, params = {} } = message;
    if (method === undefined) return this.#asked.get(id)?.(message);
    if (method === "notifications/cancelled") return this.cancel(params.requestId);
    if (id === undefined) return;
    if (method === "server/discover" && this.quirks.has("ignores-probe")) return;
    if (method === "server/discover" && this.quirks.has("dies-on-probe")) process.exit(1);
    const modern = this.revisions.includes(MODERN) && params._meta?.[`${META}protocolVersion`];
    if (modern) this.#client = params._meta[`${META}clientInfo`];
    /** @type {Message} */
    const reply = { jsonrpc: "2.0", id };
    try {
      const result = await this.#result(id, method, params, Boolean(modern), send);
      if (!result) return;
      reply.result = modern ? { resultType: "complete", ...result } : result;
    } catch (refusal) {
      if (!(refusal instanceof Refusal)) throw refusal;
      reply.error = refusal.error;
    }
    const twist = params.name === "echo" && this.#pick(REPLIES);
    for (const frame of twist ? twist(reply) : [reply]) send(frame);
  }

  /** @param {unknown} id */
  cancel(id) {
    this.#running.get(id)?.();
  }

  /** @template T @param {Record<string, T>} table @returns {T | undefined} */
  #pick(table) {
    return [...this.quirks].map((quirk) => table[quirk]).find(Boolean);
  }

  /**
   * @param {unknown} id @param {string} method @param {Message} params
   * @param {boolean} modern @param {Send} send
   * @returns {Promise<object | undefined>}
   */
  async #result(id, method, params, modern, send) {
    const capabilities = { tools: { listChanged: true } };
    const cache = modern && !this.quirks.has("no-ttl") ? { ttlMs: 0, cacheScope: "private" } : {};
    const legacy = this.revisions.filter((revision) => revision !== MODERN);
    if (!modern && legacy.length === 0) {
      throw new Refusal(-32022, "no handshake here", { supported: this.revisions });
    }
    switch (modern ? `modern ${method}` : method) {
      case "initialize":
        this.#client = params.clientInfo;
        return {
          protocolVersion: legacy.includes(params.protocolVersion) ? params.protocolVersion : legacy.at(-1),
          capabilities,
          serverInfo: this.quirks.has("anonymous") ? undefined : INFO,
        };
      case "modern server/discover":
        return { supportedVersions: this.revisions, capabilities, ...cache, _meta: { [`${META}serverInfo`]: INFO } };
      case "modern subscriptions/listen": {
        const _meta = { [`${META}subscriptionId`]: id };
        const { notifications } = params;
        send({ jsonrpc: "2.0", method: "notifications/subscriptions/acknowledged", params: { _meta, notifications } });
        this.announce = (frame) => send({ .../** @type {object} */ (frame), params: { _meta } });
        return new Promise(() => {});
      }
      case "ping":
        return {};
      case "tools/list":
      case "modern tools/list":
        return { ...this.#page(params.cursor), ...cache };
      case "tools/call":
      case "modern tools/call":
        return this.#call(id, params, modern, send);
      default:
        if (this.quirks.has("answers-anything")) return {};
        throw new Refusal(-32601, `no method ${method}`);
    }
  }

  /** @param {string | undefined} cursor */
  #page(cursor) {
    const text = { type: "object", properties: { text: { type: "string" }, length: { type: "integer" } } };
    const required = { ...text, required: ["text"] };
    const plain = (/** @type {string} */ name) => ({ name, inputSchema: { type: "object" } });
    const outputSchema = this.quirks.has("lax-schema") ? text : required;
    const echo = { name: "echo", inputSchema: required, outputSchema };
    const extra = this.#pick(EXTRA_TOOLS);
    const rest = [
      { ...plain("fail"), outputSchema },
      ...["slow", "ask", "grow", "whoami"].map(plain),
      ...this.#grown,
      ...(extra ? [extra] : []),
    ];
    if (this.quirks.has("empty-cursor")) {
      return cursor === "" ? { tools: [echo] } : { tools: rest, nextCursor: "" };
    }
    if (this.quirks.has("fickle-tools")) return { tools: [echo, plain(`tool-${++this.#pages}`)] };
    if (this.quirks.has("same-page")) return { tools: [echo], nextCursor: "" };
    if (this.quirks.has("endless-pages")) {
      return { tools: cursor ? [] : [echo], nextCursor: `page ${++this.#pages}` };
    }
    return { tools: this.quirks.has("hides-echo") ? rest : [echo, ...rest] };
  }

  /**
   * @param {unknown} id @param {Message} params @param {boolean} modern @param {Send} send
   * @returns {Promise<object | undefined>}
   */
  async #call(id, params, modern, send) {
    const { text } = params.arguments ?? {};
    switch (params.name) {
      case "echo":
        if (typeof text !== "string" && !this.quirks.has("takes-bad-arguments")) {
          throw new Refusal(-32602, "text must be a string");
        }
        return this.#pick(ECHOES)?.(text) ?? resultOf({ text: String(text) });
      case "fail":
        if (this.quirks.has("structured-error")) return { ...resultOf({ text: "disk full" }), isError: true };
        return { content: [{ type: "text", text: "disk full" }], isError: true };
      case "slow": {
        const progressToken = params._meta?.progressToken;
        if (progressToken) send({ jsonrpc: "2.0", method: "notifications/progress", params: { progressToken, progress: 1 } });
        await new Promise((resolve) => this.#running.set(id, () => resolve(null)));
        this.#running.delete(id);
        cancellations += 1;
        return this.quirks.has("late-reply") ? resultOf({}) : undefined;
      }
      case "ask":
        return this.#ask(params, modern, send);
      case "grow":
        this.#grown = [{ name: "grown", inputSchema: { type: "object" }, outputSchema: { type: "object", required: ["size"] } }];
        this.announce({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
        return resultOf({});
      case "grown":
        return resultOf(this.quirks.has("grown-breaks") ? {} : { size: 1 });
      case "whoami":
        return resultOf({ client: this.#client, cancellations });
      default:
        if (this.quirks.has("runs-any-tool") || params.name === this.#pick(EXTRA_TOOLS)?.name) return resultOf({});
        throw new Refusal(-32602, `no tool ${params.name}`);
    }
  }

  /** @param {Message} params @param {boolean} modern @param {Send} send */
  async #ask(params, modern, send) {
    const properties = { name: { type: "string" }, colour: { type: "string", default: "teal" } };
    const question = {
      method: "elicitation/create",
      params: { message: "Who?", requestedSchema: { type: "object", properties } },
    };
    if (modern) {
      if (params.requestState === "asked") return resultOf(params.inputResponses.who);
      return { resultType: "input_required", inputRequests: { who: question }, requestState: "asked" };
    }
    /** @type {Message} */
    const reply = await new Promise((resolve) => {
      this.#asked.set("who", resolve);
      send({ jsonrpc: "2.0", id: "who", ...question });
    });
    return resultOf(reply.result ?? { refused: reply.error.code });
  }
}

/**
 * Reads a frame, or makes the error that an unreadable one gets.
 * @param {string} text @returns {{ message?: Message, error?: Message }}
 */
export function parse(text) {
  /** @param {number} code @param {string} message */
  const error = (code, message) => ({ error: { jsonrpc: "2.0", id: null, error: { code, message } } });
  try {
    const message = JSON.parse(text);
    return message?.jsonrpc === "2.0" ? { message } : error(-32600, "not a request");
  } catch {
    return error(-32700, "not JSON");
  }
}

/**
 * A frame's bytes. The tests' text has an "é", whose first byte `bad-utf8` spoils.
 * @param {string} text @param {Set<string>} quirks
 */
export function encode(text, quirks) {
  const bytes = Buffer.from(text);
  return quirks.has("bad-utf8") ? bytes.map((byte) => (byte === 0xc3 ? 0xff : byte)) : bytes;
}
