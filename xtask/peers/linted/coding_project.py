"""A small crate with a fault, an agent's folder for it, and a scripted model that mends it."""

import contextlib
import json
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

SOURCE = """pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

#[test]
fn adds() {
    assert_eq!(add(2, 3), 5);
}
"""
MENDING = [
    ("read", {"path": "src/lib.rs"}),
    ("propose_plan", {"steps": ["Make `add` add.", "Run the tests."]}),
    ("edit", {"path": "src/lib.rs", "old_text": "a - b", "new_text": "a + b"}),
    ("finish_step", {"step": 1}),
    ("shell", {"command": "cargo test --offline --quiet --lib 2>&1 | tail -n 3"}),
    ("shell", {"command": "rm -rf target"}),
]
MENDED = """## Mended

`add` subtracted. It **adds** now, and its test passes:

```rust
pub fn add(a: i32, b: i32) -> i32 {
    a + b // was a - b
}
```
"""
ON = {"enabled": True}
EIGHT_WORDS = "One two three four five six seven eight"


@dataclass
class Project:
    folder: Path
    agent: Path
    env: dict[str, str]
    requests: list[dict[str, Any]]

    def last_request(self) -> str:
        return json.dumps(self.requests[-1]["messages"], ensure_ascii=False)

    def assert_mended(self) -> None:
        assert "a + b" in (self.folder / "src/lib.rs").read_text()
        assert "test result: ok. 1 passed" in self.last_request(), self.last_request()
        assert (self.folder / "target").is_dir(), "the refused command ran"


def eventually(condition: Callable[[], object], explain: Callable[[], str]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def deltas(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """What the model does depends on the person's last message, and on how many calls it has made since."""
    is_persons = [it["role"] == "user" and not text_of(it).startswith("[Message from") for it in messages]
    place = max(place for place, is_it in enumerate(is_persons) if is_it)
    said, made = text_of(messages[place]), sum(it["role"] == "tool" for it in messages[place:])
    calls = MENDING if said.startswith("Mend") else [("shell", {"command": "sh wait.sh"})] if said == "Wait." else []
    if made < len(calls):
        if made == 0:
            yield {"reasoning_content": "I should look first.\n"}
        function = {"name": calls[made][0], "arguments": json.dumps(calls[made][1])}
        yield {"tool_calls": [{"index": 0, "id": f"call_{len(messages)}", "type": "function", "function": function}]}
    elif said == "Talk.":
        yield {"content": EIGHT_WORDS}
        while True:
            time.sleep(0.2)
            yield {}
    else:
        reply = MENDED if calls == MENDING else json.loads(said[4:]) if said[:4] == "Say " else f"Heard {said[:30]}"
        yield from ({"content": reply[start : start + 5]} for start in range(0, len(reply), 5))


def model_server(requests: list[dict[str, Any]]) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            requests.append(request)
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                for delta in deltas(request["messages"]):
                    self.send({"choices": [{"index": 0, "delta": delta}]})
                usage = {"prompt_tokens": 9000 + 150 * len(request["messages"]), "completion_tokens": 60}
                self.send({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "usage": usage})
                self.wfile.write(b"data: [DONE]\n\n")

        def send(self, frame: dict[str, Any]) -> None:
            self.wfile.write(f"data: {json.dumps(frame)}\n\n".encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


@contextlib.contextmanager
def project() -> Iterator[Project]:
    requests: list[dict[str, Any]] = []
    server = model_server(requests)
    model = {"name": "scripted", "context_window": 1_000_000, "prices": {"input": 0.3, "output": 1.5}}
    settings = {
        "model": "lab/scripted",
        "providers": {"lab": {"base_url": f"http://127.0.0.1:{server.server_port}", "models": [model]}},
        "file_tools": ["read", "edit"],
        "permissions": {"allow": ["shell(cargo test *)", "shell(tail *)", "shell(sh wait.sh)"]},
    }
    files = {
        "sums/Cargo.toml": '[package]\nname = "sums"\nedition = "2024"\n[workspace]\n',
        "sums/src/lib.rs": SOURCE,
        "sums/wait.sh": "echo waiting; touch waiting; until [ -e go ]; do sleep 0.05; done; rm go waiting\n",
        "agent/agent.json": json.dumps(settings),
        "agent/capabilities.json": json.dumps({"default": "off", "extensions": {"shell": ON, "plan": ON}}),
        "agent/config/ext/shell/config.json": '{"active": true}',
    }
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary).resolve()
        for name, text in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text)
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
        env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
        yield Project(home / "sums", home / "agent", env, requests)
    server.shutdown()
