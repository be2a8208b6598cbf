// The small MCP server over HTTP, behind an authorization server of its own that grants anything.
//
//   node guarded.mjs PORT [parent-resource] [metadata-down]

import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { answer, has } from "./answers.mjs";

const origin = `http://127.0.0.1:${process.argv[2]}`;
const TOKEN = "dummy-access-5d1f7b23";
/** @type {Record<string, object>} */
const DOCUMENTS = {
  "/.well-known/oauth-protected-resource/mcp": {
    resource: has("parent-resource") ? origin : `${origin}/mcp`,
    authorization_servers: [origin],
  },
  "/.well-known/oauth-authorization-server": {
    issuer: origin,
    authorization_endpoint: `${origin}/authorize`,
    token_endpoint: `${origin}/token`,
    registration_endpoint: `${origin}/register`,
    code_challenge_methods_supported: ["S256"],
  },
  "/register": { client_id: "small-client" },
  "/token": { access_token: TOKEN, token_type: "Bearer" },
};

createServer(async (request, response) => {
  const [{ pathname, searchParams }, body] = [new URL(String(request.url), origin), await text(request)];
  const json = { "content-type": "application/json" };
  if (pathname.startsWith("/.well-known/") && has("metadata-down")) return response.writeHead(503).end();
  if (pathname in DOCUMENTS) return response.writeHead(200, json).end(JSON.stringify(DOCUMENTS[pathname]));
  if (pathname === "/authorize") {
    const location = `${searchParams.get("redirect_uri")}?code=dummy-code-90c4e6a8&state=${searchParams.get("state")}`;
    return response.writeHead(302, { location }).end();
  }
  if (request.headers.authorization !== `Bearer ${TOKEN}`) {
    const named = ` resource_metadata="${origin}/.well-known/oauth-protected-resource/mcp"`;
    return response.writeHead(401, { "www-authenticate": `Bearer${has("metadata-down") ? "" : named}` }).end();
  }
  if (request.method !== "POST") return response.writeHead(405).end();
  const reply = answer(JSON.parse(body));
  return reply ? response.writeHead(200, json).end(reply) : response.writeHead(202).end();
}).listen(Number(process.argv[2]), "127.0.0.1");
