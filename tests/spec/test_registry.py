"""The pages beside the specification say what the code does."""

import ast
import io
import re

import pytest

import turnrec
from support.pages import ROOT, blocks
from turnrec._formats.table import FORMATS
from turnrec._live.probes.trials import CALL, TRIAL

REGISTRY = (ROOT / "spec" / "registry.md").read_text("utf-8")
FILES = {b.title: b.text.strip() for b in blocks((ROOT / "spec" / "files.md").read_text("utf-8"))}


def section(title):
    return re.search(rf"(?ms)^## {title}\n(.*?)(?=^## |\Z)", REGISTRY)[1]


def rows(title):
    """The names in the first column of a section's tables, without their headings."""
    cells = re.findall(r"(?m)^\| (.+?) \|.*\n(?!\|-)", section(title))
    return {name for cell in cells for name in re.findall("`(.+?)`", cell)}


@pytest.fixture(scope="module")
def nodes():
    files = (ROOT / "reference" / "turnrec").rglob("*.py")
    written = (path for path in files if "strategies" not in path.parts)  # Those make up names.
    return [node for path in written for node in ast.walk(ast.parse(path.read_bytes()))]


def strings(values):
    return {each.value for each in values if isinstance(each, ast.Constant) and each.value}


def first_arguments(nodes, function):
    calls = (node for node in nodes if isinstance(node, ast.Call) and node.args)
    return strings(call.args[0] for call in calls if re.search(function, ast.unparse(call.func)))


def members(nodes, name, beside):
    """The strings that a member has in the dict displays for which `beside` holds."""
    displays = (node for node in nodes if isinstance(node, ast.Dict))
    found = (
        {getattr(k, "value", None): v for k, v in zip(d.keys, d.values, strict=True)}
        for d in displays
    )
    return strings(each.get(name) for each in found if beside(each))


def test_every_kind_of_note_is_registered(nodes):
    direct = members(nodes, "kind", lambda entry: strings([entry.get("type")]) == {"note"})
    built = first_arguments(nodes, r"builder\.note$")
    assert {"import", "label"} <= {CALL, TRIAL} | direct | built <= rows("Kinds of note")


def test_every_format_is_registered_or_reserved(nodes):
    apis = {name for name, row in FORMATS.items() if row.api}
    assert {"atif"} <= apis | first_arguments(nodes, "^vendor$") <= rows("Vendor formats")
    assert [name for name in FORMATS if f"`{name}`" not in section("Vendor formats")] == []


def test_every_issuer_is_registered(nodes):
    keywords = (node for node in nodes if isinstance(node, ast.keyword) and node.arg == "issuer")
    named = strings(each.value for each in keywords) | members(
        nodes, "issuer", lambda o: "data" in o
    )
    assert {"openai", "unknown"} <= named <= rows("Issuers")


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
