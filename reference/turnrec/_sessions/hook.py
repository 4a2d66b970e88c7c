"""What `turnrec hook` does when an agent runs it. Nothing here may stop or steer the agent.

The agents show nothing of a hook that ends with status 0. So a failure to record is also kept in
the store, as `failures/KEY`, until that log has been recorded. A warning stays there until the user
dismisses it.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._formats import table
from turnrec._render import wording
from turnrec._sessions import folder, store


class _Moment(NamedTuple):
    event: str
    source: str


# The one moment to add context. It stays in the history, so at any other, copies would pile up.
COMPACTED = _Moment("SessionStart", "compact")
_NOT_RECORDED = wording.note(
    "turnrec could not record this session. Tell the user that `turnrec sessions` gives the cause."
)


@dataclass
class Answer:
    output: str = ""  # For the agent to give to its model.
    problems: list[str] = field(default_factory=list)


def answer(payload: bytes) -> Answer:
    """Brings the session's record up to date. Raises nothing: see `problems`."""
    result = Answer()
    try:
        _handle(_event(payload), result)
    except Exception as error:
        result.problems.append(_cause(error))
    return result


def failures() -> Iterator[str]:
    """A line for each log that the hook has failed to record, and for each of its warnings."""
    for path in sorted((folder.root() / "failures").glob("*")):
        with suppress(FileNotFoundError):  # A hook has just succeeded.
            yield f"{path.read_text('utf-8', 'replace')} (to dismiss this, delete {path})"


def _event(payload: bytes) -> Json:
    with suppress(ValueError):
        if isinstance(event := json.loads(payload), dict) and "hook_event_name" in event:
            return event
    raise Error("standard input is not the JSON of an agent's hook event")


def _handle(event: Json, result: Answer) -> None:
    name, log = event["hook_event_name"], event.get("transcript_path")
    # The person's words were not said to a sub-agent.
    compacted = (name, event.get("source")) == COMPACTED and not event.get("agent_id")
    if not isinstance(log, str) or not os.path.isfile(log):
        if name == "Stop" or compacted:  # Otherwise nothing may have been said yet.
            raise Error(f"there is no log to record at {log}" if log else "the session has no log")
        return
    # At other times, an old session that is only being closed must not take the record's tip.
    kept = _recorded(Path(log), result, follow=compacted)
    if compacted and (kept or result.problems):
        try:
            context = _context(Path(log), kept)
        except (Error, OSError) as error:
            context = "" if kept else _NOT_RECORDED
            result.problems += [_cause(error)] * bool(kept)
        if context:
            output = {"hookEventName": name, "additionalContext": context}
            result.output = json.dumps({"hookSpecificOutput": output})


def _recorded(log: Path, result: Answer, follow: bool) -> store.Kept | None:
    kept = None
    # Noted first, since the agent may kill a hook that takes too long.
    _note(log, f"the hook has not finished recording {log}")
    try:
        with suppress(store.NothingSaid):
            kept = store.keep(log, follow=follow)
    except Exception as error:
        result.problems.append(f"{log} was not recorded: {_cause(error)}")
        _note(log, f"the hook could not record {log}: {_cause(error)}")
    else:
        _note(log, None)
    if kept and kept.warnings:
        result.problems += kept.warnings
        _note(kept.path, f"the hook recorded {log}, but {'; '.join(kept.warnings)}")
    return kept


def _note(about: Path, failure: str | None) -> None:
    path = folder.root() / "failures" / hashlib.sha256(os.fsencode(about)).hexdigest()[:16]
    with suppress(OSError):  # Then the store itself fails, and that is reported.
        if failure is None:
            path.unlink()
            return
        for each in (folder.root(), path.parent):
            each.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_text(failure, "utf-8", "backslashreplace")


def _context(log: Path, kept: store.Kept | None) -> str:
    from turnrec._handoff.reminder import reminder_text  # Most events need none of a handoff.

    # A full disk is no reason to lose the person's rules as well.
    found = kept or store.keep(log, follow=True, dry_run=True)
    format = found.outcome.format or ""
    if (hooks := table.FORMATS[format].hooks()) is None:
        raise Error(f"{log} is not the log of an agent that runs hooks")
    if kept:
        return reminder_text(kept.record, format, hooks, kept.path)
    return reminder_text(found.record, format, hooks, None, [_NOT_RECORDED])


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, Error | OSError) else repr(error)
