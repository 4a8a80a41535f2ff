"""A stand-in for an alert service and a heartbeat's, on 127.0.0.1."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

SECRET = "made-up-s3cr3t"


class Receiver:
    """`alerts` has what was taken, and `beats` counts the heartbeats. `status` is the answer.

    It answers a request after `delay(body)` seconds, and with HTTP 400 where it `refuses(body)`.
    """

    def __init__(self):
        self.alerts, self.beats, self.status = [], 0, 200
        self.refuses, self.delay = lambda body: False, lambda body: 0
        self.http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.http.owner = self
        self.url = f"http://127.0.0.1:{self.http.server_port}"
        self.address = f"json://127.0.0.1:{self.http.server_port}/{SECRET}"
        threading.Thread(target=self.http.serve_forever, args=(0.01,), daemon=True).start()

    def take(self):
        """The titles since the last time, without the study's name."""
        taken, self.last, self.alerts = self.alerts, self.alerts, []
        return [each["title"].partition(": ")[2] for each in taken]

    def close(self):
        self.http.shutdown()
        self.http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        owner, body = self.server.owner, self.rfile.read(int(self.headers["Content-Length"]))
        status = 400 if owner.refuses(body) else owner.status
        if status == 200:
            owner.alerts.append(json.loads(body))
        time.sleep(owner.delay(body))
        with suppress(ConnectionError):
            self._answer(status)

    def do_GET(self):
        self.server.owner.beats += self.server.owner.status == 200
        self._answer(self.server.owner.status)

    def _answer(self, status):
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(name="receiver")
def local_receiver(monkeypatch):
    started = Receiver()
    monkeypatch.setenv("AMBANG_ALERTS", started.address)
    monkeypatch.setenv("AMBANG_HEARTBEAT", f"{started.url}/ping/{SECRET}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield started
    started.close()
