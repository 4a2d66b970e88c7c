"""`turnrec seal`."""

import os
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from typing import TYPE_CHECKING

import click

from turnrec._cli import common, many
from turnrec._cli.many import Files, Result
from turnrec._core.anchors import redacted_since, seal_at
from turnrec._core.checker import Checker
from turnrec._core.errors import UsageError
from turnrec._core.types import Entry
from turnrec._edit.draft import Draft
from turnrec._edit.scanner import signing_warnings
from turnrec._edit.seal import own_signer
from turnrec._files.access import inputs_of, restrict_permissions
from turnrec._files.append import Appender
from turnrec._files.compose import now
from turnrec._files.endings import is_appendable, is_record_name
from turnrec._files.read import check, stream
from turnrec._files.write import write_checked

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


@click.command("seal")
@many.paths_argument
@common.sign_option
@common.out_option("Write a sealed copy here. For several records, this is a folder.")
@common.force_option
@many.quiet_option
@common.json_option
def seal_command(
    paths: tuple[str, ...],
    sign_with: str | None,
    out: str | None,
    force: bool,
    quiet: bool,
    as_json: bool,
) -> None:
    """Mark records as whole up to here, and sign them.

    The seal is appended to each record. A record that has no digests, is YAML or is gzipped has to
    be written anew, and needs -o. A folder is searched for records. Among several records, one
    that already ends on such a seal gets no second one.

    \b
    Example:
      ssh-keygen -t ed25519 -f key
      turnrec seal trip.turnrec.jsonl --sign-with key
      turnrec seal exports/ --sign-with key -o sealed/
    """
    files = many.files_in(paths)
    copies = {} if out is None else _copies(files, out)
    sealer = _Sealer(sign_with, files.several)

    def work(path: str) -> Result:
        many.record_source(path)  # Raises for a folder without records.
        return sealer.in_place(path) if out is None else sealer.copy(path, copies[path], force)

    if out is not None and files.several and not os.path.isdir(out):
        os.makedirs(out)
        restrict_permissions(out, out, inputs_of(*files.paths))  # The records' names show titles.
    results = many.run(work, files, "sealing", as_json=as_json, quiet=quiet, err=out == "-")
    many.finish(files, results)


def _copies(files: Files, out: str) -> dict[str, str]:
    """The name of each file's copy. Raises UsageError if a copy could take another file's place."""
    if not files.several:
        return {files.paths[0]: out}
    if not out or "-" in (out, *files.paths) or os.path.isfile(out) or is_record_name(out):
        raise UsageError("for several records, give files or folders, and a folder as OUT")
    for folder in set(files.folders.values()):
        if os.path.join(_comparable(out), "").startswith(os.path.join(_comparable(folder), "")):
            raise UsageError(f"{out} is within {folder}; write the copies to a folder outside it")
    copies = {}
    for path in files.paths:
        folder = files.folders.get(path, os.path.dirname(path) or ".")
        copies[path] = os.path.join(out, os.path.relpath(path, folder))
    inputs = set(map(_comparable, files.paths))
    counts = Counter(_comparable(copies[path]) for path in files.paths)
    for copy in copies.values():
        if _comparable(copy) in inputs:
            raise UsageError(f"{copy} is also an input, which is never overwritten; choose another")
        if (count := counts[_comparable(copy)]) > 1:
            raise UsageError(f"{count} records would be copied to {copy}; seal them separately")
    return copies


def _comparable(path: str) -> str:
    """The usual file systems of Windows and macOS ignore a name's case."""
    real = os.path.realpath(path)
    return real.lower() if sys.platform in ("win32", "darwin") else real


class _Sealer:
    def __init__(self, key_file: str | None, several: bool) -> None:
        self._key_file, self._several = key_file, several
        self._key: Ed25519PrivateKey | None = common.signing_key(key_file)
        self._public = self._key and self._key.public_key().public_bytes_raw().hex()
        self._signer = own_signer(self._public, key_file) if self._public and key_file else None

    def in_place(self, path: str) -> Result:
        if path == "-" or not is_appendable(path):
            if self._several and path != "-" and self._is_sealed(checker := check(path)):
                return self._unchanged(path, checker)
            raise UsageError(f"{path} cannot be appended to; write a sealed copy with -o OUT")
        with common.explaining(path), closing(Appender(path)) as record, record.locked():
            if not record.checker.chained:
                raise UsageError(f"{path} is plain, so sealing rewrites every entry; give -o OUT")
            if self._is_sealed(record.checker):
                return self._unchanged(path, record.checker)
            entry = record.append({"type": "seal", "time": now()}, self._key)
        self._warn_of_secrets(path, stream(path))
        return self._result(path, "sealed", entry)

    def copy(self, path: str, out: str, force: bool) -> Result:
        target = common.target(out, force, path, self._key_file)
        draft = Draft(common.load(path))
        if not self._is_sealed(draft.checker):
            draft.seal(self._key)
        if self._several:
            os.makedirs(os.path.dirname(out), exist_ok=True)
        write_checked(draft.record(), target, force=force)
        self._warn_of_secrets(path, draft.entries)
        return self._result(out, "sealed", draft.entries[-1])

    def _is_sealed(self, checker: Checker) -> bool:
        """Whether one of several records can be left as it is, so that a run can be repeated.

        A further seal without a key would even stop a signed record from verifying.
        """
        last = checker.graph.last()
        if not self._several or not last.seal or redacted_since(last):
            return False
        return self._public in (None, last.seal.get("key"))

    def _unchanged(self, path: str, checker: Checker) -> Result:
        return self._result(path, "already sealed", seal_at(checker.graph, None)[1])

    def _warn_of_secrets(self, path: str, entries: Iterable[Entry]) -> None:
        if self._key:
            for warning in signing_warnings(entries):
                common.warn(f"{path}: {warning}" if self._several else warning)

    def _result(self, path: str, verdict: str, seal: Entry) -> Result:
        lines = [f"{path}: {verdict} by entry {seal['id']}"]
        if self._signer:
            lines.append(f"  signed by {self._signer}")
        lines.append(f"  digest    {seal['digest']}")
        report = {
            "path": path,
            "seal": seal["id"],
            "digest": seal["digest"],
            "key": seal.get("key"),
        }
        return Result(verdict, 0, lines, {**report, "signer": self._signer})
