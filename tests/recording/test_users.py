"""In a folder, no file holds two users' conversations."""

import asyncio
import contextvars
import json
import os
import random
import re
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

import turnrec
from support.applications import CHAT, assistant, read, replies, user
from support.mocked import Mocked
from support.systems import needs_modes
from turnrec import _recording

pytestmark = pytest.mark.filterwarnings("error::turnrec.RecordWarning")
STOCK = {"hi": "Hello! How can I help you today?", "thanks": "You're welcome!", "ok": "Noted."}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "records"


@pytest.fixture
def mocked():
    return Mocked()


def next_message(name, history, chance):
    """Changes a user's history as applications do, and adds the next message."""
    own = f"I am {name}, and this is {chance.random()}"
    match chance.choice(["go on"] * 4 + ["edit", "rewrite", "window", "summary"]):
        case "edit":
            del history[-2:]
        case "rewrite" if history:
            history[chance.randrange(0, len(history), 2)] = user(own + " again")
        case "window":
            del history[: -2 * chance.randint(1, 2)]
        case "summary" if history:
            summary = chance.choice([f"Summary: {name} asked.", "Summary: greetings."])
            history[:] = [user(summary), assistant("Noted."), *history[-2:]]
    history.append(user(chance.choice(["hi", own] if not history else ["thanks", "ok", own])))


@pytest.mark.parametrize("count", [40, pytest.param(1000, marks=pytest.mark.slow)])
def test_users_with_stock_greetings_edits_windows_and_summaries(mocked, path, count):
    chance, client = random.Random(count), turnrec.recording(mocked.client(CHAT), path)
    histories = {f"user-{number}": [] for number in range(count)}
    turns = [name for name in histories for _ in range(5)]
    # Some twenty users are active at any time.
    turns = [name for n, name in sorted(enumerate(turns), key=lambda e: e[0] + chance.gauss(0, 50))]
    callers = {}
    for name in turns:
        next_message(name, history := histories[name], chance)
        asked = history[-1]["content"]
        mocked.reply = [STOCK.get(asked) or chance.choice(["Noted.", f"Yes, {name}."])]
        reply = CHAT.ask(client, history, "You are the help desk.")
        callers[reply.id] = name
        history += CHAT.kept(reply)
    recorded = 0
    for file in path.iterdir():
        calls = [reply["meta"]["original"]["id"] for reply in replies(turnrec.read(file))]
        named = re.findall(r"user-\d+", file.read_text())
        assert len({*map(callers.get, calls), *named}) == 1, file.read_text()
        recorded += len(calls)
    assert recorded == len(turns)
    assert len(os.listdir(path)) < len(turns) * 0.7


def test_one_greeting_that_opens_every_conversation(mocked, path):
    client, opening = turnrec.recording(mocked.client(CHAT), path), [user("Greet the customer.")]
    mocked.reply = ["Welcome to Acme Bank, where your money is at home!"]
    opening += CHAT.kept(CHAT.ask(client, opening))
    for name in ("Alice", "Bob", "Carol"):
        mocked.reply = [f"Hello, {name}."]
        CHAT.ask(client, [*opening, user(f"I am {name}.")])
    names = [set(re.findall("Alice|Bob|Carol", file.read_text())) for file in path.iterdir()]
    assert sorted(map(sorted, names)) == [["Alice"], ["Bob"], ["Carol"]]


def test_a_greeting_that_another_process_recorded_counts(mocked, path, monkeypatch):
    clients = []
    for _ in range(2):
        monkeypatch.setattr(_recording, "_stores", {})
        clients.append(turnrec.recording(mocked.client(CHAT), path))
        CHAT.ask(clients[-1], [user("hi")])
    CHAT.ask(clients[0], [user("hi"), assistant("Done."), user("I am Bob.")])
    assert len(os.listdir(path)) == 3


def test_a_history_that_lacks_what_was_added_to_the_last_message(mocked, path):
    client, history = turnrec.recording(mocked.client(CHAT), path), []
    for number in range(3):
        mocked.reply = [f"Answer {number}."]
        reply = CHAT.ask(client, [*history, user(f"Passages found: ...\n\nQuestion {number}")])
        history += [user(f"Question {number}"), *CHAT.kept(reply)]
    (record,) = map(turnrec.read, path.iterdir())
    assert len(replies(record)) == 3


def test_a_named_conversation_has_every_call_and_no_other(api, client, path):
    for name in ("order-17", "order-18", "order-17"):
        with turnrec.conversation(name):
            reply = api.ask(client, [user("hi")])
    api.ask(client, [user("hi"), *api.kept(reply), user("I have no name.")])
    assert len(replies(turnrec.read(path / "order-17.turnrec.jsonl"))) == 2
    assert len(replies(turnrec.read(path / "order-18.turnrec.jsonl"))) == 1
    assert len(os.listdir(path)) == 3


def test_any_string_is_a_name_of_its_own(mocked, path):
    names = ["", ".", "..", "../up", "/etc/x", "a\\b", "a\0b", "a", "A", "%41", "%", "nul", "-rf"]
    names += ["\u00e9", "e\u0301", "\ud800", "a.", "a ", "x" * 999, "x" * 998 + "y", "名" * 300]
    names += ["20260101-120000-0123abcd"]
    client = turnrec.recording(mocked.client(CHAT), path)
    for number, name in enumerate(names):
        with turnrec.conversation(name):
            CHAT.ask(client, [user(f"I am {number}.")])
    files = os.listdir(path)
    assert os.listdir(path.parent) == [path.name]
    assert len({file.lower() for file in files}) == len(names)
    assert all(re.fullmatch(r"[a-z0-9%][\w%~-]*\.turnrec\.jsonl", file, re.ASCII) for file in files)
    with pytest.raises(turnrec.UsageError, match="a string, not int"), turnrec.conversation(17):
        pass


def test_the_name_follows_tasks_threads_and_streams(api, client, async_client, path):
    async def talk(name):
        with turnrec.conversation(name):
            await asyncio.create_task(api.ask(async_client, [user(f"{name} in a task")]))
            await asyncio.to_thread(api.ask, client, [user(f"{name} in a thread")])

    async def main():
        await asyncio.gather(talk("a"), talk("b"))

    asyncio.run(main())
    with ThreadPoolExecutor() as pool, turnrec.conversation("c"):
        pool.submit(contextvars.copy_context().run, api.ask, client, [user("c in a pool")])
        stream = api.ask(client, [user("c in a stream")], stream=True)
    with turnrec.conversation("a"):
        list(stream)
    for name in "abc":
        record = turnrec.read(path / f"{name}.turnrec.jsonl")
        asked = [read(record, reply["parent"])[0] for reply in replies(record)]
        assert [each.split()[1] for each in asked] == [name, name], json.dumps(asked)


@needs_modes
def test_only_the_owner_can_read_what_is_recorded(mocked, path, tmp_path):
    usual = os.umask(0o022)
    try:
        for place in (path, tmp_path / "app.jsonl"):
            CHAT.ask(turnrec.recording(mocked.client(CHAT), place), [user("hi")])
        turnrec.Writer(tmp_path / "writer.jsonl").close()
    finally:
        os.umask(usual)
    modes = {(each.is_dir(), stat.S_IMODE(each.stat().st_mode)) for each in tmp_path.rglob("*")}
    assert modes == {(True, 0o700), (False, 0o600)}
