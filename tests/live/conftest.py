import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Scripted(ThreadingHTTPServer):
    """A loopback server. `script` takes a request, and gives a reply's text or (status, body)."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.keys, self.heads = [], [], []
        self.script = lambda request: f"Answer {len(self.requests)}."

    def handle_error(self, request, client_address):
        pass  # A client that has timed out is gone by the time of the reply.

    @staticmethod
    def completion(request, content, stop="stop", logprobs=None, **members):
        message = {"role": "assistant", "content": content, **members}
        choice = {"index": 0, "message": message, "finish_reason": stop, "logprobs": logprobs}
        usage = {"prompt_tokens": len(str(request["messages"])) // 4, "completion_tokens": 3}
        return 200, {"model": request["model"] + "-0101", "choices": [choice], "usage": usage}

    @staticmethod
    def error(status, message):
        return status, {"error": {"message": message}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.append(self.headers["Authorization"])
        self.server.heads.append(f"{self.path}\n{self.headers}")
        reply = self.server.script(request)
        status, body = self.server.completion(request, reply) if isinstance(reply, str) else reply
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Location", self.server.url + "/elsewhere")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    # Where no reply says how long to wait, the SDK would wait for seconds.
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
    with Scripted() as scripted:
        threading.Thread(target=scripted.serve_forever, args=[0.01], daemon=True).start()
        yield scripted
        scripted.shutdown()
