"""Real receivers of notifications, on loopback."""

import email
import email.policy
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.support.servers import free_port


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.answering.wait()
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def http_receiver(*, status=200, hanging=False):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        server.received, server.status, server.answering = [], status, threading.Event()
        server.url = f"json://127.0.0.1:{server.server_port}/s3cret"
        if not hanging:
            server.answering.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()


class Mailbox:
    def __init__(self, port):
        self.received = []
        self.url = f"mailto://127.0.0.1:{port}?from=nestflow@example.com&to=ops@example.com"

    async def handle_DATA(self, server, session, envelope):
        self.received.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@contextmanager
def smtp_receiver():
    port = free_port()
    controller = Controller(Mailbox(port), hostname="127.0.0.1", port=port, server_hostname="localhost")
    controller.start()
    try:
        yield controller.handler
    finally:
        controller.stop()
