"""Section 7: tip, context, depth, fidelity, standing and lineage. See kit.view for the notation."""

# The tables have one case a row.
# ruff: noqa: E501

from build import (
    ABSENT,
    ALPHA,
    BETA,
    HARNESS,
    HUMAN,
    but,
    chained,
    edited_reply,
    edited_summary,
    gap,
    handoff,
    note,
    record,
    redact,
    reply,
    rewind,
    seal,
    summary,
    text,
    trim,
    user,
)  # fmt: skip
from kit import EMPTY, valid, view

U1, U2, U3, A1, A2 = user("u1"), user("u2"), user("u3"), reply("a1"), reply("a2")
C1 = summary("c1", "c1", "u1")
E1 = user("e1", replaces="u1")
S1, S2 = "summary 1 testimony", "summary 2 testimony"
TO_ALPHA, TO_BETA = {"provider": "acme", "model": "alpha"}, {"provider": "acme", "model": "beta"}


def case(name, description, entries, *views, redacted=""):
    """`redacted` names the units to redact, in a chained record."""
    entries = redact(chained(*entries), *redacted.split()) if redacted else record(*entries)
    valid(name, description, entries, *views)


# fmt: off
case("tip/last-node", "The last node is the tip, and a note is no node.", [U1, A1, note()], view("a1", "u1, a1 own"))
case("tip/last-branch", "The later of two branches wins, though it is shorter.",
     [U1, A1, U2, reply("a2", parent="u1")], view("a2", "u1, a2 own"), view("u2", "u1, a1 own, u2", at="u2"))
case("tip/second-root", "A second root starts afresh.", [U1, A1, user("u2", parent=None)], view("u2", "u2"))
case("tip/thread-last", "Nodes of a thread do not move the tip.",
     [U1, user("w1", thread="w"), trim("c1", "w1", thread="w"), handoff("h1", "", thread="w")],
     view("u1", "u1"), view("c1", "w1", "u1 dropped, w1", at="c1"))
case("tip/only-threads", "Every node is in a thread.", [user("w1", thread="w")], EMPTY, view("w1", "w1", at="w1"))
case("tip/rewind", "A rewind moves the tip back.", [U1, A1, U2, rewind("r1", "a1")], view("a1", "u1, a1 own"))
case("tip/rewind-to-null", "A rewind to null empties the context.", [U1, rewind("r1", None)], EMPTY)
case("tip/rewind-to-other-branch", "A rewind moves to a branch that was left.",
     [U1, A1, reply("a2", parent="u1"), rewind("r1", "a1")], view("a1", "u1, a1 own"))
case("tip/rewind-undoes-summary", "A rewind to before a summary brings the turns back.", [U1, C1, rewind("r1", "u1")], view("u1", "u1"))
case("tip/two-rewinds", "The later rewind wins.", [U1, U2, rewind("r1", "u1"), rewind("r2", "u2")], view("u2", "u1, u2"))
case("tip/node-after-rewind", "A node after a rewind is the tip, whatever its parent.", [U1, U2, rewind("r1", "u1"), U3], view("u3", "u1, u2, u3"))
case("tip/thread-after-rewind", "A thread's node does not undo a rewind.", [U1, U2, rewind("r1", "u1"), user("w1", thread="w")], view("u1", "u1"))
case("tip/at-other-entries", "At a header, note or rewind, the tip is what it was just after it.",
     [U1, user("w1", thread="w"), note(), user("u2", parent="u1"), rewind("r1", None), user("u3", parent="u2")],
     view("u3", "u1, u2, u3"), view(None, "", at="r"), view("u1", "u1", at="n1"), view(None, "", at="r1"))
valid("tip/at-seal", "At a seal, the tip is what it was then.", chained(U1, seal(), U2), view("u2", "u1, u2"), view("u1", "u1", at="s1"))

case("context/summary", "A summary sets the list, and later turns are appended.",
     [U1, A1, summary("c1", "u1 c1", "u1 a1"), U2], view("u2", f"u1, c1 {S1}, u2", "u1, a1 summary 1 c1, u2"))
case("context/trim", "A trim leaves items out.", [U1, A1, U2, trim("c1", "u2")], view("c1", "u2", "u1 dropped, a1 dropped, u2"))
case("context/empty-trim", "A trim leaves everything out.", [U1, trim("c1", ""), U2], view("u2", "u2", "u1 dropped, u2"))
case("context/gap-as-root", "A record starts with a gap.", [gap("g1", "g1"), U1], view("u1", "g1 gap, u1", "u1"))
case("context/unlisted-gap", "A gap that does not name itself is not in the context.", [U1, gap("g1", "u1")], view("g1", "u1"))
case("context/unlisted-summary", "A summary that does not name itself is not in the context.", [U1, summary("c1", "", "u1")], view("c1", "", "u1 dropped"))
case("context/reordered", "A handoff's order holds, not the record's.", [U1, U2, U3, handoff("h1", "u3 u1 u2")], view("h1", "u3, u1, u2", "u1, u2, u3"))
case("context/brought-back", "A later compaction brings back what an earlier one dropped.", [U1, trim("c1", ""), U2, trim("c2", "u1 u2")], view("c2", "u1, u2"))
case("context/compaction-off-the-path", "A compaction on another branch changes nothing.", [U1, C1, user("u2", parent="u1")], view("u2", "u1, u2"))
case("context/fork", "A fork starts from its parent's context.",
     [U1, C1, user("w1", thread="w")], view("c1", f"c1 {S1}", "u1 summary 1 c1"), view("w1", f"c1 {S1}, w1", "u1 summary 1 c1, w1", at="w1"))
case("context/replacement-in-place", "A replacement takes the replaced turn's place.", [U1, U2, E1, U3], view("u3", "e1 edited, u2, u3", "u1 edited, u2, u3"))
case("context/replacement-of-dropped", "A replacement of a dropped turn changes nothing.", [U1, U2, trim("c1", "u2"), E1], view("e1", "u2", "u1 dropped, u2"))
case("context/replacement-of-other-branch", "A replacement of a turn on another branch changes nothing.", [U1, user("u2", parent=None), E1], view("e1", "u2"))
case("context/replacement-off-the-path", "A replacement on another branch changes nothing.", [U1, E1, user("u2", parent="u1")], view("u2", "u1, u2"))
case("context/replacement-chain", "A replacement is replaced in turn.", [U1, U2, E1, user("e2", replaces="e1")], view("e2", "e2 edited, u2", "u1 edited, u2"))
case("context/replaced-twice", "A second replacement of one turn changes nothing.", [U1, E1, user("e2", replaces="u1")], view("e2", "e1 edited", "u1 edited"))
case("context/replacement-of-unplaced", "A replacement of a replacement that is not in the list changes nothing.",
     [U1, E1, user("e2", replaces="e1", parent="u1")], view("e2", "u1"))
case("context/replacement-after-reorder", "A replacement finds its place in a compaction's list.", [U1, U2, trim("c1", "u2 u1"), E1], view("e1", "u2, e1 edited", "u1 edited, u2"))
case("context/list-names-the-replaced", "A compaction that names a replaced turn gets that turn.", [U1, E1, trim("c1", "u1")], view("c1", "u1"))
case("context/list-names-both", "A turn and its replacement are both in the context.", [U1, E1, trim("c1", "e1 u1")], view("c1", "e1 edited, u1", "u1"))
case("context/list-is-not-changed", "A replacement leaves the context at an earlier compaction as it was.",
     [U1, trim("c1", "u1"), E1], view("e1", "e1 edited", "u1 edited"), view("c1", "u1", at="c1"))
case("context/repeated-handoffs", "Three models take over in turn.",
     [U1, A1, handoff("h1", "u1 a1", pins=["u1"]), reply("b1", author=BETA), summary("c1", "u1 c1", "a1 b1"),
      handoff("h2", "u1 c1", pins=["u1"]), A2, summary("c2", "u1 c2", "c1 a2"), handoff("h3", "u1 c2"), reply("b2", author=BETA)],
     view("b2", f"u1, c2 {S2}, b2 own", "u1, a1 summary 2 c1, b1 summary 2 c1, a2 summary 1 c2, b2"),
     view("b1", "u1, a1 inherited, b1 own", at="b1"))

case("depth/no-sources", "A summary without sources has depth 1.", [U1, summary("c1", "c1", "")], view("c1", f"c1 {S1}", "u1 dropped"))
case("depth/summary-of-gap", "A summary of a gap has depth 1.", [gap("g1", "g1"), summary("c1", "g1 c1", "g1")], view("c1", f"g1 gap, c1 {S1}", ""))
case("depth/three-summaries", "Each summary of a summary is one deeper.",
     [U1, C1, summary("c2", "c2", "c1"), summary("c3", "c1 c2 c3", "c2")], view("c3", f"c1 {S1}, c2 {S2}, c3 summary 3 testimony", "u1 summary 1 c1"))
case("depth/greatest-source", "The deepest source counts, wherever it stands.",
     [U1, C1, U2, U3, summary("c2", "c2", "u2 c1 u3")], view("c2", f"c2 {S2}", "u1 summary 2 c1, u2 summary 1 c2, u3 summary 1 c2"))
case("depth/sources-not-parents", "A summary that did not read the one before it has depth 1.",
     [U1, C1, U2, summary("c2", "c1 c2", "u2")], view("c2", f"c1 {S1}, c2 {S1}", "u1 summary 1 c1, u2 summary 1 c2"))
case("depth/replaced-summary", "Replacements of a summary keep its depth.",
     [U1, C1, edited_summary("e1", "c1"), edited_summary("e2", "e1")], view("e2", f"e2 {S1}", "u1 summary 1 c1"))
case("depth/summary-of-replaced-summary", "A summary of a summary's replacement has depth 2.",
     [U1, C1, edited_summary("e1", "c1"), summary("c2", "c2", "e1")], view("c2", f"c2 {S2}", "u1 summary 2 c1"))

case("fidelity/redacted", "One redacted part of two makes a turn redacted.", [user("u1", text(), text()), U2], view("u2", "u1 redacted, u2"), redacted="u1/1")
case("fidelity/redacted-meta", "A redacted meta leaves a turn verbatim.", [user("u1", meta={"a": 1})], view("u1", "u1"), redacted="u1/meta")
case("fidelity/gap-with-redacted-meta", "A gap with a redacted meta is a gap.", [gap("g1", "g1", meta={})], view("g1", "g1 gap", ""), redacted="g1/meta")
case("fidelity/redacted-summary", "A redacted summary keeps its depth and its sources.", [U1, C1], view("c1", "c1 redacted 1 testimony", "u1 summary 1 c1"), redacted="c1/0")
case("fidelity/redacted-replacement", "A redacted replacement is redacted, and the turn's fate edited.", [U1, E1], view("e1", "e1 redacted", "u1 edited"), redacted="e1/0")
case("fidelity/replacement-of-redacted", "The replacement of a redacted turn is edited.", [U1, E1], view("e1", "e1 edited", "u1 edited"), redacted="u1/0")
case("fidelity/summary-of-redacted", "The summary of a redacted turn is a summary.", [U1, C1], view("c1", f"c1 {S1}", "u1 summary 1 c1"), redacted="u1/0")
case("fidelity/the-word-redacted", "A text that says redacted is verbatim.", [user("u1", text("redacted"), meta={"a": {"redacted": 1}})], view("u1", "u1"))

case("standing/last-model-is-recipient", "The author of the last generated turn is the recipient.",
     [A1, reply("b1", author=BETA), A2, reply("b2", author=BETA), U1], view("u1", "a1 inherited, b1 own, a2 inherited, b2 own, u1"),
     view("u1", "a1 own, b1 inherited, a2 own, b2 inherited, u1", recipient=TO_ALPHA),
     view("u1", "a1 inherited, b1 inherited, a2 inherited, b2 inherited, u1", recipient={"model": "gamma"}))
case("standing/recipient-out-of-context", "The last generated turn names the recipient, though it was trimmed.",
     [A1, reply("b1", author=BETA), trim("c1", "a1")], view("c1", "a1 inherited", "a1, b1 dropped"))
case("standing/recipient-with-override", "The last generated turn names the recipient, though it has an override.",
     [A1, reply("b1", author=BETA), reply("a2", text(author=HARNESS))], view("a2", "a1 own, b1 inherited, a2 inherited"))
case("standing/supplied-names-no-recipient", "A supplied turn is inherited, and names no recipient.",
     [A1, reply("a2", origin="supplied"), reply("b1", author=BETA, origin="supplied")], view("b1", "a1 own, a2 inherited, b1 inherited"))
case("standing/summary-names-no-recipient", "A summary's author is not the recipient, and a summary is never own.",
     [A1, summary("c1", "a1 c1", "a1")], view("c1", f"a1 own, c1 {S1}", "a1"), view("c1", f"a1 inherited, c1 {S1}", recipient=TO_BETA))
case("standing/unknown-origin", "A model's turn of unknown origin is inherited.",
     [reply("a1", origin="unknown")], view("a1", "a1 inherited"), view("a1", "a1 inherited", recipient=TO_ALPHA))
case("standing/seat-not-author", "A human in the assistant seat is inherited, and a model in the user seat given.",
     [reply("a1", author=HUMAN, origin="supplied"), user("u1", author=ALPHA)], view("u1", "a1 inherited, u1"))
case("standing/unnamed-model", "An unnamed model owns nothing, and still ends the named one's claim.",
     [A1, reply("a2", author={"kind": "model", "provider": "acme"})], view("a2", "a1 inherited, a2 inherited"), view("a2", "a1 own, a2 inherited", recipient=TO_ALPHA))
case("standing/absent-provider", "An absent provider equals only an absent one.",
     [A1, reply("a2", author=but(ALPHA, provider=ABSENT))], view("a2", "a1 inherited, a2 own"),
     view("a2", "a1 inherited, a2 own", recipient={"model": "alpha"}), view("a2", "a1 own, a2 inherited", recipient=TO_ALPHA))
case("standing/other-provider", "The same model name at another provider is another model.", [A1, reply("a2", author=but(ALPHA, provider="zeta"))], view("a2", "a1 inherited, a2 own"))
case("standing/slash-in-name", "Provider and model are compared apart.",
     [A1, reply("a2", author=but(ALPHA, provider=ABSENT, model="acme/alpha"))], view("a2", "a1 inherited, a2 own"),
     view("a2", "a1 inherited, a2 own", recipient={"model": "acme/alpha"}))
case("standing/names-are-not-normalised", "Names that differ in case or normal form are different models.",
     [reply(f"a{n}", author=but(ALPHA, model=name)) for n, name in enumerate(["É", "e\u0301", "é"])], view("a2", "a0 inherited, a1 inherited, a2 own"))
case("standing/named-by-does-not-matter", "A model owns its turns however it was named.", [reply("a1", author=but(ALPHA, named_by="setting")), A2], view("a2", "a1 own, a2 own"))
case("standing/override-repeats-the-turn", "A part that repeats its turn's author or origin is still an override.",
     [reply("a1", text(), text(author=ALPHA)), reply("a2", text(origin="generated"))], view("a2", "a1 inherited, a2 inherited"))
case("standing/redacted-keeps-standing", "A redacted part keeps its override, or its lack of one.",
     [reply("a1", text(author=HARNESS)), A2], view("a2", "a1 redacted inherited, a2 redacted own"), redacted="a1/0 a2/0")
case("standing/no-parts", "A generated turn without parts is own.", [reply("a1", parts=[])], view("a1", "a1 own"))
case("standing/before-the-handoff", "What the same model wrote before the handoff is inherited.",
     [A1, handoff("h1", "a1", to=TO_ALPHA), A2], view("a2", "a1 inherited, a2 own"), view("h1", "a1 inherited", at="h1", recipient=TO_ALPHA))
case("standing/to-is-not-the-recipient", "The model that answers is the recipient, whatever the handoff says.", [handoff("h1", "", to=TO_BETA), A1], view("a1", "a1 own"))
case("standing/handoff-off-the-path", "A handoff on another branch changes nothing.", [A1, handoff("h1", "a1", quoted=["a1"]), user("u1", parent="a1")], view("u1", "a1 own, u1"))
case("standing/own-survives-compaction", "A compaction is no handoff.", [A1, trim("c1", "a1"), A2], view("a2", "a1 own, a2 own"))
case("standing/sibling-is-inherited", "The recipient's turn from another branch is inherited.", [A1, reply("a2", parent=None), trim("c1", "a1 a2")], view("c1", "a1 inherited, a2 own", "a2"))
case("standing/quoted", "Quoted turns are testimony at depth 0.", [U1, A1, A2, handoff("h1", "u1 a1 a2", quoted=["u1", "a1"])], view("h1", "u1 testimony, a1 testimony, a2 inherited"))
case("standing/quoted-gap", "A quoted gap is testimony.", [gap("g1", "g1"), handoff("h1", "g1", quoted=["g1"])], view("h1", "g1 gap testimony", ""))
case("standing/quoted-survives-compaction", "A later trim leaves a quoted turn testimony.", [A1, handoff("h1", "a1", quoted=["a1"]), trim("c1", "a1")], view("c1", "a1 testimony"))
case("standing/only-the-last-handoff", "What an earlier handoff quoted is no longer testimony.",
     [A1, handoff("h1", "a1", quoted=["a1"]), handoff("h2", "a1")], view("h2", "a1 inherited"), view("h1", "a1 testimony", at="h1"))
case("standing/replacement-of-quoted", "A chain of replacements of a quoted turn is testimony.",
     [A1, handoff("h1", "a1", quoted=["a1"]), edited_reply("e1", "a1"), edited_reply("e2", "e1")], view("e2", "e2 edited testimony", "a1 edited"))
case("standing/earlier-replacement-of-quoted", "A replacement from before the handoff is testimony if the turn it replaces is quoted.",
     [A1, edited_reply("e1", "a1"), handoff("h1", "a1 e1", quoted=["a1"])], view("h1", "a1 testimony, e1 edited testimony", "a1"))
case("standing/quoted-replacement", "Quoting a replacement does not quote the turn it replaces.",
     [A1, edited_reply("e1", "a1"), handoff("h1", "a1 e1", quoted=["e1"]), edited_reply("e2", "e1")], view("e2", "a1 inherited, e2 edited testimony", "a1"))
case("standing/replacement-is-not-own", "The replacement of an own turn is inherited.", [A1, A2, edited_reply("e1", "a1")], view("e1", "e1 edited inherited, a2 own", "a1 edited, a2"))

case("lineage/unread-turn", "A turn that no summary read is dropped.", [U1, U2, C1], view("c1", f"c1 {S1}", "u1 summary 1 c1, u2 dropped"))
case("lineage/summary-dropped", "A turn is dropped with its summary.", [U1, C1, U2, trim("c2", "u2")], view("c2", "u2", "u1 dropped, u2"))
case("lineage/edited-before-summary", "A turn that is both replaced and summarised is edited.", [U1, E1, summary("c1", "c1 e1", "u1")], view("c1", f"c1 {S1}, e1 edited", "u1 edited"))
case("lineage/summary-of-replacement", "A summary reaches a turn through its replacement.", [U1, E1, summary("c1", "c1", "e1")], view("c1", f"c1 {S1}", "u1 summary 1 c1"))
case("lineage/replacement-dropped", "A turn is dropped with its replacement.", [U1, E1, trim("c1", "")], view("c1", "", "u1 dropped"))
case("lineage/replacement-from-other-branch", "A replacement off the path still makes a turn edited.", [U1, E1, trim("c1", "e1", parent="u1")], view("c1", "e1 edited", "u1 edited"))
case("lineage/source-off-the-path", "A source on another branch has no fate.", [U1, A1, reply("a2", parent="u1"), summary("c1", "c1", "u1 a1 a2")],
     view("c1", f"c1 {S1}", "u1 summary 1 c1, a2 summary 1 c1"))
case("lineage/summary-from-thread", "A summary written in a thread reaches the turns that it read.",
     [U1, but(C1, thread="w"), handoff("h1", "c1", parent="u1")], view("h1", f"c1 {S1}", "u1 summary 1 c1"))
case("lineage/fewest-summaries", "The shortest route counts, though its summary is the later one.", [U1, C1, summary("c2", "c2", "c1 u1")], view("c2", f"c2 {S2}", "u1 summary 1 c2"))
case("lineage/tie-takes-the-earliest", "Of two summaries that read a turn, the earliest in the record counts.",
     [U1, summary("z", "z", "u1"), summary("m", "m", "u1"), summary("a", "m z a", "u1")], view("a", f"m {S1}, z {S1}, a {S1}", "u1 summary 1 z"))
case("lineage/tie-two-deep", "Two routes of two summaries tie on the one that read the turn.",
     [U1, C1, summary("c2", "c2", "u1"), summary("c3", "c3", "c2"), summary("c4", "c3 c4", "c1")], view("c4", f"c3 {S2}, c4 {S2}", "u1 summary 2 c1"))
case("lineage/tie-through-replacement", "The earliest summary counts, though it read a replacement.",
     [U1, E1, summary("c1", "c1", "e1"), summary("c2", "c2 c1", "u1")], view("c2", f"c2 {S1}, c1 {S1}", "u1 summary 1 c1"))
case("lineage/tie-beside-replacement", "The earliest summary counts, though a later one read a replacement.",
     [U1, C1, E1, summary("c2", "c2 c1", "e1")], view("c2", f"c2 {S1}, c1 {S1}", "u1 summary 1 c1"))
case("lineage/unreached-summary", "An earlier summary that no route passes does not count.", [U1, C1, summary("c2", "c2", "u1")], view("c2", f"c2 {S1}", "u1 summary 1 c2"))
# Summary n reads n - 1 and n - 2, so steps of two lead from c61 to c1, and there are over 10^12 routes.
case("lineage/many-routes", "Sixty summaries each read the two before them.",
     [U1, C1, summary("c2", "c2", "c1"), *(summary(f"c{n}", f"c{n}", f"c{n - 1} c{n - 2}") for n in range(3, 62))],
     view("c61", "c61 summary 61 testimony", "u1 summary 31 c1"))
# fmt: on
