"""The site's validator, by keyboard and on a phone."""

import pytest

from support import view_samples as samples
from support.browsing import expect, in_both_browsers
from support.records import HEADER, chat, jsonl, turn

PHONE = {"width": 375, "height": 667}


@in_both_browsers
def test_tab_reaches_each_control_in_order_and_marks_it(validator):
    validator.drop({"bad": jsonl(chat()[1:]), "good": jsonl(chat())})
    validator.report.locator("summary").first.press("Enter")
    expect(validator.report).to_contain_text("header-first")
    validator.text.focus()
    stops = ["Choose files", "Try an example", "Public keys", "Choose a key file"]
    for words in (*stops, "Not valid.", "header-first", "Valid, with"):
        validator.page.keyboard.press("Tab")
        name, outline = validator.page.evaluate(
            """() => {
              const e = document.activeElement;
              return [(e.labels?.[0] ?? e).textContent, getComputedStyle(e).outlineStyle];
            }"""
        )
        assert name.startswith(words)
        assert outline != "none", name


@pytest.mark.parametrize("name", ["Choose files", "Choose a key file"])
def test_enter_opens_a_chooser_for_several_files(validator, name):
    with validator.page.expect_file_chooser() as chooser:
        validator.button(name).press("Enter")
    assert chooser.value.is_multiple()


def test_the_themes_keys_do_not_leave_the_page(validator):
    validator.choose(jsonl(chat()), "kept")
    validator.button("Choose files").focus()
    for key in "pn,.":
        validator.page.keyboard.press(key)
    validator.keys.fill("ab" * 32)
    validator.says("untrusted", "Not trusted.")
    expect(validator.verdict).to_contain_text("kept")


@in_both_browsers
def test_on_a_phone_the_verdict_is_in_sight_and_no_report_is_too_wide(validator, key):
    validator.page.set_viewport_size(PHONE)
    long = "x" * 120
    records = {
        "story": samples.story(key),
        "tampered": samples.tampered(key),
        long: [HEADER, turn(long, "y" * 120), turn("t2", long, **{long: 1})],
        "long-id": [HEADER, turn(long, None)],
    }
    for name, record in records.items():
        validator.page.evaluate("scrollTo(0, 0)")
        validator.choose(jsonl(record), name)
        expect(validator.verdict).to_be_in_viewport(ratio=0.99)
        edges = validator.page.locator("#validator-tool *").evaluate_all(
            "(all) => all.map((each) => each.getBoundingClientRect().right)"
        )
        assert max(edges) <= PHONE["width"], name
