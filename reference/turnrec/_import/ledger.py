"""Accounts for every piece of text in an original, so that no importer can drop one silently.

`Original` enters what it hands to an importer, less what the format declares (`_traits/declared`).
`Builder.lose` takes out what a counted loss covers. When a conversation is built, whatever is
still entered must be found in its entries, and is otherwise a loss.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from turnrec._core.types import Entry
from turnrec._import.facts import time
from turnrec._import.foreign import Misshapen, Repeating, label, parsed
from turnrec._import.holdings import TEXT_MEMBERS, Holdings, held_whole, texts_in, texts_of
from turnrec._traits.declared import LABEL, JsonText, Matching, Members, Rule, Words

# The members that lead to a value, as (those above, name).
_Path = tuple["_Path", str] | None
_Location = tuple[str, int, _Path]  # With the file's name and the line.
_NAME = re.compile(r"[A-Za-z_$][\w-]{0,39}", re.ASCII)
_MOST_NAMES = 5
_LONGEST_LABEL = 200


@dataclass(slots=True)
class _Shape:
    """`Members`, ready for use."""

    rules: dict[str, "_Shape | Rule"] = field(default_factory=dict)
    other: "_Shape | Rule | None" = None
    by: str = ""  # The member whose value picks one of the `cases`.
    cases: dict[str, "_Shape"] = field(default_factory=dict)
    json_text: bool = False
    matching: re.Pattern[str] | None = None


_UNDECLARED = _Shape()


def _compiled(members: Members, known: dict[int, _Shape], base: _Shape = _UNDECLARED) -> _Shape:
    """`known` has the shapes so far, by their declarations' ids. A case adds to its `base`."""
    shape = _Shape(dict(base.rules), base.other)
    if base is _UNDECLARED:  # A declaration may contain itself.
        known[id(members)] = shape
    for names, rule in members.items():
        if "=" in names:
            continue
        inner: _Shape | Rule
        if isinstance(rule, Rule):
            inner = rule
        elif isinstance(rule, JsonText):
            inner = replace(_compiled(rule.members, {}), json_text=True)
        elif isinstance(rule, Matching):
            inner = replace(_compiled(rule.members, {}), matching=re.compile(rule.pattern, re.S))
        else:
            inner = known.get(id(rule)) or _compiled(rule, known)
        shape.rules.update(dict.fromkeys(names.split(), inner))
    shape.other = shape.rules.pop("*", shape.other)
    for names, rule in members.items():
        by, picks, values = names.partition("=")
        if picks:
            assert isinstance(rule, Mapping), "a case has members"
            assert shape.by in ("", by), "one member picks the case"
            case, shape.by = _compiled(rule, known, shape), by
            shape.cases.update(dict.fromkeys(map(label, values.split("|")), case))
    return shape


class Ledger:
    """The texts that one original, with its siblings, has given for the current conversation."""

    def __init__(self) -> None:
        self.is_open = False
        self._shape = _UNDECLARED
        self._texts_of_lines: Words = _without_markup
        self._entered: dict[str, _Location] = {}  # Where each text first stands.
        self._repeats: dict[str, list[_Location]] = {}
        self._file, self._line = "", 0
        self._paths: dict[_Path, _Path] = {}
        self._location: _Location = "", 0, None  # Of the latest text.
        self._lines: list[str] = []  # Of a text format.
        self._start = 0  # The index in `_lines` at which this conversation starts.
        self.end: int | None = None  # The number of the line on which the next one starts.
        self._lost: list[str] = []

    def open(self, declared: Members | Words) -> None:
        """Starts to keep account, once the format is known."""
        self.is_open = True
        if callable(declared):
            self._texts_of_lines = declared
        else:
            self._shape = _compiled(declared, {})

    def enter(self, value: object, file: str, line: int) -> None:
        """Enters a row or a document."""
        self._file, self._line = file, line
        self._enter_value(value, self._shape, None)

    def enter_lines(self, text: str) -> None:
        self._lines = text.split("\n" if "\n" in text else "\r")

    def mark_lost(self, value: object) -> None:
        """Says that a counted loss covers all the text in a value."""
        for text in list(held_whole(texts_in(value), self._entered)):
            self._entered.pop(text, None)
            self._repeats.pop(text, None)
        if self._lines:
            self._lost += texts_in(value)

    def _enter_value(self, value: Any, rule: _Shape | Rule, path: _Path) -> None:
        if isinstance(value, dict):
            self._enter_object(value, rule if isinstance(rule, _Shape) else _UNDECLARED, path)
        elif isinstance(value, list):
            for element in value:
                self._enter_value(element, rule, path)
        elif isinstance(value, str):
            self._enter_string(value, rule, path)
        elif path and path[1] in TEXT_MEMBERS and type(value) in (int, float) and rule is not LABEL:
            self._enter_text(str(value), path)

    def _enter_string(self, text: str, rule: _Shape | Rule, path: _Path) -> None:
        if not isinstance(rule, _Shape):
            if not _is_label(text.strip()) and not time(text):
                self._enter_text(text, path)
        elif rule.json_text and (inner := _parsed_container(text)) is not None:
            self._enter_value(inner, rule, path)
        elif not (rule.matching and rule.matching.fullmatch(text)):
            self._enter_text(text, path)

    def _enter_object(self, value: dict[str, object], shape: _Shape, path: _Path) -> None:
        while shape.by:
            given = value.get(shape.by)
            case = shape.cases.get(label(given)) or (shape.cases.get("*") if given else None)
            if case is None:
                break
            shape = case
        rules = shape.rules
        for name, member in value.pairs if type(value) is Repeating else value.items():
            rule = rules.get(name)
            if rule is LABEL:
                if type(member) is str and _is_label(member):
                    continue
            elif rule is None:
                if shape.other:
                    name = "*"
                elif " " in name:
                    self._enter_text(name, (path, name))
                rule = shape.other or _UNDECLARED
            if rule is _UNDECLARED and type(member) is str:
                self._enter_text(member, (path, name))
            elif member and (type(rule) is _Shape or rule is LABEL):
                self._enter_value(member, rule, (path, name))

    def _enter_text(self, text: str, path: _Path) -> None:
        if text and not text.isspace():
            # Most texts share their path with many others, and a row may list thousands.
            location = self._file, self._line, self._paths.setdefault(path, path)
            self._location = self._location if location == self._location else location
            if text in self._entered:
                self._repeats.setdefault(text, []).append(self._location)
            else:
                self._entered[text] = self._location

    def unaccounted(
        self, entries: Sequence[Entry], files: Mapping[str, str]
    ) -> Iterator[tuple[str, int]]:
        """The kind and line of each piece of text that a conversation's entries do not hold.

        `files` are those that it is meant to hold whole, each with the prefix for its losses.
        """
        for file, line, path in self._missing(entries, files):
            yield f"{files[file]}text {_describe(path)}", line
        if self._lines:
            own = range(len(self._lines))[self._start : self.end and self.end - 1]
            holdings = Holdings(entries, (), (self._lines[at] for at in own), self._lost)
            changed = [at for at in own if not holdings.has_lines(self._lines[at])]
            texts = self._texts_of_lines(self._lines, changed)
            for at in dict.fromkeys(at for at, text in texts if not holdings.holds(text)):
                yield "text of a line", at + 1

    def next_conversation(self) -> None:
        self._entered, self._repeats, self._paths, self._lost = {}, {}, {}, []
        self._start = self.end - 1 if self.end else self._start

    def _missing(self, entries: Sequence[Entry], files: Container[str]) -> Iterator[_Location]:
        entered, left = self._entered, self._entered.copy()
        if not entered:
            return
        for text in held_whole(texts_of(entries), entered):
            left.pop(text, None)
        sought = {}
        for text, first in left.items():
            if own := [each for each in (first, *self._repeats.get(text, ())) if each[0] in files]:
                sought[text] = own
        if sought:
            holdings = Holdings(entries, entered.keys() - sought.keys(), sought)
            for text, locations in sought.items():
                if not holdings.holds(text):
                    yield from locations


def _is_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and " " not in text and text.isascii()


def _parsed_container(text: str) -> object:
    try:
        if text == "null":
            return []
        return parsed(text) if text.lstrip()[:1] in ("{", "[") else None
    except Misshapen:
        return None


def _without_markup(lines: Sequence[str], indexes: Sequence[int]) -> Iterable[tuple[int, str]]:
    return ((at, lines[at]) for at in indexes)


def _describe(path: _Path) -> str:
    """A path, for the kind of a loss. A name that could be content, as a file's is, becomes `*`."""
    names = []
    while path:
        path, name = path
        names.append(name if _NAME.fullmatch(name) else "*")
    return f"in `{'.'.join(names[::-1][:_MOST_NAMES])}`" if names else "that is in no object"
