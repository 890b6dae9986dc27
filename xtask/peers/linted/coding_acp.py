"""`acp` with the official Python client. The argument is the agent's program."""

import asyncio
import json
import sys
from typing import Any

import acp
from acp import schema

from coding_project import EIGHT_WORDS, MENDED, Project, eventually, project

HELVE = sys.argv[1]
PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


class Editor:
    """Says yes to all but `rm`."""

    def __init__(self) -> None:
        self.updates: list[dict[str, Any]] = []
        self.asked: list[dict[str, Any]] = []

    async def session_update(self, session_id: str, update: Any, **_: Any) -> None:
        self.updates.append(update.model_dump(by_alias=True, exclude_none=True))

    async def request_permission(self, session_id: str, tool_call: Any, options: list[Any], **_: Any) -> Any:
        self.asked.append(tool_call.model_dump(by_alias=True, exclude_none=True))
        refuses = tool_call.title.startswith("rm")
        option = next(it for it in options if it.kind == ("reject_once" if refuses else "allow_once"))
        outcome = {"outcome": "selected", "optionId": option.option_id, "_meta": {"reason": "Keep the cache."}}
        return schema.RequestPermissionResponse.model_validate({"outcome": outcome})

    def of(self, kind: str) -> list[dict[str, Any]]:
        return [update for update in self.updates if update["sessionUpdate"] == kind]

    def text(self, kind: str = "agent_message_chunk") -> str:
        return "".join(update["content"].get("text", "") for update in self.of(kind))

    async def sees(self, words: str) -> None:
        await asyncio.to_thread(eventually, lambda: words in json.dumps(self.updates), lambda: f"no {words!r}")


def connected(editor: Any, where: Project) -> Any:
    return acp.spawn_agent_process(editor, HELVE, "acp", "--agent", str(where.agent), env=where.env)


async def say(agent: Any, session: str, text: str, *more: Any) -> str:
    return str(
        (
            await agent.prompt(session_id=session, prompt=[schema.TextContentBlock(type="text", text=text), *more])
        ).stop_reason
    )


async def mends(agent: Any, editor: Editor, session: str, where: Project) -> None:
    await agent.set_session_mode(session_id=session, mode_id="plan")
    assert await say(agent, session, "Mend add.") == "end_turn"
    await editor.sees("was a")
    where.assert_mended()
    assert "this reason: Keep the cache." in where.last_request()
    plan, edit, removal = editor.asked
    assert plan["title"].startswith("Go from plan mode") and removal["kind"] == "execute"
    [diff] = edit["content"]
    assert (edit["kind"], diff["path"]) == ("edit", str(where.folder / "src/lib.rs"))
    assert diff["newText"] == diff["oldText"].replace("a - b", "a + b") != diff["oldText"]
    assert [call["kind"] for call in editor.of("tool_call")] == ["read", "think", "edit", "think", "execute", "execute"]
    ends = [it["status"] for it in editor.of("tool_call_update") if "status" in it]
    assert ends == ["completed"] * 5 + ["failed"], ends
    assert editor.of("current_mode_update")[-1]["currentModeId"] == "guided"
    assert [entry["status"] for entry in editor.of("plan")[-1]["entries"]] == ["completed", "pending"]
    assert "I should look first." in editor.text("agent_thought_chunk") and "2. Run the tests." in editor.text()


async def is_steered_and_stopped(agent: Any, editor: Editor, session: str, where: Project) -> None:
    waiting = asyncio.create_task(say(agent, session, "Wait."))
    await editor.sees("waiting")
    steering = asyncio.create_task(say(agent, session, "Use tabs."))
    # Requests are taken in order, so once this is answered the agent has the prompt.
    await asyncio.sleep(0)
    await agent.list_sessions()
    (where.folder / "go").touch()
    assert (await waiting, await steering) == ("end_turn", "end_turn")
    await editor.sees("Heard")
    talking = asyncio.create_task(say(agent, session, "Talk."))
    await editor.sees(EIGHT_WORDS)
    await agent.cancel(session_id=session)
    assert await talking == "cancelled" and "Heard Use tabs." in editor.text()


async def main(where: Project) -> None:
    editor, folder = Editor(), str(where.folder)
    async with connected(editor, where) as (agent, _):
        assert (await agent.initialize(protocol_version=1)).agent_capabilities.load_session
        session = (await agent.new_session(cwd=folder, mcp_servers=[])).session_id
        await editor.sees('"name": "plan"')
        await mends(agent, editor, session, where)
        await is_steered_and_stopped(agent, editor, session, where)

    editor = Editor()
    async with connected(editor, where) as (agent, _):
        await agent.initialize(protocol_version=1)
        [listed] = (await agent.list_sessions(cwd=folder)).sessions
        assert (listed.session_id, listed.title, listed.cwd) == (session, "Mend add.", folder)
        own_agent = str(where.agent.parent / "other")
        server = schema.McpServerStdio(name="editor", command=HELVE, args=["mcp", "--agent", own_agent], env=[])
        loaded = await agent.load_session(cwd=folder, session_id=session, mcp_servers=[server])
        await editor.sees("interrupted")
        assert loaded.modes.current_mode_id == "guided" and MENDED in editor.text()
        assert editor.text("user_message_chunk") == "Mend add.Wait.Use tabs.Talk."
        assert '"type": "diff"' in json.dumps(editor.updates)
        uri = (where.folder / "src/lib.rs").as_uri()
        link = schema.ResourceContentBlock(type="resource_link", name="lib.rs", uri=uri)
        picture = schema.ImageContentBlock(type="image", data=PICTURE, mime_type="image/png")
        assert await say(agent, session, "Look.", picture, link) == "end_turn"
        last = json.dumps(where.requests[-1]["messages"][-1])
        assert PICTURE in last and "a + b" in last and EIGHT_WORDS in where.last_request()
        assert "mcp__editor__" in json.dumps(where.requests[-1]["tools"])
        assert await say(agent, session, "/plan") == "end_turn"
        await editor.sees('"currentModeId": "plan"')


with project() as made:
    asyncio.run(main(made))
