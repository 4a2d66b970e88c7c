"""Reads Anthropic's content blocks, in a request, a response or an agent's log."""

from turnrec._core.types import Author, Part, Usage
from turnrec._formats.anthropic import PROFILE
from turnrec._history.parts import without
from turnrec._history.vendor import data_of, raw_json, type_of
from turnrec._import import Foreign, array, as_text, file, members, model, string, usage
from turnrec._import.api import Reader


class BlockReader(Reader):
    profile = PROFILE

    def content(self, content: object) -> list[Part]:
        if len(array(content)) < 2:
            return self.parts(content, self._block)
        blocks = [members(each) for each in array(content)]
        end = max((n for n, each in enumerate(blocks) if each.get("type") == "fallback"), default=0)
        answered = [block.get("tool_use_id") for block in blocks] if end else []
        # A model that gave way to another left these calls, and nobody is to run them.
        left = [b for b in blocks[:end] if _is_call(b) and b.get("id", "") not in answered]
        return self.parts(content, lambda b: self.unknown(b) if b in left else self._block(b))

    def tools(self, declared: object) -> list[Part]:
        return self.declarations(declared, lambda tool: [self.tool(tool, "input_schema")])

    def _block(self, block: Foreign) -> Part:
        kind = string(block.get("type")) or ("text" if "text" in block else "")
        if kind == "text":
            return self.marked(as_text(block["text"]), without(block, "type", "text"))
        if kind == "thinking":
            thought: Part = {"type": "reasoning", "text": as_text(block["thinking"])["text"]}
            self.marked(thought, without(block, "type", "thinking", "signature"))
            return self.sealed(thought, block.get("signature"))
        if kind == "redacted_thinking":
            hidden = self.marked(Part(type="reasoning"), without(block, "type", "data"))
            return self.sealed(hidden, block["data"])
        if kind in ("image", "document") and (found := self._file(block)):
            return found
        if kind in ("document", "search_result"):
            return self.marked(as_text(block), {"json": True})
        if _is_call(block):
            call = self.builder.call(
                block.get("name"), raw_json(block.get("input", {})), block.get("id")
            )
            usual = ("type",) if kind == "tool_use" else ()
            return self.marked(call, without(block, "name", "input", *usual))
        if kind.endswith("tool_result"):
            return self._result(block)
        if kind == "compaction" and string(block.get("content")):
            member = "signature" if block.get("signature") else "encrypted_content"
            part = self.marked(as_text(block["content"]), without(block, "content", member))
            if member != "signature" and block.get(member):
                self.marked(part, {"field": member})
            return self.sealed(part, block.get(member))
        # The SDK cannot name a member `from`.
        return self.unknown(Foreign({"from" if k == "from_" else k: v for k, v in block.items()}))

    def _file(self, block: Foreign) -> Part | None:
        source, data = block.an_object("source"), without(block, "type", "source")
        kind = source.get("type")
        assumed = "image/*" if block.get("type") == "image" else "application/pdf"
        if kind == "base64":
            part = file(data=source["data"], media_type=source.get("media_type"))
        elif kind == "url":
            part = file(uri=source["url"], media_type=assumed)
        elif kind == "file":
            part = file(uri=source["file_id"])
        elif kind == "text":
            part = file(
                data=source.a_string("data").encode(errors="replace"), media_type="text/plain"
            )
        else:
            return None
        if kind in ("file", "text"):
            data |= {"type": block["type"], "source": {"type": kind}}
        return self.marked(part, data)

    def _result(self, block: Foreign) -> Part:
        given = block.get("content")
        data = without(block, "content", "tool_use_id")
        failed = block.get("is_error") is True
        if block["type"] == "tool_result":
            data = without(data, "type", *(["is_error"] if failed else []))
        failed = failed or block.get("status") == "failed"
        content: list[Part] = []
        if isinstance(given, list):
            content, data["content"] = self.pieces(given, self._piece)
        elif isinstance(given, dict):
            secret = {k: v for k, v in given.items() if k.startswith("encrypted_")}
            content, data["content"] = [as_text(without(given, *secret))], secret
            failed = failed or str(given.get("type")).endswith("_error")
        elif given is not None:
            content = [as_text(given)]
        part = self.builder.result(content, block.get("tool_use_id"), error=failed)
        if "call" not in part and "tool_use_id" in block:
            data["tool_use_id"] = block["tool_use_id"]
        return self.marked(part, data)

    def _piece(self, block: Foreign) -> Part:
        simple = block.get("type") in ("text", "image", "document")
        return self._block(block) if simple else {"type": "other"}


def _is_call(block: Foreign) -> bool:
    return (string(block.get("type")) or "").endswith("tool_use")


def credit_fallbacks(reply: list[Part], author: Author) -> None:
    """What stands before a `fallback` block was written by the model that it names."""
    earlier = None
    for part in reversed(reply):
        if part["type"] == "other" and type_of(part) == "fallback":
            name = members(data_of(part).get("from")).get("model")
            earlier = model(name, "response", author.get("provider"))
        elif earlier and part["type"] != "tool_result" and type_of(part) != "compaction":
            part["author"], part["origin"] = earlier, "generated"


def usage_of(counts: Foreign) -> Usage | None:
    return usage(
        counts.get("input_tokens"),
        counts.get("output_tokens"),
        cache_read=counts.get("cache_read_input_tokens"),
        cache_write=counts.get("cache_creation_input_tokens"),
        reasoning=members(counts.get("output_tokens_details")).get("thinking_tokens"),
        cache_apart=True,
    )
