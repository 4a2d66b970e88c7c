"""A folder gets a record for each conversation."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

import turnrec
from support.applications import CHAT, RESPONSES, assert_true_to, assistant, read, replies, user
from turnrec import _recording

pytestmark = pytest.mark.filterwarnings("error::turnrec.RecordWarning")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "records"


def records(path):
    return [turnrec.read(each) for each in sorted(path.iterdir())]


def assert_apart(server, api, path, count, turns):
    found = records(path)
    assert_true_to(server.requests, api.format, *found)
    assert [len(record) for record in found] == [1 + turns] * count


def test_conversations_in_threads_that_open_alike(api, client, server, path):
    def talk(name):
        history = [user("Hi")]
        for number in range(3):
            history += [*api.kept(api.ask(client, history, "Be brief.")), user(f"{name} {number}")]

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(talk, "abcd"))
    assert_apart(server, api, path, 4, 7)


def test_conversations_in_tasks_whose_first_replies_are_alike(api, async_client, server, path):
    async def talk(name):
        history = [user("Hi")]
        for number in range(3):
            reply = await api.ask(async_client, history)
            history += [*api.kept(reply), user(f"{name} {number}")]
            await everyone.wait()

    async def main():
        await asyncio.gather(*map(talk, "abcde"))

    everyone = asyncio.Barrier(5)
    server.replies += [["Hello!"]] * 5
    asyncio.run(main())
    # Any of the five greetings could be meant, so each conversation goes on in a record of its own.
    assert sorted(len(record) for record in records(path)) == [3] * 5 + [7] * 5
    assert sorted([line[6] for line in read(record)[2::2]] for record in records(path))[5:] == [
        [name] * 2 for name in "abcde"
    ]


@pytest.mark.parametrize("api", [CHAT])
def test_a_trim_a_summary_and_a_branch_stay_in_their_record(api, client, server, path):
    histories = {name: [user(name)] for name in "ab"}
    for alter in (
        list,
        list,
        lambda h: h[-3:],
        lambda h: [user("In short"), *h[-3:]],
        lambda h: h[:-2],
    ):
        for name, history in histories.items():
            history[:] = alter(history)
            history += [*api.kept(api.ask(client, history, "S")), user(f"{name} {len(history)}")]
    assert_true_to(server.requests, api.format, *records(path))
    assert [len(replies(record)) for record in records(path)] == [5, 5]


@pytest.mark.parametrize("api", [CHAT])
def test_shared_examples_tie_no_conversations_together(api, client, server, path):
    examples = [user("2 + 2?"), assistant("It is four, as any child who has been to school knows.")]
    for question in ("3 + 3?", "4 + 4?"):
        api.ask(client, [*examples, user(question)])
    assert_apart(server, api, path, 2, 4)


@pytest.mark.parametrize("api", [CHAT])
def test_a_reply_that_the_application_rewrites(api, client, server, path):
    api.ask(client, [user("Hi")])
    api.ask(client, [user("Hi"), assistant("Bot: Reply 1."), user("More")])
    (record,) = records(path)
    assert_true_to(server.requests, api.format, record)


@pytest.mark.parametrize("api", [RESPONSES])
def test_replies_that_are_read_as_one_once_their_calls_are_dropped(api, client, server, path):
    server.replies += [["Looking.", ("forecast", {})], ["It is dry."], [("transfer", {})]]
    first = api.ask(client, history := [user("Rain?")])
    history += [*api.kept(first), *api.results(first, "Dry.")]
    history += [*api.kept(api.ask(client, history)), user("And the train?")]
    api.ask(client, history)
    api.ask(client, [item for item in history if "call_id" not in item])
    (record,) = records(path)
    assert_true_to(server.requests, api.format, record)


@pytest.mark.parametrize("api", [CHAT])
def test_a_later_run_finds_the_record(api, clients, server, path, monkeypatch):
    monkeypatch.setattr(_recording.folder, "_MOST_OPEN", 1)
    histories = [[user(name)] for name in "abc"]
    for _ in range(2):
        monkeypatch.setattr(_recording, "_stores", {})
        client = turnrec.recording(clients["openai", False], path)
        for history in histories * 2:
            history += [*api.kept(api.ask(client, history)), user("More")]
    assert_apart(server, api, path, 3, 8)


@pytest.mark.parametrize("api", [RESPONSES])
def test_the_servers_ids_lead_to_the_record(api, client, path):
    first = [api.ask(client, [user("Hi")]) for _ in range(2)]
    for reply in first:
        api.ask(client, [user("More")], previous_response_id=reply.id)
    assert sorted(read(record)[1::2] for record in records(path)) == [
        ["assistant: Reply 1.", "assistant: Reply 3."],
        ["assistant: Reply 2.", "assistant: Reply 4."],
    ]


@pytest.mark.parametrize("api", [CHAT])
def test_a_damaged_record_is_left_alone_and_its_conversation_goes_on(api, client, path):
    history = [user("Hi")]
    history += [*api.kept(api.ask(client, history)), user("More")]
    (damaged,) = path.iterdir()
    damaged.write_text(text := damaged.read_text() + "damage\n")
    with pytest.warns(turnrec.RecordWarning, match="cannot be continued") as caught:
        history += [*api.kept(api.ask(client, history)), user("More")]
    api.ask(client, history)
    (new,) = set(path.iterdir()) - {damaged}
    assert (len(caught), damaged.read_text(), len(read(turnrec.read(new)))) == (1, text, 6)


@pytest.mark.parametrize("api", [CHAT])
def test_a_failed_call_makes_no_file(api, client, server, path):
    server.replies.append(400)
    with pytest.raises(Exception, match="400"):
        api.ask(client, [user("Hi")])
    assert records(path) == []
