"""Reads a request, a list of items, a response, or what the compact endpoint returns."""

from collections.abc import Iterable, Iterator

from turnrec._core.errors import Error
from turnrec._core.types import Author, Part, Tool
from turnrec._formats.openai_responses import ASKING, run_by_provider
from turnrec._formats.openai_responses.items import COMPACTIONS, STEERING, ItemReader
from turnrec._history.parts import HARNESS, by, without
from turnrec._history.vendor import namespace_of, raw_json
from turnrec._import import (
    Builder,
    Foreign,
    Original,
    Row,
    an_object,
    array,
    as_text,
    label,
    members,
    model,
    one_or_many,
    string,
    time,
    usage,
)
from turnrec._import.api import from_sdk, refuse_errors
from turnrec._import.facts import safe

_ON_SERVER = ("prompt", "previous_response_id", "conversation")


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
    if "output" not in body and any(map(body.get, _ON_SERVER)):
        body.setdefault("input", [])  # Such a request needs none.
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
        # The calls that the provider ran. Their outputs are part of the reply.
        self._hosted: set[str] = set()

    def opening(self, body: Foreign) -> None:
        self.declare(self.declarations(body.get("tools"), self._tools))
        if isinstance(body.get("instructions"), list):
            self._items(body["instructions"])
        elif body.get("instructions"):
            self.supplied("system", [as_text(body["instructions"])])

    def _tools(self, declared: Foreign) -> Iterator[Tool]:
        """The tools of one declaration. A namespace holds several of the caller's own."""
        group, inside = string(declared.get("name")), array(declared.get("tools"))
        if declared.get("type") == "namespace" and group and inside:
            shape = self.public(without(declared, "type", "name", "tools"))
            for each in inside:
                yield self.tool(an_object(each), "parameters", namespace=group, message=shape)
            return
        tool = self.tool(declared, "parameters")
        if declared.get("type") == "tool_search" and declared.get("execution") == "client":
            tool["schema"] = raw_json(declared.get("parameters") or {"type": "object"})
            if description := string(declared.get("description")):
                tool["description"] = description
        yield tool

    def _defined(self, declarations: object) -> list[Tool]:
        return [t for part in self.declarations(declarations, self._tools) for t in part["tools"]]

    def _named(self, reference: Foreign) -> list[Tool]:
        if reference.get("type") == "namespace":
            return [tool for tool in self.known if namespace_of(tool) == reference.get("name")]
        name = reference.get("name") or reference.get("server_label") or reference.get("type")
        key = reference.get("namespace", ""), name
        return [tool for tool in self.known if (namespace_of(tool), tool["name"]) == key]

    def _changed_tools(self, item: Foreign) -> list[Part]:
        """The tools that hold after an item, if it lists further ones or has an update."""
        change = members(item.get("tools"))
        added = self._defined(array(item.get("tools")))
        for entry in map(members, array(change.get("replace", change.get("add")))):
            added += self._defined(one_or_many(entry.get("definition")))
            added += self._named(members(entry.get("reference")))
        removed = [t for each in array(change.get("remove")) for t in self._named(members(each))]
        removed = self.offered if "replace" in change else removed
        return [self.amended(added, removed)] if added or removed else []

    def request(self, body: Foreign) -> None:
        self.opening(body)
        for name in _ON_SERVER:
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
        if about := self.about(body, "output model created_at status"):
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
        kind = label(item.get("type")) or ("message" if "role" in item else "item_reference")
        if kind == "message":
            self._message(item)
        elif kind == "reasoning":
            self._reply.append(self.reasoning(item))
        elif kind.startswith("tool_search_") and item.get("execution") != "client":
            self._reply.append(self.unknown(item))
        elif kind.endswith("_call"):
            parts = self.call(item)
            self._reply += parts
            if run_by_provider(parts[0]):
                self._hosted.add(parts[0]["call"])
        elif kind.endswith("_call_output") or kind == "tool_search_output":
            self._output(item)
        elif kind in STEERING:
            self._steering(item)
        elif kind in COMPACTIONS and string(item.get("encrypted_content")):
            self._end_reply()
            self._compaction(item)
        elif kind == "item_reference":
            self._end_reply()
            tip = self.builder.tip
            if tip is None or self.builder.entries[tip].get("method") != "gap":
                self.builder.gap(meta={"missing": item["id"]})
        elif kind.endswith(ASKING):
            self._end_reply()
            self.supplied("user", [self.unknown(item)])
        else:
            self._reply.append(self.unknown(item))

    def _steering(self, item: Foreign) -> None:
        # An update holds its declarations two levels deeper than a list of tools does.
        item = self.public(item, -2 if item["type"] == "configuration_update" else 0)
        parts = [self.unknown(item), *([] if self._author else self._changed_tools(item))]
        # Reasoning has to stay with the item that follows it, and a call with its output.
        if self._author or (self._reply and self._reply[-1]["type"] in ("reasoning", "tool_call")):
            self._reply += [by(HARNESS, part) for part in parts]
        else:
            self._end_reply()
            self.supplied("developer", parts)

    def _output(self, item: Foreign) -> None:
        result = self.output(item)
        if result.get("call") in self._hosted:
            self._reply.append(result)
        else:
            self._end_reply()
            found = self._changed_tools(item) if item["type"] == "tool_search_output" else []
            self.supplied("tool", [result, *found])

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
