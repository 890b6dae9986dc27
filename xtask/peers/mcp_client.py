"""The official Python client against the `served` fixture: mcp_client.py VERSION COMMAND..."""

import asyncio
import sys

from mcp import Client, StdioServerParameters, types

VERSION, COMMAND = sys.argv[1], sys.argv[2:]
questions, steps = [], []


async def approve_all_but_c(_, form):
    questions.append(form.message)
    return types.ElicitResult(action="accept", content={"ok": "c.txt" not in form.message})


async def note(done, total, message):
    steps.append(done)


async def check(client):
    assert client.protocol_version == VERSION, client.protocol_version
    assert client.server_info.name == "fixture", client.server_info
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert tools["sum"].title == "Sum" and tools["sum"].annotations.read_only_hint, tools["sum"]

    assert (await client.call_tool("sum", {"a": 48213, "b": 9377})).content[0].text == "57590"
    # The client checks this against the tool's output schema.
    assert (await client.call_tool("point", {"x": 2})).structured_content == {"x": 2, "y": -2}
    kinds = [block.type for block in (await client.call_tool("media")).content]
    assert kinds == ["text", "image", "audio", "resource", "resource", "resource_link"], kinds
    assert (await client.call_tool("noisy")).content[0].text == "0"
    assert (await client.call_tool("explode")).is_error
    assert (await client.call_tool("sum", {"a": "many"})).is_error

    assert (await client.call_tool("erase", {"name": "a.txt"})).content[0].text == "erased b.txt"
    assert (await client.call_tool("erase", {"name": "c.txt"})).is_error
    assert len(questions) == 2 and "Erase b.txt" in questions[0], questions

    await client.call_tool("steps", progress_callback=note)
    assert (await client.get_prompt("tidy")).messages[0].content.text == "Rotate, then trim."
    assert "Rotate" in (await client.read_resource("skill://tidy/SKILL.md")).contents[0].text
    assert len(steps) == 4 and steps[-1] == 3, steps


async def main():
    server = StdioServerParameters(command=COMMAND[0], args=COMMAND[1:])
    mode = "legacy" if VERSION == "2025-11-25" else "auto"
    async with Client(server, mode=mode, elicitation_callback=approve_all_but_c, read_timeout_seconds=60) as client:
        await check(client)


asyncio.run(main())
