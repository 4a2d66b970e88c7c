"""Fuzzes with atheris: python tests/fuzz/fuzz.py records|importers FOLDER [libFuzzer's flags].

FOLDER keeps the inputs between runs, and any that fails. Make that one a test.
"""

import gzip
import json
import os
import random
import sys
from pathlib import Path

import atheris

ROOT = Path(__file__).parents[2]
MOST_BYTES = 12_000
ODD = [None, True, 0, -1, 0.5, 1e300, 2**70, "", " ", "a", "\ud83d", [], [[]], [None], {}, {"a": 1}]

with atheris.instrument_imports(include=["turnrec"]):
    import pkgutil

    import targets

    import turnrec

    # The package imports lazily, and atheris sees only what is imported here.
    for part in ("_core", "_files", "_formats"):
        for module in pkgutil.walk_packages([f"{turnrec.__path__[0]}/{part}"], f"turnrec.{part}."):
            __import__(module.name)


def places(value):
    """Each container within a value, with each of its keys."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def rows_of(data):
    try:
        return [json.loads(data)]
    except ValueError:
        return [json.loads(line) for line in data.split(b"\n") if line.strip()]


def dump(rows):
    return "\n".join(map(json.dumps, rows)).encode()


def mutate(data, most, seed):
    """Changes one JSON value two times in three: changed bytes seldom get past a parser."""
    chance = random.Random(seed)
    try:
        rows = rows_of(data)
        found = list(places(rows))
    except (ValueError, RecursionError):
        found = []
    if not found or chance.random() < 1 / 3:
        return atheris.Mutate(data, most)
    holder, key = chance.choice(found)
    alike = [place for place in found if place[1] == key]
    other, other_key = chance.choice(chance.choice([alike, alike, found]))
    copy, action = json.loads(json.dumps(other[other_key])), chance.randrange(4)
    if action == 0:
        del holder[key]
    elif action == 1 and isinstance(holder, list):
        holder.insert(key, copy)
    else:
        holder[key] = chance.choice(ODD) if action == 2 else copy
    return dump(rows)[:most]


def shortened(value, most):
    if isinstance(value, dict):
        return {key: shortened(member, most) for key, member in list(value.items())[: 3 * most]}
    if isinstance(value, list):
        return [shortened(element, most) for element in value[:most]]
    return value[:60] if isinstance(value, str) else value


def seeds(group):
    if group == "records":
        for path in (ROOT / "conformance" / "cases").rglob("*.turnrec.*"):
            yield path.read_bytes()[:MOST_BYTES]
        yield gzip.compress(b'{"type":"header","turnrec":"1.0","id":"r"}')
        return
    for path in Path(os.environ["TURNREC_CORPUS"]).glob("*/*.*"):
        try:
            rows = rows_of(path.read_bytes())
        except ValueError:
            yield path.read_bytes()[:3000]
            continue
        for start in range(0, len(rows), 40):  # Every stretch of a log, behind its first row.
            yield dump(shortened([rows[0], *rows[start + 1 : start + 12]], 12))[:MOST_BYTES]


if __name__ == "__main__":
    _, group, folder, *flags = sys.argv
    os.makedirs(folder, exist_ok=True)
    for number, seed in enumerate(seeds(group)):
        Path(folder, f"seed-{number}").write_bytes(seed)
    defaults = [f"-artifact_prefix={folder}/", f"-max_len={MOST_BYTES}", "-timeout=20"]
    arguments = [sys.argv[0], folder, *defaults, "-max_total_time=600", *flags]
    atheris.Setup(arguments, getattr(targets, group), custom_mutator=mutate)
    atheris.Fuzz()
