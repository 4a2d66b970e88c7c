"""Importing many originals: finding them, and storing a record a conversation.

Records are written to a staging folder and named at the end. Only then is it known which files
another log has taken in, and the names come out the same however the work was shared.
"""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

from turnrec._convert.conversations import Outcome, outcomes_in
from turnrec._convert.detect import NoConversation
from turnrec._core.errors import Error
from turnrec._core.record import line_of
from turnrec._files.write import created, serialise
from turnrec._import.sources import candidates

_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # Windows lets no file have these names.


@dataclass(frozen=True)
class Plan:
    staging: str
    format: str | None
    strict: bool
    yaml: bool
    single: bool  # Whether there is room for one record only.


@dataclass(slots=True)
class Stored:
    """An outcome without its record, which is in a file by now."""

    outcome: Outcome
    status: str  # imported, empty, failed, unreadable, skipped or included
    path: str | None = None
    stem: str = ""
    turns: int = 0
    digest: str | None = None
    os_error: OSError | None = None


def files_in(paths: Iterable[str]) -> list[tuple[str, bool]]:
    """Each file once, and whether it was named itself and not just found in a folder."""

    def fail(error: OSError) -> None:
        raise error

    files: dict[str, tuple[str, bool]] = {}
    for path in paths:
        if not os.path.isdir(path):
            files[os.path.realpath(path) if path != "-" else path] = path, True
            continue
        below = [
            os.path.relpath(os.path.join(folder, name), path).replace(os.sep, "/")
            for folder, _, names in os.walk(path, onerror=fail)
            for name in names
        ]
        for relative in candidates(below):
            if os.path.isfile(file := os.path.normpath(os.path.join(path, relative))):
                files.setdefault(os.path.realpath(file), (file, False))
    return list(files.values())


def stage(
    source: Any, name: str, named: bool, plan: Plan, progress: Callable[[float], None] | None = None
) -> list[Stored]:
    """Imports one file. Whatever is wrong with it is in the result, and is not raised."""
    stored: list[Stored] = []
    records = 0
    try:
        for outcome in outcomes_in(source, name, plan.format, plan.strict, detected=not named):
            stored.append(_store(outcome, plan))
            records += outcome.record is not None
            if progress:
                progress(outcome.done)
            if plan.single and records > 1 and outcome.line:
                break
    except Error as error:
        status = "skipped" if isinstance(error, NoConversation) and not named else "failed"
        stored.append(Stored(Outcome(name, error=str(error)), status))
    except OSError as error:
        error.filename = error.filename or name
        stored.append(Stored(Outcome(name), "unreadable", os_error=error))
    return stored


def _store(outcome: Outcome, plan: Plan) -> Stored:
    record = outcome.record
    if record is None:
        return Stored(outcome, "failed" if outcome.error else "empty")
    path = os.path.join(plan.staging, record.id)
    with created(path) as file:
        # The entries were checked as they were made, a moment ago.
        lines = (line_of(entry, 0) + b"\n" for entry in record)
        file.writelines(serialise(record, yaml=True) if plan.yaml else lines)
    turns = sum(entry["type"] == "turn" for entry in record)
    stem = _stem(outcome)
    return Stored(replace(outcome, record=None), "imported", path, stem, turns, record.digest)


def _stem(outcome: Outcome) -> str:
    """The title, or else the file's name, and the original's id, which outlasts a new export."""
    file = re.sub(r"(?i)(\.\w{1,5})?(\.gz)?$", "", os.path.basename(outcome.original))
    stem = _slug(outcome.title or "") or _slug(file) or "conversation"
    id = _slug(outcome.id or "")
    if id and (len(id) < 8 or id not in stem):
        short = sha256(str(outcome.id).encode(errors="replace")).hexdigest()[:8]
        stem += f"-{id if len(id) <= 16 else short}"
    return f"{stem}-chat" if _DEVICES.fullmatch(stem) else stem


def _slug(title: str) -> str:
    """Letters, digits and hyphens, in one case, since some file systems know no other."""
    plain = unicodedata.normalize("NFKC", title[:200]).casefold()
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
    return "-".join(kept.split()).encode()[:80].decode(errors="ignore").strip("-")


def leave_out_included(stored: list[Stored]) -> None:
    """Marks each record whose original another record holds as well."""
    holders: dict[str, list[Stored]] = {}
    for each in stored:
        for name in each.outcome.taken:
            holders.setdefault(os.path.realpath(name), []).append(each)
    # Fewest taken first, so that of two files that take each other in, one stays.
    for each in sorted(stored, key=lambda each: len(each.outcome.taken)) if holders else ():
        others = holders.get(os.path.realpath(each.outcome.original), ())
        if any(other is not each and other.status == "imported" for other in others):
            each.status, each.path = "included", None


def names(stems: Iterable[str]) -> list[str]:
    """A distinct file name for each stem."""
    used: dict[str, None] = {}
    counts: Counter[str] = Counter()
    for stem in stems:
        name = stem
        while name in used:
            counts[stem] += 1
            name = f"{stem}-{counts[stem] + 1}"
        used[name] = None
    return [f"{name}.turnrec.jsonl" for name in used]
