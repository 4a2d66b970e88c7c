"""Reads the items of the Responses API, in a request, a response or an agent's log."""

from turnrec._core.types import Part
from turnrec._formats.openai_responses import CLIENT_CALLS, PROFILE
from turnrec._history.parts import only, without
from turnrec._history.vendor import raw_json
from turnrec._import import Foreign, as_text, file, members, string
from turnrec._import.api import Reader

COMPACTIONS = ("compaction", "compaction_summary", "context_compaction")
# What the server or its caller tells the model, and the model did not write.
STEERING = (
    "additional_tools",
    "configuration_update",
    "reasoning_deadline",
    "current_time_reminder",
)
# What identifies an item, as against what the model wrote in it.
_ENVELOPE = ("type", "id", "call_id", "status", "execution", "caller")


class ItemReader(Reader):
    profile = PROFILE

    def piece(self, block: Foreign) -> Part:
        kind = block.get("type", "text" if "text" in block else None)
        if kind in ("input_text", "output_text", "text"):
            return self.marked(as_text(block["text"]), without(block, "type", "text"))
        if kind == "refusal":
            return self.marked(as_text(block["refusal"]), {"type": kind})
        if kind not in ("input_image", "input_file", "input_audio"):
            return self.unknown(block, field="content")
        sources = ("image_url", "file_data", "file_url", "audio_url", "file_id")
        member = next(filter(block.get, sources), "file_id")
        if kind == "input_audio" and member not in block:  # It is in Chat Completions' shape.
            return self.unknown(block, field="content")
        given, name = block.a_string(member), block.get("filename")
        raw = given if member == "file_data" and not given.startswith("data:") else None
        media = {"input_image": "image/*", "input_audio": "audio/*"}.get(str(kind))
        part = file(data=raw, uri=given, name=name, media_type=media)
        hint = {"field": member} if member == "file_id" else {}
        return self.marked(part, without(block, member, "filename") | hint)

    def reasoning(self, item: Foreign) -> Part:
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

    def call(self, item: Foreign) -> list[Part]:
        kind, key = item.a_string("type"), item.get("call_id") or item.get("id")
        if kind in ("function_call", "custom_tool_call"):
            member, usual = ("arguments", ["type"]) if kind == "function_call" else ("input", [])
            call = self.builder.call(item.get("name"), item.get(member), key)
            return [self.own(self.marked(call, without(item, "name", member, *usual)))]
        if kind == "tool_search_call" and isinstance(item.get("arguments"), dict):
            call = self.builder.call("tool_search", raw_json(item["arguments"]), key)
            return [self.marked(call, without(item, "arguments") | {"field": "arguments"})]
        picture = string(item.get("result")) if kind == "image_generation_call" else None
        said = without(item, *_ENVELOPE, *(["result"] if picture else []))
        envelope = only(item, *_ENVELOPE) | {"json": True}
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

    def output(self, item: Foreign) -> Part:
        kind, given = item["type"], item.get("output")
        data = without(item, "call_id", "output", "type")
        if kind in ("function_call_output", "custom_tool_call_output"):
            if isinstance(given, list):
                content, data["output"] = self.pieces(given, self.piece)
            else:
                content = [] if given is None else [as_text(given)]
        elif picture := string(members(given).get("image_url")):
            content, data["type"] = [file(uri=picture, media_type="image/*")], kind
            if rest := without(members(given), "type", "image_url"):
                data["output"] = rest
        else:
            content = [as_text(without(item, *_ENVELOPE))]
            data = without(only(item, *_ENVELOPE), "call_id")
        if "call_id" not in item and kind == "local_shell_call_output":
            data["field"] = "id"
        key = item.get("call_id", item.get("id"))
        return self.marked(self.builder.result(content, key), data)

    def compaction(self, item: Foreign) -> Part:
        part = self.marked(Part(type="other"), without(item, "encrypted_content"))
        return self.sealed(part, item.get("encrypted_content"))
