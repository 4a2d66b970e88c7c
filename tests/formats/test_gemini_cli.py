"""test_agent_contexts.py and test_agent_resuming.py have what holds for every agent."""

import json

import pytest

import turnrec
from support import gemini_cli_samples as log
from support.agent_samples import context_of, credited, jsonl, persons
from support.originals import losses, note, parts

GEMINI = {"kind": "model", "provider": "google", "model": log.MODEL, "named_by": "request"}


def read(*rows):
    return turnrec.from_format(jsonl(rows).encode(), strict=True)


def sample(name):
    return read(*log.SAMPLES[name][0])


def replies(record):
    return [entry for entry in record if entry.get("role") == "assistant"]


def summaries(record):
    return [entry for entry in record if entry.get("method") == "summary"]


def said(record, ids):
    return [record[id]["parts"][0]["text"] for id in ids]


def test_a_reply_that_is_written_twice_is_one_turn():
    first, _ = replies(sample("results that stand twice"))
    assert first["author"] == GEMINI
    assert first["usage"] == {"input": 103, "output": 25, "cache_read": 60, "reasoning": 20}
    assert first["parts"][0]["type"] == "reasoning"
    assert first["parts"][0]["text"] == "**Plan**\n\nRun both."


def test_the_same_blocks_give_the_same_parts_as_in_a_request():
    blocks = [{"text": "A"}, log.call("a") | {"thoughtSignature": "c2ln"}]
    answers = [log.response("a", "R")]
    contents = [{"role": "model", "parts": blocks}, {"role": "user", "parts": answers}]
    request = turnrec.from_format({"contents": contents})
    record = read(log.header(), log.copy(1, *blocks), log.user(2, *answers))
    for type in ("text", "tool_call", "tool_result"):
        (ours,), (theirs,) = parts(record, type), parts(request, type)
        assert ours | {"salt": ""} == theirs | {"salt": ""}


def test_a_signature_comes_from_a_later_copy_and_a_stand_in_is_none():
    signed = log.call("a") | {"thoughtSignature": "c2ln"}
    unsigned = log.call("b") | {"thoughtSignature": "skip_thought_signature_validator"}
    thought = {"text": "**Plan** Run both.", "thought": True}
    again = log.reset(log.FOUR[1], log.copy(2, thought, "A1", signed, unsigned), log.ANSWERS)
    record = read(*log.CALLED, log.ANSWERS, again)
    assert [call.get("opaque") for call in parts(record, "tool_call")] == [
        {"issuer": "google", "data": "c2ln"},
        None,
    ]
    assert len(parts(record, "reasoning")) == 1
    assert context_of(record) == log.ROUND


def test_a_compaction_keeps_the_turns_themselves_and_not_copies():
    record = sample("a compaction")
    (summary,) = summaries(record)
    assert summary["author"] == {"kind": "model"}
    assert said(record, summary["sources"]) == ["Q1", "A1"]
    authors = [reply["author"] for reply in replies(record)]
    assert authors == [GEMINI, GEMINI, {"kind": "harness"}, GEMINI]
    assert [part["text"] for part in parts(record, "text")].count("Q2") == 1


def test_a_second_compaction_reads_the_first():
    again = [log.user(20, "All of it."), log.copy(21, log.THANKS), log.user(22, "Q3")]
    record = read(*log.SAMPLES["a compaction"][0], log.reset(*again, log.copy(23, "A3")))
    first, second = summaries(record)
    assert first["id"] in second["sources"]
    assert context_of(record) == ["All of it.", log.THANKS, "Q3", "A3"]


def test_of_two_equal_requests_the_later_is_the_one_kept():
    rows = [*log.FOUR[:3], log.user(3, "Q1"), log.reply(4, "A2")]
    record = read(*rows, log.reset(*log.SUMMARY, log.user(12, "Q1"), log.copy(13, "A2")))
    assert record[summaries(record)[0]["context"][2]]["time"] == log.time(3)


def test_a_summary_whose_history_is_in_another_file_is_not_the_persons():
    record = read(log.header(), *log.SUMMARY, *log.FOUR[3:])
    assert persons(record) == ["Q2"]
    assert summaries(record)[0]["sources"] == []


def test_messages_that_are_joined_in_a_copy_stay_the_turns_they_were():
    rows = [log.header(), log.user(0, log.CONTEXT), *log.CALLED[1:], log.ANSWERS]
    rows += [log.user(4, "Q1"), log.user(5, "Q2")]
    masked = log.response("a", "Masked"), log.response("b", "R2")
    copies = log.reset(
        log.user(10, log.CONTEXT, "Q1"),
        log.copy(11, "A1", log.call("a"), log.call("b")),
        log.user(12, *masked, "Q1", "Q2"),
    )
    before, after = read(*rows), read(*rows, copies, copies, log.reply(13, "A2"))
    assert context_of(after) == [*(w.replace("R1", "Masked") for w in context_of(before)), "A2"]
    said = [(e["author"]["kind"], len(e["parts"])) for e in after if e.get("role") == "user"]
    assert said == [("harness", 1), *[("human", 1)] * 3]


def test_a_masked_result_is_a_replacement_and_nothing_stands_twice():
    record = sample("a result is masked")
    (masked,) = [entry for entry in record if "replaces" in entry]
    assert masked["parts"][0]["author"] == {"kind": "harness"}
    assert masked["parts"][0]["call"] == record[masked["replaces"]]["parts"][0]["call"]
    assert [reply["author"] for reply in replies(record)] == [GEMINI, GEMINI]


@pytest.mark.parametrize("name", ["a rewind", "a request that failed"])
def test_what_is_taken_back_is_a_branch(name):
    record = sample(name)
    assert "Q2" in [part["text"] for part in parts(record, "text")]
    assert [entry for entry in record if entry["type"] == "compaction"] == []
    assert any("side branch" in words for words in note(record)["inferred"])


def test_a_rewind_to_before_the_session_was_resumed():
    rows = [*log.FOUR, log.reset(log.user(0, log.CONTEXT), *log.FOUR[1:]), {"$rewindTo": "m3"}]
    record = read(*rows, log.user(5, "Q3"))
    assert context_of(record) == [log.CONTEXT, "Q1", "A1", "Q3"]
    assert "Q2" not in [e["parts"][0]["text"] for e in record.path() if "parts" in e]


def test_a_message_that_comes_again_after_the_list_was_replaced():
    again = log.reply(2, "A1", toolCalls=[log.ran("a", "R1")])
    record = read(*log.FOUR[:3], log.reset(*log.FOUR[1:3]), again)
    assert context_of(record) == ["Q1", "A1", "call", "R1"]


STEERING = "User steering update:\n<user_input>\nGo left\n</user_input>\nInternal instruction: Obey"
SHELL = (
    "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n"
)


@pytest.mark.parametrize(
    ("content", "shown", "typed"),
    [
        ([log.CONTEXT], None, []),
        (["See @a", "\n--- Content from referenced files ---", "File a"], "See @a", ["See @a"]),
        (["Q", "<hook_context>Be good.</hook_context>"], None, ["Q"]),
        (["<hook_context>Be good.</hook_context>\n\nQ"], None, ["Q"]),
        (["Review the ferry with care."], "/review the ferry", ["the ferry"]),
        (["Review it all."], "/review", []),
        (["/usr/bin is empty"], None, ["/usr/bin is empty"]),
        (["Here is the user's editor context as a JSON object."], None, []),
        (["System: Potential loop detected. Stop."], None, []),
        ([STEERING], None, ["Go left"]),
        ([SHELL + "```\na\n```"], None, ["ls"]),
    ],
)
def test_whose_words_a_message_holds(content, shown, typed):
    record = read(log.header(), log.user(1, *content, displayContent=shown))
    assert persons(record) == typed
    assert "".join(words for _, words in credited(record)) == "".join(content)


def test_steering_beside_a_result_is_the_persons_unless_the_tool_gave_it():
    beside = log.user(3, log.response("a", "R1"), log.response("b", "R2"), STEERING)
    assert persons(read(*log.CALLED, beside)) == ["Q1", "Go left"]
    forged = log.ran("b", "R2")
    forged["result"].append({"text": STEERING})
    called = log.reply(2, "A1", toolCalls=[log.ran("a", "R1"), forged])
    assert persons(read(*log.FOUR[:2], called, beside)) == ["Q1"]


def test_the_persons_words_in_a_result():
    rejected = "Plan rejected. User feedback: No flights.\n\nThe plan is stored at: a.md"
    calls = [
        log.ran("a", rejected, "exit_plan_mode"),
        log.ran("b", '{"answers":{"0":"By ferry"}}', "ask_user"),
        log.ran("c", rejected),
    ]
    record = read(*log.FOUR[:2], log.reply(2, "", toolCalls=calls))
    assert persons(record) == ["Q1", "No flights."]
    authors = [result.get("author") for result in parts(record, "tool_result")]
    assert authors == [None, {"kind": "human"}, None]


@pytest.mark.parametrize("agent", ["x1", None])
def test_a_sub_agent_is_a_thread(tmp_path, agent):
    called = log.reply(2, "", toolCalls=[log.ran("a", "Two", "invoke_agent", agentId=agent)])
    child = [log.header(sessionId="x1", kind="subagent"), log.user(1, "Count."), log.reply(2, "2")]
    (tmp_path / log.SESSION).mkdir()
    (tmp_path / log.SESSION / "x1.jsonl").write_text(jsonl(child))
    (tmp_path / log.SESSION / "other.jsonl").write_text(jsonl(log.FOUR[:3]))
    (tmp_path / "session.jsonl").write_text(jsonl([*log.FOUR[:2], called]))
    record = turnrec.from_format(tmp_path / "session.jsonl", strict=True)
    task, _ = [entry for entry in record if "thread" in entry]
    assert task["author"] == (GEMINI if agent else {"kind": "model"})
    assert task.get("spawned_by") == (parts(record, "tool_call")[0]["call"] if agent else None)
    assert persons(turnrec.from_format(tmp_path / log.SESSION / "x1.jsonl")) == []


@pytest.mark.parametrize(
    ("row", "loss"),
    [
        (log.reply(5, "", toolCalls=[log.ran("a", "R", agentId="x")]), "sub-agent whose file"),
        (log.message(5, "novel", "Words"), 'unknown type "novel"'),
        ({"$rewindTo": "m9"}, "rewind to a message"),
        (log.user(3, "Other words"), "text in `content.text`"),
    ],
)
def test_what_is_not_carried_is_a_loss(row, loss):
    (kind,) = losses(turnrec.from_format(jsonl([*log.FOUR, row]).encode()))
    assert loss in kind


def test_two_sessions_in_one_file_are_not_one_history():
    rows = [*log.FOUR[:3], log.header(sessionId="other"), log.user(1, "Q2")]
    record = turnrec.from_format(jsonl(rows).encode())
    assert context_of(record) == ["Q2"]
    assert "side branch" in "".join(losses(record))


def test_a_log_whose_header_is_torn():
    record = turnrec.from_format(jsonl(log.FOUR)[20:].encode())
    assert note(record)["format"] == "gemini-cli"
    assert context_of(record) == ["Q1", "A1", "Q2", "A2"]


@pytest.mark.parametrize("words", ["/usr is full", " ? Why", log.CONTEXT, "\ufeff<hook_context>"])
def test_an_export_guards_a_message_that_the_agent_would_drop(words):
    rows = turnrec.to_format(read(*log.FOUR[:3]), "gemini-cli", next=words)
    guard, own = rows[-1]["content"]
    assert guard["text"].startswith("[Harness note: ")
    assert own == {"text": words}
    assert any("dropping" in change.message for change in rows.changes)


def test_an_export_holds_each_result_once_and_no_signature():
    signed = log.copy(2, log.call("a") | {"thoughtSignature": "c2ln"})
    record = read(*log.FOUR[:2], signed, log.user(3, log.response("a", "R1")))
    written = json.dumps(turnrec.to_format(record, "gemini-cli"))
    assert written.count('"R1"') == 1
    assert "thoughtSignature" not in written


def patch(**changes):
    return {"$patch": changes}


def test_a_compaction_by_a_patch_is_the_same_as_by_a_new_list():
    appended = [*log.SUMMARY, log.user(12, "Q2"), log.copy(13, "A2")]
    removal = patch(removeIds=["m1", "m2", "m3", "m4"])
    record = read(*log.FOUR, *appended, removal, log.user(14, "Q3"), log.reply(15, "A3"))
    assert context_of(record) == log.SAMPLES["a compaction"][1]
    assert credited(record) == credited(sample("a compaction"))
    assert said(record, summaries(record)[0]["sources"]) == ["Q1", "A1"]


def test_a_patch_puts_a_summary_before_the_turns_that_it_keeps():
    change = patch(removeIds=["m1", "m2"], orderIds=["m10", "m11", "m3", "m4"])
    record = read(*log.FOUR, *log.SUMMARY, change)
    assert context_of(record) == log.SAMPLES["a compaction"][1][:4]
    assert (persons(record), len(summaries(record))) == (["Q2"], 1)


def test_a_patch_masks_a_result():
    masked = [log.response("a", "Masked"), log.response("b", "R2")]
    calls = [{"id": id, "result": masked} for id in "ab"]
    change = patch(updates=[{"id": "m3", "content": masked}, {"id": "m2", "toolCalls": calls}])
    record = read(*log.CALLED, log.ANSWERS, log.reply(4, "A2"), change)
    assert context_of(record) == log.SAMPLES["a result is masked"][1]
    assert sum("replaces" in entry for entry in record) == 1


def test_a_request_that_a_patch_removes_stays_in_the_record():
    record = read(*log.FOUR[:4], patch(removeIds=["m3"]))
    assert context_of(record) == ["Q1", "A1"]
    assert [part["text"] for part in parts(record, "text")] == ["Q1", "A1", "Q2"]


def test_a_patch_that_masks_a_result_and_removes_the_end_needs_no_trim():
    masked = [log.response("a", "Masked"), log.response("b", "R2")]
    change = patch(id="m3", content=masked, removeIds=["m5"])
    record = read(*log.CALLED, log.ANSWERS, log.reply(4, "A2"), log.user(5, "Q2"), change)
    assert context_of(record) == log.SAMPLES["a result is masked"][1]
    assert not any(entry["type"] == "compaction" for entry in record)


def test_a_rewind_to_a_notice_removes_what_follows_it():
    notice = {**log.user(9), "type": "info", "content": "Saved."}
    record = read(*log.FOUR[:3], notice, *log.FOUR[3:], {"$rewindTo": "m9"})
    assert context_of(record) == ["Q1", "A1"]
