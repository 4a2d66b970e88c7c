"""Sections 5 and 6: the rules that span members and entries."""

# The tables have one case a row.
# ruff: noqa: E501

from build import (
    ABSENT,
    ALPHA,
    BETA,
    HARNESS,
    HUMAN,
    TOOL,
    but,
    call,
    chained,
    edited_reply,
    edited_summary,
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

U1, A1 = user("u1"), reply("a1")
CALLER = reply("a1", call("k1"))
WORKER = user("w1", thread="w")
C1 = summary("c1", "c1", "u1")
FILE = {"type": "file"}


def bad(name, description, *entries, line=None):
    invalid(name, description, record(*entries), line)


def good(name, description, entries, *views):
    valid(name, description, record(*entries), *views)


def budget(window, used, reserve):
    return handoff("h1", "", budget={"window": window, "used": used, "reserve": reserve})


# fmt: off
invalid("header-first/empty-file", "The file has no bytes.", "", 1)
invalid("header-first/only-blank-lines", "The file has only blank lines.", "\n \n\r\n", 1)
invalid("header-first/only-bom", "The file is a byte order mark.", "\ufeff", 1)
invalid("header-first/turn-first", "The first entry is a turn.", linked(U1))
invalid("header-first/after-blank-lines", "The first entry is a note, on line 3.", f"\n\n{spell(note())}\n", 3)
invalid("header-first/no-type", "The first entry has no type.", [header(type=ABSENT)])
bad("header-first/second-header", "A later entry is a header.", U1, header(id="r2"))
good("header-first/header-alone", "The record is only a header.", [], EMPTY)

bad("id-unique/two-turns", "Two turns have one id.", U1, A1, user("u1"))
bad("id-unique/header", "A turn has the header's id.", user("r"))
bad("id-unique/note-and-turn", "A turn has a note's id.", note("u1"), U1)
bad("id-unique/other-thread", "A turn in a thread has a main turn's id.", U1, user("u1", parent=None, thread="w"))
bad("id-unique/proto", "Two notes have the id __proto__.", note("__proto__"), note("__proto__"))
good("id-unique/case-differs", "Two ids differ only in case.", [U1, user("U1")], view("U1", "u1, U1"))

bad("reference-earlier/parent-missing", "A parent is not there.", user("u1", parent="x"))
bad("reference-earlier/parent-later", "A parent comes later.", user("u1", parent="u2"), user("u2", parent=None), line=2)
bad("reference-earlier/parent-itself", "A turn is its own parent.", user("u1", parent="u1"))
bad("reference-earlier/parent-built-in", "A missing parent is named constructor.", user("u1", parent="constructor"))
bad("reference-earlier/parent-is-call", "A parent is a call's id.", CALLER, user("u1", parent="k1"))
bad("reference-earlier/summary-own-parent", "A summary is its own parent.", summary("c1", "c1", "", parent="c1"))
bad("reference-earlier/rewind-missing", "A rewind's parent is not there.", rewind("r1", "x"))
bad("reference-earlier/replaces-missing", "A replaced turn is not there.", user("u1", replaces="x"))
bad("reference-earlier/replaces-itself", "A turn replaces itself.", user("u1", replaces="u1"))
bad("reference-earlier/context-missing", "A summary's context names nothing.", U1, summary("c1", "c1 x", "u1"))
bad("reference-earlier/context-later", "A handoff's context names a later turn.", handoff("h1", "u1"), U1, line=2)
bad("reference-earlier/trim-names-itself", "A trim is in its own context.", trim("c1", "c1"))
bad("reference-earlier/handoff-names-itself", "A handoff is in its own context.", handoff("h1", "h1"))
bad("reference-earlier/sources-missing", "A source is not there.", U1, summary("c1", "c1", "u1 x"))
bad("reference-earlier/sources-itself", "A summary is its own source.", summary("c1", "c1", "c1"))
bad("reference-earlier/about-missing", "A note is about nothing that is there.", note(about="x"))
bad("reference-earlier/about-itself", "A note is about itself.", note(about="n1"))
good("reference-earlier/about-anything", "Notes are about the header and a note.", [note(about="r"), note("n2", about="n1")], EMPTY)
good("reference-earlier/time-runs-back", "A child's time is before its parent's.",
     [user("u1", time="2026-01-02T00:00:00Z"), user("u2", time="2026-01-01T00:00:00Z")], view("u2", "u1, u2"))

bad("parent-node/header", "A parent is the header.", user("u1", parent="r"))
bad("parent-node/note", "A parent is a note.", note(), user("u1", parent="n1"))
bad("parent-node/rewind", "A parent is a rewind.", rewind("r1", None), trim("c1", "", parent="r1"))
bad("parent-node/rewind-to-note", "A rewind's parent is a note.", note(), rewind("r1", "n1"))
invalid("parent-node/seal", "A parent is a seal.", chained(seal(), handoff("h1", "", parent="s1")))

bad("context-items/header", "A context names the header.", trim("c1", "r"))
bad("context-items/note", "A context names a note.", note(), handoff("h1", "n1"))
bad("context-items/trim", "A context names a trim.", trim("c1", ""), handoff("h1", "c1"))
bad("context-items/handoff", "A context names a handoff.", handoff("h1", ""), gap("g1", "g1 h1"))
bad("context-items/source-trim", "A source is a trim.", trim("c1", ""), summary("c2", "c2", "c1"))
bad("context-items/source-handoff", "A source is a handoff.", handoff("h1", ""), summary("c1", "c1", "h1"))
good("context-items/other-branch-and-thread", "A context names turns off the path.",
     [U1, A1, WORKER, trim("c1", "w1 a1 u1", parent="u1")], view("c1", "w1, a1 inherited, u1", "u1"))

GENERATED = text(origin="generated")
bad("generated-by-model/user-seat", "A generated turn is in the user seat.", reply("a1", role="user"))
bad("generated-by-model/tool-seat", "A generated turn is in the tool seat.", reply("a1", role="tool"))
bad("generated-by-model/human", "A generated turn is by a human.", reply("a1", author=HUMAN))
bad("generated-by-model/unknown-author", "A generated turn's author is unknown.", reply("a1", author={"kind": "unknown"}))
bad("generated-by-model/part-in-user-seat", "A model's generated part is in the user seat.", user("u1", but(GENERATED, author=ALPHA)))
bad("generated-by-model/part-by-human", "A generated part names a human.", reply("a1", but(GENERATED, author=HUMAN)))
bad("generated-by-model/part-inherits-human", "A generated part's turn is by a human.", reply("a1", GENERATED, author=HUMAN, origin="supplied"))
bad("generated-by-model/part-of-summary", "A summary, in the user seat, has a generated part.", summary("c1", "c1", "", parts=[GENERATED]))
invalid("generated-by-model/redacted-part", "A redacted, generated part is in the user seat.", redact(chained(user("u1", GENERATED)), "u1/0"))
good("generated-by-model/part-after-prefill", "A model's generated part follows a human's prefill.",
     [reply("a1", text(), but(GENERATED, author=ALPHA), author=HUMAN, origin="supplied")], view("a1", "a1 inherited"))
good("generated-by-model/part-states-no-origin", "A generated turn's part names a tool, and no origin.",
     [reply("a1", text(author=TOOL))], view("a1", "a1 inherited"))

bad("complete-generated/supplied", "A supplied turn says its context is complete.", user("u1", context_complete=True))
bad("complete-generated/unknown", "A turn of unknown origin says its context is complete.", reply("a1", origin="unknown", context_complete=True))
good("complete-generated/false", "A supplied turn says false.", [user("u1", context_complete=False)], view("u1", "u1"))

bad("replacement/of-gap", "A gap is replaced.", gap("g1", "g1"), user("u1", replaces="g1", author=HARNESS))
bad("replacement/of-trim", "A trim is replaced.", trim("c1", ""), user("u1", replaces="c1", author=HARNESS))
bad("replacement/of-handoff", "A handoff is replaced.", handoff("h1", ""), user("u1", replaces="h1"))
bad("replacement/of-note", "A note is replaced.", note(), user("u1", replaces="n1"))
bad("replacement/generated", "A replacement is generated.", A1, reply("a2", replaces="a1"))
bad("replacement/unknown-origin", "A replacement's origin is unknown.", U1, user("u2", replaces="u1", origin="unknown"))
bad("replacement/other-role", "A replacement has another role.", U1, user("u2", replaces="u1", role="system"))
bad("replacement/summary-in-assistant-seat", "A summary's replacement is in the assistant seat.", U1, C1, edited_summary("e1", "c1", role="assistant"))
bad("replacement/summary-by-other", "A summary's replacement has another author.", U1, C1, edited_summary("e1", "c1", author=ALPHA))
bad("replacement/other-kind", "A replacement has another kind of author.", U1, user("u2", replaces="u1", author=HARNESS))
bad("replacement/other-model", "A replacement names another model.", A1, edited_reply("a2", "a1", author=BETA))
bad("replacement/other-provider", "A replacement names another provider.", A1, edited_reply("a2", "a1", author=but(ALPHA, provider="zeta")))
bad("replacement/no-provider", "A replacement leaves the provider out.", A1, edited_reply("a2", "a1", author=but(ALPHA, provider=ABSENT)))
bad("replacement/other-named-by", "A replacement has another named_by.", A1, edited_reply("a2", "a1", author=but(ALPHA, named_by="request")))
good("replacement/author-in-other-order", "A replacement's author has its members in another order.",
     [A1, edited_reply("a2", "a1", text(author=HARNESS), author=dict(reversed(ALPHA.items())))], view("a2", "a2 edited inherited", "a1 edited"))

bad("thread-kept/turn", "A turn leaves its parent's thread.", WORKER, U1)
bad("thread-kept/compaction", "A trim leaves its parent's thread.", WORKER, trim("c1", ""))
bad("thread-kept/handoff", "A handoff leaves its parent's thread.", WORKER, handoff("h1", ""))
bad("thread-kept/after-compaction", "A turn leaves the thread of a gap.", gap("g1", "", thread="w"), U1)
good("thread-kept/nested", "A thread forks from another thread.",
     [U1, WORKER, user("v1", thread="v")], view("u1", "u1"), view("v1", "u1, w1, v1", at="v1"))

bad("spawned-by/no-thread", "A turn without a thread was spawned.", CALLER, user("u1", spawned_by="k1"))
bad("spawned-by/root-without-thread", "A root without a thread was spawned.", CALLER, user("u1", parent=None, spawned_by="k1"))
bad("spawned-by/not-the-root", "A thread's second turn was spawned.", CALLER, WORKER, user("w2", thread="w", spawned_by="k1"))
bad("spawned-by/missing-call", "The spawning call is not there.", CALLER, but(WORKER, spawned_by="k2"))
bad("spawned-by/entry-id", "A thread was spawned by a turn's id.", CALLER, but(WORKER, spawned_by="a1"))
bad("spawned-by/own-call", "A thread was spawned by a call in its root.", but(CALLER, thread="w", spawned_by="k1"))
good("spawned-by/root-fork-and-nested", "A root, a fork and a nested thread come from one call.",
     [CALLER, but(WORKER, parent=None, spawned_by="k1"), user("v1", thread="v", spawned_by="k1"), user("x1", parent="a1", thread="x", spawned_by="k1")],
     view("a1", "a1 own"), view("v1", "w1, v1", at="v1"), view("x1", "a1 own, x1", at="x1"))

bad("rewind-main/turn", "A rewind goes to a turn in a thread.", U1, WORKER, rewind("r1", "w1"))
bad("rewind-main/handoff", "A rewind goes to a handoff in a thread.", handoff("h1", "", thread="w"), rewind("r1", "h1"))

bad("handoff-subsets/quoted", "A quoted turn is not in the context.", U1, A1, handoff("h1", "u1", quoted=["a1"]))
bad("handoff-subsets/pins", "A pinned turn is not in the context.", U1, A1, handoff("h1", "a1", pins=["a1", "u1"]))
bad("handoff-subsets/pin-of-nothing", "A pin names no entry at all.", U1, handoff("h1", "u1", pins=["x"]))
good("handoff-subsets/both", "A turn is both quoted and pinned.", [U1, handoff("h1", "u1", quoted=["u1"], pins=["u1"])], view("h1", "u1 testimony"))

bad("budget-fits/one-over", "Used and reserve are one above the window.", budget(100, 60, 41))
bad("budget-fits/used-alone", "Used alone is above the window.", budget(100, 101, 0))
bad("budget-fits/above-32-bits", "The sum is above 32 bits.", budget(100, 2**31, 2**31))
bad("budget-fits/largest", "The sum is 2^53.", budget(2**53 - 1, 2**53 - 1, 1))
good("budget-fits/exactly", "Used and reserve fill the window.", [budget(100, 60, 40)], view("h1", ""))
good("budget-fits/zero", "The window is 0.", [budget(0, 0, 0)], view("h1", ""))

for role in ("system", "developer", "user", "tool"):
    bad(f"part-seat/call-in-{role}", f"A call is in the {role} seat.", user("u1", call("k1"), role=role))
for role in ("system", "developer", "user"):
    bad(f"part-seat/result-in-{role}", f"A result is in the {role} seat.", CALLER, user("u1", result("k1"), role=role))
bad("part-seat/call-in-summary", "A summary holds a call.", summary("c1", "c1", "", parts=[call("k1")]))
bad("part-seat/orphan-in-summary", "A summary holds a result.", summary("c1", "c1", "", parts=[result(ABSENT)]))
invalid("part-seat/redacted-call", "A redacted call is in the user seat.", redact(chained(user("u1", call("k1"))), "u1/0"))
good("part-seat/provider-ran-the-tool", "A call and its result are in one assistant turn.", [reply("a1", call("k1"), result("k1"))], view("a1", "a1 own"))

bad("call-unique/same-turn", "A turn has one call id twice.", reply("a1", call("k1"), call("k1")))
bad("call-unique/later-turn", "A later turn repeats a call id.", CALLER, reply("a2", call("k1")))
bad("call-unique/other-branch", "Another root repeats a call id.", CALLER, reply("a2", call("k1"), parent=None))
bad("call-unique/replacement-twice", "A replacement uses the replaced call id twice.", CALLER, edited_reply("a2", "a1", call("k1"), call("k1")))
bad("call-unique/replacement-of-other", "A replacement uses a third turn's call id.", CALLER, reply("a2"), edited_reply("a3", "a2", call("k1")))
bad("call-unique/replacement-skips-one", "A replacement uses an id that the one before it had dropped.",
    CALLER, edited_reply("a2", "a1"), edited_reply("a3", "a2", call("k1")))
bad("call-unique/replacement-of-result", "A replacement calls with an id that the replaced turn only answered.",
    CALLER, reply("a2", result("k1")), edited_reply("a3", "a2", call("k1")))
invalid("call-unique/redacted-first", "A call repeats a redacted call's id.", redact(chained(CALLER, reply("a2", call("k1"))), "a1/0"))
good("call-unique/replacements-reuse", "A chain of replacements and a sibling reuse one call id.",
     [CALLER, edited_reply("a2", "a1", call("k1"), call("k2")), edited_reply("a3", "a2", call("k2"), call("k1")), edited_reply("a4", "a1", call("k1"))],
     view("a4", "a3 edited inherited", "a1 edited"))
good("call-unique/same-as-entry-id", "A call has its turn's id.", [reply("a1", call("a1"), call("__proto__"))], view("a1", "a1 own"))

bad("result-call/missing", "A result's call is not there.", CALLER, tool("t1", result("k2")))
bad("result-call/later-turn", "A result's call comes in a later turn.", tool("t1", result("k1")), CALLER, line=2)
bad("result-call/later-part", "A result's call comes after it in the turn.", reply("a1", result("k1"), call("k1")))
bad("result-call/entry-id", "A result names a turn.", CALLER, tool("t1", result("a1")))
bad("result-call/built-in", "A missing call is named toString.", tool("t1", result("toString")))
invalid("result-call/redacted-result", "A redacted result's call is not there.", redact(chained(tool("t1", result("k1"))), "t1/0"))
good("result-call/several-and-orphan", "A call has two results, one has none, and a result has no call.",
     [reply("a1", call("k1"), call("k2")), tool("t1", result("k1"), result("k1"), result(ABSENT))], view("t1", "a1 own, t1"))
good("result-call/other-branch", "A result's call is on another branch.", [CALLER, tool("t1", result("k1"), parent=None)], view("t1", "t1"))
valid("result-call/redacted-call", "A result answers a redacted call.", redact(chained(CALLER, tool("t1", result("k1"))), "a1/0"), view("t1", "a1 redacted own, t1"))

for name, data in [("one-character", "a"), ("unpadded", "aGk"), ("half-padded", "aA="), ("over-padded", "aGk==")]:
    bad(f"file-data/{name}", f"A file's data is {data}.", user("u1", but(FILE, data=data)))
bad("file-data/in-result", "A file in a result is unpadded.", tool("t1", result(ABSENT, content=[text(), but(FILE, data="aGk")])))
bad("file-data/in-summary", "A file in a summary is unpadded.", summary("c1", "c1", "", parts=[but(FILE, data="aGk")]))
good("file-data/every-padding", "Data is empty or padded, and one has stray bits in its last character.",
     [user("u1", *(but(FILE, data=data) for data in ("", "aA==", "aGk=", "+/+/", "aB==")))], view("u1", "u1"))
# fmt: on
