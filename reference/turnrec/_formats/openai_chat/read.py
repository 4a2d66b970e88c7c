"""Reads a request, a list of messages, a line of a training set or a response."""

from contextlib import suppress

from turnrec._core.errors import Error
from turnrec._core.types import Json, Part, Role, Tool, Usage
from turnrec._formats.openai_chat import PROFILE
from turnrec._history.parts import text, without
from turnrec._history.vendor import data_of, raw_json
from turnrec._import import (
    Builder,
    Foreign,
    Misshapen,
    Original,
    Row,
    an_object,
    array,
    as_text,
    file,
    members,
    one_or_many,
    others,
    string,
    usage,
)
from turnrec._import.api import Reader, from_sdk, refuse_errors
from turnrec._import.foreign import parsed
from turnrec._traits.shapes import at, string_at

_REASONING = ("reasoning_content", "reasoning")
_CALL_TYPES = ("function", "custom")

split = Original.documents  # Each JSON document is one conversation.


def build(row: Row, builder: Builder) -> None:
    reader = _ChatReader(builder)
    given = reader.unwrapped(row.value)
    body = Foreign(messages=given) if isinstance(given, list) else members(given)
    if "messages" in body:
        reader.request(_with_parsed(body, "tools", "functions"))
    elif "choices" in body or "error" in body:
        reader.add_gap_for_request()
    else:
        raise Error("this has neither `messages` nor `choices`")
    if "messages" not in body or body.get("choices"):
        reply(body, builder)


def reply(body: Foreign, builder: Builder) -> None:
    refuse_errors(body)
    messages = (members(choice).get("message") for choice in array(body.get("choices")))
    if not any(isinstance(message, dict) for message in messages):
        raise Error("this is not a whole Chat Completions response: no choice has a `message`")
    _ChatReader(builder).response(from_sdk(body))


def _with_parsed(holder: Foreign, *names: str) -> Foreign:
    """The object with these members parsed, where a data set has stored them as JSON text."""
    decoded = Foreign(holder)
    for name in names:
        if isinstance(given := holder.get(name), str):
            with suppress(Misshapen):  # The code that reads the member counts the loss.
                decoded[name] = parsed(given) if given else None
    return decoded


def is_block(block: Json) -> bool:
    kind = string_at(block, "type")
    if kind in _CALL_TYPES:
        return "id" in block and is_tool(block)
    return kind in ("image_url", "input_audio", "file", "refusal") and kind in block


def is_tool(tool: Json) -> bool:
    return any(isinstance(tool.get(kind), dict) for kind in _CALL_TYPES)


def request(role: Role, blocks: list[Json]) -> Json:
    message = {"role": role, "content": [each for each in blocks if not is_tool(each)]}
    if calls := [each for each in blocks if is_tool(each)]:
        message["tool_calls"] = calls
    return {"messages": [message]}


class _ChatReader(Reader):
    profile = PROFILE

    def request(self, body: Foreign) -> None:
        self.store_settings(body, "messages", "tools", "functions", "system", "choices", "usage")
        if body.get("chosen") or body.get("rejected"):
            self.builder.lose("a chosen or rejected reply, kept in the header and in no turn")
        functions = list(self.elements(body.get("functions"), "functions"))
        tools = [*self.elements(body.get("tools"), "tools"), *({"functions": f} for f in functions)]
        self.declare(self.declarations(tools, self._tool))
        if system := self.parts(body.get("system") or None, self._block):
            self.add_request_turn("system", system)
        for given in self.elements(body["messages"], "messages"):
            with self.builder.reading(what="message", of=given):
                message = _with_parsed(an_object(given), "tool_calls", "function_call")
                calls = message.get("tool_calls") or message.get("function_call")
                stated = "assistant" if calls else message.get("role")
                role, meta = self.role_for(stated, tool="tool", function="tool")
                if role == "tool":
                    self.add_request_turn(role, [self._result(message)])
                else:
                    self._add_message(message, role, meta)

    def _add_message(self, message: Foreign, role: Role, meta: Json | None) -> None:
        parts, kept = self._parts(message, role == "assistant")
        given = message.get("content")
        if isinstance(given, list):
            kept["content"] = []  # Tells an export to write a list, and not a string.
        elif "content" in message and not given:
            kept["content"] = given
        if not parts and given == "":
            parts = [text("")]
        if parts and (kept or is_blank_text(parts[0])):
            self.with_vendor_data(parts[0], {"message": kept})
        elif kept:
            meta = (meta or {}) | kept
        self.add_request_turn(role, parts, meta)

    def response(self, body: Foreign) -> None:
        author, parent = self.author(body.get("model")), self.builder.tip
        total = _usage(members(body.get("usage")))
        choices = [each for each in map(members, array(body["choices"])) if each.get("message")]
        # Choices are alternatives. The first is added last, and so is the one that continues.
        for choice in reversed(choices):
            parts, rest = self._parts(choice.an_object("message"), True)
            self.builder.turn(
                "assistant",
                author,
                parts,
                parent=parent,
                time=body.get("created"),
                usage=total if choice is choices[0] else None,
                stop=choice.get("finish_reason"),
                meta=self.response_meta(body, "choices model created")
                | others(Foreign(choice | rest), "message finish_reason index"),
            )

    def _parts(self, message: Foreign, by_assistant: bool) -> tuple[list[Part], Foreign]:
        """A message's parts, and the members of the message that no part holds."""
        rest = without(_with_parsed(message, "tool_calls", "function_call"), "role", "content")
        given = message.get("content")
        content = self.parts(None if given == "" else given, self._block)
        if not by_assistant:
            return content, rest
        parts: list[Part] = []
        for field in _REASONING:
            if isinstance(reasoning := rest.get(field), str):
                del rest[field]
                thought: Part = {"type": "reasoning", "text": reasoning}
                parts.append(self.with_vendor_data(thought, {"field": field}))
        if rest.get("reasoning_details"):  # Signatures, of whichever model a router chose.
            details = self.with_vendor_data(Part(type="reasoning"), {"field": "reasoning_details"})
            signatures = raw_json(rest.pop("reasoning_details"))
            details["opaque"] = {"issuer": "unknown", "data": signatures}
            parts.append(details)
        parts += content
        if string(rest.get("refusal")):
            parts.append(self.with_vendor_data(as_text(rest.pop("refusal")), {"field": "refusal"}))
        audio = members(rest.get("audio"))
        if transcript := string(audio.get("transcript")):
            parts.append(as_text(transcript))
            if audio.get("data"):
                parts.append(file(data=audio["data"]))
            rest["audio"] = without(audio, "transcript", "data")
        if rest.get("function_call"):
            function = an_object(rest.pop("function_call"), "`function_call`")
            call = self.builder.call(function["name"], function.get("arguments"))
            parts.append(self.with_vendor_data(call, {"field": "function_call"}))
        if rest.get("tool_calls") is not None:
            for given in one_or_many(rest.pop("tool_calls")):
                with self.builder.reading(what="call", of=given):
                    call_object = an_object(parsed(given) if isinstance(given, str) else given)
                    parts.append(self._call(call_object))
        return parts, rest

    def _call(self, call: Foreign) -> Part:
        kind = "custom" if call.get("custom") else "function"
        inner = call.an_object(kind) if call.get(kind) else call  # Training sets may not wrap it.
        arguments = inner.get("input" if kind == "custom" else "arguments")
        part = self.builder.call(inner["name"], arguments, call.get("id"))
        data = without(call, kind, "type", "name", "arguments")
        if call.get(kind) and (rest := without(inner, "name", "input", "arguments")):
            data[kind] = rest
        if signature := string_at(call, "extra_content", "google", "thought_signature"):
            part["opaque"] = {"issuer": "google", "data": signature}
            del data["extra_content"]
        if kind == "custom":
            data["type"] = kind
        return self.with_own_format(self.with_vendor_data(part, data))

    def _result(self, message: Foreign) -> Part:
        given, data = message.get("content"), Json()
        if isinstance(given, list):
            content, data["content"] = self.result_content(given, self._block)
        else:
            content = [] if given is None else [as_text(given)]
        if kept := without(message, "role", "content", "tool_call_id"):
            data["message"] = kept
        key, name = message.get("tool_call_id"), string(message.get("name"))
        return self.with_vendor_data(self.builder.result(content, key, name=name), data)

    def _block(self, block: Foreign) -> Part:
        kind = string(block.get("type", "text" if "text" in block else None)) or ""
        if kind in ("text", "input_text", "output_text"):
            return self.with_vendor_data(as_text(block["text"]), without(block, "type", "text"))
        if kind == "refusal":
            return self.with_vendor_data(as_text(block["refusal"]), {"type": kind})
        if kind == "thinking":  # Mistral's holds a list of texts.
            thoughts = self.parts(block["thinking"], lambda each: as_text(each["text"]))
            if block.get("signature"):
                self.builder.lose("signature of a thinking block", of=block["signature"])
            return {"type": "reasoning", "text": "".join(each["text"] for each in thoughts)}
        if kind not in ("image_url", "input_audio", "file"):
            return self.other_part(block)
        inner = members(given) if isinstance(given := block[kind], dict) else Foreign(url=given)
        data = without(block, "type", kind)
        if kind == "image_url":
            part, rest = file(uri=inner["url"], media_type="image/*"), without(inner, "url")
        elif kind == "input_audio":
            media = "audio/mpeg" if (form := inner.a_string("format")) == "mp3" else f"audio/{form}"
            part = file(data=inner["data"], media_type=media)
            rest = without(inner, "data", "format")
        else:
            file_data, name = string(inner.get("file_data")), inner.get("filename")
            raw = file_data if file_data and not file_data.startswith("data:") else None
            part = file(data=raw, uri=file_data or inner.get("file_id"), name=name)
            rest = without(inner, "file_data", "file_id", "filename")
            data["type"] = kind
        if rest:
            data[kind] = rest
        return self.with_vendor_data(part, data)

    def _tool(self, declared: Foreign) -> list[Tool]:
        kind = next((k for k in ("function", "functions", "custom") if declared.get(k)), None)
        if kind is None:
            return [self.tool(declared, "parameters")]
        tool = self.tool(declared.an_object(kind), "parameters")
        inner, data = data_of(tool), without(declared, kind, "type")
        tool.pop("vendor", None)
        if inner:
            data["custom" if kind == "custom" else "function"] = inner
        hint = {"custom": {"type": kind}, "functions": {"field": kind}}.get(kind, {})
        return [self.with_vendor_data(tool, data | hint)]


def is_blank_text(part: Part) -> bool:
    return "text" in part and not part["text"].strip()


def _usage(counts: Foreign) -> Usage | None:
    details = members(counts.get("prompt_tokens_details"))
    input, output = counts.get("prompt_tokens"), counts.get("completion_tokens")
    reasoning = at(counts, "completion_tokens_details", "reasoning_tokens")
    # Some servers leave reasoning out of the completion, as their total shows (`usage-totals`).
    apart = False
    if isinstance(input, int) and isinstance(output, int) and isinstance(reasoning, int):
        apart = reasoning > output or counts.get("total_tokens") == input + output + reasoning
    return usage(
        input,
        output,
        cache_read=details.get("cached_tokens"),
        cache_write=details.get("cache_write_tokens"),
        reasoning=reasoning,
        reasoning_apart=apart,
    )
