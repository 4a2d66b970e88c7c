"""A stand-in on loopback for the APIs that the pages call.

It calls the first tool that it is offered, once, and otherwise gives one fixed answer.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "Take the night train."


def messages(request):
    content = [{"type": "text", "text": ANSWER}]
    if request.get("tools") and "tool_result" not in json.dumps(request["messages"][-1]):
        tool = request["tools"][0]
        arguments = dict.fromkeys(tool["input_schema"].get("properties", ()), "Vienna")
        content = [{"type": "tool_use", "id": "toolu_1", "name": tool["name"], "input": arguments}]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": "end_turn" if "text" in content[0] else "tool_use",
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def responses(request):
    content = [{"type": "output_text", "text": ANSWER, "annotations": []}]
    output = [{"type": "message", "id": "msg_1", "role": "assistant", "content": content}]
    return {"id": "resp_1", "object": "response", "status": "completed", "output": output}


def completions(request):
    message = {"role": "assistant", "content": ANSWER}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return {"id": "chatcmpl-1", "object": "chat.completion", "choices": [choice]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        answer = {each.__name__: each for each in (messages, responses, completions)}
        reply = answer[self.path.rpartition("/")[2]](request)
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({**reply, "model": request["model"]}).encode())

    def log_message(self, *args):
        pass


@contextmanager
def serving(handler):
    """Serves on a free port of loopback, and gives the address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def variables(url):
    """The environment that sends the SDKs to this address, and nowhere else."""
    return {
        "ANTHROPIC_BASE_URL": url,
        "OPENAI_BASE_URL": f"{url}/v1",
        "GOOGLE_GEMINI_BASE_URL": url,
        **dict.fromkeys(["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"], "none"),
    }
