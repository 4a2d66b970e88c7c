"""Each way of calling an SDK is recorded, and behaves as it did."""

import asyncio
import json

import anthropic
import openai
import pydantic
import pytest

import turnrec
from support.applications import CHAT, MESSAGES, RESPONSES, assert_true_to, read, replies, user
from support.records import vendor_data
from support.scripted import THINK, Altered

pytestmark = pytest.mark.filterwarnings("error::turnrec.RecordWarning")
WORK = [THINK, "Let me look, è 🌧.", ("forecast", {"city": "Wien Mitte"}), ("forecast", {})]
ONE = ["user: Hi", "assistant: Reply 1."]


def test_a_tool_loop_adds_each_message_once(api, client, server, path):
    server.replies.append(WORK)
    history = [user("Rain?")]
    for _ in range(3):
        reply = api.ask(client, history, "Be brief.", tools=[api.tool])
        history += [*api.kept(reply), *(api.results(reply, "Dry.") or [user("Sure?")])]
    record = turnrec.read(path)
    assert_true_to(server.requests, api.format, record)
    assert len(record) == 1 + len(record.context().items)
    for reply in replies(record):
        assert reply["author"]["model"] == f"{api.model}-0101"
        assert reply["author"]["provider"] == api.sdk
        assert (reply["usage"]["input"], reply["usage"]["output"]) == (100, 10)
    assert {e["author"]["kind"] for e in record if e.get("role") == "user"} == {"unknown"}


def test_the_request_and_the_reply_are_unchanged(api, client, clients, server, path):
    plain = clients[api.sdk, False]
    recorded = api.ask(client, [user("Hi")])
    sent = server.requests.pop()
    assert api.ask(plain, [user("Hi")]) == recorded
    assert server.requests == [sent]
    assert type(client) is type(plain)
    assert read(turnrec.read(path)) == ONE
    assert len(replies(turnrec.read(path))) == 1  # The client that was given does not record.


def whole(resource, request):
    resource.create(**request)


def raw(resource, request):
    assert resource.with_raw_response.create(**request).parse().model


def raw_stream(resource, request):
    assert list(resource.with_raw_response.create(**request, stream=True).parse())


def lines(resource, request):
    with resource.with_streaming_response.create(**request, stream=True) as response:
        assert list(response.iter_lines())


def late(resource, request):
    with resource.with_streaming_response.create(**request) as response:
        assert response.parse().model


def stream(resource, request):
    assert list(resource.create(**request, stream=True))


def helper(resource, request):
    with resource.stream(**request) as events:
        events.until_done()


async def async_whole(resource, request):
    await resource.create(**request)


async def async_stream(resource, request):
    assert [event async for event in await resource.create(**request, stream=True)]


async def async_helper(resource, request):
    async with resource.stream(**request) as events:
        await events.until_done()


async def async_late(resource, request):
    async with resource.with_streaming_response.create(**request) as response:
        assert await response.json()


WAYS = [whole, raw, raw_stream, lines, late, stream, helper]
WAYS += [async_whole, async_stream, async_helper, async_late]


@pytest.mark.parametrize("way", WAYS)
def test_every_way_to_call_gives_the_turn_that_a_writer_makes(
    api, way, clients, server, path, tmp_path
):
    server.replies += [WORK, Altered(WORK, iter, packed=way in (whole, stream, async_stream))]
    with turnrec.Writer(tmp_path / "writer.jsonl") as log:
        wanted = log.response(api.ask(clients[api.sdk, False], [user("Hi")]), api.format)
    server.requests.clear()
    waits = way.__name__.startswith("async")
    client = turnrec.recording(clients[api.sdk, waits], path)
    done = way(api.resource(client), api.request([user("Hi")]))
    if waits:
        asyncio.run(done)
    _, _, found = turnrec.read(path)
    for turn in (found, wanted):
        turn["parts"] = [
            {**part, "vendor": vendor_data(part), "salt": None} for part in turn["parts"]
        ]
    for name in ("author", "parts", "usage", "stop"):
        assert found[name] == wanted[name]


@pytest.mark.parametrize("api", [CHAT])
def test_a_stream_as_other_servers_send_it(api, client, server, path):
    """With comments, CRLF, lines in pieces, half a surrogate pair, and calls without a number."""

    def call(id, arguments):
        return {"tool_calls": [{"id": id, "function": {"name": "ls", "arguments": arguments}}]}

    def events(_):
        yield b': busy\r\n\r\ndata: {"model": "", "choices": []}\r\n\r\n'
        deltas = [{"content": "\ud83c"}, {"content": "\udf27"}]
        deltas += [call("a", '{"n":'), call("a", "1}"), call("b", "{}")]
        for delta in deltas:
            choice = {"delta": {"role": "assistant", **delta}, "finish_reason": None}
            choice["finish_reason"] = "tool_calls" if delta is deltas[-1] else None
            line = f"data:{json.dumps({'model': 'qwen3', 'choices': [choice]})}\r\n\r\n".encode()
            yield from (line[:9], line[9:-3], line[-3:])

    server.replies.append(Altered(["unused"], events))
    list(api.ask(client, [user("Hi")], stream=True, seed=2**62))
    record = turnrec.read(path)
    assert read(record)[1:] == ["assistant: 🌧", 'assistant: ls({"n": 1})', "assistant: ls({})"]
    assert record[-1]["author"] == {"kind": "model", "model": "qwen3", "named_by": "response"}


@pytest.mark.parametrize("api", [CHAT])
def test_what_a_record_cannot_hold_is_told(api, client, server, path):
    history = [{"role": "narrator", "content": "Hi"}]
    with pytest.warns(turnrec.RecordWarning, match="not recorded: the unknown role of a message"):
        reply = api.ask(client, history)
    api.ask(client, [*history, *api.kept(reply), user("More")])
    (note,) = (entry for entry in turnrec.read(path) if entry["type"] == "note")
    assert note["meta"]["losses"][0]["count"] == 1


def test_parse(api, client, server, path):
    class Weather(pydantic.BaseModel):
        dry: bool

    server.replies.append(['{"dry": true}'])
    name = {CHAT: "response_format", RESPONSES: "text_format", MESSAGES: "output_format"}[api]
    reply = api.resource(client).parse(**api.request([user("Hi")]), **{name: Weather})
    assert "Weather(dry=True)" in repr(reply)
    record = turnrec.read(path)
    assert read(record) == ["user: Hi", 'assistant: {"dry": true}']
    assert '"dry": {' in json.dumps(record[-1]["meta"]["request"])


def test_copies_record_too(api, client, server, path):
    sdk = {"openai": openai, "anthropic": anthropic}[api.sdk]
    other = sdk.DefaultHttpxClient(verify=False)
    copies = [client.with_options(timeout=9).copy(), client.with_options(http_client=other)]
    for copy in [*copies, turnrec.recording(client, path)]:
        api.ask(copy, [user("Hi")])
    assert copies[0].timeout == 9
    assert_true_to(server.requests, api.format, turnrec.read(path))


def test_a_client_may_record_to_two_places(api, client, path, tmp_path):
    api.ask(turnrec.recording(client, tmp_path / "b.jsonl"), [user("Hi")])
    assert read(turnrec.read(path)) == read(turnrec.read(tmp_path / "b.jsonl")) == ONE


def test_other_endpoints_are_left_alone(clients, server, path):
    turnrec.recording(clients["openai", False], path).embeddings.create(
        model="e", input="Hi", encoding_format="float", extra_body={"messages": [user("Hi")]}
    )
    claude = turnrec.recording(clients["anthropic", False], path)
    claude.messages.count_tokens(model="claude-x", messages=[user("Hi")])
    assert (len(server.requests), len(turnrec.read(path))) == (2, 1)


def test_the_clients_of_cloud_providers(server, tmp_path):
    azure = openai.AzureOpenAI(azure_endpoint=server.url, api_key="none", api_version="1")
    vertex = anthropic.AnthropicVertex(
        base_url=server.url, access_token="none", project_id="p", region="r"
    )
    for api, client in ((CHAT, azure), (MESSAGES, vertex)):
        server.requests.clear()
        path = tmp_path / f"{api.sdk}.jsonl"
        list(api.ask(turnrec.recording(client, path), [user("Hi")], stream=True))
        assert read(turnrec.read(path)) == ONE


def test_no_header_or_key_is_stored(api, client, path):
    server = {"type": "url", "url": "https://example.invalid", "name": "docs"}
    more = {"extra_body": {"vendor_key": "SECRET-body", "api_key": "SECRET-proxy"}}
    if api is MESSAGES:
        more["extra_body"]["mcp_servers"] = [{**server, "authorization_token": "SECRET-mcp"}]
    else:
        secrets = {"authorization": "SECRET-mcp", "headers": {"X": "SECRET-tool"}}
        more["tools"] = [{"type": "mcp", "server_label": "docs", **secrets}]
    more |= {"extra_headers": {"X-Team": "SECRET-header"}, "extra_query": {"key": "SECRET-query"}}
    api.ask(client, [user("Hi")], **more)
    assert "SECRET" not in path.read_text()
    (reply,) = replies(turnrec.read(path))
    assert reply["meta"]["request"]["model"] == api.model
    assert "vendor_key" in reply["meta"]["omitted"]


def test_what_is_no_client_is_refused(clients, path):
    for wrong in (clients["openai", False].chat, openai.OpenAI, "key"):
        with pytest.raises(turnrec.Error, match="client of OpenAI's or Anthropic's SDK"):
            turnrec.recording(wrong, path)
    assert not path.exists()
