"""OpenCode's part of agent_samples.py. A session is one document."""

SESSION = "ses_sample"
MODEL = {"providerID": "anthropic", "modelID": "claude-sonnet-4-5"}
TOKENS = {"input": 3, "output": 5, "reasoning": 2, "cache": {"read": 100, "write": 10}}
START = 1772359200000


def time(number):
    return START + number * 1000


def session(*messages, id=SESSION, **more):
    info = {"id": id, "slug": "calm-otter", "projectID": "global", "directory": "/project"}
    info |= {"title": "Ferries", "version": "1.19.5", "time": {"created": START, "updated": START}}
    return {"info": info | more, "messages": list(messages)}


def message(number, parts, **info):
    ids = {"sessionID": SESSION, "messageID": f"msg_{number:03}"}
    parts = [text(each) if isinstance(each, str) else each for each in parts]
    own = {"id": ids["messageID"], "sessionID": SESSION, "time": {"created": time(number)}}
    return {
        "info": {**own, "agent": "build", **info},
        "parts": [{"id": f"prt_{number:03}{n:02}", **ids, **p} for n, p in enumerate(parts)],
    }


def user(number, *parts, **more):
    return message(number, parts, role="user", model=MODEL, **more)


def reply(number, parent, *parts, **more):
    info = {"role": "assistant", "parentID": f"msg_{parent:03}", **MODEL, "mode": "build"}
    info |= {"path": {"cwd": "/project", "root": "/"}, "cost": 0.25, "tokens": TOKENS}
    return message(number, parts, **info | {"finish": "stop"} | more)


def text(words, **more):
    return {"type": "text", "text": words, **more}


def tool(id, output, name="run", *, cleared=None, **more):
    times = {"start": START, "end": START} | ({"compacted": time(cleared)} if cleared else {})
    outcome = {"status": "completed", "output": output, "title": "Run it"}
    if more.pop("failed", False):
        outcome = {"status": "error", "error": output}
    state = {**outcome, "input": {"of": id}, "metadata": {}, "time": times, **more}
    return {"type": "tool", "callID": id, "tool": name, "state": state}


def compaction(number, summary, tail=None, **more):
    part = {"type": "compaction", "auto": True}
    part |= {"tail_start_id": f"msg_{tail:03}"} if tail else {}
    return [user(number, part), reply(number + 1, number, summary, summary=True, **more)]


START_STEP = {"type": "step-start"}
END_STEP = {"type": "step-finish", "reason": "tool-calls", "cost": 0.125, "tokens": TOKENS}
FOUR = [user(1, "Q1"), reply(2, 1, "A1"), user(3, "Q2"), reply(4, 3, "A2")]
FAILED = {"name": "UnknownError", "data": {"message": "It broke."}}
_ABORTED = {"name": "MessageAbortedError", "data": {"message": "It was stopped."}}
_CALLS = ("A1", tool("a", "R1"), tool("b", "No such file", failed=True))

_SAMPLES = {
    "calls": (
        session(FOUR[0], reply(2, 1, START_STEP, *_CALLS, END_STEP), reply(3, 1, "A2")),
        ["Q1", "A1", "call", "call", "R1", "No such file", "A2"],
    ),
    "steps in one message": (
        session(FOUR[0], reply(2, 1, START_STEP, tool("a", "R1"), END_STEP, START_STEP, "A1")),
        ["Q1", "call", "R1", "A1"],
    ),
    "a compaction": (session(*FOUR, *compaction(5, "Summary")), ["Summary"]),
    "a compaction with a tail": (
        session(*FOUR, *compaction(5, "Summary", tail=3), user(7, "Q3"), reply(8, 7, "A3")),
        ["Summary", "Q2", "A2", "Q3", "A3"],
    ),
    "a result is cleared": (
        session(FOUR[0], reply(2, 1, tool("a", "R1", cleared=2.5)), *FOUR[2:]),
        ["Q1", "call", "[Old tool result content cleared]", "Q2", "A2"],
    ),
    "failed and stopped replies": (
        session(
            FOUR[0], reply(2, 1, "A1", error=FAILED), FOUR[2], reply(4, 3, "A2", error=_ABORTED)
        ),
        ["Q1", "Q2", "A2"],
    ),
    "text that is not sent": (
        session(user(1, "Q1", text("Aside", ignored=True), text("Added", synthetic=True)), FOUR[1]),
        ["Q1", "Added", "A1"],
    ),
    "an undo": (session(*FOUR, revert={"messageID": "msg_003"}), ["Q1", "A1"]),
}
SAMPLES = {name: ([document], sent) for name, (document, sent) in _SAMPLES.items()}
