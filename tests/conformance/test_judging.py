import pytest

from turnrec._conformance.cases import Check
from turnrec._conformance.judge import fault_in

ITEM = {"id": "a", "fidelity": "summary", "depth": 1, "standing": "testimony"}
HEADER = {"type": "header", "turnrec": "1.0", "id": "r"}
YAML = 'type: header\nturnrec: "1.0"\nid: r\n'


def passes(answer, expect, level="verifier", operation="validate", **options):
    return fault_in(answer, Check("reader", operation, options, expect), level) is None


def problems(*pairs):
    return {"problems": [{"code": code, "line": line} for code, line in pairs]}


def test_only_the_first_problem_is_judged_by_code_and_line():
    expect = problems(("shape", 1))
    assert passes(problems(("shape", 1), ("utf8", 9)), expect)
    for wrong in [("utf8", 1), ("shape", 2), ("shape", True), ("shape", "1"), ("shape", None)]:
        assert not passes(problems(wrong, ("shape", 1)), expect)


@pytest.mark.parametrize("answer", [{}, *({"problems": p} for p in (None, "x", 1, [1], {"a": 1}))])
def test_a_malformed_answer_fails(answer):
    assert not passes(answer, problems())
    assert not passes(answer, problems(("shape", 1)))


def test_any_line_of_a_yaml_document_will_do():
    expect = {"problems": [{"code": "shape", "line": 4, "last_line": 6}]}
    assert [n for n in range(9) if passes(problems(("shape", n)), expect)] == [4, 5, 6]


def test_only_a_validator_that_says_so_may_leave_integrity_unchecked():
    unchecked, expect = {"problems": [], "integrity": "unchecked"}, problems(("entry-digest", 2))
    assert passes(unchecked, expect, "validator")
    assert not passes(unchecked, expect, "verifier")
    assert not passes(problems(), expect, "validator")
    assert not passes(unchecked, problems(("shape", 2)), "validator")


def test_items_are_judged_by_level_and_as_json_values():
    def with_item(item, level="validator"):
        return passes({"tip": "a", "items": [item]}, {"tip": "a", "items": [ITEM]}, level)

    assert with_item({"id": "a"}, "reader")
    assert not with_item({"id": "a"})
    assert with_item({**ITEM, "depth": 1.0, "role": "user"})
    assert not with_item({**ITEM, "depth": True})
    assert not with_item("a", "reader")


def test_an_absent_tip_is_not_a_null_one():
    assert not passes({"items": []}, {"tip": None, "items": []})


@pytest.mark.parametrize(
    ("form", "text", "value", "right"),
    [
        ("jsonl", '{"id":"r", "meta":{"x":1e0},"turnrec":"1.0","type":"header"}', 1, True),
        ("jsonl", '{"id":"r","meta":{"x":2},"turnrec":"1.0","type":"header"}', 1, False),
        ("jsonl", YAML + "meta: {x: 1}\n", 1, False),
        ("jsonl", "\ud800", 1, False),
        ("jsonl", None, 1, False),
        ("yaml", YAML + "meta: {x: 'no'}\n...\n", "no", True),
        ("yaml", YAML + "meta: {x: no}\n", "no", False),
        ("yaml", YAML + "meta: {x: 2026-01-09}\n", "2026-01-09", False),
        ("yaml", YAML + 'meta: {x: "a\\Lb"}\n', "a\u2028b", True),
        ("yaml", YAML + 'meta: {x: "a\u2028b"}\n', "a\u2028b", False),
    ],
)
def test_a_writer_is_judged_on_meaning(form, text, value, right):
    expect = {"entries": [{**HEADER, "meta": {"x": value}}]}
    assert passes({"text": text}, expect, operation="write", form=form) == right


def test_a_writer_that_is_asked_to_chain_must():
    answer, expect = {"text": YAML}, {"entries": [HEADER]}
    assert not passes(answer, expect, operation="write", form="yaml", chain=True)
