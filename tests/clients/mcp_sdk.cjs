// The same as mcp_sdk.py, with the official TypeScript SDK.
"use strict";

const { json } = require("node:stream/consumers");
const { connect } = require("./mcp_connect.cjs");

async function main() {
  const client = await connect();
  const { tools } = await client.listTools();
  const calls = [];
  for (const asked of await json(process.stdin)) {
    const reports = [];
    const result = await client.callTool(asked, undefined, { onprogress: (report) => reports.push(report) });
    calls.push({ result, reports });
  }
  console.log(JSON.stringify({ revision: client.transport.protocolVersion, tools, calls }));
  await client.close();
}

main();
