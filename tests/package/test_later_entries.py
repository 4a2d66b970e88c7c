"""A later version's entry may have members that look like a turn's. No command takes it for one."""

import json

import pytest

import turnrec

PARTS = [{"type": "text", "text": "Unread sk-1."}]
LATER = [
    {"type": "vote", "parts": PARTS},
    {"type": "vote", "parts": PARTS, "method": "summary", "sources": ["x"], "replaces": "x"},
    {"type": "note", "kind": "k", "parts": PARTS, "role": "user"},
]
CHAT = [{"role": "user", "content": "Use sk-1."}, {"role": "assistant", "content": "I will."}]
OUT = ("-o", "out.turnrec.jsonl")
COMMANDS = [
    ("audit", "--json"),
    ("context",),
    ("lineage",),
    ("show",),
    ("show", "--html", "page.html"),
    ("search", "sk-1", "--everything"),
    ("redact", "--match", "sk-1", "--keep-rest", *OUT),
    ("redact", "--entry", "later", *OUT),
    ("recover", *OUT),
    ("handoff", "--to", "openai/gpt-5.2", "--window", "900", "--redact-history", *OUT),
    *(("export", "--format", each) for each in ("anthropic", "markdown", "atif", "codex")),
]


@pytest.fixture(params=LATER, ids=lambda entry: "-".join(entry))
def path(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header, asked, reply = turnrec.from_format(CHAT, "openai-chat")[:3]
    plain = [
        {"type": "header", "turnrec": "1.1", "id": header["id"]},
        {**request.param, "id": "later"},
        *(
            {**e, "parts": [{"type": "text", "text": e["parts"][0]["text"]}]}
            for e in (asked, reply)
        ),
    ]
    entries = ({k: v for k, v in entry.items() if k not in ("digest", "meta")} for entry in plain)
    turnrec.write(turnrec.seal(turnrec.Record(entries)), "in.turnrec.jsonl")
    return "in.turnrec.jsonl"


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_a_command_works(run, path, command):
    result = run(command[0], path, *command[1:])
    assert result.exit_code == 0, result.output
    assert command[0] == "show" or "Unread" not in result.stdout


def test_the_record_is_continued(run, path, tmp_path):
    (tmp_path / "next.json").write_text(json.dumps([*CHAT, {"role": "user", "content": "Go."}]))
    assert run("import", "next.json", "--onto", path).exit_code == 0
    said = [turn["parts"][0]["text"] for turn in turnrec.read(path).path()]
    assert said == ["Use sk-1.", "I will.", "Go."]
