"""`acp` with acpx. Arguments: the agent's program, node, and acpx's script."""

import json
import shlex
import subprocess
import sys

from coding_project import EIGHT_WORDS, Project, eventually, project

HELVE, NODE, ACPX = sys.argv[1:]


def command(where: Project, *words: str) -> list[str]:
    agent = shlex.join([HELVE, "acp", "--agent", str(where.agent)])
    return [NODE, ACPX, "--agent", agent, "--cwd", str(where.folder), "--approve-all", "--ttl", "60", *words]


def run(where: Project, *words: str) -> str:
    return subprocess.check_output(command(where, *words), env=where.env, text=True, timeout=300)


def main(where: Project) -> None:
    # It can't give a reason of its own, so here a rule refuses.
    settings = json.loads((where.agent / "agent.json").read_text())
    settings["permissions"]["deny"] = ["shell(rm *)"]
    (where.agent / "agent.json").write_text(json.dumps(settings))
    run(where, "sessions", "new")
    run(where, "set-mode", "plan")
    shown = run(where, "prompt", "Mend add.")
    where.assert_mended()
    assert "the rule `shell(rm *)`" in where.last_request() and "accepted the plan" in where.last_request()
    assert "diff" in shown and "It **adds** now" in shown, shown

    # It holds a prompt back until the turn has ended, so that is how it steers.
    waiting = subprocess.Popen(command(where, "prompt", "Wait."), env=where.env, stdout=subprocess.DEVNULL)
    eventually((where.folder / "waiting").exists, lambda: "the command didn't start")
    run(where, "prompt", "--no-wait", "Use tabs.")
    (where.folder / "go").touch()
    assert waiting.wait(300) == 0
    eventually(lambda: "Use tabs." in where.last_request(), where.last_request)

    output = where.agent.parent / "talk.json"
    with output.open("w") as file:
        talking = subprocess.Popen(command(where, "--format", "json", "prompt", "Talk."), env=where.env, stdout=file)
    eventually(lambda: EIGHT_WORDS in output.read_text(), output.read_text)
    run(where, "cancel")
    talking.wait(300)
    assert '"stopReason":"cancelled"' in output.read_text(), output.read_text()

    # With its queue and the agent gone, the next prompt has to resume the session.
    owner = json.loads(run(where, "--format", "json", "status"))["pid"]
    subprocess.run(["kill", str(owner)], check=True)
    eventually(lambda: json.loads(run(where, "--format", "json", "status")).get("pid") != owner, lambda: "still there")
    assert "Heard Again." in run(where, "prompt", "Again.")
    assert "Mend add." in where.last_request() and "This reply was interrupted" in where.last_request()


with project() as made:
    try:
        main(made)
    finally:
        subprocess.run(command(made, "sessions", "close"), env=made.env, check=False)
