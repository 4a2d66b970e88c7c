"""The public names, and the reports that they give."""

import ast
import inspect
import io
import json
import subprocess
import sys
import warnings

import pytest

import turnrec
from spec.generate import reference
from turnrec import types


def annotations(node):
    """The annotations of a definition and of its public members, or what an alias stands for."""
    if isinstance(node, ast.FunctionDef):
        arguments = [each for each in ast.walk(node.args) if isinstance(each, ast.arg)]
        return [each for each in (*(a.annotation for a in arguments), node.returns) if each]
    if not isinstance(node, ast.ClassDef):
        return [node.value]
    found = [*node.bases, *(e.annotation for e in node.body if isinstance(e, ast.AnnAssign))]
    for each in node.body:
        if isinstance(each, ast.FunctionDef) and (each.name[0] != "_" or each.name[-1] == "_"):
            found += annotations(each)
    return found


def is_variable(node):
    return isinstance(node, ast.Assign) and ast.unparse(node.value).startswith("TypeVar(")


def test_every_type_in_a_public_signature_is_in_types():
    public, named = reference.public(), set()
    for package in ("turnrec", "turnrec.types"):
        for name in public[package]:
            module, node = reference.find(package, name)
            nodes = (each for annotation in annotations(node) for each in ast.walk(annotation))
            words = {each.id for each in nodes if isinstance(each, ast.Name)}
            found = {word: reference.find(module, word) for word in words}
            named |= {word for word, at in found.items() if at and not is_variable(at[1])}
    assert named - {"Error"} == set(public["turnrec.types"])  # Error is only ever a base class.


def test_a_name_is_loaded_on_first_use():
    program = "import sys, turnrec; print([m for m in sys.modules if m.startswith('turnrec.')])"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"[]"
    assert all(inspect.getmodule(getattr(turnrec, name)) for name in turnrec.__all__)
    assert "types" not in turnrec.__all__  # `import *` would hide Python's own.


def chat(words="Use sk-1."):
    return turnrec.from_format([{"role": "user", "content": words}])


def test_each_conversation_is_reported_as_it_is_read():
    said = {"id": "a", "conversations": [{"from": "human", "value": "Hi"}]}
    lines = [json.dumps(said), '{"conversations": [oops', '{"id": "c", "conversations": []}']
    reports = []
    records = turnrec.each_from_format("\n".join(lines).encode(), report=reports.append)
    next(records)
    assert [(each.status, each.id, each.format) for each in reports] == [
        ("imported", "a", "sharegpt")
    ]
    with pytest.raises(turnrec.Error) as caught:
        next(records)
    assert [(each.status, each.line) for each in reports[1:]] == [("failed", 2), ("empty", 3)]
    assert reports[1].error in str(caught.value)


def test_a_file_without_a_conversation_is_reported():
    reports = []
    with pytest.raises(turnrec.Error):
        turnrec.from_format(b'{"a": 1}', report=reports.append)
    assert [each.status for each in reports] == ["failed"]


def test_a_redaction_is_reported():
    record, reports = chat(), []
    clean = turnrec.redact(record, match="sk-1", keep_rest=True, report=reports.append)
    turn = record.tip
    assert reports == [
        types.RedactionReport({turn: ["/parts/0"]}, {turn: clean.tip}, (), record[-1]["id"], {})
    ]


def test_each_record_gets_its_own_warning():
    records = [chat() for _ in range(3)]
    with warnings.catch_warnings(record=True, action="default") as caught:
        for record in records:
            turnrec.redact(record, match=["sk-1", "absent"])
    assert [str(each.message) for each in caught] == [
        f"pattern 2 matches nothing (record {record.id})" for record in records
    ]
    assert {(e.category, e.filename) for e in caught} == {(turnrec.RecordWarning, __file__)}


@pytest.fixture
def damaged(tmp_path):
    path = tmp_path / "log.turnrec.jsonl"
    with turnrec.Writer(path) as log:
        for words in ("One", "Two", "Three"):
            log.user(words)
    path.write_bytes(path.read_bytes().replace(b'"Two"', b"Two"))
    return path


def test_a_writer_goes_on_after_a_recovery(damaged, tmp_path):
    mended, reports = tmp_path / "mended.turnrec.jsonl", []
    turnrec.recover(damaged, mended, report=reports.append)
    (report,) = reports
    assert (report.damage.line, report.kept, report.moved, report.unreadable) == (3, 2, 1, 1)
    assert report.rest == str(tmp_path / "mended.rest.turnrec.jsonl")
    assert turnrec.read(report.rest)[-1]["parts"][0]["text"] == "Three"
    with turnrec.Writer(mended) as log:
        log.user("Four")
    assert [turn["parts"][0]["text"] for turn in turnrec.read(mended).path()] == ["One", "Four"]


def test_a_recovery_overwrites_nothing(damaged):
    before = damaged.read_bytes()
    with pytest.raises(turnrec.UsageError, match="also an input"):
        turnrec.recover(damaged, damaged, force=True)
    with pytest.raises(FileExistsError):
        turnrec.recover(io.BytesIO(before), damaged)
    assert damaged.read_bytes() == before


def test_a_recovery_into_an_open_file_warns_of_the_rest(damaged):
    out = io.BytesIO()
    with pytest.warns(turnrec.RecordWarning, match="after the damage") as caught:
        turnrec.recover(damaged, out)
    assert turnrec.read(io.BytesIO(out.getvalue())).id in str(caught[0].message)


@pytest.mark.parametrize("agent", ["claude-code", "codex", "pi"])
def test_an_agents_log_has_its_session_and_commands(agent):
    log = turnrec.to_format(chat(), agent)
    assert log.session in json.dumps(log)
    assert "session.jsonl" in "\n".join(log.commands)
