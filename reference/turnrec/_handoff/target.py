"""The target of a handoff: the recipient's name, the API that it is reached by, and its window."""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from fractions import Fraction
from functools import cache
from typing import Any

from turnrec._core.context import parse_recipient
from turnrec._core.errors import UsageError
from turnrec._core.record import Record
from turnrec._core.text import quote
from turnrec._core.types import Entry, Recipient
from turnrec._formats import table
from turnrec._formats.row import Agent, Format
from turnrec._formats.settings import listed_model
from turnrec._handoff.costs import Costs
from turnrec._handoff.estimate import read_data
from turnrec._handoff.families import family_of
from turnrec._handoff.tokenizers import Count, counter
from turnrec._render import Profile, Selection, prepare
from turnrec._traits.makers import MAKERS, maker_of, provider_of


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
    # Whether the format is an agent's, which brings its own system prompt and tools.
    for_agent: bool
    warnings: tuple[str, ...] = ()
    # Where the window's size is from, if it was not given.
    window_source: str = ""
    any_prefix: bool = False  # As in `Selection`.

    @property
    def token_budget(self) -> int:
        return self.window - self.reserve

    def count(self, record: Record, items: Sequence[Entry], quoted: Collection[str]) -> int:
        """The tokens of the request that the items make. `quoted` has the ids sent as testimony."""
        return self.costs.request(prepare(self.selection(record, items, quoted), self.profile))

    def selection(
        self, record: Record, items: Sequence[Entry], quoted: Collection[str]
    ) -> Selection:
        terms, ids = table.terms(), frozenset(quoted)
        return Selection(record, items, terms, ids, self.recipient, any_prefix=self.any_prefix)

    def has_no_messages(self, record: Record, items: Sequence[Entry]) -> bool:
        """Whether a request made from the items would be empty."""
        # The last few items usually settle it, and are quick to render.
        tries = (self.selection(record, some, ()) for some in (items[-20:], items))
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
        raise unknown_window_error(recipient, row)
    size, source = found
    if reserve is None and window is None and row.agent:
        reserve = agent_reserve(row.name, row.agent, size)
    family = family_of(recipient)
    name, count = counter(count_with, family)
    return Target(
        recipient=recipient,
        profile=profile,
        costs=Costs(count, family),
        window=size,
        reserve=size // 4 if reserve is None else _parse_reserve(reserve, size),
        format=row.name,
        counter=name,
        for_agent=bool(row.agent),
        warnings=tuple(name_warnings(recipient, row)),
        window_source=source,
    )


def agent_reserve(name: str, agent: Agent, window: int) -> int:
    """The tokens that the agent takes, and a quarter of the rest, or it would compact at once."""
    free = agent.compacts_at(window) - agent.own_tokens
    if free <= 0:
        raise UsageError(
            f"{name} takes {window - free:,} tokens for itself, which leaves nothing of a window of"
            f" {window:,}; give a larger --window, or set --reserve"
        )
    return window - free * 3 // 4


def _parse_reserve(value: int | str, window: int) -> int:
    if (size := parse_tokens(value)) is None or size >= window:
        raise UsageError(f"the reserve must be from 0 to below the window, not {quote(value)}")
    return size


# Products whose names people write for their makers'.
_PRODUCTS = {"claude": "anthropic", "chatgpt": "openai", "gpt": "openai", "gemini": "google"}


def model_named(name: str) -> Recipient:
    """Parses PROVIDER/MODEL. Raises UsageError if the name is malformed."""
    whole = isinstance(name, str) and name.isprintable() and name == name.strip("/ ")
    if not whole or not name:
        raise UsageError(f"{quote(name)} is not PROVIDER/MODEL, as openai/gpt-5.2 is")
    return parse_recipient(name)


def name_warnings(recipient: Recipient, row: Format) -> Iterator[str]:
    """Warns of a recipient's name that looks mistaken. It is no error, as a server may use it."""
    model, agents = recipient["model"], set(table.targets()) - set(table.apis())
    provider, maker = recipient.get("provider", "").lower(), maker_of(model)
    if (first := provider or model.lower()) in agents:
        yield (
            f"{quote(first)} is an agent, not a {'provider' if provider else 'model'}: name its"
            f" model as PROVIDER/MODEL, and add --format {first}"
        )
    elif not provider and (first in MAKERS or first in _PRODUCTS):
        yield f"{quote(model)} is not a model: name one, as {_PRODUCTS.get(first, first)}/MODEL"
    elif provider and (meant := _intended_provider(provider, maker)):
        better = quote(f"{meant}/{model}")
        yield f"the provider is given as {quote(provider)}; did you mean {better}?"
    elif row.agent and row.agent.uses_api and maker not in (None, row.agent.uses_api.provider):
        yield f"{row.name} does not run {quote(model)}, which is {maker}'s; choose another format"


def _intended_provider(provider: str, maker: str | None) -> str | None:
    """The provider that was probably meant, if this one looks wrong for a model by `maker`."""
    if provider in MAKERS:  # Google also serves other makers' models.
        return maker if provider not in (maker, "google") else None
    if provider.startswith(MAKERS):  # A service of the maker's, such as google-vertex.
        return None
    close = get_close_matches(provider, MAKERS, 1, 0.8)
    return _PRODUCTS.get(provider) or next(iter(close), None)


def unknown_window_error(recipient: Recipient, row: Format) -> UsageError:
    name = "/".join(filter(None, (recipient.get("provider"), recipient["model"])))
    if warning := next(name_warnings(recipient, row), None):
        return UsageError(warning)
    message = f"the window of {quote(name)} is not known; give it, as in --window 32k"
    own = [each for each in listed_models() if each.startswith(f"{provider_of(recipient)}/")]
    close = get_close_matches(f"{provider_of(recipient)}/{recipient['model']}", own, 1, 0.8)
    return UsageError(message + "".join(f" (or did you mean {each}?)" for each in close))


def next_reader(record: Record) -> Recipient:
    """The model that last replied or was last handed the conversation, whichever came later."""
    for node in reversed(record.path()):
        if node["type"] == "handoff":
            to: Recipient = node["to"]
            return to
        author = node["author"]
        if node.get("role") == "assistant" and "model" in author:
            provider: Recipient = {"provider": author["provider"]} if "provider" in author else {}
            return {**provider, "model": author["model"]}
    return {}


# A comma only divides thousands, and a point only comes before a unit: "32.000" is refused.
_SIZE = re.compile(r"(\d{1,3}(?:[,_]\d{3}){1,5}|\d{1,16}|\d{1,9}\.\d{1,6}(?= ?[km])) ?([km]?)")
_UNITS = {"": 1, "k": 1000, "m": 1_000_000}
# The end of a snapshot's name.
DATE = re.compile(r"[-@]20\d\d-?\d\d-?\d\d$")


def parse_tokens(value: object) -> int | None:
    """Reads 32000, "32,000", "32k" or "1.5m". None if it is no whole number of tokens."""
    if isinstance(value, str) and (found := _SIZE.fullmatch(value.strip().lower())):
        size = Fraction(found[1].replace(",", "")) * _UNITS[found[2]]
        value = int(size) if size.denominator == 1 else None
    elif isinstance(value, str):
        with suppress(ValueError):
            value = int(value)
    return value if type(value) is int and 0 <= value < 2**53 else None


def window_size(value: int | str) -> int:
    if not (size := parse_tokens(value)):
        raise UsageError(
            f"the window is a number of tokens above 0, such as 32000 or 32k, not {quote(value)}"
        )
    return size


def default_window(recipient: Recipient, row: Format) -> tuple[int, str] | None:
    """The model's input limit, or the agent's if that is less, and where the figure is from."""
    provider, model = provider_of(recipient), recipient["model"].removeprefix("models/")
    undated = DATE.sub("", model.lower())
    # Some hosts write claude-sonnet-4.6.
    names = (model, model.lower(), undated, re.sub(r"^(claude-.*)\.", r"\1-", undated))
    limits, found = _table()["limits"].get(provider, {}), list[tuple[int, str]]()
    if limit := next((limits[name] for name in names if name in limits), None):
        found.append((limit, f"the model's input limit as of {_table()['date']}"))
    if row.agent:
        rows = (listed_model(row.package, provider, name) for name in names)
        if listed := next(filter(None, rows), None):
            found.append((listed["window"], f"what {row.name} gives this model by default"))
        elif found:
            found.append((row.agent.usual_window, f"assumed, as {row.name} does not list it"))
    return min(found, key=lambda each: each[0], default=None)


def listed_models() -> list[str]:
    return [f"{name}/{model}" for name, limits in _table()["limits"].items() for model in limits]


@cache
def _table() -> Any:
    """reference/generate/windows.py writes it."""
    return json.loads(read_data("windows.json"))
