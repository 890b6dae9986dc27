"""`chat` in tmux. Arguments: the agent's program, tmux, a folder for screens, and a scenario."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from coding_project import EIGHT_WORDS, Project, eventually, project

HELVE, TMUX, SCREENS, SCENARIO = sys.argv[1:]


class Terminal:
    def __init__(self, where: Project, columns: int, rows: int, *words: str) -> None:
        self.project = where
        command = shlex.join([HELVE, "--agent", str(where.agent), *words]) + "; echo ended $?; sleep 600"
        self.tmux("-f", "/dev/null", "-u", "new", "-d", "-x", str(columns), "-y", str(rows), command)
        self.sees("% of context" if columns > 60 else "lab/scripted")

    def tmux(self, *words: str, given: str = "") -> str:
        command = [TMUX, "-S", str(self.project.agent.parent / "tmux"), *words]
        where = self.project
        return subprocess.check_output(command, env=where.env, cwd=where.folder, input=given, text=True)

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-S", "-")

    def sees(self, words: str, times: int = 1) -> None:
        eventually(lambda: self.screen().count(words) >= times, lambda: f"no {words!r} in:\n{self.screen()}")

    def rests(self) -> None:
        eventually(lambda: "Esc stops" not in self.screen() and "Thinking" not in self.screen(), self.screen)

    def types(self, text: str, *keys: str) -> None:
        self.tmux("send-keys", "-l", "--", text)
        if keys:
            self.tmux("send-keys", *keys)

    def enters(self, text: str) -> None:
        self.types(text, "Enter")

    def save(self, name: str) -> None:
        Path(SCREENS).mkdir(parents=True, exist_ok=True)
        (Path(SCREENS) / f"{name}.ansi").write_text(self.tmux("capture-pane", "-p", "-e"))

    def quit(self) -> None:
        self.types("", "C-u", "C-d")
        self.sees("ended 0")


def mends(terminal: Terminal) -> None:
    terminal.enters("Mend add.")
    terminal.sees("2. Run the tests.")
    terminal.sees("Go from plan mode to guided mode")
    terminal.enters("y")
    terminal.sees("│ -    a - b\n│ +    a + b")
    terminal.sees("│ [ ] Run the tests.")
    terminal.save("diff")
    assert "a - b" in (terminal.project.folder / "src/lib.rs").read_text()
    terminal.enters("y")
    terminal.sees("covers only `rm -rf target`")
    terminal.enters("n the build cache is worth keeping")
    terminal.sees("// was a - b\n}\n```")
    terminal.rests()
    terminal.save("mended")
    terminal.project.assert_mended()
    assert "this reason: the build cache is worth keeping" in terminal.project.last_request()
    screen = terminal.screen()
    assert screen.count("Allow shell?") == 1 and screen.count("+    a + b") == 1, screen
    assert "It adds now" in screen and "lab/scripted · guided mode · 1% of context · $0.02" in screen, screen


def is_steered_and_stopped(terminal: Terminal) -> None:
    terminal.enters("Wait.")
    terminal.sees("sh wait.sh · waiting")
    terminal.enters("Use tabs.")
    terminal.sees("↳ Use tabs.")
    terminal.types("half a thou")
    terminal.sees("> half a thou")
    terminal.save("steering")
    (terminal.project.folder / "go").touch()
    terminal.sees("› Use tabs.\nHeard Use tabs.")
    terminal.rests()
    terminal.sees("> half a thou")
    terminal.types("", "C-u")
    terminal.enters("Talk.")
    terminal.sees(EIGHT_WORDS)
    terminal.enters("Never sent.")
    terminal.sees("↳ Never sent.")
    terminal.types("", "Escape")
    terminal.sees(f"{EIGHT_WORDS}\nStopped.")
    terminal.sees("> Never sent.")


def codes(where: Project) -> None:
    terminal = Terminal(where, 100, 50, "--mode", "plan")
    mends(terminal)
    is_steered_and_stopped(terminal)
    terminal.quit()
    terminal.tmux("rename-session", "first")

    terminal = Terminal(where, 100, 50, "--continue")
    for words in ["› Mend add.", "│ +    a + b", "[This reply was interrupted.]", "│ [x] Make `add` add."]:
        terminal.sees(words)
    terminal.enters("!echo $((6 * 7))")
    terminal.sees("│ 42")
    terminal.types("See @lib", "Tab")
    terminal.sees("> See @src/lib.rs")
    terminal.enters("")
    terminal.sees("Heard See @src/lib.rs")
    told = where.last_request()
    assert EIGHT_WORDS in told and "Never sent." not in told and "\\n42\\n" in told, told
    assert "assert_eq!(add(2, 3), 5)" in json.dumps(where.requests[-1]["messages"][-1])
    terminal.enters("/rewind")
    terminal.sees("Go back to before (5)")
    terminal.types("tabs")
    terminal.sees("Go back to before (1)")
    terminal.enters("")
    terminal.sees("> Use tabs.")
    terminal.enters(" Or not.")
    terminal.sees("Heard Use tabs. Or not.")
    assert EIGHT_WORDS not in where.last_request()
    terminal.enters("/resume")
    terminal.sees("Sessions (1)")
    terminal.save("picker")
    terminal.enters("")
    terminal.sees("[This reply was interrupted.]", times=2)
    terminal.quit()


def copes(where: Project) -> None:
    terminal = Terminal(where, 100, 30)
    marked = "1. *.rs and 2 * 3\n2. `a*b` is **bold**\n    - deep_name\n\n| 名 | b |\n|---|---|\n| 漢字 | `|` |\n"
    terminal.enters("Say " + json.dumps(marked + "\x1b[2J\x1b]0;title\x07 end"))
    terminal.sees("\\u{1b}[2J\\u{1b}]0;title\\u{7} end")
    for words in ["1. *.rs and 2 * 3\n2. a*b is bold\n", "    • deep_name", "│漢字│", "helve · lab"]:
        terminal.sees(words)
    terminal.rests()
    terminal.save("markdown")

    # Of a screen that isn't full, tmux moves the top into its history as it narrows, where nothing can erase it.
    terminal.enters("Say " + json.dumps("row\n" * 30 + "full"))
    terminal.sees("row\nfull")
    terminal.rests()
    terminal.types("漢字" * 30)
    terminal.sees("  " + "漢字" * 6 + "\n")
    for columns in [31, 20, 80]:
        terminal.tmux("resize-window", "-x", str(columns), "-y", "30")
        terminal.sees("\n" + "─" * (columns - 1) + "\n> " + ("漢字" * 30)[: (columns - 3) // 2] + "\n")
        screen = terminal.screen()
        assert screen.count("> 漢") == 1 and screen.count("漢") == 31 and "\\u{7} end" in screen.replace("\n", ""), (
            screen
        )
    terminal.types("", "C-u")

    paste = "".join(f"line {number}\n" for number in range(5000))
    terminal.tmux("load-buffer", "-", given=paste)
    terminal.tmux("paste-buffer", "-p")
    terminal.sees("── 5000 lines")
    requests = len(where.requests)
    terminal.enters("")
    terminal.sees("… 4988 more lines")
    terminal.sees("Heard line 0")
    terminal.rests()
    assert [it["messages"][-1]["content"] for it in where.requests[requests:]] == [paste.strip()]

    terminal.tmux("resize-window", "-x", "14", "-y", "6")
    terminal.enters("Say " + json.dumps("| a | b |\n|-|-|\n| 漢字漢字漢字 | 2 |\n> quoted words here\nlast"))
    terminal.sees("\nlast\n")
    terminal.quit()


with project() as made:
    try:
        {"codes": codes, "copes": copes}[SCENARIO](made)
    finally:
        subprocess.run([TMUX, "-S", str(made.agent.parent / "tmux"), "kill-server"], check=False)
