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
    jsonl,
    meaning,
    note,
    public,
    record,
    reply,
    rewind,
    seal,
    spell,
    text,
    trim,
    user,
)  # fmt: skip
from cases_shapes import EVERY_ENTRY
from kit import ERROR, add, check, problems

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


def writes(name, description, entries, form="jsonl", redactions=None, twice=False, **options):
    """`redactions` states each seal's, by its id."""
    expected = meaning(entries)
    for entry in expected:
        if entry["type"] == "seal":
            entry.pop("redactions", None)
            entry |= but({}, redactions=(redactions or {}).get(entry["id"], ABSENT))
            entry |= {"key": public(ALICE)} if "private_key" in options else {}
    level = "verifier" if options.get("chain") else "reader"
    asked = check(level, "write", {"entries": expected}, form=form, **options)
    asked |= {"twice": True} if twice else {}
    features = ["write", "yaml"] if form == "yaml" else ["write"]
    # The file alone is a valid record unless it holds what only a chained one may.
    is_valid = not any(word in json.dumps(expected) for word in ('"seal"', '"salt"', '"redacted"'))
    add(name, description, entries, [asked], valid=is_valid, features=features)


def refuses(
    name, description, entries, line=None, *, code=None, valid=False, repeat=None, **options
):
    """Without options, the entries are refused both as they are and when they are to be chained."""
    expect = problems(code or name.split("/")[0], line or len(entries))
    asked = [
        check(
            "verifier" if each.get("chain") else "validator", "write", expect, form="jsonl", **each
        )
        for each in ([options] if options else [{}, {"chain": True}])
    ]
    add(name, description, entries, asked, valid=valid, features=["write"], repeat=repeat)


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
refuses("chain-needed/write", "A writer is given a seal for a plain record.", record(seal()), chain=False)
refuses("call-unique/write", "A writer is given one call id twice, to chain.", record(reply("a1", call("k1"), call("k1"))), chain=True)
refuses("header-first/write-nothing", "A writer is given no entries.", "\n\n", 1)
refuses("reference-earlier/write-line", "Blank lines stand before the entry that a writer refuses.",
        jsonl(record(user("u1", parent="x"))).replace("\n", "\n\n \n"), 4)
for member in ("type", "id", "parent"):
    refuses(f"shape/write-without-{member}", f"A writer is given a turn without its {member}, and makes none up.", record(user("u0"), but(user("u1"), **{member: ABSENT})))
for name, members in [("parts-object", {"parts": {}}), ("parts-string", {"parts": ""}), ("part-null", {"parts": [None]}),
                      ("meta-array", {"meta": []}), ("meta-null", {"meta": None}), ("salt-word", {"meta": {"salt": "coarse"}})]:
    refuses(f"shape/write-{name}", f"A writer is given a turn with {json.dumps(members)}, and mends nothing.", record(user("u1", **members)))
for rule, what, spelled in [("duplicate-key", "a key twice", '{"a":1,"a":2}'), ("lone-surrogate", "half a pair", r'"\ud83d"'), ("utf8", "the byte FF", '"\udcff"'),
                            ("number-range", "2^53", str(2**53)), ("json-syntax", "NaN", "NaN"), ("limit-depth", "129 levels", "[" * 127 + "]" * 127)]:
    refuses(f"{rule}/write", f"A writer is given {what}.", record(note(meta={"x": Spelled(spelled)})))
refuses("entry-object/write", "A writer is given an array.", record([]))
refuses("version-major/write", "A writer is given version 2.0.", record(turnrec="2.0"))
refuses("feature-known/write", "A writer is given a feature that it lacks.", record(note(requires=["x-merge"])))
refuses("first-problem/write", "A writer is given a missing parent, and then a torn line.", record(user("u1", parent="x"), Spelled("{")), 2, code="reference-earlier")
refuses("chain-needed/write-salt", "A writer is given a salt for a plain record.", record(note(meta={"salt": "0" * 32})), chain=False)

# Chaining adds a salt and a digest: two values, and 118 bytes in the shortest spelling.
BIG = record(note(meta={"x": "<REPEAT>"}))
refuses("limit-size/write-chained", "A salt and a digest take an entry a byte over the limit.", BIG, valid=True, chain=True,
        repeat=("a", 64 * 2**20 + 1 - 118 - len(spell(BIG[1]).replace("<REPEAT>", ""))))
refuses("limit-size/write", "A writer is given an entry a byte over the limit.", BIG, chain=False,
        repeat=("a", 64 * 2**20 + 1 - len(spell(BIG[1]).replace("<REPEAT>", ""))))
refuses("limit-values/write-chained", "A salt and a digest take an entry to 1,000,001 values.", record(note(meta={"x": Spelled("[<REPEAT>0]")})),
        valid=True, chain=True, repeat=("0,", 1_000_000 - 8))

writes("salt-random/every-bit", "Seventy salts differ in every bit, and from those of another run.", record(user("u1", *[text("")] * 69, meta={})), twice=True, chain=True)
writes("salt-random/given", "A unit that has a salt keeps it.", record(user("u1", text(salt="0" * 32), text(), meta={"salt": "1" * 32})), chain=True)
writes("seal-redactions/stale", "Seals come with redactions that are not their context's.",
       record(user("u1"), seal(redactions=["9" * 64]), user("u2", hidden("1")), seal("s2", redactions=["9" * 64])), redactions={"s2": ["1" * 64]}, chain=True)
writes("seal-redactions/replaced-and-rewound", "A redacted turn is replaced, and comes back by a rewind.",
       record(user("u1", hidden("1")), seal(), user("e1", replaces="u1"), seal("s2"), rewind("r1", "u1"), seal("s3"), rewind("r2", None), seal("s4")),
       redactions={"s1": ["1" * 64], "s3": ["1" * 64]}, chain=True)
SEVENTY = [f"{n:064}" for n in range(70)]
writes("seal-redactions/seventy", "A seal lists seventy parts.", record(user("u1", *({"type": "text", "redacted": each} for each in SEVENTY)), seal()), redactions={"s1": SEVENTY}, chain=True)
writes("seal-signature/write-twenty", "Twenty seals are signed, by a key in capitals.", record(*(seal(f"s{n}") for n in range(20))), chain=True, private_key=ALICE.hex().upper())
add("seal-signature/write-unusable-key", "The private key is short, or comes without chain.", record(),
    [check("verifier", "write", ERROR, form="jsonl", chain=True, private_key="abcd"), check("verifier", "write", ERROR, form="jsonl", private_key=ALICE.hex())],
    valid=True, features=["write"])
# fmt: on
