"""`recording(window=...)`."""

import asyncio
import json
import threading
from itertools import pairwise

import anthropic
import openai
import pytest

import turnrec
from support import sdk_types
from support.applications import (
    CHAT,
    MESSAGES,
    PICTURE,
    RESPONSES,
    assert_true_to,
    assistant,
    replies,
    text_read,
    user,
)
from support.scripted import THINK

pytestmark = pytest.mark.filterwarnings("error::turnrec.RecordWarning")
SYSTEM, RULE, WINDOW = "You plan trips.", "Never suggest a flight.", 3000


def long(label, words=60):
    return f"{label} " + " ".join(f"stop{n % 9}" for n in range(words))


def old_messages(count=40):
    return [each for n in range(count) for each in (user(long(n)), assistant(long(f"a{n}")))]


def messages_of(request):
    return request.get("messages") or request["input"]


@pytest.fixture
def fitting(api, clients, server, path):
    server.window = WINDOW
    return turnrec.recording(clients[api.sdk, False], path, window=WINDOW)


def talk(api, client, server, turns, history=None, **options):
    """Each third request leads to a call. Gives the application's whole history."""
    history = history or []
    for n in range(len(history), len(history) + turns):
        history.append(user(f"{RULE} {long(n)}" if n == 4 else long(f"Question {n}")))
        if n % 3 == 0:
            server.replies.append([THINK, ("forecast", {"city": f"Town {n}"})])
            reply = api.ask(client, history, SYSTEM, tools=[api.tool], **options)
            history += api.kept(reply) + api.results(reply, long(f"Dry {n}"))
        server.replies.append([THINK, long(f"Answer {n}")])
        history += api.kept(api.ask(client, history, SYSTEM, tools=[api.tool], **options))
    return history


def compactions(record):
    return [entry for entry in record if entry["type"] == "compaction"]


def test_a_request_that_fits_is_not_touched(api, fitting, clients, server, path):
    history = talk(api, fitting, server, 3)
    api.ask(fitting, [*history, user("More?")], SYSTEM)
    api.ask(clients[api.sdk, False], [*history, user("More?")], SYSTEM)
    assert server.requests[-2] == server.requests[-1]


@pytest.mark.slow
def test_a_long_conversation_stays_inside_and_the_record_has_what_was_sent(
    api, fitting, server, path
):
    history = talk(api, fitting, server, 40, metadata={"user_id": "u1"})
    record = turnrec.read(path)
    assert server.refused == []
    assert_true_to(server.requests, api.format, record, read=text_read)
    assert 2 < len(compactions(record)) < 20
    assert not any(entry.get("inferred") for entry in record)
    first, last = server.requests[0], server.requests[-1]
    assert all(RULE in json.dumps(request) for request in server.requests[8:])
    assert len(messages_of(last)) < len(history) / 2
    name = "input" if api is RESPONSES else "messages"
    assert {**first, name: None} == {**last, name: None}
    assert json.dumps(last).count(SYSTEM) == 1
    sdk_types.validate({name: last[name]}, api.format)
    assert "search_conversation" not in json.dumps(last)
    assert {turn.fate for turn in record.lineage().turns} >= {"verbatim", "dropped"}


@pytest.mark.slow
def test_the_start_changes_only_at_a_compaction_even_across_a_restart(
    api, fitting, clients, server, path, monkeypatch
):
    history = talk(api, fitting, server, 20)
    monkeypatch.setattr(turnrec._recording, "_stores", {})
    talk(api, turnrec.recording(clients[api.sdk, False], path, window=WINDOW), server, 10, history)
    sent = list(map(messages_of, server.requests))
    changes = sum(later[: len(earlier)] != earlier for earlier, later in pairwise(sent))
    assert changes == len(compactions(turnrec.read(path)))


@pytest.mark.parametrize("api", [MESSAGES, RESPONSES], ids=lambda api: api.format)
@pytest.mark.slow
def test_reasoning_since_the_last_compaction_goes_back(api, fitting, server, path):
    history = talk(api, fitting, server, 20)
    counts = []
    while len(counts) < 2 or counts[-1] != counts[-2]:  # Until an exchange needs no compaction.
        number = len(server.requests)
        talk(api, fitting, server, 1, history)
        counts.append(len(compactions(turnrec.read(path))))
    assert f"{'signed' if api is MESSAGES else 'sealed'}{number}" in json.dumps(server.requests[-1])


def test_cache_markers_stay_on_their_blocks(clients, server, path):
    client = turnrec.recording(clients["anthropic", False], path, window=WINDOW)

    def marked(text):
        return [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}]

    history = [user(marked("The brief."))]
    for n in range(30):
        history += [assistant(long(f"Answer {n}")), user(f"Question {n}")]
        MESSAGES.ask(client, [*history[:-1], user(marked(f"Question {n}"))], marked(SYSTEM))
        request = server.requests[-1]
        blocks = [
            b for m in request["messages"] if isinstance(m["content"], list) for b in m["content"]
        ]
        assert [b["text"] for b in blocks if "cache_control" in b] == [
            "The brief.",
            f"Question {n}",
        ]
        assert request["system"] == marked(SYSTEM)
    assert compactions(turnrec.read(path))


@pytest.mark.parametrize("role", ["system", "developer"])
@pytest.mark.parametrize("api", [CHAT, RESPONSES], ids=lambda api: api.format)
def test_a_system_message_among_the_messages_stays_whole(api, fitting, server, role):
    prompt = {"role": role, "content": long("Persona", 700)}
    old = old_messages(30)
    api.ask(fitting, [prompt, *old, user("Now?")])
    assert messages_of(server.requests[-1])[0] == prompt
    assert "instructions" not in server.requests[-1]


@pytest.mark.slow
def test_an_edit_or_a_removal_of_an_old_message_reaches_the_server(api, fitting, server, path):
    history = talk(api, fitting, server, 20)
    edited = [user("A changed opening."), *history[1:]]
    api.ask(fitting, [*edited, user("And?")], SYSTEM, tools=[api.tool])
    assert (
        "changed opening" in str(server.requests[-1]),
        "Question 0 " in str(server.requests[-1]),
    ) == (True, False)
    assert RULE in str(server.requests[-1])
    without = [each for each in history if RULE not in str(each)]
    api.ask(fitting, [*without, user("Never suggest what?")], "Be brief.", tools=[api.tool])
    assert RULE not in str(server.requests[-1])
    assert SYSTEM not in str(server.requests[-1])
    assert_true_to(server.requests, api.format, turnrec.read(path), read=text_read)


def test_a_prompt_that_changes_in_each_call_needs_no_new_summary(api, clients, server, path):
    prompts = []
    options = {"window": WINDOW, "summarize": lambda prompt: prompts.append(prompt) or "Gist."}
    client, history = turnrec.recording(clients[api.sdk, False], path, **options), old_messages()
    for minute in range(5):
        history.append(user(f"And at {minute}?"))
        history += api.kept(api.ask(client, history, f"It is 9:0{minute}."))
        sent = json.dumps(server.requests[-1])
        assert (sent.count("It is 9:"), f"9:0{minute}" in sent, "Gist." in sent) == (1, True, True)
        assert all(f"And at {n}?" in sent for n in range(minute + 1))
    assert len(prompts) == 1


def test_the_newest_call_its_result_and_a_picture_are_sent(api, fitting, server):
    history = [*old_messages(), api.with_picture("What is this?")]
    server.replies.append([THINK, ("forecast", {"city": "Wien"})])
    reply = api.ask(fitting, history, tools=[api.tool])
    assert PICTURE in json.dumps(server.requests[-1])
    for words, kept in (100, long("Dry", 200)), (700, "Dry stop0"):
        history[-1] = user(long("A question", words))
        results = api.results(reply, long("Dry", 200))
        api.ask(fitting, [*history, *api.kept(reply), *results], tools=[api.tool])
        assert kept in json.dumps(messages_of(server.requests[-1])[-1])


@pytest.mark.parametrize(
    ("api", "model", "mark", "goes_back"),
    [
        (RESPONSES, "gpt-5.2", "sealed1", True),
        (MESSAGES, "claude-sonnet-4-6", "signed1", True),
        (MESSAGES, "claude-fable-5-1", "signed1", False),
    ],
)
def test_reasoning_survives_a_compaction_unless_it_is_bound_to_what_came_before(
    api, fitting, server, model, mark, goes_back
):
    def ask(history):
        request = api.request(history) | {"model": model}
        return api.resource(fitting).create(**request, tools=[api.tool])

    history = [*old_messages(8), user("Rain?")]
    server.replies.append([THINK, ("forecast", {"city": "Wien"})])
    reply = ask(history)
    ask([*history, *api.kept(reply), *api.results(reply, long("Dry", 600))])
    assert "Harness note" in json.dumps(server.requests[-1])
    assert (mark in json.dumps(server.requests[-1])) == goes_back


def test_a_prefill_stays_last(clients, server, path):
    old = old_messages(30)
    client = turnrec.recording(clients["anthropic", False], path, window=WINDOW)
    MESSAGES.ask(client, [*old, user("As JSON."), assistant("{")])
    assert server.requests[-1]["messages"][-1]["role"] == "assistant"


def test_async_streams_are_fitted(api, clients, server, path):
    server.window, client = WINDOW, turnrec.recording(clients[api.sdk, True], path, window="3k")
    old = old_messages(40)

    async def ask():
        return [each async for each in await api.ask(client, [*old, user("Now?")], stream=True)]

    assert asyncio.run(ask())
    assert server.refused == []
    assert_true_to(server.requests, api.format, turnrec.read(path), read=text_read)


@pytest.mark.parametrize("is_async", [False, True])
def test_after_a_refusal_it_fits_tighter_once(api, clients, server, path, is_async):
    client = turnrec.recording(clients[api.sdk, is_async], path, window=30_000)
    history = old_messages(40)

    def ask(question):
        reply = api.ask(client, [*history, user(question)])
        return asyncio.run(reply) if is_async else reply

    server.window = 2000
    ask("Now?")
    assert (len(server.refused), len(server.requests)) == (1, 1)
    assert_true_to(server.requests, api.format, turnrec.read(path), read=text_read)
    ask("And now?")  # The limit that the error gave is remembered.
    assert len(server.refused) == 1
    server.replies.append(400)
    server.window = None
    with pytest.raises((openai.BadRequestError, anthropic.BadRequestError)):
        ask("Again?")
    assert len(server.requests) == 3


def test_a_request_that_cannot_fit_is_a_clear_error_and_is_not_sent(api, fitting, server, path):
    with pytest.raises(turnrec.Error, match="window: the system prompt, tools and last"):
        api.ask(fitting, [user("Hi")], long("Persona", 5000))
    with pytest.raises(turnrec.Error, match="last message do not fit"):
        api.ask(fitting, [user(long("Paste", 5000))])
    assert (server.requests, server.refused, len(turnrec.read(path))) == ([], [], 1)
    api.ask(fitting, [user("Hi")])
    assert len(replies(turnrec.read(path))) == 1


def test_the_models_own_window(clients, server, path):
    client = turnrec.recording(clients["openai", False], path, window="model")
    CHAT.ask(client, [user("Hi")])
    with pytest.raises(turnrec.Error, match="window"):
        client.chat.completions.create(model="homemade", messages=[user("Hi")])


@pytest.mark.parametrize(
    "options", [{"window": "lots"}, {"window": 100, "reserve": 100}, {"summarize": str}]
)
def test_wrong_options_are_refused_at_once(clients, path, options):
    with pytest.raises(turnrec.UsageError):
        turnrec.recording(clients["openai", False], path, **options)


def test_a_history_on_the_server_is_left_alone_with_one_warning(clients, server, path):
    client = turnrec.recording(clients["openai", False], path, window=500)
    with pytest.warns(turnrec.RecordWarning, match="history on the server") as caught:  # noqa: PT031
        for id in "ab":
            RESPONSES.ask(client, [user(long(id, 900))], previous_response_id=id)
    assert len(caught) == 1
    assert server.requests[-1]["input"] == [user(long("b", 900))]


def test_a_summariser_may_use_the_client_and_holds_up_no_other_conversation(
    clients, server, tmp_path
):
    def other():
        for name in "long", "other":
            with turnrec.conversation(name):
                CHAT.ask(client, [user("Hello?")])

    def summarize(prompt):
        thread = threading.Thread(target=other)
        thread.start()
        thread.join(20)
        assert not thread.is_alive()
        server.replies.append(["They chose the train."])
        return CHAT.ask(client, [user(prompt)]).choices[0].message.content

    options = {"window": WINDOW, "summarize": summarize, "summarized_by": "openai/gpt-5.2"}
    client = turnrec.recording(clients["openai", False], tmp_path, **options)
    old = old_messages(40)
    with turnrec.conversation("long"):
        CHAT.ask(client, [*old, user("Now?")])
    record = turnrec.read(tmp_path / "long.turnrec.jsonl")
    (summary,) = compactions(record)
    assert (summary["author"]["model"], len(summary["sources"]) > 60) == ("gpt-5.2", True)
    assert "They chose the train." in str(server.requests[-1])
    assert len(replies(record)) == 2


@pytest.mark.slow
def test_unnamed_conversations_in_a_folder_keep_a_record_each(api, clients, server, tmp_path):
    client = turnrec.recording(clients[api.sdk, False], tmp_path / "all", window=WINDOW)
    talk(api, client, server, 25)
    (path,) = (tmp_path / "all").iterdir()
    assert_true_to(server.requests, api.format, turnrec.read(path), read=text_read)


@pytest.mark.slow
def test_redacted_text_is_not_written_again(api, fitting, server, path):
    secret = "zz-live-Qm7Rt2Vx9Lp4Nc8"
    history = talk(api, fitting, server, 20, [user(f"My key is {secret}."), assistant("Noted.")])
    turnrec.write(
        turnrec.redact(turnrec.read(path), match=secret, keep_rest=True), path, force=True
    )
    talk(api, fitting, server, 12, history)
    assert secret[8:] not in path.read_text()
    assert secret[8:] not in str(server.requests[-1])
