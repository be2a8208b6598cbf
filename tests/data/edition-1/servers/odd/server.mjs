// An MCP server that is correct unless told otherwise. Each quirk either breaks one rule, or is a
// legal oddity that must break none.
//
//   node server.mjs [--quirks A,B] [--revisions OLDEST,...,NEWEST] [--port N]

import { parseArgs } from "node:util";
import { serveHttp } from "./http.mjs";
import { serveStdio } from "./stdio.mjs";

const { values } = parseArgs({
  options: {
    quirks: { type: "string", default: "" },
    revisions: { type: "string", default: "2024-11-05,2025-03-26,2025-06-18,2025-11-25" },
    port: { type: "string" },
  },
});
const config = { quirks: new Set(values.quirks.split(",")), revisions: values.revisions.split(",") };

if (values.port) serveHttp(config, Number(values.port));
else await serveStdio(config);
