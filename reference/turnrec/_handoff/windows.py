"""The size of a window."""

import re
from fractions import Fraction

from turnrec._core.errors import UsageError
from turnrec._core.text import quote

# A comma only divides thousands, and a point only comes before a unit: "32.000" is refused.
_SIZE = re.compile(r"(\d{1,3}(?:[,_]\d{3}){1,5}|\d{1,16}|\d{1,9}\.\d{1,6}(?= ?[km])) ?([km]?)")
_UNITS = {"": 1, "k": 1000, "m": 1_000_000}


def tokens_in(value: object) -> int | None:
    """Reads 32000, "32,000", "32k" or "1.5m". None if it is no whole number of tokens."""
    if isinstance(value, str) and (found := _SIZE.fullmatch(value.strip().lower())):
        size = Fraction(found[1].replace(",", "")) * _UNITS[found[2]]
        value = int(size) if size.denominator == 1 else None
    return value if type(value) is int and 0 <= value < 2**53 else None


def window_size(value: int | str | None) -> int:
    if not (size := tokens_in(value)):
        raise UsageError(
            f"the window is a number of tokens above 0, such as 32000 or 32k, not {quote(value)}"
        )
    return size
