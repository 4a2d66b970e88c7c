"""A model server on loopback that gives scripted replies and keeps the requests.

It speaks Anthropic Messages, OpenAI Responses and Gemini. A reply is a list of steps: a string is
text, a pair is a tool's name and arguments, and THINK is signed reasoning. In place of a list, a
function may make the reply from the request.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

THINK = object()


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.script = []  # Once it is used up, each reply is "Reply N."
        self.input_tokens = []  # What the replies report, in turn, and then 100.
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        # Codex first tries a WebSocket to its own provider. After a 426, it quietly uses HTTP.
        self.protocol_version = "HTTP/1.1"
        self.send_error(426 if "upgrade" in self.headers else 404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        path = self.path.split("?")[0]
        google = re.fullmatch(r"/v1beta/models/(.+):(streamG|g)enerateContent", path)
        events = {"/v1/messages": messages, "/v1/responses": responses}.get(path)
        if not events and not google:
            self.send_error(404)
            return
        request, server = json.loads(body), self.server
        if google:
            request["model"] = google[1]
        with server.lock:
            server.requests.append(request)
            number = len(server.requests)
            reply = server.script.pop(0) if server.script else [f"Reply {number}."]
            size = server.input_tokens.pop(0) if server.input_tokens else 100
        reply = reply(request) if callable(reply) else reply
        self.send_response(200)
        whole = google and google[2] == "g"
        self.send_header("content-type", "application/json" if whole else "text/event-stream")
        self.end_headers()
        if google:
            answer = json.dumps(generated(request["model"], reply, number, size))
            self.wfile.write((answer if whole else f"data: {answer}\n\n").encode())
            return
        for event in events(request["model"], reply, number, size):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def log_message(self, *args):
        pass


def messages(model, reply, number, size):
    usage = {"input_tokens": size, "output_tokens": 10}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    for index, step in enumerate(reply):
        if step is THINK:
            block = {"type": "thinking", "thinking": "", "signature": ""}
            deltas = [
                {"type": "thinking_delta", "thinking": f"Thought {number}."},
                {"type": "signature_delta", "signature": f"signed{number}"},
            ]
        elif isinstance(step, str):
            block, deltas = {"type": "text", "text": ""}, [{"type": "text_delta", "text": step}]
        else:
            block = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": step[0]}
            block["input"] = {}
            deltas = [{"type": "input_json_delta", "partial_json": json.dumps(step[1])}]
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = "tool_use" if isinstance(reply[-1], tuple) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}
    yield {"type": "message_stop"}


def responses(model, reply, number, size):
    response = {"id": f"resp_{number}", "model": model}
    yield {"type": "response.created", "response": response}
    for index, step in enumerate(reply):
        id = f"{number}_{index}"
        if step is THINK:
            item = {"type": "reasoning", "id": f"rs_{id}", "encrypted_content": f"sealed{number}"}
            item["summary"] = [{"type": "summary_text", "text": f"Thought {number}."}]
        elif isinstance(step, str):
            item = {"type": "message", "id": f"msg_{id}", "role": "assistant"}
            item["content"] = [{"type": "output_text", "text": step}]
        else:
            item = {"type": "function_call", "id": f"fc_{id}", "call_id": f"call_{id}"}
            item |= {"name": step[0], "arguments": json.dumps(step[1])}
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": size, "output_tokens": 10, "total_tokens": size + 10}
    yield {
        "type": "response.completed",
        "response": {**response, "status": "completed", "usage": usage},
    }


def generated(model, reply, number, size):
    parts, signature = [], {}
    for step in reply:
        if step is THINK:
            parts.append({"text": f"**Musing** Thought {number}.", "thought": True})
            signature = {"thoughtSignature": f"signed{number}"}  # It goes on the first call.
        elif isinstance(step, str):
            parts.append({"text": step})
        else:
            parts.append({"functionCall": {"name": step[0], "args": step[1]}, **signature})
            signature = {}
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": size, "candidatesTokenCount": 10},
        "modelVersion": model,
    }
