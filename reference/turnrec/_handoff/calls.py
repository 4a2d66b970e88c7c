"""Reads what a tool call did: its plan, its files, its command, and whether it failed.

No format says what a tool does, so this goes by the names that agents commonly give to their tools
and to those tools' arguments.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson

from turnrec._core.types import Entry, Json, Part
from turnrec._history.part_text import part_text
from turnrec._history.parts import seat

_PLAN_TOOL = re.compile(r"(?i)todo|plan(?![a-z])|planmode|task_?tracker")
_PLAN_STEP_TOOL = re.compile(r"(?i)task_?(create|update)$")
_EDIT_TOOL = re.compile(r"(?i)edit|write|patch|create|replace|insert|delete|remove|move|append")
_READ_COMMANDS = ("view", "read")
_SEARCH_TOOL = re.compile(r"(?i)grep|glob|search|find|list|^ls$")
_FILE_KEY = re.compile(r"(?i)(.*_)?(file_?)?paths?|(.*_)?file(_?name)?s?")
_COMMAND_KEYS = ("command", "cmd", "keystrokes")
_FOLDER_KEYS = ("workdir", "cwd", "working_directory", "directory", "dir_path")
_PATCH_HEADER = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)", re.MULTILINE)
_READ_ONLY_COMMAND = re.compile(
    r"(cat|find|grep|head|ls|nl|pwd|rg|sed -n|tail|wc)\b(?![^|]*(<<|[^2]>))"
)
_CD_PREFIX = re.compile(r"""cd ("[^"]*"|'[^']*'|\S+) && """)
_QUOTED_TEXT = re.compile(r"""(?s)(?<!-c )(?<!-lc )("(?:[^"\\]|\\.)*"|'[^']*')|<<.*""")
_SEPARATOR = re.compile(r"""&&|\|\|?|[;\n"']| \d?[<>]\S*(?: /\S+)?""")
_NO_CHECK = re.compile(r"(cd|cp|echo|git(?! commit)|mkdir|mv|rm|sed|test|touch|\[)(\s|$)")
# A commit counts, since its hooks run checks.
_CHECK = re.compile(
    r"\b(\w*tests?|\w*check|\w*lint|build|compile|make|verify|validate|fmt|format|commit|ci|tsc"
    r"|tsgo|mypy|pyright|ruff|flake8|black|vet|clippy|jest|rspec|rubocop|tox|nox|credo|dialyzer"
    r"|biome|prettier|phpstan|phpunit|gradlew?|mvn)\b"
)
_EXIT_STATUS = re.compile(r"(?i)exit(?:ed with)?[ _](?:code|status)\"?:? ?(-?\d{1,5})\b")
_PATCH_FAILURE = "apply_patch verification failed"  # Codex gives it no status and no flag.
_SUCCESS_LINE = re.compile(r"(?<![\d.])[1-9]\d* pass")
_FAILURE_LINE = re.compile(
    r"(?<![\d.])[1-9]\d* (?:failed|failing|failures?|errors?)\b|^\W*FAIL|^(?:error|Traceback)\b"
    r"|: error\b|^npm (?:error|ERR!)|^\w*Error:|^\*\* \(",
    re.MULTILINE,
)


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


def files_of(call: Part) -> list[str]:
    """The files that a call names."""
    arguments = _arguments(call)
    return _patched_files(arguments) or _file_arguments(arguments)


def files_used(call: Part) -> tuple[list[str], bool]:
    """The files that a call reads or changes, and whether it changes them. A search has none."""
    is_edit = bool(_EDIT_TOOL.search(call["name"]))
    if _SEARCH_TOOL.search(call["name"]) and not is_edit:
        return [], False
    arguments = _arguments(call)
    if "*** " in call["arguments"] and (patched := _patched_files(arguments)):
        return patched, True
    return _file_arguments(arguments), is_edit and arguments.get("command") not in _READ_COMMANDS


class Command(NamedTuple):
    """A shell command, without a leading `cd`. `folder` is empty if the call names none."""

    text: str
    folder: str

    @property
    def only_reads(self) -> bool:
        return bool(_READ_ONLY_COMMAND.match(self.text))

    @property
    def check(self) -> "Command | None":
        """The step of the command that runs tests, a linter or a build, without any pipes."""
        for step in map(str.strip, _SEPARATOR.split(_QUOTED_TEXT.sub("", self.text))):
            if _CHECK.search(step) and not (
                _NO_CHECK.match(step) or _READ_ONLY_COMMAND.match(step)
            ):
                is_commit = step.startswith("git commit")
                return self._replace(text="git commit" if is_commit else step)
        return None


def command_of(call: Part) -> Command | None:
    if not any(f'"{key}"' in call["arguments"] for key in _COMMAND_KEYS):
        return None
    arguments = _arguments(call)
    is_edit = _file_arguments(arguments) and _EDIT_TOOL.search(call["name"])
    if is_edit or _patched_files(arguments):
        return None  # An editor's `command` says what to do to the file.
    argv = next((_strings(arguments[key]) for key in _COMMAND_KEYS if key in arguments), [])
    in_shell = len(argv) == 3 and argv[1] in ("-c", "-lc")
    text = argv[2] if in_shell else " ".join(argv)
    folder = next((each for key in _FOLDER_KEYS for each in _strings(arguments.get(key))), "")
    if not folder and (cd := _CD_PREFIX.match(text)):
        text, folder = text[cd.end() :], cd[1].strip("\"'")
    return Command(text.strip(), folder) if text.strip() else None


def outcome_of(result: Part, command: Command | None) -> tuple[bool, str]:
    """Whether a call failed, and the line of its result that tells most."""
    output = part_text(result).strip()
    status = _EXIT_STATUS.search(output[:400]) or _EXIT_STATUS.search(output[-100:])
    failed = bool(result.get("error") or (status and int(status[1])))
    failed |= output.startswith(_PATCH_FAILURE)
    if command is None:
        return failed, output.partition("\n")[0]  # A tool's error starts with its cause.
    printed = f"\n{output}\n".rpartition("\nOutput:\n")[2]  # A header may stand before it.
    # A pipe, as into `tail`, hides a check's exit status.
    if failure := (failed or command.check) and _FAILURE_LINE.search(printed):
        return True, _line_at(printed, failure.end())
    if success := command.check and not failed and _SUCCESS_LINE.search(printed):
        return False, _line_at(printed, success.end())
    lines = [line.strip() for line in printed.rsplit("\n", 20)[-20:] if re.search(r"\w", line)]
    return failed, next((line for line in reversed(lines) if not _EXIT_STATUS.search(line)), "")


def _line_at(text: str, offset: int) -> str:
    start = text.rfind("\n", 0, offset) + 1
    return text[start : text.find("\n", start)].strip()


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
