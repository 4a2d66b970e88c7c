"""A token count that needs no tokenizer, and is meant never to be under.

Each piece of the text has a price. reference/generate/estimate.py fits the prices to each family's
real tokenizers, and writes them to the folder `data`.
"""

import json
import math
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files

from turnrec._handoff.pieces import charges, pieces


def data(name: str) -> str:
    return files("turnrec._handoff").joinpath("data", name).read_text("ascii")


@cache
def estimator(tokenizer: str) -> Callable[[str], int]:
    table = json.loads(data("prices.json"))
    column = table.pop("families").index(tokenizer)
    # In thousandths, so that the sum does not depend on its order.
    prices: dict[str, int] = {name: round(1000 * row[column]) for name, row in table.items()}
    listed = {
        piece: tokens
        for row, alike in json.loads(data("pieces.json")).items()
        for tokens in [int(row.split()[column])]
        for piece in alike
    }
    common = frozenset(data("trigrams.txt").split())

    @lru_cache(maxsize=1 << 16)
    def price(piece: str) -> int:
        return sum(prices[name] * times for name, times in charges(piece, listed, common))

    def estimate(text: str) -> int:
        return math.ceil(sum(price(piece) * times for piece, times in pieces(text).items()) / 1000)

    return estimate
