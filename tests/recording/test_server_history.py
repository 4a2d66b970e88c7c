"""What happens to a history on the server, outside the calls that ask for a reply."""

import json
from itertools import islice

import httpx2 as httpx
import openai
import pytest

import turnrec
from support import scripted
from support.applications import read, replies, user

pytestmark = pytest.mark.filterwarnings("error::turnrec.RecordWarning")


class Server:
    """A response in the background has only begun when its request returns."""

    def __init__(self):
        self.responses = {}

    def __call__(self, request):
        if "/items" in request.url.path:
            return httpx.Response(200, json={"id": "conv_1", "object": "list", "data": []})
        if request.method == "GET":
            body = self.responses[request.url.path.rpartition("/")[2]]
            return self._answer(body, "stream" in request.url.params, slice(3, None))
        asked, number = json.loads(request.content), len(self.responses) + 1
        body = scripted.response("gpt-5.2", [f"Reply {number} in full."], number)
        if "conversation" in asked:
            body["conversation"] = {"id": asked["conversation"]}
        self.responses[body["id"]] = body
        if asked.get("background") and not asked.get("stream"):
            body = {**body, "status": "queued", "output": []}
        return self._answer(body, asked.get("stream"), slice(asked.get("max_output_tokens")))

    def _answer(self, body, streams, shown):
        if not streams:
            return httpx.Response(200, json=body)
        events = islice(scripted.response_events(body), shown.start, shown.stop)
        content = b"".join(map(scripted._framed, events))
        return httpx.Response(200, headers={"content-type": "text/event-stream"}, content=content)


@pytest.fixture(params=["app.turnrec.jsonl", "records"])
def app(request, tmp_path):
    """A recording client, and a function that reads its one record."""
    http = httpx.Client(transport=httpx.MockTransport(Server()))
    sdk = openai.OpenAI(api_key="none", base_url="http://127.0.0.1/v1", http_client=http)

    def record():
        (path,) = tmp_path.rglob("*.jsonl")
        return turnrec.read(path)

    return turnrec.recording(sdk, tmp_path / request.param), record


def ask(client, words, **more):
    return client.responses.create(model="gpt-5.2", input=words, **more)


@pytest.mark.parametrize("deletes", [False, True])
def test_a_change_to_a_conversation_leaves_a_gap(app, deletes):
    client, record = app
    ask(client, "One", conversation="conv_1")
    if deletes:
        client.conversations.items.delete("msg_1_0", conversation_id="conv_1")
    else:
        client.conversations.items.create("conv_1", items=[user("Unseen")])
    ask(client, "Two", conversation="conv_1")
    known = [] if deletes else ["gap: [nothing]", "user: One", "assistant: Reply 1 in full."]
    assert read(record()) == [*known, "gap: [nothing]", "user: Two", "assistant: Reply 2 in full."]


@pytest.mark.parametrize("events", [None, 1, 5])
@pytest.mark.parametrize("fetched", [False, True])
def test_a_reply_in_the_background(app, events, fetched):
    client, record = app
    if events:  # The stream breaks off after so many.
        list(ask(client, "One", background=True, stream=True, max_output_tokens=events))
    else:
        ask(client, "One", background=True)
    for _ in range(2 * fetched):
        list(client.responses.retrieve("resp_1", stream=bool(events)))
    ask(client, "Two", previous_response_id="resp_1")
    between = "assistant: Reply 1 in full." if fetched else "gap: [nothing]"
    assert read(record()) == ["user: One", between, "user: Two", "assistant: Reply 2 in full."]
    assert sum("stop" in reply for reply in replies(record())) == 1 + fetched
