"""Small logs in each agent's format, and for each the messages that the agent sends next.

The default tests compare the importers with these lists, and check_contexts.py the real programs.
"""

import json

from support import gemini_cli_samples, opencode_samples

SESSION = "0199aaaa-0000-7000-8000-000000000001"
TIME = "2026-03-01T10:00:00.000Z"
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def text(words):
    return {"type": "text", "text": words}


# Claude Code


def uuid(number):
    return None if number is None else f"00000000-0000-4000-8000-{number:012}"


def row(number, parent, type, **more):
    time = f"2026-03-01T{10 + number // 60 % 10}:{number % 60:02}:00.000Z"
    link = {"uuid": uuid(number), "parentUuid": uuid(parent), "isSidechain": False}
    return {"type": type, **link, "sessionId": SESSION, "timestamp": time, **more}


def user(number, parent, content, **more):
    return row(number, parent, "user", message={"role": "user", "content": content}, **more)


def reply(number, parent, block, id=None, model="claude-sonnet-4-6", output=5, **more):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 100, "output_tokens": output}
    message = {"id": id or f"msg_{number}", "role": "assistant", "model": model, "usage": usage}
    message["content"] = [text(block) if isinstance(block, str) else block]
    return row(number, parent, "assistant", message=message, **more)


def use(id, name="Bash", **input):
    return {"type": "tool_use", "id": id, "name": name, "input": input}


def result(number, parent, id, content, **more):
    block = {"type": "tool_result", "tool_use_id": id, "content": content}
    return user(number, parent, [block], **more)


def boundary(number, above, **about):
    more = {"logicalParentUuid": uuid(above), "compactMetadata": {"trigger": "auto", **about}}
    return [
        row(number, None, "system", subtype="compact_boundary", content="Compacted", **more),
        user(number + 1, number, "Summary", isCompactSummary=True),
    ]


def listed(anchor, *kept):
    return {"preservedMessages": {"anchorUuid": uuid(anchor), "uuids": list(map(uuid, kept))}}


def segment(anchor, head, tail):
    ends = {"anchorUuid": uuid(anchor), "headUuid": uuid(head), "tailUuid": uuid(tail)}
    return {"preservedSegment": ends}


TWO = [user(1, None, "Q1"), reply(2, 1, "A1"), user(3, 2, "Q2"), reply(4, 3, "A2")]
FORKED = [*TWO, user(5, 2, "Q3"), reply(6, 5, "A3")]
PARALLEL = [
    user(1, None, "Q1"),
    reply(2, 1, "Looking", "msg_a", output=1),
    reply(3, 2, use("toolu_1"), "msg_a", output=1),
    reply(4, 3, use("toolu_2"), "msg_a", output=40),
    row(5, 3, "progress", data={"type": "hook_progress"}),
    result(6, 4, "toolu_2", "R2"),
    result(7, 3, "toolu_1", "R1"),
    reply(8, 7, "A1"),
]
ROUND = ["Looking", "call", "call", "R2", "R1"]

CLAUDE_CODE = {
    "parallel calls": (PARALLEL, ["Q1", *ROUND, "A1"]),
    "a result between the rows of a response": (
        [
            user(1, None, "Q1"),
            reply(2, 1, use("toolu_1"), "msg_a"),
            result(3, 2, "toolu_1", "R1"),
            reply(4, 3, use("toolu_2"), "msg_a"),
            result(5, 4, "toolu_2", "R2"),
            reply(6, 5, "A1"),
        ],
        ["Q1", "call", "call", "R1", "R2", "A1"],
    ),
    "notices in the chain": (
        [
            *TWO[:2],
            row(3, 2, "system", subtype="turn_duration", durationMs=1),
            row(4, 3, "progress", data={"type": "hook_progress"}),
            user(5, 4, "Q2"),
            reply(6, 5, "A2"),
        ],
        ["Q1", "A1", "Q2", "A2"],
    ),
    "the newer branch": (FORKED, ["Q1", "A1", "Q3", "A3"]),
    "the branch that is named": (
        [*FORKED, {"type": "last-prompt", "leafUuid": uuid(4), "sessionId": SESSION}],
        ["Q1", "A1", "Q2", "A2"],
    ),
    "a named leaf that was continued": (
        [*TWO, {"type": "last-prompt", "leafUuid": uuid(2), "sessionId": SESSION}],
        ["Q1", "A1", "Q2", "A2"],
    ),
    "an explicit rewind": (
        [
            *TWO,
            {"type": "last-prompt", "leafUuid": uuid(2), "explicit": True, "sessionId": SESSION},
        ],
        ["Q1", "A1"],
    ),
    "an error in place of a reply": (
        [
            *TWO[:3],
            reply(4, 3, "API Error", model="<synthetic>", isApiErrorMessage=True),
            user(5, 4, "Q3"),
            reply(6, 5, "A3"),
        ],
        ["Q1", "A1", "Q2", "Q3", "A3"],
    ),
    "a lost parent": ([*TWO[:2], user(5, 4, "Q3"), reply(6, 5, "A3")], ["Q3", "A3"]),
    "a lost parent of a moment ago": (
        [*TWO[:2], user(5, 4, "Q3", timestamp="2026-03-01T10:02:03.000Z"), reply(6, 5, "A3")],
        ["Q1", "A1", "Q3", "A3"],
    ),
    "repeated rows": ([*TWO[:2], *TWO], ["Q1", "A1", "Q2", "A2"]),
    "a compaction": (
        [*TWO, *boundary(5, 4), user(7, 6, "Q3"), reply(8, 7, "A3")],
        ["Summary", "Q3", "A3"],
    ),
    "listed rows are preserved": (
        [*TWO, *boundary(5, 4, **listed(6, 3, 4)), user(7, 6, "Q3"), reply(8, 7, "A3")],
        ["Summary", "Q2", "A2", "Q3", "A3"],
    ),
    "a preserved segment": (
        [*TWO, *boundary(5, 4, **segment(6, 3, 4)), user(7, 6, "Q3"), reply(8, 7, "A3")],
        ["Summary", "Q2", "A2", "Q3", "A3"],
    ),
    "a child of a preserved row": (
        [*TWO, *boundary(5, 4, **listed(6, 3, 4)), user(7, 4, "Q3"), reply(8, 7, "A3")],
        ["Summary", "Q2", "A2", "Q3", "A3"],
    ),
    "rows preserved ahead of the summary": (
        [*TWO, *boundary(5, 4, **listed(5, 1, 2)), user(7, 6, "Q3"), reply(8, 7, "A3")],
        ["Q1", "A1", "Summary", "Q3", "A3"],
    ),
    "an inline sub-agent": (
        [
            user(1, None, "Q1"),
            reply(2, 1, use("toolu_1", "Task", prompt="Count")),
            user(3, None, "Count", isSidechain=True),
            reply(4, 3, "Seven", model="claude-haiku-4-5", isSidechain=True),
            result(5, 2, "toolu_1", "R1"),
            reply(6, 5, "A1"),
        ],
        ["Q1", "call", "R1", "A1"],
    ),
}


# Codex


def line(type, **payload):
    return {"timestamp": TIME, "type": type, "payload": payload}


def event(kind, **more):
    return {"timestamp": TIME, "type": "event_msg", "payload": {"type": kind, **more}}


def item(payload):
    return {"timestamp": TIME, "type": "response_item", "payload": payload}


def message(role, words):
    kind = "output_text" if role == "assistant" else "input_text"
    return {"type": "message", "role": role, "content": [{"type": kind, "text": words}]}


def meta(id=SESSION, **more):
    about = {"cwd": "/", "originator": "codex_exec", "cli_version": "0.130.0"}
    return line("session_meta", id=id, timestamp=TIME, **about, **more)


def exchange(number, *between):
    return [
        event("task_started", turn_id=f"turn-{number}"),
        item(message("user", f"Q{number}")),
        event("user_message", message=f"Q{number}"),
        *between,
        event("agent_message", message=f"A{number}"),
        item(message("assistant", f"A{number}")),
        event("task_complete", turn_id=f"turn-{number}"),
    ]


def function(id, name="shell", output="R1"):
    return [
        item({"type": "function_call", "name": name, "arguments": '{"a": 1}', "call_id": id}),
        item({"type": "function_call_output", "call_id": id, "output": output}),
    ]


START = [meta(), *exchange(1, *function("call_1")), *exchange(2)]
SEALED = {"type": "compaction", "encrypted_content": "sealed"}
LOCAL = line(
    "compacted",
    message="Summary",
    replacement_history=[message("user", words) for words in ("Q1", "Q2", "Summary")],
)

CODEX = {
    "calls": (START, ["Q1", "call", "R1", "A1", "Q2", "A2"]),
    "a local compaction": (
        [*START, item(message("assistant", "Summary")), LOCAL, *exchange(3)],
        ["Q1", "Q2", "Summary", "Q3", "A3"],
    ),
    "a remote compaction": (
        [
            *START,
            line(
                "compacted",
                message="",
                replacement_history=[message("user", "Q2"), message("developer", "Fresh"), SEALED],
            ),
            event("context_compacted"),
        ],
        ["Q2", "Fresh", "sealed"],
    ),
    "a legacy compaction": (
        [*START, line("compacted", message="Summary"), *exchange(3)],
        ["Q1", "Q2", "Summary", "Q3", "A3"],
    ),
    "the message gives way to the history": (
        [*START, line("compacted", message="Unsent", replacement_history=[message("user", "Q1")])],
        ["Q1"],
    ),
    "a rollback": (
        [*START, *exchange(3), event("thread_rolled_back", num_turns=2), *exchange(4)],
        ["Q1", "call", "R1", "A1", "Q4", "A4"],
    ),
    "a rollback past the start": ([*START, event("thread_rolled_back", num_turns=9)], []),
    "a rollback after a compaction": (
        [*START, LOCAL, *exchange(3), event("thread_rolled_back", num_turns=1)],
        ["Q1", "Q2", "Summary"],
    ),
    "a rollback of the turn that compacted": (
        [*START, *exchange(3, LOCAL), event("thread_rolled_back", num_turns=1)],
        ["Q1", "call", "R1", "A1", "Q2", "A2"],
    ),
    "a message that is only an event": (
        [*START, event("agent_message", message="Shown"), *exchange(3)],
        ["Q1", "call", "R1", "A1", "Q2", "A2", "Q3", "A3"],
    ),
}


# pi


def header(**more):
    return {"type": "session", "id": SESSION, "timestamp": TIME, "cwd": "/", **more}


def entry(number, parent, type, **more):
    link = {"id": f"e{number}", "parentId": parent and f"e{parent}"}
    return {"type": type, **link, "timestamp": TIME, **more}


def said(number, parent, role, content, **more):
    blocks = [text(content)] if isinstance(content, str) else content
    value = {"role": role, "content": blocks, "timestamp": 1772359200000, **more}
    if role == "assistant":
        usage = {"input": 3, "output": 5, "cacheRead": 100, "cacheWrite": 0, "totalTokens": 108}
        usage["cost"] = {"total": 0}
        by = {"api": "anthropic-messages", "provider": "anthropic", "model": "claude-sonnet-4-5"}
        value = {**by, "usage": usage, "stopReason": "stop", **value}
    return entry(number, parent, "message", message=value)


def compaction(number, parent, kept, summary="Summary"):
    return entry(number, parent, "compaction", summary=summary, firstKeptEntryId=f"e{kept}")


def edit(number, parent, target, content):
    new = content and {"content": content}
    return entry(number, parent, "context_edit", targetId=f"e{target}", replacement=new)


def shell(number, parent, command, **more):
    ran = {"role": "bashExecution", "command": command, "output": "out", "exitCode": 2, **more}
    return entry(number, parent, "message", message=ran)


FOUR = [
    header(version=3),
    said(1, None, "user", "Q1"),
    said(2, 1, "assistant", "A1"),
    said(3, 2, "user", "Q2"),
    said(4, 3, "assistant", "A2"),
]
CALLED = [
    said(5, 4, "user", "Q3"),
    said(6, 5, "assistant", [{"type": "toolCall", "id": "c1", "name": "bash", "arguments": {}}]),
    said(7, 6, "toolResult", "R1", toolCallId="c1", toolName="bash", isError=False),
]
UNLINKED = [{k: v for k, v in each.items() if k not in ("id", "parentId")} for each in FOUR[1:]]

PI = {
    "the branch of the last entry": (
        [*FOUR, said(5, 2, "user", "Q3"), entry(6, 4, "label", targetId="e1", label="x")],
        ["Q1", "A1", "Q2", "A2"],
    ),
    "a second root": ([*FOUR, said(5, None, "user", "Q3")], ["Q3"]),
    "a lost parent": ([*FOUR, said(6, 5, "user", "Q3")], ["Q3"]),
    "an aborted reply": (
        [*FOUR[:4], said(4, 3, "assistant", "Cut", stopReason="aborted"), said(5, 4, "user", "Q3")],
        ["Q1", "A1", "Q2", "Q3"],
    ),
    "a compaction": (
        [*FOUR, compaction(5, 4, 3), said(6, 5, "user", "Q3")],
        ["Summary", "Q2", "A2", "Q3"],
    ),
    "a compaction that names itself": ([*FOUR, compaction(5, 4, 5)], ["Summary"]),
    "a compaction that names nothing": ([*FOUR, compaction(5, 4, 99)], ["Summary"]),
    "a compaction that reaches past another": (
        [*FOUR, compaction(5, 4, 4), said(6, 5, "user", "Q3"), compaction(7, 6, 3, "Again")],
        ["Again", "Q2", "A2", "Q3"],
    ),
    "version 1": (
        [
            header(),
            *UNLINKED,
            {"type": "compaction", "timestamp": TIME, "summary": "Summary"}
            | {"firstKeptEntryIndex": 3},
        ],
        ["Summary", "Q2", "A2"],
    ),
    "a branch summary": (
        [*FOUR, entry(5, 2, "branch_summary", fromId="e4", summary="Summary")],
        ["Q1", "A1", "Summary"],
    ),
    "edits": (
        [*FOUR, *CALLED, edit(8, 7, 7, "Cleared"), edit(9, 8, 2, None), edit(10, 9, 4, "New")],
        ["Q1", "Q2", "New", "Q3", "call", "Cleared"],
    ),
    "the latest edit": (
        [*FOUR, edit(5, 4, 2, "Old"), edit(6, 5, 2, None), edit(7, 6, 2, "New")],
        ["Q1", "New", "Q2", "A2"],
    ),
    "an edit that is kept": (
        [*FOUR, edit(5, 4, 4, "New"), compaction(6, 5, 3)],
        ["Summary", "Q2", "New"],
    ),
    "commands and extensions": (
        [
            *FOUR[:3],
            shell(3, 2, "ls"),
            shell(4, 3, "hidden", excludeFromContext=True),
            entry(5, 4, "custom", customType="x", data={}),
            entry(6, 5, "custom_message", customType="x", content="Added", display=False),
        ],
        ["Q1", "A1", "Ran `ls`\n```\nout\n```\n\nCommand exited with code 2", "Added"],
    ),
}

SAMPLES = {
    "claude-code": CLAUDE_CODE,
    "codex": CODEX,
    "pi": PI,
    "gemini-cli": gemini_cli_samples.SAMPLES,
    "opencode": opencode_samples.SAMPLES,
}
CASES = [(agent, name) for agent, samples in SAMPLES.items() for name in samples]


def context_of(record):
    """A record's context in the terms of the lists above, without the system prompt."""
    found = []
    for entry in (record[item.id] for item in record.context().items):
        parts = [] if entry.get("role") == "system" else entry.get("parts", [])
        if entry.get("role") == "user" and entry["author"]["kind"] == "tool":
            parts = [text("".join(part["text"] for part in parts))]
        for part in parts:
            if part["type"] == "tool_call":
                found.append("call")
            elif part["type"] == "other":
                found.append(part.get("opaque", {}).get("data"))
            elif part["type"] in ("text", "tool_result"):
                found.append("".join(each.get("text", "") for each in part.get("content", [part])))
    return found


def credited(record):
    """Each text of the context, with the kind of its author."""
    items = (record[item.id] for item in record.context().items)
    return [
        (part.get("author", item["author"])["kind"], part["text"])
        for item in items
        for part in item.get("parts", ())
        if part["type"] == "text"
    ]


def persons(record):
    return [words for kind, words in credited(record) if kind == "human"]
