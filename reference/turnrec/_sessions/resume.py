"""The steps of `turnrec resume`: find the record, hand it off to an agent, and start that agent."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from turnrec._convert.export import exported
from turnrec._core.errors import Error, UsageError
from turnrec._core.record import Record
from turnrec._core.text import quote
from turnrec._edit.torn import read_whole_lines, set_torn_line_aside
from turnrec._files.endings import is_record_name
from turnrec._files.keys import PrivateKey
from turnrec._files.read import read
from turnrec._formats import table
from turnrec._handoff.candidates import Candidates
from turnrec._handoff.hand_off import append_handoff
from turnrec._handoff.report import HandoffReport
from turnrec._handoff.target import Target
from turnrec._history.vendor import raw_json
from turnrec._render import Change, Exported
from turnrec._sessions import folder, store
from turnrec._sessions.conversations import Conversation, Session, Warn
from turnrec._sessions.find import Finder, described, left_behind
from turnrec._sessions.pins import pins_for
from turnrec._shell import Command, command_line, find_program, popen_arguments


@dataclass(frozen=True)
class Source:
    """The record to resume from."""

    path: Path  # Its file in the store, which need not exist yet.
    record: Record
    updated: store.UpdatedRecord | None = None  # Set if it comes from a log.
    session: Session | None = None  # Set if it was looked up, and no file was named.
    first_message: str = ""  # Of that session's conversation.


def find_source(named: str | None, dry_run: bool, warn: Warn) -> Source:
    """`named` is a log, a record, or the start of a session's id. None is the newest session."""
    if named is not None and is_record_name(named):
        return _from_record(named, dry_run, warn)
    if named is not None and (os.path.exists(named) or os.sep in named):
        updated = store.update(named, follow=True, dry_run=dry_run)
        if found := Finder(lambda _: None).with_log(named):
            _warn_of_other_sessions(*found, warn)
        return Source(updated.path, updated.record, updated)
    finder = Finder(warn)
    if named is None:
        conversation, message = finder.newest()
        session = conversation.newest
    else:
        conversation, session = finder.with_id(named)
        message = finder.reader.first_message(conversation) or ""
    _warn_of_other_sessions(conversation, session, warn)
    if conversation.folder and not finder.project.has_in_this_worktree(conversation.folder):
        # The folder comes from a log, so no program is started in it unless the user goes there.
        warn(
            f"this session was held in {conversation.folder}, but the agent starts here;"
            " to work on that folder's files, run the command in it"
        )
    if session.is_record:
        source = _from_record(str(session.path), dry_run, warn)
    else:
        updated = store.update(session.log(), session.agent, follow=True, dry_run=dry_run)
        source = Source(updated.path, updated.record, updated)
    return replace(source, session=session, first_message=message)


def _from_record(name: str, dry_run: bool, warn: Warn) -> Source:
    if (path := folder.stored_record(name)) is None:
        return Source(store.new_path(), read(name))
    if not dry_run and (torn := set_torn_line_aside(path)):
        warn(torn)
    return Source(path, read_whole_lines(path))


def _warn_of_other_sessions(conversation: Conversation, session: Session, warn: Warn) -> None:
    for other in left_behind(conversation, session):
        warn(f"the conversation also went on in {described(other)}, which is left out")


@dataclass(frozen=True)
class Resumed:
    """The last of the `commands` starts the agent. Any before it hand the log over."""

    record: Record
    report: HandoffReport
    changes: Sequence[Change]
    session: str
    log: Path
    commands: Sequence[Command]


def resume(
    source: Source,
    target: Target,
    *,
    pins: Sequence[str] = (),
    key: PrivateKey | None = None,
    arguments: Sequence[str] = (),
    dry_run: bool = False,
    require_installed: bool = False,
) -> Resumed:
    """Stores a handoff to the target's agent, and writes the log that the agent resumes from.

    `arguments` are passed to the agent. If anything is refused, nothing is written.
    """
    agent, record, path = target.format, source.record, source.path
    candidates = Candidates(record, target, pins=pins_for(record, pins), quote=False, restore=True)
    draft, report = append_handoff(candidates, path, key)
    # The log names the handoff's digest, so it is made from the record as that is stored.
    with nullcontext(draft) if dry_run else store.storing(path, record, draft, key) as handed:
        export = exported(
            handed, agent, next=None, history=False, recipient=None, arguments=arguments
        )
        if any(change.kind == "model" for change in export.changes):
            raise UsageError(f"{agent} cannot be started with {quote(target.recipient['model'])}")
        log, commands = _log_and_commands(export, agent, path)
        if require_installed and not find_program(program := str(commands[-1][0])):
            raise UsageError(f"{program} is not on the PATH; install it, or use --no-start")
    if not dry_run:
        rows = export.value if isinstance(export.value, list) else [export.value]
        data = b"".join(raw_json(row).encode() + b"\n" for row in rows)
        store.add_log(data, agent, path, log)
    return Resumed(handed, report, export.changes, export.details["session"], log, commands)


def _log_and_commands(export: Exported, agent: str, record: Path) -> tuple[Path, Sequence[Command]]:
    """The path for the exported log, and the commands that start the agent on it."""
    agent_sessions = table.FORMATS[agent].sessions()
    assert agent_sessions is not None
    assert export.saved is not None
    place = agent_sessions.new_log_path(os.getcwd(), export.details["session"])
    ending = "jsonl" if isinstance(export.value, list) else "json"
    log = place or folder.logs() / f"{folder.name_of_record(record)}.{agent}.{ending}"
    return log, export.saved(str(log)).commands


def launch(commands: Sequence[Command]) -> NoReturn:
    """Runs each command in turn. The last one replaces this process."""
    last = popen_arguments(commands[-1])
    for command in commands[:-1]:
        done = subprocess.run(
            **popen_arguments(command), stdin=subprocess.DEVNULL, capture_output=True
        )
        if done.returncode:
            output = (done.stdout + done.stderr).decode(errors="replace").strip()[-2000:]
            raise Error(
                f"{command_line(command)} failed with status {done.returncode}\n{output}".strip()
            )
    sys.stdout.flush()
    if sys.platform == "win32":  # There, `exec` would give the terminal back to the shell.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(**last))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(last["args"][0], last["args"])
