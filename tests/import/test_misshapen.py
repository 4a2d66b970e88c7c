"""Misshapen input is a loss or an Error, and a fault of ours is neither."""

import json
import re
from contextlib import suppress

import pytest

import turnrec
from support import agent_samples as log
from support.api_samples import APIS, REPLIES, REQUESTS
from support.crowded import SAMPLES
from support.mutations import mutations
from support.originals import imported, losses, said, sharegpt
from turnrec._convert.replies import read_reply
from turnrec._import import Builder
from turnrec._import.foreign import DEEPEST


def escapes(cases, read):
    """The cases in which anything but an Error is raised."""
    found, count = [], 0
    for count, (change, value) in enumerate(cases, 1):  # noqa: B007
        try:
            with suppress(turnrec.Error):
                read(value)
        except Exception as error:
            found.append(f"{change}: {error!r}")
    assert count > 50
    return found


@pytest.mark.slow
@pytest.mark.parametrize("format", SAMPLES)
def test_no_wrong_or_missing_value_raises_anything_but_error(format):
    seen, samples = set(), sorted(SAMPLES[format], key=lambda each: len(str(each)))
    cases = (case for sample in samples for case in mutations(sample, seen))
    assert escapes(cases, lambda value: turnrec.from_format(value, format)) == []


@pytest.mark.slow
@pytest.mark.parametrize("format", SAMPLES)
def test_nor_does_it_when_the_format_is_detected(format):
    assert (
        escapes(mutations(SAMPLES[format][0], set(), [None, [[7]], 1]), turnrec.from_format) == []
    )


@pytest.mark.parametrize("api", APIS)
def test_nor_does_it_in_a_live_reply(api):
    cases = mutations(REPLIES[api], set(), [object(), b"\xff", (1,), {1: 2}, float("nan")])
    assert escapes(cases, lambda reply: read_reply(reply, api)) == []


@pytest.mark.slow
def test_nor_does_it_in_the_comments_of_our_own_markdown():
    record = imported({"messages": REQUESTS["anthropic"]["messages"]}, "anthropic")
    pieces = re.split(r"(?<=<!-- )(\{.*\})(?= -->)", turnrec.to_format(record, "markdown"))

    def read(comments):
        spelt = iter(map(json.dumps, comments))
        text = "".join(next(spelt, "") if n % 2 else each for n, each in enumerate(pieces))
        turnrec.from_format(text.encode())

    wrong = [None, 9, [[7]], {}, "generated", "tool_result", "tool_call", "summary", "user"]
    assert escapes(mutations(list(map(json.loads, pieces[1::2])), set(), wrong), read) == []


def test_a_loss_names_the_member_and_the_line():
    rows = [*log.TWO[:2], log.row(3, 2, "user", message=["Q2"]), log.reply(4, 3, "A2")]
    record = imported(log.jsonl(rows))
    assert [words for _, words in said(record)] == ["Q1", "A1", "A2"]
    with pytest.raises(turnrec.Error, match=r"`message` is an array, not an object \(1, at line 3"):
        turnrec.from_format(log.jsonl(rows).encode(), strict=True)


def test_a_reply_that_is_not_json_says_so():
    with pytest.raises(turnrec.Error, match="it holds a set"):
        read_reply(REPLIES["anthropic"] | {"id": {1}}, "anthropic")


@pytest.mark.parametrize("depth", [DEEPEST - 1, DEEPEST, 900])
@pytest.mark.parametrize("api", APIS)
def test_deep_nesting_is_read_or_refused(api, depth):
    deep = '{"a":' * depth + "1" + "}" * depth
    text = json.dumps(REPLIES[api])[:-1] + f', "deep": {deep}}}'
    if depth < DEEPEST:
        assert losses(imported(text, api)) == {}
    else:
        with pytest.raises(turnrec.Error):
            imported(text, api)


class PlantedFault(AttributeError, KeyError, TypeError, ValueError, RecursionError):
    """An `except` for any of the errors that misshapen input could cause would catch this."""


@pytest.mark.parametrize("format", SAMPLES)
def test_a_fault_of_ours_is_not_blamed_on_the_input(monkeypatch, format):
    def turn(*arguments, **options):
        raise PlantedFault

    monkeypatch.setattr(Builder, "turn", turn)
    with pytest.raises(PlantedFault):
        turnrec.from_format(SAMPLES[format][0], format)


def test_a_misspelt_method_surfaces(monkeypatch):
    monkeypatch.delattr(Builder, "call")
    with pytest.raises(AttributeError, match="call"):
        imported(sharegpt(("human", "Q"), ("function_call", '{"name": "run"}')))
    with pytest.raises(AttributeError, match="call"):
        read_reply(REPLIES["anthropic"], "anthropic")


def test_an_invalid_entry_of_our_making_surfaces(monkeypatch):
    monkeypatch.setattr("turnrec._formats.sharegpt.read.UNKNOWN", {"kind": "unknwon"})
    with pytest.raises(AssertionError, match="an importer made an invalid entry"):
        imported(sharegpt())
