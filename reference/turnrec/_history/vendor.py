"""A part's `vendor.data`, which is untrusted and need not be JSON.

For an API it is a JSON object: the members of the API's own block or item that the part does not
hold already. `type` is left out where it is the usual one.

- A call: its id, and `type` for a call that is not a plain function's. The format's `Terms` say
  where those are.
- Reasoning: its `id`, if it has one. The signature or ciphertext is the part's `opaque`. Reasoning
  that the provider has withheld has no `text`.
- Text: `message` has the members of the enclosing message, such as `id` and `phase`, on the
  message's first part. `"content": []` there says that a lone text came as a list.
- A result: `content` lists the further members of each item, if it came as a list.
- `"json": true`, on a part or item, says that its text is the JSON of a block that fits no type.
- `other`: the whole block or item, less `opaque`. An encrypted summary is `{"type": "compaction"}`
  with its `id`, if it has one.
- A declaration: `type` for a tool that the provider defines, such as `web_search`. A tool that was
  declared in a group has the group's name as `namespace`, as its calls have, and the group's other
  members as `message`.
- `tools`: `"derived": true` says that nobody declared this set. It follows from the set before it
  and the turn's other parts, which add or remove tools.
"""

import json
from typing import Any

from turnrec._core.types import Part, Tool, Vendor

_MAX_DEPTH = 100
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_STRICT = json.JSONEncoder(ensure_ascii=False, allow_nan=False)


def json_object(text: str) -> dict[str, Any] | None:
    """Parses a JSON object. None if the text is not one, or an SDK could not send it."""
    try:
        value = json.loads(text)
        # This refuses NaN, a number too large for a double, and half of a surrogate pair.
        _STRICT.encode(value).encode()
    except (ValueError, RecursionError):
        return None
    if not isinstance(value, dict):
        return None
    if len(text) <= _MAX_DEPTH:
        return value
    level: list[Any] = [value]
    for _ in range(_MAX_DEPTH):
        inside = (v for each in level for v in (each.values() if type(each) is dict else each))
        if not (level := [v for v in inside if isinstance(v, dict | list)]):
            return value
    return None


def raw_json(value: object) -> str:
    """JSON text that keeps the order of keys and every digit of an integer."""
    return _COMPACT.encode(value)


def vendor(format: str, data: object) -> Vendor:
    return {"format": format, "data": raw_json(data)}


def is_from(holder: Part | Tool, format: str | None) -> bool:
    """Whether a part or tool has vendor data of this format."""
    return "vendor" in holder and holder["vendor"]["format"] == format


def data_of(holder: Part | Tool, format: str | None = None) -> dict[str, Any]:
    """A fresh copy of the vendor data, or {} if there is none for `format` (None: for any)."""
    if "vendor" not in holder or (format is not None and not is_from(holder, format)):
        return {}
    return json_object(holder["vendor"]["data"]) or {}


def type_of(holder: Part | Tool) -> str:
    """The `type` in the vendor data, or an empty string."""
    kind = data_of(holder).get("type")
    return kind if isinstance(kind, str) else ""


def has_attribution(part: Part) -> bool:
    """Whether the vendor data gives a text's source: citations, or the name of its speaker."""
    data = data_of(part)
    message = data.get("message")
    named = isinstance(message, dict) and message.get("name")
    return bool(named or data.get("citations") or data.get("annotations"))


def namespace_of(holder: Part | Tool) -> str:
    """The name of the group in which a tool was declared, or an empty string."""
    group = data_of(holder).get("namespace")
    return group if isinstance(group, str) else ""


def is_derived(part: Part) -> bool:
    """Whether a `tools` part was worked out by an importer, and not declared by anyone."""
    return part["type"] == "tools" and data_of(part).get("derived") is True
