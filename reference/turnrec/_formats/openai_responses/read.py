"""Reads a request, a list of items, a response, or what the compact endpoint returns."""

from collections.abc import Iterable

from turnrec._core.errors import Error
from turnrec._core.parts import without
from turnrec._core.types import Author, Part
from turnrec._formats.openai_responses.items import COMPACTIONS, ItemReader
from turnrec._import import (
    Builder,
    Foreign,
    Original,
    Row,
    an_object,
    as_text,
    members,
    model,
    string,
    time,
    usage,
)
from turnrec._import.api import from_sdk, refuse_errors
from turnrec._import.facts import safe


def split(original: Original) -> Iterable[Row]:
    return original.documents()


def build(material: Row, builder: Builder) -> None:
    reader = _Responses(builder)
    given = reader.unwrapped(material.value)
    if (page := members(given)).get("object") == "list":
        if page.get("has_more"):
            builder.lose("further pages of the list of items")
        builder.infer("stored items are taken as oldest first, as `order=asc` lists them")
        given = page.an_array("data")
    body = Foreign(input=given) if isinstance(given, list) else an_object(given, "the request")
    if "input" in body:
        reader.addressed(body, "input", "instructions", "tools", "output", "usage")
        reader.request(body)
    elif body.get("object") != "response.compaction":
        reader.opening(from_sdk(body))
        reader.missing_request()
    if "input" not in body or body.get("output"):
        reply(body, builder)


def reply(body: Foreign, builder: Builder) -> None:
    if not body.get("output"):
        refuse_errors(body)
    if not isinstance(body.get("output"), list):
        raise Error("this is not a response of the Responses API, which has a list `output`")
    if body.get("status") in ("queued", "in_progress"):
        raise Error(f"this response is still {body['status']}; wait for it to finish")
    _Responses(builder).response(from_sdk(body))


class _Responses(ItemReader):
    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        # The assistant's items so far, which together are one turn.
        self._reply: list[Part] = []
        self._author: Author | None = None
        self._last: str | None = None

    def opening(self, body: Foreign) -> None:
        tools = self.declarations(body.get("tools"), lambda tool: [self.tool(tool, "parameters")])
        self.declare(tools)
        if isinstance(body.get("instructions"), list):
            self._items(body["instructions"])
        elif body.get("instructions"):
            self.supplied("system", [as_text(body["instructions"])])

    def request(self, body: Foreign) -> None:
        self.opening(body)
        for name in ("prompt", "previous_response_id", "conversation"):
            if body.get(name):  # What came before is on the server.
                self.builder.gap(meta={"missing": name})
        given = body["input"]
        self._items([{"role": "user", "content": given}] if isinstance(given, str) else given)

    def response(self, body: Foreign) -> None:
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
            with self.builder.reading(what="item", of=item):
                self._item(an_object(item))
        self._end_reply()

    def _end_reply(self) -> None:
        parts, self._reply = self._reply, []
        if parts and self._author:
            self._last = self.builder.turn("assistant", self._author, parts)
        elif parts:
            self.supplied("assistant", parts)

    def _item(self, item: Foreign) -> None:
        kind = string(item.get("type")) or ("message" if "role" in item else "item_reference")
        if kind == "message":
            self._message(item)
        elif kind == "reasoning":
            self._reply.append(self.reasoning(item))
        elif kind.endswith("_call") and kind != "tool_search_call":
            self._reply += self.call(item)
        elif kind.endswith("_call_output"):
            self._end_reply()
            self.supplied("tool", [self.output(item)])
        elif kind in COMPACTIONS and string(item.get("encrypted_content")):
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

    def _message(self, item: Foreign) -> None:
        seat, meta = self.seat(item.get("role"))
        given, shape = item.get("content"), without(item, "role", "content")
        parts = self.parts(given, self.piece)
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

    def piece(self, block: Foreign) -> Part:
        padded = self._author and not block.get("logprobs")
        return super().piece(without(block, "logprobs") if padded else block)

    def _compaction(self, item: Foreign) -> None:
        system = set(self.system_items())
        rest = [id for id in self.builder.context() if id not in system]
        # The compact endpoint returns the user's messages and then the summary, to be sent whole.
        retained = all(self.builder.entries[id].get("role") == "user" for id in rest)
        self.compacted(self.compaction(item), self._author or model(), rest if retained else ())
        self._last = self._last or self.builder.tip
