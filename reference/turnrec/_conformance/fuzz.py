"""Runs generated cases, and saves the smallest of each kind of failure."""

import gc
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Flaky

from turnrec._conformance.cases import Case, save_case
from turnrec._conformance.command import Command
from turnrec._conformance.generate import cases
from turnrec._conformance.run import Result, run_case

# Hypothesis remembers every example of a run, so a long run is cut into short ones.
_CASES_PER_ROUND = 500
# Shrinking is slow, and an adapter that gets everything wrong has dozens of kinds of failure.
_MAX_SAVED = 5


class _Found(Exception):
    pass


def _kind_of_failure(result: Result) -> tuple[str, ...] | None:
    return (result.outcome, result.case.rule, result.check.operation) if result.check else None


@contextmanager
def _temporary_hypothesis_home() -> Iterator[None]:
    """Keeps Hypothesis from making its folder of caches in the working directory."""
    with tempfile.TemporaryDirectory(prefix="turnrec-") as home:
        set_hypothesis_home_dir(home)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)


def run_generated(
    command: Command, level: str, count: int, seed: int, save: Path, progress: Callable[[str], None]
) -> list[Result]:
    """One result for each of `count` different records. A saved failure is its shrunk form."""
    results: dict[str, Result] = {}
    saved: set[tuple[str, ...] | None] = set()
    with _temporary_hypothesis_home():
        rounds = 0
        while len(results) < count:
            progress(f"seed {seed}: {len(results):,} of {count:,} cases run")
            rounds += 1
            if found := _run_round(command, level, count, f"{seed} {rounds}", results, saved):
                name, smallest = found
                file = save_case(smallest.case, save)
                case = replace(smallest.case, file=file, generated=None)
                results[name] = replace(smallest, case=case)
                saved.add(_kind_of_failure(smallest))
            gc.collect()  # A round leaves large cycles, which the command line seldom collects.
    return list(results.values())


def _run_round(
    command: Command,
    level: str,
    count: int,
    seed: str,
    results: dict[str, Result],
    saved: set[tuple[str, ...] | None],
) -> tuple[str, Result] | None:
    """Runs cases and adds their `results`, until one fails in a way that is not yet `saved`.

    Returns that case's name and the result of its shrunk form, or None if there was no such case.
    """
    failures: list[Result] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=min(_CASES_PER_ROUND, 2 * (count - len(results)) + 10),
        database=None,
        deadline=None,
        derandomize=False,
        phases=(Phase.generate, Phase.shrink),
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.given(cases(level, command.features))
    def attempt(case: Case) -> None:
        if not failures and (case.name in results or len(results) >= count):
            return
        result = run_case(case, command, level)
        if failures:
            found = _kind_of_failure(result) == _kind_of_failure(failures[0])
        else:
            # Reports need no record or answer, and a long run would fill the memory with them.
            checks = tuple(replace(check, options={}, expect={}) for check in case.checks)
            results[case.name] = replace(result, case=replace(case, checks=checks, generated=b""))
            found = (
                result.is_failure
                and _kind_of_failure(result) not in saved
                and len(saved) < _MAX_SAVED
            )
        if found:
            failures.append(result)
            raise _Found

    with suppress(_Found, Flaky):  # An adapter may fail only now and then.
        attempt()
    # Hypothesis ends by running the smallest example again.
    return (failures[0].case.name, failures[-1]) if failures else None
