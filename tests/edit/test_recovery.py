import gzip
import json
import os

import pytest

import turnrec
from support.records import HEADER, chat, jsonl, sealed, summary, turn

LINES = jsonl(sealed(chat(6))).splitlines(keepends=True)


@pytest.fixture
def recover(run, tmp_path):
    def recover(data, name="in.turnrec.jsonl"):
        (tmp_path / name).write_bytes(data)
        out = tmp_path / "out.turnrec.jsonl"
        result = run("recover", tmp_path / name, "-o", out, "--json", "--force")
        assert result.exit_code == 0, result.stderr
        assert (tmp_path / name).read_bytes() == data
        return json.loads(result.stdout), out

    return recover


def test_the_prefix_is_kept_byte_for_byte_and_ends_on_a_note(recover):
    prefix = b"\xef\xbb\xbf" + b"\n".join(LINES).replace(b"\n", b"\r\n")
    report, out = recover(prefix + b'{"type":"tu')
    assert out.read_bytes().startswith(prefix)
    note = turnrec.read(out)[-1]
    assert (note["kind"], note["meta"]["recovery"]["damage"]["line"]) == ("recovery", 16)
    assert (report["kept"], report["moved"], report["unreadable"], report["rest"]) == (
        8,
        0,
        1,
        None,
    )


@pytest.mark.parametrize(
    ("middle", "first"),
    [
        (b"\0" * 40 + b"\n", "t4"),
        (LINES[3][:50], "t4"),
        (LINES[3].replace(b"words", b"other"), "t3"),
    ],
)
def test_entries_after_the_damage_go_behind_a_gap(recover, middle, first):
    report, out = recover(b"".join([*LINES[:3], middle, *LINES[4:]]))
    assert [entry["id"] for entry in turnrec.read(out).path()] == ["t1", "t2"]
    assert report["rest"].endswith("out.rest.turnrec.jsonl")
    rest = turnrec.read(report["rest"])
    gap, *turns = rest.context().items
    assert (rest.digest, gap.fidelity, turns[0].id, turns[-1].id) == (None, "gap", first, "t6")


def test_links_into_the_lost_part_are_mended_and_no_entry_is_dropped(recover):
    call = {"type": "tool_call", "call": "k", "name": "f", "arguments": "{}"}
    entries = [
        HEADER,
        turn("a", None, "assistant", [call]),
        turn("b", "a", "tool", [{"type": "tool_result", "call": "k", "content": []}]),
        turn("s", None, thread="sub", spawned_by="k"),
        turn("r", "b", "assistant", replaces="a", origin="supplied"),
        summary("c", "b", ["a", "c"], ["a", "b"]),
    ]
    report, _ = recover(jsonl(entries).replace(b'"name"', b"name"))
    rest = turnrec.read(report["rest"])
    assert [item.fidelity for item in rest.context().items] == ["gap", "summary"]
    assert "call" not in rest["b"]["parts"][0]
    assert "s" in rest
    assert [json.loads(e["meta"]["entry"]) for e in rest if e["type"] == "note"] == [entries[4]]


@pytest.mark.parametrize(
    ("middle", "ids", "unreadable"),
    [(LINES[3].strip(), ["t3", "t4", "t5", "t6"], 0), (LINES[3][:50], ["t4", "t5", "t6"], 1)],
)
def test_what_shares_a_line_is_saved_or_counted_as_lost(recover, middle, ids, unreadable):
    report, _ = recover(b"".join([*LINES[:3], middle, *LINES[4:]]))
    assert [item.id for item in turnrec.read(report["rest"]).context().items[1:]] == ids
    assert report["unreadable"] == unreadable


def test_a_small_gzip_file_that_is_cut_short_is_recovered(recover):
    report, out = recover(gzip.compress(b"".join(LINES), 0)[:-30], "in.turnrec.jsonl.gz")
    assert (report["kept"], report["unreadable"]) == (7, 1)
    assert out.read_bytes().startswith(b"".join(LINES[:7]))


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/null")
def test_no_file_is_made_beside_a_device(run, tmp_path):
    (tmp_path / "null").symlink_to(os.devnull)
    result = run("recover", "-", "-o", tmp_path / "null", input=b"".join(LINES[:2] + LINES[3:]))
    assert (result.exit_code, os.listdir(tmp_path)) == (0, ["null"])
    assert "saved only when the output is a named file" in result.stderr


def test_yaml_keeps_its_comments_and_layout(run, tmp_path):
    prefix = b"# Mine\n---\n{type: header, turnrec: '1.0', id: r}  # first\n...\n"
    prefix += b"type: note\nid: n\nkind: k\nmeta:\n  a: |+\n    b\n\n"
    (tmp_path / "in.yaml").write_bytes(prefix + b'---\ntype: "tu')
    assert run("recover", tmp_path / "in.yaml", "-o", tmp_path / "out.yaml").exit_code == 0
    assert (tmp_path / "out.yaml").read_bytes().startswith(prefix)
    _, mine, loss = turnrec.read(tmp_path / "out.yaml")
    assert (mine["meta"], loss["kind"]) == ({"a": "b\n\n"}, "recovery")


def test_a_lost_header_is_survived(recover):
    report, out = recover(b"".join(LINES)[20:])
    assert [entry["type"] for entry in turnrec.read(out)] == ["header", "note"]
    assert len(turnrec.read(report["rest"]).context().items) == 6


def test_a_whole_record_is_copied(recover):
    report, out = recover(b"".join(LINES))
    assert (report["damage"], out.read_bytes()) == (None, b"".join(LINES))


def test_gzip_that_is_cut_short_and_yaml_are_recovered(recover, tmp_path):
    record = sealed(chat(60))
    report, out = recover(gzip.compress(jsonl(record))[:-400], "in.turnrec.jsonl.gz")
    assert 30 < report["kept"] < 62
    assert turnrec.read(out)[:-1] == record[: report["kept"]]
    turnrec.write(record, tmp_path / "whole.yaml")
    _, out = recover((tmp_path / "whole.yaml").read_bytes()[:-20], "in.turnrec.yaml")
    assert turnrec.read(out)[:-1] == record[:-1]


@pytest.mark.parametrize(
    "data",
    [b"", b"Dear diary\n", b'{"type":"user","id":"1"}\n', jsonl([{**HEADER, "turnrec": "2.0"}])],
)
def test_what_is_not_a_damaged_record_is_refused(run, tmp_path, data):
    assert run("recover", "-", "-o", tmp_path / "out.jsonl", input=data).exit_code == 1
    assert list(tmp_path.iterdir()) == []
