import gzip
import io
import json

import pytest

import turnrec
from support.records import HEADER, chat, jsonl, problems, sealed, text, turn
from turnrec._files import streams

RECORD = sealed([*chat(2), turn("t3", "t2", parts=[text("a\u2028b\x85c é 😀")])])
DATA = jsonl(RECORD)


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + DATA,
        DATA.replace(b"\n", b"\r\n"),
        b"\n \t\r\n" + DATA.replace(b"\n", b"\n\n"),
        DATA.rstrip(),
        gzip.compress(DATA),
        gzip.compress(DATA[:100]) + gzip.compress(DATA[100:]) + b"\0\0",
    ],
)
@pytest.mark.parametrize("block", [7, streams.BLOCK])
def test_a_file_as_people_save_it_reads_the_same(data, block, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK", block)
    assert turnrec.read(io.BytesIO(data)) == RECORD


@pytest.mark.parametrize(
    ("data", "code", "words"),
    [
        (b"", "header-first", "no entries"),
        (b"\xef\xbb\xbf\r\n", "header-first", "no entries"),
        (json.dumps(chat()).encode(), "entry-object", "jq -c '.[]'"),
        (json.dumps(chat(), indent=2).encode(), "json-syntax", "jq -c '.[]'"),
        (b"\n".join(json.dumps(e, indent=2).encode() for e in chat()), "json-syntax", "jq -c ."),
        (DATA.decode().encode("utf-16"), "utf8", "iconv -f UTF-16 "),
        (jsonl(chat()).decode().encode("utf-16-be"), "json-syntax", "iconv -f UTF-16BE "),
        (bytes(range(200, -1, -1)) * 9, "utf8", "binary"),
        (b"PK\x03\x04\xff", "utf8", "ZIP"),
        (b"Dear diary,\nit rained.\n", "json-syntax", "turnrec import"),
        (b'{"a": 1}\n{"a": 2}\n', "header-first", "turnrec import"),
        (b"type: header\nturnrec: '1.0'\nid: r\n", "json-syntax", "rename"),
    ],
)
def test_a_file_that_is_no_record_gets_one_problem_that_names_the_cause(
    tmp_path, data, code, words
):
    path = tmp_path / "a.turnrec.jsonl"
    path.write_bytes(data)
    (found,) = turnrec.validate(path)
    assert (found.code, found.line) == (code, 1)
    assert words in found.message


def test_a_cut_at_any_byte_gives_a_valid_prefix_or_a_named_problem():
    for size in range(1, len(DATA)):
        cut = DATA[:size]
        if b"\n" in DATA[size - 1 : size + 1]:
            prefix = turnrec.read(io.BytesIO(cut))
            assert list(prefix) == RECORD[: len(cut.rstrip().split(b"\n"))]
        else:
            line = cut.count(b"\n") + 1
            assert problems(cut) in ([("json-syntax", line)], [("utf8", line)])


def test_a_stream_yields_what_comes_before_a_problem_and_nothing_after():
    seen = []
    with pytest.raises(turnrec.InvalidRecord, match=r"line 3.*turnrec recover"):
        seen.extend(
            turnrec.stream(io.BytesIO(jsonl(chat(1)) + b'{"ty\n' + jsonl([turn("x", None)])))
        )
    assert seen == chat(1)


@pytest.mark.parametrize("data", [gzip.compress(DATA)[:-30], b"\x1f\x8b" + DATA])
def test_broken_gzip_is_an_error(data):
    with pytest.raises(turnrec.Error, match="gzip"):
        turnrec.read(io.BytesIO(data))


def test_gzip_data_that_is_cut_anywhere_gives_its_start_and_then_truncated():
    packed, most = gzip.compress(DATA), b""
    for size in range(2, len(packed)):
        found = []
        with pytest.raises(streams.Truncated):
            found.extend(unpacked(packed[:size]))
        most = b"".join(found)
        assert DATA.startswith(most)
    assert most == DATA


def test_a_wrong_checksum_is_damage_and_no_cut():
    packed = gzip.compress(DATA)
    with pytest.raises(streams.BadCompression, match="damaged") as caught:
        list(unpacked(packed[:-8] + bytes(4) + packed[-4:]))
    assert not isinstance(caught.value, streams.Truncated)


def unpacked(data):
    with streams.opened(io.BytesIO(data)) as (_, blocks):
        yield from blocks


def test_sealed_asks_for_a_seal_at_the_end():
    assert turnrec.validate(RECORD, sealed=True) == []
    assert [(p.code, p.line) for p in turnrec.validate(RECORD[:-1], sealed=True)] == [
        ("anchor-seal", 4)
    ]


@pytest.mark.parametrize("source", [io.StringIO("{}"), DATA, HEADER])
def test_a_source_of_the_wrong_kind_says_what_to_give(source):
    with pytest.raises(turnrec.Error, match="bytes"):
        turnrec.read(source)


def test_a_record_changed_in_memory_is_neither_verified_nor_written(tmp_path):
    record = turnrec.read(io.BytesIO(DATA))
    record["t1"]["parts"][0]["text"] = "other words"
    with pytest.raises(turnrec.InvalidRecord, match="entry-digest"):
        turnrec.verify(record, digest=record.digest)
    with pytest.raises(turnrec.InvalidRecord, match="entry-digest"):
        turnrec.write(record, tmp_path / "a.turnrec.jsonl")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "name", ["a.turnrec.jsonl", "a.turnrec.yaml", "a.turnrec.jsonl.gz", "a.YML.gz"]
)
def test_the_name_chooses_the_form_and_nothing_is_overwritten_unasked(tmp_path, name):
    path = tmp_path / name
    turnrec.write(RECORD, path)
    stored = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
    assert stored.startswith(b"{" if "jsonl" in name else b"---")
    with pytest.raises(FileExistsError):
        turnrec.write(chat(), path)
    assert turnrec.read(path) == RECORD
    turnrec.write(chat(), path, force=True)
    assert list(turnrec.read(path)) == chat()


def test_an_empty_list_of_keys_trusts_nobody():
    with pytest.raises(turnrec.InvalidRecord, match="anchor-key"):
        turnrec.verify(RECORD, trust=[], digest=RECORD.digest)
    with pytest.raises(turnrec.Error, match="give a key"):
        turnrec.verify(RECORD)


@pytest.mark.parametrize(
    ("data", "ending"),
    [
        (jsonl(chat()) * 2, "keep each record in its own file"),
        (jsonl(chat()).replace(b"\n", b"\r"), r"tr '\r' '\n' < FILE"),
        (jsonl(chat()) + b"// a comment\n", "a line holds one whole JSON object"),
    ],
)
def test_one_cause_gives_one_problem_with_the_advice_that_fits(data, ending):
    (problem,) = turnrec.validate(io.BytesIO(data))
    assert problem.message.endswith(ending)


@pytest.mark.parametrize(
    "call",
    [
        turnrec.seal,
        lambda path: turnrec.redact(path, match="a"),
        lambda path: turnrec.to_format(path, "anthropic"),
        lambda path: turnrec.hand_off(path, to="acme/m", window=99),
    ],
)
def test_a_path_in_place_of_a_record_says_what_to_give(call):
    with pytest.raises(turnrec.Error, match="takes a Record"):
        call("a.turnrec.jsonl")
