"""The pages beside the specification say what the code does."""

import io

import turnrec
from support.crowded import SAMPLES
from support.originals import chatgpt, imported, node
from support.pages import ROOT, blocks
from support.records import chat, jsonl, sealed
from support.registry import names_in, rows, section, unregistered
from turnrec._formats.table import FORMATS
from turnrec._live.probes.trials import CALL, TRIAL

FILES = {b.title: b.text.strip() for b in blocks((ROOT / "spec" / "files.md").read_text("utf-8"))}


def test_what_the_importers_write_is_registered():
    """`imported` fails on a name that the registry lacks, here and in every format's tests."""
    records = [imported(sample, format) for format in SAMPLES for sample in SAMPLES[format]]
    names = {name for record in records for name in names_in(record)}
    assert {("Kinds of note", "label"), ("Vendor formats", "atif"), ("Issuers", "google")} <= names


def test_the_notes_that_no_sample_gives_are_registered():
    blank = node("a", "root", "system", "", metadata={"about_user": "I live on Texel."})
    export = chatgpt(blank, node("b", "a", "user", "Hi"))
    aider = "# aider chat started at 2026-03-01 10:00:00\n\n> Aider v0.86\n\n#### Hi\n\nHello\n"
    kinds = {entry.get("kind") for original in (export, aider) for entry in imported(original)}
    assert {"blank", "output"} <= kinds
    assert {CALL, TRIAL} <= rows("Kinds of note")


def test_the_notes_of_a_recovery_are_registered(tmp_path):
    damaged = jsonl(sealed(chat(3))).replace(b"words of t2", b'"')
    turnrec.recover(io.BytesIO(damaged), tmp_path / "saved.jsonl")
    entries = [entry for path in tmp_path.iterdir() for entry in turnrec.read(path)]
    assert {"recovery", "unplaced"} <= {entry.get("kind") for entry in entries}
    assert unregistered(entries) == set()


def test_every_format_is_registered_or_reserved():
    assert {name for name, row in FORMATS.items() if row.api} <= rows("Vendor formats")
    assert [name for name in FORMATS if f"`{name}`" not in section("Vendor formats")] == []


def test_a_reserved_or_private_name_changes_no_validity_but_a_features():
    header = {"type": "header", "turnrec": "1.0", "id": "r", "meta": {"turnrec": 1}}
    assert turnrec.validate([header, {"type": "note", "id": "n", "kind": "x-acme-rating"}]) == []
    assert rows("Features") == set()
    assert turnrec.validate([{**header, "requires": ["x-acme"]}])[0].code == "feature-known"


def test_new_records_have_the_recommended_opening(tmp_path):
    imported = io.BytesIO()
    turnrec.write(turnrec.from_format({"messages": [{"role": "user", "content": "Hi"}]}), imported)
    with turnrec.Writer(tmp_path / "new.turnrec.jsonl"):
        pass
    for data in (imported.getvalue(), (tmp_path / "new.turnrec.jsonl").read_bytes()):
        assert data.decode().startswith(FILES["opening"])
