"""The same blocks give the same parts through an API's importer and through an agent's."""

import pytest

from support import agent_samples as log
from support.api_samples import PDF, REQUESTS, text
from support.originals import imported, losses, parts
from support.records import vendor_data

CITED = {"type": "web_search_result_location", "url": "https://example.org", "cited_text": "Dry"}
FAILED = {"type": "web_search_tool_result_error", "error_code": "max_uses_exceeded"}
ANTHROPIC = [
    *REQUESTS["anthropic"]["messages"],
    {
        "role": "assistant",
        "content": [
            {"type": "server_tool_use", "id": "srv_9", "name": "web_search", "input": {}},
            {"type": "web_search_tool_result", "tool_use_id": "srv_9", "content": FAILED},
            text("Dry.", citations=[CITED]),
            {"type": "hologram", "depth": 3},
        ],
    },
]
NOTED = {"type": "url_citation", "url": "https://example.org", "start_index": 0, "end_index": 4}
RESPONSES = [
    *({"type": "message", **item} for item in REQUESTS["openai-responses"]["input"]),
    {
        "type": "message",
        "role": "user",
        "content": [{"type": "input_file", "filename": "a.pdf", "file_data": PDF}],
    },
    {
        "type": "message",
        "role": "assistant",
        "content": [
            {"type": "output_text", "text": "Dry.", "annotations": [NOTED]},
            {"type": "refusal", "refusal": "No more."},
            {"type": "hologram", "depth": 3},
        ],
    },
]


def claude_code(messages):
    model = {"model": "claude-sonnet-4-6"}
    return [
        log.row(n, n - 1 or None, each["role"], message=each | model)
        for n, each in enumerate(messages, 1)
    ]


def codex(items):
    return [log.meta(model_provider="openai"), *map(log.item, items)]


def blocks(record):
    """Every part, less what it says of the message around it: an agent's log has rows instead."""
    found = []
    for part in (dict(part) for entry in record for part in entry.get("parts", ())):
        data = vendor_data(part)
        data.pop("message", None)
        found.append(part | {"vendor": data, "salt": None})
    return found


@pytest.mark.parametrize(
    ("api", "request_", "agent", "rows"),
    [
        ("anthropic", {"messages": ANTHROPIC}, "claude-code", claude_code(ANTHROPIC)),
        ("openai-responses", {"input": RESPONSES}, "codex", codex(RESPONSES)),
    ],
)
def test_the_same_blocks_give_the_same_parts(api, request_, agent, rows):
    sent, logged = imported(request_, api), imported(log.jsonl(rows), agent)
    assert blocks(logged) == blocks(sent)
    assert {"text", "reasoning", "file", "tool_call", "tool_result", "other"} <= {
        part["type"] for part in blocks(logged)
    }
    assert losses(logged) == {}


def test_claude_code_keeps_citations_and_a_failed_search():
    record = imported(log.jsonl(claude_code(ANTHROPIC)))
    assert blocks(record)[-2]["vendor"] == {"citations": [CITED]}
    assert parts(record, "tool_result")[-1]["error"] is True


def test_codex_keeps_files_annotations_and_refusals():
    file, noted, refused, _ = blocks(imported(log.jsonl(codex(RESPONSES))))[-4:]
    assert (file["type"], file["name"], file["data"]) == ("file", "a.pdf", PDF)
    assert noted["vendor"] == {"annotations": [NOTED]}
    assert refused["text"] == "No more."


def test_a_cleared_result_keeps_nothing_of_its_old_content():
    about = {
        "subtype": "microcompact_boundary",
        "microcompactMetadata": {"compactedToolIds": ["a"]},
    }
    rows = [
        log.user(1, None, "Q1"),
        log.reply(2, 1, log.use("a")),
        log.result(3, 2, "a", [text("Dry.", citations=[CITED])]),
        log.row(4, 3, "system", **about),
    ]
    old, cleared = parts(imported(log.jsonl(rows)), "tool_result")
    assert "Dry" in old["vendor"]["data"]
    assert "Dry" not in str(cleared)
