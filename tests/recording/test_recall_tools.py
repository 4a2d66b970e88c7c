"""The tools with which a model looks up what was cut, and a conversation's `meta`."""

import json

import pytest

import turnrec
from support import sdk_types
from support.applications import CHAT, assistant, user

OLD = [
    each
    for n in range(60)
    for each in (user(f"Stop {n}?"), assistant(f"Stop {n}: " + "fine " * 99))
]


def test_the_briefing_names_the_tools_and_they_find_what_was_cut(api, clients, server, path):
    client = turnrec.recording(clients[api.sdk, False], path, window=3000)
    tools = turnrec.RecallTools(client)
    history = [*OLD[:20], user("And then?"), assistant("The locker code is 4711."), *OLD[20:]]
    server.replies.append([("search_conversation", {"query": "locker code"})])
    api.ask(client, [*history, user("Go on.")], tools=tools.definitions(api.format))
    request = server.requests[-1]
    sdk_types.validate(
        {k: request[k] for k in ("messages", "input", "tools") if k in request}, api.format
    )
    assert ("call search_conversation" in json.dumps(request), "4711" in json.dumps(request)) == (
        True,
        False,
    )
    found = tools.call("search_conversation", '{"query": "locker code"}')
    assert found.count("<quoted ") == 1  # The call itself is no hit.
    id = found.split('id="')[1].split('"')[0]
    assert "code is 4711" in tools.call("show_conversation_turns", {"ids": [id]})
    assert "nowhere" in tools.call("show_conversation_turns", {"ids": ["nowhere"]})
    assert "do not fit" in tools.call("search_conversation", "{")
    assert tools.call("forecast", {}) is None


def test_the_tools_reach_only_the_current_conversation(clients, server, tmp_path):
    client = turnrec.recording(clients["openai", False], tmp_path)
    search, show = turnrec.RecallTools(client)
    for name in "ann", "bob":
        with turnrec.conversation(name):
            CHAT.ask(client, [user(f"My name is {name}.")])
    with turnrec.conversation("bob"):
        assert ("bob" in search("my name"), "ann" in search("ann name") + show(["t2"])) == (
            True,
            False,
        )
    with turnrec.conversation("../new"):
        assert "nothing of this conversation" in search("name")
    assert "has no name" in search("name")
    assert len(list(tmp_path.iterdir())) == 2


def test_one_file_for_two_conversations_cannot_be_searched(clients, server, path):
    client = turnrec.recording(clients["openai", False], path)
    search, _ = turnrec.RecallTools(client)
    with turnrec.conversation("ann"):
        CHAT.ask(client, [user("My name is Ann.")])
        assert "Ann" in search("name")
    with turnrec.conversation("bob"):
        assert "several conversations" in search("name")
    with pytest.raises(turnrec.UsageError, match="recording"):
        turnrec.RecallTools(clients["openai", False])


def test_meta_goes_into_the_header_and_stays_redacted(clients, server, tmp_path):
    client, path = (
        turnrec.recording(clients["openai", False], tmp_path),
        tmp_path / "a.turnrec.jsonl",
    )

    def ask(**meta):
        with turnrec.conversation("a", meta=meta):
            CHAT.ask(client, [user("Hi")])
        return [
            e["meta"].get("user") for e in turnrec.read(path) if e["type"] != "turn" and "meta" in e
        ]

    assert ask(user="ann@example.org") == ask(user="ann@example.org") == ["ann@example.org"]
    assert ask(user="ann@example.net") == ["ann@example.org", "ann@example.net"]
    turnrec.write(turnrec.redact(turnrec.read(path), match="ann@"), path, force=True)
    assert ask(user="ann@example.org") == [None, None]
    path.unlink()
    assert ask(user="bob") == [turnrec.read(path)[0]["meta"]["user"]] == ["bob"]
    for wrong in {"salt": 1}, {"when": object()}:
        with pytest.raises(turnrec.UsageError), turnrec.conversation("a", meta=wrong):
            pass
