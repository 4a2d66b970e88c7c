"""In every agent's log, markup that turnrec does not know is credited to nobody."""

import re

import pytest

import turnrec
from support import agent_samples as samples
from support import gemini_cli_samples, opencode_samples
from support.agent_samples import credited, jsonl
from support.originals import turns
from turnrec._import import agents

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
        [("unknown", '<tide n="1"/>\n'), ("human", "Dig."), ("unknown", "\n<!-- by a plug-in -->")],
        [("unknown", "[NOTICE: TASKS ARE OPEN]\nGo on with them.")],
        [("human", "[Image #1]\nDig here.")],
        [("human", "[Urgent] Dig.")],
    ],
)
def test_unknown_markup_around_a_request(agent, pieces):
    words = "".join(text for _, text in pieces)
    record = turnrec.from_format(jsonl(LOGS[agent](words)).encode(), strict=True)
    assert credited(record) == pieces
    typed = any(kind == "human" for kind, _ in pieces)
    assert turns(record)[0]["author"]["kind"] == ("human" if typed else "unknown")


HINT = "User hints:\n<user_input>\n", "- Dig.\n- Sow.", "\n</user_input>\n\nInternal instruction: x"
OUTPUT = "Background execution update:\n<background_output>\nok\n</background_output>\n\nA"


@pytest.mark.parametrize(
    ("agent", "pieces"),
    [
        ("codex", [("harness", "PLEASE IMPLEMENT THIS PLAN:\n"), ("unknown", "# Dig")]),
        ("codex", [("harness", "<skill>\nSpade\n</skill>\n\n"), ("unknown", "Dig.")]),
        ("gemini-cli", [("unknown", "Please continue.")]),
        ("gemini-cli", [("harness", "User has manually exited Plan Mode. Switching to Default.")]),
        ("gemini-cli", [("harness", "- **Workspace Directories:**\n  - /garden")]),
        ("gemini-cli", [("harness", OUTPUT)]),
        ("gemini-cli", list(zip(("harness", "human", "harness"), HINT, strict=True))),
        ("pi", [("human", "Dig."), ("harness", "\n\n[Image converted from image/bmp to png.]")]),
    ],
)
def test_an_agents_own_wording(agent, pieces):
    log = LOGS[agent]("".join(text for _, text in pieces))
    assert credited(turnrec.from_format(jsonl(log).encode(), strict=True)) == pieces


@pytest.mark.parametrize(
    ("typed", "kind"), [("Dig.", "unknown"), ("Run the tests in @./bed.", "human")]
)
def test_gemini_cli_sends_other_text_than_was_typed(typed, kind):
    message = gemini_cli_samples.user(1, "Run the tests in @bed.", displayContent=typed)
    record = turnrec.from_format([gemini_cli_samples.header(), message], "gemini-cli", strict=True)
    assert credited(record) == [(kind, "Run the tests in @bed.")]


def test_a_comment_in_opencodes_app_is_the_users():
    lead = "The user made the following comment regarding lines 2 through 3 of bed.py: "
    about = {"path": "bed.py", "comment": "Dig: here.", "preview": "sow(1, 2)", "origin": "review"}
    part = opencode_samples.text(
        f"{lead}Dig: here.", synthetic=True, metadata={"opencodeComment": about}
    )
    log = opencode_samples.session(opencode_samples.user(1, part))
    record = turnrec.from_format(log, "opencode", strict=True)
    assert credited(record) == [("harness", lead), ("human", "Dig: here.")]


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        (samples.user(1, None, "Dig.", origin={"kind": "task-notification"}), "harness"),
        (
            samples.user(
                1, None, "Dig.", origin={"kind": "task-notification", "subkind": "projects-relay"}
            ),
            "unknown",
        ),
        (
            samples.row(1, None, "system", subtype="voice_call_talk", content="Dig.")
            | {"origin": {"kind": "voice-call"}},
            "unknown",
        ),
    ],
)
def test_the_origin_of_a_row_in_claude_code(row, kind):
    assert credited(turnrec.from_format([row], "claude-code", strict=True)) == [(kind, "Dig.")]


@pytest.mark.parametrize("agent", LOGS)
@pytest.mark.parametrize("earlier", ["(?!)", "<"])
def test_a_record_that_split_the_text_otherwise_gains_no_turn(agent, earlier, monkeypatch):
    log = jsonl(LOGS[agent](f"{BLOCK}\nDig.")).encode()
    with monkeypatch.context() as patch:
        patch.setattr(agents, "_OPENING_MARKUP", re.compile(earlier))
        stored = turnrec.from_format(log)
    assert credited(stored) != credited(turnrec.from_format(log))
    assert turns(turnrec.from_format(log, onto=stored)) == turns(stored)


def test_nor_does_one_whose_message_has_an_image(monkeypatch):
    image = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"},
    }
    log = [samples.user(1, None, [samples.text(f"{BLOCK}\nDig."), image]), samples.reply(2, 1, "A")]
    with monkeypatch.context() as patch:
        patch.setattr(agents, "_OPENING_MARKUP", re.compile("(?!)"))
        stored = turnrec.from_format(log[:1], "claude-code")
    first, second = turns(turnrec.from_format(log, "claude-code", onto=stored))
    assert (first, second["parent"]) == (turns(stored)[0], first["id"])
