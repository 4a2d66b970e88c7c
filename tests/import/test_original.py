import gzip
import io
import json

import pytest

import turnrec
from support.originals import VOICE, chatgpt, imported, losses, note, said, sharegpt, zipped
from turnrec._formats.table import layouts
from turnrec._import.sources import originals

ROWS = [{"n": 1, "text": "a\u2028b"}, {"n": 2**70, "inner": {"n": 0}}, {"n": 3}]
A, B, C = (json.dumps(row, ensure_ascii=False) for row in ROWS)


def rows(text):
    with originals(text.encode() if isinstance(text, str) else text, layouts()) as ((original,), _):
        list(original.rows())  # Damage counts once, however often it is read.
        found = [(line, ROWS.index(value)) for line, value in original.rows()]
    return found, {loss.kind: loss.lines for loss in original.losses.values()}


TORN = "a torn or damaged line"


@pytest.mark.parametrize(
    ("text", "found", "lost"),
    [
        (f"\ufeff{A}\r\n\r\n{B}\r\n{C}", [(1, 0), (3, 1), (4, 2)], {}),
        (f"{A}{B}\n{C}\n", [(1, 0), (1, 1), (2, 2)], {}),
        (f"{A}\n\0\0\0{B}\n{C}\0\0", [(1, 0), (2, 1), (3, 2)], {}),
        (f"[\n{A},\n{B},\n{C},\n]", [(2, 0), (3, 1), (4, 2)], {}),
        (f"{A}\n{B[:20]}", [(1, 0)], {TORN: [2]}),
        (f"{A}\n{B[:-1]}\n{C}", [(1, 0), (3, 2)], {TORN: [2]}),
        (f"{A[:18]}{B}\n{C}", [(1, 1), (2, 2)], {TORN: [1]}),
        (f"{A[9:]}\n{B}\n{C}", [(2, 1), (3, 2)], None),
        (f"{A}\n7\n{C}", [(1, 0), (3, 2)], {"a row that is not a JSON object": [2]}),
        (f"{A}\n{'[' * 9999}\n{C}", [(1, 0), (3, 2)], {TORN: [2]}),
        (f"// One\n\nExporting session: ses_1{A}\n{B}", [(3, 0), (4, 1)], {}),
        (f"{A}\n{B}\n{C}".encode("utf-16"), [(1, 0), (2, 1), (3, 2)], {}),
    ],
    ids=range(12),
)
def test_rows(text, found, lost):
    read, reported = rows(text)
    assert read == found
    assert reported == lost if lost is not None else reported[TORN] == [1]


def test_values_across_blocks_have_their_lines():
    many = [sharegpt(("human", "é" * 40_000 + str(n))) for n in range(70)]
    for text, step in (json.dumps(many, indent=1), 8), ("\n".join(map(json.dumps, many)), 1):
        with originals(text.encode(), layouts()) as ((original,), _):
            found = list(original.documents())
        assert [row.value for row in found] == many
        assert found[-1].line - found[0].line == 69 * step


@pytest.mark.parametrize("indent", [None, 2])
def test_one_damaged_conversation_does_not_stop_the_others(indent):
    whole = json.dumps([chatgpt(title=f"T{n}") for n in range(4)], indent=indent)
    damaged = whole.replace('"T1"', '"T1" oops')[:-30]
    titles = []
    with pytest.raises(turnrec.Error, match=r"(?s)not JSON.*cut short"):
        titles.extend(
            each[0]["meta"]["title"] for each in turnrec.each_from_format(damaged.encode())
        )
    assert titles == ["T0", "T2"]


def test_a_gzip_file_that_is_cut_short_gives_what_it_has():
    text = "".join(f"User: {n}\nAI: {n * n}\n" for n in range(600))
    record = imported(gzip.compress(text.encode())[:-20])
    assert said(record)[1001] == ("assistant", "250000")
    assert "cut short" in note(record)["losses"][0]["kind"]


def test_every_way_of_giving_an_original(tmp_path):
    value = sharegpt()
    text = json.dumps(value, ensure_ascii=False)
    path = tmp_path / "no-ending"
    path.write_bytes(gzip.compress(text.encode("utf-16")))
    given = [value, [value], value["conversations"], text.encode("cp1252"), path, str(path)]
    given += [io.StringIO(text), io.BytesIO(text.encode()), zipped({"a/b.json": text, "c": "?"})]
    given += [f"```json\n{json.dumps(value, indent=1)}\n```\n".encode(), f"// A\n{text}".encode()]
    for each in given:
        record = turnrec.from_format(each)
        assert said(record) == [("user", "Is the café open?"), ("assistant", "It is.")]
    assert note(turnrec.from_format(path))["file"] == "no-ending"


@pytest.mark.parametrize(
    ("original", "cause"),
    [
        (b"", "empty"),
        (b"[]", "no conversation"),
        (b'{"a": 1}', "no conversation"),
        (bytes(range(256)) * 9, "binary"),
        (b'{\n"mapping": {\n"a": oops}}', "line 3: not JSON"),
        (b"(\xb5/\xfd\0", "the Zstandard data is cut short"),
        (gzip.compress(VOICE.encode())[:20], "the input: the gzip data is cut short$"),
        (zipped({"a": VOICE})[:-9], "damaged or cut short"),
        (zipped({"a": VOICE})[:40] + zipped({"a": VOICE})[50:], "place is outside it"),
        (zipped({"a": "words"}), "holds no conversation"),
        (b'{"type":"header","turnrec":"1.0","id":"r"}', "record already"),
        ([sharegpt(), sharegpt()], "several conversations"),
        (sharegpt(("human", " ")), "no message"),
        ({"type": "meta", "meta": {"schema_version": "ATIF-v2.0"}}, "ATIF 2"),
        ({"sessionId": "s", "projectHash": "p", "messages": [{"type": "qwen"}]}, "Qwen Code"),
        ({"agents": [], "blocks": [], "tools": []}, "Letta"),
        ({"eval": {"task": "t", "model": "m"}}, "Inspect"),
        ({"resourceSpans": []}, "OpenTelemetry"),
        ({"history": {"messages": {}}, "messages": [{"role": "user", "content": "A"}]}, "WebUI"),
        ({"chunkedPrompt": {}}, "AI Studio"),
        ({1, 2}, "give a path"),
    ],
    ids=range(21),
)
def test_a_refusal_names_its_cause(original, cause):
    with pytest.raises(turnrec.Error, match=cause):
        turnrec.from_format(original)


def test_a_named_format_is_not_detected_and_must_exist():
    with pytest.raises(turnrec.Error, match="no `mapping`"):
        turnrec.from_format(sharegpt(), "chatgpt")
    with pytest.raises(turnrec.Error, match="choose from"):
        turnrec.from_format(sharegpt(), "os")


def test_an_archive_that_unpacks_too_far_is_refused():
    with pytest.raises(turnrec.Error, match="200 times"):
        turnrec.from_format(zipped({"conversations.json": b" " * (129 << 20)}))


def test_a_path_never_leads_out_of_the_folder(tmp_path):
    inner = tmp_path / "logs"
    (inner / "sub").mkdir(parents=True)
    for path in tmp_path / "secret", inner / "log", inner / "sub" / "side":
        path.write_text("{}")
    (inner / "link").symlink_to(tmp_path / "secret")
    (inner / "up").symlink_to(tmp_path)
    with originals(inner / "log", layouts()) as ((original,), _):
        assert original.sibling("sub/../sub/side").basename == "side"
        assert [each.basename for each in original.siblings("sub/s*")] == ["side"]
        assert original.siblings("*") == original.siblings("up/*") == []
        outside = ("../secret", "..\\secret", str(tmp_path / "secret"), "link", "up/secret")
        for path in (*outside, "sub", "file:log", "a\0", "\ud800", "x" * 9999, None):
            assert original.sibling(path) is None


def test_a_small_gzip_file_that_is_cut_short_gives_what_it_holds():
    record = turnrec.from_format(gzip.compress(VOICE.encode())[:-9])
    assert said(record) == said(imported(VOICE))
    assert losses(record) == {"the end of the file, since the gzip data is cut short": 1}


def test_reading_resumes_after_a_damaged_response():
    reply = {"message": {"role": "assistant", "content": "Hi"}}
    whole = json.dumps([{"id": f"r{n}", "choices": [reply]} for n in range(3)], indent=1)
    with originals(whole.replace('"r1"', "oops").encode(), layouts()) as ((original,), _):
        assert [row.value["id"] for row in original.documents()] == ["r0", "r2"]
        assert len(original.unreadable) == 1


HI = '{"role": "user", "content": "Hi"}'


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f'{{"messages": [{HI},]}}', 1),
        (f'{{"messages": [{HI}],}}\n', 1),
        (f'{{\n "messages": [\n  {HI},\n\n ]\n}}', 3),
        (f"[\n{HI[:-1]},}},\n{HI}\n]", 2),
        (f"[\n{HI},\n{HI[:-1]},}},\n{HI}\n]", 3),
    ],
    ids=range(5),
)
def test_a_trailing_comma_is_named(text, line):
    with pytest.raises(turnrec.Error, match=rf"line {line}: not JSON \(a trailing comma"):
        turnrec.from_format(text.encode())


def test_a_trailing_comma_in_a_row_costs_that_row():
    record = imported(f"{HI}\n{HI[:-1]},}}\n{HI}\n")
    assert losses(record) == {"not JSON (a trailing comma; take it out)": 1}
    assert len(said(record)) == 2


def test_no_record_stops_at_damage_that_more_messages_follow():
    with pytest.raises(turnrec.Error, match="line 3: not JSON"):
        turnrec.from_format(f'[\n{HI},\n{{"role": oops, "content": ""}},\n{HI}]'.encode())


@pytest.mark.parametrize(
    "member",
    ["1", "1e400", "0.1", "-0", "1.50", str(2**64), str(-(2**63) - 1), '"\\ud800"', '"é\\u001f"'],
)
def test_a_compact_row_is_read_as_the_standard_library_reads_it(member):
    line = f'{{"n":{member}}}'
    with originals(f"{line}\n{line}".encode(), layouts()) as ((original,), _):
        assert [repr(value) for _, value in original.rows()] == [repr(json.loads(line))] * 2


def test_a_row_may_span_many_blocks():
    written = [{"n": n, "text": "é" * size} for n, size in enumerate((5, 1_200_000, 70_000, 5))]
    text = "\n\n".join(json.dumps(row, ensure_ascii=False) for row in written)
    with originals(text.encode(), layouts()) as ((original,), _):
        assert list(original.rows()) == list(zip((1, 3, 5, 7), written, strict=True))


@pytest.mark.parametrize(("above", "reported"), [("// Saved on Monday\n", 1), ("```json\n", 0)])
def test_a_comment_above_json_is_reported(above, reported):
    data = f'{above}[{{"role": "user", "content": "Hi"}}]'.encode()
    inferred = turnrec.from_format(data, strict=True)[-2]["meta"].get("inferred", [])
    assert sum("a comment above the JSON" in each for each in inferred) == reported
