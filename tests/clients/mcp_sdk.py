"""Drives the gateway with the official MCP SDK, which checks each result against the tool's output schema.

Reads a JSON list of {name, arguments} on stdin, with MCP_URL and MCP_KEY set. Prints what it saw, as JSON.
"""

import asyncio
import json
import os
import sys
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from pydantic import BaseModel


def plain(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def call(client: Client, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    reports = []

    async def note(progress: float, _total: float | None, message: str | None) -> None:
        reports.append({"progress": progress, "message": message})

    result = await client.call_tool(name, arguments, progress_callback=note)
    return {"result": plain(result), "reports": reports}


async def main() -> None:
    headers = {"Authorization": f"Bearer {os.environ['MCP_KEY']}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(os.environ["MCP_URL"], http_client=http)) as client,
    ):
        tools = [plain(tool) for tool in (await client.list_tools()).tools]
        calls = [await call(client, **asked) for asked in json.load(sys.stdin)]
        print(json.dumps({"revision": client.protocol_version, "tools": tools, "calls": calls}))


if __name__ == "__main__":
    asyncio.run(main())
