"""Responses over HTTP."""

import re
from urllib.parse import unquote

from turnrec._core.types import Entry, Json
from turnrec._formats.row import HistoryAction
from turnrec._history.parts import without
from turnrec._history.vendor import data_of
from turnrec._traits.shapes import at, string_at

PATH = "/responses(/compact)?"
CONTENT = "input instructions tools"
SETTINGS = (
    "model context_management conversation include previous_response_id prompt reasoning"
    " service_tier text tool_choice truncation"
)
_ENDS = ("response.completed", "response.incomplete", "response.failed", "error")
# For each kind of delta: the item's list that it adds to, the event's index into that, and the
# member that grows.
_DELTAS = {
    "output_text": ("content", "content_index", "text"),
    "refusal": ("content", "content_index", "refusal"),
    "reasoning_text": ("content", "content_index", "text"),
    "reasoning_summary_text": ("summary", "summary_index", "text"),
    "function_call_arguments": ("", "", "arguments"),
    "custom_tool_call_input": ("", "", "input"),
}
_PARTS = {"content_part": "content", "reasoning_summary_part": "summary"}
_HISTORY_CALLS: dict[str, tuple[HistoryAction, str]] = {
    "POST": ("add", "/conversations/([^/]+)/items"),
    "DELETE": ("delete", "/conversations/([^/]+)/items/[^/]+"),
    "GET": ("fetch", "/responses/([^/]+)"),
}


def is_last(event: Json) -> bool:
    return event.get("type") in _ENDS or bool(event.get("error"))


def assemble(events: list[Json]) -> tuple[Json, bool]:
    last = events[-1] if events else {}
    if last.get("type") in ("response.failed", "error") or last.get("error"):
        return {"error": last}, False
    if is_last(last) and last["response"].get("output"):
        return last["response"], True
    body: Json = {}
    items: dict[int, Json] = {}
    for event in events:
        body = event.get("response") or body
        what, _, step = string_at(event, "type").removeprefix("response.").rpartition(".")
        if what == "output_item":
            items[event["output_index"]] = event["item"]
        elif what in _PARTS and step == "added":
            item = items[event["output_index"]]
            item[_PARTS[what]] = [*(item.get(_PARTS[what]) or ()), event["part"]]
        elif what in _DELTAS and step == "delta":
            (parts, index, member), item = _DELTAS[what], items[event["output_index"]]
            holder = item[parts][event[index]] if parts else item
            holder[member] = (holder.get(member) or "") + event["delta"]
    if not is_last(last):
        body = without(body, "status", "usage")
    return {**body, "output": list(items.values())} if body else {}, is_last(last)


def continues(request: Json) -> str | None:
    conversation = at(request, "conversation", "id") or string_at(request, "conversation")
    return string_at(request, "previous_response_id") or conversation or None


def continuation_ids(reply: Entry) -> list[str]:
    original = at(reply, "meta", "original")
    ids = at(original, "id"), at(original, "conversation", "id")
    return [id for id in ids if isinstance(id, str)]


def history_call(method: str, path: str) -> tuple[HistoryAction, str] | None:
    if method not in _HISTORY_CALLS:
        return None
    action, pattern = _HISTORY_CALLS[method]
    found = re.search(f"{pattern}/?$", path)
    return (action, unquote(found[1])) if found else None


def is_kept(item: Entry) -> bool:
    """The server keeps a request's `input`, and not its `instructions`, `tools` or `prompt`."""
    if item.get("role") == "system":
        return any("message" in data_of(part) for part in item["parts"])
    return string_at(item, "meta", "original", "missing") != "prompt"
