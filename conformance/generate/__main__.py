"""Writes the conformance cases: `python conformance/generate [FOLDER]`.

Every expected value is stated here from the specification. Nothing in this folder imports turnrec:
digests come from rfc8785 and hashlib, and signatures from securesystemslib.
"""

import importlib
import json
import sys
from collections import defaultdict
from pathlib import Path

sys.modules["turnrec"] = None  # Makes importing it an error.

TOPICS = [
    *("values", "yaml", "versions", "shapes", "links", "views", "integrity", "signatures"),
    *("writing", "many", "operations"),
]
DEFAULT = Path(__file__).parents[1] / "cases"


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def listing(cases):
    """A check a line: small, and still easy to read in a diff."""
    blocks = []
    for case in cases:
        head = compact({key: value for key, value in case.items() if key != "checks"})[:-1]
        checks = ",\n  ".join(map(compact, case["checks"]))
        blocks.append(f'{head},"checks":[\n  {checks}]}}')
    return "[\n" + ",\n".join(blocks) + "\n]\n"


def main(folder):
    for topic in TOPICS:
        importlib.import_module(f"cases_{topic}")
    files, by_rule = {}, defaultdict(list)
    for case, stored in importlib.import_module("kit").CASES.values():
        files[case["file"]] = stored
        by_rule[case["rule"]].append(case)
    files |= {f"{rule}.json": listing(cases).encode() for rule, cases in by_rule.items()}
    for name, stored in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(stored)
    for stale in [*folder.glob("*.json"), *folder.glob("*/*.turnrec.*")]:
        if stale.relative_to(folder).as_posix() not in files:
            stale.unlink()


main(Path(sys.argv[1]) if sys.argv[1:] else DEFAULT)
