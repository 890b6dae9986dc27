"""Takes traces as an OTLP/HTTP collector does, and prints each span as a line of JSON: otlp_receiver.py PORT"""

import json
import sys
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, HTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status


def plain(attributes: Iterable[KeyValue]) -> dict[str, object]:
    """Whole numbers and texts by their names."""
    return {pair.key: pair.value.string_value or pair.value.int_value for pair in attributes}


def described(span: Span, service: object) -> dict[str, object]:
    """What the checks look at."""
    return {
        "service": service,
        "name": span.name,
        "kind": Span.SpanKind.Name(span.kind).removeprefix("SPAN_KIND_").lower(),
        "trace": span.trace_id.hex(),
        "id": span.span_id.hex(),
        "parent": span.parent_span_id.hex(),
        "failed": span.status.code == Status.STATUS_CODE_ERROR,
        "attributes": plain(span.attributes),
        "events": [event.name for event in span.events],
    }


class Collector(BaseHTTPRequestHandler):
    """Refuses any other path or encoding."""

    def do_POST(self) -> None:
        """Prints the spans before it answers."""
        if self.path != "/v1/traces" or self.headers["content-type"] != "application/x-protobuf":
            self.send_error(400)
            return
        request = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["content-length"])))
        for source in request.resource_spans:
            service = plain(source.resource.attributes)["service.name"]
            for span in (span for scope in source.scope_spans for span in scope.spans):
                print(json.dumps(described(span, service)), flush=True)
        self.send_response(200)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the output to spans."""


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Collector).serve_forever()
