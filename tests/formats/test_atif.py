import base64
import json

import pytest

import turnrec
from support import agent_samples as samples
from support.agent_samples import PNG, context_of, jsonl
from support.originals import note, parts

MARKER = {"context_management": {"type": "compaction", "boundary": "replace"}}


def trajectory(*steps, name="agent", **more):
    agent = {"name": name, "version": "1", "model_name": "openai/gpt-4o"}
    steps = [{"step_id": number, **each} for number, each in enumerate(steps, 1)]
    return {"schema_version": "ATIF-v1.7", "agent": agent, "steps": steps, **more}


def step(source, message, *results, calls=(), **more):
    made = [{"tool_call_id": id, "function_name": "run", "arguments": {}} for id in calls]
    observed = {"observation": {"results": list(results)}} if results else {}
    return {"source": source, "message": message, "tool_calls": made or None, **observed, **more}


def refers(**reference):
    return {"subagent_trajectory_ref": [reference]}


def saved(folder, **files):
    for name, value in files.items():
        (folder / f"{name}.json").write_text(json.dumps(value))
    return turnrec.from_format(folder / "main.json")


START = [step("system", "Prompt"), step("user", "Q1"), step("agent", "A1")]


def test_authors_and_usage():
    metrics = {"prompt_tokens": 10, "cached_tokens": 4, "completion_tokens": 2, "logprobs": [-1]}
    record = turnrec.from_format(
        trajectory(
            *START,
            step("agent", "A2", model_name="gpt-4o", metrics=metrics, reasoning_content="Hm"),
            step("agent", "A3", model_name="Qwen/Qwen3-8B"),
            step("agent", "Dispatched", llm_call_count=0),
        )
    )
    gpt = {"kind": "model", "provider": "openai", "model": "gpt-4o"}
    assert [turn["author"] for turn in record[1:7]] == [
        {"kind": "harness"},
        {"kind": "unknown"},
        {**gpt, "named_by": "setting"},
        {**gpt, "named_by": "request"},
        {"kind": "model", "model": "Qwen/Qwen3-8B", "named_by": "request"},
        {"kind": "harness"},
    ]
    assert record[4]["usage"] == {"input": 10, "output": 2, "cache_read": 4}
    assert record[4]["parts"][0]["type"] == "reasoning"
    assert len(note(record)["losses"]) == 1


def test_results_pair_within_their_step():
    named, bare = {"source_call_id": "a", "content": "R"}, {"content": "R"}
    record = turnrec.from_format(
        trajectory(
            step("agent", "", named, calls="a"),
            step("agent", "", named, calls="a"),
            step("agent", "", bare, calls="b"),
            step("agent", "", bare, calls="cd"),
            step("agent", "", bare, named),
        )
    )
    calls = [part["call"] for part in parts(record, "tool_call")]
    assert [part.get("call") for part in parts(record, "tool_result")] == calls[:3] + [None] * 3


@pytest.mark.parametrize(
    "compaction",
    [
        [step("system", "Compacted", extra=MARKER), step("user", "Summary")],
        [step("system", "Compacted", {"content": "Summary"}, extra=MARKER)],
        [step("system", "Performed context summarization and handoff."), step("user", "Summary")],
    ],
)
def test_the_markers_message_is_not_the_summary(compaction):
    record = turnrec.from_format(trajectory(*START, *compaction, step("agent", "A2")))
    assert context_of(record) == ["Summary", "A2"]
    assert [turn.fate for turn in record.lineage().turns][:3] == ["verbatim", "summary", "summary"]


def test_a_continuation_copies_nothing(tmp_path):
    marker = step("system", "Compacted", extra=MARKER)
    main = trajectory(*START, marker, continued_trajectory_ref="next.json")
    assert saved(tmp_path, main=main).context().items[-1].fidelity == "gap"
    copies = [step("user", words, is_copied_context=True) for words in ("Q1", "Summary")]
    again = trajectory(*copies, step("agent", "A2"), continued_trajectory_ref="main.json")
    record = saved(tmp_path, next=again)
    assert context_of(record) == ["Q1", "Summary", "A2"]
    assert [part["text"] for part in parts(record, "text")].count("Q1") == 1


def test_terminus_keeps_its_task_and_its_helpers_questions(tmp_path):
    names = ("summary", "questions", "answers")
    helpers = {
        name: trajectory(step("user", f"Give {name}"), step("agent", name, model_name=f"{name}-1"))
        for name in names
    }
    references = {"subagent_trajectory_ref": [{"trajectory_path": f"{n}.json"} for n in names]}
    marker = step("system", "Compacted", references, extra=MARKER)
    main = trajectory(*START[1:], marker, step("user", "Answers"), name="terminus-2")
    record = saved(tmp_path, main=main, **helpers)
    assert context_of(record) == ["Q1", "Give questions", "questions", "Answers"]
    assert record[record.tip]["author"]["model"] == "summary-1"


def test_sub_agents_resolve_by_id_or_by_a_path_inside_the_folder(tmp_path):
    child = trajectory(step("user", "Count"), step("agent", "Seven"))
    (tmp_path / "outside.json").write_text(json.dumps(child))
    (tmp_path / "in").mkdir()
    references = [
        refers(trajectory_id="one"),
        refers(trajectory_path="two.json"),
        refers(trajectory_path="../outside.json"),
        refers(trajectory_path=str(tmp_path / "outside.json")),
        refers(session_id="run"),
    ]
    main = trajectory(
        step("agent", "", *references, calls="abcde"),
        subagent_trajectories=[{**child, "trajectory_id": "one", "session_id": "run"}],
    )
    record = saved(tmp_path / "in", main=main, two=child)
    roots = [entry for entry in record if "spawned_by" in entry]
    assert [root["spawned_by"] for root in roots] == [p["call"] for p in record[1]["parts"][:2]]
    assert {root["author"]["model"] for root in roots} == {"gpt-4o"}
    assert [loss["count"] for loss in note(record)["losses"]] == [3]


def test_only_media_beside_the_file_is_read(tmp_path):
    (tmp_path / "a.png").write_bytes(base64.b64decode(PNG))
    (tmp_path / ".env").write_text("SECRET")
    paths = ("a.png", ".env", "https://example.org/b.png")
    message = [{"type": "image", "source": {"media_type": "image/png", "path": p}} for p in paths]
    files = parts(saved(tmp_path, main=trajectory(step("user", message))), "file")
    assert [file.get("data") or file["uri"] for file in files] == [PNG, *paths[1:]]


@pytest.mark.parametrize(("agent", "name"), samples.CASES)
def test_an_export_reads_back_with_the_same_words(agent, name):
    rows, expected = samples.SAMPLES[agent][name]
    record = turnrec.from_format(jsonl(rows).encode())
    written = turnrec.to_format(record, "atif", next="Next")
    assert [each["step_id"] for each in written["steps"]] == list(
        range(1, len(written["steps"]) + 1)
    )
    said = "".join(context_of(turnrec.from_format(written)))
    for words in [*expected, "Next"]:
        if words not in ("sealed", "Fresh"):  # Ciphertext, and a developer's text.
            _, found, said = said.partition(words)
            assert found


@pytest.mark.parametrize(
    "name", ["listed rows are preserved", "rows preserved ahead of the summary"]
)
def test_a_history_keeps_its_compaction(name):
    rows, expected = samples.CLAUDE_CODE[name]
    record = turnrec.from_format(jsonl(rows).encode())
    back = turnrec.from_format(turnrec.to_format(record, "atif", history=True))
    assert context_of(back) == expected
    assert [(e.get("author"), e.get("usage")) for e in back] == [
        (e.get("author"), e.get("usage")) for e in record
    ]


def test_a_thread_is_embedded():
    record = turnrec.from_format(jsonl(samples.CLAUDE_CODE["an inline sub-agent"][0]).encode())
    written = turnrec.to_format(record, "atif")
    (child,) = written["subagent_trajectories"]
    (result,) = written["steps"][1]["observation"]["results"]
    assert result["subagent_trajectory_ref"] == [{"trajectory_id": child["trajectory_id"]}]
    assert [each["message"] for each in child["steps"]] == ["Count", "Seven"]


@pytest.mark.parametrize(("kind", "version"), [("image/png", "1.7"), ("audio/wav", "1.8")])
def test_the_version_is_the_lowest_that_holds_the_media(kind, version):
    block = {"type": kind[:5], "source": {"media_type": kind, "path": "https://example.org/a"}}
    written = turnrec.to_format(turnrec.from_format(trajectory(step("user", [block]))), "atif")
    assert (written["schema_version"], written["steps"][0]["message"]) == (
        f"ATIF-v{version}",
        [block],
    )


def test_a_files_data_survives_in_extra():
    image = {"type": "image", "data": PNG, "mimeType": "image/png"}
    record = turnrec.from_format([samples.header(), samples.said(1, None, "user", [image])])
    written = turnrec.to_format(record, "atif")
    assert [change.kind for change in written.changes] == ["file"]
    assert parts(turnrec.from_format(written), "file")[0]["data"] == PNG


@pytest.mark.parametrize(
    "observation",
    [
        [{"source_call_id": "c", "content": "Dry."}],
        {"results": {"source_call_id": "c", "content": "Dry."}},
        {"results": ["Dry."]},
        {"content": "Dry."},
        "Dry.",
    ],
    ids=range(5),
)
def test_a_result_is_read_without_its_wrapping(observation):
    original = trajectory(*START, step("agent", "", calls=["c"], observation=observation))
    record = turnrec.from_format(original, strict=True)
    (call,), (result,) = parts(record, "tool_call"), parts(record, "tool_result")
    assert (result["call"], result["content"]) == (call["call"], [{"type": "text", "text": "Dry."}])


def test_sub_agents_among_the_main_steps_get_their_own_threads():
    def side(source, message, id):
        return step(source, message, extra={"is_sidechain": True, "agent_id": id})

    about = {"tool_result_metadata": {"tool_use_result": {"agentId": "a"}}}
    result = {"source_call_id": "c", "extra": about | {"tool_result_is_error": True}}
    sides = side("user", "Read.", "a"), side("user", "Count.", "b"), side("agent", "Read it.", "a")
    record = turnrec.from_format(
        trajectory(*START, step("agent", "", result, calls=["c"]), *sides, step("agent", "Done."))
    )
    read, count, answer = (entry for entry in record if "thread" in entry)
    assert read["thread"] == answer["thread"] != count["thread"]
    assert (read["spawned_by"], read["author"]["model"]) == ("k1", "gpt-4o")
    assert ("spawned_by" in count, count["author"]) == (False, {"kind": "model"})
    assert len(record.context().items) == 6
    assert parts(record, "tool_result")[0]["error"] is True


@pytest.mark.parametrize(
    ("extra", "counts"),
    [
        ({"cache_write_tokens": 80, "thoughts_tokens": 5}, {"cache_write": 80, "reasoning": 5}),
        ({"cache_write_input_tokens": 80}, {"cache_write": 80}),
        ({"thoughts_tokens": 50}, {"output": 59, "reasoning": 50}),
    ],
)
def test_the_counts_in_extra(extra, counts):
    metrics = {"prompt_tokens": 100, "completion_tokens": 9, "extra": extra}
    record = turnrec.from_format(trajectory(step("agent", "A", metrics=metrics)))
    assert record[1]["usage"] == {"input": 100, "output": 9} | counts


def test_a_results_own_author_comes_back():
    answered = samples.function("c", "request_user_input", '{"answers":{"a":1}}')
    record = turnrec.from_format([samples.meta(), *answered])
    back = turnrec.from_format(turnrec.to_format(record, "atif"), strict=True)
    assert [part["author"] for part in parts(back, "tool_result")] == [{"kind": "human"}]
