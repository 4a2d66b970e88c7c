"""The size of a window: parsed from the user's text, or looked up for the model."""

import json
import re
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import Any

from turnrec._core.errors import UsageError
from turnrec._core.text import quote
from turnrec._core.types import Recipient
from turnrec._formats.row import Format
from turnrec._handoff.estimate import read_data
from turnrec._traits.makers import provider_of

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
    table = _table()
    limits = table["limits"].get(provider_of(recipient), {})
    model = recipient["model"].lower().removeprefix("models/")
    undated = DATE.sub("", model)
    # Some hosts write claude-sonnet-4.6.
    names = (model, undated, re.sub(r"^(claude-.*)\.", r"\1-", undated))
    limit: int | None = next((limits[name] for name in names if name in limits), None)
    if limit is None:
        return None
    if row.agent and (given := row.agent.window(limit)) < limit:
        return given, f"what {row.name} gives this model by default"
    return limit, f"the model's input limit as of {table['date']}"


def listed_models() -> list[str]:
    return [f"{name}/{model}" for name, limits in _table()["limits"].items() for model in limits]


@cache
def _table() -> Any:
    """reference/generate/windows.py writes it."""
    return json.loads(read_data("windows.json"))
