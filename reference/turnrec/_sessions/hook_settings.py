"""Puts `turnrec hook` into an agent's settings, and takes it out."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._files.write import created
from turnrec._formats import table
from turnrec._handoff.briefing import program
from turnrec._sessions.hook import COMPACTED
from turnrec._sessions.json_text import Route, with_added, with_removed, with_replaced
from turnrec._traits.hooks import Hooks

# Wherever turnrec was installed at the time. A longer line of shell is the person's own.
_OURS = re.compile(r"""(?:[^;&|]*[\s/\\])?turnrec(?:\.exe)?['"]? hook""")


@dataclass(frozen=True)
class Change:
    """To a settings file. `old` is empty if there is no file."""

    path: Path
    old: str
    new: str
    advice: str = ""

    def diff(self) -> Iterator[str]:
        """Our own hooks that go and that come, and nothing else: settings often hold keys."""
        old, new = Counter(_listed(self.old)), Counter(_listed(self.new))
        yield from (f"- {hook}" for hook in (old - new).elements())
        yield from (f"+ {hook}" for hook in (new - old).elements())

    def make(self) -> None:
        if self.new != self.old:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with created(self.path, force=True) as file:
                file.write(self.new.encode())


def agents() -> dict[str, Hooks]:
    return {name: hooks for name, row in table.FORMATS.items() if (hooks := row.hooks())}


def installing(hooks: Hooks) -> Change:
    """A handler that is there already gets only the command: the person may have changed the
    rest, and an agent may trust the hooks around it by their positions.
    """
    path, command = hooks.settings(), _command()
    old = _read(path)
    text = old if old.strip() else "{}\n"
    for route, found in _ours(text):
        if found != command:
            text = with_replaced(text, [*route, "command"], command)
    for event, members in hooks.events.items():
        if any(route[1] == event for route, _ in _ours(text)):
            continue
        group: Json = {"matcher": COMPACTED.source} if event == COMPACTED.event else {}
        group["hooks"] = [{"type": "command", "command": command, **members}]
        if "hooks" not in _parsed(text):
            text = with_added(text, [], {}, "hooks")
        if event not in _parsed(text)["hooks"]:
            text = with_added(text, ["hooks"], [], event)
        text = with_added(text, ["hooks", event], group)
    return Change(path, old, text, hooks.advice(_parsed(text)))


def uninstalling(hooks: Hooks) -> Change:
    old = _read(path := hooks.settings())
    return Change(path, old, _without_ours(old))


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


def _ours(text: str) -> Iterator[tuple[Route, str]]:
    for event, groups in _parsed(text).get("hooks", {}).items():
        for number, group in enumerate(groups):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            for at, handler in enumerate(handlers if isinstance(handlers, list) else ()):
                command = handler.get("command") if isinstance(handler, dict) else None
                if isinstance(command, str) and _OURS.fullmatch(command):
                    yield ("hooks", event, number, "hooks", at), command


def _listed(text: str) -> Iterator[str]:
    """Each of our hooks, by its event. Its command may start with the person's own variables."""
    for route, command in _ours(text):
        shown = command if command == _command() else "... turnrec hook"
        yield f"{route[1]}: {shown}"


def _command() -> str:
    return shlex.join([*program(), "hook"])


def _without_ours(text: str) -> str:
    """A group, an event or `hooks` itself goes too, if ours was all that it held."""
    while route := next((route for route, _ in _ours(text)), None):
        events = _parsed(text)["hooks"]
        groups = events[route[1]]
        holders = ((5, groups[route[2]]["hooks"]), (3, groups), (2, events))
        length = next((length for length, holder in holders if len(holder) > 1), 1)
        text = with_removed(text, route[:length])
    return text
