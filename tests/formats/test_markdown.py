import pytest

import turnrec
from support.originals import VOICE, imported, losses, note, said, turns

PAIR = [("user", "Is it open?"), ("assistant", "It is.")]


def test_voice_keeps_a_reply_whole_and_invents_nothing():
    record = imported(VOICE)
    reply = " It is.\n\n---\n\n**Hours:** nine to five."
    assert said(record) == [("user", "Is the café open?"), ("assistant", reply)]
    first, second = turns(record)
    assert (first["author"], first["origin"]) == ({"kind": "unknown"}, "supplied")
    assert (second["author"]["provider"], second["author"]["model"]) == ("acme", "m-1")
    assert record[0]["meta"]["original"] == {"saved": "2026-02-03T04:05:06"}
    assert not any("time" in entry for entry in record[:3])


def test_voice_takes_only_its_whole_delimiter():
    quoting = VOICE.replace("**Hours:** nine", "Say:\n\n**USER:**\n\n---\n\n**User:** nine")
    assert [seat for seat, _ in said(imported(quoting))] == ["user", "assistant"]


def test_joined_voice_files_keep_their_own_models():
    both = turnrec.each_from_format((VOICE + VOICE.replace("m-1", "m-2")).encode())
    assert [turns(each)[-1]["author"]["model"] for each in both] == ["m-1", "m-2"]


def test_voice_with_an_empty_reply_and_no_time():
    text = (
        "# Voice Conversation: m\n\n---\n\n**USER:**\n\nHi\n\n---\n\n**ASSISTANT:**\n\n\n\n---\n\n"
    )
    assert said(imported(text)) == [("user", "Hi"), ("assistant", "")]


@pytest.mark.parametrize(
    "saved",
    [
        VOICE.encode("utf-8-sig"),
        VOICE.encode("utf-16"),
        VOICE.encode("utf-16-le"),
        VOICE.encode("utf-16-be"),
        VOICE.encode("utf-32"),
        VOICE.encode("cp1252"),
        VOICE.replace("\n", "\r\n").encode(),
        VOICE.replace("\n", "\r").encode(),
        VOICE.replace("USER", "user").replace("ASSISTANT", "Assistant").encode(),
        ("My notes\n\n" + VOICE).encode(),
        VOICE.rstrip().encode(),
    ],
    ids=range(11),
)
def test_the_same_however_it_is_saved(saved):
    record, clean = imported(saved), imported(VOICE)
    assert said(record) == said(clean)
    assert [turn["author"] for turn in turns(record)] == [turn["author"] for turn in turns(clean)]
    assert losses(record) == {}


@pytest.mark.parametrize(
    "text",
    [
        "User: Is it open?\nAssistant: It is.",
        "HUMAN:\nIs it open?\n\nAI:\nIt is.\n",
        "**User:** Is it open?\n\n**Claude**: It is.\n",
        "**Human**\n\nIs it open?\n\n---\n\n**GPT-4o**\n\nIt is.\n\n---\n",
        "# ChatGPT\n\n## 🧑 You\nIs it open?\n## 🤖 Claude (10:15)\nIt is.",
        "---\ntitle: T\nmodel: x\n---\n# T\n#### You:\nIs it open?\n\n#### ChatGPT:\nIt is.",
        "You said:\nIs it open?\nChatGPT said:\nIt is.",
        "[user]\nIs it open?\n[assistant]\nIt is.",
        "[10:15] User: Is it open?\n[10:16] Bot: It is.",
        "Model: m-1\n\nUser: Is it open?\n\nAssistant: It is.",
        "## Prompt:\nIs it open?\n\n## Response:\nIt is.",
        "**User:** Is it open?\n\n**Aria:** It is.",
        "User: Is it open?\nAria: It is.",
        "Ann O'Neil: Is it open?\nChatGPT: It is.",
        "User:\nIs it open?\n\nAria:\nIt is.",
        "Date: today\n\nSam: Is it open?\nAssistant: It is.",
        "User\uff1aIs it open?\nAssistant\uff1aIt is.",
        "  User: Is it open?\n  Assistant: It is.",
        "\x1b[32mUser:\x1b[0m Is it open?\n\x1b[1mAI\x1b[0m: It is.",
        "## User\nIs it open?\n\n**Claude:** It is.",
        "User:Is it open?\nAssistant:It is.",
        "```\nUser: Is it open?\nAssistant: It is.\n```\n",
        "# Hours\n\n```text\nUser: Is it open?\nAssistant: It is.\n```",
    ],
)
def test_speaker_labels(text):
    assert said(imported(text)) == PAIR


def test_a_named_speaker_whose_reply_has_a_bold_word():
    record = imported("**User:** hi\n\n**Aria:** hello\n\n**Note:** late")
    assert said(record) == [("user", "hi"), ("assistant", "hello\n\n**Note:** late")]


@pytest.mark.parametrize(
    "reply",
    [
        "So:\n\n```\nUser: a\nAssistant: b\n```\n\nDone.",
        "````md\n```\nUser: a\n```\nUser: b\n````",
        "~~~\nUser: a\n~~~",
        "**User:** another style\n\n## Assistant",
        "Model: a weak label\nResponse: another",
        "One\u2028User: not a new line",
        "> User: quoted",
        "They differ.\n\nClaude: good at code\nGemini: a long window",
        "Set this.\n\nuser: root\npassword: x",
        "You have:\n\nSystem: Debian",
        "Portal\nDeveloper: Valve\nYear: 2007",
    ],
)
def test_a_reply_may_quote_a_label(reply):
    found = said(imported(f"User: Show me.\nAssistant:\n{reply}\nUser: Thanks."))
    assert found == [("user", "Show me."), ("assistant", reply), ("user", "Thanks.")]


@pytest.mark.parametrize("later", ["Done.", "```python\nx\n```", "Here:\n\n```\nx\n```"])
def test_a_reply_cut_off_in_a_fence_swallows_nothing(later):
    found = said(imported(f"User: Go.\nAI:\n```python\nx =\nUser: More.\nAI:\n{later}\nUser: Ta."))
    assert [words for _, words in found] == ["Go.", "```python\nx =", "More.", later, "Ta."]


@pytest.mark.parametrize(
    ("text", "seats"),
    [
        ("User: Hi\nAssistant: Hello.\nSystem: Be brief.\nUser: So?", "user assistant system user"),
        ("User: Hi\nAssistant: I will look:\nTool: Open\nAI: Yes", "user assistant tool assistant"),
        ("User: Hi\nClaude: One.\nGemini: Two.", "user assistant assistant"),
        ("User: Hi\nAssistant: One.\nuser: So?\nASSISTANT: Two.", "user assistant user assistant"),
    ],
)
def test_a_label_after_a_reply_that_is_in_no_list_starts_a_turn(text, seats):
    assert [seat for seat, _ in said(imported(text))] == seats.split()


def test_a_heading_of_another_level_is_the_replys_own():
    text = "## User\nA\n## Assistant\nB\n### User\nC\n### System\nD"
    assert said(imported(text)) == [("user", "A"), ("assistant", "B\n### User\nC\n### System\nD")]


def test_who_wrote_it():
    text = "System: Be brief.\nHuman: A\nAssistant (acme/m-2): B\nUser (2026-01-02 03:04:05): C"
    found = turns(imported(text + "\nTool: D\nClaude: E"))
    kinds = ["unknown", "human", "model", "unknown", "tool", "model"]
    assert [turn["author"]["kind"] for turn in found] == kinds
    assert found[2]["author"]["model"] == "m-2"
    assert found[3]["time"] == "2026-01-02T03:04:05"
    assert found[5]["author"] == {"kind": "model"}
    assert found[5]["meta"]["original"] == {"label": "Claude"}


def test_a_speaker_with_only_a_name_is_an_unknown_author():
    record = imported("Ann: A\nClaude: B\nNote: b\nAnn: C\nClaude: D")
    assert [words for _, words in said(record)] == ["A", "B\nNote: b", "C", "D"]
    assert turns(record)[0]["author"] == {"kind": "unknown"}
    assert any("only a name" in each for each in note(record)["inferred"])


def test_a_setting_in_a_lone_message_is_no_speaker():
    assert said(imported("User: Book it.\nName: Ann")) == [("user", "Book it.\nName: Ann")]


def test_text_above_the_first_turn_is_kept_and_if_long_reported():
    record = imported("# Hours\n\nSaved by Ann\n\nUser: A\nAI: B")
    assert record[0]["meta"]["title"] == "Hours"
    assert record[0]["meta"]["original"] == {"preamble": "Saved by Ann"}
    assert losses(record) == {}
    assert losses(imported("An unlabelled prompt.\nAI: B\nUser: C"))
    assert losses(imported("words\n" * 20 + "User: A\nAI: B"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# Notes\n\nNothing was said.", "without speaker labels"),
        ("Name: oven\nModel: It is new.\n", "without speaker labels"),
        ("Host: example\nUser: root\n", "without speaker labels"),
        ("<!DOCTYPE html>\n<pre>\nUser: A\nAI: B</pre>", "a web page"),
        ("<|im_start|>user\nA<|im_end|>", "ChatML"),
        ("╭──╮\n│ Claude Code │\n\n> A\n\n⏺ B\nUser: x\nAI: y", "Claude Code's /export"),
    ],
)
def test_what_is_no_transcript_is_refused(text, cause):
    with pytest.raises(turnrec.Error, match=cause):
        imported(text)


def test_the_browser_exporter():
    end = "\n\n___\n###### [top](#table-of-contents)\n"
    text = (
        '---\ntitle: "T"\nauthor: claude\n---\n\n## Table of Contents\n\n- [1: A](#chat-1)\n\n'
        f"## chat-1\n\n> A\n> a\n\nB\n\n> b\n\nUser: x{end}## chat-2\n\n> C\n\n## chat-1{end}"
    )
    record = imported(text)
    assert [words for _, words in said(record)] == ["A\na", "B\n\n> b\n\nUser: x", "C", "## chat-1"]
    assert turns(record)[1]["author"] == {"kind": "model", "provider": "anthropic"}
    assert record[0]["meta"]["title"] == "T"


def test_copilot():
    text = (
        "# GitHub Copilot Chat Log\n\n**Participant:** ann\n\n## Request 1\n\n### Participant\n\n"
        "A\n\n### Assistant\n\n<details>\nRead x\n</details>\n\nB\n\n"
        "> *Response time: 1 second*\n> <br>*Model: m-1*\n\n---\n"
    )
    prompt, reply = turns(imported(text))
    assert prompt["parts"][0]["text"] == "A"
    assert reply["author"]["model"] == "m-1"
    assert [part.get("author") for part in reply["parts"]] == [{"kind": "harness"}, None]
    assert reply["parts"][1]["text"] == "B"


def test_specstory():
    record = imported(
        "_**User (2026-01-02 03:04:05Z)**_\n\nA\n\n---\n\n"
        "_**Agent (m-1 2026-01-02 03:04:06Z)**_\n\n"
        'B\n\n<tool-use data-tool-name="Read">\nx\n</tool-use>\n\n_**Agent - sidechain (m-2)**_\n\n'
        "S\n\n_**User**_\n\nThis session is being continued from a previous conversation.\n\n"
        "_**Agent (<synthetic>)**_\n\nNo response."
    )
    _, reply, side, synthetic = turns(record)
    assert (reply["author"]["model"], reply["time"]) == ("m-1", "2026-01-02T03:04:06Z")
    assert reply["parts"][1]["author"] == synthetic["author"] == {"kind": "harness"}
    assert "thread" in side
    assert [seat for seat, _ in said(record)] == ["summary", "assistant"]


def test_aider():
    session = (
        "# aider chat started at 2026-01-02 03:04:05\n\n> Main model: {} with diff format  \n"
        "> Weak model: w-1  \n\n#### A  \n#### a  \n\nB\n# comment\n#### Heading\n> quote\n\n"
        "> Applied edit  \n\n"
    )
    first, second = turnrec.each_from_format(
        (session.format("m-1") + session.format("x/m-2")).encode()
    )
    assert said(first) == [("user", "A\na"), ("assistant", "B\n# comment\n#### Heading\n> quote")]
    assert [turns(each)[1]["author"]["model"] for each in (first, second)] == ["m-1", "m-2"]
    assert first[0]["time"] == "2026-01-02T03:04:05"
    assert first[-3]["meta"]["original"] == {"text": "Applied edit"}


def test_a_block_that_opens_within_a_line_swallows_no_turn():
    reply = "Run this: ```sh\nls\n```\nThat lists them."
    record = imported(f"User: A\n\nAI: Well.\n{reply}\n\nUser: B\n\nAI: Again.\n{reply}\n")
    assert [seat for seat, _ in said(record)] == ["user", "assistant"] * 2


@pytest.mark.parametrize(
    ("start", "run"), [("# Note", "*"), ("## User", "*"), ("# Voice Conversation:", " ")]
)
def test_a_long_run_of_one_character_is_read(start, run):
    line = start + run * 500_000 + "x y"  # A pattern that backtracks would take hours.
    assert said(imported(f"User: A\n\nAI: B\n{line}"))[1] == ("assistant", f"B\n{line}")
