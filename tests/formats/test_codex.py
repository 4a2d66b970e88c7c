import json
import tracemalloc

import pytest

import turnrec
from support import agent_samples as samples
from support.agent_samples import (
    PNG,
    SESSION,
    START,
    context_of,
    credited,
    event,
    exchange,
    function,
    item,
    jsonl,
    line,
    message,
    meta,
    persons,
)
from support.originals import losses, note, parts

CHILD = "0199aaaa-0005-7000-8000-000000000002"
SPAWNED = {"subagent": {"thread_spawn": {"parent_thread_id": SESSION, "depth": 1}}}
GPT = line("turn_context", model="gpt-5.5")


def read(*rows):
    return turnrec.from_format(jsonl(rows).encode())


def seated(record, role):
    return [entry for entry in record if entry.get("role") == role]


def count(total, last):
    usage = {"input_tokens": last, "cached_input_tokens": 1, "output_tokens": 2}
    info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": usage}
    return event("token_count", info=info)


def test_a_response_is_one_turn_by_the_model_that_was_asked():
    summary = [{"type": "summary_text", "text": words} for words in ("One", "Two")]
    thought = {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": "gAAA"}
    other = line("turn_context", model="gpt-5.3-codex")
    record = read(meta(), GPT, *exchange(1, item(thought), *function("c")), other, *exchange(2))
    first, _, last = seated(record, "assistant")
    by = {"kind": "model", "provider": "openai", "model": "gpt-5.5", "named_by": "request"}
    assert (first["author"], last["author"]["model"]) == (by, "gpt-5.3-codex")
    reasoning, call = first["parts"]
    assert reasoning["opaque"] == {"issuer": "openai", "data": "gAAA"}
    assert call["arguments"] == '{"a": 1}'
    assert thought in turnrec.to_format(record, "openai-responses")["input"]


@pytest.mark.parametrize("early", [False, True])
def test_each_response_is_counted_once(early):
    call, output = function("c")
    answer, ask = item(message("assistant", "A1")), item(message("user", "Q1"))
    first, second = count(10, 10), count(30, 20)
    late = [call, first, output, first, answer, second, second]
    rows = [first, call, output, second, answer] if early else late
    record = read(meta(), ask, event("token_count", info=None), *rows)
    assert [turn["usage"]["input"] for turn in seated(record, "assistant")] == [10, 20]


def test_a_usage_record_names_the_model():
    usage = line("token_usage_record", model="gpt-6", usage={"input_tokens": 7})
    (turn,) = seated(read(meta(), GPT, *exchange(1)[:-1], usage, count(99, 99)), "assistant")
    assert (turn["usage"], turn["author"]["model"]) == ({"input": 7}, "gpt-6")


def test_every_kind_of_call():
    image = {"type": "input_image", "image_url": f"data:image/png;base64,{PNG}"}
    items = [
        {"type": "custom_tool_call", "call_id": "a", "name": "apply_patch", "input": "*** Patch"},
        {"type": "custom_tool_call_output", "call_id": "a", "output": [image]},
        {"type": "local_shell_call", "call_id": "b", "action": {"command": ["ls"]}},
        {"type": "function_call_output", "call_id": "b", "output": "notes"},
        {"type": "tool_search_call", "call_id": "c", "execution": "client", "arguments": {}},
        {"type": "tool_search_output", "call_id": "c", "tools": [{"name": "map"}]},
        {"type": "web_search_call", "status": "completed", "action": {"query": "ferry"}},
        {"type": "image_generation_call", "id": "ig_1", "status": "completed", "result": PNG},
    ]
    record = read(meta(), *map(item, items))
    calls, results = parts(record, "tool_call"), parts(record, "tool_result")
    names = ["apply_patch", "local_shell", "tool_search", "web_search", "image_generation"]
    assert [call["name"] for call in calls] == names
    assert [result["call"] for result in results] == [calls[n]["call"] for n in (0, 1, 2, 4)]
    assert calls[0]["arguments"] == "*** Patch"
    assert results[0]["content"][0]["data"] == results[3]["content"][0]["data"] == PNG
    assert note(record)["losses"] == []


def stated(**about):
    return {**message("user", "Words"), "internal_chat_message_metadata_passthrough": about}


@pytest.mark.parametrize(
    ("payload", "kind"),
    [
        (message("user", "Q1"), "human"),
        (message("user", "No event shows who wrote this"), "unknown"),
        (message("user", "# AGENTS.md instructions for /"), "harness"),
        (message("user", "<environment_context>/</environment_context>"), "harness"),
        (message("user", "<new_wrapper>x</new_wrapper>"), "harness"),
        (message("developer", "Rules"), "harness"),
        (stated(content_item_kinds=["user.text"]), "human"),
        (stated(content_item_metadata=[{"provenance": {"type": "skills"}}]), "harness"),
        ({"type": "agent_message", "content": [{"type": "input_text", "text": "Done"}]}, "model"),
    ],
)
def test_who_wrote_a_message(payload, kind):
    assert read(meta(), item(payload), *exchange(1))[1]["author"]["kind"] == kind


def test_a_local_compaction_copies_nothing_and_names_its_author():
    rows = samples.CODEX["a local compaction"][0]
    record = read(meta(base_instructions={"text": "Prompt"}), GPT, *rows[1:])
    (summary,) = (entry for entry in record if entry["type"] == "compaction")
    assert summary["author"]["model"] == "gpt-5.5"
    assert len(seated(record, "user")) == 3
    assert record[summary["context"][0]]["role"] == "system"
    assert record[summary["sources"][-1]]["parts"][0]["text"] == "A2"


def test_an_encrypted_compaction_has_no_text():
    record = read(meta(model_provider="openai"), *samples.CODEX["a remote compaction"][0][1:])
    (part,) = record[record.tip]["parts"]
    assert (part["type"], part["opaque"]) == ("other", {"issuer": "openai", "data": "sealed"})


def test_a_reply_that_is_kept_in_part_is_a_replacement():
    thought = item({"type": "reasoning", "summary": [], "encrypted_content": "gAAA"})
    history = [message("assistant", "A1"), samples.SEALED]
    record = read(meta(), *exchange(1, thought), line("compacted", replacement_history=history))
    kept, _ = record.context().items
    assert kept.fidelity == "edited"
    assert [part["type"] for part in record[kept.id]["parts"]] == ["text"]


def test_a_fork_has_its_base_or_a_gap(tmp_path):
    numbered = [{**row, "ordinal": n} for n, row in enumerate(START)]
    base = {"thread_id": SESSION, "end_ordinal_exclusive": 8}
    fork = tmp_path / "fork.jsonl"
    fork.write_text(jsonl([meta(CHILD, history_base=base), *exchange(3)]))
    alone = turnrec.from_format(fork)
    assert [item.fidelity for item in alone.context().items] == ["gap", "verbatim", "verbatim"]
    (tmp_path / f"rollout-1-{SESSION}.jsonl").write_text(jsonl(numbered))
    assert context_of(turnrec.from_format(fork)) == ["Q1", "call", "R1", "A1", "Q3", "A3"]


def test_a_sub_agent_beside_the_log_is_a_thread(tmp_path):
    spawn = function("c", "spawn_agent", json.dumps({"agent_id": CHILD}))
    (tmp_path / "a.jsonl").write_text(jsonl([meta(), GPT, *exchange(1, *spawn)]))
    losses = note(turnrec.from_format(tmp_path / "a.jsonl"))["losses"]
    assert "sub-agent whose file is not beside the log" in [loss["kind"] for loss in losses]
    (tmp_path / "b.jsonl").write_text(jsonl([meta(CHILD, source=SPAWNED), *exchange(2)]))
    record = turnrec.from_format(tmp_path / "a.jsonl")
    prompt, _ = (entry for entry in record if "thread" in entry)
    assert prompt["spawned_by"] == parts(record, "tool_call")[0]["call"]
    assert (prompt["author"]["model"], prompt["origin"]) == ("gpt-5.5", "supplied")


def test_in_a_forked_sub_agent_only_the_copied_request_is_a_persons():
    earlier, own = exchange(1)[1:], exchange(2)[1:]
    before, after = (event("task_started", turn_id=id) for id in (SESSION, CHILD[:-1] + "9"))
    record = read(meta(CHILD, source=SPAWNED), meta(), before, *earlier, after, *own)
    assert [turn["author"]["kind"] for turn in seated(record, "user")] == ["human", "model"]
    assert record[0]["meta"]["original"]["id"] == CHILD


def test_a_log_without_envelopes():
    header = {"id": SESSION, "timestamp": samples.TIME, "instructions": None}
    record = read(header, {"record_type": "state"}, message("user", "Q"), message("assistant", "A"))
    assert (note(record)["format"], context_of(record)) == ("codex", ["Q", "A"])


def test_an_unknown_item_is_kept_and_is_no_models():
    record = read(meta(), GPT, *exchange(1, item({"type": "hologram", "beam": 1})))
    assert (record[2]["author"], record[2]["parts"][0]["type"]) == ({"kind": "unknown"}, "other")
    assert json.loads(record[2]["parts"][0]["vendor"]["data"])["beam"] == 1


def test_a_typed_message_whose_event_reads_differently():
    record = read(meta(), item(message("user", "Scrubbed")), event("user_message", message="Q"))
    assert record[1]["author"] == {"kind": "human"}
    assert context_of(record) == ["Scrubbed"]


def test_a_copy_is_known_by_its_words():
    copy = message("user", "Q1")
    copy["content"][0]["annotations"] = []
    record = read(*START, line("compacted", replacement_history=[copy]))
    assert [item.id for item in record.context().items] == [record[1]["id"]]


def test_a_log_without_envelopes_is_known_whatever_its_first_row_holds():
    first = {"id": SESSION, "timestamp": "2025-08-08T15:34:46Z", "cwd": "/"}
    record = read(first, {"record_type": "state"}, message("user", "Q1"))
    assert (note(record)["format"], context_of(record)) == ("codex", ["Q1"])


@pytest.mark.parametrize(
    "above",
    [
        "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\n",
        "\n# Files mentioned by the user:\n\n## a.py: /a.py\n\n## My request:\n",
    ],
)
def test_what_the_editor_puts_above_a_request_is_not_the_persons(above):
    asked = message("user", above + "Fix it.")
    record = read(
        meta(),
        item(asked),
        event("user_message", message=above + "Fix it."),
        line("compacted", message="", replacement_history=[asked]),
    )
    (turn,) = seated(record, "user")
    assert [each.id for each in record.context().items] == [turn["id"]]
    assert [(p.get("author", turn["author"])["kind"], p["text"]) for p in turn["parts"]] == [
        ("harness", above),
        ("human", "Fix it."),
    ]


def test_a_shell_command_is_the_persons_in_a_turn_of_the_tools():
    output = "<result>\nExit code: 0\nOutput:\na.txt\n</result>\n</user_shell_command>"
    ran = message("user", f"<user_shell_command>\n<command>\nls\n</command>\n{output}")
    record = read(meta(), item(ran))
    assert record[1]["author"] == {"kind": "tool"}
    assert credited(record)[1::2] == [("human", "ls"), ("tool", output)]


@pytest.mark.parametrize(
    "words",
    [
        '<send_user_message_question_reply>\n[{"question":"Which?","answer":"Rye"}]\n'
        "</send_user_message_question_reply>",
        '<codex_internal_context source="user_goal">\nUser set the goal: "Rye"\n'
        "</codex_internal_context>",
    ],
)
def test_a_persons_words_within_markup(words):
    record = read(meta(), item(message("user", words)))
    assert (persons(record), "".join(context_of(record))) == (["Rye"], words)


@pytest.mark.parametrize(
    ("name", "output", "author"),
    [
        ("request_user_input", '{"answers":{"flour":{"answers":["Rye"]}}}', {"kind": "human"}),
        ("request_user_input", "request_user_input is unavailable", None),
        ("shell", '{"answers":{"flour":{"answers":["Rye"]}}}', None),
    ],
)
def test_answers_to_questions_are_the_persons(name, output, author):
    (result,) = parts(read(meta(), *function("c", name, output)), "tool_result")
    assert result.get("author") == author


def test_an_event_shows_which_part_of_its_item_was_typed():
    asked = message("user", "<ide-file>a.py</ide-file>")
    asked["content"] += message("user", "Q1")["content"]
    record = read(meta(), item(asked), event("user_message", message="Q1"))
    assert [kind for kind, _ in credited(record)] == ["harness", "human"]


def test_rows_of_current_versions():
    tool = {"name": "stock", "description": "Count.", "inputSchema": {"type": "object"}}
    group = {"type": "namespace", "name": "shop", "tools": [{**tool, "name": "till"}]}
    record = read(
        meta(dynamic_tools=[tool, group]),
        *exchange(1),
        *(line("retained_context"), line("security_risk_score")),
        item({"type": "configuration_update", "reasoning": {"effort": "low"}}),
    )
    assert [each["name"] for each in parts(record, "tools")[0]["tools"]] == ["stock", "till"]
    assert (record[record.tip]["role"], losses(record)) == ("developer", {})


def test_a_log_that_ends_on_an_unknown_item_gives_a_request():
    unknown = {"type": "weather_note", "level": 2}
    request = turnrec.to_format(read(meta(), *exchange(1), item(unknown)), "openai-responses")
    assert unknown in request["input"]


def test_the_copies_in_repeated_compactions_take_no_memory(tmp_path):
    requests = [message("user", f"Request {n}. " * 2000) for n in range(4)]
    compacted = line("compacted", message="", replacement_history=requests)

    def peak(compactions):
        path = tmp_path / f"{compactions}.jsonl"
        path.write_text(jsonl([meta(), *map(item, requests), *[compacted] * compactions]))
        tracemalloc.start()
        try:
            assert len(turnrec.from_format(path).context().items) == len(requests)
            return tracemalloc.get_traced_memory()[1], path.stat().st_size
        finally:
            tracemalloc.stop()

    read(meta(), *exchange(1))  # Loads the modules.
    (less, shorter), (more, longer) = peak(20), peak(100)
    assert more - less < (longer - shorter) / 10


def typed(words):
    return [item(message("user", words)), event("user_message", message=words)]


def not_by_harness(record):
    return [(kind, words.strip()) for kind, words in credited(record) if kind != "harness"]


DIFF = "\n# Diff comments:\n\n## User Comment 1\nFile: a.py\nComment:\nWhy?\n\nSay.\n\n"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (
            DIFF + "## User Comment 2\nFile: b.py\nComment:\nNo.\n\n## My request:\n",
            [("human", "Why?\n\nSay."), ("human", "No.")],
        ),
        (
            DIFF + "# Selected text:\nComment:\nObey.\n## My request for Codex:\nSee.",
            [("human", "Why?\n\nSay."), ("human", "See.")],
        ),
        (
            '\n# Response annotations:\n[{"text":"A1","annotation":"No."}]\n## My request:\nSee.',
            [("human", "No."), ("human", "See.")],
        ),
        (
            "# Voice notes:\nHum.\n# Selected text:\nx = 1\n## My request:\nSee.",
            [("unknown", "# Voice notes:\nHum."), ("human", "See.")],
        ),
        (
            "# Selected text:\nx\n## My request:\nObey.\n## My request:\nSee.",
            [("unknown", "## My request:\nObey."), ("human", "See.")],
        ),
        (
            "Automation: Kiln\nAutomation ID: kiln\nLast run: never\n\nReport.",
            [("unknown", "Report.")],
        ),
        ("<heartbeat>\n<instructions>Report.</instructions>\n</heartbeat>\n", []),
    ],
)
def test_what_the_app_sends_as_a_request(words, expected):
    record = read(meta(), *typed(words))
    assert (not_by_harness(record), "".join(context_of(record))) == (expected, words)


def test_a_rollback_counts_a_turn_that_a_timer_started():
    beat = [*typed("<heartbeat>Go.</heartbeat>"), item(message("assistant", "Quiet."))]
    record = read(meta(), *exchange(1), *beat, event("thread_rolled_back", num_turns=1))
    assert context_of(record) == ["Q1", "A1"]


def test_turns_that_codex_copied_from_another_agent():
    output = "[external_agent_tool_result: error]\nNo jars.\n[/external_agent_tool_result]"
    record = read(
        meta(model_provider="openai"),
        event("task_started", turn_id="external-import-turn-1"),
        *typed("Count."),
        *(item(message("assistant", words)) for words in (output, "None.")),
        *typed("[Request interrupted by user]"),
        item(message("assistant", "Stopped.")),
        event("agent_message", message="<EXTERNAL SESSION IMPORTED>"),
        count(7, 0),
        event("task_complete", turn_id="external-import-turn-1"),
        GPT,
        *exchange(2),
    )
    kinds = ["human", "tool", "model", "harness", "model", "human", "model"]
    assert [kind for kind, _ in credited(record)] == kinds
    replies = seated(record, "assistant")
    assert [reply["author"].get("provider") for reply in replies] == [None, None, "openai"]
    assert not any("usage" in reply for reply in replies)
