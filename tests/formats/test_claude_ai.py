from support.originals import bookkeeping, imported, losses, note, parts, said, turns

ROOT = "00000000-0000-4000-8000-000000000000"


def message(id, sender, second=0, **members):
    created = f"2026-01-02T03:04:{second:02}.000000Z"
    return {"uuid": id, "sender": sender, "text": id, "created_at": created, **members}


def conversation(*messages, **members):
    return imported({"uuid": "c", "name": "N", "chat_messages": list(messages), **members})


def order(record):
    return "".join(words for _, words in said(record))


def test_without_parents_the_order_is_by_time_with_the_prompt_first():
    d, c = message("d", "assistant", 2), message("c", "human", 2)
    record = conversation(d, c, message("b", "assistant", 1), message("a", "human", 1))
    assert order(record) == "abcd"
    assert turns(record)[1]["author"] == {"kind": "model", "provider": "anthropic"}
    assert "order" in note(record)["inferred"][0]


def test_exchanges_that_share_one_time_keep_their_order():
    senders = ("human", "assistant") * 2
    assert order(conversation(*map(message, "abcd", senders))) == "abcd"


def test_branches():
    tree = [
        message("a", "human", 1, parent_message_uuid=ROOT),
        message("b", "assistant", 2, parent_message_uuid="a"),
        message("c", "human", 3, parent_message_uuid=ROOT),
        message("d", "assistant", 4, parent_message_uuid="c"),
    ]
    guessed = conversation(*tree)
    assert (order(guessed), len(turns(guessed))) == ("cd", 4)
    assert "newest" in note(guessed)["inferred"][0]
    known = conversation(*tree, current_leaf_message_uuid="b", model="m-1")
    assert order(known) == "ab"
    assert turns(known)[1]["author"]["named_by"] == "setting"
    assert said(conversation(tree[1])) == [("gap", ""), ("assistant", "b")]


def test_blocks():
    blocks = [
        {"type": "thinking", "thinking": "Hmm.", "signature": "c2ln"},
        {"type": "tool_use", "name": "search", "input": {"n": 2**70}},
        {"type": "tool_use", "name": "fetch", "input": {}},
        {"type": "tool_result", "name": "fetch", "content": "404", "is_error": True},
        {"type": "tool_result", "name": "search", "content": [{"type": "knowledge", "title": "T"}]},
        {"type": "token_budget"},
        {"type": "hologram"},
        {"type": "text", "text": "So."},
    ]
    record = conversation(message("a", "human"), message("flat", "assistant", content=blocks))
    search, fetch = parts(record, "tool_call")
    failed, found = parts(record, "tool_result")
    assert search["arguments"] == f'{{"n":{2**70}}}'
    assert (failed["call"], failed["error"], found["call"]) == (fetch["call"], True, search["call"])
    assert found["author"] == {"kind": "tool"}
    assert parts(record, "reasoning")[0]["opaque"] == {"issuer": "anthropic", "data": "c2ln"}
    assert [part["text"] for part in parts(record, "text")] == ["a", "So."]
    assert losses(record) == {'block of the unknown type "hologram"': 1}


def test_a_paste_is_the_whole_prompt():
    paste = {"file_name": "paste.txt", "extracted_content": "Long."}
    record = conversation(message("", "human", attachments=[paste], files=[{"file_name": "a.png"}]))
    assert [part["name"] for part in parts(record, "file")] == ["paste.txt", "a.png"]
    assert parts(record, "text")[0]["text"] == "Long."


def test_a_compaction():
    record = conversation(
        *map(message, "abc", ("human", "assistant", "human"), (1, 2, 3)),
        message("d", "assistant", 4, compaction_summary=[{"type": "text", "text": "S"}]),
        summary="A synopsis, which is no compaction.",
    )
    assert order(record) == "Scd"
    assert record[record.context().items[0].id]["inferred"]


def test_a_member_without_a_place_is_kept_or_counted():
    block = {"type": "text", "text": "a", "flags": ["new"], "display_content": {"text": "a"}}
    first = message("a", "human", content=[block], truncated=True)
    record = conversation(first, settings={"style": "brief"}, account={"uuid": "me"})
    kept = turns(record)[0]["meta"]["original"]
    assert (kept["truncated"], kept["blocks"]) == (True, [{"type": "text", "flags": ["new"]}])
    assert record[0]["meta"]["original"] == {"id": "c", "settings": {"style": "brief"}}
    assert list(bookkeeping(record)) == ["copy of a block for the screen (display_content)"]


def test_a_misshapen_summary_does_not_cost_its_message():
    record = conversation(message("a", "human", compaction_summary="S"))
    assert order(record) == "a"
    assert losses(record) == {
        "unreadable summary: `compaction_summary` is a string, not an array": 1
    }
