"""A webhook and heartbeat receiver on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET = "T000/B000/very-secret-path"


class Receiver:
    def __init__(self):
        self.posts = []  # those that it accepted
        self.requests = []
        self.status = 200
        self.refusals = []  # (status, headers, body) for the next requests, before `status` applies again
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, reply = receiver.refusals.pop(0) if receiver.refusals else (receiver.status, {}, b"")
                receiver.requests.append(self)
                receiver.answering.wait()
                if body and status == 200:
                    receiver.posts.append(json.loads(body))
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(reply)

            do_GET = do_POST = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # A daemon that stops hangs up.
        self.url = f"http://127.0.0.1:{self._server.server_port}/{SECRET}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def told(self):
        return [(post["alert"]["monitor"], post["alert"]["status"]) for post in self.posts]

    @property
    def beats(self):
        return sum(request.command == "GET" for request in self.requests)
