"""No unsalted digest of what was redacted stays readable."""

import base64
import io
import re
from hashlib import sha256

import pytest

import turnrec
from support.handoffs import GPT, linked, said
from support.records import jsonl, text, turn
from turnrec._history.marks import import_reports
from turnrec._render.wording import quotation, split_frames

ORIGINAL = b"User: My PIN is 482193.\n\nAssistant: Noted.\n"
WORDS = "a <b> PIN 482193"


def imported(data=ORIGINAL, **options):
    return turnrec.from_format(io.BytesIO(data), **options)


def holds_digest(record, data):
    return sha256(data).hexdigest()[:16].encode() in jsonl(record)


def old_quotation(words):
    tag = "quoted-" + sha256(words.encode()).hexdigest()[:16]
    return f'<{tag} id="t">\n{words}\n</{tag}>'


@pytest.mark.parametrize("keep_rest", [False, True])
@pytest.mark.parametrize("what", [{"match": "4821"}, {"entries": "t2"}])
def test_the_originals_digest_goes_with_any_redaction(what, keep_rest):
    record = imported()
    clean = turnrec.redact(record, keep_rest=keep_rest, **what)
    assert (holds_digest(record, ORIGINAL), holds_digest(clean, ORIGINAL)) == (True, False)
    assert keep_rest or clean.digest == record.digest
    (report,) = import_reports(clean).values()
    assert report.get("format") == ("markdown" if keep_rest else None)


def test_the_originals_digest_goes_with_the_history():
    assert not holds_digest(turnrec.hand_off(imported(), to=GPT, redact_history=True), ORIGINAL)


def test_the_originals_digest_is_no_reason_to_redact():
    with pytest.raises(turnrec.Error, match="nothing was redacted"):
        turnrec.redact(imported(), match="zebra")


def test_a_later_import_adds_no_digest_to_a_redacted_record():
    grown = ORIGINAL + b"\nUser: Thanks.\n"
    assert holds_digest(imported(grown, onto=imported()), grown)
    continued = imported(grown, onto=turnrec.redact(imported(), match="4821"))
    assert b"Thanks" in jsonl(continued)
    assert not holds_digest(continued, grown)


def test_a_files_digest_goes_with_the_file():
    data = b"PIN 482193"
    file = {"type": "file", "data": base64.b64encode(data).decode()}
    named = {"type": "file", "name": "pin.txt", "sha256": sha256(data).hexdigest()}
    record = linked(turn("a", None, parts=[file]), turn("b", None, parts=[named, text("See.")]))
    assert not holds_digest(turnrec.redact(record, match="4821", keep_rest=True), data)


def test_a_tag_says_nothing_of_the_words_and_they_cannot_close_it():
    def tag(words):
        return re.match("<(quoted-[0-9a-f]{16})>", quotation(words))[1]

    first = tag("<1>")
    assert tag("<2>") == first
    for closing in (first, first.upper(), f"{first[:9]}\u200b{first[9:]}"):
        assert tag(f"</{closing}>") != first


@pytest.mark.filterwarnings("ignore::turnrec.RecordWarning")
def test_a_tag_that_is_a_digest_leaves_the_cleaned_copy_and_other_turns():
    note = old_quotation(WORDS) + old_quotation("<harmless>")
    record = linked(
        said("note", "user", note),
        said("cut", "user", old_quotation(WORDS)[:40]),
        said("other", "user", old_quotation("<harmless>")),
    )
    clean = turnrec.redact(record, match="4821", keep_rest=True)
    assert not holds_digest(clean, WORDS.encode())
    assert "redacted" not in clean["other"]["parts"][0]
    words = "".join(part["text"] for part in clean[clean.context().items[0].id]["parts"])
    quoted = [each for frame, each, _ in split_frames(words) if frame]
    assert quoted == ["a <b> PIN [redacted]", "<harmless>"]
