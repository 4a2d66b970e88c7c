import gzip
import io
import json
import tarfile

import pytest

import turnrec
from support import records
from support.originals import VOICE, chatgpt, imported, losses, said, sharegpt, zipped, zstd_packed

SKIPPED_FRAME = b"P*M\x18\4\0\0\0size"


@pytest.mark.parametrize(
    "data",
    [
        zstd_packed(VOICE),
        zstd_packed(VOICE[:50]) + zstd_packed(VOICE[50:]),
        SKIPPED_FRAME + zstd_packed(VOICE),
        zipped({"a.md.zst": zstd_packed(VOICE)}),
    ],
    ids=["one frame", "two frames", "a frame to skip", "in an archive"],
)
def test_zstandard_is_read(data):
    record = imported(data)
    assert (said(record), losses(record)) == (said(imported(VOICE)), {})


def test_zstandard_that_is_cut_short_gives_its_whole_blocks():
    record = imported(zstd_packed(VOICE) + zstd_packed("**USER:**\n\nAnd on Sunday?\n")[:8])
    assert said(record) == said(imported(VOICE))
    assert losses(record) == {"the end of the file, since the Zstandard data is cut short": 1}


def test_zstandard_that_is_damaged_or_unpacks_too_far_is_refused():
    with pytest.raises(turnrec.Error, match="Zstandard data is damaged"):
        turnrec.from_format(zstd_packed(VOICE)[:4] + b"\xff" * 40)
    with pytest.raises(turnrec.Error, match=r"200 times its size.*unzstd"):
        turnrec.from_format(zstd_packed(VOICE) + zstd_packed(b" " * 2**20) * 4000)


def test_a_packed_file_counts_under_its_own_name(run, tmp_path):
    folder = tmp_path / "export"
    folder.mkdir()
    (folder / "conversations.json.zst").write_bytes(zstd_packed(json.dumps(chatgpt(title=""))))
    (folder / "user.json").write_text("{}")
    (folder / "file-upload.md").write_text(VOICE)
    assert run("import", folder, "-o", tmp_path / "out").exit_code == 0
    assert [each.name for each in (tmp_path / "out").iterdir()] == ["conversations.turnrec.jsonl"]


def test_a_record_is_not_read_through_zstandard(run):
    result = run("validate", "-", input=zstd_packed(records.jsonl(records.chat())))
    assert (result.exit_code, "packed with Zstandard" in result.output) == (1, True)


def test_a_tar_archive_is_not_taken_for_one_log():
    rows, stream = b'{"role": "user", "content": "Hi"}\n' * 3, io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name in "ab":
            member = tarfile.TarInfo(name)
            member.size = len(rows)
            archive.addfile(member, io.BytesIO(rows))
    with pytest.raises(turnrec.Error, match="tar archive"):
        turnrec.from_format(gzip.compress(stream.getvalue()))


def portal():
    export = zipped({"conversations-000.json": json.dumps([chatgpt()]), "user.json": "{}"})
    files = {
        "Conversations__9f-chatgpt-0001.zip": export,
        "Files__9f-files-0001.zip": zipped({"upload.md": VOICE}),
    }
    return zipped({"report.html": "<html>", **{f"Activity/{n}": d for n, d in files.items()}})


def test_the_privacy_portals_archive_gives_its_conversations_and_not_its_uploads():
    reports = []
    record = turnrec.from_format(portal(), report=reports.append)
    assert said(record) == [("user", "Is the café open?"), ("assistant", "It is.")]
    (report,) = reports
    assert report.original.endswith("-chatgpt-0001.zip/conversations-000.json")


def test_a_damaged_archive_in_an_archive_fails_alone():
    inner = zipped({"a.json": json.dumps(sharegpt())})
    reports = []
    with pytest.raises(turnrec.Error, match=r"a\.zip: the ZIP archive is damaged"):
        list(
            turnrec.each_from_format(
                zipped({"a.zip": inner[:-9], "b.zip": inner}), report=reports.append
            )
        )
    assert [each.status for each in reports] == ["failed", "imported"]


def test_archives_in_an_archive_share_one_limit(monkeypatch):
    monkeypatch.setattr("turnrec._import.sources.MAX_BYTES", 500_000)
    inner = zipped({"a.md": VOICE, "filler": b"\1" * 600_000})
    assert said(imported(zipped({"a.zip": inner}))) == said(imported(VOICE))
    with pytest.raises(turnrec.Error, match=r"b\.zip: the archive unpacks to over 200 times"):
        list(turnrec.each_from_format(zipped({"a.zip": inner, "b.zip": inner})))


def test_archives_nest_four_deep():
    data = VOICE
    for _ in range(4):
        data = zipped({"a": data})
    assert said(imported(data)) == said(imported(VOICE))
    with pytest.raises(turnrec.Error, match="nest more than 4 deep"):
        turnrec.from_format(zipped({"a": data}))
