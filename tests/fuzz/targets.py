"""What must hold for any bytes at all: a clean refusal, or a result that is valid."""

import io
import re
import warnings
from contextlib import nullcontext, suppress

import turnrec
from turnrec._edit.recover import salvage
from turnrec._files.write import serialise


def named(data, name):
    file = io.BytesIO(data)
    file.name = name
    return file


def records(data):
    # YAML takes ten times as long, so most of what looks like JSON Lines is spared it.
    yaml = len(data) % 16 == 0 or not data.startswith(b"{")
    for name in ("a.turnrec.jsonl", "a.turnrec.yaml")[: 1 + yaml]:
        kept, rest = io.BytesIO(), io.BytesIO()
        try:
            problems = turnrec.validate(named(data, name))
            _, done = salvage(
                named(data, name), kept, lambda rest=rest: nullcontext(rest), yaml=False
            )
        except turnrec.Error:
            continue
        assert (done.damage is None) == (not problems)
        assert not any(re.search("[\x00-\x1f\x7f-\x9f]", str(problem)) for problem in problems)
        if done.moved:
            turnrec.read(io.BytesIO(rest.getvalue()))
        use(turnrec.read(io.BytesIO(kept.getvalue())), yaml)


def use(record, yaml):
    record.context()
    record.lineage()
    if yaml:
        assert turnrec.read(named(b"".join(serialise(record, yaml)), "a.yaml")) == record
    with warnings.catch_warnings(action="ignore"):
        try:
            turnrec.redact(record, match="[aeiou1]", keep_rest=True)
        except turnrec.InvalidRecord:
            raise
        except turnrec.Error:
            pass  # Nothing matched.


def importers(data):
    found = []
    with suppress(turnrec.Error):
        found.extend(turnrec.each_from_format(data))
    for record in found:
        assert turnrec.validate(record, sealed=True) == []
        record.context()
        record.lineage()
