"""Finds out whether the hook is in an agent's settings, and whether its command works."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from turnrec._convert.export import exported
from turnrec._core.errors import Error
from turnrec._core.record import Record
from turnrec._core.types import Entry
from turnrec._files.compose import new_header
from turnrec._history.parts import text
from turnrec._sessions.hook import TRIAL_EVENT
from turnrec._sessions.hook_settings import agents, installed, shown_command
from turnrec._shell import in_shell

_TIMEOUT = 60  # In seconds. The agents wait no longer.


@dataclass(frozen=True)
class HookStatus:
    """The hook works if it has `events` and no `problems`."""

    agent: str
    settings: Path
    events: list[str]
    commands: list[str]
    problems: list[str]


def status(agent: str) -> HookStatus:
    hooks = agents()[agent]
    try:
        settings, found = installed(hooks)
    except Error as error:
        return HookStatus(agent, hooks.settings(), [], [], [str(error)])
    events = list(dict.fromkeys(event for event, _, _ in found))
    commands = list(dict.fromkeys(found.values()))
    problems = [problem for command in commands if (problem := _try(agent, command))]
    if found and (missing := [event for event in hooks.events if event not in events]):
        problems.append(f"It is not set for {' or '.join(missing)}. {_install_again(agent)}")
    if found and (reason := hooks.why_off(settings, list(found))):
        problems.append(reason)
    return HookStatus(agent, hooks.settings(), events, list(map(shown_command, commands)), problems)


def _try(agent: str, command: str) -> str | None:
    """Runs the command on a sample log, as the agent would. Returns what went wrong."""
    words = f"Sample {os.urandom(8).hex()}"
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "sample.jsonl")
        log.write_text(_sample_log(agent, words), "utf-8")
        # Not `transcript_path`, which an earlier version of turnrec would put in the user's store.
        event = json.dumps({"hook_event_name": TRIAL_EVENT, "sample_path": str(log)}).encode()
        try:
            done = subprocess.run(
                in_shell(command), input=event, capture_output=True, timeout=_TIMEOUT
            )
        except subprocess.TimeoutExpired:
            return f"Its command did not finish in {_TIMEOUT} s."
        except OSError as error:
            return f"The shell could not be started: {error}"
    said = " ".join(done.stderr.decode(errors="replace").split())[-300:]
    if done.returncode:
        return f"Its command ended with status {done.returncode} ({said}). {_install_again(agent)}"
    if words.encode() in done.stdout:
        return None
    if said:
        return f"Its command failed: {said.removeprefix('warning: ')}"
    return f"Its command gave no answer, and may be an older turnrec. {_install_again(agent)}"


def _sample_log(agent: str, words: str) -> str:
    turn: Entry = {"type": "turn", "id": "t2", "parent": None, "role": "user"}
    turn |= {"author": {"kind": "human"}, "origin": "supplied", "parts": [text(words)]}
    record = Record([new_header(), turn])
    rows = exported(record, agent, next=None, history=False, recipient=None).value
    return "".join(json.dumps(row) + "\n" for row in rows)


def _install_again(agent: str) -> str:
    return f"Run `turnrec hook install {agent}`."
