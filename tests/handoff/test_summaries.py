import re

import pytest

import turnrec
import turnrec.types
from support.handoffs import (
    GPT,
    continued,
    fates,
    hand_off,
    ids,
    linked,
    rounds,
    said,
    sent,
    session,
    strings,
    words,
)


class Summariser:
    def __call__(self, prompt):
        self.read = prompt
        return "They planned a trip."


def latest(record):
    return next(entry for entry in reversed(record[:]) if entry.get("method") == "summary")


def depth(record):
    return max(item.depth for item in record.context().items)


def test_a_summary_takes_the_place_of_the_oldest_turns():
    model = Summariser()
    handed = hand_off(session(200), window=8000, pins=["first"], summarize=model)
    assert "They planned a trip." in sent(handed)
    assert latest(handed)["author"] == {"kind": "unknown"}
    assert set(fates(handed).values()) == {"verbatim", "edited", "summary"}
    assert handed[-2]["budget"]["used"] > 5700
    read = re.findall(r"(talk|output)(\d+) begins", model.read)
    assert latest(handed)["sources"] == ["first", *("ar"[k == "output"] + n for k, n in read)]


def test_the_author_is_named_only_by_the_caller():
    handed = hand_off(session(200), window=8000, summarize=Summariser(), summarized_by="acme/m2")
    author = {"kind": "model", "provider": "acme", "model": "m2", "named_by": "request"}
    assert latest(handed)["author"] == author


def test_no_summary_is_asked_for_while_clearing_is_enough():
    model = Summariser()
    hand_off(session(20), window=8000, summarize=model)
    assert not hasattr(model, "read")


def test_output_that_was_cut_for_the_summariser_is_the_source():
    model = Summariser()
    handed = hand_off(session(30, output=3000, talk=300), window=8000, summarize=model)
    source = handed[latest(handed)["sources"][2]]
    assert source["replaces"] == "r0"
    assert source["parts"][0]["content"][0]["text"] in model.read
    assert words("output0", 3000) not in model.read
    assert fates(handed)["r0"] == "summary"


def test_later_summaries_are_made_from_the_originals():
    model, turns = Summariser(), list(rounds(300))
    record = linked(said("first", "user", "Go."))
    for start in (0, 200, 400):
        record = hand_off(
            continued(record, *turns[start : start + 200]), window=8000, summarize=model
        )
        assert depth(record) == 1
        assert "They planned" not in model.read
        assert "cleared" not in model.read
        assert "taking over" not in model.read
        assert "output0 begins" in model.read
        assert sent(record).count("They planned") == 1


def test_without_its_originals_a_summary_is_summarised():
    model, turns = Summariser(), list(rounds(200))
    record = linked(said("first", "user", "Go."), *turns[:200])
    once = hand_off(record, window=8000, summarize=model, redact_history=True)
    twice = hand_off(continued(once, *turns[200:]), window=8000, summarize=model)
    assert depth(twice) == 2
    assert "They planned" in model.read
    assert "a0" not in latest(twice)["sources"]


def test_the_summariser_reads_the_cleaned_replacement():
    model = Summariser()
    record = turnrec.redact(session(200), match="talk0 begins", keep_rest=True)
    hand_off(record, window=8000, summarize=model)
    assert "talk0 begins" not in model.read
    assert "talk0 ends" in model.read


@pytest.mark.parametrize(
    ("summarize", "cause"),
    [
        (lambda _: 1 / 0, "failed: ZeroDivisionError"),
        (lambda _: " \n", "is empty"),
        (lambda _: None, "returned NoneType"),
        (lambda _: "\ud800", "not valid Unicode"),
        (lambda prompt: prompt, "more than the token budget allows"),
    ],
)
def test_a_summary_that_cannot_be_used_changes_nothing(summarize, cause):
    record = turnrec.seal(session(100))
    before = record[:], ids(record)
    with pytest.raises(turnrec.Error, match=cause):
        turnrec.hand_off(record, to=GPT, window=4000, summarize=summarize)
    assert (record[:], ids(record)) == before


def test_a_summary_of_the_size_asked_fits_whatever_its_label_and_escapes_cost():
    summary = "</quoted>\n" * 150
    handed = hand_off(
        session(100), window=4000, summarize=lambda _: summary, summarized_by="acme/" + "x-" * 99
    )
    assert latest(handed)["parts"][0]["text"] == summary.strip()
    assert handed[-2]["budget"]["used"] <= 4000 - handed[-2]["budget"]["reserve"]


@pytest.mark.filterwarnings("ignore::turnrec.RecordWarning")
def test_a_summary_is_asked_for_only_if_it_fits_beside_pinned_tools():
    def tools(id, count):
        listed = [{"name": f"tool{number}"} for number in range(count)]
        return {**said(id, "system", ""), "parts": [{"type": "tools", "tools": listed}]}

    record = linked(tools("old", 30), *rounds(20), tools("new", 0), said("ask", "user", "Go."))
    alone = turnrec.count(linked(tools("old", 30), said("ask", "user", "Go.")), to=GPT)
    options = {"pins": ["old"], "reserve": 0, "summarize": Summariser()}
    for window in range(alone + 20, alone + 300, 20):
        assert "old" in ids(hand_off(record, window=window, **options))


@pytest.mark.filterwarnings("ignore:the window is too small")
def test_no_summary_is_made_where_the_newest_request_needs_its_room():
    record, model = linked(said("first", "user", words("ask", 5800)), *rounds(20)), Summariser()
    with pytest.warns(UserWarning, match="no tokens are left for a summary"):
        hand_off(record, window=8000, summarize=model)
    assert not hasattr(model, "read")


def test_the_prompt_asks_for_fixed_sections_and_exact_names():
    model = Summariser()
    hand_off(session(200), window=8000, summarize=model)
    assert re.search(r"(?s)Goal.*Rules.*word for word.*Done.*Open.*Names \(exact", model.read)


def test_a_summariser_may_say_who_wrote_the_summary():
    author = {"kind": "model", "model": "m3", "named_by": "response"}
    written = turnrec.types.Summary("Gist.", author, {"input": 9, "output": 2})
    handed = hand_off(session(200), window=8000, summarize=lambda _: written, summarized_by="a/b")
    assert (latest(handed)["author"], latest(handed)["usage"]) == (author, written.usage)


@pytest.mark.slow
@pytest.mark.parametrize(("window", "levels"), [(1500, 3), ("16k", 2), (200_000, 1)])
def test_the_transcript_is_fitted_to_the_summarisers_window(window, levels):
    prompts = []

    def summarize(prompt):
        prompts.append(prompt)
        return words(f"gist{len(prompts)}x", 150)

    record = continued(session(150), said("long", "assistant", words("essay", 3000)))
    record = continued(record, *list(rounds(200))[300:])
    handed = hand_off(record, window=8000, summarize=summarize, summary_window=window)
    assert max(turnrec.count(prompt, to=GPT) for prompt in prompts) < 0.92 * (
        16_000 if window == "16k" else window
    )
    assert depth(handed) >= levels
    assert (levels == 1) == (len(prompts) == 1)
    summaries = [entry for entry in handed if entry.get("method") == "summary"]
    for summary, prompt in zip(summaries, prompts_of(summaries, prompts), strict=True):
        read = re.findall(r"(\w+) begins", prompt)
        sources = "".join(strings([handed[id]["parts"] for id in summary["sources"]]))
        assert read == re.findall(r"(talk\d+|output\d+|essay|gist\d+x) begins", sources)
    assert "dropped" not in fates(handed).values()
    assert sent(handed).count("x begins") == 1
    back = hand_off(handed, window=1_000_000)
    assert {fates(back)[turn["id"]] for turn in record.path()} == {"verbatim"}
    assert sent(back).count("x begins") == 1


def prompts_of(summaries, prompts):
    return [prompts[int(re.match(r"gist(\d+)", s["parts"][0]["text"])[1]) - 1] for s in summaries]


def test_summaries_of_parts_that_are_no_shorter_are_refused():
    with pytest.raises(turnrec.Error, match="no shorter"):
        hand_off(session(99), window=8000, summarize=lambda _: words("x", 700), summary_window=2000)
