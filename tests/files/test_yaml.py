import io

import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

import turnrec
from support.records import HEADER
from support.seeded import scaled

START = 'type: header\nturnrec: "1.0"\nid: r\n'
AWKWARD = st.lists(
    st.sampled_from(
        [
            *" \t\n\r:#-?'\"\\%&*!|>{[,aZ0\x00\x7f\x85\xa0\u2028\ufeff\ufffe😀",
            "---",
            "...",
            "no",
            "<<",
        ]
    ),
    max_size=8,
).map("".join)
STRINGS = (
    AWKWARD | st.text() | st.sampled_from(["1_000", "1:30", "0o7", "~", "Y", "k " * 700 + "k"])
)
VALUES = st.recursive(
    STRINGS | st.none() | st.booleans() | st.integers(-99, 2**53 - 1) | st.floats(-1e15, 1e15),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(STRINGS, inner, max_size=3),
    max_leaves=6,
)


def named(text):
    file = io.BytesIO(text.encode() if isinstance(text, str) else text)
    file.name = "a.turnrec.yaml"
    return file


@settings(max_examples=scaled(400), derandomize=True, deadline=None)
@given(VALUES)
@example("a\n---\n...\n%b\n  c\n")
@example({"k " * 700 + "k": "a\nb"})
def test_three_parsers_read_what_is_written(value):
    header = {**HEADER, "meta": {"v": value}}
    turnrec.write([header], file := named(b""))
    stored = file.getvalue()
    assert list(turnrec.read(named(stored))) == [header]
    assert yaml.safe_load(stored) == header
    assert YAML(typ="safe", pure=True).load(stored) == header


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("no", "no"),
        ("1_000", "1_000"),
        ("0b1", "0b1"),
        ("2026-01-09", "2026-01-09"),
        ("010", 10),
        ("0o10", 8),
        ("1e3", 1000),
        ("", None),
        ("a\u2028b", "a\u2028b"),
        ('"a\x85  b\\U00010000"', "a\x85  b\U00010000"),
        ('"\\ud83d\\ude00"', "😀"),
    ],
)
def test_scalars_follow_the_core_schema(written, value):
    assert turnrec.read(named(f"{START}meta:\n  v: {written}\n"))[0]["meta"] == {"v": value}


def test_a_file_as_people_save_it_reads_the_same():
    text = f"\ufeff# A comment\n---\n{START}meta:\n  v: |\n    a\n    b\n...\n---\n# The end\n"
    (header,) = turnrec.read(named(text.replace("\n", "\r\n")))
    assert header == {**HEADER, "meta": {"v": "a\nb\n"}}


def test_each_problem_is_on_its_members_line():
    text = f"""{START}---
type: turn
id: t1
parent: null
role: user
author: {{kind: human}}
origin: supplied
parts:
  - type: text
    text: 12
---
type: note
id: n1
kind: &anchor a
---
type: note
id: n2
id: n3
---
type: note
id: n4
kind: "unclosed
---
type: rewind
id: r1
parent: t1
---
type: note
id: n5
kind: a
about: nobody
"""
    assert [(p.code, p.line, p.pointer) for p in turnrec.validate(named(text))] == [
        ("shape", 13, "/parts/0/text"),
        ("yaml-subset", 17, "/kind"),
        ("duplicate-key", 21, "/id"),
        ("yaml-syntax", 25, ""),
        ("reference-earlier", 34, "/about"),
    ]


@pytest.mark.parametrize(
    "members",
    [
        "meta: {a: b\tc}\n",
        "meta: {}\t\n",
        "meta: {}\n\ufeff",
        "meta:\n  a: |#\n    b\n",
        "meta:\n  a: |\n   \n    b\n",
        "meta: {a: ['b':c]}\n",
        'meta: {a: "\x7f"}\n',
    ],
)
def test_libyaml_does_not_decide_what_is_well_formed(members):
    assert [each.code for each in turnrec.validate(named(START + members))] == ["yaml-syntax"]
