"""Imports ChatGPT's conversations: every branch, with the visible one as the tip."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, cast

from turnrec._core.errors import Error
from turnrec._core.text import quote
from turnrec._core.types import Author, Part, Role
from turnrec._formats.chatgpt.declared import OF_BLANK_NODE, RUN_DUPLICATES
from turnrec._history.parts import HARNESS, HUMAN, SYSTEM, TOOL, UNKNOWN, text, without
from turnrec._import import (
    Builder,
    Foreign,
    Misshapen,
    Original,
    Row,
    array,
    as_text,
    file,
    members,
    model,
    others,
    parents_first,
    string,
    time,
)
from turnrec._import.facts import media_type_of
from turnrec._import.foreign import parsed
from turnrec._import.text_search import texts_in
from turnrec._render.files import sniffed_type
from turnrec._traits.shapes import at

# The members that hold text, for each type of content without `parts`.
_TEXT_MEMBERS = {
    "code": ("text",),
    "execution_output": ("text",),
    "system_error": ("name", "text"),
    "tether_browsing_code": ("text",),
    "tether_browsing_display": ("result", "summary"),
    "tether_quote": ("title", "url", "text"),
    "sonic_webpage": ("title", "url", "snippet", "text"),
    "user_editable_context": ("user_profile", "user_instructions"),
    "model_editable_context": ("model_set_context", "repo_summary", "structured_context"),
    "reasoning_recap": ("content",),
}
# Metadata that is padding, or repeats what the turn holds.
_REPEATED = "pad timestamp_ parent_id is_complete finish_details model_slug attachments"
# The members that a turn holds in its own form. Any other goes into `meta`.
_OF_MESSAGE = "id author content metadata create_time recipient channel status weight"
_ROLES: tuple[Role, ...] = (*SYSTEM, "user", "assistant", "tool")
_REASONER = "a8km123"  # The "tool" under which o1's reasoning summaries are stored.
_FILE_ID = re.compile(r"file[-_][A-Za-z0-9]+")


class _Assets:
    """The uploads and images that an export holds beside its conversations."""

    def __init__(self, original: Original) -> None:
        self._original = original

    @cached_property
    def _paths(self) -> dict[str, str]:
        """Each file's path by its id, with which its name starts."""
        top = self._original.listing()
        folders = [name for name in top if name == "dalle-generations" or name.startswith("user-")]
        paths = [*top, *(f"{f}/{name}" for f in folders for name in self._original.listing(f))]
        return {id[0]: path for path in paths if (id := _FILE_ID.match(path.rpartition("/")[2]))}

    @cached_property
    def _names(self) -> dict[str, object]:
        listed = self._original.sibling("conversation_asset_file_names.json")
        rows = listed.documents(quietly=True) if listed else ()
        return {name: given for row in rows for name, given in members(row.value).items()}

    def file(self, pointer: str, about: dict[str, object], builder: Builder) -> Part:
        """The file with its bytes if the export has them, and otherwise its address or name."""
        name, media_type = string(about.get("name")), string(about.get("mime_type"))
        path = self._paths.get(pointer.rpartition("/")[2])
        if found := self._original.sibling(path):
            name = name or string(self._names.get(found.basename)) or found.basename
            with suppress(Error, OSError):
                if (data := found.data()) is not None:
                    media_type = media_type or sniffed_type(data) or media_type_of(name)
                    return file(data=data, name=name, media_type=media_type)
            builder.lose("data of an attachment that is unreadable or over 32 MiB")
        uri = pointer if "://" in pointer else None
        return file(uri=uri, name=name or (None if uri else pointer), media_type=media_type)


class _Call(NamedTuple):
    id: str
    name: str  # The tool's.
    turn: str  # The id of the turn that made the call.


def split(original: Original) -> Iterator[Row]:
    assets = _Assets(original)
    return (Row(row.line, (row.value, assets)) for row in original.documents())


def build(row: Row, builder: Builder) -> None:
    given, assets = cast(tuple[object, _Assets], row.value)
    conversation = members(given)
    builder.describe(
        title=conversation.get("title"),
        time=conversation.get("create_time"),
        meta={
            "id": conversation.get("conversation_id") or conversation.get("id"),
            "updated": time(conversation.get("update_time")),
            **others(conversation, "title create_time update_time mapping current_node id"),
            "conversation_id": None,
        },
    )
    if not isinstance(conversation.get("mapping"), dict):
        raise Error("it has no `mapping`, which a ChatGPT conversation has")
    nodes = {key: members(node) for key, node in conversation.an_object("mapping").items()}
    by_child = {string(c): key for key, node in nodes.items() for c in array(node.get("children"))}
    parents = {key: string(node.get("parent", by_child.get(key))) for key, node in nodes.items()}
    calls: dict[str | None, _Call | None] = {}  # By node: the call that a result there answers.
    setting = conversation.get("default_model_slug")  # The model that is chosen in the app.
    order = parents_first(parents)
    for key in order:
        above = parents[key]
        is_root = above == "client-created-root" and above not in nodes
        parent = None if is_root else builder.after(above)
        builder.alias(key, parent)
        call = calls[key] = calls.get(above)
        if nodes[key].get("message") is not None:
            with builder.reading(what="message", of=nodes[key]["message"]):
                message, report = _split_report(nodes[key].an_object("message"))
                calls[key] = _add_message(key, message, parent, call, assets, setting, builder)
                if report:  # The model that was chosen only started the research.
                    _add_message(key, report, builder.find(key), None, assets, None, builder)
    current = string(conversation.get("current_node"))
    if current not in nodes and nodes:
        inner = set(parents.values())
        leaves = [key for key in reversed(order) if key not in inner] or order
        if len(leaves) > 1:
            builder.infer("the active branch is the one with the newest last message")
        current = max(leaves, key=lambda key: _created(nodes[key]))
    builder.rewind(builder.find(current))


def _created(node: Foreign) -> str:
    return (time(at(node, "message", "create_time")) or "").removesuffix("Z")


def _split_report(message: Foreign) -> tuple[Foreign, Foreign]:
    """A message, and the Deep Research report that only the state of its widget holds."""
    metadata = members(message.get("metadata"))
    sdk = members(metadata.get("chatgpt_sdk"))
    given = sdk.get("widget_state")
    try:
        state = members(parsed(given) if isinstance(given, str) else given)
    except Misshapen:
        state = Foreign()
    if not (report := members(state.get("report_message"))):
        return message, report
    sdk = Foreign(sdk, widget_state=without(state, "report_message"))
    return Foreign(message, metadata=Foreign(metadata, chatgpt_sdk=sdk)), report


def _add_message(
    key: str,
    message: Foreign,
    parent: str | None,
    call: _Call | None,
    assets: _Assets,
    setting: object,
    builder: Builder,
) -> _Call | None:
    """Adds a node's turn, and returns the call that a result below it would answer.

    `setting` is the model that the conversation is set to, for a reply that names none.
    """
    sender = message.an_object("author")
    stated_role, name = sender["role"], string(sender.get("name"))
    content, metadata = members(message.get("content")), members(message.get("metadata"))
    kind = string(content.get("content_type"))
    recipient = string(message.get("recipient")) or "all"
    parts = list(_parts(message, assets, builder))
    meta = {"id": key, "name": name, "channel": message.get("channel")}
    meta |= others(metadata, _REPEATED) | others(message, _OF_MESSAGE)
    meta["aggregate_result"] = others(members(meta.get("aggregate_result")), RUN_DUPLICATES) or None
    meta["author"] = others(sender, "role name") or None
    if kind in _TEXT_MEMBERS:
        meta["content"] = others(content, f"content_type {' '.join(_TEXT_MEMBERS[kind])}") or None
    about = (members(part).get("metadata") for part in array(content.get("parts")))
    meta["files"] = [known for each in about if (known := others(members(each), ""))] or None
    if message.get("status") != "finished_successfully":
        meta["status"] = message.get("status")
    if message.get("weight") != 1:
        meta["weight"] = message.get("weight")
    if kind == "reasoning_recap":  # The app's label for the time spent.
        builder.note("label", {**meta, "text": _joined_text(parts)}, about=parent)
        return call
    role: Role = next((each for each in _ROLES if each == stated_role), "user")
    author = _author(stated_role, kind, metadata, setting)
    if role != stated_role:
        meta["role"] = stated_role
    if role == "tool" and name == _REASONER:
        author = _author("assistant", kind, metadata, setting)
        role, kind = "assistant", "thoughts"
    new_call = None
    if kind == "thoughts" and role == "assistant":
        parts = [{**p, "type": "reasoning"} if p["type"] == "text" else p for p in parts]
    elif role == "assistant" and recipient != "all":
        new_call = builder.call(recipient, _joined_text(parts))
        parts = [new_call, *(part for part in parts if part["type"] != "text")]
    elif role == "tool":
        parts = [_result(parts, name, call, parent, kind == "system_error")]
    if not parts:  # The app leaves blank nodes in every conversation.
        if texts_in(others(Foreign(meta), OF_BLANK_NODE)):  # Custom instructions, say.
            builder.note("blank", meta, about=parent)
        return call
    id = builder.turn(
        role,
        author,
        parts,
        parent=parent,
        key=key,
        time=message.get("create_time"),
        stop=at(metadata, "finish_details", "type") if stated_role == "assistant" else None,
        meta=meta,
    )
    if new_call:
        return _Call(new_call["call"], recipient, id)
    return None if role == "user" else call


def _author(role: object, kind: object, metadata: Foreign, setting: object) -> Author:
    if kind in ("user_editable_context", "model_editable_context") or role in SYSTEM:
        return HARNESS
    if role == "assistant":
        if answered := string(metadata.get("model_slug")):
            return model(answered, "response", "openai")
        asked = string(metadata.get("default_model_slug"))  # The picker, as it was set then.
        name = asked or setting
        return model(None if name == "auto" else name, "request" if asked else "setting", "openai")
    if role == "user" and not metadata.get("is_visually_hidden_from_conversation"):
        return HUMAN
    return TOOL if role == "tool" else UNKNOWN


def _result(
    content: list[Part], name: str | None, call: _Call | None, parent: str | None, error: bool
) -> Part:
    """There are no call ids. A result answers the nearest call above it, if that is its tool's."""
    part: Part = {"type": "tool_result"}
    if call and (call.turn == parent or (name or "").split(".")[0] == call.name.split(".")[0]):
        part["call"] = call.id
    part["content"] = content
    if error:
        part["error"] = True
    return part


def _joined_text(parts: list[Part]) -> str:
    return "\n".join(part["text"] for part in parts if part["type"] == "text")


def _parts(message: Foreign, assets: _Assets, builder: Builder) -> Iterator[Part]:
    """A message's text and files."""
    given, metadata = message["content"], members(message.get("metadata"))
    content = Foreign(parts=[given]) if isinstance(given, str) else message.an_object("content")
    kind = string(content.get("content_type")) or ""
    attachments = map(members, array(metadata.get("attachments")))
    uploads = {string(each.get("id")) or n: each for n, each in enumerate(attachments)}
    for element in array(content.get("parts")):
        if not isinstance(element, dict):
            if element not in ("", None):
                yield as_text(element)
            continue
        part = members(element)
        inner = [part, members(part.get("audio_asset_pointer"))]
        inner += map(members, array(part.get("frames_asset_pointers")))
        pointers = [pointer for each in inner if (pointer := string(each.get("asset_pointer")))]
        for pointer in pointers:
            yield assets.file(pointer, uploads.pop(pointer.rpartition("/")[2], Foreign()), builder)
        if string(part.get("text")):
            yield as_text(part["text"])
        elif not pointers and part.get("content_type") != "audio_transcription":
            builder.lose(f"part of the unknown type {quote(part.get('content_type'))}", of=part)
    for thought in map(members, array(content.get("thoughts"))):
        yield from _text_parts(thought, ("summary", "content"))
    yield from _text_parts(content, _TEXT_MEMBERS.get(kind, ("text",)))
    known = kind in (*_TEXT_MEMBERS, "thoughts") or "parts" in content
    if not known and others(content, "content_type text"):
        builder.lose(f"content of the unknown type {quote(kind)}", of=content)
    for output in map(members, array(at(metadata, "aggregate_result", "messages"))):
        if pointer := string(output.get("image_url")):
            yield assets.file(pointer, {}, builder)
    for id, upload in uploads.items():
        if string(id) or string(upload.get("name")):
            yield assets.file(string(id) or "", upload, builder)


def _text_parts(content: Foreign, names: tuple[str, ...]) -> list[Part]:
    found = [as_text(content[name])["text"] for name in names if content.get(name)]
    return [text("\n\n".join(found))] if found else []
