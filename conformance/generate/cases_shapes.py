"""The rule `shape`: every type of entry and part, whole and with one member wrong."""

# The tables have one case a row.
# ruff: noqa: E501

from build import (
    ABSENT,
    ALICE,
    ALPHA,
    HARNESS,
    HUMAN,
    but,
    call,
    chained,
    changed,
    gap,
    handoff,
    header,
    note,
    record,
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

HEX = "ab" * 32
VENDOR, OPAQUE = {"format": "acme", "data": "{}"}, {"issuer": "acme", "data": "c2ln"}
BUDGET = {"window": 100, "used": 60, "reserve": 40}
FILE = {"type": "file", "name": "a.png"}
TOOLS = {"type": "tools", "tools": [{"name": "look"}]}
REDACTED = {"type": "text", "redacted": HEX}


def faults(what, place, base, required="", **wrong):
    """One case for each required member left out, and for each wrong value.

    `place` puts the object in a record. A wrong value is given as member__label=value.
    """
    for member in required.split():
        entries = place(but(base, **{member: ABSENT}))
        invalid(
            f"shape/{what}-without-{member}".replace("_", "-"),
            f"The {what} has no {member}.",
            entries,
        )
    for key, value in wrong.items():
        member = key.split("__")[0]
        name = f"shape/{what}-{key}".replace("__", "-").replace("_", "-")
        description = f"The {what} has {member} {spell(value)[:70]}."
        invalid(name, description, place(but(base, **{member: value})))


def entry(value):
    return record(user("u0"), value)


def part(value):
    return record(reply("a1", value))


# fmt: off
faults("header", lambda e: [e], header(), "turnrec id",
       turnrec__number=1.0, turnrec__major_only="1", turnrec__three_numbers="1.0.0",
       turnrec__leading_zero="1.00", turnrec__final_lf="1.0\n", turnrec__number_two=2,
       turnrec__number_like_two=2.5, turnrec__array=["2.0"], turnrec__malformed_two="2.x", turnrec__ten_digits="1.1000000000",
       requires__string="x-merge", requires__numbers=[1], requires__mixed=["x-merge", 1],
       title__unknown="Trip", parent__misplaced=None, meta__array=[], meta__null=None)
faults("note", record, note(), "type id kind",
       type__unknown="bookmark", type__capital="Note", type__array=["note"], type__built_in="constructor",
       id__empty="", id__too_long="a" * 65, id__space="a b", id__slash="a/b", id__accent="é",
       id__final_lf="n1\n", id__number=1, kind__empty="", about__null=None, parts__misplaced=[],
       time__date_only="2026-01-09", time__no_seconds="2026-01-09T13:50Z",
       time__space="2026-01-09 13:50:58Z", time__small_t="2026-01-09t13:50:58Z",
       time__small_z="2026-01-09T13:50:58z", time__month_13="2026-13-09T13:50:58Z",
       time__april_31="2026-04-31T13:50:58Z", time__no_leap_year="2100-02-29T13:50:58Z",
       time__hour_24="2026-01-09T24:00:00Z", time__offset_without_colon="2026-01-09T13:50:58+0100",
       time__empty_fraction="2026-01-09T13:50:58.Z", time__final_lf="2026-01-09T13:50:58Z\n",
       time__arabic_digit="202\u0666-01-09T13:50:58Z", time__number=1767966658, time__null=None,
       time__array=["2026-01-09T13:50:58Z"], id__array=["n1"], time__day_0="2026-01-00T13:50:58Z",
       time__month_0="2026-00-09T13:50:58Z", time__minute_60="2026-01-09T13:60:58Z",
       time__second_61="2026-01-09T13:50:61Z", time__offset_24="2026-01-09T13:50:58+24:00",
       time__common_year="2026-02-29T13:50:58Z")
LAST_DAYS = dict(enumerate([31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], 1))
faults("note", record, note(), **{f"time__past_month_{month}": f"2024-{month:02}-{day + 1}T00:00:00Z" for month, day in LAST_DAYS.items() if month != 4})
valid("shape/last-days", "Times fall on the last day of each month, in a leap year and in another.",
      record(note(time="2026-02-28T00:00:00Z"), *(note(f"m{month}", time=f"2024-{month:02}-{day}T00:00:00Z") for month, day in LAST_DAYS.items())), EMPTY)
faults("turn", entry, reply("a1"), "parent role author origin parts",
       parent__number=0, parent__empty="", parent__array=["u0"], role__unknown="model",
       origin__unknown_word="typed", author__string="model", parts__string="Hello.",
       parts__of_strings=["Hello."], replaces__null=None, stop__empty="", context_complete__number=1,
       thread__empty="", thread__null=None, spawned_by__number=1, content__unknown="Hello.",
       constructor__unknown=1)
faults("author", lambda a: record(user("u1", author=a)), HUMAN, "kind",
       kind__unknown_word="robot", name__unknown="Ada", provider__on_human="acme")
faults("model", lambda a: record(reply("a1", author=a)), ALPHA, "model named_by",
       named_by__unknown_word="guess", model__empty="", provider__empty="", version__unknown="1")
faults("usage", lambda u: record(reply("a1", usage=u)), {},
       input__negative=-1, input__fraction=1.5, output__string="1", output__boolean=True,
       reasoning__null=None, total__unknown=1)
faults("summary", entry, summary("c1", "c1", "u0"), "parent method context author parts sources",
       parts__empty=[], sources__repeated=["u0", "u0"], context__repeated=["c1", "c1"],
       origin__misplaced="supplied", inferred__string="true")
faults("trim", entry, trim("c1", "u0"), "context author",
       method__unknown="fold", parts__misplaced=[text()], context__string="u0", context__with_null=[None])
faults("gap", entry, gap("g1", "g1"), sources__misplaced=[], usage__misplaced={})
faults("handoff", entry, handoff("h1", "u0"), "parent to context",
       to__string="acme/beta", to__empty_model={"model": ""}, to__unknown_member={"kind": "model"},
       pins__repeated=["u0", "u0"], quoted__boolean=True, author__misplaced=HARNESS)
faults("budget", lambda b: entry(handoff("h1", "u0", budget=b)), BUDGET, "window used reserve",
       used__negative=-1, counter__empty="", left__unknown=0)
faults("rewind", entry, rewind("r1", "u0"), "parent", thread__misplaced="w")
faults("part", part, text(), "type text",
       type__unknown="video", text__null=None, language__unknown="en", call__misplaced="k1",
       origin__unknown_word="typed", author__empty={})
faults("reasoning", part, {"type": "reasoning"}, text__array=["a"])
faults("call", part, call("k1"), "call name arguments", arguments__object={}, call__space="k 1")
faults("result", part, result(ABSENT), "content",
       content__string="Found.", call__null=None, error__string="yes",
       content__with_reasoning=[{"type": "reasoning"}], content__with_salt=[text(salt="0" * 32)],
       content__with_author=[text(author=HUMAN)], content__with_bare_file=[{"type": "file"}])
faults("file", part, FILE, "name",
       data__url_alphabet="ab-_", data__inner_padding="a=bc", data__three_pads="a===",
       data__final_lf="abc\n", uri__empty="", sha256__capitals=HEX.upper())
faults("file-with-data", part, {**FILE, "data": "aGk="}, uri__too="https://example.com/a.png")
faults("tools", part, TOOLS, "tools",
       tools__without_name=[{}], tools__with_schema_object=[{"name": "look", "schema": {}}])
faults("other", part, {"type": "other"}, text__misplaced="a")
faults("vendor", lambda v: part(text(vendor=v)), VENDOR, "format data", data__object={})
faults("opaque", lambda o: part(text(opaque=o)), OPAQUE, "issuer data", issuer__empty="")
faults("salted-part", lambda p: chained(user("u1", p)), text(),
       salt__short="ab" * 15, salt__capitals="AB" * 16, salt__final_lf="ab" * 16 + "\n")
faults("redacted-part", lambda p: chained(reply("a1", p)), REDACTED, "type",
       text__kept="Hello.", salt__kept="ab" * 16, vendor__kept=VENDOR, call__on_text="k1",
       redacted__boolean=True, type__unknown="video")
faults("redacted-call", lambda p: chained(reply("a1", p)), {**REDACTED, "type": "tool_call", "call": "k1"},
       "call", name__kept="look")
faults("meta", lambda m: chained(note(meta=m)), {}, salt__word="coarse", redacted__boolean=False)
faults("redacted-meta", lambda m: chained(note(meta=m)), {"redacted": HEX},
       title__kept="Trip", type__kept="text")
SIGNED = chained(seal(key=ALICE))
faults("seal", lambda s: [SIGNED[0], s], SIGNED[1], "key signature",
       key__capitals=SIGNED[1]["key"].upper(), signature__capitals=SIGNED[1]["signature"].upper(),
       signature__short=HEX, digest__capitals=SIGNED[1]["digest"].upper(),
       digest__final_lf=SIGNED[1]["digest"] + "\n")
faults("unsigned-seal", chained, seal(),
       redactions__repeated=[HEX, HEX], redactions__of_ids=["u1"], parent__misplaced=None)
# fmt: on
invalid(
    "shape/note-proto-unknown",
    "The note has the member __proto__.",
    changed(record(note()), 1, __proto__={}),
)

EXTRAS = {"vendor": VENDOR, "opaque": OPAQUE}
EVERY_PART = [
    text("", **EXTRAS),
    {"type": "reasoning"},
    {"type": "reasoning", "text": "Hm.", **EXTRAS},
    call("k1", name="", arguments='{"not JSON', **EXTRAS),
    result("k1", content=[text(), {**FILE, "data": "aGk="}], error=True, **EXTRAS),
    result(ABSENT, content=[]),
    {**FILE, "media_type": "image/png", "data": "aGk=", "sha256": HEX, **EXTRAS},
    {"type": "file", "uri": "https://example.com/a.png"},
    FILE,
    {"type": "tools", "tools": [{"name": "a", "description": "", "schema": "{", "vendor": VENDOR}]},
    {"type": "tools", "tools": []},
    {"type": "other", **EXTRAS},
]
COMMON = {"time": "2026-01-09T13:50:58Z", "meta": {"a": [None]}, "turnrec": "1.0", "requires": []}
USAGE = {"input": 9, "output": 5, "cache_read": 2, "cache_write": 1, "reasoning": 0}
EVERY_ENTRY = [
    user("u1", **COMMON),
    reply("a1", *EVERY_PART, usage=USAGE, stop="end_turn", context_complete=True, **COMMON),
    gap("g1", "g1 u1 a1", inferred=True, **COMMON),
    trim("c1", "u1 a1", inferred=False, **COMMON),
    summary("c2", "u1 c2", "u1 a1", usage={}, **COMMON),
    handoff(
        "h1",
        "u1 c2",
        to={"provider": "acme", "model": "beta"},
        pins=["u1"],
        quoted=["c2"],
        budget={**BUDGET, "counter": "estimate", "format": "acme"},
        **COMMON,
    ),
    rewind("r1", "h1", **COMMON),
    note(about="r1", **COMMON),
]
EVERY_VIEW = view("h1", "u1, c2 summary 1 testimony", "u1, a1 summary 1 c2")
valid("shape/everything", "Every type of entry and part.", record(*EVERY_ENTRY), EVERY_VIEW)
valid(
    "shape/everything-chained",
    "Every type of entry and part, chained and signed.",
    chained(*EVERY_ENTRY, seal(key=ALICE, redactions=[], **COMMON), **COMMON),
    EVERY_VIEW,
)
valid("shape/no-parts", "A turn has no parts.", chained(user("u1", parts=[])), view("u1", "u1"))
valid(
    "shape/every-seat-and-author",
    "Every role, kind of author and origin.",
    record(
        user("s", role="system", author=HARNESS),
        user("d", role="developer", author={"kind": "unknown"}, origin="unknown"),
        user("u", author={"kind": "model", "provider": "acme"}),
        reply("a", author={**ALPHA, "named_by": "setting"}),
        tool("t"),
    ),
    view("t", "s, d, u, a own, t"),
)
IDS = ["a" * 64, "AZaz09_.:-", "0", "null", "__proto__", "constructor", "..", "-"]
valid("shape/ids", "Ids are long, short or odd.", record(*map(user, IDS)), view("-", ",".join(IDS)))
TIMES = [
    "2026-01-09T13:50:58",
    "2024-02-29T00:00:00-00:00",
    "2000-02-29T23:59:59+23:59",
    "2016-12-31T23:59:60Z",
    "0000-01-01T00:00:00.123456789012Z",
]
valid(
    "shape/times",
    "Times have no offset, leap days, a leap second and a long fraction.",
    record(*(note(f"n{n}", time=time) for n, time in enumerate(TIMES))),
    EMPTY,
)
