"""No message text of a real file is missing. The texts are found without any importer's help."""

import json
import re

import pytest

import turnrec
from support.originals import said, turns, words


def strings(value, skip=()):
    if isinstance(value, dict):
        value = [member for name, member in value.items() if name not in skip]
    if isinstance(value, list):
        return [found for each in value for found in strings(each, skip)]
    return [value] if isinstance(value, str) and value.strip() else []


def held(records):
    """The words of all parts and of what is kept in notes, with arguments unescaped as well."""
    found = []
    for entry in (entry for record in records for entry in record):
        found += strings(entry.get("parts") or (entry["type"] == "note" and entry["meta"]))
        for part in entry.get("parts", ()):
            if part.get("arguments", "").startswith("{"):
                found += strings(json.loads(part["arguments"]))
    return "\n".join(found)


def chatgpt_texts(conversation):
    messages = [node["message"] for node in conversation["mapping"].values() if node["message"]]
    labels = ("content_type", "language", "metadata", "domain", "tether_id")
    return strings([message["content"] for message in messages], labels)


def claude_texts(conversation):
    labels = ("type", "start_timestamp", "stop_timestamp", "summaries", "id")
    messages = conversation["chat_messages"]
    return strings([message.get("content") or message["text"] for message in messages], labels)


def sharegpt_texts(conversation):
    values = [
        json.loads(message["value"]) if message["from"] == "function_call" else message["value"]
        for message in conversation["conversations"]
    ]
    return strings(values)


@pytest.mark.parametrize(
    ("folder", "texts"),
    [("chatgpt", chatgpt_texts), ("claude-ai", claude_texts), ("sharegpt", sharegpt_texts)],
)
def test_an_export(corpus, folder, texts):
    paths = sorted((corpus / folder).iterdir())
    assert paths
    for path in paths:
        whole = json.loads(path.read_bytes())
        each = [
            found for c in (whole if isinstance(whole, list) else [whole]) if (found := texts(c))
        ]
        for wanted, record in zip(each, turnrec.each_from_format(path), strict=True):
            has = held([record])
            assert [text[:80] for text in wanted if text not in has] == [], path.name


FRAME = re.compile(
    r"---$|___$|\*\*(USER|ASSISTANT):|_\*\*(User|Agent)|## chat-\d|###### \[top|## Request \d"
    r"|<a name=|### (Participant|Assistant)$|> (<br>)?\*(Response time|Model):|# aider chat"
)


def test_a_transcript(corpus):
    paths = sorted((corpus / "markdown").iterdir())
    assert paths
    for path in paths:
        lines = path.read_text(encoding="utf-8").split("\n")
        first = next(at for at, line in enumerate(lines) if FRAME.match(line) and line != "---")
        first = next((at for at, line in enumerate(lines) if "## Request 1 " in line), first)
        has, at = held(turnrec.each_from_format(path)), 0
        for line in lines[first:]:
            if not FRAME.match(line):  # Each line is there, and in its order.
                at = has.find(re.sub("^(>|####) ?", "", line).strip(), at)
                assert at >= 0, (path.name, line)


def test_the_voice_conversation(corpus):
    path = corpus / "markdown" / "voice-conversation.txt"
    record = turnrec.from_format(path)
    prompt, reply = turns(record)
    after_label = path.read_text(encoding="utf-8").split("**ASSISTANT:**\n\n")[1]
    assert after_label.rstrip("\n") == words(reply) + "\n\n---"
    assert [seat for seat, _ in said(record)] == ["user", "assistant"]
    assert reply["author"] == {
        "kind": "model",
        "provider": "openai",
        "model": "gpt-5.2",
        "named_by": "request",
    }
    assert prompt["author"] == {"kind": "unknown"}
    assert record[0]["meta"]["original"] == {"saved": "2026-01-09T13:50:58"}
    assert not any("time" in entry for entry in (record[0], prompt, reply))
