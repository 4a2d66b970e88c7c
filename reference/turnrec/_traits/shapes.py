"""Helpers with which a format recognises its data. A `value` may be JSON of any shape."""

from typing import Any

from turnrec._core.types import Json


def at(value: Any, *path: str) -> Any:
    """The member at a path of names, or None."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def has(value: Any, *names: str) -> bool:
    """Whether the value is an object with all of these members."""
    return isinstance(value, dict) and all(name in value for name in names)


def objects(value: Any) -> list[Json]:
    """The elements that are objects, if the value is an array."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def string_at(value: Any, *path: str) -> str:
    """The string at a path of names, or an empty one."""
    return found if isinstance(found := at(value, *path), str) else ""


def opens_with(turn: Any, prefix: str) -> bool:
    """Whether every part of an imported turn is a text that starts with the prefix."""
    return all(string_at(part, "text").lstrip().startswith(prefix) for part in turn["parts"])


def in_batch_line(value: Any) -> Any:
    """The request or response inside a line of a batch file, or else the value itself."""
    if has(value, "custom_id"):
        inner = (("body",), ("params",), ("response", "body"), ("result", "message"))
        return next((found for path in inner if (found := at(value, *path))), value)
    return value


def messages_in(value: Any, name: str = "messages") -> list[Json]:
    """The objects of a bare list, or of the member `name`."""
    return objects(value if isinstance(value, list) else at(value, name))


def all_messages(value: Any) -> list[Json]:
    """The messages of a request or response, under any of the names that APIs give them."""
    if not isinstance(value := in_batch_line(value), dict):
        return objects(value)
    chosen = [choice.get("message") for choice in objects(value.get("choices"))]
    listed = (value.get(name) for name in ("messages", "contents", "input"))
    return [message for each in (*listed, chosen) for message in objects(each)]


def blocks_in(value: Any) -> list[Json]:
    return [block for message in messages_in(value) for block in objects(message.get("content"))]


def has_plain_messages(value: Any) -> bool:
    """Whether there are messages with a role and content, which several formats have."""
    return any(has(message, "role", "content") for message in messages_in(in_batch_line(value)))
