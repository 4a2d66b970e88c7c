"""Parts, worded for people. The terminal and the page show the same pieces."""

from collections import Counter
from collections.abc import Mapping
from itertools import groupby
from typing import Literal, Required, TypedDict

from turnrec._core.text import counted, printable
from turnrec._core.types import Entry, Part
from turnrec._handoff.work import files_of
from turnrec._history.vendor import json_object
from turnrec._views.calls import Field, edit_gist, field, fields_of, short_path
from turnrec._views.captions import author_label

# Pixels only: an SVG is a document, and is named like any other file (`text-is-text`).
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")


class Piece(TypedDict, total=False):
    """`text` is shown as it is, `folded` has a line that stands for its text, `mark` is a line."""

    kind: Required[Literal["text", "folded", "mark", "redacted"]]
    label: str
    gist: str
    text: str
    # A call has these in place of `text`: the file that it names, and its arguments.
    file: str
    fields: list[Field]
    # The part's own author and origin, where it overrides its entry's.
    by: str
    failed: bool
    pictures: list[str]


def harmless(text: str) -> str:
    return printable(text.strip("\r\n").replace("\r\n", "\n"), keep="\n\t")


def gist(text: str) -> str:
    words = " ".join(text[:600].split())
    return printable(words if len(words) <= 160 else words[:157] + "...")


def pieces_of(item: Entry, tool_names: Mapping[str, str]) -> list[Piece]:
    """The pieces of a turn or summary. `tool_names` has the name of each call."""
    pieces: list[Piece] = []
    for part in item["parts"]:
        piece = _piece(part, tool_names)
        author = author_label(part["author"]) if "author" in part else None
        if by := [word for word in (author, part.get("origin")) if word]:
            piece["by"] = printable(", ".join(by))
        if piece.get("text") != "" or piece["kind"] != "text":
            pieces.append(piece)
    return pieces


def with_redactions_joined(pieces: list[Piece]) -> list[Piece]:
    """Redacted units that follow one another share a line."""
    joined: list[Piece] = []
    for (kind, _), run in groupby(pieces, lambda piece: (piece["kind"], piece.get("by"))):
        first, *rest = run
        if kind == "redacted":
            counts = Counter(piece["gist"] for piece in (first, *rest))
            names = (name if n == 1 else f"{name} ({n:,})" for name, n in counts.items())
            first["gist"], rest = ", ".join(names), []
        joined += (first, *rest)
    return joined


def _piece(part: Part, tool_names: Mapping[str, str]) -> Piece:
    # Only what 1.0 defines for the type is read: any other member may have any shape.
    type = part["type"]
    if "redacted" in part:
        return {"kind": "redacted", "label": "redacted", "gist": type.replace("_", " ")}
    if type == "text":
        return {"kind": "text", "text": harmless(part["text"])}
    if type == "tool_call":
        return call_piece(part)
    if type == "tool_result":
        return _result(part, tool_names.get(part.get("call", ""), ""))
    if type == "tools":
        tools = part["tools"]
        text = "\n\n".join(f"{tool['name']}: {tool.get('description', '')}" for tool in tools)
        return _folded(counted(len(tools), "tool"), text, ", ".join(t["name"] for t in tools))
    if type == "file":
        return {"kind": "mark", "label": "file", "gist": _file(part), "pictures": _pictures([part])}
    if type == "reasoning" and part.get("text"):
        return _folded("reasoning", part["text"])
    if type not in ("reasoning", "other"):
        return {"kind": "mark", "label": type, "gist": "a part of a later version"}
    if "opaque" in part:
        why = f"opaque: only its issuer ({part['opaque']['issuer']}) can read it"
    else:
        why = f"data for {part['vendor']['format']}" if "vendor" in part else "no readable text"
    return {"kind": "mark", "label": type, "gist": gist(why)}


def _folded(label: str, text: str, words: str = "") -> Piece:
    short = gist(words or text) or "(empty)"
    return {"kind": "folded", "label": gist(label), "gist": short, "text": harmless(text)}


def call_piece(call: Part) -> Piece:
    raw, files = call["arguments"], list(dict.fromkeys(files_of(call)))
    arguments = json_object(raw)
    fields = list(fields_of(arguments)) if arguments else [field("", raw)]
    values = (arguments or {}).values()
    words = " · ".join(
        v[:600] for v in values if isinstance(v, str) and v.strip() not in ("", *files)
    )
    edits = [each for each in fields if "old" in each or "patch" in each]
    if edits:
        words = edit_gist(edits[0])
    piece: Piece = {"kind": "folded", "label": gist(f"call {call['name']}"), "fields": fields}
    piece["gist"] = gist(words) if files else gist(words or raw) or "(empty)"
    if files:
        piece["file"] = short_path(files[0]) + f" and {len(files) - 1:,} more" * (len(files) > 1)
    return piece


def _result(part: Part, name: str) -> Piece:
    failed, content = bool(part.get("error")), part["content"]
    label = ("error" if failed else "result") + (f" of {name}" if name else "")
    piece = _folded(
        label if "call" in part else f"{label} of no call", "\n".join(map(_said, content))
    )
    piece["failed"] = failed
    piece["pictures"] = _pictures([each for each in content if each["type"] == "file"])
    return piece


def _said(item: Part) -> str:
    if item["type"] == "text":
        return item["text"]
    return f"[file: {_file(item)}]" if item["type"] == "file" else "[an item of a later version]"


def _file(file: Part) -> str:
    size = len(file.get("data", "").rstrip("=")) * 3 // 4
    held = counted(size, "byte") if "data" in file else "not in the record"
    facts = (file.get("name"), file.get("media_type"), file.get("uri"), held)
    return ", ".join(gist(fact) for fact in facts if fact)


def _pictures(files: list[Part]) -> list[str]:
    shown = (file for file in files if file.get("data") and file.get("media_type") in _PICTURES)
    return [f"data:{file['media_type']};base64,{file['data']}" for file in shown]
