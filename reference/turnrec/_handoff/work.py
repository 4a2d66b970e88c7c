"""Finds in the tool calls the latest plan, and the files, commands and errors for a briefing.

No format says what a tool does, so this goes by the names that agents commonly give to their tools
and to those tools' arguments.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import orjson

from turnrec._core.text import printable
from turnrec._core.types import Entry, Json, Part
from turnrec._handoff.cuts import whole_word_prefix
from turnrec._history.known import known_parts
from turnrec._history.part_text import part_text
from turnrec._history.parts import parts_of, seat

Topic = Literal["files changed", "files read", "commands", "errors"]

_PLAN_TOOL = re.compile(r"(?i)todo|plan(?![a-z])|planmode|task_?tracker")
_PLAN_STEP_TOOL = re.compile(r"(?i)task_?(create|update)$")
_EDIT_TOOL = re.compile(r"(?i)edit|write|patch|create|replace|insert|delete|remove|move|append")
_READ_COMMANDS = ("view", "read")
_SEARCH_TOOL = re.compile(r"(?i)grep|glob|search|find|list|^ls$")
_FILE_KEY = re.compile(r"(?i)(.*_)?(file_?)?paths?|(.*_)?file(_?name)?s?")
_COMMAND_KEYS = ("command", "cmd", "keystrokes")
_PATCH_HEADER = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_READ_ONLY_COMMAND = re.compile(
    r"(cat|find|grep|head|ls|nl|pwd|rg|sed -n|tail|wc)\b(?![^|]*(<<|[^2]>))"
)
_CD_PREFIX = re.compile(r"\Acd \S+ && ")
_EXIT_STATUS = re.compile(r"(?i)exit(?:ed with)?[ _]code\"?:? ?(-?\d{1,5})\b")
# In characters.
_MAX_FILE_NAME, _MAX_COMMAND, _MAX_OUTCOME = 300, 160, 100


@dataclass(frozen=True, slots=True, eq=False)
class ListLine:
    """One line of a briefing's list."""

    topic: Topic
    text: str
    # The indexes of the turns that it copies from. The first made the call.
    indexes: tuple[int, ...]


def latest_plans(items: Sequence[Entry]) -> Iterator[int]:
    """The indexes of the turns with the latest plan or to-do list of each tool, newest first."""
    seen: set[str] = set()
    for index in reversed(range(len(items))):
        if seat(items[index]) != "assistant":
            continue
        names = set()  # Of the plans in this turn. A newer plan supersedes one of the same name.
        for part in items[index]["parts"]:
            name = part.get("name", "") if part["type"] == "tool_call" else ""
            if name and _PLAN_STEP_TOOL.search(name):  # Such a list is built up call by call.
                names.add(part["call"])
            elif name and _PLAN_TOOL.search(name) and len(part["arguments"]) > len("{}"):
                names.add(name)
            elif part["type"] == "text" and _has_open_items(part.get("text", "")):
                names.add("")  # A checklist in the text.
        if names - seen:
            seen |= names
            yield index


def _has_open_items(content: str) -> bool:
    return "- [ ] " in content or "* [ ] " in content or "<proposed_plan>" in content


class WorkLists:
    """The briefing's lists. Each has the latest call first, and names a file or a command once."""

    def __init__(self, items: Sequence[Entry]) -> None:
        self._items = items
        self._results: dict[str, tuple[int, Part]] = {}
        self._calls: list[tuple[int, Part]] = []
        for index, item in enumerate(items):
            for part in known_parts(parts_of(item)):
                if part["type"] == "tool_call" and "redacted" not in part:
                    self._calls.append((index, part))
                elif part["type"] == "tool_result" and "content" in part and "call" in part:
                    self._results[part["call"]] = index, part
        self._calls.reverse()

    def lists(self) -> dict[Topic, Iterable[ListLine]]:
        """The lines of each topic."""
        changed, read = self._files()
        return {
            "files changed": changed,
            "files read": read,
            "commands": self._commands(),
            "errors": self._errors(),
        }

    def _files(self) -> tuple[list[ListLine], list[ListLine]]:
        """The files that were changed, and those that were only read. Failed calls do not count."""
        changed: dict[str, int] = {}
        read: dict[str, int] = {}
        for index, call in self._calls:
            if _SEARCH_TOOL.search(call["name"]) and not _EDIT_TOOL.search(call["name"]):
                continue
            if call["call"] in self._results and self._results[call["call"]][1].get("error"):
                continue
            arguments = _arguments(call)
            patched = _patched_files(arguments) if "*** " in call["arguments"] else []
            changes = (
                _EDIT_TOOL.search(call["name"]) and arguments.get("command") not in _READ_COMMANDS
            )
            for name in patched or _file_arguments(arguments):
                (changed if patched or changes else read).setdefault(name, index)
        only_read = {name: index for name, index in read.items() if name not in changed}
        return (
            self._file_lines("files changed", changed),
            self._file_lines("files read", only_read),
        )

    def _file_lines(self, topic: Topic, files: dict[str, int]) -> list[ListLine]:
        return [self._line(topic, i, _quoted(name, _MAX_FILE_NAME)) for name, i in files.items()]

    def _commands(self) -> Iterator[ListLine]:
        """The shell commands. Those that only read files come after all the others."""
        seen: set[str] = set()
        for read_only in (False, True):
            for index, call in self._calls:
                command = _command(call)
                if (
                    command
                    and command not in seen
                    and bool(_READ_ONLY_COMMAND.match(command)) == read_only
                ):
                    seen.add(command)
                    yield self._with_outcome(
                        "commands", index, call, _quoted(command, _MAX_COMMAND)
                    )

    def _errors(self) -> Iterator[ListLine]:
        """The calls that failed, other than commands."""
        seen: set[str] = set()
        for index, call in self._calls:
            result = self._results.get(call["call"])
            if result and result[1].get("error") and not _command(call):
                what = " ".join([call["name"], *_file_arguments(_arguments(call))[:1]])
                if what not in seen:
                    seen.add(what)
                    yield self._with_outcome("errors", index, call, _quoted(what, _MAX_COMMAND))

    def _with_outcome(self, topic: Topic, index: int, call: Part, what: str) -> ListLine:
        """A line that says `what` was called, whether it failed, and one line of its output."""
        if call["call"] not in self._results:
            return self._line(topic, index, f"{what} has no result")
        result_index, result = self._results[call["call"]]
        output = part_text(result).strip()
        status = _EXIT_STATUS.search(output[:400]) or _EXIT_STATUS.search(output[-100:])
        failed = result.get("error") or (status and int(status[1]))
        printed = f"\n{output}\n".rpartition("\nOutput:\n")[2]  # A header may stand before it.
        lines = [line.strip() for line in printed.rsplit("\n", 20)[-20:] if re.search(r"\w", line)]
        lines = [line for line in lines if not _EXIT_STATUS.search(line)]
        # A tool's error starts with its cause, and a command's output ends with its outcome.
        key_line = output.split("\n")[0] if topic == "errors" else "".join(lines[-1:])
        outcome = " failed" if failed else ""
        if key_line:
            outcome += f": {_quoted(key_line, _MAX_OUTCOME)}"
        return self._line(topic, index, what + outcome, result_index)

    def _line(self, topic: Topic, index: int, text: str, *others: int) -> ListLine:
        return ListLine(topic, f"{self._items[index]['id']} {text}", (index, *others))


def files_of(call: Part) -> list[str]:
    """The files that a call names."""
    arguments = _arguments(call)
    return _patched_files(arguments) or _file_arguments(arguments)


def _arguments(call: Part) -> Json:
    try:
        value = orjson.loads(call["arguments"])
    except ValueError:
        value = None
    return value if isinstance(value, dict) else {"input": call["arguments"]}


def _strings(value: object) -> list[str]:
    return [each for each in (value if type(value) is list else [value]) if type(each) is str]


def _patched_files(arguments: Json) -> list[str]:
    """The files named in a patch of the form that Codex's `apply_patch` takes."""
    texts = (text for value in arguments.values() for text in _strings(value))
    return [name.strip() for text in texts for name in _PATCH_HEADER.findall(text)]


def _file_arguments(arguments: Json) -> list[str]:
    values = (value for key, value in arguments.items() if _FILE_KEY.fullmatch(key))
    return [name.strip() for value in values for name in _strings(value) if name.strip()]


def _command(call: Part) -> str:
    """The shell command that the call runs, without a leading `cd`. Empty if it runs none."""
    if not any(f'"{key}"' in call["arguments"] for key in _COMMAND_KEYS):
        return ""
    arguments = _arguments(call)
    if _patched_files(arguments) or (
        _file_arguments(arguments) and _EDIT_TOOL.search(call["name"])
    ):
        return ""  # An editor's `command` says what to do to the file.
    argv = next((_strings(arguments[key]) for key in _COMMAND_KEYS if key in arguments), [])
    in_shell = len(argv) == 3 and argv[1] in ("-c", "-lc")
    return _CD_PREFIX.sub("", argv[2] if in_shell else " ".join(argv)).strip()


def _quoted(text: str, limit: int) -> str:
    """The text as a JSON string on one printable line, cut to about `limit` characters."""
    short = text if len(text) <= limit + 60 else whole_word_prefix(text, limit) + "..."
    line = json.dumps(short, ensure_ascii=False)
    return line if printable(line) == line else json.dumps(short)
