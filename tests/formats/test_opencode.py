"""test_agent_contexts.py and test_agent_resuming.py have what holds for every agent."""

import json
from datetime import UTC, datetime

import pytest

import turnrec
from support import opencode_samples as log
from support.agent_samples import PNG, context_of, credited, persons
from support.originals import losses, parts

CLAUDE = {
    "kind": "model",
    "provider": "anthropic",
    "model": "claude-sonnet-4-5",
    "named_by": "request",
}
IMAGE = {"type": "file", "mime": "image/png", "url": f"data:image/png;base64,{PNG}"}


def read(*messages, **more):
    return turnrec.from_format(log.session(*messages, **more), strict=True)


def sample(name):
    return turnrec.from_format(log.SAMPLES[name][0][0], strict=True)


def replies(record):
    return [entry for entry in record if entry.get("role") == "assistant"]


def saved(path, document):
    path.write_text(json.dumps(document, indent=2))
    return path


@pytest.mark.parametrize(
    ("tokens", "output"),
    [({"total": 120}, 7), ({"total": 118}, 5), ({}, 5), ({"reasoning": 9}, 14)],
)
def test_reasoning_is_counted_once_wherever_the_version_counts_it(tokens, output):
    (reply,) = replies(read(log.FOUR[0], log.reply(2, 1, "A", tokens=log.TOKENS | tokens)))
    assert reply["author"] == CLAUDE
    assert (reply["usage"]["input"], reply["usage"]["output"]) == (113, output)


@pytest.mark.parametrize("written", [float, str])
def test_counts_that_another_program_has_rewritten_are_read(written):
    tokens = {"input": written(10), "output": written(5), "reasoning": written(2)}
    tokens["total"] = written(17)
    (reply,) = replies(read(log.FOUR[0], log.reply(2, 1, "A", tokens=tokens)))
    assert reply["usage"] == {"input": 10, "output": 7, "reasoning": 2}


def test_a_cost_is_the_messages_or_each_steps():
    steps = [log.START_STEP, log.tool("a", "R"), log.END_STEP, log.START_STEP, "A", log.END_STEP]
    record = read(log.FOUR[0], log.reply(2, 1, *steps), log.reply(3, 1, *steps[3:]))
    assert [reply["meta"]["original"]["cost"] for reply in replies(record)] == [0.125, 0.125, 0.25]


def test_a_summary_has_its_model_and_read_what_it_cut():
    record = sample("a compaction with a tail")
    (summary,) = [entry for entry in record if entry["type"] == "compaction"]
    assert summary["author"] == CLAUDE
    assert summary["usage"]["output"] == 5
    assert [record[id]["parts"][0]["text"] for id in summary["sources"]] == ["Q1", "A1"]


def test_a_compaction_that_failed_cuts_nothing():
    record = read(*log.FOUR, *log.compaction(5, "Half", error=log.FAILED))
    assert context_of(record) == ["Q1", "A1", "Q2", "A2"]
    assert replies(record)[-1]["meta"]["original"]["error"]["message"] == "It broke."


def test_a_cleared_result_is_kept_and_stays_cleared_in_a_tail():
    called = log.reply(2, 1, log.tool("a", "R1", cleared=2.5))
    record = read(log.FOUR[0], called, *log.compaction(5, "Summary", tail=1))
    assert context_of(record) == ["Summary", "Q1", "call", "[Old tool result content cleared]"]
    assert parts(record, "tool_result")[0]["content"][0]["text"] == "R1"


def test_a_result_stays_cleared_if_the_mark_is_not_a_time():
    call = log.tool("a", "R1")
    call["state"]["time"]["compacted"] = True
    record = turnrec.from_format(log.session(log.FOUR[0], log.reply(2, 1, call)))
    assert context_of(record) == ["Q1", "call", "[Old tool result content cleared]"]
    assert ["time" in entry for entry in record if "replaces" in entry] == [False]


def with_times(value, written):
    """A copy of an export in which `written` has converted every time."""
    if isinstance(value, list):
        return [with_times(each, written) for each in value]
    if not isinstance(value, dict):
        return value
    times = {name: written(each) for name, each in value.get("time", {}).items()}
    copy = {name: with_times(each, written) for name, each in value.items()}
    return copy | {"time": times} if times else copy


def iso(milliseconds):
    moment = datetime.fromtimestamp(milliseconds / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


@pytest.mark.parametrize("written", [str, iso])
def test_times_that_are_strings_give_the_same_record(written, tmp_path):
    called = log.reply(2, 1, log.tool("a", "R1", cleared=4.5))
    messages = log.FOUR[0], called, *log.FOUR[2:], *log.compaction(5, "Summary", tail=1)
    fork = log.session(*messages, id="ses_fork", time={"created": log.time(2.5)})
    saved(tmp_path / "first.json", log.session(*messages[:2]))

    def outline(document):
        record = turnrec.from_format(saved(tmp_path / "fork.json", document), strict=True)
        nodes = [entry for entry in record if "parent" in entry]
        times = [datetime.fromisoformat(e["time"]) for e in (record[0], *nodes) if "time" in e]
        return times, [(e["id"], e["parent"], e.get("replaces"), e.get("usage")) for e in nodes]

    assert outline(with_times(fork, written)) == outline(fork)


def test_an_unreadable_time_of_clearing_is_a_loss():
    call = log.tool("a", "R1")
    call["state"]["time"]["compacted"] = "last week"
    with pytest.raises(turnrec.Error, match="unreadable time"):
        read(log.FOUR[0], log.reply(2, 1, call))


def test_added_and_unsent_text():
    record = sample("text that is not sent")
    assert credited(record) == [("human", "Q1"), ("harness", "Added"), ("model", "A1")]
    assert record[1]["kind"] == "unsent"
    assert record[1]["meta"]["original"] == {"text": "Aside"}


def test_a_file_that_the_agent_read_out_is_not_sent_again():
    named = {"type": "file", "mime": "text/plain", "filename": "a", "url": "file:///project/a"}
    record = read(log.user(1, "See @a", log.text("File a", synthetic=True), named, IMAGE))
    assert [each["media_type"] for each in parts(record, "file")] == ["image/png"]


def test_a_command_that_the_person_ran_is_no_models():
    ordered = log.user(1, log.text("The following tool was executed by the user", synthetic=True))
    record = read(ordered, log.reply(2, 1, log.tool("a", "R", "bash")), log.reply(3, 1, "A"))
    command, answer = replies(record)
    assert (command["author"], answer["author"]) == ({"kind": "harness"}, CLAUDE)
    assert command["parts"][0]["author"] == {"kind": "human"}


def test_the_persons_words_in_a_result():
    refused = (
        "The user rejected permission to use this specific tool call with the following feedback:"
        " No flights."
    )
    answered = 'User has answered your questions: "How?"="Ferry, Bus", "When?"="Unanswered". Go.'
    calls = [
        log.tool("a", refused, failed=True),
        log.tool("b", answered, "question", metadata={"answers": [["Ferry", "Bus"], []]}),
        log.tool("c", refused),
        log.tool("d", answered, metadata={"answers": [["Ferry", "Bus"]]}),
    ]
    record = read(log.FOUR[0], log.reply(2, 1, *calls))
    assert persons(record) == ["Q1", "No flights.", "Ferry, Bus"]


@pytest.mark.parametrize(
    ("provider", "metadata", "api"),
    [
        ("anthropic", {"signature": "c2ln"}, "anthropic"),
        ("openai", {"itemId": "rs_1", "reasoningEncryptedContent": "c2ln"}, "openai-responses"),
        ("google", {"thoughtSignature": "c2ln"}, "gemini"),
    ],
)
def test_opaque_state_goes_back_to_its_issuer(provider, metadata, api):
    name = {"anthropic": "claude-sonnet-4-5", "openai": "gpt-5.5", "google": "gemini-3-pro"}[
        provider
    ]
    thought = {"type": "reasoning", "text": "Hm.", "metadata": {provider: metadata}}
    said = log.text("A", metadata={"openai": {"itemId": "msg_1"}} if provider == "openai" else {})
    record = read(log.FOUR[0], log.reply(2, 1, thought, said, providerID=provider, modelID=name))
    assert parts(record, "reasoning")[0]["opaque"] == {"issuer": provider, "data": "c2ln"}
    request = turnrec.to_format(record, api, next="Next", recipient=f"{provider}/{name}")
    # Anthropic's holds only behind the system prompt, which an export lacks.
    assert ("c2ln" in json.dumps(request)) == (provider != "anthropic")


def test_a_call_that_is_still_running_has_no_result():
    running = log.tool("a", "")
    running["state"] = {"status": "running", "input": {}, "time": {"start": log.START}}
    assert context_of(read(log.FOUR[0], log.reply(2, 1, running), log.reply(3, 1))) == [
        "Q1",
        "call",
    ]


def test_a_sub_agents_export_becomes_a_thread(tmp_path):
    task = log.tool("a", "Two", "task", metadata={"sessionId": "ses_child"})
    parent = saved(tmp_path / "a.json", log.session(log.FOUR[0], log.reply(2, 1, task)))
    assert list(losses(turnrec.from_format(parent))) == [
        "sub-agent whose file is not beside the log"
    ]
    child = log.session(*log.FOUR[2:], id="ses_child", parentID=log.SESSION, title="Count them")
    assert persons(turnrec.from_format(saved(tmp_path / "b.json", child))) == []
    (record,) = turnrec.each_from_format(tmp_path, strict=True)
    prompt, _ = [entry for entry in record if "thread" in entry]
    assert prompt["author"] == CLAUDE
    assert prompt["spawned_by"] == parts(record, "tool_call")[0]["call"]


def test_a_forks_tokens_are_counted_where_they_were_spent(tmp_path):
    fork = log.session(*log.FOUR, id="ses_fork", time={"created": log.time(2.5)})
    fork = saved(tmp_path / "fork.json", fork)
    assert ["usage" in reply for reply in replies(turnrec.from_format(fork))] == [True, True]
    saved(tmp_path / "first.json", log.session(*log.FOUR[:2]))
    copied, own = replies(turnrec.from_format(fork))
    assert ("usage" in copied, "usage" in own) == (False, True)
    assert copied["meta"]["original"]["copied_cost"] == 0.25


def test_an_unknown_part_is_a_loss():
    record = turnrec.from_format(log.session(log.user(1, "Q1", {"type": "novel", "text": "Hi"})))
    assert list(losses(record)) == ['part of the unknown type "novel"']


def test_the_ids_of_an_export_are_in_order_and_before_the_agents_next():
    many = [
        each for n in range(1, 40, 2) for each in (log.user(n, "Q", "R"), log.reply(n + 1, n, "A"))
    ]
    document = turnrec.to_format(read(*many), "opencode", recipient="openai/gpt-5.5")
    assert document["info"]["id"].startswith("ses_")
    infos = [message["info"] for message in document["messages"]]
    pieces = [part for message in document["messages"] for part in message["parts"]]
    for prefix, ids in {
        "msg_": [e["id"] for e in infos],
        "prt_": [e["id"] for e in pieces],
    }.items():
        assert ids == sorted(set(ids))
        assert all(id.startswith(prefix) and len(id) == 30 for id in ids)
    assert int(infos[-1]["id"][4:16], 16) < (infos[-1]["time"]["created"] + 1) * 4096 % 2**48
    assert infos[-1]["parentID"] == infos[-2]["id"]
    assert infos[-2]["model"] == {"providerID": "openai", "modelID": "gpt-5.5"}


@pytest.mark.parametrize("failed", [False, True])
def test_a_results_image_is_exported(failed):
    called = log.reply(2, 1, log.tool("a", "R", attachments=[IMAGE], failed=failed))
    back = turnrec.from_format(
        turnrec.to_format(read(log.FOUR[0], called), "opencode"), strict=True
    )
    result = parts(back, "tool_result")[0]
    assert result.get("error", False) == failed
    assert (parts(back, "file") if failed else result["content"])[-1]["data"] == PNG


@pytest.mark.parametrize("after", ["", "\n", "\r\n"])
@pytest.mark.parametrize("indent", [None, 2])
def test_the_status_that_export_prints_is_passed_over(after, indent):
    export = json.dumps(log.session(*log.FOUR), indent=indent)
    record = turnrec.from_format(f"Exporting session: ses_a{after}{export}".encode(), strict=True)
    assert context_of(record) == ["Q1", "A1", "Q2", "A2"]
