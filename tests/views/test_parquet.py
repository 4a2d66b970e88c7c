import json
import sys

import pytest

import turnrec
from support.records import chat, summary, turn
from turnrec._views import parquet

pytestmark = pytest.mark.slow


def test_a_row_a_turn_from_every_good_record(run, tmp_path, monkeypatch):
    import pyarrow.parquet

    monkeypatch.setattr(parquet, "_BATCH", 3)
    answer = turn("t2", "t1", "assistant", usage={"input": 7.0, "output": 2}, stop="end")
    dead = turn("x", "t1", "assistant")
    turnrec.write(
        [*chat(1), dead, answer, summary("c", "t2", ["t1", "c"], ["t2"])],
        tmp_path / "a.turnrec.jsonl",
    )
    (tmp_path / "b.turnrec.jsonl").write_text("Not a record.")
    turnrec.write(chat(5), tmp_path / "c.turnrec.yaml.gz")
    result = run("export", tmp_path, "--format", "parquet", "-o", tmp_path / "t.parquet", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["records"], report["turns"]) == (1, 2, 8)
    assert "b.turnrec.jsonl:1" in result.stderr
    file = pyarrow.parquet.ParquetFile(tmp_path / "t.parquet")
    rows = file.read().to_pylist()
    assert file.num_row_groups == 2
    assert [row["fate"] for row in rows[:4]] == ["verbatim", None, "summary", "verbatim"]
    assert {name: value for name, value in rows[2].items() if value is not None} == {
        "path": str(tmp_path / "a.turnrec.jsonl"),
        "record": "r",
        "id": "t2",
        "parent": "t1",
        "role": "assistant",
        "origin": "generated",
        "stop": "end",
        "author": "model",
        "provider": "acme",
        "model": "m1",
        "named_by": "response",
        "fate": "summary",
        "read_by": "c",
        "summaries": 1,
        "input_tokens": 7,
        "output_tokens": 2,
    }


def test_no_file_is_left_if_nothing_was_read_or_the_extra_is_missing(run, tmp_path, monkeypatch):
    command = ["export", "-", "--format", "parquet", "-o", tmp_path / "t.parquet"]
    assert run(*command, input="Not a record.").exit_code == 1
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    result = run(*command)
    assert (result.exit_code, "pip install pyarrow" in result.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == []


def test_an_original_is_imported(run, tmp_path):
    import pyarrow.parquet

    out = tmp_path / "t.parquet"
    run("export", "-", "--format", "parquet", "-o", out, input="User: Hi\n\nAssistant: Hello\n")
    assert pyarrow.parquet.read_table(out)["role"].to_pylist() == ["user", "assistant"]
