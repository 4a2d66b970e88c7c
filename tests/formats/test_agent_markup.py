"""In every agent's log, markup that turnrec does not know is credited to nobody."""

import pytest

import turnrec
from support import agent_samples as samples
from support import gemini_cli_samples, opencode_samples
from support.agent_samples import credited, jsonl
from support.originals import turns

LOGS = {
    "claude-code": lambda words: [samples.user(1, None, words)],
    "codex": lambda words: [
        samples.meta(),
        samples.item(samples.message("user", words)),
        samples.event("user_message", message=words),
    ],
    "pi": lambda words: [samples.header(), samples.said(1, None, "user", words)],
    "gemini-cli": lambda words: [gemini_cli_samples.header(), gemini_cli_samples.user(1, words)],
    "opencode": lambda words: [opencode_samples.session(opencode_samples.user(1, words))],
}
BLOCK = '<weather unit="C">\n<now>12</now>\n</weather>'


@pytest.mark.parametrize("agent", LOGS)
@pytest.mark.parametrize(
    "pieces",
    [
        [("unknown", BLOCK)],
        [("unknown", f"{BLOCK}\n{BLOCK}\n\n"), ("human", "Dig.")],
        [("human", "Dig."), ("unknown", f"\n{BLOCK}\n<tide>low</tide>\n")],
        [("unknown", "Trigger: dawn\nRun ID: 7\n\n"), ("human", "Dig.")],
        [("human", f"Why is\n{BLOCK}\nnot <b>bold</b>")],
        [("human", "Goal: dig.\n\nThen sow.")],
        [("human", "<weather> is never closed")],
    ],
)
def test_unknown_markup_around_a_request(agent, pieces):
    words = "".join(text for _, text in pieces)
    record = turnrec.from_format(jsonl(LOGS[agent](words)).encode(), strict=True)
    assert credited(record) == pieces
    typed = any(kind == "human" for kind, _ in pieces)
    assert turns(record)[0]["author"]["kind"] == ("human" if typed else "unknown")
