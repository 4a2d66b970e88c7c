"""The kit counts what an importer leaves out. `convert/test_accounting.py` tries every place."""

import json

import pytest

import turnrec
from support import agent_samples as log
from support.originals import chatgpt, imported, losses, node, note, said, sharegpt, zipped
from turnrec._import import Builder


def claude(*rows):
    return imported(log.jsonl(rows), "claude-code")


def test_a_new_member_is_a_loss_with_its_name_and_lines():
    rows = [log.user(1, None, "Q", aside="Use rye."), log.reply(2, 1, "A")]
    rows.append(log.user(3, 2, "Q2", aside="Use rye."))
    assert note(claude(*rows))["losses"] == [
        {"kind": "text in `aside`", "count": 2, "lines": [1, 3]}
    ]
    with pytest.raises(turnrec.Error, match=r"refuses to lose: text in `aside` \(2, at lines 1, 3"):
        turnrec.from_format(log.jsonl(rows).encode(), strict=True)


@pytest.mark.parametrize(
    ("more", "kinds"),
    [
        ({"aside": "Use rye now."}, []),  # It is in the record.
        ({"aside": " Use rye now.\n"}, []),
        ({"aside": "rye"}, ["text in `aside`"]),  # That it is a word of a message is chance.
        ({"aside": ["", " ", 7, True, None, {}]}, []),
        ({"title": 1984}, ["text in `title`"]),
        ({"slug": "one-word"}, []),
        ({"slug": "Never use rye."}, ["text in `slug`"]),
        ({"slug": "黑麦"}, ["text in `slug`"]),
        ({"aside": {"Never use rye.": True}}, ["text in `aside.*`"]),
        ({"aside": {"/home/me/secret": "x"}}, ["text in `aside.*`"]),
    ],
)
def test_what_counts_as_text(more, kinds):
    assert list(losses(claude(log.user(1, None, "Use rye now.", **more)))) == kinds


def test_a_row_of_bookkeeping_has_no_licence_for_new_members():
    record = claude(log.user(1, None, "Q"), {"type": "mode", "mode": "plan", "why": "Typed."})
    assert losses(record) == {"text in `why`": 1}


def test_what_is_counted_already_is_not_counted_again():
    rows = [{"type": "weather", "sky": "It rains."}, log.row(2, 1, "user", message=["Lost."])]
    assert sum(losses(claude(log.user(1, None, "Q"), *rows)).values()) == 2


def test_a_count_that_is_spelt_as_a_string_is_no_loss():
    reply = log.reply(2, 1, "A")
    reply["message"]["usage"] = {"input_tokens": "31", "output_tokens": "5"}
    record = claude(log.user(1, None, "Q"), reply)
    assert (record[2]["usage"], losses(record)) == ({"input": 31, "output": 5}, {})


def test_the_first_of_two_members_with_one_name():
    record = imported('[{"role": "user", "content": "No rye.", "content": "Hi"}]')
    assert (said(record), losses(record)) == ([("user", "Hi")], {"text in `content`": 1})


@pytest.mark.parametrize("original", [sharegpt(), "User: Is it open?\n\nAssistant: It is.\n"])
def test_an_importer_that_drops_words_is_found_out(monkeypatch, original):
    turn = Builder.turn

    def careless(self, role, author, parts, **more):
        return turn(self, role, author, [{**p, "text": p["text"][:8]} for p in parts], **more)

    monkeypatch.setattr(Builder, "turn", careless)
    assert sum(losses(imported(original)).values()) == 1


def test_each_conversation_has_its_own_losses():
    lossy = chatgpt(node("a", "root", "user", {"content_type": "text", "parts": ["Q"], "x": "Y"}))
    records = turnrec.each_from_format([chatgpt(), lossy, chatgpt()])
    assert list(map(losses, records)) == [{}, {"text in `mapping.*.message.content.x`": 1}, {}]


def test_and_so_has_each_of_a_transcript():
    voice = "# Voice Conversation: a/b\n\n---\n\n**USER:**\n\n{}\n\n---\n\n**AI:**\n\nA\n\n---\n\n"
    text = "".join(voice.format(words) for words in ("One", "Two", "Three"))
    assert list(map(losses, turnrec.each_from_format(text.encode()))) == [{}] * 3
    text = text.replace("Two", '<time datetime="2026-02-03T04:05:06Z">By the oven</time>\nTwo')
    assert list(map(losses, turnrec.each_from_format(text.encode()))) == [
        {},
        {"text of a line": 1},
        {},
    ]


def test_a_file_that_is_taken_in_is_accounted_for():
    def trajectory(words, **more):
        steps = [{"source": "user", "message": words}]
        return json.dumps({"schema_version": "ATIF-v1.7", "agent": {}, "steps": steps, **more})

    files = {"a.json": trajectory("Q1", continued_trajectory_ref="b.json")}
    files["b.json"] = trajectory("Q2", aside="Use rye.")
    record = next(turnrec.each_from_format(zipped(files)))
    assert losses(record) == {"b.json: text in `aside`": 1}


def test_many_losses_do_not_make_losses_of_what_is_held(monkeypatch):
    monkeypatch.setattr("turnrec._import.text_search._SEARCH_BUDGET", 0)
    rows = [log.header()]
    for n in range(1, 300):
        rows.append(log.shell(n, n - 1 or None, f"make target-{n}") | {"aside": f"Lost {n}."})
    assert losses(imported(log.jsonl(rows))) == {"text in `aside`": 299}


def test_an_observation_that_is_a_list_keeps_its_result():
    call = {"tool_call_id": "c", "function_name": "bake", "arguments": {}}
    results = [{"source_call_id": "c", "content": "Done."}]
    steps = [{"source": "agent", "tool_calls": [call], "observation": results}]
    record = imported({"schema_version": "ATIF-v1.6", "agent": {}, "steps": steps})
    assert (said(record)[-1], losses(record)) == (("tool", "Done."), {})


def test_a_choice_whose_message_is_a_string_is_refused_in_words():
    with pytest.raises(turnrec.Error, match="no choice has a `message`"):
        turnrec.from_format({"object": "chat.completion", "choices": [{"message": "x"}]})


def test_custom_instructions_on_a_blank_node_are_kept():
    about = {"user_context_message_data": {"about_model_message": "Be terse."}}
    record = imported(
        chatgpt(node("a", "root", "system", "", metadata=about), node("b", "a", "user", "Q"))
    )
    assert record[1]["meta"]["original"] == {"id": "a", **about}
    assert losses(record) == {}
