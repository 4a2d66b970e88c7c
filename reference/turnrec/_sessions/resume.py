"""Hands a session's record to an agent, and gives the commands that start that agent."""

import os
import shlex
import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from turnrec._convert.export import exported
from turnrec._core.errors import UsageError
from turnrec._core.record import Record
from turnrec._core.text import quote
from turnrec._files.keys import PrivateKey
from turnrec._formats import table
from turnrec._handoff.candidates import Candidates
from turnrec._handoff.hand_off import append_handoff
from turnrec._handoff.report import HandoffReport
from turnrec._handoff.target import Target
from turnrec._history.vendor import raw_json
from turnrec._render import Change, Exported
from turnrec._sessions import folder, store
from turnrec._sessions.pins import pins_for


@dataclass(frozen=True)
class Resumed:
    """The last of the `commands` starts the agent. Any before it hand the log over."""

    record: Record
    report: HandoffReport
    changes: Sequence[Change]
    session: str
    log: Path
    commands: list[list[str]]


def resume(
    record: Record,
    path: Path,
    target: Target,
    *,
    pins: Sequence[str] = (),
    key: PrivateKey | None = None,
    dry_run: bool = False,
    to_start: bool = False,
) -> Resumed:
    """Stores a handoff to the target's agent, and writes the log that the agent resumes from.

    `path` is the record's file in the store, which need not exist yet. With `to_start`, the agent
    must be installed. If anything is refused, nothing is written.
    """
    agent = target.format
    candidates = Candidates(record, target, pins=pins_for(record, pins), quote=False, restore=True)
    draft, report = append_handoff(candidates, path, key)
    # The log names the handoff's digest, so it is made from the record as that is stored.
    with nullcontext(draft) if dry_run else store.storing(path, record, draft, key) as handed:
        export = exported(handed, agent, next=None, history=False, recipient=None)
        if any(change.kind == "model" for change in export.changes):
            raise UsageError(f"{agent} cannot be started with {quote(target.recipient['model'])}")
        log, commands = _log_and_commands(export, agent, path)
        if to_start and not shutil.which(program := commands[-1][0]):
            raise UsageError(f"{program} is not on the PATH; install it, or use --no-start")
    if not dry_run:
        rows = export.value if isinstance(export.value, list) else [export.value]
        data = b"".join(raw_json(row).encode() + b"\n" for row in rows)
        store.add_log(data, agent, path, log)
    return Resumed(handed, report, export.changes, export.details["session"], log, commands)


def _log_and_commands(export: Exported, agent: str, record: Path) -> tuple[Path, list[list[str]]]:
    """The path for the exported log, and the commands that start the agent on it."""
    agent_sessions = table.FORMATS[agent].sessions()
    assert agent_sessions is not None
    assert export.saved is not None
    place = agent_sessions.new_log_path(os.getcwd(), export.details["session"])
    ending = "jsonl" if isinstance(export.value, list) else "json"
    log = place or folder.logs() / f"{folder.name_of_record(record)}.{agent}.{ending}"
    commands = list(map(shlex.split, export.saved(str(log)).details["commands"]))
    return log, commands[-1:] if place else commands  # The others would copy the log there.
