import json

import pytest

import turnrec
from support import agent_samples as samples
from support.agent_samples import (
    PNG,
    SESSION,
    TWO,
    boundary,
    context_of,
    jsonl,
    reply,
    result,
    row,
    text,
    use,
    user,
    uuid,
)
from support.originals import bookkeeping, losses, note, turns
from turnrec._import.branches import OFF_PATH

OPUS = {
    "kind": "model",
    "provider": "anthropic",
    "model": "claude-opus-4-6",
    "named_by": "response",
}
TASK = [
    user(1, None, "Q1"),
    reply(2, 1, use("toolu_1", "Agent", prompt="Count"), model="claude-opus-4-6"),
    result(3, 2, "toolu_1", "Seven", toolUseResult={"agentId": "a1"}),
]


def read(*rows):
    return turnrec.from_format(jsonl(rows).encode())


def side(agent, parent=None, prompt="Count", start=20, model="claude-haiku-4-5"):
    more = {"isSidechain": True, "agentId": agent}
    return [
        user(start, parent, prompt, **more),
        reply(start + 1, start, "Seven", model=model, **more),
    ]


def saved(folder, files):
    for name, rows in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(jsonl(rows))
    return turnrec.from_format(folder / next(iter(files)))


def test_a_split_response_is_one_turn_with_its_final_usage():
    record = read(*samples.PARALLEL)
    _, response, second, first, _ = turns(record)
    assert response["usage"] == {"input": 103, "output": 40, "cache_read": 100}
    assert response["meta"]["original"]["uuids"] == [uuid(2), uuid(3), uuid(4)]
    calls = [part["call"] for part in response["parts"][1:]]
    assert [turn["parts"][0]["call"] for turn in (first, second)] == calls
    assert bookkeeping(record) == {"row of bookkeeping that no model read": 1}


def test_the_harness_may_speak_between_parallel_results():
    rows = [*samples.PARALLEL[:6], user(9, 6, "Skill", isMeta=True), *samples.PARALLEL[6:]]
    assert context_of(read(*rows))[-4:] == ["R2", "Skill", "R1", "A1"]


def test_a_preserved_segment_keeps_its_rounds_whole():
    record = read(*samples.PARALLEL, *boundary(9, 8, **samples.segment(10, 2, 8)))
    assert context_of(record) == ["Summary", *samples.ROUND, "A1"]


def test_reasoning_and_signatures_are_exact():
    thinking = {"type": "thinking", "thinking": "", "signature": "c2ln"}
    hidden = {"type": "redacted_thinking", "data": "ZGF0YQ"}
    record = read(TWO[0], reply(2, 1, thinking, "m"), reply(3, 2, hidden, "m"))
    first, second = turns(record)[1]["parts"]
    assert (first["text"], first["opaque"]) == ("", {"issuer": "anthropic", "data": "c2ln"})
    assert "text" not in second
    assert second["opaque"]["data"] == "ZGF0YQ"


def test_another_makers_model_is_not_anthropics():
    thinking = {"type": "thinking", "thinking": "Hm", "signature": "c2ln"}
    turn = turns(read(TWO[0], reply(2, 1, thinking, model="glm-5")))[1]
    assert "provider" not in turn["author"]
    assert turn["parts"][0]["opaque"]["issuer"] == "unknown"


def test_a_synthetic_reply_is_no_models():
    turn = turns(read(TWO[0], reply(2, 1, "No response requested.", model="<synthetic>")))[1]
    assert (turn["author"], turn["origin"]) == ({"kind": "harness"}, "supplied")
    assert "usage" not in turn


def test_images_and_large_integers():
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}}
    rows = [user(1, None, [image]), reply(2, 1, use("t", n=2**63)), result(3, 2, "t", [image])]
    asked, called, answered = (turn["parts"][0] for turn in turns(read(*rows)))
    assert asked["data"] == answered["content"][0]["data"] == PNG
    assert called["arguments"] == '{"n":9223372036854775808}'


@pytest.mark.parametrize(
    ("words", "more", "kind"),
    [
        ("Fix the <command-name> parser", {}, "human"),
        ("<div>Why is this red?</div>", {}, "unknown"),
        ("Anything", {"isMeta": True}, "harness"),
        ("Anything", {"rowSource": "harness"}, "harness"),
        ("Anything", {"origin": {"kind": "task-notification"}}, "harness"),
        ("<command-name>/model</command-name>", {"rowSource": "local"}, "harness"),
        ("<local-command-stdout>Set</local-command-stdout>", {}, "harness"),
        ("<system-reminder>Mind</system-reminder>", {}, "harness"),
        ("<task-notification>Done</task-notification>", {}, "harness"),
        ("[Request interrupted by user for tool use]", {}, "harness"),
        ("Stop hook feedback:\n- lint failed", {}, "harness"),
        ("Stop hook feedback: why do I get none?", {}, "human"),
        (
            "This session is being continued from a previous conversation that ran out of context.",
            {},
            "harness",
        ),
    ],
)
def test_who_sits_in_the_user_seat(words, more, kind):
    (turn,) = turns(read(user(1, None, words, **more)))
    assert (turn["role"], turn["author"]["kind"]) == ("user", kind)
    assert [part["text"] for part in turn["parts"]] == [words]


@pytest.mark.parametrize("joined", [True, False])
def test_a_reminder_beside_a_persons_words_is_marked(joined):
    said = ["<ide_selection>x</ide_selection>", "Fix it", "\n<system-reminder>y</system-reminder>"]
    (turn,) = turns(read(user(1, None, "".join(said) if joined else list(map(text, said)))))
    assert turn["author"] == {"kind": "human"}
    assert [(part["text"], "author" in part) for part in turn["parts"]] == list(
        zip(said, (True, False, True), strict=True)
    )


def test_attachments():
    typed = {"type": "queued_command", "prompt": "Stop"}
    record = read(
        TWO[0],
        row(2, 1, "attachment", attachment={"type": "date"}, rendered=[{"content": "Today"}]),
        row(3, 2, "attachment", attachment={"type": "prompt_snapshot", "content": "Unsent"}),
        row(4, 3, "attachment", attachment=typed, rendered=[{"content": "They said: Stop."}]),
    )
    assert context_of(record) == ["Q1", "Today", "They said: ", "Stop", "."]
    assert [turn["author"]["kind"] for turn in turns(record)] == ["human", "harness", "human"]


def test_older_attachments_give_what_text_they_have():
    record = read(
        TWO[0],
        row(2, 1, "attachment", attachment={"type": "skill_listing", "content": "Skills"}),
        row(3, 2, "attachment", attachment={"type": "auto_mode"}),
    )
    assert context_of(record) == ["Q1", "Skills"]
    kept = [entry["meta"]["original"] for entry in record if entry.get("kind") == "attachment"]
    assert (kept, losses(record)) == ([{"type": "auto_mode"}], {})


def test_the_logged_system_prompt_comes_first_and_outlasts_a_compaction():
    def request(name):
        shape = {"system": [text(name)], "tools": [{"name": "Bash", "input_schema": {}}]}
        return [
            {"type": "api-request-shape", "shapeHash": name, "shape": shape},
            {"type": "api-request-blob", "hash": "h", "message": {"role": "user", "content": "Q"}},
            {"type": "api-request", "id": name, "shapeHash": name},
        ]

    record = read(
        *(TWO[0], *request("Old"), reply(2, 1, "A1", requestRef="Old")),
        *(TWO[2], *request("New"), reply(4, 3, "A2", requestRef="New")),
        *boundary(5, 4),
    )
    prompt, summary = (record[item.id] for item in record.context().items)
    assert (record[1]["parts"][0]["text"], prompt["parts"][0]["text"]) == ("Old", "New")
    assert prompt["parts"][1]["tools"] == [{"name": "Bash", "schema": "{}"}]
    assert summary["method"] == "summary"
    assert losses(record) == {}


def test_lineage_shows_what_went_into_the_summary():
    record = read(*TWO, *boundary(5, 4, **samples.listed(6, 4)))
    assert [turn.fate for turn in record.lineage().turns] == ["summary"] * 3 + ["verbatim"]
    summary = record[record.tip]
    assert (summary["author"], summary["inferred"]) == ({"kind": "model"}, True)


def test_a_boundary_whose_earlier_tip_was_never_written():
    record = read(*TWO, *boundary(5, 77))
    assert [turn.fate for turn in record.lineage().turns] == ["summary"] * 4


@pytest.mark.parametrize(
    ("rows", "fidelities"),
    [
        (boundary(5, 4), ["summary"]),
        (boundary(5, 4)[1:], ["summary"]),
        ([*TWO, boundary(5, 4)[0]], ["gap"]),
    ],
)
def test_half_a_compaction_has_a_gap(rows, fidelities):
    record = read(*rows)
    assert [item.fidelity for item in record.context().items] == fidelities
    assert sum(entry.get("method") == "gap" for entry in record) == 1


def test_output_that_the_harness_took_out_is_a_replacement():
    cleared = {"subtype": "microcompact_boundary"}
    cleared["microcompactMetadata"] = {"compactedToolIds": ["toolu_1"]}
    preview = {"toolUseId": "toolu_2", "replacement": "Preview"}
    record = read(
        *samples.PARALLEL,
        row(9, 8, "system", **cleared),
        {"type": "content-replacement", "replacements": [preview]},
    )
    assert context_of(record)[-3:] == ["Preview", "", "A1"]
    assert [turn.fate for turn in record.lineage().turns].count("edited") == 2


def test_titles_and_unknown_rows():
    other = {"type": "summary", "summary": "Another session", "leafUuid": uuid(77)}
    own = {"type": "summary", "summary": "Ferries", "leafUuid": uuid(2)}
    record = read(own, other, *TWO[:2], row(3, 2, "hologram"), user(4, 3, "Q2"))
    assert record[0]["meta"]["title"] == "Ferries"
    assert context_of(record) == ["Q1", "A1", "Q2"]
    assert losses(record) == {'row of the unknown type "hologram"': 1}


@pytest.mark.parametrize(
    "place",
    [None, "agent-a1.jsonl", "s/subagents/agent-a1.jsonl", f"{SESSION}/subagents/agent-a1.jsonl"],
)
def test_a_sub_agent_in_each_layout(tmp_path, place):
    files = {"s.jsonl": TASK, place: side("a1")} if place else {"s.jsonl": TASK + side(None)}
    record = saved(tmp_path, files)
    prompt, answer = (turn for turn in turns(record) if "thread" in turn)
    assert prompt["spawned_by"] == turns(record)[1]["parts"][0]["call"]
    assert (prompt["author"], prompt["origin"]) == (OPUS, "supplied")
    assert answer["author"]["model"] == "claude-haiku-4-5"
    assert context_of(record) == ["Q1", "call", "Seven"]
    assert not place or not any("sub-agent" in kind for kind in losses(record))


def test_a_sub_agent_that_is_still_at_work_is_found_by_its_sidecar(tmp_path):
    files = {"s.jsonl": TASK[:2], "s/subagents/agent-a1.jsonl": side("a1", prompt="Reworded")}
    record = saved(
        tmp_path, {**files, "s/subagents/agent-a1.meta.json": [{"toolUseId": "toolu_1"}]}
    )
    assert turns(record)[2]["spawned_by"] == turns(record)[1]["parts"][0]["call"]


def test_an_agents_id_leads_nowhere_outside_the_folder(tmp_path):
    (tmp_path / "secret.jsonl").write_text(jsonl(side("a1")))
    (tmp_path / "in/agent-").mkdir(parents=True)
    escape = result(3, 2, "toolu_1", "Seven", toolUseResult={"agentId": "/../../secret"})
    record = saved(tmp_path / "in", {"s.jsonl": [*TASK[:2], escape]})
    assert len(turns(record)) == 3
    assert losses(record)["sub-agent whose file is not beside the log"] == 1


def test_a_sub_agents_file_alone_is_a_conversation():
    record = read(*side("a1"))
    assert context_of(record) == ["Count", "Seven"]
    assert turns(record)[0]["author"] == {"kind": "model"}


@pytest.mark.parametrize("folder", ["", "s/subagents/"])
def test_the_summarisers_file_names_the_summarys_author(tmp_path, folder):
    call = side("acompact-1", parent=4, prompt="Summarise", model="claude-opus-4-6")
    files = {"s.jsonl": [*TWO, *boundary(5, 4)], f"{folder}agent-acompact-1.jsonl": call}
    record = saved(tmp_path, files)
    assert record[record.tip]["author"] == OPUS
    prompt = turns(record)[4]
    assert (prompt["author"], prompt["parent"]) == ({"kind": "harness"}, turns(record)[3]["id"])


def test_the_long_real_log(corpus, run):
    path = corpus / "claude-code/long-manual-compact.jsonl"
    record = turnrec.from_format(path)
    (summary,) = (entry for entry in record if entry["type"] == "compaction")
    assert summary["author"] == OPUS
    assert sum(p["type"] == "tool_call" for turn in turns(record) for p in turn["parts"]) == 242
    main = [turn["id"] for turn in turns(record) if "thread" not in turn]
    assert [turn.id for turn in record.lineage().turns] == main  # No fork was taken for a branch.
    fates = json.loads(run("lineage", path, "--json").stdout)["turns"]
    read_by = [turn["id"] for turn in fates if turn.get("read_by") == summary["id"]]
    assert read_by == main[: main.index(summary["parent"]) + 1]


def test_a_stale_leaf_does_not_undo_a_compaction():
    record = read(*TWO, *boundary(5, 4), {"type": "last-prompt", "leafUuid": uuid(2)})
    assert context_of(record) == ["Summary"]


@pytest.mark.parametrize(("between", "responses"), [({"isMeta": True}, 1), ({}, 2)])
def test_only_a_person_parts_the_rows_of_one_id(between, responses):
    record = read(
        *(TWO[0], reply(2, 1, use("a"), "m"), result(3, 2, "a", "R1")),
        *(user(4, 3, "Between", **between), reply(5, 4, use("b"), "m"), result(6, 5, "b", "R2")),
    )
    assert sum("usage" in turn for turn in turns(record)) == responses
    assert sorted(context_of(record)) == ["Between", "Q1", "R1", "R2", "call", "call"]


def off_path(record):
    on_path = {turn.id for turn in record.lineage().turns}
    return len([turn for turn in turns(record) if turn["id"] not in on_path])


def test_a_second_compaction_that_names_a_stale_parent():
    stale = row(9, 2, "system", subtype="stop_hook_summary")
    between = [user(7, 6, "Q3"), reply(8, 7, "A3")]
    record = read(*TWO, *boundary(5, 4), *between, *TWO[:2], stale, *boundary(10, 9))
    assert [turn.summaries for turn in record.lineage().turns] == [2, 2, 2, 2, 1, 1]
    assert losses(record) == {}


def test_a_shell_command_that_hangs_on_the_first_row():
    opening = [user(1, None, "Caveat", isMeta=True), user(2, 1, "Q1"), reply(3, 2, "A1")]
    record = read(*opening, user(4, 1, "<bash-input>ls</bash-input>"))
    assert context_of(record) == ["Caveat", "Q1", "A1", "<bash-input>ls</bash-input>"]


@pytest.mark.parametrize(
    ("last", "count"),
    [
        (user(5, None, "Another session", sessionId="other"), 4),
        (user(5, 2, "<bash-input>ls</bash-input>"), 2),
        (user(5, 2, "<task-notification>Done</task-notification>"), 2),
        (user(5, 1, "It hangs on a prompt"), 3),
    ],
)
def test_history_that_falls_off_the_path_is_reported(last, count):
    record = read(*TWO, last)
    assert off_path(record) == count
    assert losses(record) == {OFF_PATH: count}


def test_a_prompt_that_was_asked_anew_is_noted_and_is_no_loss():
    record = read(*samples.FORKED)
    assert losses(record) == {}
    assert note(record)["inferred"] == ["a side branch for 2 turns that the session went back over"]


def test_lost_parents_take_linear_room():
    def size(count):
        rows = (user(n, n + 5000, "Q", timestamp=samples.TIME) for n in range(count))
        record = read(*rows)
        assert context_of(record) == ["Q"] * count
        return sum(len(entry.get("context", ())) for entry in record), losses(record)

    (few, _), (many, lost) = size(20), size(200)
    assert few == many
    assert list(lost.values()) == [191]


def test_costs_and_an_advisors_tokens_are_kept():
    answer = reply(2, 1, "A1", costUSD=0.5)
    steps = [{"type": "message"}, {"type": "advisor_message", "model": "m", "output_tokens": 700}]
    answer["message"]["usage"]["iterations"] = steps
    totals = ({"type": "cost-state", "totalCostUSD": cost} for cost in (0.5, 0.75))
    record = read(TWO[0], answer, *totals)
    kept = record[2]["meta"]["original"]
    assert (record[2]["usage"]["output"], kept["iterations"], kept["cost_usd"]) == (5, steps, 0.5)
    assert record[0]["meta"]["original"]["cost"] == {"totalCostUSD": 0.75}


def test_a_response_that_a_sub_agent_repeats_is_counted_once(tmp_path):
    copy = reply(22, 21, "Again", "msg_2", isSidechain=True, agentId="a1")
    record = saved(tmp_path, {"s.jsonl": TASK, "agent-a1.jsonl": [*side("a1"), copy]})
    assert ["usage" in turn for turn in turns(record) if turn["role"] == "assistant"] == [1, 1, 0]


def test_the_id_of_auto_modes_request_is_no_loss():
    assert losses(read(TWO[0], TWO[1] | {"serverClassifierRequest": uuid(99)})) == {}


def test_rows_that_only_say_where_a_session_is():
    moved = {"type": "relocated", "relocatedCwd": "/shop"}
    started = {"type": "call-started", "toolUseId": "t", "name": "Bash", "input": {"a": "b c"}}
    assert losses(read(*TWO, moved, started, {"type": "derived-from", "sessions": []})) == {}


def test_a_fallback_whose_first_rows_name_the_first_model():
    fallback = {"type": "fallback", "from": {"model": "claude-a"}, "to": {"model": "claude-b"}}
    rows = zip(("So", fallback, " rye."), ("claude-a", "claude-b", "claude-b"), strict=True)
    record = read(TWO[0], *(reply(n + 2, n + 1, b, "m", name) for n, (b, name) in enumerate(rows)))
    names = [part.get("author", record[2]["author"])["model"] for part in record[2]["parts"]]
    assert names == ["claude-a", "claude-b", "claude-b"]
