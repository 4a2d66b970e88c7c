"""Runs cases against an implementation."""

import json
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from turnrec._conformance.cases import Case, Check, reaches
from turnrec._conformance.command import Command, Crash
from turnrec._conformance.judge import fault_in, fault_in_repeat
from turnrec._core.errors import UsageError
from turnrec._core.text import quote

Verdict = Literal["passed", "failed", "crashed", "skipped", "expected_failures"]


@dataclass(frozen=True)
class Result:
    case: Case
    outcome: Verdict
    message: str = ""
    # The check that failed or crashed.
    check: Check | None = None

    @property
    def is_failure(self) -> bool:
        return self.outcome in ("failed", "crashed")


def run_case(case: Case, command: Command, level: str) -> Result:
    """Asks the checks that `level` covers, up to the first that fails."""
    checks = [check for check in case.checks if reaches(level, check.level)]
    if not checks:
        return Result(case, "skipped", f"needs the level {case.level}")
    if lacking := [each for each in case.features if each not in command.features]:
        return Result(case, "skipped", f"needs the ability {lacking[0]}")
    if not command.answers_errors and any("error" in check.expect for check in checks):
        return Result(case, "skipped", 'needs "errors": true from `describe`')
    with tempfile.TemporaryDirectory(prefix="turnrec-") as folder:
        file = Path(folder, f"record.turnrec.{case.form}")  # The case's name would tell the answer.
        file.write_bytes(case.content())
        for check in checks:
            asked = check.operation + (f" {json.dumps(check.options)}" if check.options else "")
            try:
                fault = _fault(check, command, str(file), level)
            except Crash as crash:
                return Result(case, "crashed", f"{asked}: {crash}", check)
            if fault:
                return Result(case, "failed", f"{asked}: {fault}", check)
    return Result(case, "passed")


def _fault(check: Check, command: Command, file: str, level: str) -> str | None:
    """What is wrong with the implementation's answer to a check, if anything."""
    texts = []
    for _ in range(2 if check.twice else 1):
        if check.twice:
            command.stop()  # A counter or a fixed seed repeats itself only in a new process.
        answer = command.ask(check.operation, file, check.options)
        if fault := fault_in(answer, check, level):
            return fault
        texts.append(answer.get("text", ""))
    return fault_in_repeat(texts[0], texts[1], check) if check.twice else None


def read_expected_failures(path: str, cases: Collection[Case]) -> set[str]:
    """The names in a file: one a line, with comments after #."""
    known, names = {case.name for case in cases}, set()
    for number, line in enumerate(Path(path).read_text("utf-8-sig", "replace").split("\n"), 1):
        if name := line.partition("#")[0].strip():
            if name not in known:
                raise UsageError(f"{path}:{number}: no case is named {quote(name)}")
            names.add(name)
    return names


def expecting_failure(result: Result) -> Result:
    """The result of a case that is listed as failing. A pass fails, so that the list stays true."""
    if result.outcome == "passed":
        message = "it passes; take it off the list of expected failures"
        return Result(result.case, "failed", message)
    return replace(result, outcome="expected_failures") if result.is_failure else result
