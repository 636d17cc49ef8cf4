"""An OTLP/HTTP collector on loopback. It reads requests with OpenTelemetry's own protobuf classes."""

import base64
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service
from opentelemetry.proto.trace.v1 import trace_pb2


def plain(value):
    kind = value.WhichOneof("value")
    return (
        [plain(item) for item in value.array_value.values] if kind == "array_value" else getattr(value, kind)
    )


def attributes_of(message):
    return {pair.key: plain(pair.value) for pair in message.attributes}


@dataclass
class Span:
    name: str
    trace_id: str
    id: str
    parent_id: str
    attributes: dict
    resource: dict
    message: trace_pb2.Span


def from_json(body):
    """OTLP's JSON is protobuf's, except that ids are in hex."""

    def with_base64_ids(members):
        for name in members.keys() & {"traceId", "spanId", "parentSpanId"}:
            members[name] = base64.b64encode(bytes.fromhex(members[name])).decode()
        return members

    document = json.loads(body, object_hook=with_base64_ids)
    return json_format.ParseDict(document, service.ExportTraceServiceRequest()).SerializeToString()


def spans_in(body):
    request = service.ExportTraceServiceRequest.FromString(body)
    size = request.ByteSize()
    request.DiscardUnknownFields()
    assert request.ByteSize() == size
    for group in request.resource_spans:
        for span in (span for scope in group.scope_spans for span in scope.spans):
            assert (len(span.trace_id), len(span.span_id)) == (16, 8)
            assert 0 < span.start_time_unix_nano <= span.end_time_unix_nano
            ids = span.trace_id.hex(), span.span_id.hex(), span.parent_span_id.hex()
            yield Span(span.name, *ids, attributes_of(span), attributes_of(group.resource), span)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        collector = self.server.collector
        body = self.rfile.read(int(self.headers["Content-Length"]))
        is_json = {"application/json": True, "application/x-protobuf": False}[self.headers["Content-Type"]]
        status = collector.status
        collector.requests.append((self.path, self.headers, body))
        if status is None:
            collector.closed.wait()
            return
        if status == 200:
            collector.spans.extend(list(spans_in(from_json(body) if is_json else body)))
        answer = service.ExportTraceServiceResponse(partial_success={"rejected_spans": collector.rejects})
        encoded = json_format.MessageToJson(answer).encode() if is_json else answer.SerializeToString()
        self.send_response(status)
        self.send_header("Content-Length", str(len(encoded)))
        self.end_headers()
        self.wfile.write(encoded)

    def log_message(self, *arguments):
        pass


class FakeCollector:
    def __init__(self):
        # With None, it never answers.
        self.status = 200
        self.rejects = 0
        self.requests = []
        self.spans = []
        self.closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.collector = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def named(self, start):
        return [span for span in self.spans if span.name.startswith(start)]

    @property
    def bytes(self):
        return b"".join(body for _, _, body in self.requests)
