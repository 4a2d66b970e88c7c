"""Counts a request's tokens: its text with a counter, and the rest by the family's figures."""

import json
import re
from base64 import b64decode
from functools import cache
from io import BytesIO

from turnrec._core.types import Part, Tool
from turnrec._handoff.families import Family
from turnrec._handoff.tokenizers import Count
from turnrec._history.vendor import data_of, json_object, type_of
from turnrec._render import Conversation
from turnrec._traits.shapes import string_at

# What a file of unknown size is taken for: a phone's photo, ten pages, a few minutes of video.
_DEFAULT_IMAGE_SIZE, _DEFAULT_PAGES, _DEFAULT_MEDIA_TOKENS = (4032, 3024), 10, 50_000
_SMALL_IMAGE_SIZE = 1024, 1024
_AUDIO_OR_VIDEO = ("audio/", "video/")


class Costs:
    """Each method gives tokens. Counts are cached, as fitting counts the same texts often.

    With `small_links`, a linked file is taken to be small, for a caller that can try again.
    """

    def __init__(self, count: Count, family: Family, small_links: bool = False) -> None:
        self._linked_image = _SMALL_IMAGE_SIZE if small_links else _DEFAULT_IMAGE_SIZE
        self._linked_pages = 1 if small_links else _DEFAULT_PAGES
        self.text: Count = cache(count)
        self._family = family
        self._arguments = cache(self._count_arguments)
        self._schema = cache(self._count_schema)
        self._data = cache(self._count_data)

    def request(self, conversation: Conversation) -> int:
        family = self._family
        total = family.request + (family.tool_prompt if conversation.tools else 0)
        total += sum(map(self.tool, conversation.tools))
        if any(_may_be_cited(part) for message in conversation.messages for part in message.parts):
            total += family.citation_prompt
        for message in conversation.messages:
            total += family.message + sum(map(self.part, message.parts))
            for part in message.parts:
                # These go back as the provider's own blocks, which hold more than the part shows.
                hosted = part["type"] == "tool_result" and message.role == "assistant"
                if "vendor" in part and (hosted or part["type"] == "other"):
                    total += self.text(part["vendor"]["data"])
        return total

    def tool(self, tool: Tool) -> int:
        total = self._family.tool + self.text(tool["name"]) + self.text(tool.get("description", ""))
        if "schema" in tool:
            return total + self._schema(tool["schema"])
        if (kind := type_of(tool)) not in ("", "function"):
            own = self._family.own_tools
            total += next(own[start] for start in own if kind.startswith(start))
        return total + (self.text(tool["vendor"]["data"]) if "vendor" in tool else 0)

    def part(self, part: Part) -> int:
        # A byte of ciphertext stands for a byte of text at most, and a token for three bytes.
        total = len(part["opaque"]["data"]) // 4 if "opaque" in part else 0
        match part["type"]:
            case "text":
                total += self.text(part.get("text", ""))
            case "reasoning":  # Its ciphertext holds the same words, or those that it sums up.
                total = max(total, self.text(part.get("text", "")))
            case "tool_call":
                total += self._family.call + self.text(part.get("name", ""))
                total += self._arguments(part.get("arguments", ""))
            case "tool_result":
                total += self._family.result + sum(map(self.part, part.get("content", ())))
            case "tools":
                total += sum(map(self.tool, part.get("tools", ())))
            case "file" if "data" in part:
                total += self._data(part["data"], part.get("media_type", ""))
            case "file" if "uri" in part:
                total += self._count_link(part["uri"], part.get("media_type", ""))
        if part["type"] == "file" and not part.get("media_type", "").startswith("image/"):
            labels = (string_at(data_of(part), name) for name in ("title", "context"))
            total += sum(map(self.text, filter(None, [part.get("name"), *labels])))
        return 1 + total

    def _count_arguments(self, raw: str) -> int:
        markup = self._family.argument
        if markup is None or (arguments := json_object(raw)) is None:
            return self.text(raw)
        return sum(
            markup
            + self.text(name)
            + self.text(value if isinstance(value, str) else _prompt_json(value))
            for name, value in arguments.items()
        )

    def _count_schema(self, raw: str) -> int:
        schema = json_object(raw)
        return self.text(raw if schema is None else _prompt_json(schema))

    def _count_data(self, encoded: str, media_type: str) -> int:
        data = b64decode(encoded)
        if media_type.startswith("image/"):
            import imagesize  # It loads Python's HTTP client, which is slow.

            size = imagesize.get(BytesIO(data))
            return self._family.images.tokens(*size if min(size) > 0 else _DEFAULT_IMAGE_SIZE)
        if media_type == "application/pdf":
            # Where the page objects are compressed, the file's size is all there is to go by.
            pages = len(re.findall(rb"/Type\s*/Page\b", data)) or 1 + len(data) // 10_000
            return pages * self._family.page
        if media_type.startswith("text/"):
            return self._family.document + self.text(data.decode(errors="replace"))
        return 1 + len(data) // (100 if media_type.startswith(_AUDIO_OR_VIDEO) else 3)

    def _count_link(self, uri: str, media_type: str) -> int:
        """A linked file is never fetched, so this assumes a usual size."""
        if media_type.startswith("image/"):
            return self._family.images.tokens(*self._linked_image)
        if media_type.startswith(_AUDIO_OR_VIDEO) or re.match(r"https://(\w+\.)?youtu\.?be\b", uri):
            return _DEFAULT_MEDIA_TOKENS
        return self._linked_pages * self._family.page


def _may_be_cited(part: Part) -> bool:
    """Whether the part is or holds a document with Anthropic's `citations` switched on."""
    if part["type"] == "tool_result":
        return any(map(_may_be_cited, part.get("content", ())))
    return part["type"] == "file" and data_of(part).get("citations") == {"enabled": True}


def _prompt_json(value: object) -> str:
    """JSON as a provider writes it into the prompt, however it was spaced when it was sent."""
    return json.dumps(value, ensure_ascii=False)
