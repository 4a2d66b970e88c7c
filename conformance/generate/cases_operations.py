"""What the protocol asks of every operation: to check the whole record, and to know a caller's error."""

# The tables have one case a row.
# ruff: noqa: E501

from build import (
    ABSENT,
    ALICE,
    Spelled,
    but,
    chain,
    chained,
    changed,
    note,
    public,
    record,
    reply,
    seal,
    spell,
    text,
    user,
)
from kit import ERROR, READER_REJECTS, VERIFIER_REJECTS, add, check, problems

SOUND = chained(
    user("u1", text("No flights."), text("Trains.")),
    seal(key=ALICE),
    reply("a1"),
    seal("s2", key=ALICE),
)
FIRST, SECOND = SOUND[1]["parts"]


def everywhere(name, description, stored, line, code=None, form="jsonl"):
    """Each operation is asked about the first turn or seal, and must find the fault all the same."""
    code = code or name.split("/")[0]
    expect = problems(code, *(line if form == "yaml" else [line]))
    level = "verifier" if code in VERIFIER_REJECTS else "validator"
    checks = [
        check(level, "validate", expect),
        check("reader" if code in READER_REJECTS else level, "context", expect, at="u1"),
        check(level, "context", expect),
        check(level, "lineage", expect, at="u1"),
        check("verifier", "digests", expect),
        check("verifier", "redact", expect, units=[{"id": "u1", "part": 0}]),
        check("verifier", "redact", expect, units=[]),
        check("verifier", "verify", expect, keys=[public(ALICE)], at="s1", allow_redacted=True),
        *([check(level, "entries", expect)] if form == "yaml" else []),
    ]
    add(name, description, stored, checks, valid=False, form=form)


# fmt: off
CHANGED = changed(SOUND, 1, parts=[FIRST, but(SECOND, text="Planes.")])
FORGED = changed(SOUND, 4, signature=SOUND[2]["signature"])
everywhere("entry-digest/every-operation", "Every operation meets a changed text.", CHANGED, 2)
everywhere("entry-digest/every-operation-late", "Every operation meets a changed entry after the one that it asks about.", changed(SOUND, 3, stop="end"), 4)
everywhere("seal-signature/every-operation", "Every operation meets a forged second seal.", FORGED, 5)
everywhere("duplicate-key/every-operation", "Every operation meets a key twice in the last entry.", [*SOUND[:4], Spelled(spell(SOUND[4])[:-1] + ',"id":"s2"}')], 5)
for rule, what, entry in [
    ("version-major", "version 2.0", note(turnrec="2.0")),
    ("feature-known", "an unknown feature", note(requires=["x-merge"])),
    ("shape", "an unknown member", note(mood=1)),
    ("id-unique", "a repeated id", note("a1")),
    ("generated-by-model", "a generated turn in the user seat", reply("a2", role="user", parent=None)),
    ("unit-salt", "a meta without a salt", note(meta={"salt": ABSENT})),
]:
    everywhere(f"{rule}/every-operation", f"Every operation meets {what} in the last entry.", chain([*SOUND[:3], SOUND[3], entry]), 5)
for rule, what, entries, line in [("entry-digest", "a changed text", CHANGED, 2), ("seal-signature", "a forged second seal", FORGED, 5)]:
    everywhere(f"{rule}/every-operation-yaml", f"Every operation meets {what} in YAML.", "".join(f"--- {spell(each)}\n" for each in entries), (line, line), form="yaml")

add("tip/at-nothing", "The caller asks at an entry that is not there.", record(user("u1")),
    [check(level, operation, ERROR, at=at) for level, operation in [("reader", "context"), ("validator", "lineage")] for at in ("x", "U1", "", "constructor")], valid=True)
add("redaction/no-such-unit", "The caller names an entry, a part or a meta that is not there.", SOUND,
    [check("verifier", "redact", ERROR, units=[{"id": "u1", "part": 0}, unit])
     for unit in [{"id": "x", "part": 0}, {"id": "u1", "part": 2}, {"id": "u1", "part": -1}, {"id": "u1"}, {"id": "s1", "part": 0}]], valid=True)
# fmt: on
