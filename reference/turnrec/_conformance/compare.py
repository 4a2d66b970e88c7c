"""Finds where two JSON values differ."""

import json
from typing import Any

from turnrec._core.text import counted


def difference(expected: Any, got: Any, path: str = "") -> str | None:
    """Describes the first difference, if any. 1 and 1.0 are equal, but 1 and true are not."""
    if isinstance(expected, dict) and isinstance(got, dict):
        for key in {**expected, **got}:
            if key not in got or key not in expected:
                wanted, given = (
                    short_json(o[key]) if key in o else "nothing" for o in (expected, got)
                )
                return f"{path}/{key}: expected {wanted}, got {given}"
            if found := difference(expected[key], got[key], f"{path}/{key}"):
                return found
        return None
    if isinstance(expected, list) and isinstance(got, list):
        if len(expected) != len(got):
            wanted = counted(len(expected), "element")
            given = f"{len(got)} {short_json(got)}"
            return f"{path}: expected {wanted} {short_json(expected)}, got {given}"
        for index, element in enumerate(expected):
            if found := difference(element, got[index], f"{path}/{index}"):
                return found
        return None
    if expected == got and isinstance(expected, bool) == isinstance(got, bool):
        return None
    return f"{path}: expected {short_json(expected)}, got {short_json(got)}"


def short_json(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"))
    return text if len(text) <= 160 else text[:157] + "..."
