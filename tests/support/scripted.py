"""A server on loopback for Chat Completions, Responses and Messages, whole or streamed.

A reply is a list of steps: a string is text, a pair is a tool's name and arguments, and THINK is
reasoning. In place of a reply, a number is an HTTP status to fail with.
"""

import gzip
import json
import re
import threading
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

from support import model

THINK = object()


@dataclass
class Altered:
    """A reply whose pieces go through `alter` on their way out. They are a body, or its events."""

    reply: list
    alter: Callable
    packed: bool = False


class Script:
    def __init__(self):
        self.url, self.requests = "", []
        self.replies = []  # Once they are used up, `answer` gives the reply.
        self.answer = lambda request, number: [f"Reply {number}."]
        self.window, self.refused = None, []  # A request over this many tokens is refused.
        self._lock = threading.Lock()

    def next(self, request):
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
            reply = self.replies.pop(0) if self.replies else None
        return number, self.answer(request, number) if reply is None else reply


@contextmanager
def serving():
    script = Script()
    with model.serving(type("Handler", (_Handler,), {"script": script})) as script.url:
        yield script


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # In chunks, so that a cut connection shows.
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.script.window and (size := tokens(request)) > self.script.window:
            self.script.refused.append(request)
            message = f"prompt is too long: {size} tokens > {self.script.window} maximum"
            self._send(400, "application/json", [_bytes({"error": {"message": message}})])
            return
        number, reply = self.script.next(request)
        if isinstance(reply, int):
            self._send(reply, "application/json", [b'{"error": {"message": "no"}}'])
            return
        reply = reply if isinstance(reply, Altered) else Altered(reply, iter)
        name = self.path.partition("?")[0].rpartition("/")[2]
        whole, events = APIS.get(name, APIS["messages"])
        body = whole(request.get("model", "claude-x") + "-0101", reply.reply, number)
        if request.get("conversation"):
            body["conversation"] = {"id": request["conversation"]}
        streams = request.get("stream")
        pieces = map(
            _framed if streams else _bytes, reply.alter(events(body) if streams else [body])
        )
        kind = "text/event-stream" if streams else "application/json"
        with suppress(ConnectionError):
            self._send(200, kind, pieces, reply.packed)

    def _send(self, status, kind, pieces, packed=False):
        self.send_response(status)
        headers = {"content-type": kind, "transfer-encoding": "chunked", "connection": "close"}
        headers |= {"retry-after-ms": "1", "set-cookie": "SECRET-cookie"}
        if packed:
            headers["content-encoding"], pieces = "gzip", [gzip.compress(b"".join(pieces))]
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *args):
        pass


def tokens(value):
    """The server's own count: a token for each word and each mark in a text."""
    if isinstance(value, dict | list):
        return sum(map(tokens, value.values() if isinstance(value, dict) else value))
    return len(re.findall(r"\w+|[^\w\s]", value)) if isinstance(value, str) else 0


def _bytes(value):
    return value if isinstance(value, bytes) else json.dumps(value).encode()


def _framed(event):
    if isinstance(event, bytes):
        return event
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


def _words(text):
    return re.findall(r"\S+\s*|\s+", text)


def completion(model, reply, number):
    message = {"role": "assistant", "content": None}
    for index, step in enumerate(reply):
        if step is THINK:
            message["reasoning_content"] = f"Thought {number}."
        elif isinstance(step, str):
            message["content"] = step
        else:
            call = {"id": f"call_{number}_{index}", "type": "function"}
            call["function"] = {"name": step[0], "arguments": json.dumps(step[1])}
            message.setdefault("tool_calls", []).append(call)
    stop = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": 1790000000 + number,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": stop}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def completion_events(body):
    head = {**body, "object": "chat.completion.chunk", "usage": None}

    def chunk(stop=None, **delta):
        return {**head, "choices": [{"index": 0, "delta": delta, "finish_reason": stop}]}

    (choice,) = body["choices"]
    yield chunk(role="assistant", content="")
    for name in ("reasoning_content", "content"):
        yield from (chunk(**{name: word}) for word in _words(choice["message"].get(name) or ""))
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        start = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
        yield chunk(tool_calls=[start])
        for word in _words(call["function"]["arguments"]):
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": word}}])
    yield chunk(choice["finish_reason"])
    yield {**head, "choices": [], "usage": body["usage"]}
    yield b"data: [DONE]\n\n"


def response(model, reply, number):
    output = []
    for index, step in enumerate(reply):
        id = f"{number}_{index}"
        if step is THINK:
            item = {"type": "reasoning", "id": f"rs_{id}", "encrypted_content": f"sealed{number}"}
            item["summary"] = [{"type": "summary_text", "text": f"Thought {number}."}]
        elif isinstance(step, str):
            item = {"type": "message", "id": f"msg_{id}", "role": "assistant"}
            item["content"] = [{"type": "output_text", "text": step, "annotations": []}]
        else:
            item = {"type": "function_call", "id": f"fc_{id}", "call_id": f"call_{id}"}
            item |= {"name": step[0], "arguments": json.dumps(step[1])}
        output.append(item if step is THINK else {**item, "status": "completed"})
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1790000000 + number,
        "model": model,
        "status": "completed",
        "output": output,
        "usage": usage,
        "tools": [],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
    }


def response_events(body):
    return ({**event, "sequence_number": n} for n, event in enumerate(_response_events(body)))


def _response_events(body):
    start = {**body, "status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": start}
    for index, item in enumerate(body["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"])
        begun = {**item, **empty, "status": "in_progress"} if empty else item
        yield {"type": "response.output_item.added", **at, "item": begun}
        for part in item.get("content", ()):
            at |= {"content_index": 0, "logprobs": []}
            yield {"type": "response.content_part.added", **at, "part": {**part, "text": ""}}
            for word in _words(part["text"]):
                yield {"type": "response.output_text.delta", **at, "delta": word}
            yield {"type": "response.output_text.done", **at, "text": part["text"]}
            yield {"type": "response.content_part.done", **at, "part": part}
        for word in _words(item.get("arguments", "")):
            yield {"type": "response.function_call_arguments.delta", **at, "delta": word}
        yield {"type": "response.output_item.done", **at, "item": item}
    yield {"type": "response.completed", "response": body}


def message(model, reply, number):
    content = []
    for index, step in enumerate(reply):
        if step is THINK:
            thought = {"thinking": f"Thought {number}.", "signature": f"signed{number}"}
            content.append({"type": "thinking", **thought})
        elif isinstance(step, str):
            content.append({"type": "text", "text": step})
        else:
            call = {"id": f"toolu_{number}_{index}", "name": step[0], "input": step[1]}
            content.append({"type": "tool_use", **call})
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": "tool_use" if content[-1]["type"] == "tool_use" else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def message_events(body):
    start = {**body, "content": [], "stop_reason": None}
    start["usage"] = {"input_tokens": 100, "output_tokens": 1}
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(body["content"]):
        if block["type"] == "tool_use":
            empty, words = {"input": {}}, _words(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": word} for word in words]
        else:
            empty = {name: "" for name in block if name != "type"}
            deltas = [{"type": f"{n}_delta", n: word} for n in empty for word in _words(block[n])]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield from ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        yield {"type": "content_block_stop", "index": index}
    delta = {"stop_reason": body["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": 10}}
    yield {"type": "message_stop"}


# By the end of the path: what makes the whole body, and what makes events of that.
APIS = {
    "completions": (completion, completion_events),
    "responses": (response, response_events),
    "messages": (message, message_events),
}
