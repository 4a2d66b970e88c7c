"""Reads a request, a list of items, a response, or what the compact endpoint returns."""

from collections.abc import Iterator
from itertools import groupby

from turnrec._core.errors import Error
from turnrec._core.types import Author, Json, Part, Role, Tool
from turnrec._formats.openai_chat.read import is_blank_text
from turnrec._formats.openai_responses import ASKS_FOR_REPLY, CLIENT_CALLS, PROFILE, run_by_provider
from turnrec._history.parts import HARNESS, only, with_author, without
from turnrec._history.vendor import namespace_of, raw_json
from turnrec._import import (
    Builder,
    Foreign,
    Original,
    Row,
    an_object,
    array,
    as_text,
    file,
    label,
    members,
    model,
    one_or_many,
    string,
    time,
    usage,
)
from turnrec._import.api import Reader, from_sdk, refuse_errors
from turnrec._import.facts import safe
from turnrec._traits.shapes import at, string_at

# The members by which a request names earlier content that the server keeps.
_ON_SERVER = ("prompt", "previous_response_id", "conversation")
_CONTENT_TYPES = ("input_text", "output_text", "input_image", "input_file")
COMPACTIONS = ("compaction", "compaction_summary", "context_compaction")
# The types of item in which the server or its caller instructs the model.
INSTRUCTION_ITEMS = (
    "additional_tools",
    "configuration_update",
    "reasoning_deadline",
    "current_time_reminder",
)
# The members that identify an item. The model wrote the other members.
_ENVELOPE = ("type", "id", "call_id", "status", "execution", "caller")

split = Original.documents  # Each JSON document is one conversation.


def build(row: Row, builder: Builder) -> None:
    reader = _ResponsesReader(builder)
    given = reader.unwrapped(row.value)
    if (page := members(given)).get("object") == "list":
        if page.get("has_more"):
            builder.lose("further pages of the list of items")
        builder.infer("stored items are taken as oldest first, as `order=asc` lists them")
        given = page.an_array("data")
    body = Foreign(input=given) if isinstance(given, list) else an_object(given, "the request")
    if "output" not in body and any(map(body.get, _ON_SERVER)):
        body.setdefault("input", [])  # Such a request needs none.
    if "input" in body:
        reader.store_settings(body, "input", "instructions", "tools", "output", "usage")
        reader.request(body)
    elif body.get("object") != "response.compaction":
        reader.instructions_and_tools(from_sdk(body))
        reader.add_gap_for_request()
    if "input" not in body or body.get("output"):
        reply(body, builder)


def reply(body: Foreign, builder: Builder) -> None:
    if not body.get("output"):
        refuse_errors(body)
    if not isinstance(body.get("output"), list):
        raise Error("this is not a response of the Responses API, which has a list `output`")
    if body.get("status") in ("queued", "in_progress"):
        raise Error(f"this response is still {body['status']}; wait for it to finish")
    _ResponsesReader(builder).response(from_sdk(body))


def _is_whole_item(block: Json) -> bool:
    """Whether an SDK's object is an item of its own, and not a block of a message's content."""
    kind = string_at(block, "type")
    if kind in ("message", "reasoning"):
        return block.get("role") == "assistant" or "summary" in block
    return kind.endswith(("_call", "_call_output")) and ("call_id" in block or "id" in block)


def is_block(block: Json) -> bool:
    return string_at(block, "type") in _CONTENT_TYPES or _is_whole_item(block)


def is_tool(tool: Json) -> bool:
    """A function has its `name` at the top level, and a built-in tool has none."""
    if tool.get("type") in ("function", "custom", "namespace"):
        return "name" in tool
    return "type" in tool and not tool.keys() & {"name", "mcp_server_name"}


def request(role: Role, blocks: list[Json]) -> Json:
    if role == "tool":
        return {"input": [{"type": "function_call_output", "output": blocks}]}
    items: list[Json] = []
    for are_items, group in groupby(blocks, _is_whole_item):
        run = list(group)
        items += run if are_items else [{"role": role, "content": run}]
    return {"input": items}


class ItemReader(Reader):
    """Reads the items of the Responses API as parts, in a request, a response or a log."""

    profile = PROFILE

    def block(self, block: Foreign) -> Part:
        kind = block.get("type", "text" if "text" in block else None)
        if kind in ("input_text", "output_text", "text"):
            return self.with_vendor_data(as_text(block["text"]), without(block, "type", "text"))
        if kind == "refusal":
            return self.with_vendor_data(as_text(block["refusal"]), {"type": kind})
        if kind not in ("input_image", "input_file", "input_audio"):
            return self.other_part(block, field="content")
        sources = ("image_url", "file_data", "file_url", "audio_url", "file_id")
        member = next(filter(block.get, sources), "file_id")
        if kind == "input_audio" and member not in block:  # It is in Chat Completions' shape.
            return self.other_part(block, field="content")
        given, name = block.a_string(member), block.get("filename")
        raw = given if member == "file_data" and not given.startswith("data:") else None
        media = {"input_image": "image/*", "input_audio": "audio/*"}.get(str(kind))
        part = file(data=raw, uri=given, name=name, media_type=media)
        hint = {"field": member} if member == "file_id" else {}
        return self.with_vendor_data(part, without(block, member, "filename") | hint)

    def reasoning(self, item: Foreign) -> Part:
        data = without(item, "type", "summary", "content", "encrypted_content")
        texts: list[str] = []
        for name in ("summary", "content"):
            if isinstance(item.get(name), list):
                found = self.parts(item[name], lambda block: as_text(block["text"]))
                data[name] = [len(each["text"]) for each in found]
                texts += [each["text"] for each in found]
        part: Part = {"type": "reasoning"}
        if texts:
            part["text"] = "\n\n".join(texts)
        self.with_own_format(self.with_vendor_data(part, data))
        return self.with_opaque(part, item.get("encrypted_content"))

    def call(self, item: Foreign) -> list[Part]:
        kind, key = item.a_string("type"), item.get("call_id") or item.get("id")
        if kind in ("function_call", "custom_tool_call"):
            member = "arguments" if kind == "function_call" else "input"
            call = self.builder.call(item.get("name"), item.get(member), key)
            usual = ("type",) if kind == "function_call" else ()
            self.with_vendor_data(call, without(item, "name", member, *usual))
            return [self.with_own_format(call)]
        if kind == "tool_search_call" and isinstance(item.get("arguments"), dict):
            call = self.builder.call("tool_search", raw_json(item["arguments"]), key)
            data = without(item, "arguments") | {"field": "arguments"}
            return [self.with_vendor_data(call, data)]
        image_data = string(item.get("result")) if kind == "image_generation_call" else None
        arguments = without(item, *_ENVELOPE, "result") if image_data else without(item, *_ENVELOPE)
        name = string(item.get("name")) if kind not in CLIENT_CALLS else None
        call = self.builder.call(name or kind.removesuffix("_call"), raw_json(arguments), key)
        self.with_vendor_data(call, only(item, *_ENVELOPE) | {"json": True})
        if not image_data:
            return [call]
        image_type = string(item.get("output_format")) or "*"
        image = file(data=image_data, media_type=f"image/{image_type}")
        result: Part = {"type": "tool_result", "call": call["call"], "content": [image]}
        return [call, self.with_own_format(result)]

    def output(self, item: Foreign) -> Part:
        kind, given = item["type"], item.get("output")
        data = without(item, "call_id", "output", "type")
        if kind in ("function_call_output", "custom_tool_call_output"):
            if isinstance(given, list):
                content, data["output"] = self.result_content(given, self.block)
            else:
                content = [] if given is None else [as_text(given)]
        elif url := string_at(given, "image_url"):
            content, data["type"] = [file(uri=url, media_type="image/*")], kind
            if rest := without(members(given), "type", "image_url"):
                data["output"] = rest
        else:
            content = [as_text(without(item, *_ENVELOPE))]
            data = without(only(item, *_ENVELOPE), "call_id")
        if "call_id" not in item and kind == "local_shell_call_output":
            data["field"] = "id"
        key = item.get("call_id", item.get("id"))
        return self.with_vendor_data(self.builder.result(content, key), data)

    def compaction(self, item: Foreign) -> Part:
        part = self.with_vendor_data(Part(type="other"), without(item, "encrypted_content"))
        return self.with_opaque(part, item.get("encrypted_content"))


class _ResponsesReader(ItemReader):
    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        # The assistant's items so far, which together are one turn.
        self._reply: list[Part] = []
        self._author: Author | None = None  # It is set only for a response.
        self._last_entry: str | None = None
        # The calls that the provider ran. Their outputs are part of the reply.
        self._provider_calls: set[str] = set()

    def instructions_and_tools(self, body: Foreign) -> None:
        self.declare(self.declarations(body.get("tools"), self._tools))
        if isinstance(body.get("instructions"), list):
            self._add_items(body["instructions"])
        elif body.get("instructions"):
            self.add_request_turn("system", [as_text(body["instructions"])])

    def _tools(self, declared: Foreign) -> Iterator[Tool]:
        """The tools of one declaration. A namespace holds several of the caller's own."""
        group, inside = string(declared.get("name")), array(declared.get("tools"))
        if declared.get("type") == "namespace" and group and inside:
            kept = self.without_secrets(without(declared, "type", "name", "tools"))
            for each in inside:
                yield self.tool(an_object(each), "parameters", namespace=group, message=kept)
            return
        tool = self.tool(declared, "parameters")
        if declared.get("type") == "tool_search" and declared.get("execution") == "client":
            tool["schema"] = raw_json(declared.get("parameters") or {"type": "object"})
            if description := string(declared.get("description")):
                tool["description"] = description
        yield tool

    def _declared_tools(self, declarations: object) -> list[Tool]:
        return [t for part in self.declarations(declarations, self._tools) for t in part["tools"]]

    def _tools_named_by(self, reference: Foreign) -> list[Tool]:
        if reference.get("type") == "namespace":
            return [tool for tool in self.known if namespace_of(tool) == reference.get("name")]
        name = reference.get("name") or reference.get("server_label") or reference.get("type")
        key = reference.get("namespace", ""), name
        return [tool for tool in self.known if (namespace_of(tool), tool["name"]) == key]

    def _changed_tools(self, item: Foreign) -> list[Part]:
        """The new set of tools as a part, if an item adds or removes any."""
        change = members(item.get("tools"))
        added = self._declared_tools(array(item.get("tools")))
        for entry in map(members, array(change.get("replace", change.get("add")))):
            added += self._declared_tools(one_or_many(entry.get("definition")))
            added += self._tools_named_by(members(entry.get("reference")))
        references = map(members, array(change.get("remove")))
        removed = [tool for each in references for tool in self._tools_named_by(each)]
        removed = self.offered if "replace" in change else removed
        return [self.changed_tools(added, removed)] if added or removed else []

    def request(self, body: Foreign) -> None:
        self.instructions_and_tools(body)
        for name in _ON_SERVER:
            if body.get(name):  # What came before is on the server.
                self.builder.gap(meta={"missing": name})
        given = body["input"]
        self._add_items([{"role": "user", "content": given}] if isinstance(given, str) else given)

    def response(self, body: Foreign) -> None:
        self._author = self.author(body.get("model"))
        if body.get("object") == "response.compaction":
            self.issuer = "openai"
        self._add_items(body["output"])
        if self._last_entry is None:
            self._last_entry = self.builder.turn("assistant", self._author, [])
        counts, entry = members(body.get("usage")), self.builder.entries[self._last_entry]
        details = members(counts.get("input_tokens_details"))
        total = usage(
            counts.get("input_tokens"),
            counts.get("output_tokens"),
            cache_read=details.get("cached_tokens"),
            cache_write=details.get("cache_write_tokens"),
            reasoning=at(counts, "output_tokens_details", "reasoning_tokens"),
        )
        if total:
            entry["usage"] = total
        if created := time(body.get("created_at")):
            entry["time"] = created
        stop = string(at(body, "incomplete_details", "reason") or body.get("status"))
        if stop and entry["type"] == "turn":
            entry["stop"] = stop
        if meta := self.response_meta(body, "output model created_at status"):
            entry["meta"] = {"original": safe(meta)}

    def _add_items(self, items: object) -> None:
        for item in self.elements(items, "items"):
            with self.builder.reading(what="item", of=item):
                self._add_item(an_object(item))
        self._flush_reply()

    def _flush_reply(self) -> None:
        parts, self._reply = self._reply, []
        if parts and self._author:
            self._last_entry = self.builder.turn("assistant", self._author, parts)
        elif parts:
            self.add_request_turn("assistant", parts)

    def _add_item(self, item: Foreign) -> None:
        kind = label(item.get("type")) or ("message" if "role" in item else "item_reference")
        if kind == "message":
            self._add_message(item)
        elif kind == "reasoning":
            self._reply.append(self.reasoning(item))
        elif kind.startswith("tool_search_") and item.get("execution") != "client":
            self._reply.append(self.other_part(item))
        elif kind.endswith("_call"):
            parts = self.call(item)
            self._reply += parts
            if run_by_provider(parts[0]):
                self._provider_calls.add(parts[0]["call"])
        elif kind.endswith("_call_output") or kind == "tool_search_output":
            self._add_output(item)
        elif kind in INSTRUCTION_ITEMS:
            self._add_instruction(item)
        elif kind in COMPACTIONS and string(item.get("encrypted_content")):
            self._flush_reply()
            self._add_compaction(item)
        elif kind == "item_reference":
            self._flush_reply()
            tip = self.builder.tip
            if tip is None or self.builder.entries[tip].get("method") != "gap":
                self.builder.gap(meta={"missing": item["id"]})
        elif kind.endswith(ASKS_FOR_REPLY):
            self._flush_reply()
            self.add_request_turn("user", [self.other_part(item)])
        else:
            self._reply.append(self.other_part(item))

    def _add_instruction(self, item: Foreign) -> None:
        # An update holds its declarations two levels deeper than a list of tools does.
        item = self.without_secrets(item, -2 if item["type"] == "configuration_update" else 0)
        parts = [self.other_part(item)]
        if not self._author:
            parts += self._changed_tools(item)
        # Reasoning has to stay with the item that follows it, and a call with its output.
        if self._author or (self._reply and self._reply[-1]["type"] in ("reasoning", "tool_call")):
            self._reply += [with_author(HARNESS, part) for part in parts]
        else:
            self._flush_reply()
            self.add_request_turn("developer", parts)

    def _add_output(self, item: Foreign) -> None:
        result = self.output(item)
        if result.get("call") in self._provider_calls:
            self._reply.append(result)
        else:
            self._flush_reply()
            found = self._changed_tools(item) if item["type"] == "tool_search_output" else []
            self.add_request_turn("tool", [result, *found])

    def _add_message(self, item: Foreign) -> None:
        role, meta = self.role_for(item.get("role"))
        given, kept = item.get("content"), without(item, "role", "content")
        parts = self.parts(given, self.block)
        if self._author and role != "assistant":  # The API refuses an echoed message's id.
            meta = (meta or {}) | {"id": kept.pop("id", None)}
        if isinstance(given, list):
            kept["content"] = []  # Tells an export to write a list, and not a string.
        follows = role == "assistant" and self._reply and self._reply[-1]["type"] == "text"
        if parts and (kept or follows or role == "system" or is_blank_text(parts[0])):
            self.with_vendor_data(parts[0], {"message": kept})
        if role == "assistant":
            self._reply += parts
        else:
            self._flush_reply()
            self.add_request_turn(role, parts, meta)

    def block(self, block: Foreign) -> Part:
        if self._author and not block.get("logprobs"):  # A response has it even if it is empty.
            block = without(block, "logprobs")
        return super().block(block)

    def _add_compaction(self, item: Foreign) -> None:
        system = set(self.system_turn_ids())
        rest = [id for id in self.builder.context() if id not in system]
        # The compact endpoint returns the user's messages and then the summary, to be sent whole.
        retained = all(self.builder.entries[id].get("role") == "user" for id in rest)
        kept = rest if retained else []
        self.add_server_summary(self.compaction(item), self._author or model(), kept)
        self._last_entry = self._last_entry or self.builder.tip
