"""Passes requests on to a server on loopback, and appends each body to a file as one line.

Usage: record_requests.py PORT UPSTREAM_PORT FILE
"""

import http.client
import http.server
import sys

port, upstream_port, record = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]


class Recorder(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        with open(record, "ab") as file:
            file.write(body + b"\n")
        upstream = http.client.HTTPConnection("127.0.0.1", upstream_port)
        upstream.request("POST", self.path, body, dict(self.headers))
        response = upstream.getresponse()
        self.send_response(response.status)
        self.send_header("content-type", response.getheader("content-type", ""))
        self.end_headers()
        self.wfile.write(response.read())


http.server.HTTPServer(("127.0.0.1", port), Recorder).serve_forever()
