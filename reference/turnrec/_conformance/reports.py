"""Results as text, JSON and JUnit XML."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import get_args

from turnrec._conformance.cases import LEVELS
from turnrec._conformance.junit import JUnitCase, Tag, junit
from turnrec._conformance.run import Result, Verdict
from turnrec._core.types import Json

_OUTCOMES: tuple[Verdict, ...] = get_args(Verdict)


def counts(results: Sequence[Result]) -> dict[str, int]:
    counter = Counter(result.outcome for result in results)
    return {outcome: counter[outcome] for outcome in _OUTCOMES}


def _grouped(results: Sequence[Result], key: Callable[[Result], str]) -> dict[str, dict[str, int]]:
    """The counts of outcomes for each value of `key`."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(key(result), []).append(result)
    return {name: counts(groups[name]) for name in sorted(groups)}


def _level(result: Result) -> str:
    """A failure counts at the level of the check that failed, and any other case at its lowest."""
    return result.check.level if result.check else result.case.level


def _file(result: Result) -> str | None:
    return None if result.case.generated is not None else str(result.case.file)


def as_json(results: Sequence[Result], level: str, features: Sequence[str]) -> Json:
    failures = [
        {
            "name": result.case.name,
            "rule": result.case.rule,
            "outcome": result.outcome,
            "message": result.message,
            "file": _file(result),
        }
        for result in results
        if result.is_failure
    ]
    return {
        "level": level,
        "features": list(features),
        **counts(results),
        "levels": _grouped(results, _level),
        "rules": _grouped(results, lambda result: result.case.rule),
        "failures": failures,
    }


def as_text(results: Sequence[Result], level: str, features: Sequence[str]) -> Iterator[str]:
    for result in results:
        if result.is_failure and (file := _file(result)):
            yield f"{result.outcome.upper()} {result.case.name}: {result.case.description}"
            yield from (f"  {result.message}", f"  {file}", "")
    rules = _grouped(results, lambda result: result.case.rule)
    levels = _grouped(results, _level)
    tables = {
        "rule": {rule: row for rule, row in rules.items() if row["failed"] or row["crashed"]},
        "level": {each: levels[each] for each in LEVELS if each in levels},
    }
    total = counts(results)
    columns = [each for each in _OUTCOMES if total[each] or each != "expected_failures"]
    for heading, rows in tables.items():
        if rows:
            yield f"{heading:<20}" + "".join(f"{each.partition('_')[0]:>9}" for each in columns)
            for name, row in rows.items():
                yield f"{name:<20}" + "".join(f"{row[each]:>9,}" for each in columns)
            yield ""
    tested = level + (f" with {' and '.join(features)}" if features else "")
    yield f"{tested}: " + ", ".join(f"{total[c]:,} {c.replace('_', ' ')}" for c in columns)


def as_junit(results: Sequence[Result]) -> bytes:
    return junit("turnrec conformance", list(map(_junit_case, results)))


def _junit_case(result: Result) -> JUnitCase:
    group, name, outcome = f"{_level(result)}.{result.case.rule}", result.case.name, result.outcome
    if outcome == "passed":
        return JUnitCase(group, name)
    tag: Tag = "failure" if outcome == "failed" else "error" if outcome == "crashed" else "skipped"
    return JUnitCase(group, name, tag, outcome, result.message)
