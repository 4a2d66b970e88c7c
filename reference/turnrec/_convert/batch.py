"""Imports many files for the `import` command, and stores one record for each conversation.

Records are written to a staging folder, and get their names at the end. Only then is it known which
logs another log includes, and the names do not depend on how processes shared the work.
"""

import gc
import os
import re
import shutil
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import sha256
from typing import IO, Any

import orjson

from turnrec._convert.conversations import Outcome, mark_included, outcomes_in
from turnrec._core.errors import UsageError
from turnrec._core.types import Json
from turnrec._files import endings
from turnrec._files.access import restrict_permissions
from turnrec._files.write import (
    check_target,
    created,
    hidden_folder,
    is_special,
    put_in_place,
    serialise,
    sync_folder,
)
from turnrec._history.masking import without_secrets
from turnrec._import import Builder, unpacked_name
from turnrec._import.finish import write_out
from turnrec._import.original import FileIndex
from turnrec._import.sources import file_index

_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d")  # Windows lets no file have these names.


@dataclass(frozen=True)
class ImportPlan:
    out: str
    single: bool  # Whether `out` is one record's file, and not a folder.
    staging: str
    folder_is_new: bool  # Whether the folder `out` was made for this import.
    format: str | None
    strict: bool
    encoding: str | None
    files: Sequence[str] = field(default=(), compare=False)  # All that are imported.


@lru_cache(maxsize=1)
def _file_index(plan: ImportPlan) -> FileIndex:
    """The import's files. Each process makes one index of them, which serves every file."""
    return file_index(plan.files, plan.encoding)


def is_single(out: str) -> bool:
    """Whether `out` names one record's file or a stream. Otherwise it names a folder."""
    if out != "-" and os.path.isdir(out):
        return False
    device = os.path.exists(out) and not os.path.isfile(out)
    if out == "-" or device or endings.form_of(out):
        return True
    if not out or os.path.exists(out) or re.search(r"(?i)\.(json|md|txt|zip|gz|zst|turnrec)$", out):
        raise UsageError(f"OUT is a .turnrec.jsonl or .turnrec.yaml file, or a folder; not {out}")
    return False


def _needs_copy(out: str) -> bool:
    """Whether a staged record cannot be renamed to `out`, which is a stream, YAML or compressed."""
    return out == "-" or is_special(out) or not endings.is_appendable(out)


@contextmanager
def staging_for(out: str, single: bool) -> Iterator[tuple[str, bool]]:
    """A folder to stage records in, and whether the folder `out` is new.

    It is inside or beside `out` if the records can then be renamed, and need not be copied.
    """
    new = not single and not os.path.isdir(out)
    if new:
        os.makedirs(out, exist_ok=True)
    parent = name = out
    if single and _needs_copy(out):
        parent = name = tempfile.gettempdir()
    elif single:
        parent = os.path.dirname(os.path.realpath(out))
    try:
        with hidden_folder(parent, name) as folder:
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
) -> list[Outcome]:
    """Imports one file into the staging folder. A failure is among the outcomes, and not raised."""
    outcomes: list[Outcome] = []
    records = 0
    gc.disable()  # All that is made for a conversation lives until its record is written.
    try:
        for outcome in outcomes_in(
            source, name, plan.format, plan.strict, plan.encoding, _file_index(plan), named=named
        ):
            _write_staged(outcome, plan)
            outcomes.append(outcome)
            if outcome.status == "imported":
                records += 1
            if gc.get_count()[0] > gc.get_threshold()[0]:
                gc.collect(0)
            if progress:
                progress(outcome.progress)
            if plan.single and records > 1 and outcome.line:
                break  # `publish` will refuse several records.
    except OSError as error:
        error.filename = error.filename or name
        outcomes.append(Outcome("failed", name, os_error=error))
    finally:
        gc.enable()
    return outcomes


def _write_staged(outcome: Outcome, plan: ImportPlan) -> None:
    def write(builder: Builder, source: Json) -> str:
        outcome.turns = sum(entry["type"] == "turn" for entry in builder.entries.values())
        with created(path := os.path.join(plan.staging, os.urandom(8).hex())) as file:
            outcome.digest = write_out(builder, source, file).digest
        return path

    outcome.path = outcome.seal(write, plan.strict)


def publish(
    outcomes: list[Outcome], plan: ImportPlan, target: str | IO[bytes], force: bool
) -> None:
    """Gives the staged records their names. `target` is `plan.out`, or the stream that it names."""
    staged = [each for each in outcomes if each.status == "imported"]
    mark_included(staged)
    for each in staged:
        if each.status == "included":
            each.path = None
    records = [each for each in staged if each.path]
    if not plan.single:
        if plan.folder_is_new:  # The records' names show their titles.
            restrict_permissions(
                plan.out, plan.out, {file for each in staged for file in each.inputs}
            )
        inputs = {os.path.realpath(each.original) for each in outcomes if each.status != "skipped"}
        inputs |= {file.path for each in records for file in each.inputs if file.path}
        _move_to_folder(records, plan.out, force, inputs)
    elif len(records) > 1:
        raise UsageError(
            "there are several conversations, and a record holds one; give a folder: -o records/"
        )
    elif records:
        _move_to_target(records[0], target, plan.out, force)


def _move_to_target(outcome: Outcome, target: str | IO[bytes], out: str, force: bool) -> None:
    if isinstance(target, str):
        check_target(target, force, outcome.inputs)
    staged, outcome.path = str(outcome.path), out
    if not _needs_copy(out):
        put_in_place(staged, real := os.path.realpath(out), outcome.inputs)
        sync_folder(real)
        return
    with open(staged, "rb") as lines, created(target, force, outcome.inputs) as file:
        if endings.form_of(out) == "yaml":
            file.writelines(serialise(map(orjson.loads, lines), yaml=True))
        else:
            shutil.copyfileobj(lines, file)


def _move_to_folder(records: list[Outcome], folder: str, force: bool, inputs: set[str]) -> None:
    """`inputs` are the real paths of the files that must not be overwritten."""
    for each, name in zip(records, _distinct_names(map(_stem_of, records)), strict=True):
        staged, each.path = str(each.path), os.path.join(folder, name)
        try:
            if os.path.lexists(each.path):
                if os.path.realpath(each.path) in inputs:
                    raise OSError(0, "it is also an input, which is never overwritten", each.path)
                if not force:
                    raise FileExistsError(0, "", each.path)
            put_in_place(staged, each.path, each.inputs)
        except OSError as error:
            error.filename = each.path
            each.status, each.path, each.os_error = "failed", None, error
    sync_folder(os.path.join(folder, "a record"))


def _stem_of(outcome: Outcome) -> str:
    """The title, or else the file's name, and the original's id, which outlasts a new export."""
    file = re.sub(r"\.\w{1,5}$", "", unpacked_name(os.path.basename(outcome.original)))
    stem = title_stem(outcome.title or "") or _slug(file) or "conversation"
    id = _slug(outcome.id or "")
    if id and (len(id) < 8 or id not in stem):
        short = sha256(str(outcome.id).encode(errors="replace")).hexdigest()[:8]
        stem += f"-{id if len(id) <= 16 else short}"
    return f"{stem}-chat" if _DEVICES.fullmatch(stem) else stem


def title_stem(title: str) -> str:
    """A title as part of a file's name. A title may be the first message, and hold a secret."""
    return _slug(without_secrets(title, " "))


def _slug(title: str) -> str:
    """Letters, digits and hyphens, in one case, since some file systems ignore case."""
    plain = unicodedata.normalize("NFKC", title[:200]).casefold()
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
    return "-".join(kept.split()).encode()[:80].decode(errors="ignore").strip("-")


def _distinct_names(stems: Iterable[str]) -> list[str]:
    """A distinct file name for each stem."""
    used: dict[str, None] = {}
    counts: Counter[str] = Counter()
    for stem in stems:
        name = stem
        while name in used:
            counts[stem] += 1
            name = f"{stem}-{counts[stem] + 1}"
        used[name] = None
    return [name + endings.DEFAULT_ENDING for name in used]
