"""Sections 8 and 9: chains, digests, redaction and verification."""

# The tables have one case a row.
# ruff: noqa: E501

import hashlib
import json

from build import (
    ABSENT,
    ALICE,
    ALPHA,
    BOB,
    HARNESS,
    HUMAN,
    Spelled,
    but,
    call,
    chain,
    chained,
    changed,
    entry_digest,
    gap,
    handoff,
    jsonl,
    note,
    public,
    record,
    redact,
    redacted_form,
    reply,
    result,
    rewind,
    seal,
    sha256,
    spell,
    summary,
    text,
    tool,
    trim,
    user,
)  # fmt: skip
from cases_shapes import EVERY_PART
from kit import EMPTY, add, check, invalid, problems, valid, view

SALT, HEX = "0" * 32, "ab" * 32
U1, U2, A1 = user("u1"), user("u2"), reply("a1")
TALK = chained(user("u1", text("No flights."), text("Trains."), meta={"a": 1}), A1, seal(key=ALICE))
TALK_VIEW = view("a1", "u1, a1 own")
FIRST, SECOND = TALK[1]["parts"]

# fmt: off
invalid("chain-whole/turn-without-digest", "A chained record's turn has no digest.", changed(TALK[:3], 2, digest=ABSENT))
invalid("chain-whole/seal-without-digest", "A chained record's seal has no digest.", [*TALK, seal("s2")])
invalid("chain-whole/digest-in-plain", "A plain record's note has a digest.", record(note(digest=entry_digest("", note()))))
valid("chain-whole/header-alone", "A chained record is only a header.", chained(), EMPTY)

invalid("chain-needed/seal", "A plain record has a seal.", record(U1, seal()))
invalid("chain-needed/salted-part", "A plain record's part has a salt.", record(user("u1", text(salt=SALT))))
invalid("chain-needed/salted-meta", "A plain header's meta has a salt.", record(meta={"salt": SALT}))
invalid("chain-needed/redacted-part", "A plain record's part is redacted.", record(user("u1", {"type": "text", "redacted": HEX})))
invalid("chain-needed/redacted-meta", "A plain record's meta is redacted.", record(note(meta={"redacted": HEX})))
valid("chain-needed/nested-names", "The names salt and redacted are free below a meta's own members.",
      record(note(meta={"a": {"salt": "coarse", "redacted": True}, "digest": 1})), EMPTY)

invalid("unit-salt/part", "A second part has no salt.", chained(user("u1", text(), text() | {"salt": ABSENT})))
invalid("unit-salt/summary", "A summary's part has no salt.", chained(summary("c1", "c1", "", parts=[text() | {"salt": ABSENT}])))
invalid("unit-salt/empty-meta", "An empty meta has no salt.", chained(note(meta={"salt": ABSENT})))
invalid("unit-salt/header-meta", "The header's meta has no salt.", chained(meta={"a": 1, "salt": ABSENT}))
invalid("unit-salt/seal-meta", "A seal's meta has no salt.", chained(seal(meta={"a": 1, "salt": ABSENT})))
valid("unit-salt/repeated", "Two units share a salt, which only a writer must avoid.", chained(user("u1", text(salt=SALT), text(salt=SALT))), view("u1", "u1"))

WORKED = chained(user("t1", text("No flights.", salt="00112233445566778899aabbccddeeff")), seal(key=ALICE), id="w")
assert WORKED[2]["digest"] == "3479e4da9c3673a67d91ee36484261bfa76bd47616139314adc6d8a63d60aa4e"
assert WORKED[2]["signature"].startswith("a5b63c750dfdadc83ece66ef20c0955e")
valid("entry-digest/worked-example", "The specification's worked example.", WORKED, view("t1", "t1"))
valid("entry-digest/respelled", "Spacing, escapes and the order of keys change no digest.", TALK, TALK_VIEW,
      stored="".join(json.dumps(entry, sort_keys=True).replace("No f", r"\u004eo f") + "\r\n" for entry in TALK))
for name, description, meta in [
    ("keys-by-code-unit", "U+1F600 sorts before U+FF5E.", {"\uff5e": 1, "😀": 2, "\ud7ff": 3}),
    ("keys-like-integers", "The key 10 sorts before 2.", {"2": 1, "10": 2, "1": 3, "-1": 4, "": 5}),
    ("keys-by-case", "Capitals sort before small letters.", {"b": 1, "B": 2, "a": 3, "_": 4, "é": 5, "z": 6}),
    ("keys-before-escaping", "Keys are sorted before they are escaped.", {"A": 1, "\n": 2, '"': 3, "a b": 4, "a": 5, "a!": 6}),
    ("keys-nested", "Objects inside arrays are sorted, and arrays are not.", {"x": [{"b": 1, "a": {"d": 1, "c": 2}}, 2, 1]}),
    ("escapes", "Only controls, quotes and backslashes are escaped.", {"x": '\0\b\t\n\v\f\r\x1f"\\/<>&\x7f\x80\u2028é😀'}),
    ("not-normalised", "Text is hashed as it stands.", {"x": "e\u0301 é \u212b \ufb01"}),
    ("small-numbers", "Exponents start below 0.000001.", {"x": [1e-4, 1e-5, 1e-6, 1e-7, -1.5e-7, 1.2345e-5, 1e-10, 5e-324]}),
    ("fractions", "A fraction has its shortest digits.", {"x": [Spelled("0.10000000000000001", 0.1), 0.1 + 0.2, 1 / 3, 123456789.125]}),
    ("whole-floats", "A whole number has no point and no exponent.", {"x": [Spelled("1e15", 10**15), 100.0, -0.0]}),
    ("empty-and-null", "Nulls and empty values are hashed.", {"a": None, "b": [], "c": {}, "d": "", "e": False}),
    ("reserved-names-inside", "Members of meta named like an entry's are plain data.",
     {"digest": 1, "signature": 2, "type": "text", "call": "k1", "parts": [{"redacted": HEX}], "meta": {}}),
]:
    valid(f"entry-digest/{name}", description, chained(note(meta=meta)), EMPTY)
valid("entry-digest/skeleton-beyond-ascii", "A skeleton holds characters beyond ASCII.", chained(note(kind="é\u2028😀\x7f")), EMPTY)

REDACTED = redact(TALK, "u1/0")
for name, description, entries, line in [
    ("header-id", "The header's id was changed.", changed(TALK, 0, id="r2"), 1),
    ("text", "A text was changed.", changed(TALK, 1, parts=[but(FIRST, text="Flights."), SECOND]), 2),
    ("salt", "A salt was changed.", changed(TALK, 1, parts=[but(FIRST, salt=SALT), SECOND]), 2),
    ("part-removed", "A part was taken out.", changed(TALK, 1, parts=[SECOND]), 2),
    ("parts-swapped", "Two parts were swapped.", changed(TALK, 1, parts=[SECOND, FIRST]), 2),
    ("meta", "A meta was changed.", changed(TALK, 1, meta=but(TALK[1]["meta"], a=2)), 2),
    ("meta-removed", "A meta was taken out.", changed(TALK, 1, meta=ABSENT), 2),
    ("author", "An author was changed.", changed(TALK, 2, author=but(ALPHA, model="beta")), 3),
    ("parent", "A parent was changed.", changed(TALK, 2, parent=None), 3),
    ("time-added", "A time was added.", changed(TALK, 2, time="2026-01-09T13:50:58Z"), 3),
    ("entry-removed", "An entry was taken out.", [TALK[0], TALK[1], TALK[3]], 3),
    ("entry-inserted", "An entry with a right digest was put in.", [*chain([*TALK[:3], note()]), TALK[3]], 5),
    ("entries-swapped", "Two notes were swapped.", [chained(note(), note("n2"))[i] for i in (0, 2, 1)], 2),
    ("last-digit", "The last digit of a digest is wrong.", changed(TALK[:2], 1, digest=TALK[1]["digest"][:-1] + ("1" if TALK[1]["digest"][-1] == "0" else "0")), 2),
    ("seal-key", "A seal's key was changed.", changed(TALK, 3, key=public(BOB)), 4),
    ("seal-unsigned", "A seal's key and signature were taken out.", changed(TALK, 3, key=ABSENT, signature=ABSENT), 4),
    ("seal-redactions", "Redactions were added to a seal.", changed(REDACTED, 3, redactions=[REDACTED[1]["parts"][0]["redacted"]]), 4),
    ("redacted-digest", "A redacted part has another unit digest.", changed(TALK, 1, parts=[{"type": "text", "redacted": HEX}, SECOND]), 2),
    ("redacted-type", "A redacted part has another type.", changed(TALK, 1, parts=[but(REDACTED[1]["parts"][0], type="file"), SECOND]), 2),
    ("redacted-author", "A redacted part was given an author.", changed(TALK, 1, parts=[but(REDACTED[1]["parts"][0], author=HARNESS), SECOND]), 2),
    ("no-previous", "A digest leaves out the previous one.", changed(TALK[:2], 1, digest=entry_digest("", TALK[1])), 2),
    ("no-skeleton", "A digest is over the entry, not its skeleton.",
     changed(TALK[:2], 1, digest=sha256("turnrec/1 entry\n" + TALK[0]["digest"], but(TALK[1], digest=ABSENT))), 2),
    ("no-prefix", "A digest leaves out the prefix.", changed(TALK[:1], 0, digest=sha256("", record()[0])), 1),
    ("stored-bytes", "A digest is over the stored line.",
     changed(TALK[:1], 0, digest=hashlib.sha256(b"turnrec/1 entry\n" + jsonl(record()).strip().encode()).hexdigest()), 1),
]:
    invalid(f"entry-digest/{name}", description, entries, line)

# A reader with a quick route for sound entries may accept a digest that only that route would make.
BARE = chained(user("u1", *[text()] * 17))
NOTED, KEYED = chained(note(meta={"a": 1})), chained(note(meta={"\uff5e": 1, "😀": 2}))
BY_CODE_POINT = json.dumps(KEYED[1]["meta"], sort_keys=True, ensure_ascii=False, separators=(",", ":"))
FORGED = but(TALK[3], signature=HEX * 2)
for name, description, entries, skeleton in [
    ("whole-parts", "A digest is over parts that are not in redacted form.", BARE, BARE[1]),
    ("whole-meta", "A digest is over a meta that is not in redacted form.", NOTED, NOTED[1]),
    ("no-parts", "A digest leaves out the parts.", BARE, but(BARE[1], parts=[])),
    ("sixteen-parts", "A digest leaves out the 17th part.", BARE, but(BARE[1], parts=[redacted_form(part, 0) for part in BARE[1]["parts"][:16]])),
    ("keys-by-code-point", "A digest sorts U+FF5E before U+1F600.", KEYED,
     but(KEYED[1], meta={"redacted": hashlib.sha256(f"turnrec/1 unit\n{BY_CODE_POINT}".encode()).hexdigest()})),
    ("over-signature", "A seal's digest is over its signature too, which is false.", [*TALK[:3], FORGED], FORGED),
]:
    digest = sha256("turnrec/1 entry\n" + entries[-2]["digest"], but(skeleton, digest=ABSENT))
    invalid(f"entry-digest/{name}", description, [*entries[:-1], but(entries[-1], digest=digest)])
for name, where, key, first in [("entry", "turn", "role", '"system"'), ("part", "part", "text", '"Fly."'), ("meta", "meta", "a", "2")]:
    twice = jsonl(TALK).replace(f'"{key}":', f'"{key}":{first},"{key}":', 1)
    invalid(f"duplicate-key/chained-{name}", f"A key stands twice in a {where}, and the digest is right for its second value.", twice, 2)
# fmt: on


def redacts(name, description, entries, units, expected_view):
    def option(unit):
        id, place = unit.split("/")
        return {"id": id} if place == "meta" else {"id": id, "part": int(place)}

    expect = {"entries": redact(entries, *units.split())}
    asked = check("verifier", "redact", expect, units=[option(unit) for unit in units.split()])
    valid(f"redaction/{name}", description, entries, expected_view, [asked])


def verifies(name, description, entries, line=None, code=None, is_valid=True, **options):
    """Passes without `line`, and otherwise fails there."""
    expect = problems(code or name.split("/")[0], line) if line else {"problems": []}
    add(
        name, description, entries, [check("verifier", "verify", expect, **options)], valid=is_valid
    )


def sealed(entries, units="", listed="", after=()):
    """Signs the entries with the `listed` parts in `redactions`, and redacts `units`."""
    before = {e["id"]: e for e in redact(chained(*entries), *listed.split())}
    named = (unit.split("/") for unit in listed.split())
    digests = [before[id]["parts"][int(index)]["redacted"] for id, index in named]
    whole = chained(*entries, seal(key=ALICE, redactions=digests or ABSENT), *after)
    return redact(whole, *units.split())


# fmt: off
redacts("one-part", "One part of two is redacted under a signature.", TALK, "u1/1", TALK_VIEW)
redacts("meta", "A turn's meta is redacted.", TALK, "u1/meta", TALK_VIEW)
redacts("nothing", "No unit is named.", TALK, "", TALK_VIEW)
redacts("twice", "A redacted part stays as it is.", REDACTED, "u1/0 a1/0", view("a1", "u1 redacted, a1 own"))
redacts("every-type", "Every type of part is redacted.", chained(reply("a1", *EVERY_PART)),
        " ".join(f"a1/{n}" for n in range(len(EVERY_PART))), view("a1", "a1 own"))
redacts("overrides-stay", "Author, origin and call stay.",
        chained(reply("a1", call("k1", origin="generated")), tool("t1", result("k1", author=HARNESS, origin="supplied"))), "a1/0 t1/0", view("t1", "a1 inherited, t1"))
redacts("meta-keeps-nothing", "A meta's type, author, origin and call go.",
        chained(note(meta={"type": "text", "author": HUMAN, "origin": "supplied", "call": "k1"})), "n1/meta", EMPTY)
redacts("header-and-seal", "The metas of a header and a signed seal are redacted.", chained(seal(key=ALICE, meta={"a": 1}), meta={"a": 2}), "r/meta s1/meta", EMPTY)
redacts("summary", "A summary's part is redacted.", chained(summary("c1", "c1", "")), "c1/0", view("c1", "c1 summary 1 testimony", ""))
redacts("later-minor", "Unknown members go with their unit and stay outside it.",
        chained({"type": "bookmark", "id": "b1", "colour": "red", "parts": [{"type": "video", "call": "k1", "frames": 3}]}, turnrec="1.7"), "b1/0", EMPTY)

BY_ALICE, BY_BOB, DIGEST = [public(ALICE)], [public(BOB)], [TALK[3]["digest"]]
MORE = chain([*TALK, but(U2, parent="a1")])
TWICE = chained(U1, seal(key=ALICE), A1, seal("s2", key=BOB))
UNSIGNED = chained(U1, seal())
verifies("anchor-seal/at-earlier-seal", "The caller names a seal that entries follow.", MORE, keys=BY_ALICE, at="s1")
verifies("anchor-seal/entries-after-seal", "A turn follows the last seal.", MORE, 5, keys=BY_ALICE)
verifies("anchor-seal/seal-cut-off", "The seal was cut off.", TALK[:3], 3, keys=BY_ALICE)
verifies("anchor-seal/plain-record", "The record is plain.", record(U1), 2, keys=BY_ALICE)
verifies("anchor-seal/at-turn", "The caller names a turn and its digest.", TALK, 2, digests=[TALK[1]["digest"]], at="u1")
verifies("anchor-seal/at-nothing", "The caller names an entry that is not there.", TALK, 4, keys=BY_ALICE, at="x")
verifies("anchor-seal/no-anchor", "The caller gives no anchor.", TALK, 4)
verifies("anchor-seal/line-not-position", "Blank lines stand around the last entry.", "\n" + jsonl(TALK[:3]) + "\n\n", 4, keys=BY_ALICE)
verifies("anchor-seal/invalid-record", "A text under the seal was changed.",
         changed(TALK, 1, parts=[but(FIRST, text="Flights."), SECOND]), 2, "entry-digest", False, keys=BY_ALICE)
verifies("anchor-seal/invalid-after-seal", "An entry after the named seal is invalid.", [*TALK, Spelled("{")], 5, "json-syntax", False, keys=BY_ALICE, at="s1")
verifies("anchor-seal/forged-signature", "The seal names a trusted key that did not sign it.",
         changed(TALK, 3, signature=WORKED[2]["signature"]), 4, "seal-signature", False, keys=BY_ALICE)

verifies("anchor-key/trusted", "The seal's key is trusted.", TALK, keys=BY_ALICE)
verifies("anchor-key/one-of-two", "The seal's key is the second of two trusted.", TALK, keys=BY_BOB + BY_ALICE)
verifies("anchor-key/first-signer", "The first of two signers is trusted, at that seal.", TWICE, keys=BY_ALICE, at="s1")
verifies("anchor-key/untrusted", "The seal's key is not trusted.", TALK, 4, keys=BY_BOB)
verifies("anchor-key/unsigned", "The seal has no key.", UNSIGNED, 3, keys=BY_ALICE)
verifies("anchor-key/only-earlier-seal-trusted", "Only an earlier seal's key is trusted.", TWICE, 5, keys=BY_ALICE)
verifies("anchor-key/only-later-seal-trusted", "Only a later seal's key is trusted.", TWICE, 3, keys=BY_BOB, at="s1")
verifies("anchor-key/right-digest", "The digest is right and the key is not.", TALK, 4, keys=BY_BOB, digests=DIGEST)
verifies("anchor-key/before-digest", "Neither the key nor the digest is right.", TALK, 4, keys=BY_BOB, digests=[HEX])

verifies("anchor-digest/unsigned", "An unsigned seal has the second of two expected digests.", UNSIGNED, digests=[HEX, UNSIGNED[2]["digest"]])
verifies("anchor-digest/with-key", "Both the key and the digest are right.", TALK, keys=BY_ALICE, digests=DIGEST)
verifies("anchor-digest/wrong", "The digest is not the expected one.", TALK, 4, digests=[HEX])
verifies("anchor-digest/right-key", "The key is right and the digest is not.", TALK, 4, keys=BY_ALICE, digests=[HEX])
verifies("anchor-digest/of-earlier-seal", "The expected digest is an earlier seal's.", TWICE, 5, digests=[TWICE[2]["digest"]])
verifies("anchor-digest/later-seal-cut-off", "The expected seal was cut off.", TWICE[:3], 3, digests=[TWICE[4]["digest"]])
verifies("anchor-digest/before-redactions", "The digest is wrong and a part is redacted.", REDACTED, 4, digests=[HEX])

TWO = user("u1", text("a"), text("b"))
for name, description, entries, line, options in [
    ("after-sealing", "A part of the context was redacted after sealing.", sealed([U1, A1], "a1/0"), 3, {}),
    ("not-allowed", "The caller says that redactions are not allowed.", sealed([U1], "u1/0"), 2, {"allow_redacted": False}),
    ("allowed", "The caller allows redactions.", sealed([U1], "u1/0"), None, {"allow_redacted": True}),
    ("listed", "The seal lists the redacted part.", sealed([U1], "u1/0", "u1/0"), None, {}),
    ("listed-but-present", "A listed part can be read.", sealed([U1], "", "u1/0"), None, {}),
    ("one-of-two-listed", "The seal lists one of a turn's two redacted parts.", sealed([TWO], "u1/0 u1/1", "u1/0"), 2, {}),
    ("summary", "A summary in the context was redacted.", sealed([U1, summary("c1", "c1", "u1")], "c1/0"), 3, {}),
    ("first-in-the-context", "The first redacted item of the context is the later entry.", sealed([U1, U2, handoff("h1", "u2 u1")], "u1/0 u2/0"), 3, {}),
    ("history", "Only history was redacted.", sealed([U1, U2, trim("c1", "u2")], "u1/0"), None, {}),
    ("replaced-turn", "Only a replaced turn was redacted.", sealed([U1, user("e1", replaces="u1")], "u1/0"), None, {}),
    ("branch-and-thread", "Only a branch and a thread were redacted.", sealed([U1, U2, rewind("r1", "u1"), user("w1", thread="w")], "u2/0 w1/0"), None, {}),
    ("meta", "Only a meta was redacted.", sealed([user("u1", meta={"a": 1})], "u1/meta"), None, {}),
    ("after-the-seal", "Only a turn after the named seal was redacted.", sealed([U1], "u2/0", after=[U2]), None, {"at": "s1"}),
    ("context-at-the-seal", "The redacted turn left the context only after the named seal.", sealed([U1], "u1/0", after=[trim("c1", "")]), 2, {"at": "s1"}),
    ("listed-by-earlier-seal", "Only an earlier seal lists the redacted part.", sealed([U1], "u1/0", "u1/0", [seal("s2", key=ALICE)]), 2, {}),
]:
    verifies(f"anchor-redactions/{name}", description, entries, line, keys=BY_ALICE, **options)
verifies("anchor-redactions/unknown-part", "A part of a later version was redacted in the context.",
         sealed([user("u1", {"type": "video"}, turnrec="1.7")], "u1/0"), 2, keys=BY_ALICE)
verifies("anchor-redactions/part-on-gap", "Only a part on a gap, which no model reads, was redacted.",
         sealed([gap("g1", "g1", turnrec="1.7", parts=[text()])], "g1/0"), keys=BY_ALICE)
verifies("anchor-key/empty-list", "The digest is right, and the list of trusted keys is empty.", TALK, 4, keys=[], digests=DIGEST)
verifies("anchor-digest/empty-list", "The key is right, and the list of digests is empty.", TALK, 4, keys=BY_ALICE, digests=[])
add("redaction/plain-record", "A plain record cannot be redacted.", record(U1),
    [check("verifier", "redact", problems("chain-needed", 2), units=[{"id": "u1", "part": 0}])], valid=True)
add("redaction/plain-record-line", "The meta of a plain record, after blank lines, cannot be redacted.", "\n\n" + jsonl(record(note(meta={}))),
    [check("verifier", "redact", problems("chain-needed", 4), units=[{"id": "n1"}])], valid=True)
add("chain-whole/plain-has-no-digests", "A plain record has no digests to give.", record(U1), [check("verifier", "digests", {"digests": []})], valid=True)
redacts("named-twice", "One unit is named twice.", TALK, "u1/1 u1/meta u1/1 u1/meta", TALK_VIEW)

verifies("anchor-seal/no-anchor-at-seal", "The caller names an earlier seal, and gives no anchor.", MORE, 4, at="s1")
verifies("anchor-seal/no-anchor-at-turn", "The caller names a turn, and gives no anchor.", MORE, 2, at="u1")
verifies("anchor-seal/no-anchor-invalid", "The record is invalid, and the caller gives no anchor.", changed(TALK, 0, id="r2"), 1, "entry-digest", False)
verifies("anchor-seal/at-note-of-kind-seal", "The last entry is a note that looks like a signed seal.",
         chained(note(kind="seal", key=ALICE.hex(), signature=HEX * 2), turnrec="1.7"), 2, keys=[ALICE.hex()])
verifies("anchor-seal/forged-second-seal", "A second seal names the trusted key, and repeats the first one's signature.",
         changed(chain([*MORE, seal("s2", key=public(ALICE))]), 5, signature=TALK[3]["signature"]), 6, "seal-signature", False, keys=BY_ALICE)
for rule, option, (right,) in [("anchor-key", "keys", BY_ALICE), ("anchor-digest", "digests", DIGEST)]:
    verifies(f"{rule}/capitals", "The caller writes hex in capitals.", TALK, **{option: [right.upper()]})
    verifies(f"{rule}/near-misses", "The caller's hex is empty, cut short, too long, or wrong in its last digit.", TALK, 4,
             **{option: ["", right[:16], right[:62], right + "00", right[:63] + ("1" if right[63] == "0" else "0")]})
    verifies(f"{rule}/beside-malformed", "The right hex follows a string that is none.", TALK, **{option: ["not hex", right]})
verifies("anchor-key/unsigned-and-empty-key", "The seal has no key, and the caller trusts the empty string.", UNSIGNED, 3, keys=[""])

# A redacted part is 36 bytes longer than a bare salted one, whatever the spacing and the order of keys.
def nearly_full(filler):
    return chained(user("u1", {"type": "other"}, text(Spelled('"<REPEAT>"', filler))))


ROOM = 64 * 2**20 - 35 - len(spell(nearly_full("")[1]).replace("<REPEAT>", ""))
FULL = nearly_full("a" * ROOM)
add("limit-size/redact", "Redacting one part takes an entry a byte over the limit, and redacting both does not.", FULL,
    [check("verifier", "redact", problems("limit-size", 2), units=[{"id": "u1", "part": 0}]),
     check("verifier", "redact", {"entries": redact(FULL, "u1/0", "u1/1")}, units=[{"id": "u1", "part": 0}, {"id": "u1", "part": 1}])],
    valid=True, repeat=("a", ROOM))
valid("seal-redactions/only-the-shape-is-checked", "A seal lists a digest that no part has, and omits one.",
      redact(chained(U1, seal(redactions=[HEX])), "u1/0"), view("u1", "u1 redacted"))
# fmt: on
