"""Shorter versions of an item: output cleared, or long text cut to its head and tail."""

import json
import re
from itertools import accumulate
from typing import Any

from turnrec._core.parts import parts_of, seat, without
from turnrec._core.parts import text as text_part
from turnrec._core.types import Entry, Part
from turnrec._core.vendor import json_object, raw_json
from turnrec._handoff.costs import Costs
from turnrec._render import wording

# The limit that clears output. Any other limit is a number of tokens for each part.
CLEARED = 0
# Below this, the note of a cut saves nothing.
LEAST = 64

_CLEARED = wording.note("old output was cleared here.")
_CUT = wording.note("{:,} characters were cut here.")
_EARLIER_CUT = re.compile(r"\[Harness note: (\d[\d,]{0,14}) characters were cut here\.\]")


def by_harness(part: Part) -> Part:
    return {**part, "author": {"kind": "harness"}, "origin": "supplied"}


def replacement(item: Entry, parts: list[Part]) -> Entry:
    """A turn that obeys `replacement`. It gets its real id only if it is written."""
    return {
        "type": "turn",
        "id": f"cut of {item['id']}",
        "replaces": item["id"] if " " not in item["id"] else item["replaces"],
        "role": item["role"] if item["type"] == "turn" else "user",
        "author": item["author"],
        "origin": "supplied",
        # A signature holds only for the message as it was.
        "parts": [part if part["type"] == "other" else without(part, "opaque") for part in parts],
    }


class Cutter:
    def __init__(self, costs: Costs) -> None:
        self.costs = costs
        self._done: dict[tuple[str, int | None, int | None], Entry] = {}

    def shortened(self, item: Entry, output: int | None, rest: int | None = None) -> Entry:
        """The item itself if its tool output and its other parts are within their limits."""
        key = (item["id"], output, rest)
        if key not in self._done:
            old, tool = parts_of(item), seat(item) == "tool"
            limits = (output if tool or part["type"] == "tool_result" else rest for part in old)
            new = [p for pair in zip(old, limits, strict=True) for p in self._part(*pair, tool)]
            self._done[key] = item if new == old else replacement(item, new)
        return self._done[key]

    def _part(self, part: Part, limit: int | None, tool: bool) -> list[Part]:
        if limit is None or "redacted" in part or self.costs.part(part) <= max(limit, LEAST):
            return [part]
        bare = without(part, "vendor", "opaque")
        match part["type"]:
            case "tool_result":
                # A provider's own block cannot go back altered, so its vendor data goes too.
                content = self._content(part["content"], limit)
                return [by_harness({**(part if tool else bare), "content": content})]
            case "text" | "file" if limit == CLEARED:
                return [by_harness(text_part(_CLEARED))]
            case "text":
                head, mark, tail = self._ends(part["text"], limit)
                if not mark:
                    return [bare]
                marked = by_harness(text_part(mark))
                return [{**bare, "text": head}, marked, {**bare, "text": tail}]
            case "file":
                return [by_harness(text_part(wording.missing_file(part)))]
            case "tool_call":
                arguments = self._arguments(part["arguments"], limit)
                same = arguments == part["arguments"]
                return [part if same else by_harness({**part, "arguments": arguments})]
            case "tools":
                sums = accumulate(map(self.costs.tool, part["tools"]))
                tools = part["tools"][: sum(total <= limit for total in sums)]
                return [by_harness({**part, "tools": tools})]
            case "reasoning":
                return []
            case "other" if "opaque" in part:
                return [by_harness(text_part(wording.GAP))]
        return [part]

    def _content(self, content: list[Part], limit: int) -> list[Part]:
        if limit == CLEARED:
            return [text_part(_CLEARED)]
        words: list[str] = []
        files: list[Part] = []
        left = limit - LEAST // 2
        for piece in content:
            if piece["type"] == "text":
                words.append(piece["text"])
            elif piece["type"] == "file" and self.costs.part(piece) <= left - LEAST:
                files.append(piece)
                left -= self.costs.part(piece)
            elif piece["type"] == "file":
                words.append(wording.missing_file(piece))
        return [text_part("".join(self._ends("\n".join(words), left))), *files]

    def _ends(self, text: str, limit: int) -> tuple[str, str, str]:
        """A head, the note of the cut, and a tail, which cost about `limit` together."""
        cost = self.costs.text(text)
        if cost <= limit:
            return text, "", ""
        room, keep = max(limit - LEAST // 2, 8), len(text) // 2
        while True:
            keep = int(keep * 0.98 * room / cost)
            head, tail = text[:keep], text[len(text) - keep :]
            if not keep or (cost := self.costs.text(head) + self.costs.text(tail)) <= room:
                break
        # Whole lines read better, where that loses little.
        if (end := head.rfind("\n")) > 0.8 * keep:
            head = head[:end]
        if 0 <= (start := tail.find("\n")) < 0.2 * keep:
            tail = tail[start + 1 :]
        middle = text[len(head) : len(text) - len(tail)]
        earlier = (
            int(m[1].replace(",", "")) - len(m[0]) - 2 for m in _EARLIER_CUT.finditer(middle)
        )
        return head, f"\n{_CUT.format(len(middle) + sum(earlier))}\n", tail

    def _arguments(self, raw: str, limit: int) -> str:
        """Still an object, and where it can be with the same keys."""
        arguments: dict[str, Any] | None = json_object(raw)
        if arguments is None:
            return "".join(self._ends(raw, limit))
        if self.costs.text(raw) <= limit:
            return raw
        share = max(limit // max(len(arguments), 1), LEAST)
        for name, value in arguments.items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            if self.costs.text(text) > share:
                arguments[name] = "".join(self._ends(text, share))
        if self.costs.text(cut := raw_json(arguments)) <= 2 * limit:
            return cut
        return raw_json({"input": "".join(self._ends(raw, limit))})
