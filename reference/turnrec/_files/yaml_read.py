"""Reading the YAML form. ruamel.yaml gives the syntax; the values are resolved here, because its
own resolver goes beyond the core schema.

Its Python parser decides what is well-formed. libyaml is ten times as fast, but laxer, so it reads
only the documents on which the two agree. tests/fuzz/yaml_parsers.py looks for others.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]
from ruamel.yaml.error import YAMLError

from turnrec._core import values
from turnrec._core.errors import InvalidRecord, Problem, problem, rejection
from turnrec._core.text import quote
from turnrec._files.jsonl import StoredEntry
from turnrec._files.streams import BOM, whole_lines

# Just before the line that starts a document, or the line that ends one.
_MARKER = re.compile(rb"\n(?=---[ \t\n])|\n\.\.\.(?:[ \t].*)?(?=\n)")
_CONSTANTS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<int>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<float>[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)"
    r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
)

# libyaml breaks lines at three of these, and skips the fourth.
_DISPUTED = "\x85\u2028\u2029\ufeff"
_USUAL_BLOCK = re.compile(r"[|>][-+0-9]{0,2}\n(?! *\n)")


class Documents:
    """The documents of a YAML file as JSON, one at a time."""

    def __init__(self, blocks: Iterator[bytes], copy: bytearray | None = None) -> None:
        """The text of each document, empty ones too, is added to `copy` as it is read."""
        self._blocks, self._copy = blocks, copy
        self._lines: dict[tuple[str | int, ...], int] = {}

    def __iter__(self) -> Iterator[StoredEntry]:
        for first, text in _split_documents(self._blocks):
            self._lines = {(): first}
            if self._copy is not None:
                self._copy += text
            try:
                if len(text) > values.MAX_BYTES:
                    raise values.too_large()
                raws = list(map(values.encode, self._parse(text, first)))
            except InvalidRecord as error:
                yield self._lines[()], text, error
            else:
                for raw in raws:
                    yield self._lines[()], raw, None

    def locate(self, found: Problem) -> Problem:
        """Moves a problem of the latest document to the line of its member, or the nearest one."""
        lines = {problem("", "", *path).pointer: line for path, line in self._lines.items()}
        pointer = found.pointer
        while pointer not in lines:
            pointer = pointer.rpartition("/")[0]
        return replace(found, line=max(found.line, lines[pointer]))

    def _parse(self, data: bytes, first: int) -> list[Any]:
        """A document's value in a list, which may be empty. `first` is its first line."""
        try:
            text = data.decode()
        except UnicodeDecodeError as error:
            message = f"the byte 0x{data[error.start]:02X} is not UTF-8; save the file as UTF-8"
            raise rejection(
                "utf8", message, line=first + data.count(b"\n", 0, error.start)
            ) from None
        if re.match(r"([ \t]*+(#.*+)?\n)*+%", text):
            raise rejection("yaml-subset", "a record has no directives; remove the line with %")
        _count_values(text)
        with suppress(YAMLError, ValueError, OverflowError):  # Only the Python parser rejects.
            return _Composer(self._lines, first, {}).build(_undisputed(text))
        self._lines = {(): first}
        hide, restore = _hide_line_breaks(text)
        try:
            parsed = YAML(typ="safe", pure=True).parse(text.translate(hide) if hide else text)
            return _Composer(self._lines, first, restore).build(parsed)
        except (YAMLError, ValueError, OverflowError) as error:
            if isinstance(error, InvalidRecord):
                raise
            mark = getattr(error, "problem_mark", None)
            cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
            line = first + min(mark.line if mark else 0, text.count("\n") - 1)
            message = f"not YAML ({cause}); check the indentation, and put text in quotes"
            raise rejection("yaml-syntax", message, line=line) from None


def _split_documents(blocks: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each document's first line and text. A marker at the left edge is never content."""
    first, text = 1, bytearray()
    for index, chunk in enumerate(whole_lines(blocks)):
        chunk = b"\n" + (chunk if index else chunk.removeprefix(BOM)) + b"\n"
        chunk, start = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n"), 1
        for marker in _MARKER.finditer(chunk):
            end = marker.end() + 1 if marker[0].startswith(b"\n.") else marker.end()
            text += chunk[start:end]
            yield first, bytes(text)
            first, text, start = first + text.count(b"\n"), bytearray(), end
        text += chunk[start:]
        if len(text) > values.MAX_BYTES:
            break  # Where so large a document ends is not worth finding out.
    yield first, bytes(text)


def _libyaml(text: str) -> Iterator[Any]:
    return iter(CParser(text).get_event, None)


def _undisputed(text: str) -> Iterator[Any]:
    """libyaml's events. Raises ValueError where the Python parser might give others."""
    if any(each in text for each in _DISPUTED):
        raise ValueError("a character that the parsers read differently")
    tabs, mapping = text.count("\t"), False
    for event in _libyaml(text):
        if type(event) is events.MappingStartEvent:
            mapping = True
            if event.flow_style and not text.startswith("{", event.start_mark.index):
                raise ValueError("a pair in a list, without braces")
        elif type(event) is events.ScalarEvent:
            if not mapping:
                raise ValueError("the document is no entry")
            if event.style in ("|", ">"):
                tabs -= event.value.count("\t")
                if not _USUAL_BLOCK.match(text, event.start_mark.index):
                    raise ValueError("a block of text that opens with a comment or a blank line")
        yield event
    if tabs:
        raise ValueError("a tab outside a block of text")


def _count_values(text: str) -> None:
    """Applies `limit-values` with libyaml, before time and memory go into the values."""
    if sum(map(text.count, ",-:?[{")) < values.MAX_VALUES:
        return
    count = 0
    keys: list[bool | None] = []  # For each open mapping, whether a key is next. None for a list.
    with suppress(YAMLError, UnicodeError):
        for event in _libyaml(text):
            if isinstance(event, events.CollectionEndEvent):
                keys.pop()
            elif isinstance(event, events.NodeEvent):
                if not (keys and keys[-1]):  # A key is not a value.
                    count += 1
                if keys and keys[-1] is not None:
                    keys[-1] = not keys[-1]
                if isinstance(event, events.CollectionStartEvent):
                    keys.append(True if isinstance(event, events.MappingStartEvent) else None)
            if len(keys) > values.MAX_DEPTH:
                raise values.too_deep()
            if count > values.MAX_VALUES:
                raise values.too_many()


def _hide_line_breaks(text: str) -> tuple[dict[int, int], dict[int, int]]:
    """Translation tables, there and back, for the characters that only YAML 1.1 breaks lines at.

    ruamel.yaml breaks lines there too, so it gets characters that the text does not use.
    """
    breaks = [ord(each) for each in "\x85\u2028\u2029" if each in text]
    if not breaks:
        return {}, {}
    taken = {
        *map(ord, set(text)),
        *(int(code, 16) for code in re.findall(r"\\U([0-9a-fA-F]{8})", text)),
    }
    hide = dict(zip(breaks, (c for c in range(0x10000, 0x110000) if c not in taken), strict=False))
    return hide, {private: original for original, private in hide.items()}


class _Composer:
    """Makes one document's value from the parser's events, noting the line of each member."""

    def __init__(self, lines: dict[tuple[Any, ...], int], first: int, restore: dict[int, int]):
        self._lines, self._first, self._restore = lines, first, restore
        self._count = 0

    def build(self, parsed: Iterator[Any]) -> list[Any]:
        """The document's value in a list, which is empty if the document is."""
        found = []
        for event in parsed:
            if isinstance(event, events.NodeEvent):
                self._lines[()] = self._line(event)
                value = self._value(event, parsed, ())
                if value is not None or getattr(event, "value", "") != "":
                    found.append(value)
        if len(found) > 1:
            raise rejection("yaml-syntax", "two values in one document; put --- between entries")
        return found

    def _line(self, event: Any) -> int:
        line: int = self._first + event.start_mark.line
        return line

    def _value(self, event: Any, parsed: Iterator[Any], path: tuple[Any, ...]) -> Any:
        self._count += 1
        if self._count > values.MAX_VALUES:
            raise values.too_many()
        self._check_subset(event, path)
        if isinstance(event, events.ScalarEvent):
            return self._scalar(event)
        if len(path) >= values.MAX_DEPTH:
            raise values.too_deep()
        mapping = isinstance(event, events.MappingStartEvent)
        members: dict[Any, Any] = {}
        while not isinstance(inner := next(parsed), events.CollectionEndEvent):
            key = self._key(inner, path) if mapping else len(members)
            if len(path) < 6:  # Only `meta` goes deeper, and its own line is near enough.
                self._lines[(*path, key)] = self._line(inner)
            if key in members:
                raise values.repeated_key(str(key), *path)
            members[key] = self._value(next(parsed) if mapping else inner, parsed, (*path, key))
        return members if mapping else list(members.values())

    def _check_subset(self, event: Any, path: tuple[Any, ...]) -> None:
        if event.anchor is not None:
            message = "a record has no anchors or aliases; write the value out"
        elif event.ctag is not None:
            message = "a record has no tags; remove it, or put the text in quotes"
        else:
            return
        raise rejection("yaml-subset", message, *path, line=self._line(event))

    def _key(self, event: Any, path: tuple[Any, ...]) -> str:
        self._check_subset(event, path)
        key = self._scalar(event) if isinstance(event, events.ScalarEvent) else []
        if not isinstance(key, str):
            message = f"a key must be a string, not {quote(key)}; put it in quotes"
        elif key == "<<" and not event.style:
            message = "a record has no merges; write the members out"
        else:
            return key
        raise rejection("yaml-subset", message, *path, line=self._line(event))

    def _scalar(self, event: Any) -> Any:
        """The value of a scalar, by YAML's core schema (`yaml-scalars`)."""
        text: str = event.value.translate(self._restore) if self._restore else event.value
        if event.style:
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        if text in _CONSTANTS:
            return _CONSTANTS[text]
        number = _NUMBER.fullmatch(text)
        if not number:
            return text
        if number["based"]:
            return int(text, 0)
        if number["int"] and abs(float(text)) <= values.MAX_NUMBER:
            return int(float(text))  # int() refuses a very long run of leading zeros.
        return float(text) if number["int"] or number["float"] else float("nan")
