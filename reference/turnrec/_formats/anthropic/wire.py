"""Messages over HTTP."""

from turnrec._core.types import Entry, Json
from turnrec._history.parts import without
from turnrec._history.vendor import json_object
from turnrec._traits.shapes import string_at

# The paths of Anthropic's own API, of Google Cloud and of Bedrock.
PATH = r"/v1/messages|(?<!count-tokens):(raw|streamRaw)Predict|/invoke(-with-response-stream)?"
CONTENT = "messages system tools"
SETTINGS = (
    "model cache_control compaction context_management inference_geo output_config output_format"
    " service_tier speed stop_sequences thinking thread tool_choice"
)


def is_last(event: Json) -> bool:
    return event.get("type") in ("message_stop", "error")


def assemble(events: list[Json]) -> tuple[Json, bool]:
    message: Json = {}
    blocks: dict[int, Json] = {}
    stops: dict[int, Json] = {}
    for event in events:
        match event.get("type"):
            case "error":
                return {"error": event}, False
            case "message_start":
                message = event["message"]
            case "content_block_start":
                block = blocks[event["index"]] = event["content_block"]
                if block["type"] == "fallback":
                    message["model"] = block["to"]["model"]
            case "content_block_delta":
                _apply_delta(blocks[event["index"]], event["delta"])
            case "content_block_stop":
                stops[event["index"]] = event
            case "message_delta":
                counts = _without_nulls(event.get("usage") or {})  # These are totals.
                message["usage"] = (message.get("usage") or {}) | counts
                message |= _without_nulls(event["delta"] | without(event, "type", "delta", "usage"))
    if not message:
        return {}, False
    message["content"] = message.get("content") or []
    for index, block in blocks.items():
        _add_block(block, stops.get(index), message)
    finished = bool(message.get("stop_reason"))
    if not finished:  # The output count of the first event is out of date.
        (message.get("usage") or {}).pop("output_tokens", None)
    return message, finished


def _without_nulls(members: Json) -> Json:
    return {name: value for name, value in members.items() if value is not None}


def _apply_delta(block: Json, delta: Json) -> None:
    for name, value in without(delta, "type").items():
        if name == "citation":
            block["citations"] = [*(block.get("citations") or ()), value]
        elif name in ("text", "thinking", "partial_json"):
            block[name] = block.get(name, "") + value
        else:
            block[name] = value


def _add_block(block: Json, stop: Json | None, message: Json) -> None:
    """Adds a streamed block to the message. An unfinished one goes in `incomplete_content`."""
    partial, incomplete = block.get("partial_json", ""), bool(stop and stop.get("incomplete"))
    if "input" in block:
        arguments = json_object(partial) if partial.strip() else block["input"] if stop else None
        incomplete |= arguments is None
        block = without(block, "input") if incomplete else {**block, "input": arguments}
    if incomplete:
        block["type"] = f"incomplete_{block['type']}"
        message["incomplete_content"] = [*(message.get("incomplete_content") or ()), block]
    else:
        message["content"].append(without(block, "partial_json"))


def continues(request: Json) -> str | None:
    return string_at(request, "thread", "previous_message_id") or None


def continuation_ids(reply: Entry) -> list[str]:
    return list(filter(None, [string_at(reply, "meta", "original", "id")]))


def history_call(method: str, path: str) -> None:
    """Only a request for a reply changes a thread."""


def is_kept(item: Entry) -> bool:
    """A thread keeps the system prompt and the tools with which it was created."""
    return True
