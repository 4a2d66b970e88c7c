"""What `turnrec hook` does when an agent runs it. Nothing here may stop or steer the agent.

The agents show nothing of a hook that ends with status 0. So a failure to record is also kept in
the store, as `failures/KEY`, until that log has been recorded. A warning stays there until the user
dismisses it.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from turnrec._convert.detect import UnsupportedFormat, detect
from turnrec._core.errors import Error
from turnrec._core.types import Json
from turnrec._files.write import hidden_folder, write
from turnrec._formats import table
from turnrec._import.sources import originals
from turnrec._render import wording
from turnrec._sessions import folder, store

# The only event at which context is added. It stays in the history, so copies would pile up.
START_EVENT, AFTER_COMPACTION = "SessionStart", "compact"
TRIAL_EVENT = "TurnrecTrial"  # `hook status` sends this one.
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
    if name == TRIAL_EVENT:
        result.output = _trial(Path(event["sample_path"]))
        return
    # Cursor runs the hooks in Claude Code's settings too, and turnrec does not read its logs.
    if "cursor_version" in event:
        return
    compacted = name == START_EVENT and event.get("source") == AFTER_COMPACTION
    if event.get("agent_id"):  # The user's messages were not addressed to a sub-agent.
        compacted = False
    if not isinstance(log, str) or not os.path.isfile(log):
        if name == "Stop" or compacted:  # At other events the session may be empty.
            raise Error(f"there is no log to record at {log}" if log else "the session has no log")
        return
    # At other times, an old session that is only being closed must not take the record's tip.
    updated = _update_record(Path(log), result, follow=compacted)
    shown = _note_unread_rows(updated, result) if updated else {}
    result.output = json.dumps(shown) if shown else ""
    if compacted and (updated or result.problems):
        try:
            context = _reminder(Path(log), updated)
        except (Error, OSError) as error:
            if updated:
                result.problems.append(_cause(error))
                return
            context = _NOT_RECORDED
        if context:
            output = {"hookEventName": name, "additionalContext": context}
            result.output = json.dumps({**shown, "hookSpecificOutput": output})


def _update_record(log: Path, result: Answer, follow: bool) -> store.UpdatedRecord | None:
    """Updates the record of a log, and adds any problems to `result`."""
    updated = None
    # Noted first, since the agent may kill a hook that takes too long.
    _store_failure(log, f"the hook has not finished recording {log}")
    try:
        with suppress(store.EmptySession):
            updated = store.update(log, follow=follow)
    except Exception as error:
        result.problems.append(f"{log} was not recorded: {_cause(error)}")
        failure = f"the hook could not record {log}: {_cause(error)}"
        _store_failure(log, None if _is_unsupported(log) else failure)
    else:
        _store_failure(log, None)
    if updated and updated.warnings:
        result.problems += updated.warnings
        _store_failure(updated.path, f"the hook recorded {log}, but {'; '.join(updated.warnings)}")
    return updated


def _is_unsupported(log: Path) -> bool:
    """Whether it is the log of another agent that runs this hook, which is no failure."""
    try:
        with originals(log, table.layouts()) as (files, _):
            detect(next(files))
    except Exception as error:
        return isinstance(error, UnsupportedFormat)
    return False


def _trial(log: Path) -> str:
    """Does all that follows a compaction, but writes the record aside and then deletes it."""
    found = store.update(log, dry_run=True)
    with folder.locked(), hidden_folder(str(folder.root()), str(folder.root())) as aside:
        write(found.record, Path(aside, found.path.name))
    return json.dumps(_reminder(log, found))


def _note_unread_rows(updated: store.UpdatedRecord, result: Answer) -> Json:
    """Keeps one warning for each kind of unread row. Returns the output that shows the new ones."""
    new = []
    for kind, warning in updated.unread().items():
        result.problems.append(warning)
        if not folder.failure_path(about := f"{updated.outcome.format}: {kind}").exists():
            _store_failure(about, warning)
            new.append(warning)
    return {"systemMessage": "\n".join(new)} if new else {}


def _store_failure(about: Path | str, failure: str | None) -> None:
    """Stores a failure under the path or the name of what it concerns. None clears it."""
    path = folder.failure_path(about)
    with suppress(OSError):  # Then the store itself fails, and that is reported.
        if failure is None:
            path.unlink()
            return
        for each in (folder.root(), path.parent):
            each.mkdir(0o700, parents=True, exist_ok=True)
        path.touch(0o600)
        path.write_text(failure, "utf-8", "backslashreplace")


def _reminder(log: Path, updated: store.UpdatedRecord | None) -> str:
    """The text for the model after a compaction: the user's earlier messages."""
    from turnrec._handoff.reminder import reminder_text  # Most events never need this import.

    # A full disk is no reason to lose the user's rules as well.
    found = updated or store.update(log, follow=True, dry_run=True)
    format = found.outcome.format or ""
    if (hooks := table.FORMATS[format].hooks()) is None:
        raise Error(f"{log} is not the log of an agent that runs hooks")
    if updated:
        return reminder_text(updated.record, format, hooks, updated.path)
    return reminder_text(found.record, format, hooks, None, [_NOT_RECORDED])


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, Error | OSError) else repr(error)
