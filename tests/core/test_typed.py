"""`Record.typed` gives only what the types in `turnrec.entries` describe."""

import inspect
import io
import subprocess
import sys

import pytest

import turnrec
from support.records import HEADER, chat, text, turn
from turnrec import entries
from turnrec._conformance.cases import load_cases


def test_a_record_of_this_version_is_given_whole():
    record = turnrec.Record(chat())
    record.typed().clear()
    assert record.typed() == chat()


def test_what_a_later_version_added_is_left_out_and_stays_in_the_record():
    header = {**HEADER, "turnrec": "1.1"}
    parts = [{"type": "hologram"}, {**text("Hi"), "name": "a later member"}]
    later = [header, {"type": "poll", "id": "p"}, turn("t", None, parts=parts, sources=[])]
    record = turnrec.Record(later)
    assert record.typed() == [header, turn("t", None, parts=[text("Hi")])]
    assert list(record) == later


def test_a_writers_record_leaves_it_out_too(tmp_path):
    with turnrec.Writer(tmp_path / "a.turnrec.jsonl", fsync=False) as log:
        log.append({"type": "poll", "turnrec": "1.1"})
        log.user("Hi")
        assert [entry["type"] for entry in log.record.typed()] == ["header", "turn"]


@pytest.mark.slow
def test_every_valid_conformance_record_has_the_types():
    import pydantic

    # Before Python 3.12, pydantic refuses the standard library's TypedDict.
    types = {}
    exec(inspect.getsource(entries).replace("from typing ", "from typing_extensions "), types)
    entry = types["Entry"]
    adapter = pydantic.TypeAdapter(list[entry], config={"extra": "forbid"})
    cases = [case for case in load_cases() if case.valid and not case.repeat]
    records = [turnrec.read(io.BytesIO(case.content())) for case in cases if case.form == "jsonl"]
    assert sum(bool(record.unknown) for record in records) > 10
    for record in records:
        assert adapter.validate_python(record.typed()) == record.typed()


@pytest.mark.slow
def test_the_types_are_not_loaded_to_write_or_read(tmp_path):
    program = (
        "import sys, turnrec\n"
        "turnrec.Writer('a.jsonl').user('Hi')\n"
        "turnrec.write(turnrec.read('a.jsonl').typed(), 'b.jsonl')\n"
        "print(turnrec.validate('b.jsonl'), 'turnrec.entries' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).split() == [
        b"[]",
        b"False",
    ]
