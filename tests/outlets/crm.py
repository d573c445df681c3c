"""A webhook receiver as the manual describes one: it verifies each post, drops repeats and keeps a copy of the list."""

import base64
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

SECRET = "whsec_" + base64.b64encode(b"thirty-two bytes that sign posts").decode()
PATH = "/hooks/private-path"


class Crm:
    def __init__(self):
        self.attempts = []  # every event, with its `webhook-id` as "id"
        self.events = []  # those that it accepted, once each
        self.contacts = {}
        self.answer = lambda event: 200
        self.secret = SECRET
        self._seen = set()

    def __enter__(self):
        crm = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            wbufsize = -1

            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                status = crm._take(body, dict(self.headers))
                reply = b"" if status == 200 else b"Cannot use " + body
                self.send_response(status)
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # A daemon that stops hangs up.
        self.url = f"http://127.0.0.1:{self._server.server_port}{PATH}"
        self.settings = {"CONTACT_WEBHOOK_URL": self.url, "CONTACT_WEBHOOK_SECRET": SECRET}
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _take(self, body, headers):
        try:
            event = Webhook(self.secret).verify(body, headers) | {"id": headers["webhook-id"], "came": time.monotonic()}
        except WebhookVerificationError:
            return 400
        self.attempts.append(event)
        if (status := self.answer(event)) == 200 and event["id"] not in self._seen:
            self._seen.add(event["id"])
            if event["type"] == "contact.updated":
                self.contacts[event["data"]["id"]] = event["data"]
            else:
                self.contacts.pop(event["data"].get("id"), None)
            self.events.append(event)
        return status

    @property
    def people(self):
        """The parts of their addresses before the @."""
        return {contact["email"].partition("@")[0] for contact in list(self.contacts.values())}

    def told(self, since=0):
        return [(event["type"].removeprefix("contact."), event["data"].get("id")) for event in self.events[since:]]


def refusing(name, status=422):
    return lambda event: status if event["data"].get("email", "").startswith(name) else 200
