"""The stand-in's HTTP server, which can also misbehave on the wire."""

import gzip
import socket
import socketserver
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import orjson


@dataclass(frozen=True)
class Request:
    path: str
    parameters: dict[str, list[str]]  # From the query and from a posted form.
    authorization: str

    def get(self, name: str, default: str = "") -> str:
        return self.parameters.get(name, [default])[0]


class Delivery(Enum):
    WHOLE = auto()
    CUT_OFF = auto()
    DROPPED = auto()
    HUNG = auto()
    DRIPPING = auto()


@dataclass
class Response:
    status: int
    body: dict[str, Any] | bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    delivery: Delivery = Delivery.WHOLE
    delay: float = 0.0
    compressed: bool = False


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = True
    request_queue_size = 128

    def __init__(self, port: int, respond: Callable[[Request], Response]) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.respond = respond
        self.connections: set[socket.socket] = set()
        self.stopped = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), name="gmail-stand-in", daemon=True).start()

    def stop(self) -> None:
        self.stopped.set()
        self.shutdown()
        self.server_close()
        self.drop_connections()

    def drop_connections(self) -> None:
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # Clients may hang up.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = Request(unquote(url.path), parse_qs(url.query) | parse_qs(form), self.headers["Authorization"] or "")
        response = self.server.respond(request)
        head, body = self._encode(response)
        if response.delay:
            self.server.stopped.wait(response.delay)
        self._deliver(head, body, response.delivery)

    do_POST = do_GET

    def _encode(self, response: Response) -> tuple[bytes, bytes]:
        if isinstance(response.body, bytes):
            body, headers = response.body, {"Content-Type": "text/html; charset=UTF-8"}
        else:
            body, headers = orjson.dumps(response.body), {"Content-Type": "application/json; charset=UTF-8"}
        if response.compressed and "gzip" in self.headers.get("Accept-Encoding", ""):
            body, headers["Content-Encoding"] = gzip.compress(body, 6), "gzip"
        headers |= {"Content-Length": str(len(body)), **response.headers}
        lines = [f"HTTP/1.1 {response.status} {self.responses[response.status][0]}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        return "\r\n".join([*lines, "", ""]).encode(), body

    def _deliver(self, head: bytes, body: bytes, delivery: Delivery) -> None:
        if delivery is Delivery.WHOLE:
            self.wfile.write(head + body)
            return
        self.close_connection = True
        if delivery is Delivery.CUT_OFF:
            self.wfile.write(head + body[: len(body) // 2])
        elif delivery is Delivery.HUNG:
            self.rfile.read(1)  # Until the client gives up or the connection is dropped.
        elif delivery is Delivery.DRIPPING:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n")
            while not self.server.stopped.wait(0.05):
                self.wfile.write(b" ")

    def log_message(self, format: str, *args: Any) -> None:
        pass
