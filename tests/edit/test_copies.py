"""What was copied from a redacted unit goes with it."""

import base64
import gzip
import io
import json
import random
import re
import zipfile
import zlib

import pytest

import turnrec
from support.handoffs import (
    RECIPIENTS,
    briefing,
    call,
    continued,
    ids,
    linked,
    result,
    rounds,
    said,
    sent,
    stored,
)
from support.pages import ROOT
from support.planted import HOLDERS, PATTERN, SECRET, everything_readable, planted, runs_in
from support.records import HEADER, text, turn
from support.seeded import seeds

pytestmark = pytest.mark.filterwarnings("ignore::turnrec.RecordWarning")

GPT = RECIPIENTS["openai-responses"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(40))
def test_no_piece_is_left_after_any_handoffs_and_redactions(seed):
    choose = random.Random(seed).choice
    where, by_entry = choose([*HOLDERS]), choose([False, False, True])
    # The first lengths put it across the places where texts are cut.
    before = choose([70, 90, 130, 180, 280, 300, choose(range(3000))])
    record = planted(where, before, choose([0, 3000, 3000, 9000]))

    def hand_off(record, **options):
        options |= {
            "window": choose([1200, 2000, 4000, 8000]),
            "quote": choose([False, False, True]),
        }
        # This summariser copies what it reads, with the cuts that were made for it.
        echo = choose([None, lambda prompt: "Gist: " + prompt[prompt.find("Qz7") :][:40]])
        echo = None if by_entry else echo  # A summary of a whole entry stays, with a warning.
        return turnrec.hand_off(
            record, to=choose([*RECIPIENTS.values()]), summarize=echo, **options
        )

    for step in range(choose([1, 2, 3])):
        record = hand_off(record)
        if choose([False, True]):  # Cleaning something else copies the secret once more.
            other = [f"talk{step} begins", *[" y y$"] * (step == 0)]
            record = turnrec.redact(record, match=other, keep_rest=True)
    what = {"entries": HOLDERS[where]} if by_entry else {"match": PATTERN}
    record = turnrec.redact(record, keep_rest=choose([False, True]), **what)
    assert not runs_in(*everything_readable(record, seed))
    record = hand_off(record, redact_history=choose([False, True]))
    assert not runs_in(*everything_readable(record, seed + 1))


def test_a_handoff_never_cuts_within_a_key():
    key = "zz-" + "FAKE0123456789abcdef" * 4
    for before in range(0, 700, 23):
        words = f"{'x ' * (before // 2)}{key}{' y' * 3000} {key}{' z' * (before // 4)}"
        record = linked(said("long", "user", words), said("ask", "user", "Go."), *rounds(9))
        request = sent(turnrec.hand_off(record, to=GPT, window=1000))
        assert "characters of long left out" in request
        assert not re.search("zz-|FAKE|def", request.replace(key, ""))


def cut_within_the_secret():
    """A handoff that keeps only the start of the secret, wherever its shares put the cut."""
    for before in range(100, 3000, 20):
        handed = turnrec.hand_off(planted("reply", before, 9000), to=GPT, window=1500)
        if runs_in(sent(handed)) and SECRET not in sent(handed):
            return handed
    pytest.fail("no cut fell within the secret")


@pytest.mark.slow
def test_a_cut_that_holds_a_piece_goes_and_its_rest_is_kept():
    handed = cut_within_the_secret()
    (cut,) = (id for id in ids(handed) if handed[id].get("replaces") == "reply")
    assert runs_in(sent(handed))
    assert SECRET not in sent(handed)
    reports = []
    cleaned = turnrec.redact(handed, match=PATTERN, keep_rest=True, report=reports.append)
    assert reports[0].copies == {cut: "reply"}
    request = json.dumps(turnrec.to_format(cleaned, "openai-responses"))
    assert "x x" in request
    assert not runs_in(request)
    again = sent(turnrec.hand_off(cleaned, to=GPT, window=100_000))
    assert " y" * 4000 in again


@pytest.mark.parametrize("entry", ["a", "out"])
def test_an_entry_takes_its_line_in_a_briefing(entry):
    record = linked(
        said("first", "user", "Go."),
        turn("a", None, "assistant", [call("s", command="env")]),
        turn("out", None, "tool", [result("s", "PIN=42")]),
        *(said(f"t{n}", "assistant", "word " * 300) for n in range(20)),
    )
    handed = turnrec.hand_off(record, to=GPT, window=2000)
    assert 'a "env": "PIN=42"' in briefing(handed)
    cleaned = turnrec.redact(handed, entries=entry)
    request = json.dumps(turnrec.to_format(cleaned, "anthropic"))
    assert ("PIN=42" in request, "taking over" in request) == (False, True)


def test_copies_in_a_record_of_the_first_release_go_too():
    record = turnrec.read(ROOT / "tests/releases/020af46/records/handoff-dropped.turnrec.yaml")
    calls = [(e["id"], p) for e in record for p in e.get("parts", ()) if p["type"] == "tool_call"]
    listed = [
        (id, value)
        for id, part in calls
        for value in json.loads(part["arguments"]).values()
        if json.dumps(value) in briefing(record)
    ]
    id, value = listed[0]
    request = turnrec.to_format(turnrec.redact(record, entries=id), "anthropic")
    assert json.dumps(json.dumps(value))[1:-1] not in json.dumps(request)

    record = turnrec.read(ROOT / "tests/releases/020af46/records/handoff-cuts.turnrec.jsonl")
    cut = next(entry for entry in record if "replaces" in entry)
    cleaned = turnrec.redact(record, entries=cut["replaces"])
    assert all("redacted" in part for part in cleaned[cut["id"]]["parts"])


def test_an_edit_stays_unless_it_holds_what_goes():
    first = said("first", "user", f"Log in with {SECRET}, and book the train.")
    clean = continued(
        linked(first), said("edit", "user", "Log in, and book the train.", replaces="first")
    )
    assert "redacted" not in turnrec.redact(clean, match=PATTERN)["edit"]["parts"][0]
    assert "redacted" in turnrec.redact(clean, entries="first")["edit"]["parts"][0]
    half = continued(linked(first), said("edit", "user", SECRET[:30], replaces="first"))
    assert "redacted" in turnrec.redact(half, match=PATTERN)["edit"]["parts"][0]


def test_a_title_that_holds_a_piece_goes():
    header = {**HEADER, "meta": {"title": SECRET[:30]}}
    record = turnrec.Record([header, turn("t", None, "user", [text(SECRET)])])
    assert not runs_in(stored(turnrec.redact(record, match=PATTERN)).decode())
    assert not runs_in(stored(turnrec.redact(record, entries="t")).decode())
    other = continued(record, said("u", "user", "Other words, which are no title."))
    assert turnrec.redact(other, entries="u")[0]["meta"]["title"] == SECRET[:30]


def zipped(data):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", data)
    return file.getvalue()


WORDS = "Der Schlüssel für die Tür heißt FAKEschlüssel, und er gehört Jürgen. " * 5


@pytest.mark.parametrize(
    "data",
    [
        *(WORDS.encode(name) for name in ("utf-16", "utf-16-be", "utf-32", "cp1252")),
        gzip.compress(WORDS.encode("utf-16")),
        zipped(WORDS),
        b"%PDF-1.4\nstream\n" + zlib.compress(WORDS.encode()) + b"\nendstream",
    ],
)
@pytest.mark.parametrize("member", ["data", "uri"])
def test_an_attachment_is_searched_however_it_is_stored(data, member):
    encoded = "data:;base64," * (member == "uri") + base64.b64encode(data).decode()
    record = linked(turn("t", None, "user", [{"type": "file", member: encoded}]))
    assert "redacted" in turnrec.redact(record, match="FAKEschlüssel")["t"]["parts"][0]


@pytest.mark.slow
def test_a_dry_run_lists_what_would_go_and_writes_nothing(run, tmp_path):
    path = tmp_path / "r.jsonl"
    turnrec.write(cut_within_the_secret(), path)
    done = run("redact", path, "--match", PATTERN, "--dry-run", "-o", tmp_path / "out.jsonl")
    assert "  reply: /parts/0 (text)\n" in done.stdout
    assert "copied from reply" in done.stdout
    assert not runs_in(done.stdout)
    assert list(tmp_path.iterdir()) == [path]
    assert run("redact", path, "--match", "zebra", "--dry-run").exit_code == 1
    assert run("redact", path, "--match", PATTERN).exit_code == 2
