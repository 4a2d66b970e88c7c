"""Who reads next, by which API, and with how much room."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from turnrec._core.errors import UsageError
from turnrec._core.record import Record
from turnrec._core.text import quote
from turnrec._core.types import Entry, Recipient
from turnrec._formats import table
from turnrec._handoff.costs import Costs
from turnrec._handoff.families import family_of
from turnrec._handoff.recipient import doubts, model_named, needs_window
from turnrec._handoff.tokenizers import Count, counter
from turnrec._handoff.windows import default_window, tokens_in, window_size
from turnrec._render import Profile, candidate, prepare


@dataclass(frozen=True)
class Target:
    recipient: Recipient
    profile: Profile
    costs: Costs
    window: int
    reserve: int
    # The names of the format and the counter, as `budget` has them.
    format: str
    counter: str
    # An agent brings its own system prompt and tools.
    for_agent: bool
    warnings: tuple[str, ...] = ()
    # Where the window's size is from, if it was not given.
    window_source: str = ""

    @property
    def room(self) -> int:
        return self.window - self.reserve

    def count(self, record: Record, items: Sequence[Entry], quoted: Collection[str]) -> int:
        selection = candidate(record, table.terms(), items, quoted, self.recipient)
        return self.costs.request(prepare(selection, self.profile))

    def gets_nothing(self, record: Record, items: Sequence[Entry]) -> bool:
        tries = (
            candidate(record, table.terms(), some, (), self.recipient)
            for some in (items[-20:], items)
        )
        return not any(prepare(each, self.profile).messages for each in tries)


def target_for(
    to: str,
    *,
    window: int | str | None = None,
    reserve: int | str | None = None,
    format: str | None = None,
    count_with: str | os.PathLike[str] | Count | None = None,
) -> Target:
    """Checks the arguments of `hand_off` that describe its recipient."""
    recipient = model_named(to)
    row, profile = table.target(format, recipient)
    found = default_window(recipient, row) if window is None else (window_size(window), "")
    if found is None:
        raise needs_window(recipient, row)
    size, source = found
    family = family_of(recipient)
    name, count = counter(count_with, family)
    return Target(
        recipient=recipient,
        profile=profile,
        costs=Costs(count, family),
        window=size,
        reserve=size // 4 if reserve is None else _reserve(reserve, size),
        format=row.name,
        counter=name,
        for_agent=bool(row.agent),
        warnings=tuple(doubts(recipient, row)),
        window_source=source,
    )


def _reserve(value: int | str, window: int) -> int:
    if (size := tokens_in(value)) is None or size >= window:
        raise UsageError(f"the reserve must be from 0 to below the window, not {quote(value)}")
    return size
