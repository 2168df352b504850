"""A scripted chat endpoint on loopback."""

import json
import os
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock


@dataclass
class Answer:
    status: int = 200
    body: str = ""
    headers: dict = field(default_factory=dict)
    delay: float = 0
    """Seconds of silence before the answer."""
    drip: float = 0
    """Seconds between the bytes of the body."""
    sent: int | None = None
    """Hang up after this many bytes of the body."""


def says(content, finish_reason="stop", usage=None, **delivery):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return Answer(body=json.dumps({"choices": [choice], "usage": usage}), **delivery)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        server.seen.append({"path": self.path, "headers": self.headers, **json.loads(sent or "{}")})
        answer = server.script[min(len(server.seen), len(server.script)) - 1]
        answer = answer(server.seen[-1]) if callable(answer) else answer
        server.closing.wait(answer.delay)
        with suppress(OSError):  # the client may have given up
            self._send(answer)

    do_GET = do_POST  # what a followed redirect turns into

    def _send(self, answer):
        body = answer.body.encode()
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(body), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        body = body[: answer.sent]
        for piece in [bytes([byte]) for byte in body] if answer.drip else [body]:
            self.wfile.write(piece)
            self.server.closing.wait(answer.drip)

    def log_message(self, *args):
        pass


@contextmanager
def chat_server(*script):
    """Gives the answers in turn, and then the last one for ever.

    Text is a plain reply, and a function chooses the answer to a request.
    """
    # Each client would otherwise load every certificate, which costs more than its request.
    direct = {"no_proxy": "127.0.0.1", "SSL_CERT_FILE": "", "SSL_CERT_DIR": os.devnull}
    with (
        mock.patch.dict(os.environ, direct),
        ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server,
    ):
        server.script = [says(answer) if isinstance(answer, str) else answer for answer in script]
        server.seen, server.closing = [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def settings_for(server, **others):
    return {"base_url": server.url, "model": "scripted", **others}


def prompt_of(request):
    return "\n".join(message["content"] for message in request["messages"])
