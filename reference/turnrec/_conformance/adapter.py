"""This library's adapter: `turnrec conformance -- python -m turnrec._conformance.adapter`."""

import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import IO

from turnrec._core.digests import entry_digest, redacted_meta, redacted_part
from turnrec._core.errors import InvalidRecord, UsageError, rejection
from turnrec._core.record import Record
from turnrec._core.types import Entry, Json
from turnrec._edit.draft import Draft
from turnrec._files.read import check, read, stored_form, verify
from turnrec._files.write import serialise

File = str | IO[bytes]

DESCRIPTION = {"level": "verifier", "features": ["write", "yaml"], "serve": True}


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
    digests = [""]
    for entry in read(file):
        digests.append(entry_digest(entry, digests[-1]))
    return {"digests": digests[1:]}


def _redact(file: File, options: Json) -> Json:
    entries = {entry["id"]: entry for entry in read(file)}
    for unit in options["units"]:
        entry = entries[unit["id"]]
        if "part" in unit:
            entry["parts"][unit["part"]] = redacted_part(entry["parts"][unit["part"]])
        else:
            entry["meta"] = redacted_meta(entry["meta"])
    return {"entries": list(Record(entries.values()))}


def _verify(file: File, options: Json) -> Json:
    try:
        verify(
            file,
            trust=options.get("keys"),
            digest=options.get("digests"),
            at=options.get("at"),
            allow_redacted=options.get("allow_redacted", False),
        )
    except UsageError as error:  # No anchor, for which the protocol has a problem.
        raise rejection("anchor-seal", str(error), line=check(file).graph.last().line) from None
    return {"problems": []}


def _write(file: File, options: Json) -> Json:
    with stored_form(file) as form:
        entries: list[Entry] = [json.loads(raw) for _, raw, _ in form.entries]
    if options.get("chain"):
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        seed = bytes.fromhex(options.get("private_key", ""))
        key = Ed25519PrivateKey.from_private_bytes(seed) if seed else None
        draft = Draft()
        entries = [draft.add(each, key if each["type"] == "seal" else None) for each in entries]
    return {"text": b"".join(serialise(entries, options["form"] == "yaml")).decode()}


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


def answer(operation: str, file: File, options: Json) -> Json:
    try:
        return _OPERATIONS[operation](file, options)
    except InvalidRecord as error:
        return {"problems": [asdict(problem) for problem in error.problems]}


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
