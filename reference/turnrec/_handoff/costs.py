"""What a request costs: its text by a counter, and the rest by allowances on the high side."""

import re
from base64 import b64decode
from functools import cache
from io import BytesIO

import imagesize

from turnrec._core.types import Part, Tool
from turnrec._handoff.tokenizers import Count
from turnrec._render import Conversation

# The markup that a provider puts around each of these.
_REQUEST, _MESSAGE, _PART, _CALL, _TOOL = 8, 4, 1, 12, 16
# Providers add instructions of their own to a request that declares tools.
_TOOL_PROMPT = 350
_LEAST_IMAGE, _LARGEST_IMAGE, _PAGE = 1500, 4800, 3000


class Costs:
    """Fitting tries many contexts of the same texts, so each text is counted once."""

    def __init__(self, count: Count) -> None:
        self.text: Count = cache(count)
        self._data = cache(_of_data)

    def request(self, conversation: Conversation) -> int:
        total = _REQUEST + (_TOOL_PROMPT if conversation.tools else 0)
        total += sum(map(self.tool, conversation.tools))
        for message in conversation.messages:
            total += _MESSAGE + sum(map(self.part, message.parts))
            for part in message.parts:
                # These go back as the provider's own blocks, which hold more than the part shows.
                hosted = part["type"] == "tool_result" and message.role == "assistant"
                if "vendor" in part and (hosted or part["type"] == "other"):
                    total += self.text(part["vendor"]["data"])
        return total

    def tool(self, tool: Tool) -> int:
        definition = tool.get("schema") or (tool["vendor"]["data"] if "vendor" in tool else "")
        return _TOOL + sum(map(self.text, (tool["name"], tool.get("description", ""), definition)))

    def part(self, part: Part) -> int:
        # A byte of ciphertext stands for a byte of text at most, and a token for three bytes.
        total = _PART + (len(part["opaque"]["data"]) // 4 if "opaque" in part else 0)
        match part["type"]:
            case "text" | "reasoning":
                total += self.text(part.get("text", ""))
            case "tool_call":
                total += _CALL + self.text(part.get("name", ""))
                total += self.text(part.get("arguments", ""))
            case "tool_result":
                total += _CALL + sum(map(self.part, part.get("content", ())))
            case "tools":
                total += sum(map(self.tool, part.get("tools", ())))
            case "file" if "data" in part:
                total += self._data(part["data"], part.get("media_type", ""))
            case "file" if "uri" in part:  # It is never fetched, so its size is unknown.
                total += _LARGEST_IMAGE
        return total


def _of_data(encoded: str, media_type: str) -> int:
    data = b64decode(encoded)
    if media_type.startswith("image/"):
        width, height = imagesize.get(BytesIO(data))
        by_area = width * height // 750 if min(width, height) > 0 else _LARGEST_IMAGE
        return int(min(max(by_area, _LEAST_IMAGE), _LARGEST_IMAGE))
    if media_type == "application/pdf":
        # Where the page objects are compressed, the file's size is all there is to go by.
        pages = len(re.findall(rb"/Type\s*/Page\b", data)) or 1 + len(data) // 10_000
        return pages * _PAGE
    return 1 + len(data) // (100 if media_type.startswith(("audio/", "video/")) else 3)
