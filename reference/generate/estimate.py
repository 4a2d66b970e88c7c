"""Fits the token estimate, and writes its data. README.md says what must be installed.

Each family's prices are found in two steps. Least squares on short stretches of text gives what
each charge really costs. A linear program then raises those prices, by as little on everyday text
as will do, until no longer sample is under its real count.
"""

import json
import sys
import textwrap
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import linprog, nnls

from generate.oracles import oracles
from generate.texts import PROSE, everyday, samples, unusual
from turnrec._handoff.estimate import SCRIPTS, charges, fragments, stem, trigrams

DATA = Path(__file__).parents[1] / "turnrec/_handoff/data"
PIECES, TRIGRAMS = 4000, 1800
SYMBOLS = "‘’“”–—…•→←↑↓│├└┌┐┘┤║✓✔✗✅❌°·×«»§©†【】、。「」《》，：；！？（）\xa0"  # noqa: RUF001
# Charges that are one token each, which least squares need not find.
KNOWN = ("byte", "listed symbol", "listed symbol, further token", "ruled line")
# For text that is unlike any sample. In most scripts the only samples are programs' messages.
MARGIN, WIDE_MARGIN = 1.04, 1.15
THINLY_SAMPLED = {"hangul", *(name for first, _, name in SCRIPTS if first > 0x500)}


def commonest(texts):
    """The pieces and the trigrams that are in most samples. Each kind of text weighs alike."""
    spread, runs = Counter(), Counter()
    for text in texts:
        some = samples(text, 300)
        for sample in some:
            for piece in set(map(stem, fragments(sample))):
                if piece and piece.isascii() and not piece.strip().isdigit():
                    spread[piece] += 30_000 // max(len(some), 100)
    for piece, weight in spread.items():
        for run in trigrams(piece.strip()) if piece[-1].isalpha() else ():
            runs[run] += weight
    return [*_top(spread, PIECES), *SYMBOLS], _top(runs, TRIGRAMS)


def _top(counts, most):
    return sorted(sorted(counts, key=lambda key: (-counts[key], key))[:most])


def tokens_of(piece, count):
    """What the piece costs between neighbours that it cannot merge with."""
    before = "a1" if piece[0].isalpha() else "a"
    return max(1, count(f"{before}{piece}1") - count(before) - 1)


def charged(texts, listed, common):
    of_piece = cache(lambda piece: list(charges(piece, listed, common)))
    for text in texts:
        total = Counter()
        for piece, times in fragments(text).items():
            for name, amount in of_piece(piece):
                total[name] += amount * times
        yield total


def fitted(weighed, count, listed, common):
    """`weighed` has each sample, and how much an over-count of it matters."""
    long = [text for text, _ in weighed]
    short = [text[at : at + 200] for text in long for at in range(0, len(text), 800)]
    rows = list(charged(long + short, listed, common))
    names = sorted({name for row in rows for name in row})
    amounts = np.array([[row[name] for name in names] for row in rows], float)
    real = np.array([count(text) for text in long + short], float)

    known, weights = np.isin(names, KNOWN), 1 / np.maximum(real, 20)
    # Where those alone are too many, as for characters that a tokenizer drops, nothing is learnt.
    weights *= amounts @ known <= real
    rest = (amounts * ~known * weights[:, None])[len(long) :]
    least = known + nnls(rest, ((real - amounts @ known) * weights)[len(long) :])[0]
    shares = amounts[: len(long)] / np.maximum(real[: len(long), None], 1)
    waste = np.array([weight for _, weight in weighed]) @ shares
    # Without a ceiling, one rare charge would be made to pay for a whole language.
    bounds = [(price, 2 * price + 1) for price in least]
    result = linprog(waste, A_ub=-shares, b_ub=-np.ones(len(long)), bounds=bounds)
    if not result.success:
        raise SystemExit(f"no prices cover every sample: {result.message}")
    prices = result.x * [WIDE_MARGIN if name in THINLY_SAMPLED else MARGIN for name in names]
    return dict(zip(names, np.ceil(np.round(prices * 1000, 3)) / 1000, strict=True))


def write(name, rows):
    (DATA / name).write_text("{\n" + ",\n".join(rows) + "\n}\n", "ascii")


def main(node_modules):
    texts, counts = everyday(node_modules), oracles(node_modules)
    weighed = [
        (sample, 4 if kind in PROSE else 1)
        for kind, text in texts.items()
        for sample in samples(text, 60)
    ]
    weighed += [(sample, 0.2) for _, text in unusual(node_modules) for sample in samples(text, 15)]
    listed, common = commonest(texts.values())
    prices, tokens = defaultdict(list), defaultdict(list)
    for family, count in counts.items():
        costs = {piece: tokens_of(piece, count) for piece in listed}
        for piece, cost in costs.items():
            tokens[piece].append(cost)
        for name, price in fitted(weighed, count, costs, set(common)).items():
            prices[name].append(price)
        print(f"{family}: fitted to {len(weighed):,} samples", flush=True)

    table = {"families": list(counts), **prices}
    write("prices.json", (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in table.items()))
    alike = defaultdict(list)
    for piece, costs in tokens.items():
        alike[" ".join(map(str, costs))].append(piece)
    write("pieces.json", (f'"{costs}": {json.dumps(alike[costs])}' for costs in sorted(alike)))
    (DATA / "trigrams.txt").write_text(textwrap.fill(" ".join(common), 99) + "\n", "ascii")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
