"""A tool call's arguments as a person would read them: text as text, and an edit as a change."""

import json
import re
from collections.abc import Iterator
from typing import Required, TypedDict

from turnrec._core.text import printable
from turnrec._core.types import Json

# No format says which tools edit. These are the names that agents commonly use.
_OLD = re.compile(r"old(?=_?(str|string|text|source|content)$)", re.IGNORECASE)
_PATCH = re.compile(r"(?m)^(\*\*\* Begin Patch|--- .*\n\+\+\+ .*\n@@ )")
# In characters.
_PATH = 56


class Field(TypedDict, total=False):
    name: Required[str]
    text: Required[str]
    # What `text` takes the place of.
    old: str
    # The lines of `text` are marked as added and removed already.
    patch: bool


def fields_of(arguments: Json, prefix: str = "") -> Iterator[Field]:
    pairs = _pairs(arguments)
    for key, value in arguments.items():
        name = prefix + printable(key)
        if key in pairs:
            new = pairs[key]
            name = f"{name} → {printable(new)}"
            yield {"name": name, "old": _lines(value), "text": _lines(arguments[new])}
        elif key in pairs.values():
            continue
        elif _is_list(value, dict) and any(map(_pairs, value)):
            for number, edit in enumerate(value, 1):
                yield from fields_of(edit, f"{name} {number}: ")
        elif _is_list(value, str) and any("\n" in each for each in value):
            yield field(name, "\n".join(value))
        elif isinstance(value, str):
            yield field(name, value)
        else:
            text = json.dumps(value, ensure_ascii=False)
            indented = json.dumps(value, ensure_ascii=False, indent=2)
            yield field(name, text if len(text) <= 100 else indented)


def field(name: str, text: str) -> Field:
    made: Field = {"name": name, "text": _lines(text)}
    if _PATCH.search(made["text"]):
        made["patch"] = True
    return made


def edit_gist(edit: Field) -> str:
    """The lines that an edit brings in, or else those that it takes out."""
    lines = edit["text"].split("\n")
    if "patch" in edit:
        signed = [line for line in lines if not line.startswith(("+++ ", "--- "))]
        added, removed = ([line[1:] for line in signed if line[:1] == sign] for sign in "+-")
    else:
        old = edit["old"].split("\n")
        added, removed = (_without(a, set(b)) for a, b in ((lines, old), (old, lines)))
    sign, changed = ("+", added) if any(map(str.strip, added)) else ("-", removed)
    return f"{sign} {' '.join(changed)}" if any(map(str.strip, changed)) else ""


def _without(lines: list[str], others: set[str]) -> list[str]:
    return [line for line in lines if line not in others]


def short_path(path: str) -> str:
    """A long path loses its first folders, and never any of the file's own name."""
    start = max(path.rfind("/"), path.rfind("\\"), 0)
    cut = re.compile(r"[/\\]").search(path, min(len(path) - _PATH, start))
    return printable(f"...{path[cut.start() :]}" if len(path) > _PATH + 3 and cut else path)


def _pairs(arguments: Json) -> dict[str, str]:
    """The name of each argument that holds an old text, with that of the new one."""
    names = {key: "new" + key[3:] for key in arguments if _OLD.match(key)}
    return {
        old: new
        for old, new in names.items()
        if isinstance(arguments[old], str) and isinstance(arguments.get(new), str)
    }


def _is_list(value: object, of: type) -> bool:
    return isinstance(value, list) and all(isinstance(each, of) for each in value)


def _lines(text: str) -> str:
    return printable(text.replace("\r\n", "\n"), keep="\n\t")
