"""Writing the YAML form, so that every parser reads the same values (`yaml-quoting`)."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.tag import Tag

_STRING = Tag(suffix="tag:yaml.org,2002:str")  # Never written, but the emitter looks at it.
_PLAIN = re.compile(r"[A-Za-z]([A-Za-z0-9_ ./-]*[A-Za-z0-9_./-])?")
_RESERVED = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
# What would need an escape, or an indicator, or would not survive an editor that trims lines.
_NOT_IN_BLOCK = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]"
    "|\\A\\s| \n| \\Z|\n\n\\Z"
)


def document(entry: object) -> bytes:
    """An entry as one YAML document, with its start marker."""
    yaml = YAML(typ="safe", pure=True)
    yaml.width = 2**31  # Folded lines are where emitters and parsers disagree most.
    yaml.indent(mapping=2, sequence=4, offset=2)
    text = io.StringIO()
    start = [events.StreamStartEvent(), events.DocumentStartEvent(explicit=True)]
    end = [events.DocumentEndEvent(explicit=False), events.StreamEndEvent()]
    yaml.emit([*start, *_events(entry), *end], text)
    return text.getvalue().encode()


def _events(value: Any, key: bool = False) -> Iterator[Any]:
    if isinstance(value, dict):
        yield events.MappingStartEvent(None, None, True, flow_style=False)
        for name, member in value.items():
            yield from _events(name, key=True)
            yield from _events(member)
        yield events.MappingEndEvent()
    elif isinstance(value, list):
        yield events.SequenceStartEvent(None, None, True, flow_style=False)
        for element in value:
            yield from _events(element)
        yield events.SequenceEndEvent()
    elif isinstance(value, str):
        yield events.ScalarEvent(None, _STRING, (True, True, True), value, style=_style(value, key))
    else:
        # YAML 1.1 takes 1e-07 for a string unless it has a point.
        text = re.sub(r"^(-?[0-9]+)e", r"\1.0e", json.dumps(value))
        yield events.ScalarEvent(None, None, (True, True, True), text)


def _style(text: str, key: bool) -> str | None:
    """How to write a string: None for plain, | for a block, or in double quotes."""
    if _PLAIN.fullmatch(text) and text.lower() not in _RESERVED:
        return None
    return "|" if "\n" in text and not key and not _NOT_IN_BLOCK.search(text) else '"'
