"""Makes stateless calls of `record`, 16 at a time, and checks each answer: mcp_load.py PORT COUNT"""

import http.client
import json
import sys
from concurrent.futures import ThreadPoolExecutor

PORT, COUNT, CLIENTS = int(sys.argv[1]), int(sys.argv[2]), 16
VERSION = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": VERSION, "io.modelcontextprotocol/clientCapabilities": {}}
HEADERS = {
    "Accept": "application/json, text/event-stream",
    "Content-Type": "application/json",
    "MCP-Protocol-Version": VERSION,
    "Mcp-Method": "tools/call",
    "Mcp-Name": "record",
}


def client(first):
    connection = http.client.HTTPConnection("127.0.0.1", PORT, timeout=60)
    for number in range(first, COUNT, CLIENTS):
        params = {"name": "record", "arguments": {"number": number}, "_meta": META}
        request = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        connection.request("POST", "/mcp", json.dumps(request).encode(), HEADERS)
        response = connection.getresponse()
        body = response.read()
        assert response.status == 200, (number, response.status, body)
        answer = json.loads(body)
        assert answer["id"] == number and answer["result"]["content"][0]["text"] == str(number), answer


with ThreadPoolExecutor(CLIENTS) as pool:
    list(pool.map(client, range(CLIENTS)))
