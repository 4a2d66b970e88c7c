"""Problems, the errors that carry them, and warnings."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

from turnrec._core.text import printable


@dataclass(frozen=True)
class Problem:
    """One broken rule. `code` is the rule's id, and `pointer` a JSON Pointer into the entry."""

    code: str
    line: int
    pointer: str
    message: str

    def describe(self, path: str | None = None) -> str:
        location = f"{path}:{self.line}" if path else f"line {self.line}"
        member = f" {self.pointer}:" if self.pointer else ""
        return printable(f"{location}:{member} {self.message} [{self.code}]")

    def __str__(self) -> str:
        return self.describe()


class Error(ValueError):
    """The input cannot be used, and the message says why. The root of turnrec's errors."""


class UsageError(Error):
    """The fault is in the call and not in the input: an unknown id, say, or an unusable key."""


class InvalidRecord(Error):
    """A record breaks the specification, or does not verify. `problems` says where."""

    def __init__(self, problems: Iterable[Problem], path: str | None = None) -> None:
        self.problems = tuple(problems)
        self.path = path
        super().__init__(self.problems, path)

    def at_line(self, line: int) -> "InvalidRecord":
        """A copy of the error in which every problem has this line."""
        return InvalidRecord(replace(problem, line=line) for problem in self.problems)

    def __str__(self) -> str:
        return "\n".join(problem.describe(self.path) for problem in self.problems)


class RecordWarning(UserWarning):
    """The work was done, but the result may not be what you meant. The text names the record."""


def warn(record_id: str, texts: Iterable[str]) -> None:
    """Issues a RecordWarning for each text, attributed to the caller of this function's caller."""
    for text in texts:
        # Python shows one text only once, so each record's must differ. The id comes last, since
        # a filter matches the start.
        warnings.warn(printable(f"{text} (record {record_id})"), RecordWarning, stacklevel=3)


def problem(code: str, message: str, *path: str | int, line: int = 0) -> Problem:
    """A problem at `path` within an entry. Whoever knows the entry's line fills it in."""
    pointer = "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)
    return Problem(code, line, pointer, message)


def rejection(code: str, message: str, *path: str | int, line: int = 0) -> InvalidRecord:
    """An error that carries one problem."""
    return InvalidRecord([problem(code, message, *path, line=line)])
