"""Conversations to hand off, and what must hold of every handoff."""

import io
import json

import turnrec
from support import sdk_types
from support.records import HEADER, text, turn
from turnrec._edit.draft import Draft
from turnrec._history.parts import has_text
from turnrec._history.versions import briefings_of

# A recipient for each API.
RECIPIENTS = {
    "anthropic": "anthropic/claude-sonnet-4-6",
    "openai-chat": "mistral/mistral-large",
    "openai-responses": "openai/gpt-5.2",
    "gemini": "google/gemini-3-pro",
}
GPT = RECIPIENTS["openai-responses"]


def words(label, length):
    """About `length` tokens, between ends that can be told apart."""
    return f"{label} begins" + " word" * length + f" and {label} ends"


def call(id, **arguments):
    return {"type": "tool_call", "call": id, "name": "run", "arguments": json.dumps(arguments)}


def result(id, output):
    return {"type": "tool_result", "call": id, "content": [text(output)]}


def linked(*entries):
    """A record in which each node follows the one before."""
    parents = [None, *(entry["id"] for entry in entries)]
    nodes = ({**entry, "parent": parent} for entry, parent in zip(entries, parents, strict=False))
    return turnrec.Record([HEADER, *nodes])


def said(id, role, words, **members):
    return turn(id, None, role, [text(words)], **members)


def rounds(count, output=300, talk=30):
    """Turns a0, r0, a1, r1 and so on: a call with some talk, and its result."""
    for n in range(count):
        made = call(f"k{n}", command=f"make step{n}", file_path=f"src/f{n}.c")
        yield turn(f"a{n}", None, "assistant", [text(words(f"talk{n}", talk)), made])
        yield turn(f"r{n}", None, "tool", [result(f"k{n}", words(f"output{n}", output))])


def session(count=20, **sizes):
    return linked(
        said("system", "system", "Be brief."),
        said("first", "user", "Plan a trip. No flights."),
        *rounds(count, **sizes),
        said("newest", "user", "Now book it."),
    )


def continued(record, *entries):
    draft = Draft(record)
    for entry in entries:
        draft.add({name: value for name, value in entry.items() if name != "parent"})
    return draft.record()


def ids(record):
    return [item.id for item in record.context().items]


def fates(record):
    return {turn.id: turn.fate for turn in record.lineage().turns}


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


def sent(record):
    """All the text of the request that the last handoff was made for."""
    return "\n".join(strings(turnrec.to_format(record, record[-2]["budget"]["format"])))


def briefing(record):
    turns = (record[id] for id in briefings_of(record).intersection(ids(record)))
    texts = ("".join(part["text"] for part in turn["parts"]) for turn in turns)
    (found,) = (text for text in texts if "This note is not from the user" in text)
    return found


def stored(record):
    file = io.BytesIO()
    turnrec.write(record, file)
    return file.getvalue()


def hand_off(record, to=GPT, **options):
    """`turnrec.hand_off` with the default estimate, and a check of all that it promises."""
    handed = turnrec.hand_off(record, to=to, **options)
    handoff, seal = handed[-2:]
    budget = handoff["budget"]
    turnrec.verify(io.BytesIO(stored(handed)), digest=seal["digest"])
    if record.digest:
        assert [e["digest"] for e in handed[: len(record)]] == [e["digest"] for e in record]
    assert ids(handed) == handoff["context"]
    assert budget["used"] + budget["reserve"] <= budget["window"] == options["window"]

    new = handed[len(record) :]
    needed = {*handoff["context"], *(id for entry in new for id in entry.get("sources", ()))}
    assert {entry["id"] for entry in new if entry["type"] == "turn"} <= needed

    # The sources of a pinned summary that cannot be read are counted, and may then be redacted.
    pinned = (handed[id] for id in handoff.get("pins", ()))
    opened = any(each.get("method") == "summary" and not has_text(each) for each in pinned)
    shrinks = options.get("redact_history") and opened
    used = turnrec.count(handed)
    assert used <= budget["used"] if shrinks else used == budget["used"]
    if budget["format"] in RECIPIENTS:
        # Rendering runs the checker.
        sdk_types.validate(turnrec.to_format(handed, budget["format"]), budget["format"])
    return handed
