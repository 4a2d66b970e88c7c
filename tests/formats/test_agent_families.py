"""Logs that go back to others, or start others: each is found, and tokens are counted once."""

import gzip
import json

import pytest

import turnrec
from support import agent_samples as samples
from support.agent_samples import (
    SESSION,
    context_of,
    event,
    function,
    item,
    jsonl,
    message,
    meta,
    reply,
    user,
)
from support.originals import losses, turns, zipped, zstd_packed

SECOND, THIRD = (f"0199aaaa-000{n}-7000-8000-00000000000{n}" for n in (5, 7))
SPAWNED = {"subagent": {"thread_spawn": {"parent_thread_id": SESSION, "depth": 1}}}


def count(total, last):
    info = {"total_token_usage": {"output_tokens": total}}
    return event("token_count", info={**info, "last_token_usage": {"output_tokens": last}})


def exchange(name, total, last):
    said = (message("user", f"Q{name}"), message("assistant", f"A{name}"))
    return [*map(item, said), count(total, last)]


def numbered(start, *rows):
    return [{**row, "ordinal": n} for n, row in enumerate(rows, start)]


def based(id, base, end, *rows, **more):
    about = meta(id, history_base={"thread_id": base, "end_ordinal_exclusive": end}, **more)
    return numbered(end, about, *rows)


def save(folder, files):
    for name, rows in files.items():
        pack = {"gz": gzip.compress, "zst": zstd_packed}.get(name.split(".")[-1], bytes)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(pack(jsonl(rows).encode()))
    return folder


def output(*records):
    return sum(e.get("usage", {}).get("output", 0) for record in records for e in record)


BASE = numbered(0, meta(), *exchange(1, 100, 100), *exchange(2, 120, 20))
FORK = based(SECOND, SESSION, 4, count(100, 100), *exchange(3, 103, 3))
SPAWN = function("c", "spawn_agent", json.dumps({"agent_id": SECOND}))
PARENT = [meta(), *exchange(1, 100, 100), SPAWN[0], count(110, 10), SPAWN[1]]


def test_a_reverted_thread_and_a_fork_of_it(tmp_path):
    reverted, fork = f"rollout-2-{SESSION}_{SECOND}.jsonl", f"rollout-3-{THIRD}.jsonl"
    files = {
        f"rollout-1-{SESSION}.jsonl": BASE,
        reverted: based(SESSION, SESSION, 4, *exchange(3, 103, 3)),
        fork: based(THIRD, SECOND, 8, *exchange(4, 107, 4)),
    }
    save(tmp_path, files)
    assert context_of(turnrec.from_format(tmp_path / reverted)) == ["Q1", "A1", "Q3", "A3"]
    assert context_of(turnrec.from_format(tmp_path / fork))[::2] == ["Q1", "Q3", "Q4"]
    assert output(*turnrec.each_from_format(tmp_path, strict=True)) == 127


def test_a_rollout_is_not_its_own_base(tmp_path):
    name = f"rollout-{SESSION}.jsonl"
    save(tmp_path, {name: based(SESSION, SESSION, 4, *exchange(3, 3, 3))})
    record = turnrec.from_format(tmp_path / name)
    assert [each.fidelity for each in record.context().items] == ["gap", "verbatim", "verbatim"]


@pytest.mark.parametrize(
    "base", [f"01/rollout-{SESSION}.jsonl", f"01/rollout-{SESSION}.jsonl.zst", "01/renamed.jsonl"]
)
def test_a_base_is_found_anywhere_in_the_tree(tmp_path, base):
    save(tmp_path, {base: BASE, "02/fork.jsonl": FORK})
    archive = zipped({name: (tmp_path / name).read_bytes() for name in (base, "02/fork.jsonl")})
    for tree in (tmp_path, archive):
        first, fork = turnrec.each_from_format(tree, strict=True)
        assert context_of(fork) == ["Q1", "A1", "Q3", "A3"]
        assert (output(first), output(fork)) == (120, 3)
    assert turns(fork)[1]["meta"]["original"]["copied_usage"] == {"output": 100}
    assert len(losses(turnrec.from_format(tmp_path / "02/fork.jsonl"))) == 1


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_command_looks_in_all_that_it_is_given(tmp_path, run, jobs):
    save(tmp_path, {f"archived/rollout-{SESSION}.jsonl": BASE, "02/fork.jsonl": FORK})
    given = (tmp_path / "02/fork.jsonl", tmp_path / "archived")
    result = run("import", *given, "-o", tmp_path / "out", "--strict", "--json", "--jobs", jobs)
    assert [json.loads(line)["turns"] for line in result.stdout.splitlines()] == [4, 4]


def at(second, rows):
    return [{**row, "timestamp": f"2026-03-01T10:00:{second:02}.000Z"} for row in rows]


OWN = exchange(2, 105, 5)
HEAD = meta(SECOND, source=SPAWNED, forked_from_id=SESSION)
REPLAYS = {
    "turn ids": [HEAD, *PARENT[:4], event("task_started", turn_id=THIRD), *OWN],
    "times": [HEAD, *PARENT[:4], OWN[0], *at(9, OWN[1:])],
    "an ordinal": numbered(
        0, meta(SECOND, source=SPAWNED, subagent_history_start_ordinal=4), *PARENT[1:4], *OWN
    ),
}


@pytest.mark.parametrize("sign", REPLAYS)
def test_a_replayed_turn_is_never_counted_again(tmp_path, sign):
    save(tmp_path, {"01/a.jsonl": PARENT, "02/b.jsonl.gz": REPLAYS[sign]})
    (record,) = turnrec.each_from_format(tmp_path, strict=True)
    assert output(record) == 115
    thread = [(t["author"]["kind"], t["origin"]) for t in turns(record) if "thread" in t]
    assert thread == [("human", "supplied"), *[("model", "supplied")] * 2, ("model", "generated")]
    assert output(turnrec.from_format(tmp_path / "02/b.jsonl.gz")) == 5


def test_a_sub_agent_that_points_into_its_parent(tmp_path):
    child = based(SECOND, SESSION, 4, count(100, 100), *OWN[1:], source=SPAWNED)
    save(tmp_path, {"a.jsonl": numbered(0, *PARENT), "b.jsonl": child})
    assert output(turnrec.from_format(tmp_path / "a.jsonl", strict=True)) == 115


def test_a_fork_leaves_its_bases_sub_agents_to_the_base(tmp_path):
    files = {
        "a.jsonl": numbered(0, *PARENT),
        "b.jsonl": [meta(SECOND, source=SPAWNED), *OWN],
        "c.jsonl": based(THIRD, SESSION, 7, *exchange(3, 113, 3)),
    }
    records = turnrec.each_from_format(save(tmp_path, files), strict=True)
    assert list(map(output, records)) == [115, 3]


def side(number, session=SESSION):
    more = {"isSidechain": True, "agentId": "a1", "sessionId": session}
    return [user(number, None, "Count", **more), reply(number + 1, number, "Seven", **more)]


@pytest.mark.parametrize("answered", [True, False])
def test_a_claude_code_sub_agent_is_found_anywhere_in_the_tree(tmp_path, answered):
    task = [user(1, None, "Q1"), reply(2, 1, samples.use("t", "Agent", prompt="Count"))]
    task += [samples.result(3, 2, "t", "Seven", toolUseResult={"agentId": "a1"})] * answered
    files = {
        "a/s.jsonl": task,
        "b/agent-a1.jsonl": side(30, "another session"),
        "c/agent-a1.jsonl.zst": side(20),
    }
    main, _ = turnrec.each_from_format(save(tmp_path, files), strict=True)
    (prompt,) = (turn for turn in turns(main) if "spawned_by" in turn)
    assert prompt["meta"]["original"]["uuids"] == [samples.uuid(20)]


def test_a_claude_code_fork_leaves_copied_tokens_to_its_source(tmp_path):
    copied = [{**row, "forkedFrom": {"sessionId": "source"}} for row in samples.TWO[:2]]
    save(tmp_path, {"b/fork.jsonl": [*copied, *samples.TWO[2:]], "a/source.jsonl": samples.TWO[:2]})
    assert list(map(output, turnrec.each_from_format(tmp_path))) == [5, 5]
    assert output(turnrec.from_format(tmp_path / "b/fork.jsonl")) == 10


def test_a_pi_fork_leaves_copied_tokens_to_its_source(tmp_path):
    header = samples.header(parentSession="/gone/source.jsonl", timestamp="2026-03-01T10:00:05Z")
    fork = [header, *samples.FOUR[1:3], *at(9, samples.FOUR[3:])]
    save(tmp_path, {"a/source.jsonl": samples.FOUR[:3], "b/fork.jsonl": fork})
    assert list(map(output, turnrec.each_from_format(tmp_path))) == [5, 5]
    assert output(turnrec.from_format(tmp_path / "b/fork.jsonl")) == 10
