"""Writes a rollout that `codex resume` continues from. Its items are a Responses request's."""

from collections.abc import Container, Iterator

from turnrec._core.known import known_parts
from turnrec._core.types import Json
from turnrec._formats.codex.parts import texts_of
from turnrec._formats.codex.sessions import day_and_name
from turnrec._formats.codex.settings import provider
from turnrec._formats.openai_responses import PROFILE
from turnrec._formats.openai_responses.check import ResponsesCheck
from turnrec._formats.openai_responses.write import ResponsesWriter
from turnrec._history.parts import parts_of
from turnrec._import import Foreign
from turnrec._render import Exported, Selection, resume, wording
from turnrec._render.conversation import Changes
from turnrec._render.write import data_url
from turnrec._shell import Place

_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call")
# Codex skips a row that it cannot parse, and says nothing.
_KNOWN = (
    *("message", "reasoning", "compaction", "web_search_call", "image_generation_call", *_CALLS),
    *("function_call_output", "custom_tool_call_output", "tool_search_output"),
)


def export(selection: Selection) -> Exported:
    log = resume.AgentExport(selection)
    changes, session, time = log.changes, log.session, log.time
    writer = ResponsesWriter(resume.for_agent(selection, changes), PROFILE, ResponsesCheck)
    exported = writer.export()
    changes.extend(exported.changes)
    request = exported.value
    assert isinstance(request, dict)
    items = request["input"] if selection.next else request["input"][:-1]
    if "instructions" in request:
        items.insert(0, {"role": "developer", "content": request["instructions"]})
    # The texts and image URLs that the user typed or attached.
    typed = {(selection.next or "").strip()} | {
        part.get("text", "").strip() or ("data" in part and data_url(part)) or part.get("uri")
        for item in selection.items
        for part in known_parts(parts_of(item))
        if resume.is_typed(part, item)
    }
    about = {"id": session, "timestamp": time, "cwd": log.cwd, "source": "cli"}
    about |= {"originator": "turnrec", "cli_version": "0.0.0"}
    if named := provider(log.cwd, selection.arguments):
        about["model_provider"] = named
    else:
        changes.add("other", None, "the log names no provider: none was found in Codex's settings")
    log.messages = writer.messages
    rows = [log.marked(_row("session_meta", about))]
    for item in items:
        rows.extend(_rows({"type": "message", **item}, typed, changes))
    day, name = day_and_name(session, time)
    return log.result(
        [{"timestamp": time, **row} for row in rows],
        "openai",
        lambda _: [["codex", "resume", session]],
        Place("CODEX_HOME", ".codex", f"sessions/{day}", name),
    )


def _row(type: str, payload: Json) -> Json:
    return {"type": type, "payload": payload}


def _rows(item: Json, typed: Container[object], changes: Changes) -> Iterator[Json]:
    """The item, and for a message the event from which Codex draws its transcript."""
    if item["type"] not in _KNOWN:
        changes.add("other", None, "an item that Codex does not read was left out")
        return
    if isinstance(item.get("output"), list):
        item["output"] = [_block(block, "input_text", changes) for block in item["output"]]
    if item["type"] != "message":
        yield _row("response_item", item)
        return
    role, content = item["role"], item["content"]
    kind = "output_text" if role == "assistant" else "input_text"
    blocks = [{"text": content}] if isinstance(content, str) else content
    item["role"] = "developer" if role == "system" else role
    item["content"] = [_block(block, kind, changes) for block in blocks]
    contents = [block.get("image_url") or block["text"].strip() for block in item["content"]]
    untyped = [index for index, each in enumerate(contents) if role == "user" and each not in typed]
    # Codex skips this member. Without it, a later import could not tell whose these are.
    yield _row("response_item", item) | ({"turnrec": {"untyped": untyped}} if untyped else {})
    if role == "assistant":
        message = "".join(texts_of(Foreign(item)))
        yield _row("event_msg", {"type": "agent_message", "message": message})
    elif role == "user":
        for each in texts_of(Foreign(item)):
            if each.strip() in typed:
                yield _row("event_msg", {"type": "user_message", "message": each})


def _block(block: Json, kind: str, changes: Changes) -> Json:
    """A block as Codex can read it: an image, or else text of the type `kind`."""
    if block.get("image_url"):
        return {"type": "input_image", "image_url": block["image_url"]}
    text = block.get("text", block.get("refusal"))
    if not isinstance(text, str):
        changes.add("file", None, "a file that Codex cannot hold is named in a note")
        text = wording.missing_file({"type": "file", "name": block.get("filename", "")})
    return {"type": kind, "text": text}
