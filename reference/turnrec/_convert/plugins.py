"""Formats from other packages, which register in the entry-point group `turnrec.formats`.

spec/guides/add-a-format.md says what a plug-in provides. Installed packages are looked at only when
a file or a name is of no built-in format, so a plug-in can neither slow nor break one of those.
"""

import os
import tempfile
import traceback
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from turnrec._core.checker import VERSION, Checker
from turnrec._core.errors import Error, InvalidRecord, UsageError
from turnrec._core.record import entry_json
from turnrec._core.text import printable, quote
from turnrec._core.types import Entry
from turnrec._files.compose import compose, new_header
from turnrec._formats import table
from turnrec._formats.row import Exporter, Format, Importer
from turnrec._render import Change, Exported, Selection

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from turnrec._import import Builder, Original

# What `export --format` takes besides the table's formats.
RECORD_FORMS = ("jsonl", "yaml", "parquet")
_HEAD_BYTES = 1 << 16


class PluginError(Error):
    """A plug-in failed. The message names it and its package."""


@dataclass(frozen=True, kw_only=True)
class Plugin(Format):
    """A format that is its own importer and exporter, and calls the plug-in's functions."""

    entry_point: "EntryPoint"
    refusal: str | None  # Why it may not be used under its name.

    def importer(self) -> Importer:
        return self

    def exporter(self) -> Exporter:
        return self

    def declared(self) -> dict[str, Any]:
        return {}

    def recognises(self, head: bytes) -> bool:
        detect = self._function("detect")
        with self._calling("failed in detect()"):
            return bool(detect(head))

    def split(self, original: "Original") -> Iterator[tuple[int, object]]:
        read = self._function("read")
        original.inferred.clear()  # Detection guessed an encoding, which the plug-in does not use.
        with tempfile.TemporaryFile() as file:
            file.writelines(_blocks(original, quietly=False))
            file.seek(0)
            with self._calling("failed in read()"):
                for number, conversation in enumerate(read(file), 1):
                    if isinstance(conversation, dict):
                        raise Error("it must yield a list of entries for each conversation")
                    yield number, conversation

    def build(self, conversation: object, builder: "Builder") -> None:
        from turnrec._import.losses import Loss

        number, items = cast(tuple[int, Iterable[Any]], conversation)
        entries = []
        with self._calling(f"failed in read(), in conversation {number}"):
            for item in items:
                if isinstance(item, Loss):
                    lines = map(int, item.lines)
                    builder.losses.add(item.kind, *lines, count=int(item.count) or 1)
                elif isinstance(item, dict):
                    entries.append(cast(Entry, item))
                else:
                    raise Error(f"it gave a {type(item).__name__}, and not an entry or a Loss")
        with self._calling(f"gave an invalid entry in conversation {number}"):
            builder.header, *checked = _checked(entries)
        builder.entries = {entry["id"]: entry for entry in checked}
        builder.lines = dict.fromkeys(builder.entries)

    def export(self, selection: Selection) -> Exported:
        write, texts, changes = self._function("write"), [], []
        with self._calling("failed in write()"):
            for item in write(selection.record):
                if isinstance(item, Change):
                    changes.append(item)
                elif isinstance(item, str):
                    texts.append(item)
                else:
                    raise Error(f"it gave a {type(item).__name__}, and not a str or a Change")
            text = "".join(texts)
            text.encode()  # A lone surrogate could not be stored.
        return Exported(text, changes)

    def _function(self, name: str) -> Any:
        if self.refusal:
            raise self._error(self.refusal)
        with self._calling("failed to load"):
            function = getattr(self.entry_point.load(), name, None)
        if not callable(function):
            raise self._error(f"has no function {name}()")
        return function

    @contextmanager
    def _calling(self, failure: str) -> Iterator[None]:
        """Turns whatever the plug-in's code raises into a PluginError."""
        try:
            yield
        except Error as error:
            raise self._error(f"{failure}: {error}") from error
        except (Exception, SystemExit) as error:
            if isinstance(error, SystemExit) and error.code in range(129, 160):
                raise  # This is how the command line ends on a signal.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
            raise self._error(f"{failure}: {type(error).__name__}: {error} (at {place})") from error

    def _error(self, what: str) -> PluginError:
        return PluginError(printable(f"the plug-in {self.name} (package {self.package}) {what}"))


def _checked(entries: list[Entry]) -> list[Entry]:
    """The entries of a valid record without digests. A missing header, id or parent is added."""
    has_header = bool(entries) and entries[0].get("type") == "header"
    header = new_header()
    if has_header:
        header.update(entries[0])
    header["turnrec"] = VERSION
    header.pop("digest", None)
    checker, checked = Checker(), list[Entry]()
    for number, entry in enumerate([header, *entries[has_header:]], int(has_header)):
        line = len(checked) + 1
        try:
            raw = compose(checker, entry, line) if checked else entry_json(entry, line)
            checked.append(checker.add(raw, line))
        except InvalidRecord as error:
            first = error.problems[0]
            where = f"entry {number} {first.pointer}".strip()
            raise Error(f"{where}: {first.message} [{first.code}]") from None
    return checked


def _blocks(original: "Original", quietly: bool) -> Iterator[bytes]:
    """The file's bytes, decompressed. Text in an encoding that the user named becomes UTF-8."""
    if original.encoding:
        with closing(original.chunks(quietly=quietly)) as chunks:
            yield from (chunk.encode(errors="surrogatepass") for chunk in chunks)
    else:
        yield from original.blocks(quietly)


def head_of(original: "Original") -> bytes:
    head = b""
    for block in _blocks(original, quietly=True):
        if len(head := head + block) >= _HEAD_BYTES:
            break
    return head[:_HEAD_BYTES]


@cache
def installed() -> list[Plugin]:
    """The plug-ins, by name. None of them is loaded yet."""
    from importlib.metadata import entry_points

    points = sorted(entry_points(group="turnrec.formats"), key=lambda each: each.name)
    uses = Counter(each.name for each in points)
    plugins = []
    for point in points:
        refusal = None
        if point.name.lower() in (*table.FORMATS, *RECORD_FORMS):
            refusal = "is not used, since a built-in format has that name"
        elif uses[point.name] > 1:
            others = (_package(p) for p in points if p.name == point.name and p is not point)
            refusal = f"is not used, since {' and '.join(others)} has a plug-in of that name too"
        what = f"a conversation in the format {point.name}"
        plugins.append(
            Plugin(_package(point), point.name, what, entry_point=point, refusal=refusal)
        )
    return plugins


def _package(point: "EntryPoint") -> str:
    return point.dist.name if point.dist else point.module


def recognising(original: "Original") -> tuple[list[Plugin], list[str]]:
    """The plug-ins that recognise a file, and the errors of those that could not be asked."""
    found, errors = [], []
    head = head_of(original) if installed() else b""
    for plugin in installed():
        try:
            if plugin.recognises(head):
                found.append(plugin)
        except PluginError as error:
            errors.append(str(error))
    return found, errors


def named(name: str, *, exporting: bool = False) -> Format:
    """The built-in format or plug-in of this name. Raises UsageError if there is none."""
    rows = {name: row for name, row in table.FORMATS.items() if row.exported or not exporting}
    if name not in rows:
        rows |= {p.name: p for p in installed() if p.name not in table.FORMATS}
    if name not in rows:
        role = "exporter" if exporting else "importer"
        raise UsageError(f"there is no {role} for {quote(name)}; choose from {', '.join(rows)}")
    return rows[name]
