"""What the tool calls tell of the work: the plan, the files, the commands and what failed.

No format says what a tool does, so this goes by the names that agents commonly give to their tools
and to those tools' arguments.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import orjson

from turnrec._core.text import printable
from turnrec._core.types import Entry, Json, Part
from turnrec._handoff.cuts import head_of
from turnrec._history.known import known_parts
from turnrec._history.parts import parts_of, seat

Topic = Literal["files changed", "files read", "commands", "errors"]

_PLAN = re.compile(r"(?i)todo|plan(?![a-z])|planmode|task_?tracker")
_PLAN_STEP = re.compile(r"(?i)task_?(create|update)$")
_CHANGES = re.compile(r"(?i)edit|write|patch|create|replace|insert|delete|remove|move|append")
_VIEWS = ("view", "read")
_SEARCHES = re.compile(r"(?i)grep|glob|search|find|list|^ls$")
_FILE_KEY = re.compile(r"(?i)(.*_)?(file_?)?paths?|(.*_)?file(_?name)?s?")
_COMMAND_KEYS = ("command", "cmd", "keystrokes")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_LOOKS = re.compile(r"(cat|find|grep|head|ls|nl|pwd|rg|sed -n|tail|wc)\b(?![^|]*(<<|[^2]>))")
_MOVES_IN = re.compile(r"\Acd \S+ && ")
_EXIT = re.compile(r"(?i)exit(?:ed with)?[ _]code\"?:? ?(-?\d{1,5})\b")
# In characters.
_NAME, _COMMAND, _OUTCOME = 300, 160, 100


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """One line of a briefing's list."""

    topic: Topic
    text: str
    # The places of the turns that it copies from. The first made the call.
    places: tuple[int, ...]


def plans(items: Sequence[Entry]) -> Iterator[int]:
    """The places of the turns that hold the latest plan or to-do list, newest first."""
    seen: set[str] = set()
    for place in reversed(range(len(items))):
        if seat(items[place]) != "assistant":
            continue
        names = set()
        for part in items[place]["parts"]:
            name = part.get("name", "") if part["type"] == "tool_call" else ""
            if name and _PLAN_STEP.search(name):  # Such a list is built up call by call.
                names.add(part["call"])
            elif name and _PLAN.search(name) and len(part["arguments"]) > len("{}"):
                names.add(name)
            elif part["type"] == "text" and _has_open_items(part.get("text", "")):
                names.add("")
        if names - seen:
            seen |= names
            yield place


def _has_open_items(words: str) -> bool:
    # One character is found many times as fast as several.
    unticked = "]" in words and ("- [ ] " in words or "* [ ] " in words)
    return unticked or ("<" in words and "<proposed_plan>" in words)


class Work:
    """Each list has the latest first, and names a file or a command once."""

    def __init__(self, items: Sequence[Entry]) -> None:
        self._items = items
        self._results: dict[str, tuple[int, Part]] = {}
        self._calls: list[tuple[int, Part]] = []
        for place, item in enumerate(items):
            for part in known_parts(parts_of(item)):
                if part["type"] == "tool_call" and "redacted" not in part:
                    self._calls.append((place, part))
                elif part["type"] == "tool_result" and "content" in part and "call" in part:
                    self._results[part["call"]] = place, part
        self._calls.reverse()

    def files(self) -> tuple[list[Line], list[Line]]:
        """Those that were changed, and those that were only read."""
        changed: dict[str, int] = {}
        read: dict[str, int] = {}
        for place, call in self._calls:
            if _SEARCHES.search(call["name"]) and not _CHANGES.search(call["name"]):
                continue
            if call["call"] in self._results and self._results[call["call"]][1].get("error"):
                continue
            arguments = _arguments(call)
            patched = _patched(arguments) if "*** " in call["arguments"] else []
            changes = _CHANGES.search(call["name"]) and arguments.get("command") not in _VIEWS
            for name in patched or _files(arguments):
                (changed if patched or changes else read).setdefault(name, place)
        return (
            [self._line("files changed", p, _quoted(n, _NAME)) for n, p in changed.items()],
            [
                self._line("files read", p, _quoted(n, _NAME))
                for n, p in read.items()
                if n not in changed
            ],
        )

    def commands(self) -> Iterator[Line]:
        """Those that only look at files come after all the others."""
        seen: set[str] = set()
        for looking in (False, True):
            for place, call in self._calls:
                command = _command(call)
                if command and command not in seen and bool(_LOOKS.match(command)) == looking:
                    seen.add(command)
                    yield self._with_outcome("commands", place, call, _quoted(command, _COMMAND))

    def errors(self) -> Iterator[Line]:
        """The calls that failed, other than commands."""
        seen: set[str] = set()
        for place, call in self._calls:
            result = self._results.get(call["call"])
            if result and result[1].get("error") and not _command(call):
                what = " ".join([call["name"], *_files(_arguments(call))[:1]])
                if what not in seen:
                    seen.add(what)
                    yield self._with_outcome("errors", place, call, _quoted(what, _COMMAND))

    def _with_outcome(self, topic: Topic, place: int, call: Part, what: str) -> Line:
        if call["call"] not in self._results:
            return self._line(topic, place, f"{what} has no result")
        answer, result = self._results[call["call"]]
        output = "\n".join(each.get("text", "") for each in result["content"]).strip()
        status = _EXIT.search(output[:400]) or _EXIT.search(output[-100:])
        failed = result.get("error") or (status and int(status[1]))
        printed = f"\n{output}\n".rpartition("\nOutput:\n")[2]  # A header may stand before it.
        lines = [line.strip() for line in printed.rsplit("\n", 20)[-20:] if re.search(r"\w", line)]
        lines = [line for line in lines if not _EXIT.search(line)]
        # A tool's own error opens with its cause, and a command's output ends on its verdict.
        said = output.split("\n")[0] if topic == "errors" else "".join(lines[-1:])
        outcome = " failed" * bool(failed) + f": {_quoted(said, _OUTCOME)}" * bool(said)
        return self._line(topic, place, what + outcome, answer)

    def _line(self, topic: Topic, place: int, text: str, *others: int) -> Line:
        return Line(topic, f"{self._items[place]['id']} {text}", (place, *others))


def files_of(call: Part) -> list[str]:
    """The files that a call names."""
    arguments = _arguments(call)
    return _patched(arguments) or _files(arguments)


def _arguments(call: Part) -> Json:
    try:
        value = orjson.loads(call["arguments"])
    except ValueError:
        value = None
    return value if isinstance(value, dict) else {"input": call["arguments"]}


def _texts(value: object) -> list[str]:
    return [each for each in (value if type(value) is list else [value]) if type(each) is str]


def _patched(arguments: Json) -> list[str]:
    texts = (text for value in arguments.values() for text in _texts(value))
    return [name.strip() for text in texts for name in _PATCHED.findall(text)]


def _files(arguments: Json) -> list[str]:
    values = (value for key, value in arguments.items() if _FILE_KEY.fullmatch(key))
    return [name.strip() for value in values for name in _texts(value) if name.strip()]


def _command(call: Part) -> str:
    if not any(f'"{key}"' in call["arguments"] for key in _COMMAND_KEYS):
        return ""
    arguments = _arguments(call)
    if _patched(arguments) or (_files(arguments) and _CHANGES.search(call["name"])):
        return ""  # An editor's `command` says what to do to the file.
    words = next((_texts(arguments[key]) for key in _COMMAND_KEYS if key in arguments), [])
    in_shell = len(words) == 3 and words[1] in ("-c", "-lc")
    return _MOVES_IN.sub("", words[2] if in_shell else " ".join(words)).strip()


def _quoted(text: str, limit: int) -> str:
    short = text if len(text) <= limit + 60 else head_of(text, limit) + "..."
    line = json.dumps(short, ensure_ascii=False)
    return line if printable(line) == line else json.dumps(short)
