"""Moving about in the page of `turnrec show --html`: links, keys, the search and Back."""

import json
import re

import pytest

from support import view_samples as samples
from support.browsing import expect, go_back, in_both_browsers
from support.records import HEADER, chat, summary, text, turn
from support.viewing import listed, press, row


def long_talk():
    """Every reply has long reasoning, and the context holds the even turns after the 100th."""
    entries = chat(300)
    for entry in entries[2::2]:
        entry["parts"].append({"type": "reasoning", "text": "a thought\n" * 30})
    entries[10]["parts"].append(text("line\n" * 50 + "The hidden\nneedle."))
    entries[250]["parts"].append({"type": "reasoning", "text": "hidden needle, hidden NEEDLE"})
    aside = turn("b1", "t20", parts=[text("A hidden needle on a branch.")])
    kept = [entry["id"] for entry in entries[100::2]]
    return [*entries, aside, samples.handoff("h1", "t300", kept)]


def top(tab, id):
    """Once the browser has laid out what has come into sight."""
    frames = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
    measure = f"async (row) => {{ await {frames}; return row.getBoundingClientRect().top; }}"
    return pytest.approx(row(tab, id).evaluate(measure), abs=2)


def click(link):
    """In Firefox, `link.click()` first scrolls the link to the window's middle."""
    box = link.bounding_box()
    link.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def scroll_to(tab, id):
    """As with the wheel: the row comes to stand just under the bar, and gets no focus."""
    expect(tab.locator("#history-view")).to_have_attribute("aria-busy", "false")
    for _ in range(2):
        row(tab, id).evaluate("(row) => scrollBy(0, row.getBoundingClientRect().top - 58)")
        where = top(tab, id)
    return where


@in_both_browsers
def test_the_switch_shows_the_context_in_order_and_back_undoes_it(visit):
    tab = visit(samples.story())
    history = listed(tab)
    assert history[:5] == ["t1", "t2", "c1", "t3", "t4"]
    tab.get_by_role("link", name="What the next model reads").click()
    expect(tab.locator("#to-context")).to_have_attribute("aria-current", "true")
    assert listed(tab) == ["t1", "c2", "t6", "e7", "t8", "t9"]
    standings = ["given", "testimony", "inherited", "given", "given", "own"]
    expect(tab.locator(".row:visible .standing")).to_have_text(standings)
    go_back(tab)
    expect(row(tab, "t2")).to_be_visible()
    assert listed(tab) == history


def test_links_lead_from_a_summary_to_its_sources_and_back(visit):
    tab = visit(samples.story(), "#context")
    row(tab, "c2").get_by_text("Made from 3 sources").click()
    row(tab, "c2").get_by_role("link", name="t4").click()
    expect(row(tab, "t4")).to_be_focused()
    expect(row(tab, "t4")).to_be_in_viewport()
    row(tab, "t4").get_by_role("link", name="c2").click()
    expect(row(tab, "c2")).to_be_focused()
    tab.locator("svg a", has=tab.locator(".node")).first.click()
    expect(row(tab, "c1")).to_be_focused()


@in_both_browsers
def test_the_keyboard_alone_is_enough(visit):
    tab = visit(samples.story())

    press(tab, *["Tab"] * 7)
    expect(tab.get_by_role("slider")).to_be_focused()
    press(tab, "End", "Home", "ArrowRight")
    expect(tab.locator("#readout")).to_contain_text("t2 · acme/m1 · in summary c1 through 2")
    press(tab, *["ArrowRight"] * 3, "Enter")
    expect(row(tab, "t5")).to_be_focused()
    press(tab, "j", "j")
    expect(tab.locator("summary", has_text="Thread helper")).to_be_focused()
    press(tab, "j")
    expect(row(tab, "t7")).to_be_focused()
    press(tab, "k", "Enter", "j")
    expect(row(tab, "s1")).to_be_focused()
    press(tab, "k", "k", "v")
    expect(tab.locator("#context-view [data-id=t6]")).to_be_focused()
    press(tab, "Tab", "Tab", "Enter")
    expect(row(tab, "t6").locator(".arguments")).to_be_visible()


@in_both_browsers
def test_the_readers_place_survives_folding_switching_back_and_reloading(visit):
    tab = visit(long_talk())
    where = scroll_to(tab, "t200")
    for key in "uuv":
        tab.keyboard.press(key)
        assert top(tab, "t200").expected == where, key
    assert tab.url.endswith("#context/t200")
    go_back(tab)
    expect(row(tab, "t199")).to_be_attached()
    assert top(tab, "t200").expected == where
    # The context lacks this turn, so the next one takes its place, and switching back undoes that.
    where = scroll_to(tab, "t151")
    click(tab.get_by_role("link", name="What the next model reads"))
    assert top(tab, "t152").expected < 70
    click(tab.get_by_role("link", name="Whole history"))
    assert top(tab, "t151").expected == where
    tab.reload()
    assert top(tab, "t151").expected == where


@in_both_browsers
def test_back_returns_to_where_a_link_was_followed(visit):
    entries = chat(300)
    sources = [entry["id"] for entry in entries[1:]]
    tab = visit([*entries, summary("c1", "t300", ["c1"], sources)])
    where = scroll_to(tab, "t120")
    click(row(tab, "t122").get_by_role("link", name="c1"))
    expect(row(tab, "c1")).to_be_in_viewport()
    go_back(tab)
    expect(row(tab, "t120")).to_be_in_viewport()
    assert top(tab, "t120").expected == where


def test_the_keys_go_on_from_what_is_in_sight_and_the_address_follows(visit):
    tab = visit(long_talk(), "#history/t3")
    scroll_to(tab, "t200")
    tab.keyboard.press("j")
    tab.keyboard.press("j")
    expect(row(tab, "t201")).to_be_focused()
    expect(tab).to_have_url(re.compile("#history/t201$"))


@in_both_browsers
def test_the_search_finds_and_opens_folded_text(visit):
    tab = visit(long_talk())
    found = tab.locator("#found")
    # Whether the match is the topmost thing at its own place, so neither folded nor covered.
    seen = """() => [...CSS.highlights.get("current")].map((range) => {
      const { x, y } = range.getClientRects()[0];
      const there = document.elementFromPoint(x + 2, y + 4);
      return [there.closest(".row").dataset.id, there.contains(range.startContainer), `${range}`];
    })"""
    tab.keyboard.press("/")
    tab.keyboard.type("hidden needle")  # Its letters are no commands here.
    expect(found).to_have_text("1 of 4")
    assert tab.evaluate(seen) == [["t10", True, "hidden\nneedle"]]
    for key, id, words in (
        ("Enter", "b1", "hidden needle"),
        ("Enter", "t250", "hidden needle"),
        ("Enter", "t250", "hidden NEEDLE"),
        ("Enter", "t10", "hidden\nneedle"),
        ("Shift+Enter", "t250", "hidden NEEDLE"),
    ):
        tab.keyboard.press(key)
        top(tab, id)
        assert tab.evaluate(seen) == [[id, True, words]]
    expect(found).to_have_text("4 of 4")
    tab.keyboard.press("ArrowDown")
    expect(row(tab, "t250")).to_be_focused()
    tab.keyboard.press("v")
    for words, said in (("on a branch", "none, 1 in the whole history"), ("(.*", "none")):
        tab.get_by_role("searchbox").fill(words)
        expect(found).to_have_text(said)


def test_a_link_looks_like_one_and_a_dead_one_says_so(visit):
    tab = visit(samples.story(), "#history/t99")
    expect(tab.get_by_role("alert")).to_have_text("This record has no entry t99.")
    expect(tab.get_by_role("alert")).to_be_in_viewport()
    tab.goto(tab.url.replace("history/t99", "context/t5"))
    expect(tab.get_by_role("alert")).to_contain_text("does not read t5")
    expect(row(tab, "t5")).to_be_focused()
    link = row(tab, "t6").get_by_role("link", name="t6")
    expect(link).to_have_css("text-decoration-line", "underline")
    link.click()
    expect(tab.locator("#notice")).to_be_hidden()


@in_both_browsers
def test_escape_an_emptied_box_and_back_all_return_from_a_search(visit):
    tab = visit(long_talk(), "#history/t100")
    where, box = top(tab, "t100"), tab.get_by_role("searchbox")
    for leave, focused in (
        (lambda: press(tab, "Escape"), row(tab, "t100")),
        (lambda: box.fill(""), box),
        (lambda: go_back(tab), box),
    ):
        box.blur()
        press(tab, "/")
        tab.keyboard.type("hidden needle")
        press(tab, "Enter", "Enter")
        expect(row(tab, "t100")).not_to_be_in_viewport()
        leave()
        expect(row(tab, "t100")).to_be_in_viewport()
        assert top(tab, "t100").expected == where
        expect(tab).to_have_url(re.compile("#history/t100$"))
        expect(focused).to_be_focused()


def test_a_second_search_returns_to_where_it_started_and_not_the_first(visit):
    tab = visit(long_talk(), "#history/t100")
    for words in "words of t200", "words of t290":
        press(tab, "/")
        tab.keyboard.type(words)
        press(tab, "ArrowDown")
        expect(row(tab, words[-4:])).to_be_focused()
    press(tab, "Escape")
    expect(row(tab, "t200")).to_be_focused()
    go_back(tab)
    expect(row(tab, "t100")).to_be_focused()


@in_both_browsers
def test_the_count_is_that_of_the_view_on_screen(visit):
    tab = visit(long_talk())
    found = tab.locator("#found")
    tab.get_by_role("searchbox").fill("hidden needle")
    expect(found).to_have_text("1 of 4")
    tab.get_by_role("link", name="What the next model reads").click()
    expect(found).to_have_text("2 matches")
    for count in "1 of 2", "2 of 2", "1 of 2":
        press(tab, "n")
        expect(found).to_have_text(count)
    tab.get_by_role("searchbox").fill("on a branch")
    expect(found).to_have_text("none, 1 in the whole history")
    tab.get_by_role("link", name="Whole history").click()
    expect(found).to_have_text("1 match")
    go_back(tab)
    expect(found).to_have_text("none, 1 in the whole history")


def test_each_step_of_a_search_in_a_diff_is_counted_once(visit):
    arguments = {"old_string": "same word\nold word", "new_string": "same word\nnew word"}
    call = samples.call("k", "Edit", json.dumps(arguments))
    tab = visit([HEADER, turn("t1", None, "assistant", [call])])
    tab.get_by_role("searchbox").fill("word")
    expect(tab.locator("#found")).to_have_text("1 of 3")
    press(tab, "Shift+Enter")
    expect(tab.locator("#found")).to_have_text("3 of 3")


def test_a_search_for_an_id_goes_to_that_entry_or_its_replacement(visit):
    tab = visit(samples.remains())
    for view, query, id, count in (
        ("history", "t5", "t5", "1 of 2"),
        ("context", "t4", "x4", "1 of 1"),
    ):
        tab.locator(f"#to-{view}").click()
        tab.get_by_role("searchbox").fill(query)
        expect(tab.locator("#found")).to_have_text(count)
        expect(tab.locator(".target")).to_have_attribute("data-id", id)


def test_enter_unfolds_a_row_and_every_key_has_a_hint(visit):
    tab = visit(samples.story(), "#history/t6")
    arguments = row(tab, "t6").locator(".arguments")
    press(tab, "Enter")
    expect(arguments).to_be_visible()
    press(tab, "Enter")
    expect(arguments).to_be_hidden()
    hints = ["j", "k", "Enter", "u", "m", "v", "/", "↓", "n", "N", "Esc"]
    expect(tab.locator("kbd:visible")).to_have_text(hints)
