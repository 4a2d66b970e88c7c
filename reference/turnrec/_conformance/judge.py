"""Decides whether an answer is the expected one."""

from typing import Any

from turnrec._conformance.cases import Check
from turnrec._conformance.compare import difference, short_json
from turnrec._conformance.written import fault_in_text
from turnrec._core.types import Json

_ITEM_MEMBERS = ("id", "fidelity", "depth", "standing")
_TURN_MEMBERS = ("id", "fate", "summaries", "read_by")
_INTEGRITY_CODES = ("entry-digest", "seal-signature")


def fault_in(answer: Json, check: Check, level: str) -> str | None:
    """What is wrong with the answer of an implementation that is tested at `level`."""
    expect, problems = check.expect, answer.get("problems")
    refused = isinstance(answer.get("error"), str)
    if "error" in expect:
        return None if refused else f"expected an error, got {short_json(answer)}"
    if expect.get("problems"):
        first = expect["problems"][0]
        unchecked = problems == [] and answer.get("integrity") == "unchecked"
        if unchecked and level == "validator" and first["code"] in _INTEGRITY_CODES:
            return None  # `first-problem` lets a validator say so.
        return _fault_in_problems(problems, first)
    if problems:
        return f"expected no problem, got {_describe_first(problems)}"
    if refused and not answer.keys() & {*expect, "text"}:
        return f"expected an answer, got the error {short_json(answer['error'])}"
    if check.operation == "write":
        return fault_in_text(answer.get("text"), check)
    got = {key: answer[key] for key in expect if key in answer}
    for key, names in (
        ("items", _ITEM_MEMBERS[:1] if level == "reader" else _ITEM_MEMBERS),
        ("turns", _TURN_MEMBERS),
    ):
        if key in got:
            expect, got = ({**each, key: _only(names, each[key])} for each in (expect, got))
    return difference(expect, got)


def _only(names: tuple[str, ...], rows: Any) -> Any:
    """The rows without the members that are not judged. A null member is an absent one."""
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        return rows
    return [{name: row[name] for name in names if row.get(name) is not None} for row in rows]


def _fault_in_problems(problems: Any, expected: Json) -> str | None:
    low: int = expected["line"]
    high: int = expected.get("last_line", low)
    if isinstance(problems, list) and problems and isinstance(problems[0], dict):
        code, line = problems[0].get("code"), problems[0].get("line")
        if code == expected["code"] and line in range(low, high + 1) and line is not True:
            return None
    lines = f"line {low}" if low == high else f"one of the lines {low} to {high}"
    return f"expected {expected['code']} at {lines}, got {_describe_first(problems)}"


def _describe_first(problems: Any) -> str:
    if not problems:
        return "no problem"
    first = problems[0] if isinstance(problems, list) else None
    if not isinstance(first, dict) or not isinstance(first.get("code"), str):
        return f"the problems {short_json(problems)}"
    return f"{first['code'][:80]} at line {short_json(first.get('line'))}"
