"""Small originals for tests, and views of what they import as."""

import io
import sys
import zipfile

import turnrec
from support.registry import unregistered

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

VOICE = """\
# Voice Conversation: acme/m-1
*2026-02-03 04:05:06*

---

**USER:**

Is the café open?

---

**ASSISTANT:**

 It is.

---

**Hours:** nine to five.

---

"""


def node(key, parent, role, content, *, name=None, **members):
    """One member of a ChatGPT `mapping`."""
    if isinstance(content, str):
        content = {"content_type": "text", "parts": [content]}
    message = {"author": {"role": role, "name": name}, "content": content, **members}
    return key, {"id": key, "parent": parent, "message": message}


def chatgpt(*nodes, **members):
    nodes = nodes or (
        node("a", "root", "user", "Is the café open?"),
        node("b", "a", "assistant", "It is.", metadata={"model_slug": "gpt-4o"}),
    )
    mapping = {"root": {"id": "root", "parent": None, "message": None}, **dict(nodes)}
    return {"title": "Hours", "mapping": mapping, "current_node": nodes[-1][0], **members}


def sharegpt(*said, **members):
    said = said or (("human", "Is the café open?"), ("gpt", "It is."))
    return {"conversations": [{"from": who, "value": value} for who, value in said], **members}


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def zstd_packed(data):
    return zstd.compress(data.encode() if isinstance(data, str) else data)


def imported(original, format=None):
    """The record of an original, which is given as its text, its bytes or parsed JSON."""
    record = turnrec.from_format(
        original.encode() if isinstance(original, str) else original, format
    )
    assert turnrec.validate(record, sealed=True) == []
    assert unregistered(record) == set()
    return record


def turns(record):
    return [entry for entry in record if entry["type"] == "turn"]


def parts(record, type):
    return [part for entry in record for part in entry.get("parts", ()) if part["type"] == type]


def words(item):
    pieces = (piece for part in item.get("parts", ()) for piece in part.get("content", [part]))
    return "\n".join(piece.get("text", piece.get("arguments", "")) for piece in pieces)


def said(record):
    """The seat and words of each item of the context."""
    items = (record[item.id] for item in record.context().items)
    return [(item.get("role") or item["method"], words(item)) for item in items]


def note(record):
    (found,) = (entry for entry in record if entry["type"] == "note" and entry["kind"] == "import")
    return found["meta"]


def losses(record):
    return {loss["kind"]: loss["count"] for loss in note(record)["losses"]}


def bookkeeping(record):
    return {each["kind"]: each["count"] for each in note(record).get("bookkeeping", ())}
