"""Who reads next, by which API, and with how much room."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from turnrec._core.errors import UsageError
from turnrec._core.record import Record
from turnrec._core.text import quote
from turnrec._core.types import Entry, Recipient
from turnrec._handoff.costs import Costs
from turnrec._handoff.recipient import model_named
from turnrec._handoff.tokenizers import Count, counter
from turnrec._handoff.windows import tokens_in, window_size
from turnrec._render import Profile, candidate, prepare, profile_for
from turnrec._render.profiles import APIS, provider_of

_BY_PROVIDER = {"anthropic": "anthropic", "openai": "openai-responses", "google": "gemini"}
# The API that each agent speaks. pi speaks the recipient's.
AGENTS = {"claude-code": "anthropic", "codex": "openai-responses", "pi": None}
FORMATS = (*APIS, *AGENTS)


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
    warnings: tuple[str, ...] = ()

    @property
    def room(self) -> int:
        return self.window - self.reserve

    def count(self, record: Record, items: Sequence[Entry], quoted: Collection[str]) -> int:
        selection = candidate(record, items, quoted, self.recipient)
        return self.costs.request(prepare(selection, self.profile))

    def gets_nothing(self, record: Record, items: Sequence[Entry]) -> bool:
        tries = (candidate(record, some, (), self.recipient) for some in (items[-20:], items))
        return not any(prepare(each, self.profile).messages for each in tries)


def target_for(
    to: str,
    *,
    window: int | str | None,
    reserve: int | str | None = None,
    format: str | None = None,
    count_with: str | os.PathLike[str] | Count | None = None,
) -> Target:
    """Checks the arguments of `hand_off` that describe its recipient."""
    recipient = model_named(to)
    window = window_size(window)
    reserve = window // 4 if reserve is None else _reserve(reserve, window)
    format, api = _formats(format, recipient)
    name, count = counter(count_with, recipient)
    profile = profile_for(api, recipient)
    return Target(recipient, profile, Costs(count), window, reserve, format, name)


def _reserve(value: int | str, window: int) -> int:
    if (size := tokens_in(value)) is None or size >= window:
        raise UsageError(f"the reserve must be from 0 to below the window, not {quote(value)}")
    return size


def _formats(format: str | None, recipient: Recipient) -> tuple[str, str]:
    """The format, and the API by which it reaches the recipient."""
    usual = _BY_PROVIDER.get(provider_of(recipient) or "", "openai-chat")
    if format is None:
        return usual, usual
    if format not in FORMATS:
        raise UsageError(f"no model reads {quote(format)}; choose from {', '.join(FORMATS)}")
    return format, AGENTS.get(format, format) or usual
