"""After `onto` or `recording`, the context is the request, whatever was changed in it."""

import copy
import random

import pytest

import turnrec
from support.applications import replies, user
from support.mocked import Mocked
from support.scripted import THINK
from support.seeded import seeds

pytestmark = pytest.mark.filterwarnings("error::turnrec.RecordWarning")
TOOL = "mcp__plugin_playwright_playwright__browser_"
# Members that say what a thing is, and members that no model reads.
FIXED = {"role", "type", "status", "id", "call_id", "tool_call_id", "tool_use_id", "annotations"}


def exactly(record, at=None):
    """All that a model reads but reasoning, with each call's id replaced by its position.

    Responses has no mark between two of the assistant's turns, so none is compared.
    """
    calls, found, role = {}, [], None
    for item in (record[each.id] for each in record.context(at=at).items):
        if all(part["type"] == "reasoning" for part in item["parts"]):
            continue
        if not role == item["role"] == "assistant":
            found.append(role := item["role"])
        for part in item["parts"]:
            if part["type"] == "reasoning":
                continue
            if part["type"] == "tool_call":
                calls[part["call"]] = len(found)
            members = ("type", "text", "name", "arguments", "content", "error", "uri")
            tools = [(tool["name"], tool.get("schema")) for tool in part.get("tools", ())]
            found.append([*map(part.get, members), calls.get(part.get("call")), tools])
    return found


def reasoning(record, at=None):
    parts = (part for each in record.context(at=at).items for part in record[each.id]["parts"])
    thoughts = (part for part in parts if part["type"] == "reasoning")
    return {(part.get("text"), part.get("opaque", {}).get("data")) for part in thoughts}


def assert_is_the_request(record, at, sent):
    assert exactly(record, at) == exactly(sent)
    # Our own export leaves some reasoning out, so a request may lack that.
    assert reasoning(record, at) >= reasoning(sent)


def altered(value, chance):
    """The value with one small change to one of its strings or numbers."""
    if isinstance(value, str):
        at = chance.randrange(len(value) + 1)
        return chance.choice(
            [
                value[:at] + chance.choice(" \n\tx") + value[at:],
                value.replace(" ", "", 1),
                value.replace("781", "789").replace("snapshot", "close"),
                value + " ",
                value.upper(),
            ]
        )
    if isinstance(value, int):
        return value + 1
    names = [n for n in value if n not in FIXED] if isinstance(value, dict) else range(len(value))
    if names := [name for name in names if value[name] is not None]:
        name = chance.choice(names)
        value[name] = altered(value[name], chance)
    return value


def change(history, earlier, chance):
    at = chance.randrange(len(history))
    match chance.choice(["alter"] * 4 + ["drop", "window", "back", "insert", "swap", "undo"]):
        case "alter":
            altered(history[at], chance)
        case "drop":
            del history[at]
        case "window":
            del history[:at]
        case "back":
            del history[at + 1 :]
        case "insert":
            history.insert(at, copy.deepcopy(chance.choice([user("In short"), *history])))
        case "swap":
            history[at], history[-1] = history[-1], history[at]
        case "undo":
            history[:] = copy.deepcopy(chance.choice(earlier))


def conversation(api, client, server, chance):
    """Makes calls with a history that keeps changing, and yields each request."""
    history, earlier = [user("Tidy the tracker, please.")], []
    for number in range(9):
        call = (TOOL + "snapshot", {"id": 1234567890123456781, "command": "rm -rf /tmp/build"})
        said = chance.choice(["Done.", f"if a:\n    x({number})\n    y()"])
        server.reply = chance.choice([[said], [THINK, said], [said, call], [call, call]])
        tools = chance.choice([[api.tool], [api.tool], []])
        reply = api.ask(client, history, chance.choice(["One", "One", "One ", None]), tools=tools)
        yield server.sent
        history += [*api.kept(reply), *api.results(reply, "ok")]
        history.append(user(chance.choice(["ok", f"Step {number}"])))
        earlier.append(copy.deepcopy(history))
        for _ in range(chance.choice([0, 1, 1, 2, 3])):
            change(history, earlier, chance)
            history = history or [user("Hi")]


@pytest.mark.slow
@pytest.mark.parametrize("seed", sorted({*seeds(8), 18, 30, 116, 128}))
def test_recording(api, path, seed):
    server = Mocked()
    client = turnrec.recording(server.client(api), path)
    for request in conversation(api, client, server, random.Random(seed)):
        record = turnrec.read(path)
        sent = turnrec.from_format(request, api.format)
        assert_is_the_request(record, replies(record)[-1]["parent"], sent)


@pytest.mark.parametrize("seed", seeds(8))
def test_onto(api, seed):
    server, record, imported = Mocked(), None, []
    for request in conversation(api, server.client(api), server, random.Random(seed)):
        sent, before = turnrec.from_format(request, api.format), record
        try:
            record = turnrec.from_format(request, api.format, onto=record)
        except turnrec.Error as error:
            assert "does not continue" in str(error)  # noqa: PT017
            record, imported = sent, []
        # Importing the same again changes nothing, even after later requests.
        if record is not before or exactly(sent) not in imported:
            assert_is_the_request(record, None, sent)
        assert turnrec.from_format(request, api.format, onto=record) is record
        imported.append(exactly(sent))
