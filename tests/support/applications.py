"""What an application does in each API, and how to compare a record with what it sent."""

import json

import turnrec

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
PICTURE = "https://example.invalid/map.png"


class Chat:
    format, sdk, model = "openai-chat", "openai", "gpt-5.2"
    tool = {"type": "function", "function": {"name": "forecast", "parameters": SCHEMA}}  # noqa: RUF012

    def resource(self, client):
        return client.chat.completions

    def request(self, history, system=None):
        opening = [{"role": "system", "content": system}] if system else []
        return {"model": self.model, "messages": [*opening, *history]}

    def ask(self, client, history, system=None, **more):
        return self.resource(client).create(**self.request(history, system), **more)

    def kept(self, reply):
        """The reply, as an application puts it in its history."""
        return [reply.choices[0].message.model_dump(exclude_none=True)]

    def results(self, reply, words):
        calls = reply.choices[0].message.tool_calls or ()
        return [{"role": "tool", "tool_call_id": call.id, "content": words} for call in calls]

    def with_picture(self, words):
        picture = {"type": "image_url", "image_url": {"url": PICTURE}}
        return user([{"type": "text", "text": words}, picture])


class Responses(Chat):
    format = "openai-responses"
    tool = {"type": "function", "name": "forecast", "parameters": SCHEMA}  # noqa: RUF012

    def resource(self, client):
        return client.responses

    def request(self, history, system=None):
        return {"model": self.model, "input": history} | (
            {"instructions": system} if system else {}
        )

    def kept(self, reply):
        return [item.model_dump(exclude_none=True) for item in reply.output]

    def results(self, reply, words):
        calls = (item.call_id for item in reply.output if item.type == "function_call")
        return [{"type": "function_call_output", "call_id": id, "output": words} for id in calls]

    def with_picture(self, words):
        picture = {"type": "input_image", "image_url": PICTURE}
        return user([{"type": "input_text", "text": words}, picture])


class Messages(Chat):
    format, sdk, model = "anthropic", "anthropic", "claude-sonnet-4-6"
    tool = {"name": "forecast", "input_schema": SCHEMA}  # noqa: RUF012

    def resource(self, client):
        return client.messages

    def request(self, history, system=None):
        request = {"model": self.model, "max_tokens": 99, "messages": history}
        return request | ({"system": system} if system else {})

    def kept(self, reply):
        return [assistant([block.model_dump(exclude_none=True) for block in reply.content])]

    def results(self, reply, words):
        calls = [block.id for block in reply.content if block.type == "tool_use"]
        blocks = [{"type": "tool_result", "tool_use_id": id, "content": words} for id in calls]
        return [user(blocks)] if blocks else []

    def with_picture(self, words):
        picture = {"type": "image", "source": {"type": "url", "url": PICTURE}}
        return user([{"type": "text", "text": words}, picture])


APIS = CHAT, RESPONSES, MESSAGES = Chat(), Responses(), Messages()


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def said(part):
    match part["type"]:
        case "tool_call":
            return f"{part['name']}({json.dumps(json.loads(part['arguments']))})"
        case "tool_result":
            return "".join(map(said, part["content"])) + " (of no call)" * ("call" not in part)
        case "tools":
            return f"[{' '.join(tool['name'] for tool in part['tools'])}]"
    return part.get("text") or part.get("uri", f"[{part['type']}]")


def read(record, at=None):
    """The seat and the words of each part of the context, less reasoning."""
    items = (record[item.id] for item in record.context(at=at).items)
    return [
        f"{item.get('role', item.get('method'))}: {said(part)}"
        for item in items
        for part in item.get("parts", [{"type": "nothing"}])
        if part["type"] != "reasoning"
    ]


def replies(record):
    return [entry for entry in record if entry.get("origin") == "generated"]


def text_read(record, at=None):
    """The same as one text, for a request in which an export may have joined turns and parts."""
    return "".join("".join(line.partition(": ")[2].split()) for line in read(record, at))


def assert_true_to(requests, format, *records, read=read):
    """Each request has one reply in the records, and its context there is what was sent."""
    found = [(record, reply) for record in records for reply in replies(record)]
    numbers = [
        int(reply["meta"]["original"]["id"].replace("-", "_").split("_")[1]) for _, reply in found
    ]
    assert sorted(numbers) == list(range(1, len(requests) + 1))
    for number, (record, reply) in zip(numbers, found, strict=True):
        sent = turnrec.from_format(requests[number - 1], format)
        assert read(record, reply["parent"]) == read(sent), f"request {number}"
