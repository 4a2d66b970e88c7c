"""This library's adapter: `turnrec conformance -- python -m turnrec._conformance.adapter`."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any, cast

from turnrec._core import values
from turnrec._core.anchors import seal_at
from turnrec._core.checker import Checker
from turnrec._core.digests import redacted_meta, redacted_part, units
from turnrec._core.errors import InvalidRecord, UsageError, rejection
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Json
from turnrec._files.compose import chained, salted
from turnrec._files.keys import PrivateKey
from turnrec._files.read import check, read, stored_form, verify
from turnrec._files.streams import Uncompressed
from turnrec._files.write import serialise

File = IO[bytes]

DESCRIPTION = {"level": "verifier", "features": ["write", "yaml"], "serve": True, "errors": True}

_HEX = re.compile("[0-9a-fA-F]{64}")


def named_bytes(data: bytes, form: str) -> File:
    """A file in memory, whose name decides on its stored form."""
    file = Uncompressed(data)
    file.name = f"record.turnrec.{form}"
    return file


def _validate(file: File, options: Json) -> Json:
    check(file)
    return {"problems": []}


def _context(file: File, options: Json) -> Json:
    context = read(file).context(options.get("at"), options.get("recipient"))
    return {"tip": context.tip, "items": [asdict(item) for item in context.items]}


def _lineage(file: File, options: Json) -> Json:
    turns = (asdict(turn) for turn in read(file).lineage(options.get("at")).turns)
    return {"turns": [{k: v for k, v in turn.items() if v is not None} for turn in turns]}


def _entries(file: File, options: Json) -> Json:
    return {"entries": list(read(file))}


def _digests(file: File, options: Json) -> Json:
    return {"digests": [entry["digest"] for entry in read(file) if "digest" in entry]}


def _redact(file: File, options: Json) -> Json:
    record = read(file)
    graph = graph_of(record)
    for unit in options["units"]:
        entry, part = record[graph.link(unit["id"]).id], unit.get("part")
        if (("meta",) if part is None else ("parts", part)) not in dict(units(entry)):
            raise UsageError(f"{unit['id']} has no {'meta' if part is None else f'part {part}'}")
        if part is None:
            entry["meta"] = redacted_meta(entry["meta"])
        else:
            entry["parts"][part] = redacted_part(entry["parts"][part])
    try:
        return {"entries": list(Record(record))}
    except InvalidRecord as error:
        # The library counts entries in memory by position, and the protocol by their line.
        raise error.at_line(graph.link(record[error.problems[0].line - 1]["id"]).line) from None


def _verify(file: File, options: Json) -> Json:
    # What is not 64 hex digits matches nothing. The library would take it for a key file's path.
    keys, digests = (
        list(filter(_HEX.fullmatch, options[name])) if name in options else None
        for name in ("keys", "digests")
    )
    at, allowed = options.get("at"), options.get("allow_redacted", False)
    try:
        verify(file, trust=keys, digest=digests, at=at, allow_redacted=allowed)
    except UsageError as error:  # No anchor, for which the protocol has a problem.
        file.seek(0)
        seal, _ = seal_at(check(file).graph, at)
        raise rejection("anchor-seal", str(error), line=seal.line) from None
    return {"problems": []}


def _write(file: File, options: Json) -> Json:
    key, checker, line = _signing_key(options), Checker(), 1

    def salt(unit: Any) -> Any:
        return unit if "salt" in unit else salted(unit)

    def entries() -> Iterator[Entry]:
        nonlocal line
        with stored_form(file) as form:
            for line, raw, unreadable in form.entries:
                if unreadable:
                    raise unreadable
                entry: Any = values.parse_exactly(raw)
                if options.get("chain") and type(entry) is dict:
                    signer = key if entry.get("type") == "seal" else None
                    yield checker.add(
                        chained(checker, cast(Entry, entry), line, signer, salt), line
                    )
                else:
                    yield entry

    try:
        return {"text": b"".join(serialise(entries(), options["form"] == "yaml")).decode()}
    except InvalidRecord as error:  # Each entry is written before the next is read.
        raise error.at_line(line) from None


def _signing_key(options: Json) -> PrivateKey | None:
    if "private_key" not in options:
        return None
    if not options.get("chain") or not _HEX.fullmatch(options["private_key"]):
        raise UsageError("private_key is 64 hex digits, and needs chain")
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(options["private_key"]))


_OPERATIONS: dict[str, Callable[[File, Json], Json]] = {
    "validate": _validate,
    "context": _context,
    "lineage": _lineage,
    "entries": _entries,
    "digests": _digests,
    "redact": _redact,
    "verify": _verify,
    "write": _write,
}


def answer(operation: str, file: str | File, options: Json) -> Json:
    """The protocol's answer to one question about a file."""
    if isinstance(file, str):
        file = named_bytes(Path(file).read_bytes(), file.rpartition(".")[2])
    try:
        return _OPERATIONS[operation](file, options)
    except InvalidRecord as error:
        return {"problems": [asdict(problem) for problem in error.problems]}
    except UsageError as error:
        return {"error": str(error)}


def main(arguments: list[str]) -> None:
    match arguments:
        case ["describe"]:
            print(json.dumps(DESCRIPTION))
        case ["serve"]:
            for line in sys.stdin.buffer:
                print(json.dumps(answer(**json.loads(line))), flush=True)
        case [operation, file, options] if operation in _OPERATIONS:
            print(json.dumps(answer(operation, file, json.loads(options))))
        case _:
            sys.exit("usage: describe | serve | OPERATION FILE OPTIONS_JSON")


if __name__ == "__main__":
    main(sys.argv[1:])
