"""Accounts for every piece of text in an original, so that no importer can drop one silently.

`Original` enters what it hands to an importer, less what the format declares (`_traits/declared`).
`Builder.lose` strikes out what a counted loss covers. When a conversation is built, whatever is
still entered must be found in its entries, and is otherwise a loss.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from turnrec._core.types import Entry
from turnrec._import.facts import time
from turnrec._import.foreign import Misshapen, Repeating, label, parsed
from turnrec._import.holdings import OF_WORDS, Holdings, held_whole, texts_in, texts_of
from turnrec._traits.declared import LABEL, JsonText, Matching, Members, Rule, Words

# The members that lead to a value, as (those above, name).
_Path = tuple["_Path", str] | None
_Place = tuple[str, int, _Path]  # With the file's name and the line.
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
    shape = _Shape(dict(base.rules), base.other)
    if base is _UNDECLARED:  # A declaration may contain itself.
        known[id(members)] = shape
    for names, rule in members.items():
        if "=" in names:
            continue
        if isinstance(rule, JsonText):
            inner: _Shape | Rule = replace(_compiled(rule.members, {}), json_text=True)
        elif isinstance(rule, Matching):
            inner = replace(
                _compiled(rule.members, {}), matching=re.compile(rule.pattern, re.DOTALL)
            )
        else:
            inner = (
                rule if isinstance(rule, Rule) else known.get(id(rule)) or _compiled(rule, known)
            )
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
    """One original's, shared with its siblings."""

    def __init__(self) -> None:
        self.is_open = False
        self._shape = _UNDECLARED
        self._words: Words = _without_markup
        self._entered: dict[str, _Place] = {}  # Where each text first stands.
        self._again: dict[str, list[_Place]] = {}
        self._file, self._line = "", 0
        self._paths: dict[_Path, _Path] = {}
        self._place: _Place = "", 0, None  # Of the latest text.
        self._lines: list[str] = []  # Of a text format.
        self._start = 0  # Of this conversation, among those.
        self.end: int | None = None  # The number of the line on which the next one starts.
        self._struck: list[str] = []

    def open(self, declared: Members | Words) -> None:
        """Starts to keep account, once the format is known."""
        self.is_open = True
        if callable(declared):
            self._words = declared
        else:
            self._shape = _compiled(declared, {})

    def enter(self, value: object, file: str, line: int) -> None:
        """Enters a row or a document."""
        self._file, self._line = file, line
        self._value(value, self._shape, None)

    def enter_text(self, text: str) -> None:
        self._lines = text.split("\n" if "\n" in text else "\r")

    def strike(self, value: object) -> None:
        """Says that a counted loss covers all the text in a value."""
        for text in list(held_whole(texts_in(value), self._entered)):
            self._entered.pop(text, None)
            self._again.pop(text, None)
        if self._lines:
            self._struck += texts_in(value)

    def _value(self, value: Any, rule: _Shape | Rule, path: _Path) -> None:
        if isinstance(value, dict):
            self._object(value, rule if isinstance(rule, _Shape) else _UNDECLARED, path)
        elif isinstance(value, list):
            for element in value:
                self._value(element, rule, path)
        elif isinstance(value, str):
            self._string(value, rule, path)
        elif path and path[1] in OF_WORDS and type(value) in (int, float) and rule is not LABEL:
            self._text(str(value), path)

    def _string(self, text: str, rule: _Shape | Rule, path: _Path) -> None:
        if not isinstance(rule, _Shape):
            if not _is_label(text.strip()) and not time(text):
                self._text(text, path)
        elif rule.json_text and (inner := _taken_apart(text)) is not None:
            self._value(inner, rule, path)
        elif not (rule.matching and rule.matching.fullmatch(text)):
            self._text(text, path)

    def _object(self, value: dict[str, object], shape: _Shape, path: _Path) -> None:
        while shape.by:
            given = value.get(shape.by)
            case = shape.cases.get(label(given)) or (shape.cases.get("*") if given else None)
            if case is None:
                break
            shape = case
        rules = shape.rules
        for name, member in value.all() if type(value) is Repeating else value.items():
            rule = rules.get(name)
            if rule is LABEL:
                if type(member) is str and _is_label(member):
                    continue
            elif rule is None:
                if shape.other:
                    name = "*"
                elif " " in name:
                    self._text(name, (path, name))
                rule = shape.other or _UNDECLARED
            if rule is _UNDECLARED and type(member) is str:
                self._text(member, (path, name))
            elif member and (type(rule) is _Shape or rule is LABEL):
                self._value(member, rule, (path, name))

    def _text(self, text: str, path: _Path) -> None:
        if text and not text.isspace():
            # Most texts share their path with many others, and a row may list thousands.
            place = self._file, self._line, self._paths.setdefault(path, path)
            self._place = self._place if place == self._place else place
            if text in self._entered:
                self._again.setdefault(text, []).append(self._place)
            else:
                self._entered[text] = self._place

    def unaccounted(
        self, entries: Sequence[Entry], files: Mapping[str, str]
    ) -> Iterator[tuple[str, int]]:
        """The kind and line of each piece of text that a conversation's entries do not hold.

        `files` are those that it is meant to hold whole, each with the prefix for its losses.
        """
        for file, line, path in self._missing(entries, files):
            yield f"{files[file]}text {_named(path)}", line
        if self._lines:
            own = range(len(self._lines))[self._start : self.end and self.end - 1]
            holdings = Holdings(entries, (), (self._lines[at] for at in own), self._struck)
            changed = [at for at in own if not holdings.has_lines(self._lines[at])]
            said = self._words(self._lines, changed)
            for at in dict.fromkeys(at for at, words in said if not holdings.holds(words)):
                yield "text of a line", at + 1

    def turn_page(self) -> None:
        """Goes on to the next conversation."""
        self._entered, self._again, self._paths, self._struck = {}, {}, {}, []
        self._start = self.end - 1 if self.end else self._start

    def _missing(self, entries: Sequence[Entry], files: Container[str]) -> Iterator[_Place]:
        entered, left = self._entered, self._entered.copy()
        for text in held_whole(texts_of(entries), entered) if entered else ():
            left.pop(text, None)
        sought = {}
        for text, first in left.items():
            if own := [place for place in (first, *self._again.get(text, ())) if place[0] in files]:
                sought[text] = own
        if sought:
            holdings = Holdings(entries, entered.keys() - sought.keys(), sought)
            for text, places in sought.items():
                yield from () if holdings.holds(text) else places


def _is_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and " " not in text and text.isascii()


def _taken_apart(text: str) -> object:
    try:
        if text == "null":
            return []
        return parsed(text) if text.lstrip()[:1] in ("{", "[") else None
    except Misshapen:
        return None


def _without_markup(lines: Sequence[str], places: Sequence[int]) -> Iterable[tuple[int, str]]:
    return ((at, lines[at]) for at in places)


def _named(path: _Path) -> str:
    """A kind of loss holds no content, and a name may be content, such as a file's."""
    names = []
    while path:
        path, name = path
        names.append(name if _NAME.fullmatch(name) else "*")
    return f"in `{'.'.join(names[::-1][:_MOST_NAMES])}`" if names else "that is in no object"
