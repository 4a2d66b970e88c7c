"""The feature `write`. The file holds the entries to write, and the answer is judged on meaning."""

# The tables have one case a row.
# ruff: noqa: E501

import json

from build import (
    ABSENT,
    ALICE,
    HUMAN,
    Spelled,
    but,
    call,
    gap,
    meaning,
    note,
    public,
    record,
    reply,
    seal,
    text,
    trim,
    user,
)  # fmt: skip
from cases_shapes import EVERY_ENTRY
from kit import add, check, problems

AWKWARD = [
    *("", " ", " a", "a ", "a\n", "\na", "a\n\n", " a\nb", "a \nb", "a\r\nb", "a\rb", "\ta", "\n"),
    *("\0", "\x1b[0m", "\x7f", "\x80", "\xa0", "\ufffe", "\uffff", "😀", "e\u0301", '"', "'", "\\"),
    *("---", "...", "a\n---\nb", "a\n...\n", "%a", "- a", "? a", "a: b", "a:", "a #b", "#a", "|"),
    *("&a", "*a", "!a", ">", "[", "{a}", "@a", "`a", ",", "a  b " * 40),
]
BREAKS = ["a\x85b", "a\u2028b", "a\u2029b", "\ufeffa", "a\n\u2028b\n", "a\nb\ufeff\n"]
CORE_WORDS = "null Null ~ true FALSE 1 -1 +1 010 089 0o10 0x1F 1.0 1. .5 1e3 1E-7 .inf -.Inf .nan"
OLD_WORDS = (
    "y Y n N yes No on OFF 1_000 0b11 -0x1F 1:30 1:30.5 2026-01-09 2026-01-09T13:50:58Z = <<"
)
NUMBERS = [0, -0.0, 1.0, 0.1, 1e-7, 5e-324, 1e15, 2**53 - 1, 1 - 2**53, 1 / 3, True, False, None]
LATER = record(user("u1", {"type": "video"}, mood=[1]), {"type": "mark", "id": "b1"}, turnrec="1.7")


def holding(strings):
    return record(note(meta={"values": strings, "keys": dict.fromkeys(strings, 0)}))


def writes(name, description, entries, form="jsonl", redactions=None, **options):
    """`redactions` states each seal's, by its id."""
    expected = meaning(entries)
    for entry in expected:
        if entry["type"] == "seal":
            entry |= but({}, redactions=(redactions or {}).get(entry["id"], ABSENT))
            entry |= {"key": public(ALICE)} if "private_key" in options else {}
    level = "verifier" if options.get("chain") else "reader"
    asked = check(level, "write", {"entries": expected}, form=form, **options)
    features = ["write", "yaml"] if form == "yaml" else ["write"]
    # The file alone is a valid record unless it holds what only a chained one may.
    is_valid = not any(word in json.dumps(expected) for word in ('"seal"', '"salt"', '"redacted"'))
    add(name, description, entries, [asked], valid=is_valid, features=features)


def refuses(name, description, entries, **options):
    level = "verifier" if options else "validator"
    expect = problems(name.split("/")[0], len(entries))
    asked = check(level, "write", expect, form="jsonl", **options)
    add(name, description, entries, [asked], valid=False, features=["write"])


def hidden(digit):
    return {"type": "text", "redacted": digit * 64}


# fmt: off
for prefix, form in [("lines/write", "jsonl"), ("yaml-quoting/write", "yaml")]:
    writes(f"{prefix}-header", "A header alone is written.", record(), form)
    writes(f"{prefix}-everything", "Every type of entry and part is written.", record(*EVERY_ENTRY), form)
    writes(f"{prefix}-awkward-text", "Strings with spaces, controls and signs are written.", holding(AWKWARD), form)
    writes(f"{prefix}-unicode-breaks", "U+0085, U+2028, U+2029 and U+FEFF are written.", holding(BREAKS), form)
    writes(f"{prefix}-numbers", "Numbers, booleans and null are written.", record(note(meta={"x": NUMBERS})), form)
    writes(f"{prefix}-128-levels", "Arrays that reach level 128 are written.", record(note(meta={"x": json.loads("[" * 126 + "]" * 126)})), form)
    writes(f"{prefix}-odd-keys", "A long key and __proto__ are written.", record(note(meta={"k" * 1100: {}, "__proto__": {"a": []}})), form)
    writes(f"{prefix}-later-minor", "What 1.0 does not define is kept.", LATER, form)
writes("yaml-quoting/core-words", "Strings look like YAML 1.2's nulls, booleans and numbers.", holding(CORE_WORDS.split()), "yaml")
writes("yaml-quoting/old-words", "Strings look like YAML 1.1's booleans, numbers and dates.", holding(OLD_WORDS.split()), "yaml")
writes("yaml-quoting/signed", "A signed record is written in YAML.", record(*EVERY_ENTRY, seal()), "yaml", chain=True, private_key=ALICE.hex())

writes("salt-random/equal-units", "Equal units get different salts.", record(user("u1", text(), text(), meta={}), user("u2", meta={}), meta={}), chain=True)
writes("entry-digest/write-everything", "Every type of entry and part is chained.", record(*EVERY_ENTRY, seal()), chain=True)
writes("entry-digest/write-canonical", "Keys and numbers that JSON libraries spell differently are chained.",
       record(note(meta={"😀": NUMBERS, "\uff5e": Spelled("1.0e1", 10), "10": AWKWARD, "2": BREAKS})), chain=True)
writes("entry-digest/write-later-minor", "What 1.0 does not define is chained.", LATER, chain=True)
writes("seal-signature/write", "Two seals are signed.", record(user("u1"), seal(), reply("a1"), seal("s2")), chain=True, private_key=ALICE.hex())
writes("seal-redactions/in-the-context", "Each seal lists the parts that are redacted in its context.",
       record(user("u1", hidden("1"), text(), hidden("2")), seal(), user("u2", hidden("3")), trim("c1", "u2"), seal("s2")),
       redactions={"s1": ["1" * 64, "2" * 64], "s2": ["3" * 64]}, chain=True)
writes("seal-redactions/same-part-twice", "A digest that stands twice in the context is listed once.",
       record(user("u1", hidden("1")), user("u2", hidden("1")), seal()), redactions={"s1": ["1" * 64]}, chain=True)
writes("seal-redactions/outside-the-context", "A redacted meta, branch and thread are not listed.",
       record(user("u1", hidden("1")), user("u2", parent=None, meta={"redacted": "2" * 64}), user("w1", hidden("3"), thread="w"), seal()), chain=True)
writes("seal-redactions/later-minor", "An unknown part of a turn is listed, and a part on a gap is not.",
       record(gap("g1", "g1", parts=[hidden("1")]), user("u1", hidden("2") | {"type": "video"}), seal(), turnrec="1.7"),
       redactions={"s1": ["2" * 64]}, chain=True)

refuses("header-first/write", "A writer is given no header.", [note()])
refuses("shape/write", "A writer is given a turn without a role.", record(user("u1", role=ABSENT)))
refuses("id-unique/write", "A writer is given one id twice.", record(note(), note()))
refuses("reference-earlier/write", "A writer is given a missing parent.", record(user("u1", parent="x")))
refuses("generated-by-model/write", "A writer is given a human's generated turn.", record(reply("a1", author=HUMAN)))
refuses("chain-needed/write", "A writer is given a seal for a plain record.", record(seal()))
refuses("call-unique/write", "A writer is given one call id twice, to chain.", record(reply("a1", call("k1"), call("k1"))), chain=True)
# fmt: on
