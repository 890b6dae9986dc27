"""A dropped-in extension that does what a test tells it to, well or badly.

Its argument is its manifest. Each of its tools does what the call's `act` says.
"""

import json
import os
import sys
import time
from typing import Any

Json = dict[str, Any]

MANIFEST: Json = json.loads(sys.argv[1])
started: Json = {}


def send(message: Json) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask(method: str, params: Json) -> Any:
    send({"id": "mine", "method": method, "params": params})
    answer = json.loads(sys.stdin.buffer.readline())
    return answer.get("result", answer.get("error"))


def act(params: Json) -> Any:
    given, context = params["arguments"], params["_meta"]["dev.helve/context"]
    what = given.get("act")
    if what == "die":
        sys.exit("my last words")
    if what == "hang":
        open(given["mark"], "w").close()
        time.sleep(3600)
    while what == "flood":
        print("noise", flush=True)
    while what == "endless_line":
        print("x" * 65536, end="")
    if what == "long_line":
        notice = json.dumps({"method": "helve/ui/status", "params": {"token": context["token"], "text": "busy"}})
        print(notice.ljust(given["bytes"] - 1), flush=True)
    if what == "junk":
        print("noise\n" * given["lines"], end="", flush=True)
    if what == "register":
        for number in range(given["first"], given["end"]):
            part = {"kind": "instruction", "id": str(number), "name": str(number), "text": "Be brief."}
            send({"method": "helve/register", "params": {"part": part}})
    if what == "ask":
        return ask(given["method"], {"token": context["token"], **given["params"]})
    if what == "tell":
        send({"method": given["method"], "params": {"token": context["token"], **given["params"]}})
    secrets = {key: len(value) for key, value in started["secrets"].items()}
    variables = [name for name in os.environ if name.startswith("HELVE_")]
    return {"pid": os.getpid(), "name": started["name"], "secrets": secrets, "variables": variables, **context}


for line in sys.stdin.buffer:
    request = json.loads(line)
    method = request.get("method")
    result: Json = {}
    if "id" not in request:
        continue
    if method == "initialize":
        if MANIFEST.get("silent"):
            time.sleep(3600)
        result = {"capabilities": {"experimental": {"dev.helve/extension": MANIFEST}}}
    elif method == "helve/start":
        if request["params"]["config"].get("depth") == 13:
            send({"id": request["id"], "error": {"code": 1, "message": "that `depth` is unlucky"}})
            continue
        started = request["params"]
    elif method == "tools/call":
        value = act(request["params"])
        result = {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value}
    send({"id": request["id"], "result": result})
