"""A Helve extension with a tool, a guard and a command. It needs nothing but Python."""

import json
import sys
from typing import Any

Json = dict[str, Any]

MANIFEST: Json = {
    "version": 1,
    "description": "Counts words, and keeps some out of every call.",
    "config": {
        "type": "object",
        "properties": {"banned": {"type": "array", "items": {"type": "string"}, "description": "Words to refuse."}},
    },
    "parts": [
        {
            "kind": "tool",
            "name": "count_words",
            "description": "Counts the words in a text.",
            "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
            "read_only": True,
        },
        {"kind": "hook", "event": "BeforeTool", "guard": True},
        {"kind": "command", "name": "banned", "description": "Lists the banned words."},
    ],
}

banned: list[str] = []


def initialize(_: Json) -> Json:
    return {
        "protocolVersion": "2025-11-25",
        "serverInfo": {"name": "words", "version": "1"},
        "capabilities": {"experimental": {"dev.helve/extension": MANIFEST}},
    }


def start(params: Json) -> Json:
    banned.extend(params["config"].get("banned", []))
    return {}


def count_words(params: Json) -> Json:
    return text(str(len(params["arguments"]["text"].split())))


def before_tool(params: Json) -> Json:
    arguments = json.dumps(params["data"]["args"], ensure_ascii=False).lower()
    found = [word for word in banned if word.lower() in arguments]
    return {"block": f"`{found[0]}` is banned"} if found else {}


def list_banned(_: Json) -> Json:
    return text(", ".join(banned) or "No word is banned.")


def text(words: str) -> Json:
    return {"content": [{"type": "text", "text": words}]}


METHODS = {
    "initialize": initialize,
    "ping": lambda _: {},
    "helve/start": start,
    "tools/call": count_words,
    "helve/hook": before_tool,
    "helve/command": list_banned,
}

for line in sys.stdin.buffer:
    request = json.loads(line)
    if "id" not in request:
        continue
    answer: Json = {"jsonrpc": "2.0", "id": request["id"]}
    if method := METHODS.get(request["method"]):
        answer["result"] = method(request.get("params", {}))
    else:
        answer["error"] = {"code": -32601, "message": "no such method"}
    print(json.dumps(answer), flush=True)
