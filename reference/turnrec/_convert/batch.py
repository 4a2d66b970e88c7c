"""Importing many originals: finding them, and storing a record a conversation.

Records are written to a staging folder and named at the end. Only then is it known which files
another log has taken in, and the names come out the same however the work was shared.
"""

import gc
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO, Any, Literal

import orjson

from turnrec._convert.conversations import Outcome, outcomes_in
from turnrec._convert.detect import NoConversation
from turnrec._convert.file_names import distinct_names, stem_of
from turnrec._convert.folders import included
from turnrec._core.errors import Error, UsageError
from turnrec._files.access import narrow
from turnrec._files.endings import form_of
from turnrec._files.write import check_target, created, put_in_place, serialise, sync_folder
from turnrec._import.finish import write_out
from turnrec._import.original import Original
from turnrec._import.relatives import Relatives
from turnrec._import.sources import relatives

Status = Literal[
    "imported",
    "empty",
    "failed",
    "os-error",  # The original could not be read, or its record could not be written.
    "skipped",  # A file that was only found in a folder, and holds no conversation.
    "included",  # Another record holds this conversation as well.
]


@dataclass(frozen=True)
class ImportPlan:
    out: str
    single: bool  # Whether `out` is one record's file, and not a folder.
    staging: str
    is_new: bool  # Whether the folder `out` was made for this import.
    format: str | None
    strict: bool
    encoding: str | None
    files: Sequence[str] = field(default=(), compare=False)  # All that are imported.


@lru_cache(maxsize=1)
def _together(plan: ImportPlan) -> Relatives[Original]:
    """Is made once in each process, since what it learns of the files serves them all."""
    return relatives(plan.files, plan.encoding)


@dataclass(slots=True)
class Stored:
    """An outcome without its record, which is in a file by now."""

    outcome: Outcome
    status: Status
    path: str | None = None
    stem: str = ""
    turns: int = 0
    digest: str | None = None
    os_error: OSError | None = None


def is_single(out: str) -> bool:
    """Whether `out` names one record's file or a stream. Otherwise it names a folder."""
    if out != "-" and os.path.isdir(out):
        return False
    device = os.path.exists(out) and not os.path.isfile(out)
    if out == "-" or device or form_of(out):
        return True
    if not out or os.path.exists(out) or re.search(r"(?i)\.(json|md|txt|zip|gz|zst|turnrec)$", out):
        raise UsageError(f"OUT is a .turnrec.jsonl or .turnrec.yaml file, or a folder; not {out}")
    return False


@contextmanager
def staging_for(out: str, single: bool) -> Iterator[tuple[str, bool]]:
    """A folder to stage records in, and whether the folder `out` is new.

    It is inside `out`, so that the records can be renamed.
    """
    new = not single and not os.path.isdir(out)
    if new:
        os.makedirs(out, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".turnrec-", dir=None if single else out) as folder:
            yield folder, new
    finally:
        if new:
            with suppress(OSError):  # It goes only if it is empty.
                os.rmdir(out)


def stage(
    source: Any,
    name: str,
    named: bool,
    plan: ImportPlan,
    progress: Callable[[float], None] | None = None,
) -> list[Stored]:
    """Imports one file. Whatever is wrong with it is in the result, and is not raised."""
    stored: list[Stored] = []
    records = 0
    gc.disable()  # All that is made for a conversation lives until its record is written.
    try:
        for outcome in outcomes_in(
            source,
            name,
            plan.format,
            plan.strict,
            detected=not named,
            encoding=plan.encoding,
            together=_together(plan),
            sealed=False,
        ):
            stored.append(_store(outcome, plan))
            records += stored[-1].status == "imported"
            if gc.get_count()[0] > gc.get_threshold()[0]:
                gc.collect(0)
            if progress:
                progress(outcome.done)
            if plan.single and records > 1 and outcome.line:
                break
    except Error as error:
        skipped = isinstance(error, NoConversation) and not named
        stored.append(Stored(Outcome(name, error=str(error)), "skipped" if skipped else "failed"))
    except OSError as error:
        error.filename = error.filename or name
        stored.append(Stored(Outcome(name), "os-error", os_error=error))
    finally:
        gc.enable()
    return stored


def _store(outcome: Outcome, plan: ImportPlan) -> Stored:
    if outcome.unsealed is None:
        return Stored(outcome, "failed" if outcome.error else "empty")
    (builder, source), outcome.unsealed = outcome.unsealed, None
    turns = sum(entry["type"] == "turn" for entry in builder.entries.values())
    path = os.path.join(plan.staging, os.urandom(8).hex())
    try:
        with created(path) as file:
            digest = write_out(builder, source, file).digest
    except Error as error:
        outcome.error = str(error)
    if plan.strict:  # What no record can hold has come to light only now.
        outcome.refuse_losses()
    if outcome.error:
        return Stored(outcome, "failed")
    return Stored(outcome, "imported", path, stem_of(outcome), turns, digest)


def place(stored: list[Stored], plan: ImportPlan, target: str | IO[bytes], force: bool) -> None:
    """Gives the staged records their names. `target` is `plan.out`, or the stream that it names."""
    made = [each for each in stored if each.status == "imported"]
    for at in included([each.outcome for each in made]):
        made[at].status, made[at].path = "included", None
    if plan.single:
        _place_one(stored, target, plan.out, force)
    else:
        if plan.is_new:  # The records' names show their titles.
            narrow(plan.out, plan.out, {file for each in made for file in each.outcome.inputs})
        _place_all(stored, plan.out, force)


def _place_one(stored: list[Stored], target: str | IO[bytes], out: str, force: bool) -> None:
    records = [each for each in stored if each.path]
    if len(records) > 1:
        raise UsageError(
            "there are several conversations, and a record holds one; give a folder: -o records/"
        )
    for each in records:
        inputs = each.outcome.inputs
        if isinstance(target, str):
            check_target(target, force, inputs)
        with open(str(each.path), "rb") as staged, created(target, force, inputs) as file:
            if form_of(out) == "yaml":
                file.writelines(serialise(map(orjson.loads, staged), yaml=True))
            else:
                shutil.copyfileobj(staged, file)
        each.path = out


def _place_all(stored: list[Stored], folder: str, force: bool) -> None:
    records = [each for each in stored if each.path]
    inputs = {each.outcome.original for each in stored if each.status != "skipped"}
    inputs = set(map(os.path.realpath, inputs))
    inputs |= {file.path for each in records for file in each.outcome.inputs if file.path}
    for each, name in zip(records, distinct_names(each.stem for each in records), strict=True):
        staged, each.path = str(each.path), os.path.join(folder, name)
        try:
            if os.path.lexists(each.path):
                if os.path.realpath(each.path) in inputs:
                    raise OSError(0, "it is also an input, which is never overwritten", each.path)
                if not force:
                    raise FileExistsError(0, "", each.path)
            put_in_place(staged, each.path, each.outcome.inputs)
        except OSError as error:
            error.filename = each.path
            each.status, each.path, each.os_error = "os-error", None, error
    sync_folder(os.path.join(folder, "a record"))
