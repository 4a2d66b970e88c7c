"""Puts `turnrec hook` into an agent's settings, and takes it out."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._files.write import created
from turnrec._formats import table
from turnrec._sessions.hook import AFTER_COMPACTION, START_EVENT
from turnrec._sessions.json_text import JsonPath, with_added, with_removed, with_replaced
from turnrec._shell import command_line, turnrec_command
from turnrec._traits.format import HookPosition, Hooks

_RUNS_THE_HOOK = re.compile(r"""(?:.*[\s/\\])?turnrec(?:\.exe)?['"]? hook""")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


@dataclass(frozen=True)
class SettingsChange:
    """The text of a settings file before and after a change. `old` is empty if there is no file."""

    path: Path
    old: str
    new: str
    advice: str = ""

    def diff(self) -> Iterator[str]:
        """The turnrec hooks that are removed and added. No other line, since it may hold a key."""
        old, new = Counter(_listed(self.old)), Counter(_listed(self.new))
        yield from (f"- {hook}" for hook in (old - new).elements())
        yield from (f"+ {hook}" for hook in (new - old).elements())

    def apply(self) -> None:
        if self.new != self.old:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with created(self.path, force=True) as file:
                file.write(self.new.encode())


def agents() -> dict[str, Hooks]:
    return {name: hooks for name, row in table.FORMATS.items() if (hooks := row.hooks())}


def install_change(hooks: Hooks) -> SettingsChange:
    """The change that adds turnrec's hooks to an agent's settings.

    Of a hook that is there already, only the command is updated. The user may have changed the
    rest, and an agent may trust the hooks around it by their positions.
    """
    path, command = hooks.settings(), _command()
    old = _read(path)
    text = old if old.strip() else "{}\n"
    for position, found in _own_hooks(text):
        if found != command:
            text = with_replaced(text, [*_json_path(position), "command"], command)
    for event, members in hooks.events.items():
        if any(position[0] == event for position, _ in _own_hooks(text)):
            continue
        group: Json = {"matcher": AFTER_COMPACTION} if event == START_EVENT else {}
        group["hooks"] = [{"type": "command", "command": command, **members}]
        if "hooks" not in _parsed(text):
            text = with_added(text, [], {}, "hooks")
        if event not in _parsed(text)["hooks"]:
            text = with_added(text, ["hooks"], [], event)
        text = with_added(text, ["hooks", event], group)
    reason = hooks.why_off(_parsed(text), list(dict(_own_hooks(text))))
    return SettingsChange(path, old, text, reason or hooks.advice)


def uninstall_change(hooks: Hooks) -> SettingsChange:
    old = _read(path := hooks.settings())
    return SettingsChange(path, old, _without_own_hooks(old))


def installed(hooks: Hooks) -> tuple[Json, dict[HookPosition, str]]:
    """An agent's settings, and the command of each of turnrec's hooks in them."""
    text = _read(hooks.settings())
    return _parsed(text), dict(_own_hooks(text))


def shown_command(command: str) -> str:
    """An unusual command is not shown, since it may set a key."""
    return command if command == _command() else "... turnrec hook"


def _read(path: Path) -> str:
    """Raises Error for settings whose hooks are not as the agents read them."""
    try:
        text = path.read_bytes().decode()
        settings = _parsed(text)
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise _damaged(f"{path}: it is not UTF-8") from None
    except json.JSONDecodeError as error:
        raise _damaged(f"{path}:{error.lineno}: it is not JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise _damaged(f"{path}: it holds a value that is too large or too deep") from None
    if not isinstance(settings, dict):
        raise _damaged(f"{path}: it is not a JSON object")
    if not isinstance(events := settings.get("hooks", {}), dict):
        raise _damaged(f"{path}: hooks is not an object")
    for event, groups in events.items():
        if not isinstance(groups, list):
            raise _damaged(f"{path}: hooks.{event} is not an array")
    return text


def _damaged(problem: str) -> Error:
    return Error(f"{problem}; the file is unchanged, so mend it and try again")


def _parsed(text: str) -> Any:
    return json.loads(text.removeprefix("\ufeff")) if text.strip() else {}


def _own_hooks(text: str) -> Iterator[tuple[HookPosition, str]]:
    """The position and command of each of turnrec's hooks in the text of a settings file."""
    for event, groups in _parsed(text).get("hooks", {}).items():
        for number, group in enumerate(groups):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            if not isinstance(handlers, list):
                continue
            for index, handler in enumerate(handlers):
                command = handler.get("command") if isinstance(handler, dict) else None
                if isinstance(command, str) and _is_own(command):
                    yield (event, number, index), command


def _is_own(command: str) -> bool:
    """Whether it is `turnrec hook`, wherever that is. A longer line of shell is the user's own."""
    is_alone = not re.search("[;&|]", _QUOTED.sub("", command))
    return is_alone and bool(_RUNS_THE_HOOK.fullmatch(command))


def _listed(text: str) -> Iterator[str]:
    for (event, _, _), command in _own_hooks(text):
        yield f"{event}: {shown_command(command)}"


def _json_path(position: HookPosition) -> JsonPath:
    event, group, index = position
    return "hooks", event, group, "hooks", index


def _command() -> str:
    return command_line([*turnrec_command(), "hook"])


def _without_own_hooks(text: str) -> str:
    """Removes turnrec's hooks, and any group, event or `hooks` object that this leaves empty."""
    while position := next((position for position, _ in _own_hooks(text)), None):
        # Go up from the hook for as long as it is the only thing in its array or object.
        (event, number, _), json_path = position, _json_path(position)
        events = _parsed(text)["hooks"]
        if len(events[event][number]["hooks"]) == 1:
            json_path = ("hooks", event, number)
            if len(events[event]) == 1:
                json_path = ("hooks", event) if len(events) > 1 else ("hooks",)
        text = with_removed(text, json_path)
    return text
