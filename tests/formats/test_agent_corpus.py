"""Real files, read here by other means than the importers'."""

import json

import pytest

import turnrec

# The members that hold what somebody said, or opaque state, and the rows that have them.
WORDS = {
    *("text", "thinking", "content", "output", "message", "summary", "command", "input", "data"),
    *("arguments", "reasoning_content", "signature", "encrypted_content"),
}
ROWS = {
    "claude-code": lambda row: row["message"] if row["type"] in ("user", "assistant") else None,
    "codex": lambda row: (
        row["payload"]
        if row["type"] in ("response_item", "compacted")
        or row["payload"].get("type") in ("user_message", "agent_message")
        else None
    ),
    "pi": lambda row: row.get("message", row),
    "atif": lambda document: document["steps"],
}


def strings(value, names=None, name=None):
    if isinstance(value, str) and (names is None or name in names):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from strings(each, names, name)
    elif isinstance(value, dict):
        for key, each in value.items():
            # Everything inside a call's arguments counts.
            if names is None or key not in ("details", "extra"):
                yield from strings(each, None if name in ("input", "arguments") else names, key)


def values(path):
    if path.suffix == ".json":
        return [json.loads(path.read_bytes())]
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line]


@pytest.mark.parametrize("format", ROWS)
def test_no_message_text_is_missing(corpus, format):
    checked = 0
    for path in sorted((corpus / format).iterdir()):
        record = turnrec.from_format(path)
        held = set(strings(list(record)))
        for part in (part for entry in record for part in entry.get("parts", ())):
            if part.get("arguments", "").startswith("{"):
                held.update(strings(json.loads(part["arguments"])))
        joined = "".join(strings([e.get("parts") for e in record], {"text"}))
        for words in strings([ROWS[format](row) for row in values(path)], WORDS):
            checked += 1
            assert words in held or words in joined, (path.name, words[:80])
    assert checked > 20


@pytest.mark.parametrize("name", ["v1-two-compactions", "v1-long"])
def test_the_context_of_a_real_pi_log(corpus, name):
    rows = values(corpus / f"pi/{name}.jsonl")
    cuts = [row for row in rows if row["type"] == "compaction"]
    kept = rows[cuts[-1]["firstKeptEntryIndex"] :] if cuts else rows
    sent = [
        row["timestamp"]
        for row in cuts[-1:] + [row for row in kept if row["type"] == "message"]
        if row.get("message", {}).get("stopReason") not in ("aborted", "error")
    ]
    record = turnrec.from_format(corpus / f"pi/{name}.jsonl")
    assert [record[item.id]["time"] for item in record.context().items] == sent


def test_a_real_codex_logs_usage_adds_up_to_its_own_total(corpus):
    path = corpus / "codex/tools-and-patches.jsonl"
    *_, last = (row["payload"]["info"] for row in values(path) if row["payload"].get("info"))
    counted = [entry["usage"] for entry in turnrec.from_format(path) if "usage" in entry]
    for name in ("input", "output"):
        assert sum(usage[name] for usage in counted) == last["total_token_usage"][f"{name}_tokens"]
