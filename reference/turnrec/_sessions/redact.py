"""Takes a secret out of a record in place, and out of the other files that turnrec wrote."""

import json
import mmap
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from turnrec._convert.batch import title_stem
from turnrec._convert.onto import read_original
from turnrec._core.errors import Error
from turnrec._core.record import Record
from turnrec._core.types import Entry
from turnrec._edit import clean, scanner, search
from turnrec._edit.fingerprints import with_new_tags
from turnrec._edit.redact import NothingToRedact, RedactionReport, redaction
from turnrec._edit.search import finders
from turnrec._edit.torn import read_whole_lines, rewriting, torn_files
from turnrec._files.compose import new_header
from turnrec._files.endings import DEFAULT_ENDING
from turnrec._files.read import read
from turnrec._files.streams import GZIP, opened, whole_lines
from turnrec._formats import table
from turnrec._formats.stored import first_row_with
from turnrec._history.encodings import ZSTD
from turnrec._history.generated_names import is_generated
from turnrec._history.parts import has_parts, is_unredacted, without
from turnrec._history.vendor import raw_json
from turnrec._matching.content import Key, message_key
from turnrec._matching.removed_text import looks_like_credential, possible_secrets
from turnrec._render.resume import MARK
from turnrec._sessions import folder, store
from turnrec._sessions.conversations import Warn
from turnrec._sessions.find import Finder
from turnrec._sessions.links import RecordLinks

# In characters. A shorter secret stands by chance in files that have nothing to do with it.
_SHORTEST_SEARCHED = 6
# The agents' folders can be large, so only the longest of many secrets are looked for there.
_MOST_SEARCHED = 20


@dataclass(frozen=True)
class RedactOptions:
    """What to redact: the arguments of `redact`."""

    patterns: search.Patterns
    ids: Sequence[str] = ()
    keep_rest: bool = False
    secrets: bool = False

    def apply(self, record: Record) -> tuple[Record, RedactionReport]:
        return redaction(record, self.patterns, self.ids, self.keep_rest, self.secrets)

    def matched(self, entries: Sequence[Entry]) -> set[str]:
        """The texts that the patterns or the scanner find."""
        scanned = scanner.secrets_in(entries) if self.secrets else ()
        return search.matched_texts(entries, self.patterns) | {each.text for each in scanned}

    def removed_text(self, before: Record, after: Record) -> set[str]:
        """What `matched` finds, and the lines and credentials that only the `ids` entries had."""
        gone = possible_secrets(before[id] for id in self.ids)
        if gone:
            gone -= possible_secrets(after)
        distinctive = {s for s in gone if looks_like_credential(s) or len(s.split()) > 1}
        return self.matched(before) | distinctive


@dataclass
class OtherFiles:
    """The other files in which a secret was found."""

    cleaned: list[Path] = field(default_factory=list)
    deleted: list[Path] = field(default_factory=list)
    remaining: list[Path] = field(default_factory=list)


def record_of_session(start: str, dry_run: bool, warn: Warn) -> tuple[Path, Record]:
    """The record of the session whose id has this start, brought up to date."""
    _, session = Finder(warn).with_id(start)
    if session.is_record and session.path:
        return session.path, read_whole_lines(session.path)
    updated = store.update(session.log(), session.agent, dry_run=dry_run)
    return updated.path, updated.record


def redact_in_place(
    path: Path, options: RedactOptions
) -> tuple[Record, RedactionReport | None, OtherFiles]:
    """Redacts a record's file, and the other files of turnrec's that hold the same secrets.

    Returns the record as it was, the report, and those files. There is no report if only the logs
    of the record's sessions match. Raises Error if nothing matches anywhere.
    """
    is_stored = folder.stored_record(str(path)) is not None
    with folder.locked() if is_stored else nullcontext():
        report: RedactionReport | None
        try:
            before, after, report = _redact_file(path, options)
            secrets = options.removed_text(before, after)
            items = filter(has_parts, before)
            messages = {message_key(each) for each in items if not is_unredacted(after[each["id"]])}
        except NothingToRedact:
            if not is_stored or not (secrets := _in_logs(path, options)):
                raise
            before, report, messages = read(path), None, set()
        files = _clean_other_files(path, secrets, messages, options.keep_rest)
        if is_stored:
            RecordLinks(update=True)  # This stores which turns are redacted now.
    return before, report, files


def rename_if_title_redacted(path: Path, before: Record, report: RedactionReport) -> Path:
    """Renames a record that an import named after its title, if that has been redacted."""
    title = before[0].get("meta", {}).get("title")
    stem = title_stem(title) if isinstance(title, str) else ""
    if not stem or not path.name.startswith(stem) or before.id not in report.redacted:
        return path
    ending = path.name[path.name.index(".") :] if "." in path.name else ""
    return path.rename(path.with_name(new_header()["id"] + ending))


def _in_logs(record: Path, options: RedactOptions) -> set[str]:
    """What matches in the messages of the logs of a stored record's sessions."""
    found: set[str] = set()
    for log in RecordLinks(update=False).of(record).logs:
        with suppress(OSError):
            if unsealed := read_original(log).unsealed:
                found |= options.matched([without(e, "meta") for e in unsealed[0].entries.values()])
    return found


def _clean_other_files(
    record: Path, secrets: set[str], messages: set[Key], keep_rest: bool
) -> OtherFiles:
    """Cleans or deletes turnrec's other files that hold a secret, and lists the agents' files.

    `messages` has the keys of the redacted messages. A record that has one of them is a fork.
    """
    files, finder = OtherFiles(), finders(secrets)
    for file in files_holding(secrets, record):
        if _is_leftover(file, record):
            _delete(file)
            files.deleted.append(file)
            continue
        with suppress(Error, OSError):  # Then the file remains, and is named.
            if _is_sibling(file, record):
                held = map(message_key, filter(has_parts, read_whole_lines(file)))
                # In another conversation, a word that is a secret here may be harmless.
                credentials = finders(set(filter(looks_like_credential, secrets)))
                patterns = credentials if messages.isdisjoint(held) else finder
                _redact_file(file, RedactOptions(patterns, keep_rest=keep_rest))
            elif folder.stored_record(str(record)):
                _clean_export(file, finder)
        (files.remaining if _holds(file, finder) else files.cleaned).append(file)
    return files


def note_redaction(path: Path, redacted: Record) -> None:
    """Stores which turns are redacted, so that they stay out if the record is made anew."""
    with folder.locked():
        link = RecordLinks(update=True).of(path)
        link.add_entries(redacted)
        link.save()


def _redact_file(path: Path, options: RedactOptions) -> tuple[Record, Record, RedactionReport]:
    with rewriting(path) as (before, replace):
        after, report = options.apply(before)
        replace(after)
    return before, after, report


def files_holding(secrets: set[str], record: Path) -> list[Path]:
    """The files that hold a secret: beside a record, or in the store and the agents' folders."""
    related = [*map(Path, torn_files(record)), *record.parent.glob(".turnrec-*/*")]
    others: Iterable[Path] = record.parent.glob(f"*{DEFAULT_ENDING}")
    if folder.stored_record(str(record)):
        related += map(Path, RecordLinks(update=False).of(record).logs)
        agents = filter(None, (row.sessions() for row in table.FORMATS.values()))
        tops = [folder.root(), *(agent_sessions.own_folder() for agent_sessions in agents)]
        others = (file for top in tops for file in top.rglob("*"))
    finder, byte_strings = finders(secrets), _byte_strings(secrets)
    found = {file for file in related if _holds(file, finder)}
    found.update(file for file in others if _has_any(file, byte_strings))
    return sorted(found - {record})


def _byte_strings(secrets: set[str]) -> set[bytes]:
    """The longest secrets as a file would hold them: plain, and with JSON's escapes."""
    longest = sorted(secrets, key=len, reverse=True)[:_MOST_SEARCHED]
    searched = [secret for secret in longest if len(secret) >= _SHORTEST_SEARCHED]
    forms = (*searched, *(json.dumps(secret)[1:-1] for secret in searched))
    return {form.encode(errors="replace") for form in forms}


def _has_any(file: Path, byte_strings: set[bytes]) -> bool:
    if not file.is_file():
        return False
    try:
        with open(file, "rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return any(data.find(needle) >= 0 for needle in byte_strings)
    except (OSError, ValueError):  # It cannot be read, or is empty.
        return False


def _holds(file: Path, finder: search.Patterns) -> bool:
    """Whether the file has a match, also if it is compressed, escaped or encoded."""
    with suppress(OSError, Error), opened(file, (GZIP, ZSTD)) as (_, blocks):
        texts = (lines.decode(errors="replace") for lines in whole_lines(blocks))
        return any(search.spans(text, finder) for text in texts)
    return False


def _is_leftover(file: Path, record: Path) -> bool:
    """Whether a killed command left the file, or it holds a torn line or the hook's notice."""
    if file.parent.name.startswith(".turnrec-") or file.parent == folder.root() / "failures":
        return True
    return file.parent == record.parent and file.suffix == ".torn"


def _delete(file: Path) -> None:
    if file.parent.name.startswith(".turnrec-"):
        shutil.rmtree(file.parent, ignore_errors=True)
    else:
        file.unlink()


def _is_sibling(file: Path, record: Path) -> bool:
    """Whether turnrec chose the names of both records, so that they may be of one conversation."""
    if file.parent != record.parent:
        return False
    return all(
        is_generated(str(each)) or folder.stored_record(str(each)) for each in (file, record)
    )


def _clean_export(file: Path, finder: search.Patterns) -> None:
    """Cleans the rows that turnrec wrote of a log. Those that an agent has added are its own."""
    if file.parent != folder.logs() and not first_row_with(file, MARK):
        return
    with open(file, "r+b") as log:
        old = list(_exported_lines(log, everything=file.parent == folder.logs()))
        new = b"".join(_cleaned(line, finder) for line in old)
        # A running agent has the file open, so it is not replaced. If the length stays, what the
        # agent appends meanwhile is not touched either.
        log.seek(length := sum(map(len, old)))
        rest = log.read() if len(new) != length else b""
        log.seek(0)
        log.write(new + rest)


def _exported_lines(lines: Iterable[bytes], everything: bool) -> Iterator[bytes]:
    """The log's first rows, which turnrec wrote. They all have the same timestamp."""
    times = set()
    for line in lines:
        try:
            times.add(json.loads(line).get("timestamp"))
        except (ValueError, AttributeError):
            return
        if len(times) > 1 and not everything:
            return
        yield line


def _cleaned(line: bytes, finder: search.Patterns) -> bytes:
    """The line without the secrets, and no shorter than it was."""
    row = json.loads(line)
    cleaned = clean.cleaned_value(row, finder)
    if cleaned == row:
        return line
    (retagged,) = with_new_tags([cleaned])
    return raw_json(retagged).encode().ljust(len(line) - 1) + b"\n"
