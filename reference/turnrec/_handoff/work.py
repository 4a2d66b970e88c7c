"""Makes a briefing's lists from the tool calls: files, failed checks, commands and errors."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import tee
from typing import Literal

from turnrec._core.known import known_parts
from turnrec._core.text import printable
from turnrec._core.types import Entry, Part
from turnrec._handoff.calls import Command, command_of, files_of, files_used, outcome_of
from turnrec._handoff.excerpts import whole_word_prefix
from turnrec._history.parts import parts_of

Topic = Literal[
    "files changed", "failed checks", "checks that ran again", "files read", "commands", "errors"
]

# What the lists have in the place of the folder that most of their paths start with.
ROOT = "{root}"
# In characters.
_MAX_FILE_NAME, _MAX_COMMAND, _MAX_OUTCOME, _SHORTEST_ROOT = 300, 160, 100, 16
_CALLS_FOR_ROOT = 200  # That folder is chosen from this many of the latest calls.
_PATH = re.compile(r"(?:[A-Za-z]:|~)?(?:[/\\][\w.@+-]+)+")


@dataclass(frozen=True, slots=True, eq=False)
class ListLine:
    """One line of a briefing's list."""

    topic: Topic
    text: str
    # The indexes of the turns that it copies from. The first made the call.
    indexes: tuple[int, ...]
    root: str = ""  # The quoted folder that `ROOT` stands for, if the line has that.


class WorkLists:
    """The briefing's lists. Each has the latest call first, and names a file or a command once."""

    def __init__(self, items: Sequence[Entry]) -> None:
        self._items = items
        # Each call and result comes with the index of its turn.
        self._results: dict[str, tuple[int, Part]] = {}
        self._calls: list[tuple[int, Part]] = []
        for index, item in enumerate(items):
            for part in known_parts(parts_of(item)):
                if part["type"] == "tool_call" and "redacted" not in part:
                    self._calls.append((index, part))
                elif part["type"] == "tool_result" and "content" in part and "call" in part:
                    self._results[part["call"]] = index, part
        self._calls.reverse()
        self._commands = {call["call"]: command_of(call) for _, call in self._calls}

    def lists(self) -> dict[Topic, Iterable[ListLine]]:
        """The lines of each topic."""
        changed, read = self._files()
        failed, ran_again = tee(self._failed_checks())
        return {
            "files changed": self._file_lines("files changed", changed),
            "failed checks": (line for line in failed if line.topic == "failed checks"),
            "checks that ran again": (line for line in ran_again if line.topic != "failed checks"),
            "files read": self._file_lines("files read", read),
            "commands": self._command_lines(),
            "errors": self._errors(),
        }

    def _files(self) -> tuple[dict[str, int], dict[str, int]]:
        """The files that were changed, and those only read, each with its last call's index."""
        changed: dict[str, int] = {}
        read: dict[str, int] = {}
        for index, call in self._calls:
            if not self._has_error(call):
                names, changes = files_used(call)
                for name in names:
                    (changed if changes else read).setdefault(name, index)
        return changed, {name: index for name, index in read.items() if name not in changed}

    def _has_error(self, call: Part) -> bool:
        return call["call"] in self._results and self._results[call["call"]][1].get("error", False)

    def _file_lines(self, topic: Topic, files: dict[str, int]) -> Iterator[ListLine]:
        for name, index in files.items():
            yield self._line(topic, self._quoted(name, _MAX_FILE_NAME), index)

    def _failed_checks(self) -> Iterator[ListLine]:
        """The last failure of each check, with the outcome of any later run."""
        later_runs: dict[Command, tuple[int, Part]] = {}
        seen: set[Command] = set()
        for index, call in self._calls:
            command, result = self._commands[call["call"]], self._results.get(call["call"])
            if not (command and result and (check := command.check)) or check in seen:
                continue
            if not outcome_of(result[1], command)[0]:
                later_runs.setdefault(check, (index, call))
                continue
            seen.add(check)
            text = self._described(check) + self._outcome(call)
            if check in later_runs:
                later, again = later_runs[check]
                text += f"; ran again in {self._items[later]['id']}{self._outcome(again)}"
                sources = index, result[0], later, self._results[again["call"]][0]
                yield self._line("checks that ran again", text, *sources)
            else:
                yield self._line("failed checks", text, index, result[0])

    def _command_lines(self) -> Iterator[ListLine]:
        """The shell commands, but for failed checks. Those that only read files come last."""
        seen: set[Command] = set()
        for only_reads in (False, True):
            for index, call in self._calls:
                command = self._commands[call["call"]]
                if command and command not in seen and command.only_reads == only_reads:
                    seen.add(command)
                    result = self._results.get(call["call"])
                    if not (command.check and result and outcome_of(result[1], command)[0]):
                        yield self._call_line("commands", self._described(command), index, call)

    def _errors(self) -> Iterator[ListLine]:
        """The calls that failed, other than commands."""
        seen: set[str] = set()
        for index, call in self._calls:
            if self._has_error(call) and not self._commands[call["call"]]:
                what = " ".join([call["name"], *files_of(call)[:1]])
                if what not in seen:
                    seen.add(what)
                    yield self._call_line("errors", self._quoted(what, _MAX_COMMAND), index, call)

    def _described(self, command: Command) -> str:
        where = f" in {self._quoted(command.folder, _MAX_FILE_NAME)}" if command.folder else ""
        return self._quoted(command.text, _MAX_COMMAND) + where

    def _outcome(self, call: Part) -> str:
        """Says whether a call that has a result failed, and gives one line of that result."""
        failed, line = outcome_of(self._results[call["call"]][1], self._commands[call["call"]])
        outcome = " failed" if failed else ""
        return f"{outcome}: {self._quoted(line, _MAX_OUTCOME)}" if line else outcome

    def _call_line(self, topic: Topic, what: str, index: int, call: Part) -> ListLine:
        if call["call"] not in self._results:
            return self._line(topic, f"{what} has no result", index)
        return self._line(topic, what + self._outcome(call), index, self._results[call["call"]][0])

    def _line(self, topic: Topic, text: str, *indexes: int) -> ListLine:
        root = json.dumps(self._root) if self._root and ROOT in text else ""
        return ListLine(topic, f"{self._items[indexes[0]]['id']} {text}", indexes, root)

    @cached_property
    def _root(self) -> str:
        """The folder whose replacement by `ROOT` saves most. Empty if no long one is repeated."""
        named: set[str] = set()
        for _, call in self._calls[:_CALLS_FOR_ROOT]:
            if ROOT in call["arguments"]:
                return ""
            command = self._commands[call["call"]]
            named.update([" ".join(command)] if command else files_of(call))
        uses: Counter[str] = Counter()
        for path in (path for text in sorted(named) for path in _PATH.findall(text[:1000])):
            uses.update(path[: end.start()] for end in re.finditer(r"[/\\]|$", path))
        repeated = (each for each, n in uses.items() if n > 2 and len(each) >= _SHORTEST_ROOT)
        return max(repeated, key=lambda each: uses[each] ** 2 * len(each), default="")

    def _quoted(self, text: str, limit: int) -> str:
        """The text as a JSON string on one printable line, cut to about `limit` characters."""
        if self._root and self._root in text:
            text = re.sub(rf"(?<![\w.@+/-]){re.escape(self._root)}(?![\w.@+-])", ROOT, text)
        short = text if len(text) <= limit + 60 else whole_word_prefix(text, limit) + "..."
        line = json.dumps(short, ensure_ascii=False)
        return line if printable(line) == line else json.dumps(short)
