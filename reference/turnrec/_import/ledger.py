"""Checks that all of an input's text reaches the record, so that no importer drops any silently.

`Original` enters each text that it hands to an importer, except those that the format declares need
not be kept (`_traits/declared.py`). `Builder.lose` removes the texts of each loss that it counts.
When a conversation is built, each remaining text must be found in its entries, or else is a loss.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from turnrec._core.types import Entry
from turnrec._import.facts import time
from turnrec._import.foreign import Misshapen, Repeating, label, parsed
from turnrec._import.text_search import (
    TEXT_MEMBERS,
    TextFinder,
    exact_matches,
    text_batches,
    texts_in,
)
from turnrec._traits.declared import LABEL, JsonText, MarkupStripper, Matching, Members, Rule

# The names of the members that lead to a value, as a linked list: (the parent's path, name).
_Path = tuple["_Path", str] | None
_Location = tuple[str, int, _Path]  # A file's name, a line and a path.
_NAME = re.compile(r"[A-Za-z_$][\w-]{0,39}", re.ASCII)
_MOST_NAMES = 5
_LONGEST_LABEL = 200


@dataclass(slots=True)
class _Rules:
    """A format's declaration of one object (`Members`), compiled for lookup by name."""

    rules: dict[str, "_Rules | Rule"] = field(default_factory=dict)
    other: "_Rules | Rule | None" = None  # For a name that is not in `rules`.
    by: str = ""  # The member whose value picks one of the `cases`.
    cases: dict[str, "_Rules"] = field(default_factory=dict)
    json_text: bool = False
    matching: re.Pattern[str] | None = None


_NO_RULES = _Rules()


def _compile(members: Members, compiled: dict[int, _Rules], base: _Rules = _NO_RULES) -> _Rules:
    """Compiles a declaration. `compiled` is a cache by `id(members)`. A case extends its `base`."""
    declared = _Rules(dict(base.rules), base.other)
    if base is _NO_RULES:  # A declaration may contain itself.
        compiled[id(members)] = declared
    for names, rule in members.items():
        if "=" in names:
            continue
        inner: _Rules | Rule
        if isinstance(rule, Rule):
            inner = rule
        elif isinstance(rule, JsonText):
            inner = replace(_compile(rule.members, {}), json_text=True)
        elif isinstance(rule, Matching):
            inner = replace(_compile(rule.members, {}), matching=re.compile(rule.pattern, re.S))
        else:
            inner = compiled.get(id(rule)) or _compile(rule, compiled)
        declared.rules.update(dict.fromkeys(names.split(), inner))
    declared.other = declared.rules.pop("*", declared.other)
    for names, rule in members.items():
        by, picks, values = names.partition("=")
        if picks:
            assert isinstance(rule, Mapping), "a case has members"
            assert declared.by in ("", by), "one member picks the case"
            case, declared.by = _compile(rule, compiled, declared), by
            declared.cases.update(dict.fromkeys(map(label, values.split("|")), case))
    return declared


class Ledger:
    """The texts that an input file, and the files read with it, hold for one conversation."""

    def __init__(self) -> None:
        self.is_open = False
        self._declared = _NO_RULES
        self._strip_markup: MarkupStripper = _unchanged_lines
        self._entered: dict[str, _Location] = {}  # Where each text first occurs.
        self._repeats: dict[str, list[_Location]] = {}
        self._file, self._line = "", 0
        self._paths: dict[_Path, _Path] = {}  # So that equal paths share one object.
        self._location: _Location = "", 0, None  # Of the latest text.
        self._lines: list[str] = []  # Of a text format.
        self._start = 0  # The index in `_lines` at which this conversation starts.
        self.end: int | None = None  # The number of the line on which the next one starts.
        self._lost: list[str] = []  # Of a text format: the texts whose loss is counted already.

    def open(self, declared: Members | MarkupStripper) -> None:
        """Starts to collect texts. `declared` is the format's `DECLARED`."""
        self.is_open = True
        if callable(declared):
            self._strip_markup = declared
        else:
            self._declared = _compile(declared, {})

    def enter(self, value: object, file: str, line: int) -> None:
        """Collects the texts of a JSON row or document."""
        self._file, self._line = file, line
        self._enter_value(value, self._declared, None)

    def enter_lines(self, text: str) -> None:
        """Collects the whole text of a file that is not JSON."""
        self._lines = text.split("\n" if "\n" in text else "\r")

    def mark_lost(self, value: object) -> None:
        """Stops looking for the texts in a value, whose loss has been counted."""
        for text in exact_matches(texts_in(value), self._entered):
            self._entered.pop(text, None)
            self._repeats.pop(text, None)
        if self._lines:
            self._lost += texts_in(value)

    def _enter_value(self, value: Any, rule: _Rules | Rule, path: _Path) -> None:
        if isinstance(value, dict):
            self._enter_object(value, rule if isinstance(rule, _Rules) else _NO_RULES, path)
        elif isinstance(value, list):
            for element in value:
                self._enter_value(element, rule, path)
        elif isinstance(value, str):
            self._enter_string(value, rule, path)
        elif path and path[1] in TEXT_MEMBERS and type(value) in (int, float) and rule is not LABEL:
            self._enter_text(str(value), path)

    def _enter_string(self, text: str, rule: _Rules | Rule, path: _Path) -> None:
        if not isinstance(rule, _Rules):
            if not _is_label(text.strip()) and not time(text):
                self._enter_text(text, path)
        elif rule.json_text and (inner := _parsed_container(text)) is not None:
            self._enter_value(inner, rule, path)
        elif not (rule.matching and rule.matching.fullmatch(text)):
            self._enter_text(text, path)

    def _enter_object(self, value: dict[str, object], declared: _Rules, path: _Path) -> None:
        while declared.by:
            given = value.get(declared.by)
            case = declared.cases.get(label(given)) or (declared.cases.get("*") if given else None)
            if case is None:
                break
            declared = case
        rules = declared.rules
        for name, member in value.pairs if type(value) is Repeating else value.items():
            rule = rules.get(name)
            if rule is LABEL:
                if type(member) is str and _is_label(member):
                    continue
            elif rule is None:
                if declared.other:
                    name = "*"
                elif " " in name:
                    self._enter_text(name, (path, name))
                rule = declared.other or _NO_RULES
            if rule is _NO_RULES and type(member) is str:
                self._enter_text(member, (path, name))
            elif member and (type(rule) is _Rules or rule is LABEL):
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
        """The kind of loss and the line for each collected text that is not in the entries.

        Only texts from `files` count. It maps each file's name to the prefix for its kinds of loss.
        """
        for file, line, path in self._missing(entries, files):
            yield f"{files[file]}text {_describe(path)}", line
        if self._lines:
            own = range(len(self._lines))[self._start : self.end and self.end - 1]
            finder = TextFinder(entries, (), (self._lines[at] for at in own), self._lost)
            changed = [at for at in own if not finder.has_lines(self._lines[at])]
            texts = self._strip_markup(self._lines, changed)
            for at in dict.fromkeys(at for at, text in texts if not finder.holds(text)):
                yield "text of a line", at + 1

    def next_conversation(self) -> None:
        self._entered, self._repeats, self._paths, self._lost = {}, {}, {}, []
        self._start = self.end - 1 if self.end else self._start

    def _missing(self, entries: Sequence[Entry], files: Container[str]) -> Iterator[_Location]:
        """Each location in `files` of a collected text that is not in the entries."""
        entered, left = self._entered, self._entered.copy()
        for texts in text_batches(entries):
            if not left:
                return
            for text in exact_matches(texts, entered):
                left.pop(text, None)
        sought = {}
        for text, first in left.items():
            if own := [each for each in (first, *self._repeats.get(text, ())) if each[0] in files]:
                sought[text] = own
        if sought:
            finder = TextFinder(entries, entered.keys() - sought.keys(), sought)
            for text, locations in sought.items():
                if not finder.holds(text):
                    yield from locations


def _is_label(text: str) -> bool:
    """Whether a text can be an id, a type or a setting, which `LABEL` exempts."""
    return len(text) <= _LONGEST_LABEL and " " not in text and text.isascii()


def _parsed_container(text: str) -> object:
    """The object or array in a JSON text, or None if the text is something else."""
    try:
        if text == "null":
            return []
        return parsed(text) if text.lstrip()[:1] in ("{", "[") else None
    except Misshapen:
        return None


def _unchanged_lines(lines: Sequence[str], indexes: Sequence[int]) -> Iterable[tuple[int, str]]:
    return ((at, lines[at]) for at in indexes)


def _describe(path: _Path) -> str:
    """A path, for the kind of a loss. A name that could be content, as a file's is, becomes `*`."""
    names = []
    while path:
        path, name = path
        names.append(name if _NAME.fullmatch(name) else "*")
    return f"in `{'.'.join(names[::-1][:_MOST_NAMES])}`" if names else "that is in no object"
