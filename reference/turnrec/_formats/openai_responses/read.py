"""Reads a request, a list of items, a response, or what the compact endpoint returns."""

from collections.abc import Iterable

from turnrec._core.errors import Error
from turnrec._core.parts import without
from turnrec._core.types import Author, Json, Part
from turnrec._core.vendor import CLIENT_CALLS, raw_json
from turnrec._import import (
    Builder,
    Original,
    Row,
    as_text,
    file,
    members,
    model,
    string,
    time,
    usage,
)
from turnrec._import.api import Reader, from_sdk, refuse_errors
from turnrec._import.facts import safe

_COMPACTIONS = ("compaction", "compaction_summary", "context_compaction")
# What identifies an item, as against what the model wrote in it.
_ENVELOPE = ("type", "id", "call_id", "status")


def split(original: Original) -> Iterable[Row]:
    return original.documents()


def build(material: Row, builder: Builder) -> None:
    reader = _Responses(builder)
    body = reader.unwrapped(material.value)
    if members(body).get("object") == "list":
        if body.get("has_more"):
            builder.lose("further pages of the list of items")
        builder.infer("stored items are taken as oldest first, as `order=asc` lists them")
        body = body["data"]
    if isinstance(body, list):
        body = {"input": body}
    if "input" in members(body):
        reader.addressed(body, "input", "instructions", "tools", "output", "usage")
        reader.request(body)
    elif body.get("object") != "response.compaction":
        reader.opening(from_sdk(body))
        reader.missing_request()
    if "input" not in body or body.get("output"):
        reply(body, builder)


def reply(body: Json, builder: Builder) -> None:
    if not body.get("output"):
        refuse_errors(body)
    if not isinstance(body.get("output"), list):
        raise Error("this is not a response of the Responses API, which has a list `output`")
    if body.get("status") in ("queued", "in_progress"):
        raise Error(f"this response is still {body['status']}; wait for it to finish")
    _Responses(builder).response(from_sdk(body))


class _Responses(Reader):
    format = "openai-responses"

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        # The assistant's items so far, which together are one turn.
        self._reply: list[Part] = []
        self._author: Author | None = None
        self._last: str | None = None

    def opening(self, body: Json) -> None:
        self.declare(body.get("tools"), lambda tool: [self.tool(tool, "parameters")])
        if isinstance(body.get("instructions"), list):
            self._items(body["instructions"])
        elif body.get("instructions"):
            self.supplied("system", [as_text(body["instructions"])])

    def request(self, body: Json) -> None:
        self.opening(body)
        for name in ("prompt", "previous_response_id", "conversation"):
            if body.get(name):  # What came before is on the server.
                self.builder.gap(meta={"missing": name})
        given = body["input"]
        self._items([{"role": "user", "content": given}] if isinstance(given, str) else given)

    def response(self, body: Json) -> None:
        self._author = self.author(body.get("model"))
        if body.get("object") == "response.compaction":
            self.issuer = "openai"
        self._items(body["output"])
        if self._last is None:
            self._last = self.builder.turn("assistant", self._author, [])
        counts, entry = members(body.get("usage")), self.builder.entries[self._last]
        given = members(counts.get("input_tokens_details"))
        total = usage(
            counts.get("input_tokens"),
            counts.get("output_tokens"),
            cache_read=given.get("cached_tokens"),
            cache_write=given.get("cache_write_tokens"),
            reasoning=members(counts.get("output_tokens_details")).get("reasoning_tokens"),
        )
        if total:
            entry["usage"] = total
        if created := time(body.get("created_at")):
            entry["time"] = created
        stop = string(members(body.get("incomplete_details")).get("reason") or body.get("status"))
        if stop and entry["type"] == "turn":
            entry["stop"] = stop
        if about := self.about(body, "output model usage created_at status"):
            entry["meta"] = {"original": safe(about)}

    def _items(self, items: object) -> None:
        for item in self.each(items, "items"):
            with self.builder.reading(what="item"):
                self._item(item)
        self._end_reply()

    def _end_reply(self) -> None:
        parts, self._reply = self._reply, []
        if parts and self._author:
            self._last = self.builder.turn("assistant", self._author, parts)
        elif parts:
            self.supplied("assistant", parts)

    def _item(self, item: Json) -> None:
        kind = string(item.get("type")) or ("message" if "role" in item else "item_reference")
        if kind == "message":
            self._message(item)
        elif kind == "reasoning":
            self._reply.append(self._reasoning(item))
        elif kind.endswith("_call") and kind != "tool_search_call":
            self._reply += self._call(item)
        elif kind.endswith("_call_output"):
            self._end_reply()
            self.supplied("tool", [self._output(item)])
        elif kind in _COMPACTIONS and string(item.get("encrypted_content")):
            self._end_reply()
            self._compaction(item)
        elif kind == "item_reference":
            self._end_reply()
            tip = self.builder.tip
            if tip is None or self.builder.entries[tip].get("method") != "gap":
                self.builder.gap(meta={"missing": item["id"]})
        elif kind.endswith(("_response", "_trigger")):
            self._end_reply()
            self.supplied("user", [self.unknown(item)])
        else:
            self._reply.append(self.unknown(item))

    def _message(self, item: Json) -> None:
        seat, meta = self.seat(item.get("role"))
        given, shape = item.get("content"), without(item, "role", "content")
        parts = self.parts(given, self._piece)
        if self._author and seat != "assistant":  # A copy's id is not taken as input.
            meta = (meta or {}) | {"id": shape.pop("id", None)}
        if isinstance(given, list):
            shape["content"] = []
        follows = seat == "assistant" and self._reply and self._reply[-1]["type"] == "text"
        if parts and (
            shape or follows or seat == "system" or not parts[0].get("text", "x").strip()
        ):
            self.marked(parts[0], {"message": shape})
        if seat == "assistant":
            self._reply += parts
        else:
            self._end_reply()
            self.supplied(seat, parts, meta)

    def _piece(self, block: Json) -> Part:
        kind = block.get("type", "text" if "text" in block else None)
        if kind in ("input_text", "output_text", "text"):
            rest = without(block, "type", "text")
            if self._author and not rest.get("logprobs"):
                rest.pop("logprobs", None)
            return self.marked(as_text(block["text"]), rest)
        if kind == "refusal":
            return self.marked(as_text(block["refusal"]), {"type": kind})
        if kind not in ("input_image", "input_file"):
            return self.unknown(block, field="content")
        sources = ("image_url", "file_data", "file_url", "file_id")
        member = next(filter(block.get, sources), "file_id")
        given, name = block[member], block.get("filename")
        raw = given if member == "file_data" and not given.startswith("data:") else None
        media = "image/*" if kind == "input_image" else None
        part = file(data=raw, uri=given, name=name, media_type=media)
        hint = {"field": member} if member == "file_id" else {}
        return self.marked(part, without(block, member, "filename") | hint)

    def _reasoning(self, item: Json) -> Part:
        data = without(item, "type", "summary", "content", "encrypted_content")
        texts: list[str] = []
        for name in ("summary", "content"):
            if isinstance(item.get(name), list):
                found = [
                    each["text"] for each in self.parts(item[name], lambda p: as_text(p["text"]))
                ]
                data[name] = [len(each) for each in found]
                texts += found
        part: Part = {"type": "reasoning"}
        if texts:
            part["text"] = "\n\n".join(texts)
        return self.sealed(self.own(self.marked(part, data)), item.get("encrypted_content"))

    def _call(self, item: Json) -> list[Part]:
        kind, key = item["type"], item.get("call_id")
        if kind in ("function_call", "custom_tool_call"):
            member, usual = ("arguments", ["type"]) if kind == "function_call" else ("input", [])
            call = self.builder.call(item["name"], item.get(member), key)
            return [self.own(self.marked(call, without(item, "name", member, *usual)))]
        picture = string(item.get("result")) if kind == "image_generation_call" else None
        said = without(item, *_ENVELOPE, *(["result"] if picture else []))
        envelope = {name: item[name] for name in _ENVELOPE if name in item} | {"json": True}
        name = string(item.get("name")) if kind not in CLIENT_CALLS else None
        call = self.builder.call(name or kind.removesuffix("_call"), raw_json(said), key)
        parts = [self.marked(call, envelope)]
        if picture:
            media = f"image/{string(item.get('output_format')) or '*'}"
            content = [file(data=picture, media_type=media)]
            parts.append(
                self.own({"type": "tool_result", "call": call["call"], "content": content})
            )
        return parts

    def _output(self, item: Json) -> Part:
        kind, given = item["type"], item.get("output")
        data: Json = without(item, "call_id", "output", "type")
        if kind in ("function_call_output", "custom_tool_call_output"):
            if isinstance(given, list):
                content, data["output"] = self.pieces(given, self._piece)
            else:
                content = [] if given is None else [as_text(given)]
        elif picture := string(members(given).get("image_url")):
            content, data["type"] = [file(uri=picture, media_type="image/*")], kind
        else:
            content = [as_text(without(item, *_ENVELOPE))]
            data = {name: item[name] for name in ("type", "id", "status") if name in item}
        key = item.get("call_id", item.get("id"))
        return self.marked(self.builder.result(content, key), data)

    def _compaction(self, item: Json) -> None:
        part = self.marked(Part(type="other"), without(item, "encrypted_content"))
        self.sealed(part, item["encrypted_content"])
        system = set(self.system_items())
        rest = [id for id in self.builder.context() if id not in system]
        # The compact endpoint returns the user's messages and then the summary, to be sent whole.
        retained = all(self.builder.entries[id].get("role") == "user" for id in rest)
        self.compacted(part, self._author or model(), rest if retained else ())
        self._last = self._last or self.builder.tip
