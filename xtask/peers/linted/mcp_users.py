"""The official Python client as two users of the `diary` fixture: mcp_users.py VERSION URL ISSUER OTHER_ISSUER"""

import asyncio
import base64
import json
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, MCPError, types
from mcp.client.streamable_http import streamable_http_client

VERSION: str = sys.argv[1]
URL: str = sys.argv[2]
ISSUER: str = sys.argv[3]
OTHER_ISSUER: str = sys.argv[4]
BOTH: str = "diary:read diary:write"


def token(user: str, scope: str, issuer: str = ISSUER, audience: str = URL, **more: str) -> str:
    """An access token from the issuer's token endpoint."""
    form = {"grant_type": "password", "username": user, "scope": scope, "aud": audience, **more}
    answer = httpx2.post(f"{issuer}/token", data=form, trust_env=False).raise_for_status()
    return str(answer.json()["access_token"])


@asynccontextmanager
async def connected(bearer: str) -> AsyncIterator[Client]:
    """A client that sends this token."""
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {bearer}"}, timeout=60, trust_env=False) as http:
        transport = streamable_http_client(URL, http_client=http)
        async with Client(transport, mode="legacy" if VERSION == "2025-11-25" else "auto") as client:
            assert client.protocol_version == VERSION, client.protocol_version
            yield client


async def page(client: Client, title: str) -> str | None:
    """The text of a page, if this user has it."""
    try:
        contents = (await client.read_resource(f"diary://{title}")).contents[0]
    except MCPError as error:
        assert "nothing at this address" in str(error), error
        return None
    assert isinstance(contents, types.TextResourceContents)
    return contents.text


async def titles(client: Client) -> list[str]:
    """The titles that the user is offered as completions, which must be those that the tool lists."""
    reference = types.ResourceTemplateReference(type="ref/resource", uri="diary://{title}")
    completed = (await client.complete(reference, {"name": "title", "value": ""})).completion.values
    # The client checks this against the tool's output schema.
    listed = (await client.call_tool("titles")).structured_content
    assert listed == ({"result": completed} if VERSION == "2025-11-25" else completed), listed
    return completed


async def check_users() -> None:
    """Neither user sees the other's pages, and one who can only read isn't shown the tool that writes."""
    one, other = f"one-{VERSION}", f"other-{VERSION}"
    async with connected(token(one, BOTH)) as first, connected(token(other, BOTH)) as second:
        await first.call_tool("write_page", {"title": "monday", "text": "rain"})
        await first.call_tool("write_page", {"title": "secret", "text": "only mine"})
        await second.call_tool("write_page", {"title": "monday", "text": "sun"})
        assert [await page(first, "monday"), await page(second, "monday")] == ["rain", "sun"]
        assert [await page(first, "secret"), await page(second, "secret")] == ["only mine", None]
        assert [await titles(first), await titles(second)] == [["monday", "secret"], ["monday"]]
    async with connected(token(one, "diary:read")) as reader:
        assert [tool.name for tool in (await reader.list_tools()).tools] == ["titles"]
        assert await page(reader, "secret") == "only mine"


def challenge(bearer: str | None) -> tuple[int, str]:
    """The status and the challenge with which a call of the tool that writes is answered."""
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "write_page"}}
    headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
    answer = httpx2.post(URL, json=call, headers=headers, trust_env=False)
    return answer.status_code, answer.headers["WWW-Authenticate"]


def unsigned(signed: str) -> str:
    """The same claims under the algorithm `none`."""
    header = base64.urlsafe_b64encode(json.dumps({"alg": "none"}).encode()).decode().rstrip("=")
    return f"{header}.{signed.split('.')[1]}."


def check_challenges() -> None:
    """As RFC 6750 and RFC 9728 have them."""
    status, text = challenge(None)
    assert status == 401 and "error=" not in text and f'scope="{BOTH}"' in text, text
    metadata = httpx2.get(text.split('resource_metadata="')[1].rstrip('"'), trust_env=False).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (URL, [ISSUER]), metadata
    for bearer, reason in [
        (token("one", BOTH, exp=str(int(time.time()) - 1)), "expired"),
        (token("one", BOTH, issuer=OTHER_ISSUER), "not signed by"),
        (token("one", BOTH, audience="https://other.example/mcp"), "another audience"),
        (unsigned(token("one", BOTH)), "not a signed JWT"),
    ]:
        status, text = challenge(bearer)
        assert status == 401 and 'error="invalid_token"' in text and reason in text, (reason, text)
        assert "resource_metadata=" in text, text
    status, text = challenge(token("one", "diary:read"))
    assert status == 403 and 'error="insufficient_scope"' in text and f'scope="{BOTH}"' in text, text


if __name__ == "__main__":
    asyncio.run(check_users())
    check_challenges()
