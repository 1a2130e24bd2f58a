// Cancels a call as the official TypeScript SDK does, once a line comes on stdin, and stays connected until stdin ends.
"use strict";

const { once } = require("node:events");
const { connect } = require("./mcp_connect.cjs");

async function main() {
  const client = await connect();
  const aborter = new AbortController();
  process.stdin.once("data", () => aborter.abort());
  await client.callTool(JSON.parse(process.argv[2]), undefined, { signal: aborter.signal }).catch(() => {});
  await once(process.stdin, "end");
  await client.close();
}

main();
