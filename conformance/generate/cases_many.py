"""Checks that must not stop early: the fault, or what decides the answer, comes after many that are sound.

Code often has one route for few things and another for many, and tests reach only the first. The
counts here pass the usual thresholds: 16 and 64 for what is large to store, and 256 for the rest.
"""

# The tables have one case a row.
# ruff: noqa: E501

from build import (
    ABSENT,
    ALICE,
    HARNESS,
    Spelled,
    but,
    call,
    chained,
    changed,
    edited_reply,
    handoff,
    header,
    jsonl,
    note,
    public,
    record,
    redact,
    reply,
    result,
    seal,
    summary,
    text,
    tool,
    trim,
    user,
)
from cases_integrity import redacts, sealed, verifies
from cases_values import holding
from kit import EMPTY, invalid, valid, view

OTHER, HEX = {"type": "other"}, "ab" * 32
PARTS = [OTHER] * 69
IDS = [f"u{n}" for n in range(70)]
ALL = " ".join(IDS)
TURNS = [user(id, parts=[]) for id in IDS]
CALLS = [call(f"k{n}") for n in range(70)]
NOTES = [note(str(n), kind="k") for n in range(298)]


def keys(count, last):
    return "{" + "".join(f'"k{n}":0,' for n in range(count)) + f'"k{last}":0}}'


def nested(spelled):
    return '{"a":[' * 60 + spelled + "]}" * 60


# fmt: off
for count, last in [(8, 0), (16, 0), (16, 15), (40, 3), (300, 0), (300, 299)]:
    invalid(f"duplicate-key/key-{last + 1}-after-{count}", f"After {count} keys, key {last + 1} stands again.", holding(keys(count, last)))
valid("duplicate-key/many-and-long", "An object has 300 keys, and two keys differ only in their 300th character.",
      chained(note(meta={**{f"k{n}": 0 for n in range(300)}, "a" * 299 + "b": 0, "a" * 300: 0})), EMPTY)
invalid("duplicate-key/yaml-after-40", "After 40 keys of a YAML mapping, the fourth stands again.",
        f'--- {{type: header, turnrec: "1.0", id: r, meta: {keys(40, 3).replace(":", ": ")}}}\n', (1, 1), form="yaml")
for rule, what, spelled in [("duplicate-key", "a key twice", '{"a":1,"a":2}'), ("number-range", "2^53", str(2**53)), ("lone-surrogate", "half a pair", r'"\ud83d"')]:
    invalid(f"{rule}/last-of-300", f"The last of 300 elements holds {what}.", holding("[" + '{"a":"\\ud83d\\ude00"},' * 299 + spelled + "]"))
    invalid(f"{rule}/member-70", f"The 70th member of an object holds {what}.", record(note(meta={**dict.fromkeys(IDS[1:], 0), "x": Spelled(spelled)})))
    invalid(f"{rule}/deep", f"Level 123 holds {what}.", holding(nested(spelled)))
invalid("limit-depth/last-of-300", "The last of 300 elements reaches level 129.", holding("[" + "[]," * 299 + "[" * 126 + "]" * 127))
for rule, what, spelled in [("utf8", "the byte FF", "\udcff"), ("lone-surrogate", "half a pair", r"\ud83d"), ("json-syntax", "a raw tab", "\t")]:
    invalid(f"{rule}/late-in-long-text", f"A text holds {what} after 300,000 bytes.", holding(f'"<REPEAT>{spelled}"'), repeat=("€", 100_000))
LONG = chained(user("u1", text(Spelled('"<REPEAT>a"', "€" * 100_000 + "a"))))
valid("entry-digest/long-text", "A text has 300,001 bytes, in characters that straddle any block.", LONG, view("u1", "u1"), repeat=("€", 100_000))
invalid("entry-digest/end-of-long-text", "The last of a text's 300,001 bytes was changed.",
        changed(LONG, 1, parts=[but(LONG[1]["parts"][0], text=Spelled('"<REPEAT>b"'))]), repeat=("€", 100_000))
invalid("lines/many-blank-lines", "100,000 blank lines stand before a fault.", [header(), Spelled("<REPEAT>{")], 100_002, code="json-syntax", repeat=("\r\n", 100_000))
invalid("lines/blank-before-unended", "A blank line stands before a fault in a last line without a line feed.", jsonl([header()]) + "\n{", 3, code="json-syntax")

for rule, what, entry in [
    ("shape", "has no kind", note(kind=ABSENT)),
    ("header-first", "is a header", header(id="r2")),
    ("id-unique", "has the id of the second", note("0")),
    ("feature-known", "requires a feature", note(requires=["x-merge"])),
    ("chain-whole", "has a digest in a plain record", note(digest=HEX)),
]:
    invalid(f"{rule}/entry-300", f"The 300th entry {what}.", record(*NOTES, entry))
valid("reference-earlier/far-back", "A turn's parent stands 299 entries before it.", record(user("u1"), *NOTES, user("u2")), view("u2", "u1, u2"))
CHAIN = chained(*NOTES, note())
invalid("entry-digest/entry-300", "The 300th entry was changed.", changed(CHAIN, 299, kind="other"))
invalid("entry-digest/entry-129", "The 129th of 130 entries was changed.", changed(CHAIN[:130], 128, kind="other"), 129)
SEALS = chained(*(seal(f"s{n}", key=ALICE) for n in range(20)))
invalid("seal-signature/seal-20", "The twentieth seal has a wrong signature.", changed(SEALS, 20, signature=SEALS[1]["signature"]))

for name, description, entries in [
    ("shape/part-70", "The 70th part has no text.", [user("u1", *PARTS, text(ABSENT))]),
    ("shape/content-70", "The 70th element of a result has no text.", [tool("t1", result(ABSENT, content=[text("")] * 69 + [text(ABSENT)]))]),
    ("shape/tool-70", "The 70th tool has no name.", [user("u1", {"type": "tools", "tools": [{"name": "a"}] * 69 + [{}]})]),
    ("shape/member-70", "A meta's 70th member is a salt of the wrong shape.", [note(meta={**dict.fromkeys(IDS[1:], 0), "salt": 0})]),
    ("shape/context-70-repeated", "A context of 70 items names its first again.", [*TURNS, trim("c1", f"{ALL} u0")]),
    ("reference-earlier/context-71", "The 71st item of a context is not there.", [*TURNS, trim("c1", f"{ALL} x")]),
    ("reference-earlier/source-71", "The 71st source is not there.", [*TURNS, summary("c1", "c1", f"{ALL} x")]),
    ("context-items/item-71", "The 71st item of a context is the header.", [*TURNS, handoff("h1", f"{ALL} r")]),
    ("context-items/source-71", "The 71st source is the header.", [*TURNS, summary("c1", "c1", f"{ALL} r")]),
    ("handoff-subsets/quoted-70", "The 70th quoted turn is not in the context.", [*TURNS, handoff("h1", " ".join(IDS[:-1]), quoted=IDS)]),
    ("handoff-subsets/pin-70", "The 70th pin is not in the context.", [*TURNS, handoff("h1", " ".join(IDS[:-1]), quoted=["u0"], pins=IDS)]),
    ("budget-fits/second-handoff", "Only the second handoff is over its budget.", [handoff(f"h{n}", "", budget={"window": 1, "used": n, "reserve": 0}) for n in (1, 2)]),
    ("generated-by-model/part-70", "The 70th of a turn's generated parts names the harness.", [reply("a1", *[but(OTHER, origin="generated")] * 69, text(origin="generated", author=HARNESS))]),
    ("part-seat/part-70", "The 70th part of a tool turn is a call.", [tool("t1", *[result(ABSENT, content=[])] * 69, call("k1"))]),
    ("call-unique/first-of-70", "After 70 calls, a turn repeats its first.", [reply("a1", *CALLS, CALLS[0])]),
    ("call-unique/last-of-70", "A turn repeats the 70th call of the one before.", [reply("a1", *CALLS), reply("a2", call("new"), CALLS[-1])]),
    ("result-call/result-70", "The 70th result's call is not there.", [reply("a1", CALLS[0]), tool("t1", *[result("k0", content=[])] * 69, result("k1"))]),
    ("file-data/part-70", "The 70th file is unpadded.", [user("u1", *[{"type": "file", "data": ""}] * 69, {"type": "file", "data": "aGk"})]),
    ("file-data/content-70", "The 70th file of a result is unpadded.", [tool("t1", result(ABSENT, content=[{"type": "file", "data": data} for data in [""] * 69 + ["aGk"]]))]),
    ("chain-needed/part-70", "The 70th part of a plain turn has a salt.", [user("u1", *PARTS, text(salt="0" * 32))]),
    ("chain-needed/meta-after-parts", "A plain turn with parts has a salted meta.", [user("u1", meta={"salt": "0" * 32})]),
]:
    invalid(name, description, record(*entries))
valid("call-unique/seventy-reused", "A replacement reuses 70 calls, and the last has a result and spawns a thread.",
      record(reply("a1", *CALLS), edited_reply("a2", "a1", *CALLS), tool("t1", result("k69")), user("w1", thread="w", spawned_by="k69")),
      view("t1", "a2 edited inherited, t1", "a1 edited, t1"))

WIDE = chained(user("u1", *PARTS, text()))
invalid("unit-salt/part-70", "The 70th part has no salt.", chained(user("u1", *PARTS, text() | {"salt": ABSENT})))
invalid("unit-salt/meta-after-parts", "A turn's parts have salts, and its meta has none.", chained(user("u1", meta={"salt": ABSENT})))
invalid("entry-digest/part-70", "The 70th part was changed.", changed(WIDE, 1, parts=[*WIDE[1]["parts"][:-1], but(WIDE[1]["parts"][-1], text="Bye.")]))
valid("entry-digest/part-300", "A turn has 300 parts.", chained(user("u1", *[OTHER] * 300)), view("u1", "u1"))
redacts("seventy", "Seventy parts are redacted.", WIDE, " ".join(f"u1/{n}" for n in range(70)), view("u1", "u1"))

valid("fidelity/part-70", "Only the 70th part is redacted.", redact(WIDE, "u1/69"), view("u1", "u1 redacted"))
valid("standing/part-70", "Only the 70th part has an override.", record(reply("a1", *PARTS, text(author=HARNESS))), view("a1", "a1 inherited"))
valid("standing/seventy-quoted", "Seventy turns are quoted and pinned.", record(*TURNS, handoff("h1", ALL, quoted=IDS, pins=IDS)), view("h1", ",".join(f"{id} testimony" for id in IDS)))
valid("standing/seventy-replacements", "A quoted turn is replaced 69 times over.",
      record(TURNS[0], handoff("h1", "u0", quoted=["u0"]), *(but(turn, replaces=id) for turn, id in zip(TURNS[1:], IDS, strict=False))),
      view("u69", "u69 edited testimony", "u0 edited"))
valid("depth/source-71", "The deepest source is the 71st.", record(*TURNS, summary("c1", "c1", ""), summary("c2", "c2", f"{ALL} c1")),
      view("c2", "c2 summary 2 testimony", ",".join(f"{id} summary 1 c2" for id in IDS)))
valid("context/item-70-replaced", "The 70th item of a compaction's list is replaced.", record(*TURNS, trim("c1", ALL), user("e1", replaces="u69")),
      view("e1", ",".join([*IDS[:-1], "e1 edited"]), ",".join(IDS) + " edited"))
valid("context/turn-71-replaces", "The first replacement on a path is its 71st turn.", record(*TURNS, user("e1", replaces="u0")),
      view("e1", ",".join(["e1 edited", *IDS[1:]]), ",".join(["u0 edited", *IDS[1:]])))
valid("standing/seventy-own", "The recipient wrote seventy turns in a row.", record(*(reply(id, parts=[]) for id in IDS)), view("u69", ",".join(f"{id} own" for id in IDS)))

BY_ALICE, OTHERS = [public(ALICE)], [f"{n:064}" for n in range(69)]
verifies("anchor-key/key-70", "The seal's key is the 70th that is trusted.", SEALS[:2], keys=OTHERS + BY_ALICE)
verifies("anchor-digest/digest-70", "The seal's digest is the 70th that is expected.", SEALS[:2], digests=[*OTHERS, SEALS[1]["digest"]])
LISTED = " ".join(f"u1/{n}" for n in range(69))
verifies("anchor-redactions/part-70", "The seal lists 69 of a turn's 70 redacted parts.", sealed([user("u1", *PARTS, OTHER)], f"{LISTED} u1/69", LISTED), 2, keys=BY_ALICE)
verifies("anchor-redactions/seventy-listed", "The seal lists all of a turn's 70 redacted parts.", sealed([user("u1", *PARTS, OTHER)], f"{LISTED} u1/69", f"{LISTED} u1/69"), keys=BY_ALICE)
verifies("anchor-redactions/item-70", "The seal lists the first item's redacted part, and not the 70th item's.",
         sealed([user("u0"), *TURNS[1:-1], user("u69")], "u0/0 u69/0", "u0/0"), 71, keys=BY_ALICE)
# fmt: on
