// The official TypeScript SDK, connected to MCP_URL with MCP_KEY. It is CommonJS so that NODE_PATH finds the SDK.
"use strict";

const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

exports.connect = async () => {
  const headers = { Authorization: `Bearer ${process.env.MCP_KEY}` };
  const client = new Client({ name: "capitoline-tests", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(process.env.MCP_URL), { requestInit: { headers } }));
  return client;
};
