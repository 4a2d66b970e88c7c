"""Mutation testing of an implementation's core against the suite. See spec/contributing.md."""

import argparse
import json
import math
import os
import random
import re
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from targets import JavaScript, Python

from turnrec._conformance.cases import load_cases

# The cases at a limit take seconds. Only a mutant whose line or function is so named meets them.
LIMITS = {"limit-size": "MAX_BYTES|_size|CR", "limit-values": "MAX_VALUES|_check_limits"}


def is_large(case):
    return bool(case.repeat) and len(case.repeat["text"]) * case.repeat["times"] > 10**6


def cases_to_try():
    """Those in JSON Lines. Of the large ones, only what validates."""
    for case in load_cases():
        checks = [c for c in case.checks if c.operation == "validate" or not is_large(case)]
        if checks and "yaml" not in case.features:
            yield replace(case, checks=tuple(checks))


class Order:
    """Puts first the cases that have killed mutants nearby, and those of a rule named nearby."""

    def __init__(self):
        self.kills = defaultdict(Counter)

    def likely_first(self, cases, mutant):
        near, far = self.kills[mutant["file"], mutant["scope"]], self.kills[mutant["file"]]
        named = {rule for rule in {case.rule for case in cases} if rule in mutant["around"]}
        return sorted(
            cases,
            key=lambda case: (-near[case.name], -far[case.name], case.rule not in named),
        )

    def learn(self, mutant, killer):
        self.kills[mutant["file"], mutant["scope"]][killer] += 1
        self.kills[mutant["file"]][killer] += 1


def time_limit(target, cases):
    """Seconds of CPU, so that a busy machine kills no mutant: over twice what sound code needs."""
    before = sum(os.times()[2:4])
    if failing := target.first_failing([case for case in cases if not is_large(case)], 600):
        sys.exit(f"{failing} fails without any mutation")
    return math.ceil(2 * (sum(os.times()[2:4]) - before)) + 1


def killer_of(mutant, target, cases, order, seconds):
    cases = order.likely_first(cases, mutant)
    small = [case for case in cases if not is_large(case)]
    line = (target.copy / mutant["file"]).read_text("utf-8").split("\n")[mutant["line"] - 1]
    limits = [rule for rule, name in LIMITS.items() if re.search(name, line + mutant["scope"])]
    large = [case for case in cases if is_large(case) and case.rule in limits]
    with target.mutated(mutant):
        killer = target.first_failing(small, seconds) or target.first_failing(large, 10 * seconds)
    if killer:
        order.learn(mutant, killer)
    return killer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=("python", "javascript"))
    parser.add_argument("--sample", type=int, help="try only so many mutants")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--log",
        type=Path,
        help="keep verdicts here; a later run tries each survivor only on cases that are new",
    )
    options = parser.parse_args()
    cases = list(cases_to_try())
    log = json.loads(options.log.read_bytes()) if options.log and options.log.exists() else {}
    order, survivors = Order(), []
    with tempfile.TemporaryDirectory(prefix="turnrec-") as folder:
        target = {"python": Python, "javascript": JavaScript}[options.language](Path(folder), cases)
        seconds = time_limit(target, cases)
        mutants = target.mutants()
        random.Random(options.seed).shuffle(mutants)
        chosen = mutants[: options.sample]
        for mutant in chosen:
            key = sha256(json.dumps(mutant).encode()).hexdigest()[:16]
            verdict = log.setdefault(key, {"killer": None, "passed": []})
            if not verdict["killer"]:
                passed = set(verdict["passed"])
                new = [case for case in cases if case.name not in passed]
                verdict["killer"] = killer_of(mutant, target, new, order, seconds)
                verdict["passed"] = [] if verdict["killer"] else [case.name for case in cases]
                if options.log and not verdict["killer"]:
                    options.log.write_text(json.dumps(log))
            else:
                order.learn(mutant, verdict["killer"])
            if not verdict["killer"]:
                survivors.append(mutant)
    if options.log:
        options.log.write_text(json.dumps(log))
    for each in sorted(survivors, key=lambda each: (each["file"], each["start"])):
        old, new = (" ".join(each[name].split())[:90] for name in ("old", "new"))
        print(f"{Path(each['file']).name}:{each['line']} {each['scope']}: {old}  ->  {new}")
    killed = len(chosen) - len(survivors)
    print(f"{killed} of {len(chosen)} killed ({killed / len(chosen):.0%}); {len(mutants)} in all")


main()
