"""Generated cases.

Whether a record is valid, and a faulty one's code and line, follow from how it was made. What a
writer must write is its input. Every other expected answer is this library's.
"""

import json
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from hypothesis import strategies as st

from turnrec._conformance.adapter import answer, named_bytes
from turnrec._conformance.cases import Case, Check, reaches
from turnrec._conformance.judge import unchained
from turnrec._core.digests import units
from turnrec._core.types import Entry, Json
from turnrec._files.read import validate
from turnrec._files.yaml_write import document
from turnrec._history.parts import without
from turnrec.strategies import Fault, faults, records

_RECIPIENTS = st.sampled_from([{"provider": "acme", "model": "alpha"}, {"model": "alpha"}])


def cases(level: str, features: list[str]) -> st.SearchStrategy[Case]:
    """Cases that an implementation of this level and these features does not skip."""
    valid = _valid_case(level, features)
    if level == "reader":
        return valid
    faulty = faults().map(_faulty_case).filter(lambda case: reaches(level, case.level))
    return st.integers(0, 3).flatmap(lambda n: faulty if n == 3 else valid)


def _case(rule: str, data: bytes, form: str, features: list[str], checks: list[Check]) -> Case:
    name, valid = sha256(data).hexdigest()[:16], rule == "valid"
    description = "A generated record." if valid else f"A generated record that breaks {rule}."
    file = Path(f"{name}.turnrec.{form}")
    return Case(f"{rule}/{name}", rule, description, valid, (*features,), (*checks,), file, data)


def _faulty_case(fault: Fault) -> Case:
    level = "verifier" if fault.code in ("entry-digest", "seal-signature") else "validator"
    expect = {"problems": [{"code": fault.code, "line": fault.line}]}
    return _case(fault.code, fault.data, "jsonl", [], [Check(level, "validate", {}, expect)])


@st.composite
def _valid_case(draw: st.DrawFn, level: str, features: list[str]) -> Case:
    entries = draw(records())
    use = draw(st.sampled_from(["read", "read", *features]))
    if use == "write":
        return _writing_case(draw, entries, level, features)
    form = "yaml" if use == "yaml" else "jsonl"
    data = b"".join(map(document, entries)) if use == "yaml" else _serialised(draw, entries)

    def library_check(level: str, operation: str, **options: Any) -> Check:
        """A check that expects this library's own answer."""
        expect = answer(operation, named_bytes(data, form), options)
        if "problems" in expect:
            expect["problems"] = [
                {k: p[k] for k in ("code", "line")} for p in expect["problems"][:1]
            ]
        return Check(level, operation, options, expect)

    at = draw(st.sampled_from([entry["id"] for entry in entries]))
    checks = [
        Check("validator", "validate", {}, {"problems": []}),
        library_check("reader", "context"),
        library_check("reader", "context", at=at),
        library_check("validator", "context", recipient=draw(_RECIPIENTS)),
        library_check("validator", "lineage"),
        library_check("validator", "lineage", at=at),
    ]
    if use == "yaml":
        checks.append(Check("reader", "entries", {}, {"entries": entries}))
    if "digest" in entries[0]:
        named = [
            {"id": entry["id"], **({"part": path[1]} if path[1:] else {})}
            for entry in entries
            for path, _ in units(entry)
        ]
        checks.append(library_check("verifier", "digests"))
        checks.append(
            library_check("verifier", "redact", units=[u for u in named if draw(st.booleans())])
        )
        if use != "yaml":  # There, a problem's line is one of several.
            checks += (library_check("verifier", "verify", **each) for each in _anchors(entries))
    return _case("valid", data, form, ["yaml"] if use == "yaml" else [], checks)


def _anchors(entries: list[Entry]) -> list[Json]:
    """Options for `verify`: by digest and by key, at each seal."""
    seals = [entry for entry in entries if entry["type"] == "seal"]
    keys = [seal["key"] for seal in seals if "key" in seal][:1]
    return [
        {"digests": [entries[-1]["digest"]]},
        *({"at": seal["id"], "digests": [seal["digest"]]} for seal in seals),
        *({"at": seal["id"], "keys": keys} for seal in seals),
    ]


def _serialised(draw: st.DrawFn, entries: list[Entry]) -> bytes:
    """JSON Lines, with a random choice of escapes, key order, line endings and byte order mark."""
    escaped, ordered, has_bom = (draw(st.booleans()) for _ in range(3))
    ending = draw(st.sampled_from(["\n", "\r\n", " \n\t\n"]))
    lines = (json.dumps(entry, ensure_ascii=escaped, sort_keys=ordered) for entry in entries)
    text = ending.join(lines) + draw(st.sampled_from([ending, ""]))
    return text.encode("utf-8-sig" if has_bom else "utf-8")


def _writing_case(draw: st.DrawFn, entries: list[Entry], level: str, features: list[str]) -> Case:
    form = draw(st.sampled_from(["jsonl", "yaml"] if "yaml" in features else ["jsonl"]))
    options: Json = {"form": form}
    given = expected = entries
    if "digest" in entries[0]:
        if level != "verifier":
            given = expected = draw(records(chained=False))
        else:
            options["chain"] = True
            expected = [without(unchained(entry), "key") for entry in entries]
            given = [without(entry, "redactions") for entry in expected]
    check = Check(
        "verifier" if "chain" in options else "reader", "write", options, {"entries": expected}
    )
    data = "".join(json.dumps(entry) + "\n" for entry in given).encode()
    case = _case("valid", data, "jsonl", ["write", *(["yaml"] if form == "yaml" else [])], [check])
    return replace(case, valid=not validate(given))  # Unchained, a seal or redaction is not valid.
