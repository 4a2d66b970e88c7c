"""Shows that a handoff's time grows with the record's length, and not with its square.

python tests/benchmarks/handoff.py
"""

import sys
import time
import warnings
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import turnrec
from handoffs import GPT, linked, rounds, said
from records import summary

FIRST = said("first", "user", "Go.")
CIPHER = {"type": "other", "opaque": {"issuer": "another", "data": "x"}}


def calls(n):
    return linked(FIRST, *rounds(n // 2, output=100)), {}


def all_cleared(n):
    return calls(n)[0], {"window": 75 * n}


def pinned(n):
    return calls(n)[0], {"window": 100 * n, "pins": [f"a{each}" for each in range(0, n // 2, 2)]}


def replacements(n):
    chain = (said(f"v{each + 1}", "user", "Again.", replaces=f"v{each}") for each in range(n))
    return linked(said("v0", "user", "Go."), *chain, *rounds(200)), {"pins": ["v0"]}


def rolling(n, **members):
    entries = [summary("s0", None, ["s0"], [])]
    for each in range(1, n + 1):
        entries.append(said(f"t{each}", "user", "Go on."))
        made = summary(f"s{each}", None, [f"s{each}"], [f"s{each - 1}", f"t{each}"])
        entries.append(made | members)
    return linked(*entries, *rounds(200)), {"summarize": lambda _: "Gist."}


def encrypted(n):
    return rolling(n, parts=[CIPHER])


def system_turns(n):
    return linked(*(said(f"s{each}", "system", "Be brief.") for each in range(n)), FIRST), {}


def main():
    warnings.simplefilter("ignore")
    print(f"{'seconds of CPU':<15}{'2,500':>8}{'10,000':>8}")
    for make in (calls, all_cleared, pinned, replacements, rolling, encrypted, system_turns):
        print(f"{make.__name__:<15}", end="")
        for size in (2500, 10_000):
            record, options = make(size)
            start = time.process_time()
            turnrec.hand_off(record, **{"to": GPT, "window": 8000, **options})
            print(f"{time.process_time() - start:8.2f}", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
