"""Section 4, with an invented version 1.7, and the order of checks of section 1."""

# The tables have one case a row.
# ruff: noqa: E501

from build import (
    ABSENT,
    ALICE,
    ALPHA,
    HUMAN,
    Spelled,
    call,
    chained,
    changed,
    gap,
    handoff,
    header,
    linked,
    note,
    record,
    redact,
    reply,
    result,
    rewind,
    seal,
    spell,
    summary,
    text,
    tool,
    trim,
    user,
)  # fmt: skip
from kit import EMPTY, invalid, valid, view

U1 = view("u1", "u1")
MARK = {"type": "bookmark", "id": "b1"}
VIDEO = {"type": "video", "frames": 3}


def later(*entries):
    return record(*entries, turnrec="1.7")


def later_chained(*entries):
    return chained(*entries, turnrec="1.7")


for version in ("2.0", "0.9", "10.0", "11.1"):
    invalid(f"version-major/{version}", f"The header says {version}.", record(turnrec=version))
invalid(
    "version-major/raised-by-note",
    "A later entry raises the version to 2.0.",
    record(user("u1"), note(turnrec="2.0")),
)
invalid(
    "version-major/lowered-by-turn",
    "A later entry says 0.1, which is no 1.x and so not out of order.",
    record(user("u1", turnrec="0.1")),
)
invalid(
    "version-major/unreadable-rest",
    "What follows a 2.0 header is not JSON.",
    record(Spelled("<turn/>"), turnrec="2.0"),
    1,
)

invalid("version-order/below-header", "An entry says 1.0 under 1.7.", later(note(turnrec="1.0")))
invalid(
    "version-order/nine-after-ten",
    "An entry says 1.9 under 1.10.",
    record(note(turnrec="1.9"), turnrec="1.10"),
)
invalid(
    "version-order/below-raised",
    "An entry says 1.1, two entries after one that said 1.2.",
    record(note(turnrec="1.2"), user("u1"), note("n2", turnrec="1.1")),
)
valid(
    "version-order/ten-after-nine",
    "An entry says 1.10 under 1.9.",
    record(user("u1", turnrec="1.10"), turnrec="1.9"),
    U1,
)
valid("version-order/repeated", "An entry says 1.0 again.", record(user("u1", turnrec="1.0")), U1)

invalid("feature-known/in-header", "The header requires a feature.", record(requires=["x-merge"]))
invalid(
    "feature-known/in-later-entry",
    "A turn raises the version and requires a feature.",
    record(user("u1"), user("u2", turnrec="1.7", requires=["x-merge"])),
)
invalid(
    "feature-known/on-unknown-type",
    "An entry of an unknown type requires a feature.",
    later({**MARK, "requires": ["x-merge"]}),
)
invalid(
    "feature-known/off-the-path",
    "An entry that is not on the path requires a feature.",
    record(user("u1"), user("w1", thread="w", requires=["x-merge"]), user("u2", parent="u1")),
    3,
)
invalid("feature-known/empty-name", "A feature's name is empty.", record(requires=[""]))
valid("feature-known/none", "The list of features is empty.", record(requires=[]), EMPTY)

for name, description, entries, expected in [
    ("nothing-new", "A 1.7 record uses only what 1.0 has.", [user("u1")], U1),
    ("entry-member", "A turn has an unknown member.", [user("u1", mood={"calm": 0.5})], U1),
    ("entry-type", "The last entry has an unknown type.", [user("u1"), MARK], U1),
    ("part-type", "A part has an unknown type.", [user("u1", VIDEO)], U1),
    ("part-member", "A text has an unknown member.", [user("u1", text(language="en"))], U1),
    ("author-member", "A human author has a model.", [user("u1", author={**HUMAN, "model": 1})], U1),
    ("item-type", "A result holds an unknown type of item.", [tool("u1", result(ABSENT, content=[VIDEO]))], U1),
    ("usage-member", "Usage has an unknown member.", [user("u1", usage={"audio": "long"})], U1),
    ("about-unknown", "A note is about an entry of an unknown type.", [MARK, note(about="b1")], EMPTY),
    ("unknown-with-parent", "An unknown type with a parent and a context is no node.", [user("u1"), {**MARK, "parent": "u1", "context": []}], U1),
    ("unknown-with-bad-links", "The links of an unknown type name nothing.", [{**MARK, "parent": "x", "about": "x", "replaces": 1, "sources": ["x"]}], EMPTY),
    ("unknown-with-units", "The parts and meta of an unknown type are units.", [{**MARK, "parts": [text()], "meta": {"a": 1}}], EMPTY),
    ("unknown-with-call", "A call in an unknown type of entry claims no id.", [{**MARK, "parts": [call("k1")]}, reply("a1", call("k1"))], view("a1", "a1 own")),
    ("unknown-part-with-call", "An unknown part repeats a call's id.", [reply("a1", call("k1"), {**VIDEO, "call": "k1"})], view("a1", "a1 own")),
    ("unknown-part-with-data", "The data of an unknown part is no base64.", [user("u1", {**VIDEO, "data": "abc"})], U1),
    ("content-with-data", "The data of a text and of an unknown type, in a result, is no base64.", [tool("u1", result(ABSENT, content=[text(data="abc"), {**VIDEO, "data": "abc"}]))], U1),
    ("signature-on-note", "A note's signature is hashed and not checked.", [note(key="00", signature="11")], EMPTY),
    ("context-on-turn", "A turn's context sets nothing.", [user("u1"), user("u2", context=["x"])], view("u2", "u1, u2")),
    ("method-on-turn", "A turn's method and sources make it no summary.", [user("u1"), user("u2", method="summary", sources=["u1"])], view("u2", "u1, u2")),
    ("sources-on-gap", "A gap's sources lead nowhere.", [user("u1"), gap("g1", "g1", sources=["u1", "x"])], view("g1", "g1 gap", "u1 dropped")),
    ("replaces-on-summary", "A summary's replaces leads nowhere.", [user("u1"), summary("c1", "c1", "", replaces="u1")], view("c1", "c1 summary 1 testimony", "u1 dropped")),
    ("quoted-on-trim", "A trim's quoted makes no testimony.", [user("u1"), trim("c1", "u1", quoted=["u1", "x"])], view("c1", "u1")),
    ("thread-on-rewind", "A rewind with a thread still moves the tip.", [user("u1"), user("u2"), rewind("r1", "u1", thread="w")], U1),
    ("parent-on-note", "A note with a parent is no node.", [user("u1"), note(parent="x")], U1),
    ("author-member-on-replacement", "A replacement's author differs in an unknown member.", [user("u1"), user("u2", replaces="u1", author={**HUMAN, "model": "x"})], view("u2", "u2 edited", "u1 edited")),
]:  # fmt: skip
    valid(f"later-minor/{name}", description, later_chained(*entries), expected)
valid(
    "later-minor/raised-by-the-entry-itself",
    "The entry that raises the version has an unknown type, and the next an unknown member.",
    chained({**MARK, "turnrec": "1.7"}, user("u1", mood=1)),
    U1,
)
valid(
    "later-minor/redacted-unknown-part",
    "A redacted part of an unknown type keeps its call.",
    redact(later_chained(user("u1", text(), {**VIDEO, "call": "k9"})), "u1/1"),
    view("u1", "u1 redacted"),
)
valid(
    "later-minor/override-on-unknown-part",
    "An unknown part's author is an override, so its turn is not own.",
    later(reply("a1", text(), {**VIDEO, "author": HUMAN})),
    view("a1", "a1 inherited"),
)
valid(
    "later-minor/parts-on-gap",
    "A gap's parts are units, and no rule on seats, calls or fidelity looks at them.",
    redact(later_chained(gap("g1", "g1", parts=[call("k1", origin="generated"), text()])), "g1/1"),
    view("g1", "g1 gap", ""),
)

NO_DIGEST = "0" * 64
for name, description, entries, code in [
    ("bad-known-member", "A role is a number.", later(user("u1", role=1)), "shape"),
    ("new-role", "A new role comes without a feature.", later(user("u1", role="critic")), "shape"),
    ("new-method", "A new method comes without a feature.", later(trim("c1", "", method="fold")), "shape"),
    ("missing-member", "A turn has no author.", later(user("u1", author=ABSENT)), "shape"),
    ("unknown-without-id", "An unknown type has no id.", later({"type": "bookmark"}), "shape"),
    ("unknown-with-bad-time", "An unknown type's time is a number.", later({**MARK, "time": 1}), "shape"),
    ("unknown-with-bad-parts", "An unknown type's parts is a string.", later({**MARK, "parts": "a"}), "shape"),
    ("unknown-with-bad-meta", "An unknown type's meta is an array.", later({**MARK, "meta": []}), "shape"),
    ("beside-redacted", "An unknown member stands beside redacted.", later_chained(user("u1", {**VIDEO, "redacted": NO_DIGEST})), "shape"),
    ("type-not-like-an-id", "An unknown type has a space in its name.", later({**MARK, "type": "book mark"}), "shape"),
    ("part-type-not-like-an-id", "An unknown part's type is empty.", later(user("u1", {"type": ""})), "shape"),
    ("bad-call-on-text", "A text's call is a number.", later(user("u1", text(call=1))), "shape"),
    ("bad-vendor-on-unknown-part", "An unknown part's vendor is a string.", later(user("u1", {**VIDEO, "vendor": "acme"})), "shape"),
    ("generated-unknown-part", "An unknown part in the user seat is generated.", later(user("u1", {**VIDEO, "origin": "generated"})), "generated-by-model"),
    ("gap-part-unsalted", "A part on a gap has no salt.", later_chained(gap("g1", "g1", parts=[{**VIDEO, "salt": ABSENT}])), "unit-salt"),
    ("unknown-repeats-id", "An unknown type repeats an id.", later(user("b1"), MARK), "id-unique"),
    ("id-of-unknown-repeated", "A turn repeats the id of an unknown type.", later(MARK, user("b1")), "id-unique"),
    ("unknown-as-parent", "A parent has an unknown type.", later(MARK, user("u1", parent="b1")), "parent-node"),
    ("unknown-in-context", "A context names an unknown type.", later(MARK, trim("c1", "b1")), "context-items"),
    ("result-of-unknown-part", "A result answers an unknown part.", later(reply("a1", {**VIDEO, "call": "k1"}), tool("t1", result("k1"))), "result-call"),
    ("unknown-part-unsalted", "An unknown part has no salt.", later_chained(user("u1", {**VIDEO, "salt": ABSENT})), "unit-salt"),
    ("unknown-member-changed", "An unknown member was changed.", changed(later_chained(note(mood=1)), 1, mood=2), "entry-digest"),
    ("note-signature-changed", "A note's signature was changed.", changed(later_chained(note(signature="1")), 1, signature="2"), "entry-digest"),
]:  # fmt: skip
    invalid(f"later-minor/{name}", description, entries, code=code)
# fmt: off
for method in ("summary", "trim", "gap"):
    like = {"type": method, "id": "b1", "parent": "u1", "context": [], "author": HUMAN}
    about = f"An entry has the type {method}, which is only a method,"
    valid(f"later-minor/type-{method}", f"{about} and moves no tip.", later(user("u1"), like), U1, view("u1", "u1", at="b1"))
    for name, what, entry, code in [
        ("in-context", "a context names it", handoff("h1", "b1"), "context-items"),
        ("as-parent", "it is a parent", user("u2", parent="b1"), "parent-node"),
        ("replaced", "it is replaced", user("u2", replaces="b1"), "replacement"),
    ]:
        invalid(f"later-minor/type-{method}-{name}", f"{about} and {what}.", later(user("u1"), like, entry), code=code)
valid("later-minor/kind-as-type", "Notes have the kinds turn, rewind and seal, and the method gap.",
      later(user("u1"), *(note(kind, kind=kind, parent=None, method="gap") for kind in ("turn", "rewind", "seal"))), U1)
valid("later-minor/types-in-capitals", "Unknown types differ from known ones only in case.",
      later(user("u1"), *({"type": type, "id": type, "parent": None} for type in ("Header", "Turn", "Rewind", "Seal"))), U1)
for rule, what, spelled in [("number-range", "2^53", str(2**53)), ("limit-depth", "129 levels", "[" * 128 + "]" * 128), ("lone-surrogate", "half a pair", r'"\ud83d"')]:
    invalid(f"{rule}/in-unknown-member", f"An unknown member, outside any unit, holds {what}.", later(note(mood=Spelled(spelled))))
invalid("later-minor/new-named-by", "A new named_by comes without a feature.", later(reply("a1", author={**ALPHA, "named_by": "log"})), code="shape")
# fmt: on
invalid(
    "later-minor/before-the-raise",
    "An unknown member comes before the entry that raises the version.",
    record(user("u1", mood=1), note(turnrec="1.7")),
    2,
    code="shape",
)

# These alone hold two faults: the first problem is from the earlier step, or the earlier entry.
SIGNED = chained(seal(key=ALICE))
for name, description, entries, code in [
    ("utf8-before-syntax", "A line has a stray brace and then the byte FF.", record(Spelled("}\udcff")), "utf8"),
    ("values-before-header", "The first entry is a note with a key twice.", [note(meta=Spelled('{"a":1,"a":1}'))], "duplicate-key"),
    ("values-before-version", "A 2.0 header holds 1e400.", [header(turnrec="2.0", meta={"a": Spelled("1e400")})], "number-range"),
    ("header-before-version", "The first entry is a note of version 2.0.", [note(turnrec="2.0")], "header-first"),
    ("header-before-id", "The header stands twice.", record(header()), "header-first"),
    ("version-before-shape", "A 2.0 header has no id.", record(turnrec="2.0", id=ABSENT), "version-major"),
    ("feature-before-shape", "A turn requires a feature and has a new role.", later(user("u1", requires=["x-critic"], role="critic")), "feature-known"),
    ("order-before-shape", "A note lowers the version and has no kind.", later(note(turnrec="1.1", kind=ABSENT)), "version-order"),
    ("shape-before-id", "A turn repeats an id and has no role.", record(user("r", role=ABSENT)), "shape"),
    ("id-before-reference", "A turn repeats an id and its parent is missing.", record(user("r", parent="x")), "id-unique"),
    ("reference-before-links", "A parent is the header and a context names nothing.", record(handoff("h1", "x", parent="r")), "reference-earlier"),
    ("links-before-chain", "A plain record's user turn has a call with a salt.", record(user("u1", call("k1", salt="0" * 32))), "part-seat"),
    ("salt-before-digest", "A part lost its salt, so the digest is wrong too.", changed(chained(user("u1")), 1, parts=[text()]), "unit-salt"),
    ("digest-before-signature", "A signed seal's digest is wrong.", changed(SIGNED, 1, digest=NO_DIGEST), "entry-digest"),
]:  # fmt: skip
    invalid(f"first-problem/{name}", description, entries, code=code)
invalid(
    "first-problem/earlier-entry-first",
    "A late step fails on line 2, and an early one on line 3.",
    record(user("u1", author=ALPHA, origin="generated"), Spelled("\udcff")),
    2,
    code="generated-by-model",
)
invalid(
    "first-problem/digest-before-later-syntax",
    "A digest is wrong on line 2, and line 3 is torn.",
    linked(*changed(chained(note()), 1, kind="other"), Spelled(spell(note("n2"))[:-1])),
    2,
    code="entry-digest",
)
invalid(
    "first-problem/unchecked-integrity",
    "A digest is wrong: a validator says so, or says that integrity is unchecked.",
    changed(chained(note()), 1, kind="other"),
    code="entry-digest",
    level="validator",
)
