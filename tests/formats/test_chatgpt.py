import base64
import json

import pytest

from support.originals import chatgpt, imported, losses, node, note, parts, said, turns, zipped

PNG = b"\x89PNG\r\n\x1a\nnot much of a picture"


def branched():
    return (
        node("b1", "a", "assistant", "First.", create_time=1700000300),
        node("a", "root", "user", "Ask.", create_time=1700000400),
        node("b2", "a", "assistant", "Second.", create_time=1700000200),
    )


def test_every_branch_is_kept_and_the_visible_one_is_the_context():
    record = imported(chatgpt(*branched(), current_node="b1"))
    assert len(turns(record)) == 3
    assert said(record) == [("user", "Ask."), ("assistant", "First.")]
    assert "inferred" not in note(record)
    assert said(imported(chatgpt(*branched())))[1] == ("assistant", "Second.")


@pytest.mark.parametrize("current", [None, "gone"])
def test_without_a_current_node_the_newest_branch_is_a_stated_guess(current):
    record = imported(chatgpt(*branched(), current_node=current))
    assert said(record)[1] == ("assistant", "First.")
    assert "newest" in note(record)["inferred"][0]


@pytest.mark.parametrize("parent", ["lost", "b"])
def test_a_lost_parent_or_a_cycle_is_a_gap(parent):
    record = imported(chatgpt(node("a", parent, "user", "A"), node("b", "a", "assistant", "B")))
    assert said(record)[0] == ("gap", "")
    assert len(turns(record)) == 2


def test_who_wrote_it():
    slug = {"model_slug": "gpt-4o"}
    custom = {"content_type": "user_editable_context", "user_instructions": "Be brief."}
    thoughts = {"content_type": "thoughts", "thoughts": [{"summary": "S", "content": "T"}]}
    record = imported(
        chatgpt(
            node("0", "root", "system", "", metadata=slug),
            node("1", "0", "user", custom),
            node("2", "1", "user", "Ask.", metadata=slug),
            node("3", "2", "tool", "Hmm.", name="a8km123"),
            node("4", "3", "assistant", thoughts, metadata=slug),
            node("5", "4", "assistant", {"content_type": "reasoning_recap", "content": "For 3s"}),
            node(
                "6", "5", "assistant", "So.", metadata={**slug, "finish_details": {"type": "stop"}}
            ),
            default_model_slug="auto",
        )
    )
    found = turns(record)
    assert [t["author"]["kind"] for t in found] == ["harness", "human", "model", "model", "model"]
    assert [part["text"] for part in parts(record, "reasoning")] == ["Hmm.", "S\n\nT"]
    assert found[2]["author"] == {"kind": "model", "provider": "openai"}
    assert (found[4]["author"]["model"], found[4]["stop"]) == ("gpt-4o", "stop")
    assert [words for _, words in said(record)] == ["Be brief.", "Ask.", "Hmm.", "S\n\nT", "So."]


def test_results_pair_by_ancestry():
    def call(key, parent):
        code = {"content_type": "code", "text": f"run({key})"}
        return node(key, parent, "assistant", code, recipient="python")

    record = imported(
        chatgpt(
            node("a", "root", "user", "Ask."),
            call("b", "a"),
            call("c", "a"),
            node("d", "b", "tool", "1", name="python"),
            node("e", "d", "tool", "", name="python"),
            node("f", "e", "tool", "3", name="file_search"),
            node("g", "c", "tool", "4", name="python"),
        )
    )
    first, second = parts(record, "tool_call")
    assert (first["name"], first["arguments"]) == ("python", "run(b)")
    paired = [part.get("call") for part in parts(record, "tool_result")]
    assert paired == [first["call"], first["call"], None, second["call"]]


def with_image():
    image = {"content_type": "image_asset_pointer", "asset_pointer": "sediment://file_1"}
    spoken = {"content_type": "audio_transcription", "text": "What is this?"}
    uploads = [{"id": "file_1"}, {"id": "file-2", "name": "notes.txt", "mime_type": "text/plain"}]
    content = {"content_type": "multimodal_text", "parts": [image, spoken]}
    return chatgpt(node("a", "root", "user", content, metadata={"attachments": uploads}))


def test_files_without_their_bytes():
    record = imported(with_image())
    assert [f.get("uri") or f["name"] for f in parts(record, "file")] == [
        "sediment://file_1",
        "notes.txt",
    ]
    assert parts(record, "text")[0]["text"] == "What is this?"


def test_files_from_the_archive():
    files = {
        "conversations-000.json": json.dumps([with_image()]),
        "export_manifest.json": "{}",
        "conversation_asset_file_names.json": '{"file_1.dat": "cat.png"}',
        "file_1.dat": PNG,
        "file-2-notes.txt": "User: an upload\nAI: that is no conversation of the account",
    }
    image, notes = parts(imported(zipped(files)), "file")
    assert (image["name"], image["media_type"]) == ("cat.png", "image/png")
    assert base64.b64decode(image["data"]) == PNG
    assert base64.b64decode(notes["data"]).startswith(b"User: an upload")


def test_what_nobody_has_seen_is_counted_and_the_rest_read():
    record = imported(
        chatgpt(
            node("a", "root", "user", "A", metadata={"n": 2**60, "salt": 1}),
            node("b", "a", "assistant", {"content_type": "hologram", "beam": [1]}),
            ("c", {"parent": "b", "message": {"author": 7}}),
            node("d", "c", "critic", "half \ud83d"),
        )
    )
    assert said(record) == [("user", "A"), ("user", "half \ufffd")]
    assert turns(record)[0]["meta"]["original"]["n"] == str(2**60)
    assert losses(record) == {
        'content of the unknown type "hologram"': 1,
        "unreadable message: `author` is a number, not an object": 1,
        "half of a surrogate pair, replaced by U+FFFD": 1,
    }


def test_a_member_without_a_place_is_kept():
    code = {"content_type": "code", "language": "python", "text": "1"}
    asked = node("a", "root", "assistant", code, metadata={"request_id": "r"}, update_time=5)
    kept = turns(imported(chatgpt(asked)))[0]["meta"]["original"]
    assert (kept["request_id"], kept["update_time"]) == ("r", 5)
    assert kept["content"] == {"language": "python"}


@pytest.mark.parametrize(
    ("picked", "metadata", "named"),
    [
        ("gpt-5", {}, {"model": "gpt-5", "named_by": "setting"}),
        ("gpt-5", {"default_model_slug": "o3"}, {"model": "o3", "named_by": "request"}),
        ("gpt-5", {"model_slug": "o3"}, {"model": "o3", "named_by": "response"}),
        ("auto", {}, {}),
    ],
)
def test_a_reply_without_a_model_gets_the_one_that_was_picked(picked, metadata, named):
    reply = node("a", "root", "assistant", "Two hours.", metadata=metadata)
    (turn,) = turns(imported(chatgpt(reply, default_model_slug=picked)))
    assert turn["author"] == {"kind": "model", "provider": "openai", **named}


@pytest.mark.parametrize("stored", [json.dumps, dict])
def test_a_deep_research_report_is_a_reply_and_stands_once(stored):
    report = node("r", None, "assistant", "Quince keeps.", id="r")[1]["message"]
    widget = {"widget_state": stored({"status": "completed", "report_message": report})}
    nodes = (
        node("a", "root", "user", "Research."),
        node("b", "a", "tool", "Shown.", name="app", metadata={"chatgpt_sdk": widget}),
        node("c", "b", "user", "Shorter."),
    )
    record = imported(chatgpt(*nodes, default_model_slug="gpt-5-2"))
    assert said(record)[2:] == [("assistant", "Quince keeps."), ("user", "Shorter.")]
    assert turns(record)[2]["author"] == {"kind": "model", "provider": "openai"}
    assert (str(list(record)).count("Quince"), losses(record)) == (1, {})
