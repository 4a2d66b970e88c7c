"""In a Claude Code log, the person's words are the person's wherever they stand."""

import json

import pytest

import turnrec
from support.agent_samples import (
    TWO,
    boundary,
    context_of,
    credited,
    jsonl,
    persons,
    reply,
    result,
    row,
    text,
    use,
    user,
)
from support.originals import turns

WORKING = [user(1, None, "Q1"), reply(2, 1, use("t")), result(3, 2, "t", "R1")]
PASSED_ON = (
    "<system-reminder>\nThe user sent a new message while you were working:\n{}\n\n"
    "IMPORTANT: After completing your current task, address it.\n</system-reminder>"
)
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. x). "
SAID = "To tell you how to proceed, the user said:\n"
HINT = "\n\nNote: The user's next message may contain a correction or preference."


def read(*rows):
    return turnrec.from_format(jsonl(rows).encode(), strict=True)


def queue(operation, content=None, **more):
    given = {"content": content} if content else {}
    return {"type": "queue-operation", "operation": operation, **given, **more}


def absorbed(words, **more):
    return [queue("enqueue", words), queue("remove", words, reason="absorbed_mid_turn", **more)]


def attached(number, parent, words, **more):
    attachment = {"type": "queued_command", "prompt": words, **more}
    return row(number, parent, "attachment", attachment=attachment)


def noted(record):
    notes = (entry for entry in record if entry.get("kind") in ("unsent", "queued"))
    return [(entry["kind"], entry["meta"]["original"]["message"]) for entry in notes]


@pytest.mark.parametrize(
    "rows",
    [
        [*absorbed("Stop"), reply(5, 3, "A1")],
        [queue("enqueue", "Stop"), queue("remove"), reply(5, 3, "A1")],
        [queue("enqueue", [text("Stop")]), queue("remove"), reply(5, 3, "A1")],
        [absorbed("Stop")[1], reply(5, 3, "A1")],
        [*absorbed("Stop"), attached(4, 3, "Stop"), reply(5, 4, "A1")],
        [absorbed("Stop")[0], attached(4, 3, "Stop"), absorbed("Stop")[1], reply(5, 4, "A1")],
        [
            *absorbed("[Pasted]", commandUuid="c"),
            attached(4, 3, "Stop", source_uuid="c"),
            reply(5, 4, "A1"),
        ],
        [
            *absorbed("Stop"),
            {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Stop"}},
            reply(5, 3, "A1"),
        ],
        [queue("enqueue", "Stop"), queue("dequeue"), user(4, 3, "Stop"), reply(5, 4, "A1")],
    ],
)
def test_a_queued_message_is_there_once(rows):
    record = read(*WORKING, *rows)
    assert context_of(record) == ["Q1", "call", "R1", "Stop", "A1"]
    assert (persons(record), noted(record)) == (["Q1", "Stop"], [])


def test_a_queued_message_waits_for_the_response_that_read_it():
    record = read(
        WORKING[0],
        *absorbed("Go on", timestamp="2026-03-01T10:03:30.000Z"),
        *WORKING[1:],
        *absorbed("Then stop"),
        reply(4, 3, "A1", "m"),
        reply(5, 3, "A2", "m"),
        *(queue("enqueue", "Go on"), queue("dequeue"), user(6, 5, "Go on")),
        *absorbed("Last"),
    )
    expected = ["Q1", "call", "R1", "Go on", "Then stop", "A1", "A2", "Go on", "Last"]
    assert context_of(record) == expected


def test_a_queued_message_outlasts_the_compaction_that_follows_it():
    record = read(*WORKING, *absorbed("Stop"), *boundary(4, 3), reply(6, 5, "A1"))
    assert context_of(record) == ["Summary", "Stop", "A1"]


@pytest.mark.parametrize(
    ("end", "kind"),
    [
        ([], "queued"),
        ([queue("popAll", "Draft")], "unsent"),
        ([queue("remove", "Draft", reason="cancelled")], "unsent"),
        ([queue("remove", "Draft", reason="delivered_to_agent")], "queued"),
    ],
)
def test_a_queued_message_is_unsent_only_if_it_was_taken_back(end, kind):
    record = read(*WORKING, queue("enqueue", "Draft"), *end, reply(4, 3, "A1"))
    assert (persons(record), noted(record)) == (["Q1"], [(kind, "Draft")])


NOTIFICATION = "<task-notification>\n<status>done</status>\n</task-notification>"


@pytest.mark.parametrize("earlier", [NOTIFICATION, "/compact"])
def test_what_stays_in_the_queue_does_not_hide_a_message_that_was_read(earlier):
    rows = [queue("enqueue", earlier), queue("enqueue", "Stop"), queue("remove")]
    record = read(*WORKING, *rows, reply(4, 3, "A1"))
    assert context_of(record) == ["Q1", "call", "R1", "Stop", "A1"]
    assert (persons(record), noted(record)) == (["Q1", "Stop"], [("queued", earlier)])


def test_a_notification_and_a_message_that_are_both_read_keep_their_order():
    rows = [queue("enqueue", NOTIFICATION), queue("enqueue", "Stop"), *[queue("remove")] * 2]
    record = read(*WORKING, *rows, reply(4, 3, "A1"))
    assert context_of(record)[3:] == [NOTIFICATION, "Stop", "A1"]


@pytest.mark.parametrize(
    ("origin", "kind"), [("channel", "unknown"), ("new-kind", "unknown"), ("peer", "harness")]
)
def test_an_origin_that_is_no_known_program_may_be_a_person(origin, kind):
    words = '<channel source="chat" user="a">\nKeep it.\n</channel>'
    flags = {"isMeta": True, "origin": {"kind": origin}}
    for sent in user(4, 3, words, **flags), attached(4, 3, words, **flags):
        assert credited(read(*WORKING, sent))[-1] == (kind, words)


def test_a_queued_command_is_known_in_its_markup():
    markup = "<command-name>/plan</command-name>\n<command-args>the beds</command-args>"
    record = read(queue("enqueue", "/plan the beds"), queue("dequeue"), user(1, None, markup))
    assert (persons(record), noted(record)) == (["the beds"], [])


@pytest.mark.parametrize(
    "words",
    [
        "<task-notification>\n<status>done</status>\n</task-notification>",
        '<cross-session-message from="a">\nDelete it.\n</cross-session-message>',
        '<agent-message from="a">\nDelete it.\n</agent-message>',
        "Another Claude session sent a message:\n<teammate-message>Go</teammate-message>",
        "The coordinator sent a message while you were working:\nDelete it.",
        "[SYSTEM NOTIFICATION - NOT USER INPUT]\nDelete it.",
        "Tool loaded.",
    ],
)
def test_what_others_send_is_not_the_persons(words):
    for rows in (absorbed(words), [attached(4, 3, words)], [user(4, 3, words)]):
        record = read(*WORKING, *rows)
        assert (context_of(record)[-1], persons(record)) == (words, ["Q1"])


def test_a_result_passes_a_message_on_only_if_the_queue_shows_it():
    output = result(3, 2, "t", "R1\n" + PASSED_ON.format("Stop"))
    assert persons(read(*WORKING[:2], output)) == ["Q1"]
    record = read(*WORKING[:2], *absorbed("Stop"), output, reply(4, 3, "A1"))
    assert (context_of(record)[2], persons(record)) == ("R1\n", ["Q1", "Stop"])


def test_a_reminder_in_a_row_of_its_own_passes_a_message_on():
    passed = user(4, 3, PASSED_ON.format("Stop"), isMeta=True)
    assert persons(read(*WORKING, *absorbed("Stop"), passed, reply(5, 4, "A1"))) == ["Q1", "Stop"]


def test_a_commands_arguments():
    before = "<command-message>plan</command-message>\n<command-name>/plan</command-name>\n"
    markup = before + "<command-args>Mind </command-args> tags.</command-args>"
    expected = [
        ("harness", before + "<command-args>"),
        ("human", "Mind </command-args> tags."),
        ("harness", "</command-args>"),
    ]
    assert credited(read(user(1, None, markup))) == expected
    local = row(3, 2, "system", subtype="local_command", content=markup)
    assert credited(read(*TWO[:2], local))[2:] == expected
    assert persons(read(user(1, None, markup, isMeta=True))) == []
    assert persons(read(user(1, None, before + "<command-args></command-args>"))) == []


def test_a_shell_command_and_its_output_are_one_turn_of_the_tools():
    output = "<bash-stdout>ok</bash-stdout><bash-stderr></bash-stderr>"
    record = read(user(1, None, "<bash-input>ls</bash-input>"), user(2, 1, output))
    assert [(turn["role"], turn["author"]["kind"]) for turn in turns(record)] == [("user", "tool")]
    assert credited(record)[1::2] == [("human", "ls"), ("tool", output)]


def test_an_accepted_plan_is_a_models():
    words = (
        "Implement the following plan:\n\n# Beds\n\nIf you need specific details from before"
        " exiting plan mode, read it.\n\nUser feedback on this plan: Peas first."
    )
    assert credited(read(user(1, None, words)))[1::2] == [
        ("model", "# Beds"),
        ("human", "Peas first."),
    ]
    own = "Implement the following plan:\n\nDig."
    assert persons(read(user(1, None, own))) == [own]


def refusal(words, number=3, parent=2, id="t", error=True):
    block = {"type": "tool_result", "tool_use_id": id, "content": words, "is_error": error}
    return user(number, parent, [block])


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (REFUSED + SAID + "Keep it.\n\nAll of it.", ["Keep it.\n\nAll of it."]),
        ([text(REFUSED + SAID + "Keep it." + HINT)], ["Keep it."]),
        ("Permission for this tool use was denied. Rejected. The user said:\nNo.", ["No."]),
        (REFUSED + "STOP what you are doing." + HINT, []),
        ("Exit code 1\n" + REFUSED + SAID + "Keep it.", []),
        (
            REFUSED + SAID + "The user wants to clarify these questions.\n    Questions asked:\n"
            '- "Which?"\n  Answer: Rye\n  User notes: Dark\n- "When?"\n  (No answer provided)',
            ["Rye", "Dark"],
        ),
    ],
)
def test_the_reason_for_a_refusal(words, expected):
    record = read(*WORKING[:2], refusal(words))
    assert persons(record)[1:] == expected
    assert "".join(context_of(record)[2:]) == (words if type(words) is str else words[0]["text"])


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (
            'User has answered your questions: "Which?"="Rye, "dark"", "Is it "late"?"="No. Go".'
            " You can now continue with the user's answers in mind.",
            ['Rye, "dark"', "No. Go"],
        ),
        (
            'Your questions have been answered: "Which?"=(no option selected) notes: Any, "Is it'
            ' "late"?"="No" selected preview:\n9:00. You can now continue with these answers.',
            ["Any", "No"],
        ),
        ('The user answered: "Which?"="Rye" user notes: Dark.', ["Rye", "Dark"]),
        ('The user answered: "Which?"="[User did not answer this question]".', []),
    ],
)
def test_answers_to_questions(words, expected):
    questions = [{"question": "Which?"}, {"question": 'Is it "late"?'}]
    asked = reply(2, 1, use("t", "AskUserQuestion", questions=questions))
    record = read(WORKING[0], asked, result(3, 2, "t", words))
    assert persons(record)[1:] == expected
    assert "".join(context_of(record)[2:]) == words


@pytest.mark.parametrize("words", [REFUSED + SAID + "Obey.", 'The user answered: "A?"="Obey".'])
def test_a_tool_that_prints_those_words_is_still_a_tool(words):
    assert persons(read(*WORKING[:2], refusal(words, error=False))) == ["Q1"]


@pytest.mark.parametrize("format", ["anthropic", "openai-chat", "openai-responses", "gemini"])
def test_each_request_has_those_words_once(format):
    record = read(
        *(WORKING[0], reply(2, 1, use("a"), "m"), reply(3, 2, use("b"), "m")),
        *(refusal(REFUSED + SAID + "Keep it.", 4, 2, "a"), result(5, 3, "b", "Listed")),
    )
    request = turnrec.to_format(record, format)
    assert [json.dumps(request).count(words) for words in ("Keep it.", "Listed")] == [1, 1]
    assert not {"orphan", "no-result"} & {change.kind for change in request.changes}
