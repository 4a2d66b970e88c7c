from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import turnrec
from support import records
from support.originals import imported, losses, said
from support.seeded import seeded

AWKWARD = [
    *("\n", "\r", "\r\n", " ", "> ", ">", "```", "~~~", "---", "\u2028", "\0", "é", "-->"),
    *("## User", "**USER:**", "User: hi", "<!-- turnrec transcript -->", "<script>", "![](x)"),
    '<!-- {"item":"user","author":{"kind":"human"},"origin":"supplied"} -->',
    '{"type":"header","turnrec":"1.0","id":"r"}',
    "\x01" * 50,
]
texts = st.lists(st.sampled_from(AWKWARD), max_size=8).map("".join)


def conversation(a, b):
    harness = {"author": {"kind": "harness"}, "origin": "supplied"}
    call = {"type": "tool_call", "call": "k1", "name": b, "arguments": a}
    content = [records.text(b), {"type": "file", "name": f"{a}.png"}]
    result = {"type": "tool_result", "call": "k1", "content": content, "error": True}
    return turnrec.Record(
        [
            {**records.HEADER, "meta": {"title": f"T{a}"}},
            records.turn("t1", None, "user", [records.text(a), {**records.text(b), **harness}]),
            records.turn("t2", "t1", "assistant", [{"type": "reasoning", "text": b}, call]),
            records.turn("t3", "t2", "tool", [result], time="2026-01-02T03:04:05"),
            records.summary("c1", "t3", ["t1", "c1", "t2", "t3"], ["t1"], a),
            records.turn("t4", "c1", "assistant", []),
        ]
    )


def items(record):
    names = ("type", "role", "method", "author", "origin", "time")
    return [
        (
            [entry.get(name) for name in names],
            [{k: v for k, v in part.items() if k != "salt"} for part in entry["parts"]],
        )
        for entry in (record[item.id] for item in record.context().items)
    ]


@seeded(150)
@given(texts, texts)
def test_it_imports_again_to_the_same_turns(a, b):
    record = conversation(a, b)
    page = turnrec.to_format(record, "markdown")
    again = imported(page)
    assert items(again) == items(record)
    assert again[0]["meta"]["title"] == f"T{a}"
    assert losses(again) == {}

    # A viewer finds our headings alone at the top level, and nothing to run or fetch.
    tokens = MarkdownIt().parse(page)
    assert sum(token.type == "heading_open" and token.level == 0 for token in tokens) == 6
    assert not any(token.type == "html_block" and token.level for token in tokens)
    inline = {child.type for token in tokens for child in token.children or ()}
    assert not inline & {"html_inline", "image"}


def test_it_reads_well_and_outlasts_an_editor():
    page = turnrec.to_format(turnrec.Record(records.chat(2)), "markdown", next="More.")
    assert "## Assistant (acme/m1)\n" in page
    assert "\n\n> words of t2\n\n" in page
    saved = imported(page.replace("\n", "\r\n").encode("utf-16"))
    assert said(saved) == [("user", "words of t1"), ("assistant", "words of t2"), ("user", "More.")]
    assert losses(imported(page + "\nA remark in the margin.\n"))


def test_a_history_keeps_its_summaries():
    entries = [*records.chat(2), records.summary("c1", "t2", ["c1"], ["t1", "t2"])]
    again = imported(turnrec.to_format(turnrec.Record(entries), "markdown", history=True))
    assert said(again) == [("summary", "A summary.")]
    assert [turn.fate for turn in again.lineage().turns] == ["summary", "summary"]


def test_what_it_leaves_out_is_reported():
    signed = {"type": "reasoning", "opaque": {"issuer": "acme", "data": "SECRET"}}
    parts = [signed, {"type": "file", "data": "AAAA"}]
    sealed = records.sealed([*records.chat(1), records.turn("t2", "t1", "assistant", parts)])
    exported = turnrec.to_format(turnrec.redact(sealed, entries="t1"), "markdown")
    assert [change.kind for change in exported.changes] == ["redacted", "opaque", "file"]
    assert "> [redacted]" in exported
    assert "SECRET" not in exported


def test_a_citation_and_a_quoted_turn_are_reported():
    cited = {"type": "text", "text": "Dry.", "citations": [{"type": "char_location"}]}
    messages = [{"role": "user", "content": "Rain?"}, {"role": "assistant", "content": [cited]}]
    record = turnrec.hand_off(imported(messages, "anthropic"), to="a/b", window=9000, quote=True)
    changes = turnrec.to_format(record, "markdown").changes
    assert {("vendor", "t3"), ("quoted", "t3")} <= {(each.kind, each.entry) for each in changes}
