import json

import pytest

import turnrec
from support.originals import VOICE, note, sharegpt, zipped


def trajectory(words, **more):
    steps = [{"source": "user", "message": words}]
    return json.dumps({"schema_version": "ATIF-v1.6", "steps": steps, **more})


FILES = {
    "a.json": trajectory("Go on."),
    "b.json": trajectory("Start.", continued_trajectory_ref="a.json"),
    "below/c.md": VOICE,
    "d.json": json.dumps([sharegpt(), sharegpt()]),
    "notes.txt": "Buy milk.",
}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "below").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path


def files(records):
    records = list(records)
    assert all(turnrec.validate(record, sealed=True) == [] for record in records)
    return sorted(note(record)["file"] for record in records)


def test_a_folder_gives_each_conversation_once(folder):
    reports = []
    records = turnrec.each_from_format(folder, report=reports.append)
    assert files(records) == ["b.json", "c.md", "d.json", "d.json"]
    others = {each.original: each.status for each in reports if each.status != "imported"}
    assert others == {str(folder / "a.json"): "included", str(folder / "notes.txt"): "skipped"}


def test_an_archive_gives_the_same():
    assert files(turnrec.each_from_format(zipped(FILES))) == ["b.json", "c.md", "d.json", "d.json"]


def test_a_format_picks_among_a_folders_files(folder):
    assert files(turnrec.each_from_format(str(folder), "markdown")) == ["c.md"]


def test_a_bad_file_is_raised_after_the_last_record(folder):
    (folder / "bad.json").write_text('{"messages": oops}')
    records = []
    with pytest.raises(turnrec.Error, match=r"bad\.json"):
        records.extend(turnrec.each_from_format(folder))
    assert len(records) == 4


def test_from_format_points_to_each_from_format(folder):
    with pytest.raises(turnrec.Error, match="is a folder; `each_from_format`"):
        turnrec.from_format(folder)
