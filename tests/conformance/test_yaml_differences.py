"""The forms of spec/files.md on which parsers differ. The suite has no case on them, so this keeps
the page true. Python's column is what 1.0 was frozen with, and must never change."""

import json
import os
import subprocess
import sys

import pytest

from support.pages import ROOT
from support.programs import need_node_packages

pytestmark = pytest.mark.slow

START = 'type: header\nturnrec: "1.0"\nid: r\n---\ntype: note\nid: n\nkind: test\nmeta:\n  x: '
KEY, NO = "k" * 1100, "yaml-syntax"
# The value of x as it is spelt, and what Python and JavaScript make of it.
FORMS = [
    ("[\n    a\n  ]\n", ["a"], NO),
    ('"a\nb"\n', "a b", NO),
    ('"a"#b\n', "a", NO),
    ("\t1\n", NO, 1),
    ("\n  -\ta\n", NO, ["a"]),
    ("a\t\n", NO, "a"),
    ("a\tb\n", NO, "a\tb"),
    ("[a,\tb]\n", ["a", "b"], NO),
    *((f'"{each}"\n', NO, each) for each in "\x7f\x80\x9f\ufffe\uffff"),
    (f"{{{KEY}: 1}}\n", NO, {KEY: 1}),
    (f"\n    {KEY}: 1\n", NO, {KEY: 1}),
    ("[a:]\n", ["a:"], [{"a": None}]),
    ("{a:}\n", {"a:": None}, {"a": None}),
    ("[?a]\n", [{"a": None}], ["?a"]),
    ("|\n    a", "a\n", "a\n"),
    ("|+\n    a\n  ", "a\n\n", "a\n\n"),
]


@pytest.mark.parametrize(("column", "name"), [(1, "python"), (2, "javascript")])
def test_each_implementation_reads_them_as_the_page_says(tmp_path, column, name):
    if name == "javascript":
        need_node_packages()
    questions = ""
    for number, form in enumerate(FORMS):
        (file := tmp_path / f"{number}.turnrec.yaml").write_bytes((START + form[0]).encode())
        questions += json.dumps({"operation": "entries", "file": str(file), "options": {}}) + "\n"
    printed = subprocess.check_output(
        [ROOT / "conformance" / "adapters" / name, "serve"],
        input=questions.encode(),
        env={**os.environ, "TURNREC_PYTHON": sys.executable},
    )
    found = [
        answer["entries"][1]["meta"]["x"] if "entries" in answer else answer["problems"][0]["code"]
        for answer in map(json.loads, printed.splitlines())
    ]
    assert found == [form[column] for form in FORMS]
