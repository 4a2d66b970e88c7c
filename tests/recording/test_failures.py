"""Retries, failed calls, streams that end early, and failures to record."""

import asyncio
import errno
import threading
import warnings
from itertools import islice

import pytest

import turnrec
from support.applications import CHAT, MESSAGES, RESPONSES, assistant, read, replies, user
from support.registry import unregistered
from support.scripted import Altered
from turnrec._files.append import Appender

pytestmark = pytest.mark.filterwarnings("error::turnrec.RecordWarning")
HI, LONG = [user("Hi")], ["One two three four five six."]
# So many events reach to the end of the second word.
TWO_WORDS = {CHAT: 3, RESPONSES: 5, MESSAGES: 4}


@pytest.fixture
def held_back(api, server):
    """The server sends two words, and the rest once this is set."""
    go_on = threading.Event()

    def pause(events):
        yield from islice(events, TWO_WORDS[api])
        if go_on.wait(20):
            yield from events

    server.replies.append(Altered(LONG, pause))
    yield go_on
    go_on.set()


def cut(pieces):
    yield from islice(pieces, 3)
    raise ConnectionError


def assert_unfinished(path, by):
    record = turnrec.read(path)
    assert read(record) == ["user: Hi", "assistant: One two "]
    _, _, reply, note = record
    assert (note["kind"], note["about"]) == ("unfinished", reply["id"])
    assert note["meta"]["ended_by"] == by
    assert unregistered(record) == set()
    assert "stop" not in reply
    assert "output" not in reply.get("usage", {})


def test_retries_add_one_turn(api, client, server, path):
    server.replies += [429, 500]
    api.ask(client, HI)
    assert read(turnrec.read(path)) == ["user: Hi", "assistant: Reply 3."]
    assert len(turnrec.read(path)) == 3


def test_a_body_that_breaks_off_is_retried_and_adds_one_turn(api, client, server, path):
    server.replies.append(Altered(LONG, cut))
    client = client.with_options(max_retries=1)
    client._calculate_retry_timeout = lambda *_, **__: 0
    api.ask(client, HI)
    assert [e["parts"][0]["text"] for e in turnrec.read(path)[1:]] == ["Hi", "Reply 2."]


def overloaded(events):
    yield from islice(events, 3)
    yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


@pytest.mark.parametrize("reply", [400, Altered(LONG, cut), Altered(LONG, overloaded)])
def test_a_failed_call_raises_as_it_did_and_adds_nothing(api, client, clients, server, path, reply):
    raised = []
    for each in (clients[api.sdk, False], client):
        server.replies.append(reply)
        with pytest.raises(Exception) as caught:  # noqa: PT011
            list(api.ask(each, HI, stream=True))
        raised.append(caught.type)
    assert raised[0] is raised[1]
    assert len(turnrec.read(path)) == 1


def test_chunks_arrive_before_the_stream_ends(api, client, held_back, path):
    stream = api.ask(client, HI, stream=True)
    assert "two" in repr(list(islice(stream, TWO_WORDS[api]))[-1])
    assert len(turnrec.read(path)) == 1
    held_back.set()
    list(stream)
    assert read(turnrec.read(path)) == ["user: Hi", f"assistant: {LONG[0]}"]
    assert len(turnrec.read(path)) == 3


@pytest.mark.parametrize("closed", [True, False])
def test_an_abandoned_stream_is_marked(api, client, held_back, path, closed):
    stream = api.ask(client, HI, stream=True)
    list(islice(stream, TWO_WORDS[api]))
    if closed:
        stream.close()
    else:
        del stream
    assert_unfinished(path, "caller")


@pytest.mark.parametrize("cancelled", [True, False])
def test_an_abandoned_async_stream_is_marked(api, async_client, held_back, path, cancelled):
    async def listen():
        async with await api.ask(async_client, HI, stream=True) as stream:
            async for event in stream:
                if "two" in repr(event):
                    if not cancelled:
                        break
                    asyncio.current_task().cancel()

    async def main():
        await asyncio.wait([task := asyncio.create_task(listen())])
        assert task.cancelled() == cancelled
        assert_unfinished(path, "caller")

    asyncio.run(main())


def test_a_stream_that_the_server_ends_early_is_marked(api, client, server, path):
    server.replies.append(Altered(LONG, lambda events: islice(events, TWO_WORDS[api])))
    list(api.ask(client, HI, stream=True))
    assert_unfinished(path, "server")


def test_a_stream_that_was_never_read_has_no_reply(api, client, path):
    api.ask(client, HI, stream=True).close()
    _, asked, note = turnrec.read(path)
    assert (note["kind"], note["about"]) == ("unfinished", asked["id"])


def test_a_stream_that_is_closed_late_does_not_move_the_tip(api, client, held_back, path):
    stream = api.ask(client, HI, stream=True)
    list(islice(stream, TWO_WORDS[api]))
    api.ask(client, [*HI, assistant("One"), user("Stop")])
    stream.close()
    record = turnrec.read(path)
    assert read(record) == ["user: Hi", "assistant: One", "user: Stop", "assistant: Reply 2."]
    assert read(record, replies(record)[-1]["id"]) == ["user: Hi", "assistant: One two "]


@pytest.mark.parametrize("api", [MESSAGES])
@pytest.mark.parametrize("events", [5, 6])
def test_half_a_call_is_no_call(api, client, server, path, events):
    reply = ["Looking.", ("forecast", {"city": "Wien"})]
    server.replies.append(Altered(reply, lambda all: islice(all, events)))
    list(api.ask(client, HI, stream=True))
    record = turnrec.read(path)
    assert read(record) == ["user: Hi", "assistant: Looking."]
    assert replies(record)[0]["meta"]["original"]["incomplete_content"][0]["name"] == "forecast"


def full(self, data):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("stream", [False, True])
def test_a_full_disk_warns_each_time_and_loses_no_reply(api, client, path, monkeypatch, stream):
    with monkeypatch.context() as patch, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        patch.setattr(Appender, "_write", full)
        for _ in range(2):
            reply = api.ask(client, HI, stream=stream)
            assert "Reply" in repr(list(reply))
    said = [str(each.message) for each in caught if each.category is turnrec.RecordWarning]
    assert len(said) == 2
    assert all("No space left" in each and str(path) in each for each in said)
    api.ask(client, [*HI, assistant("Reply 2."), user("More")])
    record = turnrec.read(path)
    assert read(record) == ["user: Hi", "assistant: Reply 2.", "user: More", "assistant: Reply 3."]
    assert len(replies(record)) == 1  # Who wrote the other is not known.


def test_where_warnings_are_errors_the_failure_is_logged(api, async_client, path, caplog):
    with path.open("a") as file:
        file.write("not JSON\n")
    assert "Reply 1." in repr(asyncio.run(api.ask(async_client, HI)))
    (logged,) = (each for each in caplog.records if each.name == "turnrec")
    assert "an exchange was not recorded" in logged.message
    assert path.read_text().endswith("not JSON\n")


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"status": "queued", "output": []}'])
def test_what_is_no_reply_warns(api, client, server, path, body):
    server.replies.append(Altered(LONG, lambda _: [body]))
    with pytest.warns(turnrec.RecordWarning, match="was not recorded .*: th"):
        response = api.resource(client).with_raw_response.create(**api.request(HI))
    assert response.http_response.content == body
    assert len(turnrec.read(path)) == 1


@pytest.mark.parametrize("name", ["missing/a.jsonl", "a.turnrec.yaml", "other.jsonl"])
def test_a_path_that_cannot_be_used_raises_at_once(clients, tmp_path, name):
    (tmp_path / "other.jsonl").write_text('{"mine": 1}\n')
    with pytest.raises((turnrec.Error, OSError), match=name.replace("/", r"[/\\]+")):
        turnrec.recording(clients["openai", False], tmp_path / name)
    assert (tmp_path / "other.jsonl").read_text() == '{"mine": 1}\n'
