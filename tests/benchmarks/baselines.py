"""What `validate` is compared with: python baselines.py NAME FILE. Each imports only its own."""

import hashlib
import json
import sys


def floor(lines):
    for line in lines:
        json.loads(line)
        hashlib.sha256(line).digest()


def obvious(lines):
    """The schema and the digests with the usual libraries. It checks no reference."""
    from pathlib import Path

    import jsonschema
    import rfc8785

    schema = Path(__file__).parents[2] / "schemas" / "1.0" / "entry.schema.json"
    validator = jsonschema.Draft202012Validator(json.loads(schema.read_bytes()))

    def digest(prefix, value):
        return hashlib.sha256(f"turnrec/1 {prefix}".encode() + rfc8785.dumps(value)).hexdigest()

    def redacted(unit, kept=()):
        return {"redacted": digest("unit\n", unit), **{k: unit[k] for k in kept if k in unit}}

    previous = ""
    for line in lines:
        entry = json.loads(line)
        validator.validate(entry)
        stated = entry.pop("digest")
        if "parts" in entry:
            entry["parts"] = [
                redacted(p, ("type", "author", "origin", "call")) for p in entry["parts"]
            ]
        if "meta" in entry:
            entry["meta"] = redacted(entry["meta"])
        previous = digest("entry\n" + previous, entry)
        assert previous == stated


def scroll_seal(lines):
    import agent_scroll

    for turn in agent_scroll.seal_chain([json.loads(line) for line in lines]):
        print(json.dumps(turn))


def scroll_verify(lines):
    import agent_scroll

    assert agent_scroll.verify([json.loads(line) for line in lines]).ok


if __name__ == "__main__":
    with open(sys.argv[2], "rb") as file:
        globals()[sys.argv[1]](file)
