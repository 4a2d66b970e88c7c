"""Gemini CLI's part of agent_samples.py."""

SESSION = "0199aaaa-0000-7000-8000-000000000004"
MODEL = "gemini-3-flash-preview"
THANKS = "Got it. Thanks for the additional context!"
CONTEXT = "<session_context>\nThe folder is empty.\n</session_context>"
TOKENS = {"input": 100, "output": 5, "cached": 60, "thoughts": 20, "tool": 3, "total": 128}


def header(**more):
    return {"sessionId": SESSION, "projectHash": "ab12", "startTime": time(0), **more}


def time(number):
    return f"2026-03-01T10:{number:02}:00.000Z"


def message(number, type, *content, **more):
    blocks = [{"text": each} if isinstance(each, str) else each for each in content]
    return {"id": f"m{number}", "timestamp": time(number), "type": type, "content": blocks, **more}


def user(number, *content, **more):
    return message(number, "user", *content, **more)


def copy(number, *content):
    """A reply as the CLI writes it back from memory."""
    return message(number, "gemini", *content)


def reply(number, words, **more):
    return {**copy(number), "content": words, "tokens": TOKENS, "model": MODEL, **more}


def call(id, name="run"):
    return {"functionCall": {"id": id, "name": name, "args": {"of": id}}}


def response(id, output, name="run"):
    return {"functionResponse": {"id": id, "name": name, "response": {"output": output}}}


def ran(id, output, name="run", **more):
    result = {"result": [response(id, output, name)], "status": "success", "timestamp": time(9)}
    return {**call(id, name)["functionCall"], **result, "resultDisplay": "On screen", **more}


def reset(*messages):
    return {"$set": {"messages": list(messages), "lastUpdated": time(30)}}


FOUR = [header(), user(1, "Q1"), reply(2, "A1"), user(3, "Q2"), reply(4, "A2")]
THOUGHT = {"subject": "Plan", "description": "Run both.", "timestamp": time(2)}
CALLED = [
    *FOUR[:2],
    reply(2, "A1", thoughts=[THOUGHT]),
    reply(2, "A1", thoughts=[THOUGHT], toolCalls=[ran("a", "R1"), ran("b", "R2")]),
]
ANSWERS = user(3, response("a", "R1"), response("b", "R2"))
ROUND = ["Q1", "A1", "call", "call", "R1", "R2"]
SUMMARY = [user(10, "<state_snapshot>So far.</state_snapshot>"), copy(11, THANKS)]
_SHORTENED = [
    user(11, "Q1"),
    copy(12, "A1", call("a"), call("b")),
    user(13, response("a", "Masked"), response("b", "R2")),
    copy(14, "A2"),
]

SAMPLES = {
    "calls": ([*CALLED, reply(4, "A2")], [*ROUND, "A2"]),
    "results that stand twice": ([*CALLED, ANSWERS, reply(4, "A2")], [*ROUND, "A2"]),
    "one object": (
        [header(messages=[*FOUR[1:3], {**user(3), "type": "info", "content": "Cancelled."}])],
        ["Q1", "A1"],
    ),
    "a rewind": (
        [*FOUR, {"$rewindTo": "m3"}, user(5, "Q3"), reply(6, "A3")],
        ["Q1", "A1", "Q3", "A3"],
    ),
    "a request that failed": ([*FOUR[:4], reset(FOUR[1], copy(2, "A1"))], ["Q1", "A1"]),
    "a compaction": (
        [*FOUR, reset(*SUMMARY, user(12, "Q2"), copy(13, "A2")), user(14, "Q3"), reply(15, "A3")],
        ["<state_snapshot>So far.</state_snapshot>", THANKS, "Q2", "A2", "Q3", "A3"],
    ),
    "a result is masked": (
        [*CALLED, ANSWERS, reply(4, "A2"), *_SHORTENED, reset(*_SHORTENED)],
        ["Q1", "A1", "call", "call", "Masked", "R2", "A2"],
    ),
    "resumed in the same file": (
        [*FOUR[:3], header(), reset(user(0, CONTEXT)), reset(user(0, CONTEXT), *FOUR[1:3])],
        [CONTEXT, "Q1", "A1"],
    ),
}
