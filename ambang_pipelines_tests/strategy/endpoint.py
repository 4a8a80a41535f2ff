"""A stand-in for a model's endpoint, on 127.0.0.1."""

import json
import os
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest.mock import patch


def saying(content):
    text = content if isinstance(content, str) else json.dumps(content)
    return 200, {"choices": [{"message": {"role": "assistant", "content": text}}]}


@contextmanager
def serving():
    """Set `answer` to a function from a request to (status, body). `requests` keeps them all.

    While it serves, any study's addresses are approved.
    """
    endpoint = SimpleNamespace(requests=[], answer=lambda request: saying({"action": "none"}))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            asked = json.loads(body["messages"][-1]["content"])
            request = SimpleNamespace(body=body, asked=asked, key=self.headers["Authorization"])
            request.headers = dict(self.headers)
            endpoint.requests.append(request)
            status, answer = endpoint.answer(request)
            data = json.dumps(answer).encode()
            with suppress(ConnectionError):
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.send_header("Retry-After-Ms", "1")
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        endpoint.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            with patch.dict(os.environ, AMBANG_TRUST="1"):
                yield endpoint
        finally:
            server.shutdown()
