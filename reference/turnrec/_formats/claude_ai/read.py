"""Imports Claude.ai's conversations."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

from turnrec._core.errors import Error
from turnrec._core.text import quote
from turnrec._core.types import Author, Json, Part
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, text, with_author
from turnrec._import import (
    Builder,
    Foreign,
    Original,
    Row,
    an_object,
    array,
    as_text,
    file,
    members,
    model,
    one_or_many,
    others,
    parents_first,
    string,
    time,
)

_ROOT = "00000000-0000-4000-8000-000000000000"
# The members that a record holds in its own form. Any other goes into `meta`.
_OF_CONVERSATION = "uuid name created_at updated_at chat_messages model current_leaf_message_uuid"
_OF_MESSAGE = (
    "uuid sender created_at text content attachments files files_v2 index parent_message_uuid"
    " stop_reason compaction_summary"
)
_OF_BLOCK = (
    "type text prompt thinking signature name input content is_error citations summaries"
    " display_content"
)

split = Original.documents  # Each JSON document is one conversation.


def build(row: Row, builder: Builder) -> None:
    conversation = members(row.value)
    builder.describe(
        title=conversation.get("name"),
        time=conversation.get("created_at"),
        meta={
            "id": conversation.get("uuid"),
            "updated": time(conversation.get("updated_at")),
            **others(conversation, _OF_CONVERSATION),
            "account": None,  # It is no part of the conversation, and records are passed on.
        },
    )
    if not isinstance(conversation.get("chat_messages"), list):
        raise Error("it has no `chat_messages`, which a Claude.ai conversation has")
    messages = _sorted_messages(list(map(members, array(conversation["chat_messages"]))), builder)
    indexes = {string(message.get("uuid")): index for index, message in enumerate(messages)}
    parents: dict[int | str, int | str | None] = {}
    for index, message in enumerate(messages):
        named = string(message.get("parent_message_uuid"))
        if named:
            parents[index] = None if named == _ROOT else indexes.get(named, named)
        else:
            parents[index] = index - 1 if index else None
    author = model(conversation.get("model"), "setting", "anthropic")
    for key in parents_first(parents):
        parent = builder.after(parents[key])
        builder.alias(key, parent)
        with builder.reading(what="message", of=messages[int(key)]):
            _add_message(messages[int(key)], key, parent, author, builder)
    leaf = string(conversation.get("current_leaf_message_uuid"))
    inner = set(parents.values())
    leaves = [index for index in range(len(messages)) if index not in inner]
    if leaf and leaf in indexes:
        builder.rewind(builder.find(indexes[leaf]))
    elif len(leaves) > 1:
        builder.infer("the active branch is the one with the newest last message")
        builder.rewind(builder.find(leaves[-1]))


def _sorted_messages(messages: list[Foreign], builder: Builder) -> list[Foreign]:
    """The messages, oldest first. An export does not always list them in order."""
    indexes = [index for message in messages if type(index := message.get("index")) is int]
    if len(indexes) == len(messages):
        return [messages[n] for n in sorted(range(len(indexes)), key=indexes.__getitem__)]
    if not any(message.get("parent_message_uuid") for message in messages):
        builder.infer("the order is that of the times, so an edit or a retry is an ordinary turn")
    seen: Counter[tuple[str, bool]] = Counter()
    keys: list[tuple[timedelta, int, bool, int]] = []
    for message in messages:
        if not (created := time(message.get("created_at"))):
            return messages
        moment = datetime.fromisoformat(created)
        since = moment.replace(tzinfo=None) - datetime.min - (moment.utcoffset() or timedelta())
        # A prompt and its reply may share a time, and so may several such pairs.
        reply = message.get("sender") != "human"
        seen[str(since), reply] += 1
        keys.append((since, seen[str(since), reply], reply, len(keys)))
    return [messages[key[-1]] for key in sorted(keys)]


def _add_message(
    message: Foreign, key: int | str, parent: str | None, model_author: Author, builder: Builder
) -> None:
    sender = message["sender"]
    is_reply = sender == "assistant"
    summary: list[Part] = []
    with builder.reading(what="summary", of=message.get("compaction_summary")):
        summary = [as_text(b["text"]) for b in message.objects("compaction_summary") if b["text"]]
    if summary:
        builder.infer("a summary covers what came before its exchange")
        prompt = [parent] if is_reply and parent else []
        parent = builder.summary(summary, model(provider="anthropic"), after=prompt, parent=parent)
    parts: list[Part] = []
    meta: Json = {"id": message.get("uuid"), **others(message, _OF_MESSAGE)}
    if not is_reply and sender != "human":
        meta["sender"] = sender
    listed = {name: list(array(meta.get(name))) for name in ("blocks", "citations", "summaries")}
    blocks = message.get("content")
    if isinstance(blocks, str):
        blocks = [{"type": "text", "text": blocks}]
    for given in array(blocks):
        with builder.reading(what="block", of=given):
            block = an_object(given)
            parts += _block_parts(block, is_reply, parts, builder)
            if block.get("display_content"):
                builder.set_aside("copy of a block for the screen (display_content)")
            if rest := others(block, _OF_BLOCK):
                listed["blocks"].append({"type": block.get("type"), **rest})
            for name in ("citations", "summaries"):
                listed[name] += array(block.get(name))
    meta |= {name: found for name, found in listed.items() if found}
    # `text` is a flattened copy of the blocks, where there are any.
    if not parts and string(message.get("text")):
        parts.append(as_text(message["text"]))
    builder.turn(
        "assistant" if is_reply else "user",
        model_author if is_reply else HUMAN if sender == "human" else UNKNOWN,
        [*_files(message), *parts],
        parent=parent,
        key=key,
        time=message.get("created_at"),
        stop=message.get("stop_reason") if is_reply else None,
        meta=meta,
    )


def _block_parts(
    block: Foreign, is_reply: bool, earlier: list[Part], builder: Builder
) -> list[Part]:
    kind = block.get("type")
    if kind == "thinking":
        part: Part = {"type": "reasoning", "text": string(block.get("thinking")) or ""}
        if signature := string(block.get("signature")):
            part["opaque"] = {"issuer": "anthropic", "data": signature}
        return [part]
    if kind == "tool_use" and is_reply:
        return [builder.call(block.get("name"), block.get("input"), string(block.get("id")))]
    if kind == "tool_result" and is_reply:
        # The app ran the tool, so the result stays in the assistant's turn (`part-seat`).
        items = map(_result_item, one_or_many(block.get("content")))
        id, name = string(block.get("tool_use_id")), string(block.get("name"))
        id = id if builder.find_call(id) else None
        part = builder.result(filter(None, items), id, name=name, error=bool(block.get("is_error")))
        if not id and not any(each["type"] == "tool_call" for each in reversed(earlier)):
            part.pop("call", None)
        return [with_author(TOOL, part)]
    body = string(block.get("text")) or string(block.get("prompt"))
    if body and kind == "injected_prompt_block":
        return [with_author(HARNESS, as_text(body))]
    if not body and kind not in ("text", "token_budget"):
        builder.lose(f"block of the unknown type {quote(kind)}", of=block)
    return [as_text(body)] if body else []


def _result_item(given: object) -> Part | None:
    """An element of a result's content. One of an unknown type is kept as JSON text."""
    if not isinstance(given, dict):
        return as_text(given) if given else None
    item = members(given)
    if item.get("type") == "local_resource" and (name := item.get("file_path") or item.get("name")):
        return file(name=name, media_type=item.get("mime_type"))
    if item.get("type") == "knowledge":
        texts = (string(item.get(name)) for name in ("title", "url", "text"))
        return text("\n\n".join(filter(None, texts)))
    return as_text(item.get("text") or "") if item.get("type") == "text" else as_text(item)


def _files(message: Foreign) -> Iterator[Part]:
    """Uploads have a name and no bytes. An attachment has the text that the model saw of it."""
    for attachment in map(members, array(message.get("attachments"))):
        if name := string(attachment.get("file_name")):
            yield file(name=name)
        if extracted := string(attachment.get("extracted_content")):
            yield with_author(UNKNOWN, as_text(extracted))
    for upload in map(members, array(message.get("files_v2")) or array(message.get("files"))):
        if name := string(upload.get("file_name")) or string(upload.get("file_uuid")):
            yield file(name=name)
