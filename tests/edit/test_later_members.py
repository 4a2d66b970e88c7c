"""What a later 1.x adds to a part neither stops a command nor outlasts a redaction."""

import copy
import json
import random

import pytest

import turnrec
from support.handoffs import RECIPIENTS
from support.records import HEADER, MODEL, jsonl, summary, text, turn
from support.seeded import seeds
from turnrec._core.shape import schema

pytestmark = pytest.mark.filterwarnings("ignore::turnrec.RecordWarning")

SECRET, OTHER = "zz-FAKE123", "yy-FAKE456"
LONG = f"key {OTHER} " + "some words " * 150
VENDOR = {"format": "anthropic", "data": "{}"}
FILE = {"type": "file", "media_type": "text/plain", "data": "aGk="}
LATER = {"type": "later"}
TURNS = [
    ("system", [text("Be brief."), {"type": "tools", "tools": [{"name": "f", "vendor": VENDOR}]}]),
    ("user", [text(LONG), FILE, LATER]),
    (
        "assistant",
        [
            {"type": "reasoning", "text": LONG, "opaque": {"issuer": "acme", "data": "sig"}},
            {"type": "reasoning"},
            {**text(LONG), "vendor": VENDOR},
            {"type": "other", "vendor": VENDOR},
            {"type": "tool_call", "call": "k", "name": "f", "arguments": json.dumps({"a": LONG})},
        ],
    ),
    ("tool", [{"type": "tool_result", "call": "k", "content": [text(LONG), FILE, LATER]}]),
    ("assistant", [text("Done.")]),
    ("user", [text("Go on.")]),
]
# A name that 1.0 has for another object is the likeliest to be mistaken.
NAMES = sorted({n for each in schema(False)["$defs"].values() for n in each.get("properties", ())})
NAMES += ["text", "content", "arguments", "name", "data", "uri", "tools", "error", "new"] * 6
VALUES = [SECRET, [SECRET], {SECRET: 1}, [text(SECRET)], {"data": [SECRET, None]}, 7, None, True]
EXPORTS = (*RECIPIENTS, "claude-code", "codex", "pi", "opencode", "gemini-cli", "atif", "markdown")


def objects(value):
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value:
        if isinstance(each, dict | list):
            yield from objects(each)


def later_record(seed):
    """A valid record, with members that 1.0 lacks on the objects within its parts."""
    choose = random.Random(seed).choice
    entries = [{**HEADER, "turnrec": "1.1"}]
    for number, (role, parts) in enumerate(TURNS):
        entries.append(turn(f"t{number}", f"t{number - 1}" if number else None, role, parts))
    if seed % 3 == 0:
        entries.append(summary("c", "t5", ["t0", "c", "t2", "t3", "t4", "t5"], ["t1"]))
        entries[-1]["parts"].append(LATER)
    entries = json.loads(json.dumps(entries))
    entries[1]["parts"][0]["later"] = SECRET
    holders = [each for entry in entries for each in objects(entry.get("parts", []))]
    for _ in range(60):
        holder, name = choose(holders), choose(NAMES)
        # A part's skeleton keeps these, whatever its type.
        if name in holder or (name in ("call", "author") and "type" in holder):
            continue
        holder[name] = copy.deepcopy(choose(VALUES))
        try:
            turnrec.Record(entries)
        except turnrec.InvalidRecord:
            del holder[name]
    return turnrec.Record(entries)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_no_command_stops_at_a_later_member(run, home, tmp_path, seed):
    path, out = tmp_path / "r.jsonl", tmp_path / "out.jsonl"
    turnrec.write(turnrec.seal(later_record(seed)), path)
    handoff = ["handoff", "--to", [*RECIPIENTS.values()][seed % 4], "-o", out, "--force"]
    commands = [
        *([name] for name in ("validate", "audit", "context", "lineage", "show")),
        ["show", "--html", tmp_path / "page.html"],
        ["show", "t2", "t3", "--everything"],
        ["search", "words"],
        *(["export", "--format", name, *more] for name in EXPORTS for more in ([], ["--history"])),
        ["export", "--format", "sharegpt"],
        ["export", "--format", "parquet", "-o", tmp_path / "r.parquet"],
        *([*handoff, "--window", window] for window in ("700", "1500", "100k")),
        [*handoff, "--window", "1500", "--quote", "--redact-history"],
        ["redact", "--entry", "t2", "--entry", "t3", "--keep-rest", "-o", out, "--force"],
    ]
    for name, *options in commands:
        done = run(name, path, *options)
        assert done.exit_code == 0, (name, options, done.output)


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(30))
def test_no_later_member_outlasts_a_redaction(seed):
    record = later_record(seed)
    if seed % 2:
        record = turnrec.hand_off(
            record, to=RECIPIENTS["anthropic"], window=1200, summarize=lambda _: "Gist."
        )
    if seed % 4 < 2:  # Its cleaned copies hold the members once more.
        record = turnrec.redact(record, match=OTHER, keep_rest=True)
    assert SECRET.encode() not in jsonl(turnrec.redact(record, match=SECRET, keep_rest=True))


@pytest.mark.parametrize(
    ("name", "members"),
    [
        ("about", {"about": SECRET}),
        ("sources", {"sources": [SECRET]}),
        ("usage", {"usage": {"input": 1, "why": SECRET}}),
        ("author", {"author": {**MODEL, SECRET: 1}}),
        ("author", {"author": {"kind": "human", "model": SECRET}}),
        ("type", {"parts": [{"type": SECRET}]}),
        ("call", {"parts": [{**text("a"), "call": SECRET}]}),
    ],
)
def test_a_match_outside_the_units_is_named(name, members):
    record = turnrec.Record([{**HEADER, "turnrec": "1.1"}, {**turn("t", None), **members}])
    with pytest.raises(turnrec.Error, match=f"`{name}` of t matches"):
        turnrec.redact(record, match=SECRET)
