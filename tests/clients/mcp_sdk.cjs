// The same as mcp_sdk.py, with the official TypeScript SDK. It is CommonJS so that NODE_PATH finds the SDK.
"use strict";

const { json } = require("node:stream/consumers");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function main() {
  const headers = { Authorization: `Bearer ${process.env.MCP_KEY}` };
  const transport = new StreamableHTTPClientTransport(new URL(process.env.MCP_URL), { requestInit: { headers } });
  const client = new Client({ name: "capitoline-tests", version: "1" });
  await client.connect(transport);
  const { tools } = await client.listTools();
  const calls = [];
  for (const asked of await json(process.stdin)) {
    const reports = [];
    const result = await client.callTool(asked, undefined, { onprogress: (report) => reports.push(report) });
    calls.push({ result, reports });
  }
  console.log(JSON.stringify({ revision: transport.protocolVersion, tools, calls }));
  await client.close();
}

main();
