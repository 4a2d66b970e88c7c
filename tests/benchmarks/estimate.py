"""Measures the default count. reference/generate/README.md says what must be installed.

    python tests/benchmarks/estimate.py NODE_MODULES [LOG ...]

The first table is estimate / real count on samples of 4,000 characters that the prices were not
fitted to: the median, and the least. The second is the whole count / the provider's own, from the
`usage` in the logs.
"""

import statistics
import sys
import time
import warnings
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import turnrec
from generate.oracles import oracles
from generate.texts import FORTUNES, SHARE, read, samples
from support.usage import growth
from turnrec._handoff.estimate import estimator


def texts(records):
    parts = [part for record in records for entry in record for part in entry.get("parts", ())]
    results = [piece for part in parts for piece in part.get("content", ())]
    for name, found in (
        ("Messages in the logs", (part.get("text") for part in parts)),
        ("Tool arguments in the logs", (part.get("arguments") for part in parts)),
        ("Tool results in the logs", (piece.get("text") for piece in results)),
    ):
        if text := "\n".join(dict.fromkeys(filter(None, found))):
            yield name, text
    yield "English prose", read(FORTUNES, "literature", "science", "law", "politics", "education")
    yield "Perl", read(SHARE / "perl", "*.0/[A-T]*/*.pm")
    yield "Go", read(SHARE / "go-1.19/src", "net/http/*.go", "go/types/*.go")
    yield "Rust", read(SHARE / "cargo/registry", "regex-*/src/**/*.rs", each=40_000)
    yield "Vim's tutor in 30 languages", read(SHARE / "vim", "*/tutor/tutor.*.utf-8")


def cell(ratios):
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f})"


def main(node_modules, *logs):
    warnings.simplefilter("ignore")
    records, counts = [turnrec.from_format(log) for log in logs], oracles(node_modules)
    print("| Text | Samples |", " | ".join(counts), "|\n" + "|---" * (len(counts) + 2) + "|")
    characters = seconds = under = total = 0
    for name, text in texts(records):
        some, cells = samples(text, 200), []
        for family, count in counts.items():
            estimate, start = estimator(family), time.process_time()
            guesses = list(map(estimate, some))
            seconds += time.process_time() - start
            characters += sum(map(len, some))
            ratios = [guess / count(sample) for guess, sample in zip(guesses, some, strict=True)]
            under, total = under + sum(ratio < 1 for ratio in ratios), total + len(ratios)
            cells.append(cell(ratios))
        print(f"| {name} | {len(some)} |", " | ".join(cells), "|")
    print(f"\n{under} of {total:,} are under; {characters / seconds:,.0f} characters a second\n")

    by_model = defaultdict(list)
    for record in records:
        for model, ours, real in growth(record):
            by_model[model].append(ours / real)
    print("| Model | Stretches | Median (least) | Under |\n|---|---|---|---|")
    for model, ratios in sorted(by_model.items()):
        print(f"| {model} | {len(ratios)} | {cell(ratios)} | {sum(r < 1 for r in ratios)} |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
