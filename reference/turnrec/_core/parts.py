"""The words that every layer uses for authors, seats and parts."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from turnrec._core.types import Author, Entry, Part, Role

HUMAN: Author = {"kind": "human"}
TOOL: Author = {"kind": "tool"}
HARNESS: Author = {"kind": "harness"}
UNKNOWN: Author = {"kind": "unknown"}

# The seats from which an application instructs a model.
SYSTEM: tuple[Role, ...] = ("system", "developer")
# What is shown in the place of redacted text.
REDACTED = "[redacted]"

_Object = TypeVar("_Object", bound=Mapping[str, Any])


def text(words: str) -> Part:
    return {"type": "text", "text": words}


def by(author: Author, part: Part) -> Part:
    """The part, marked as written by someone other than its turn's author."""
    return {**part, "author": author, "origin": "supplied"}


def author_of(part: Part, item: Entry) -> Author:
    return part.get("author", item["author"])


def seat(item: Entry) -> Role:
    """A summary or gap sits in the user seat."""
    return item["role"] if item["type"] == "turn" else "user"


def parts_of(item: Entry) -> list[Part]:
    """An item's parts. Those of a gap are a later version's (`later-minor`)."""
    return item["parts"] if item["type"] == "turn" or item["method"] == "summary" else []


def without(value: _Object, *names: str) -> _Object:
    """A copy of a JSON object that lacks the named members."""
    return _like(value, {name: member for name, member in value.items() if name not in names})


def only(value: _Object, *names: str) -> _Object:
    """A copy of a JSON object that has only the named members."""
    return _like(value, {name: value[name] for name in names if name in value})


def _like(value: _Object, members: dict[str, Any]) -> _Object:
    kind: Any = type(value)  # The importers have a subclass of dict.
    return cast(_Object, members if kind is dict else kind(members))
