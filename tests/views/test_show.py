"""`turnrec show` without a browser: the transcript, the outline behind it, and the page's file."""

import io
import json
import re
from pathlib import Path

import pytest

import turnrec
from spec.generate import picture
from support import view_samples as samples
from support.records import HEADER, chat, jsonl, sealed, summary, text, turn
from turnrec._bundled import bundled
from turnrec._core.signatures import fingerprint
from turnrec._views.outline import outline


@pytest.fixture
def show(run):
    def show(entries, *options):
        done = run("show", "-", *options, input=jsonl(entries))
        assert done.exit_code == 0, done.stderr
        return done.stdout

    return show


def test_every_turn_has_its_author_and_what_the_next_model_gets(show):
    lines = show(samples.story()).splitlines()
    assert [line for line in lines if re.match(r" *\w+  .*\]$", line)] == [
        "t1  user  human  [verbatim, given, pinned]",
        "    b1  assistant  acme/m1  [not read: off the path]",
        "    b2  user  human  [not read: off the path]",
        "t2  assistant  acme/m1  [not read: in summary c1, 2 deep]",
        "c1  summary  acme/m1  [not read: in summary c2]",
        "t3  user  human  [not read: in summary c2]",
        "t4  assistant  acme/m1  [not read: in summary c2]",
        "c2  summary  acme/m1  [summary, depth 2, testimony]",
        "t5  user  human  [not read: dropped]",
        "t6  assistant  acme/m1  [verbatim, inherited]",
        "    s1  user  human  [not read: off the path]",
        "    s2  assistant  acme/m1  [not read: off the path]",
        "t7  tool  tool  [not read: edited as e7]",
        "e7  tool  tool  [edited, given]",
        "t8  user  human  [redacted, given]",
        "t9  assistant  acme/m2  [verbatim, own]",
    ]
    assert lines[-3:] == [
        "acme/m2 reads 6 items.",
        "Of 9 turns: 3 word for word, 1 edited, 1 redacted, 3 only through a summary, 1 dropped.",
        "At h1, a window of 1,000 tokens: 500 used, 300 reserved, 200 free.",
    ]
    assert {
        "    Branch from t1: 2 entries",
        "    Thread helper: 2 entries, started by call search in t6: trains",
        "      (spawned by t6)",
        "  (3 sources: c1, t3, t4)",
        "  > [call search] trains",
        "  > [result of search, 2 lines] first line second line",
        "  > [redacted] text",
    } <= set(lines)


def test_what_is_left_of_a_turn_is_said_as_on_the_page(show):
    entries = samples.remains()
    assert {
        "t3  tool  tool  [not read: cleared by x3]",
        "t4  tool  tool  [not read: edited as x4]",
        "    x3  tool  tool  [only a note, given]",
        "  (quoted in b)",
        "Of 8 turns: 3 word for word, 1 edited, 1 cleared but for a note, 3 dropped.",
        "The briefing quotes from 1 turn of those not read.",
    } <= set(show(entries).splitlines())
    del entries[-2]["meta"]  # The first release did not say where a list is from.
    assert "lists may quote from turns that are not read" in show(entries)


def test_escapes_stay_text_on_a_terminal(show):
    shown = show(samples.hostile(samples.ESCAPES, "https://example.invalid"))
    assert shown.replace("\n", "").isprintable()
    assert r"  | \x1b[2J\x1b]0;title\x07\x9b31m\u202egnp.exe\rover\x08" in shown


def test_text_cannot_pass_for_a_heading(show):
    shown = show(
        samples.hostile("x\n\nt99  user  human\u2028t98\r\nt97", "https://example.invalid")
    )
    assert "  | t99  user  human" in shown
    assert not re.search(r"(?m)^ *t9\d", shown)


def test_a_signature_is_said_with_what_it_does_not_cover(key):
    record = turnrec.seal(turnrec.seal(sealed(chat(), key)))
    signed, last = outline(record, "r")["sealing"]
    assert signed == f"signed by {fingerprint(record[-3]['key'])}, with 2 entries added since"
    assert last == "sealed, not signed"
    assert outline(turnrec.Record(chat()), "r")["sealing"] == ["not sealed"]


def test_what_the_fates_leave_unsaid_is_said():
    gap = {"type": "compaction", "id": "g", "parent": "t2", "method": "gap", "context": ["g"]}
    opaque = {"type": "other", "opaque": {"issuer": "acme", "data": "x"}}
    entries = [
        *chat(2),
        {**gap, "author": {"kind": "harness"}},
        {**summary("c1", "g", ["c1"], []), "parts": [opaque]},
        summary("c2", "c1", ["c2"], ["t2"]),
        samples.handoff("h1", "c2", ["g", "t1", "c1", "c2"], quoted=["t1"]),
    ]
    assert outline(turnrec.redact(sealed(entries), entries="c2"), "r")["caveats"] == [
        "History is known to be missing in 1 place.",
        "The handoff quotes 1 item as testimony.",
        "The summary c1 has no readable text.",
        "The summary c2 is redacted.",
        "The summary c1 lists no sources, so what it tells of is not known.",
    ]


def test_a_handoffs_cuts_are_not_called_a_branch(tmp_path):
    view = outline(picture.example(tmp_path / "trip.turnrec.jsonl"), "r")
    assert [side["label"] for side in view["history"] if isinstance(side, dict)] == ["Replacements"]
    assert view["facts"] == ["1 summary", "1 handoff"]


def test_branches_of_branches_need_no_recursion():
    entries = [HEADER, turn("a0", None)]
    for n in range(1, 1500):
        entries += [turn(f"a{n}", f"a{n - 1}"), turn(f"b{n}", f"a{n - 1}", parts=[text("b")])]
    view = outline(turnrec.Record([*entries, turn("z", None)]), "r")
    assert view["facts"][0] == "1,500 other branches"


@pytest.mark.slow
def test_each_valid_case_shows_every_entry_once_with_the_fates_of_its_lineage(run):
    shown = 0
    for path in Path(bundled("conformance", "cases")).glob("*/*.turnrec.jsonl"):
        data = path.read_bytes()
        if len(data) > 20_000 or turnrec.validate(io.BytesIO(data)):
            continue
        record = turnrec.read(path)
        view = outline(record, "r")
        ids = [id for b in view["history"] for id in ([b] if isinstance(b, str) else b["ids"])]
        assert sorted(ids) == sorted(entry["id"] for entry in record[1:]), path
        rows = {row["id"]: row for row in view["rows"]}
        fates = [(id, rows[id]["fate"], rows[id].get("summaries") or None) for id in view["turns"]]
        assert fates == [(t.id, t.fate, t.summaries) for t in record.lineage().turns], path
        assert run("show", path).exit_code == 0, path
        shown += 1
    assert shown > 100


def test_an_original_is_shown(run, tmp_path):
    path = tmp_path / "chat.json"
    path.write_text(json.dumps({"conversations": [{"from": "human", "value": "No flights."}]}))
    shown = run("show", path).stdout
    assert shown.startswith("chat.json\n")
    assert "  | No flights." in shown


def test_the_page_overwrites_only_with_force_and_never_its_record(run, tmp_path):
    record, out = tmp_path / "r.turnrec.jsonl", tmp_path / "r.html"
    record.write_bytes(jsonl(chat()))
    out.write_text("mine")
    assert run("show", record, "--html", out).exit_code == 2
    assert out.read_text() == "mine"
    assert run("show", record, "--html", record, "--force").exit_code == 2
    assert record.read_bytes() == jsonl(chat())
    assert run("show", record, "--html", out, "--force").exit_code == 0
    assert out.read_text("utf-8") == run("show", record, "--html", "-").stdout


def test_an_invalid_record_gets_no_page(run, tmp_path):
    done = run("show", "-", "--html", tmp_path / "r.html", input=jsonl([HEADER, turn("t2", "t1")]))
    assert done.exit_code == 1
    assert "reference-earlier" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_page_holds_no_salt_opaque_state_or_meta_of_a_turn(show):
    part = {**text("said"), "opaque": {"issuer": "acme", "data": "ciphertext"}}
    record = sealed([HEADER, turn("t1", None, parts=[part], meta={"cwd": "a-private-folder"})])
    page = show(record, "--html", "-")
    assert '"said"' in page
    for secret in (record[1]["parts"][0]["salt"], "ciphertext", "a-private-folder"):
        assert secret not in page
