"""Makes Helve the client of an OAuth conformance scenario: mcp_login.py AGENT_BINARY URL

It plays a person who uses the server, and logs in whenever the agent says to. It is their browser too.
"""

import json
import os
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

MOST_LOGINS: int = 3
# The suite's issuers that take a metadata document expect this one.
METADATA_URL: str = "https://conformance-test.local/client-metadata.json"


def entry(url: str) -> dict[str, object]:
    """The server's entry in mcp.json, with the client that the scenario has registered, if it has one."""
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    oauth = {
        "clientMetadataUrl": METADATA_URL,
        "clientId": context.get("client_id"),
        "clientSecret": context.get("client_secret"),
    }
    return {"url": url, "oauth": oauth}


def use_server(agent: list[str]) -> str:
    """Lists the server's tools and calls each. Gives what the agent complained of."""
    listing = subprocess.run([*agent, "tools", "--json"], capture_output=True, text=True, check=True)
    complaints = listing.stderr
    for tool in json.loads(listing.stdout):
        if tool["name"].startswith("mcp__suite__"):
            call = [*agent, "call", "--yes", tool["name"], "{}"]
            complaints += subprocess.run(call, capture_output=True, text=True, check=False).stderr
    return complaints


def log_in(agent: list[str]) -> bool:
    """Opens the address that `login` prints, and follows the issuer back."""
    with subprocess.Popen([*agent, "login", "suite"], stdout=subprocess.PIPE, text=True) as login:
        address = login.stdout.readline().strip() if login.stdout else ""
        if address:
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address).close()
    return login.returncode == 0


def main(binary: str, url: str, folder: str) -> int:
    """Gives the exit status."""
    os.environ["FIXTURE_EXTENSIONS"] = "conformance"
    Path(folder, "mcp.json").write_text(json.dumps({"mcpServers": {"suite": entry(url)}}))
    agent = [binary, "--agent", folder]
    logins = 0
    while complaints := use_server(agent):
        print(complaints, file=sys.stderr)
        if "login suite`" not in complaints or logins == MOST_LOGINS or not log_in(agent):
            return 1
        logins += 1
    return 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as agent_folder:
        sys.exit(main(sys.argv[1], sys.argv[2], agent_folder))
