"""Finds where two JSON values differ."""

import json
from typing import Any

from turnrec._core.text import counted


def difference(expected: Any, got: Any, place: str = "") -> str | None:
    """The first difference, in words. 1 and 1.0 are one value, but 1 and true are not."""
    if isinstance(expected, dict) and isinstance(got, dict):
        for key in {**expected, **got}:
            if key not in got or key not in expected:
                wanted, given = (shown(o[key]) if key in o else "nothing" for o in (expected, got))
                return f"{place}/{key}: expected {wanted}, got {given}"
            if found := difference(expected[key], got[key], f"{place}/{key}"):
                return found
        return None
    if isinstance(expected, list) and isinstance(got, list):
        if len(expected) != len(got):
            wanted = counted(len(expected), "element")
            return f"{place}: expected {wanted} {shown(expected)}, got {len(got)} {shown(got)}"
        pairs = enumerate(zip(expected, got, strict=True))
        return next(filter(None, (difference(*pair, f"{place}/{n}") for n, pair in pairs)), None)
    if expected == got and isinstance(expected, bool) == isinstance(got, bool):
        return None
    return f"{place}: expected {shown(expected)}, got {shown(got)}"


def shown(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"))
    return text if len(text) <= 160 else text[:157] + "..."
