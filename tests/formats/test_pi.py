import json

import pytest

import turnrec
from support import agent_samples as samples
from support.agent_samples import FOUR, compaction, entry, jsonl, said
from support.originals import imported, note, parts


def read(*rows):
    return imported(jsonl(rows))


def sample(name):
    return read(*samples.PI[name][0])


def test_the_reply_names_its_model_and_counts_cached_input():
    selected = entry(5, 4, "model_change", provider="openai", modelId="virtual")
    record = read(*FOUR, selected, said(6, 5, "assistant", "A3", responseModel="claude-dated"))
    asked, served = record[4], record[5]
    assert (asked["author"]["model"], asked["author"]["named_by"]) == (
        "claude-sonnet-4-5",
        "request",
    )
    assert (served["author"]["model"], served["author"]["named_by"]) == ("claude-dated", "response")
    assert asked["usage"] == {"input": 103, "output": 5, "cache_read": 100, "cache_write": 0}


def test_openai_state_goes_back_to_openai():
    item = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "gAAA"}
    blocks = [
        {"type": "thinking", "thinking": "", "thinkingSignature": json.dumps(item)},
        {"type": "toolCall", "id": "call_1|fc_1", "name": "bash", "arguments": {}},
    ]
    record = read(
        *FOUR[:2],
        said(2, 1, "assistant", blocks, api="openai-codex-responses", provider="openai-codex"),
        said(3, 2, "toolResult", "R1", toolCallId="call_1|fc_1"),
    )
    _, reasoning, call, output = turnrec.to_format(record, "openai-responses")["input"]
    assert reasoning == item
    assert (call["id"], call["call_id"], output["call_id"]) == ("fc_1", "call_1", "call_1")


@pytest.mark.parametrize(
    ("api", "provider", "block", "opaque"),
    [
        ("anthropic-messages", "anthropic", {"thinkingSignature": "c2ln"}, "c2ln"),
        ("anthropic-messages", "anthropic", {"thinkingSignature": "c2", "redacted": True}, "c2"),
        ("openai-completions", "ollama", {"thinkingSignature": "reasoning"}, None),
        ("google-generative-ai", "google", {"type": "toolCall", "thoughtSignature": "c2"}, "c2"),
    ],
)
def test_signatures(api, provider, block, opaque):
    block = {"type": "thinking", "thinking": "Hm", **block}
    (part,) = read(*FOUR[:2], said(2, 1, "assistant", [block], api=api, provider=provider))[2][
        "parts"
    ]
    assert part.get("opaque") == (opaque and {"issuer": provider, "data": opaque})


def test_an_aborted_reply_is_a_sibling_that_nothing_follows():
    aborted, request = sample("an aborted reply")[4:6]
    assert (aborted["stop"], aborted["parent"]) == ("aborted", request["parent"])


def test_a_summary_is_made_from_what_was_cut():
    record = sample("a compaction")
    assert record[5]["sources"] == [record[1]["id"], record[2]["id"]]
    branch = sample("a branch summary")
    assert branch[5]["sources"] == [branch[3]["id"], branch[4]["id"]]


def test_a_command_is_the_persons_and_its_output_is_not():
    ran, _, added = sample("commands and extensions")[3:6]
    assert (ran["author"]["kind"], ran["parts"][0]["author"]["kind"]) == ("tool", "human")
    assert added["author"] == {"kind": "harness"}


def test_edited_content_is_not_the_first_authors():
    record = sample("an edit that is kept")
    edited = record[record.context().items[-1].id]
    assert (edited["author"]["kind"], edited["parts"][0]["author"]["kind"]) == ("model", "harness")


def test_system_messages_patch_one_prompt():
    tools = [{"name": name, "parameters": {}} for name in ("read", "write")]
    rows = [
        *FOUR,
        said(5, 4, "system", [], sections={"a": "A", "b": "B"}, toolsAdded=tools),
        said(6, 5, "system", "More", sections={"a": None, "c": "C"}, toolsRemoved=tools[1:]),
    ]

    def prompt(record):
        first = record[record.context().items[0].id]
        return [part.get("text") or [t["name"] for t in part["tools"]] for part in first["parts"]]

    assert prompt(read(*rows)) == ["More", "B", "C", ["read"]]
    checkpoint = {**compaction(7, 6, 3), "systemMessage": {"role": "system", "content": "Whole"}}
    assert prompt(read(*rows, checkpoint)) == ["Whole"]


def test_the_name_an_image_and_an_unknown_entry():
    image = {"type": "image", "data": samples.PNG, "mimeType": "image/png"}
    named = entry(5, 4, "session_info", name="Ferries")
    record = read(*FOUR, named, entry(6, 5, "hologram"), said(7, 6, "user", [image]))
    assert record[0]["meta"]["title"] == "Ferries"
    assert parts(record, "file")[0]["data"] == samples.PNG
    assert len(record.context().items) == 5
    assert [loss["kind"] for loss in note(record)["losses"]] == [
        'row of the unknown type "hologram"'
    ]


def test_stated_costs_are_kept():
    usage = {"input": 3, "output": 5, "cost": {"input": 0.25, "total": 0.25}}
    record = read(
        *FOUR,
        said(5, 4, "assistant", "A3", usage=usage),
        {**compaction(6, 5, 3), "usage": usage},
        entry(7, 6, "usage", kind="cache_warm", usage=usage),
    )
    free, priced, summary, spent = (record[n]["meta"]["original"] for n in range(4, 8))
    assert "cost" not in free
    assert priced["cost"] == summary["cost"] == spent["usage"]["cost"] == usage["cost"]


@pytest.mark.parametrize(
    "added", ['<skill name="a" location="/a">\nDo.\n</skill>\n\n', '<file name="/a">\nx\n</file>\n']
)
def test_what_pi_puts_ahead_of_a_request_is_not_the_persons(added):
    record = read(FOUR[0], said(1, None, "user", added + "Q1"))
    assert samples.credited(record) == [("harness", added), ("human", "Q1")]


def test_turns_off_the_path_are_reported():
    assert [loss["count"] for loss in note(sample("a second root"))["losses"]] == [4]
    left = note(sample("the branch of the last entry"))
    assert (left["losses"], "1 turn" in left["inferred"][0]) == ([], True)
    assert "inferred" not in note(sample("an aborted reply"))
