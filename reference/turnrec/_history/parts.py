"""Helpers for authors, roles and parts. An item is a turn, summary or gap of a context."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar, cast

from turnrec._core.digests import redacted_meta, redacted_part, units, with_units
from turnrec._core.types import Author, Entry, Part, Role

HUMAN: Author = {"kind": "human"}
TOOL: Author = {"kind": "tool"}
HARNESS: Author = {"kind": "harness"}
UNKNOWN: Author = {"kind": "unknown"}

# The roles with which an application instructs a model.
SYSTEM: tuple[Role, ...] = ("system", "developer")
# What is shown in the place of redacted text.
REDACTED = "[redacted]"

_Object = TypeVar("_Object", bound=Mapping[str, Any])


def text(content: str) -> Part:
    return {"type": "text", "text": content}


def with_author(author: Author, part: Part) -> Part:
    """The part, marked as written by someone other than its turn's author."""
    return {**part, "author": author, "origin": "supplied"}


def author_of(part: Part, item: Entry) -> Author:
    return part.get("author", item["author"])


def with_markers_inline(parts: list[Part]) -> list[Part]:
    """The parts for a person to read: each `[redacted]` is joined to the text around it.

    A record has that marker in a part of its own, since the harness wrote it.
    """
    joined: list[Part] = []
    for part in parts:
        if joined and all(p["type"] == "text" and "text" in p for p in (joined[-1], part)):
            last = joined[-1]
            goes_on = last["text"].rstrip().endswith(REDACTED) and (
                last.get("author") == part.get("author")
            )
            if goes_on or _is_marker(last) or _is_marker(part):
                words = part if _is_marker(last) else last
                joined[-1] = {**words, "text": last["text"] + part["text"]}
                continue
        joined.append(part)
    return joined


def _is_marker(part: Part) -> bool:
    return part.get("author") == HARNESS and part["text"].strip() == REDACTED


def model_label(name: str) -> str:
    """A model's name for display. One that looks like another kind of author gets "model" first."""
    misleading = re.match(
        r"(?i)[^a-z]*(human|user|person|tool|harness|system|unknown)(?![a-z])", name
    )
    return f'model "{name}"' if misleading or not (name.isascii() and name.isprintable()) else name


def seat(item: Entry) -> Role:
    """An item's seat, as the specification calls it: a turn's `role`, and otherwise `user`."""
    return item["role"] if item["type"] == "turn" else "user"


def has_parts(entry: Entry) -> bool:
    """Whether the entry is a turn or a summary. Only there does 1.0 define `parts`."""
    kind = entry["type"]
    return kind == "turn" or (kind == "compaction" and entry["method"] == "summary")


def parts_of(entry: Entry) -> list[Part]:
    # A handoff asks this of every turn several times, so a turn is spared the call.
    return entry["parts"] if entry["type"] == "turn" or has_parts(entry) else []


def call_ids_in(item: Entry) -> list[str]:
    """The ids of the tool calls that the item makes or answers."""
    kinds = ("tool_call", "tool_result")
    return [part["call"] for part in parts_of(item) if part["type"] in kinds and "call" in part]


def is_unredacted(item: Entry) -> bool:
    """Whether none of the item's parts is redacted."""
    return not any("redacted" in part for part in parts_of(item))


def is_fully_redacted(item: Entry) -> bool:
    """Whether the item has parts, and all of them are redacted."""
    parts = parts_of(item)
    return bool(parts) and "redacted" in parts[0] and all("redacted" in part for part in parts)


def has_redacted_unit(entry: Entry) -> bool:
    return any("redacted" in unit for _, unit in units(entry))


def fully_redacted(entry: Entry) -> Entry:
    """A copy of the entry with its parts and `meta` in redacted form."""
    return with_units(entry, redacted_part, redacted_meta)


def has_text(item: Entry) -> bool:
    """Whether the item has a text part that is not blank."""
    return any(p["type"] == "text" and p.get("text", "").strip() for p in parts_of(item))


def is_by_user(part: Part, item: Entry) -> bool:
    """Whether the user wrote the part. An unknown author of a `user` turn counts too."""
    kind = author_of(part, item)["kind"]
    return kind == "human" or (kind == "unknown" and item.get("role") == "user")


def user_parts(item: Entry) -> list[Part]:
    """The item's parts that the user wrote. A system prompt has none, whoever wrote it."""
    return [] if seat(item) in SYSTEM else [p for p in parts_of(item) if is_by_user(p, item)]


def readable_user_parts(item: Entry) -> list[Part]:
    """The user's unredacted parts, without `salt` and `opaque`, so that copies compare equal."""
    return [without(p, "salt", "opaque") for p in user_parts(item) if "redacted" not in p]


def without(value: _Object, *names: str) -> _Object:
    """A copy of a JSON object that lacks the named members."""
    members = dict(value)
    for name in names:
        members.pop(name, None)
    return _like(value, members)


def only(value: _Object, *names: str) -> _Object:
    """A copy of a JSON object that has only the named members."""
    return _like(value, {name: value[name] for name in names if name in value})


def _like(value: _Object, members: dict[str, Any]) -> _Object:
    """The members as an object of the same class as `value`."""
    kind: Any = type(value)  # The importers have a subclass of dict.
    return cast(_Object, members if kind is dict else kind(members))
