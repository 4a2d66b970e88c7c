"""Writes a transcript for people to read, which `exported.py` reads back.

No model takes this as a request, so the items are written as they are, without repairs.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from turnrec._core.known import known_parts
from turnrec._core.text import printable
from turnrec._core.types import Author, Entry, Json, Part
from turnrec._formats.markdown.exported import MARK
from turnrec._history.parts import HARNESS, REDACTED, UNKNOWN, model_label, only, parts_of
from turnrec._history.vendor import has_attribution
from turnrec._render import Exported, Selection
from turnrec._render.conversation import Changes, inline_markers

# A viewer would run or fetch these, so text that has one is shown as code (`text-is-text`).
_ACTIVE = re.compile(
    r"<[A-Za-z/!?]|!\["
    # A link, or its definition, with a scheme that is not the web's or that an escape may hide.
    r"|\][(:][\x00-\x20>]*+(?!(?i:https?|mailto):)(?:<|[\w+.\x00-\x09\x0b-\x1f-]*+[:&\\]\S)"
)
_FILE = ("name", "uri", "media_type")


def export(selection: Selection) -> Exported:
    changes = Changes()
    blocks = [MARK]
    if isinstance(title := selection.record[0].get("meta", {}).get("title"), str):
        blocks.append(_captioned(f"# {_escaped(title)}", {"title": title}))
    for item in selection.items:
        blocks.append(_heading(item, selection, changes))
        for part in inline_markers(parts_of(item), item, changes):
            blocks += _part(part, item, changes)
    if selection.next is not None:
        facts = {"item": "user", "author": UNKNOWN, "origin": "supplied"}
        blocks.append(_captioned("## User", facts))
        blocks += _block_quote("", {"type": "text"}, selection.next)
    return Exported("\n\n".join(blocks) + "\n", changes)


def _escaped(name: str) -> str:
    """A name on one line, without any markup."""
    return re.sub(r"[\\`*_\[\]<>&#]", r"\\\g<0>", printable(name[:200]))


def _captioned(caption: str, facts: Mapping[str, Any]) -> str:
    """The caption, and under it a comment with the facts that an import reads back."""
    stated = json.dumps(facts, separators=(",", ":"))
    stated = re.sub("[<>]|-(?=-)", lambda match: f"\\u{ord(match[0]):04x}", stated)
    return f"{caption}\n<!-- {stated} -->".lstrip()


def _authorship(value: Entry | Part) -> Json:
    facts = only(dict(value), "author", "origin")
    if "author" in facts:  # A later version may have added members.
        named = ("provider", "model", "named_by") if value["author"]["kind"] == "model" else ()
        facts["author"] = only(dict(value["author"]), "kind", *named)
    return facts


def _author_name(author: Author) -> str:
    if author["kind"] != "model":
        return author["kind"]
    name = model_label(author.get("model", "a model"))
    return _escaped("/".join(filter(None, (author.get("provider"), name))))


def _heading(item: Entry, selection: Selection, changes: Changes) -> str:
    kind: str = item["role"] if item["type"] == "turn" else item["method"]
    kind = "summary" if selection.is_summary(item) else kind
    facts = {"item": kind, **_authorship(item), **only(dict(item), "time")}
    if kind == "gap":
        return _captioned("## History is missing here", facts)
    if kind == "summary" and selection.history:
        facts["cuts"] = True
    about = [] if item["author"]["kind"] in ("unknown", kind) else [_author_name(item["author"])]
    if item["id"] in selection.quoted:
        about.append("quoted as testimony")
        changes.add("quoted", item, "a quoted turn is marked only in its heading")
    if item["type"] == "turn" and "replaces" in item:
        about.append("edited")
        changes.add("replaced", item, "a replacement stands in for the turn that it replaces")
    return _captioned(f"## {kind.title()}" + (f" ({', '.join(about)})" if about else ""), facts)


def _part(part: Part, item: Entry, changes: Changes, in_result: bool = False) -> Iterator[str]:
    """The Markdown blocks for a part, or for an item of a result's content if `in_result`."""
    kind = part["type"]
    facts = {"type": kind} if in_result else {"type": kind, **_authorship(part)}
    if "opaque" in part:
        changes.add("opaque", item, "opaque state was left out")
    if "redacted" in part:
        changes.add("redacted", item, "a redacted part is marked")
        marker = {"type": "text", "author": HARNESS, "origin": "supplied"}
        yield from _block_quote("", marker, REDACTED)
    elif kind == "text":
        if has_attribution(part):
            changes.add("vendor", item, "a citation or a speaker's name was left out")
        by = f"*From: {_author_name(part['author'])}*" if "author" in facts else ""
        yield from _block_quote(by, facts, part["text"], code=in_result)
    elif kind == "reasoning" and "text" in part:
        yield from _block_quote("**Reasoning**", facts, part["text"])
    elif kind == "tool_call":
        caption = f"**Call {_escaped(part['call'])}: {_escaped(part['name'])}**"
        facts |= only(dict(part), "call", "name")
        yield from _block_quote(caption, facts, part["arguments"], code=True)
    elif kind == "tool_result":
        content = known_parts([part])[0]["content"]
        if len(content) < len(part["content"]):
            changes.add("later-version", item, "a piece of a later version was left out")
        facts |= {**only(dict(part), "call"), "items": len(content)}
        if part.get("error"):
            facts["error"] = True
        of = f" of call {_escaped(part['call'])}" if "call" in part else ""
        yield _captioned(f"**{'Error' if part.get('error') else 'Result'}{of}**", facts)
        for each in content:
            yield from _part(each, item, changes, in_result=True)
    elif kind == "file":
        facts |= only(dict(part), *_FILE)
        if "data" in part:
            changes.add("file", item, "a file's data was left out")
            facts.setdefault("name", "unnamed")
        description = ", ".join(str(facts[name]) for name in _FILE if name in facts)
        yield _captioned(f"**File: {_escaped(description)}**", facts)
    elif kind == "tools":
        changes.add("tools", item, "declarations of tools were left out")
    elif "opaque" not in part:
        changes.add("other", item, "a part without readable text was left out")


def _block_quote(caption: str, facts: Json, text: str, code: bool = False) -> Iterator[str]:
    """The text as a block quote, after its caption. It is fenced if it is code or is unsafe."""
    if code or _ACTIVE.search(text):
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
        facts, text = {**facts, "fenced": True}, f"{fence}\n{text}\n{fence}"
    if facts != {"type": "text"}:
        yield _captioned(caption, facts)
    # To a viewer, a CR on its own ends a line too.
    lines = (re.sub(r"\r(?!\Z)", "\r> ", line) for line in text.split("\n"))
    yield "\n".join(f"> {line}" if line else ">" for line in lines)
