"""Makes Helve the client of a conformance scenario: mcp_scenario.py AGENT_BINARY URL

The agent imports the scenario's server and serves its tools again. This script calls each of them,
and plays a person who takes every default.
"""

import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters, types

BINARY, URL = sys.argv[1:]
PREFIX = "mcp__suite__"
SAMPLES = {"string": "text", "number": 2, "integer": 2, "boolean": True}


async def take_default(_, form):
    field = form.requested_schema["properties"].get("answer", {})
    content = {"answer": field.get("enum", [""])[0]} if field else {"ok": True}
    return types.ElicitResult(action="accept", content=content)


def sample(schema):
    return {name: SAMPLES[schema["properties"][name]["type"]] for name in schema.get("required", [])}


async def main(folder):
    Path(folder, "mcp.json").write_text(json.dumps({"mcpServers": {"suite": {"type": "http", "url": URL}}}))
    args = ["--agent", folder, "--yes", "mcp", "--include", PREFIX + "*"]
    server = StdioServerParameters(command=BINARY, args=args, env={"FIXTURE_EXTENSIONS": "conformance"})
    async with Client(server, mode="legacy", elicitation_callback=take_default, validate_tool_results=False) as client:
        tools = [tool for tool in (await client.list_tools()).tools if tool.name.startswith(PREFIX)]
        listed = [(tool.name, sample(tool.input_schema)) for tool in tools]
        given = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}")).get("toolCalls", [])
        for name, arguments in [(PREFIX + call["name"], call["arguments"]) for call in given] or listed:
            result = await client.call_tool(name, arguments)
            assert not result.is_error, (name, result.content)


with tempfile.TemporaryDirectory() as agent:
    asyncio.run(main(agent))
