"""One item of a context that is being chosen."""

from dataclasses import dataclass
from itertools import count
from typing import Literal

from turnrec._core.types import Entry

Kind = Literal["kept", "cut", "gap", "summary", "briefing"]

_numbers = count()


@dataclass(frozen=True, slots=True, eq=False)
class Piece:
    """Only a `kept` piece is in the record. The others get their ids when they are written."""

    entry: Entry
    kind: Kind = "kept"
    # The first version of the message that it gives or stands in for, if there is one.
    first: str | None = None
    # What the author of a new summary read.
    sources: tuple["Piece", ...] = ()


def new_piece(entry: Entry, kind: Kind, first: str | None = None) -> Piece:
    # Rendering tells items apart by id. No id in a record has a space (`shape`).
    return Piece({**entry, "id": f"new {next(_numbers)}"}, kind, first)
