"""A row of an unknown kind may change the history, so `import`, `resume` and the hook warn."""

import json

import pytest

import turnrec
from support import agent_samples as rows
from support import gemini_cli_samples as gemini
from support import opencode_samples as opencode
from support.agent_samples import jsonl
from turnrec._sessions.hook import failures

CLAUDE_CODE = [rows.user(1, None, "Q1"), rows.reply(2, 1, "A1")]
CODEX = [rows.meta(), *rows.exchange(1)]
PI = [rows.header(), rows.said(1, None, "user", "Q1"), rows.said(2, 1, "assistant", "A1")]
GEMINI = [gemini.header(), gemini.user(1, "Q1"), gemini.reply(2, "A1")]
# None of these rows has any text, whose loss would be noticed by itself.
LOGS = [
    ("row", [*CLAUDE_CODE, {"type": "snip", "keep": 1}]),
    ("system row", [*CLAUDE_CODE, rows.row(3, 2, "system", subtype="snip", keep=1)]),
    ("system row", [*CLAUDE_CODE, {"type": "system", "subtype": "snip"}]),
    ("queue operation", [*CLAUDE_CODE, {"type": "queue-operation", "operation": "snip"}]),
    ("row", [*CODEX, rows.line("snip", keep=1)]),
    ("event", [*CODEX, rows.event("snip", keep=1)]),
    ("meaning of an item", [*CODEX, rows.item({"type": "snip", "keep": 1})]),
    ("row", [*PI, rows.entry(3, 2, "snip", keep=1)]),
    ("message", [*PI, rows.said(3, 2, "snip", [])]),
    ("row", [*GEMINI, {"$snip": 1}]),
    ("change", [*GEMINI, {"$patch": {"snip": 1}}]),
    ("change", [*GEMINI, {"$patch": {"updates": [{"id": "m2", "snip": True}]}}]),
    ("change", [*GEMINI, {"$set": {"snip": 1}}]),
    ("part", [opencode.session(opencode.user(1, "Q1", {"type": "snip"}))]),
]


@pytest.mark.parametrize(("what", "log"), LOGS)
def test_a_strict_import_refuses_it(what, log):
    with pytest.raises(turnrec.Error, match=f'lose: {what} of the unknown type "\\$?snip"'):
        turnrec.from_format(jsonl(log).encode(), strict=True)


@pytest.mark.usefixtures("home")
@pytest.mark.parametrize("log", [LOGS[n][1] for n in (1, 5, 7, 9, 13)])
def test_resume_warns_even_if_the_record_gains_nothing(run, tmp_path, log):
    (path := tmp_path / "log.jsonl").write_text(jsonl(log))
    for _ in range(2):
        result = run("resume", str(path), "--in", "pi", "--no-start")
        assert result.exit_code == 0
        [warning] = [line for line in result.stderr.splitlines() if "may differ" in line]
        assert 'snip"' in warning


@pytest.mark.usefixtures("home")
@pytest.mark.parametrize("log", [LOGS[1][1], LOGS[5][1]])
def test_the_hook_shows_it_once_and_keeps_one_warning(run, tmp_path, log):
    def hook(name, log):
        (path := tmp_path / name).write_text(jsonl(log))
        event = {"hook_event_name": "Stop", "transcript_path": str(path)}
        return run("hook", input=json.dumps(event))

    assert (hook("a.jsonl", log[:-1]).output, list(failures())) == ("", [])
    [(member, shown)] = json.loads(hook("a.jsonl", log).stdout).items()
    assert member == "systemMessage"
    assert 'unknown type "snip"' in shown
    again = hook("b.jsonl", log)
    assert again.stdout == ""
    assert 'unknown type "snip"' in again.stderr
    [kept] = failures()
    assert kept.startswith(shown)
