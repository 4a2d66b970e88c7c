"""Small records for tests."""

import io
import json

import turnrec

HEADER = {"type": "header", "turnrec": "1.0", "id": "r"}
HUMAN = {"kind": "human"}
MODEL = {"kind": "model", "provider": "acme", "model": "m1", "named_by": "response"}


def text(words):
    return {"type": "text", "text": words}


def turn(id, parent, role="user", parts=None, **members):
    author = {"user": HUMAN, "assistant": MODEL, "tool": {"kind": "tool"}}.get(role)
    return {
        "type": "turn",
        "id": id,
        "parent": parent,
        "role": role,
        "author": author or {"kind": "harness"},
        "origin": "generated" if role == "assistant" else "supplied",
        "parts": [text(f"words of {id}")] if parts is None else parts,
        **members,
    }


def summary(id, parent, context, sources, words="A summary."):
    return {
        "type": "compaction",
        "id": id,
        "parent": parent,
        "method": "summary",
        "context": context,
        "sources": sources,
        "author": MODEL,
        "parts": [text(words)],
    }


def chat(length=4):
    """A header and turns t1, t2 and so on, by a person and a model in turn."""
    roles = ("assistant", "user")
    turns = (
        turn(f"t{n}", f"t{n - 1}" if n > 1 else None, roles[n % 2]) for n in range(1, length + 1)
    )
    return [HEADER, *turns]


def jsonl(entries):
    return "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries).encode()


def sealed(entries, key=None):
    return turnrec.seal(turnrec.Record(entries), sign_with=key)


def problems(data, name=None):
    """The code and line of each problem in some bytes."""
    file = io.BytesIO(data)
    file.name = name
    return [(each.code, each.line) for each in turnrec.validate(file)]


def vendor_data(part):
    return json.loads(part["vendor"]["data"]) if "vendor" in part else {}
