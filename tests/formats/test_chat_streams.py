"""A streamed tool call is put together whole, however a server numbers its fragments."""

import pytest

from turnrec._formats.openai_chat.wire import assemble

A, B, END_A, END_B = '{"a"', '{"b"', ":1}", ":2}"


def piece(index, arguments, name=None, id=None):
    return {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}


def in_turn(first, rest_of_first, second, rest_of_second):
    return [
        piece(first, A, "f", "x"),
        piece(rest_of_first, END_A),
        piece(second, B, "g", "y"),
        piece(rest_of_second, END_B),
    ]


STREAMS = {
    "numbered": in_turn(0, 0, 1, 1),
    "not numbered": in_turn(None, None, None, None),
    "one number": in_turn(0, 0, 0, 0),
    "a number a fragment": in_turn(0, 1, 2, 3),
    "the next call's number": in_turn(0, 1, 1, 2),
    "fragments under 0": in_turn(0, 0, 1, 0),
    "only the starts numbered": in_turn(0, None, 1, None),
    "interleaved": [in_turn(0, 0, 1, 1)[n] for n in (0, 2, 1, 3)],
    "interleaved by id": [
        piece(0, A, "f", "x"),
        piece(0, B, "g", "y"),
        piece(0, END_A, id="x"),
        piece(0, END_B, id="y"),
    ],
    "no ids": [piece(0, A + END_A, "f"), piece(0, B, "g"), piece(0, END_B)],
    "one id": [piece(0, A + END_A, "f", "x"), piece(1, B + END_B, "g", "x")],
    "an id a fragment": [piece(0, A, "f", "x"), piece(0, END_A, id="z"), *in_turn(0, 0, 1, 1)[2:]],
    "the name repeated": [
        piece(0, A, "f", "x"),
        piece(1, END_A, "f", "x"),
        *in_turn(0, 0, 2, 2)[2:],
    ],
    "the name last": [piece(0, A + END_A, "f", "x"), piece(1, B), piece(1, END_B, "g", "y")],
    "an empty fragment": [*in_turn(0, 0, 1, 1), piece(2, "")],
}


@pytest.mark.parametrize("name", STREAMS)
def test_two_calls_are_recorded_whole(name):
    events = [{"choices": [{"delta": {"tool_calls": [each]}}]} for each in STREAMS[name]]
    calls = assemble(events)[0]["choices"][0]["message"]["tool_calls"]
    assert [call["function"] for call in calls] == [
        {"name": "f", "arguments": A + END_A},
        {"name": "g", "arguments": B + END_B},
    ]
    assert calls[0].get("id") == STREAMS[name][0]["id"]
