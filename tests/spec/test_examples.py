"""Every example in the specification, found by its title."""

import hashlib
import io
import json
import re
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import turnrec
from support.records import jsonl

ROOT = Path(__file__).parents[2]
SPEC = (ROOT / "spec" / "1.0" / "index.md").read_text("utf-8")
EXAMPLES = dict(re.findall(r'(?ms)^```\w+ title="([^"]+)"\n(.*?)^```', SPEC))
RECORDS = ["trip", "tools", "worked", "yaml"]
RESULTS = ["trip: context", "trip: lineage", "tools: context"]


def record(name):
    return turnrec.read(io.BytesIO(EXAMPLES[name].encode()))


def test_no_example_is_left_out():
    worked = ["worked: hashed", "worked: signed", "worked: redacted"]
    assert sorted(EXAMPLES) == sorted([*RECORDS, *RESULTS, *worked])
    assert set(re.findall(r"(?m)^```(\w+)$", SPEC)) == {"text"}  # The formulas.


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_is_valid(name):
    assert turnrec.validate(io.BytesIO(EXAMPLES[name].encode())) == []


@pytest.mark.parametrize("title", RESULTS)
def test_a_result_is_what_the_command_prints(run, title):
    name, command = title.split(": ")
    printed = run(command, "-", "--json", input=EXAMPLES[name]).stdout
    assert json.loads(printed) == json.loads(EXAMPLES[title])


def test_the_yaml_scalars_are_strings():
    turn = record("yaml")["t1"]
    assert (turn["time"], turn["parts"][0]["text"]) == ("2026-01-09T13:50:58", "no")


def test_the_hashed_bytes_give_the_records_digests():
    digests = []
    for pair in EXAMPLES["worked: hashed"].split("\n\n"):
        hashed, digest = pair.splitlines()
        assert hashlib.sha256(hashed.replace("\\n", "\n").encode()).hexdigest() == digest
        digests.append(digest)
    assert digests.pop(1) == json.loads(EXAMPLES["worked: redacted"])["parts"][0]["redacted"]
    assert digests == [entry["digest"] for entry in record("worked")]


def test_the_signed_bytes_give_the_signature():
    key = Ed25519PrivateKey.from_private_bytes(bytes(range(32)))
    seal = record("worked")[-1]
    assert key.sign(EXAMPLES["worked: signed"].strip().encode()).hex() == seal["signature"]
    assert turnrec.verify(record("worked"), trust=key.public_key()).digest == seal["digest"]


def test_the_redacted_turn_is_valid_and_does_not_verify():
    redacted = turnrec.redact(record("worked"), entries="t1")
    assert redacted["t1"] == json.loads(EXAMPLES["worked: redacted"])
    with pytest.raises(turnrec.InvalidRecord, match="anchor-redactions"):
        turnrec.verify(io.BytesIO(jsonl(redacted)), digest=redacted.digest)


def test_every_rule_binds_an_actor():
    rules = re.findall(r"(?ms)^#### `([a-z0-9-]+)`\n(.*?)(?=^#|\Z)", SPEC)
    assert len(rules) == len(dict(rules)) == SPEC.count("\n#### ")
    bound = r"\b(reader|validator|verifier|writer)\b[^.]*\bMUST\b"
    assert [id for id, prose in rules if not re.search(bound, prose)] == []


def test_every_problem_reported_for_a_conformance_case_names_a_rule():
    """The suite compares only a file's first problem. This takes the later ones too."""
    codes = set()
    for path in (ROOT / "conformance" / "cases").glob("*/*.turnrec.*"):
        problems = turnrec.validate(path)
        codes |= {problem.code for problem in problems or turnrec.read(path).unknown}
    assert len(codes) > 30
    assert codes <= set(re.findall(r"(?m)^#### `(.+)`", SPEC))
