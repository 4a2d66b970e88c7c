"""Shorter versions of an item: each long part is cut to its head and tail, or left out."""

import json
import re
from itertools import accumulate
from typing import NamedTuple

from turnrec._core.types import Entry, Part, Tool
from turnrec._handoff.offer import Offer, asks
from turnrec._handoff.piece import Piece, new_piece
from turnrec._history.known import known_parts
from turnrec._history.parts import HARNESS, by, parts_of, seat, text, without
from turnrec._history.vendor import is_from, json_object, raw_json
from turnrec._render import wording

# In characters. Cutting less than this saves no more than its note costs.
_SLIGHT = 120
# What a token of a file or of ciphertext counts as.
_PER_TOKEN = 4
# In tokens: about what a provider puts around a message.
_MESSAGE = 4
_REPLACED = re.compile(r"old_?(str|text)", re.IGNORECASE)
_RUN, _LONGEST_RUN = re.compile(r"[\w+/=.~-]+", re.ASCII), 400


class Size(NamedTuple):
    """How many characters each part of an item keeps."""

    words: int = 0  # Of whoever sets the task.
    prose: int = 0
    arguments: int = 0  # 0 leaves the calls out, so that a reply can stand without its results.
    output: int = 0


WHOLE = Size(2**40, 2**40, 2**40, 2**40)


def length(part: Part) -> int:
    """The characters that a model would read."""
    if part["type"] == "tool_result":
        return sum(len(each["text"]) for each in part.get("content", ()) if each["type"] == "text")
    if part["type"] == "tool_call":
        return len(part.get("arguments", ""))
    return len(part.get("text", "")) if part["type"] == "text" else 0


class Cutter:
    def __init__(self, offer: Offer) -> None:
        self._offer, self._target = offer, offer.target
        self._done: dict[tuple[int, Size], Piece] = {}
        self._costs: dict[Piece, int] = {}
        self._is_summary = offer.versions.is_summary

    def at(self, place: int, size: Size) -> Piece:
        """The piece as a context holds it."""
        piece = self._offer.piece(place)
        return piece if piece.entry["id"] in self._offer.pins else self.cut(place, size)

    def cut(self, place: int, size: Size) -> Piece:
        """The offer's own piece, if none of its parts is over the size."""
        if (place, size) not in self._done:
            self._done[place, size] = self._cut(place, size)
        return self._done[place, size]

    def is_same(self, place: int, size: Size, other: Size) -> bool:
        return parts_of(self.at(place, size).entry) == parts_of(self.at(place, other).entry)

    def cost(self, place: int, size: Size) -> int:
        """About what the piece adds to a request."""
        piece = self.at(place, size)
        if piece not in self._costs:
            parts = (p for p in known_parts(parts_of(piece.entry)) if self._is_sent(p, place))
            self._costs[piece] = _MESSAGE + sum(map(self._target.costs.part, map(_unsigned, parts)))
        return self._costs[piece]

    def _is_sent(self, part: Part, place: int) -> bool:
        if part["type"] == "tools":
            return place == self._offer.tools
        # A signature holds only behind the very turns that it followed, so not after a cut.
        profile = self._target.profile
        plain = "opaque" not in part and bool(profile.returns_reasoning_to)
        return part["type"] != "reasoning" or (plain and is_from(part, profile.format))

    def _cut(self, place: int, size: Size) -> Piece:
        piece = self._offer.piece(place)
        item = piece.entry
        old, new = known_parts(parts_of(item)), list[Part]()
        calls = [p for p in old if p["type"] in ("tool_call", "tool_result") and not size.arguments]
        for part in old:
            if part["type"] == "tools" and self._target.for_agent:
                continue
            if "redacted" in part or not self._is_sent(part, place):
                new += [part] * (part not in calls)
            elif not (calls and part["type"] in ("tool_call", "tool_result")):
                new += self._part(part, item, size)
        if calls:
            new.append(_note(sum(map(length, calls)), item))
        if new == old:
            return piece
        parts = [p for p in new if p["type"] != "reasoning" or self._is_sent(p, place)]
        replacement: Entry = {
            "type": "turn",
            "replaces": item["id"],
            "role": seat(item),
            "author": item["author"],
            "origin": "supplied",
            "parts": list(map(_unsigned, parts)),
        }
        return new_piece(replacement, "cut", piece.first)

    def _part(self, part: Part, item: Entry, size: Size) -> list[Part]:
        kind = part["type"]
        by_tool = kind == "tool_result" or part.get("author", item["author"])["kind"] == "tool"
        limit = size.arguments if kind == "tool_call" else size.output if by_tool else size.prose
        if asks(part, item) and not self._is_summary(item):
            limit = max(limit, size.words)
        if self._weight(part) <= limit + _SLIGHT:
            return [part]
        bare = without(part, "vendor", "opaque")
        match kind:
            case "tool_result":
                # A provider's own block cannot go back altered, so its vendor data goes too.
                kept = part if seat(item) == "tool" else bare
                return [by(HARNESS, {**kept, "content": self._content(part, item, limit)})]
            case "text":
                head, tail = _ends(part["text"], limit)
                note = _note(len(part["text"]) - len(head) - len(tail), item, head, tail)
                pieces: list[Part] = [{**bare, "text": head}, note, {**bare, "text": tail}]
                return [piece for piece in pieces if piece["text"]]
            case "reasoning":
                return [by(HARNESS, {**part, "text": shortened(part["text"], limit, item)})]
            case "file":
                return [by(HARNESS, text(_file_note(part, item)))]
            case "tool_call":
                arguments = _arguments(part["arguments"], limit, item)
                same = arguments == part["arguments"]
                return [part if same else by(HARNESS, {**part, "arguments": arguments})]
            case "tools":
                sums = accumulate(map(_tool_length, part["tools"]))
                tools = part["tools"][: sum(total <= limit for total in sums)]
                return [by(HARNESS, {**part, "tools": tools})]
        return [_note(self._weight(part), item)]

    def _weight(self, part: Part) -> int:
        """A part's size in characters, or what it would be as text."""
        match part["type"]:
            case "file":
                return _PER_TOKEN * self._target.costs.part(part)
            case "other":
                return len(part["opaque"]["data"]) if "opaque" in part else 0
            case "tools":
                return sum(map(_tool_length, part["tools"]))
            case "tool_result":
                return sum(map(self._weight, part["content"]))
            case "reasoning":
                return len(part.get("text", ""))
        return length(part)

    def _content(self, result: Part, item: Entry, limit: int) -> list[Part]:
        words = "\n".join(each["text"] for each in result["content"] if each["type"] == "text")
        lines, files = [shortened(words, limit, item)] if words else [], []
        left = limit - len(words)
        for file in (each for each in result["content"] if each["type"] == "file"):
            if (left := left - self._weight(file)) >= 0:
                files.append(file)
            else:
                lines.append(_file_note(file, item))
        return [text("\n".join(lines)), *files] if lines else files


def _unsigned(part: Part) -> Part:
    """A signature holds only for the message as it was."""
    return without(part, "opaque") if "opaque" in part and part["type"] != "other" else part


def _tool_length(tool: Tool) -> int:
    definition = tool.get("schema") or (tool["vendor"]["data"] if "vendor" in tool else "")
    return len(tool["name"]) + len(tool.get("description", "")) + len(definition)


def head_of(words: str, limit: int) -> str:
    """About that many characters. Half of a name misleads, and half of a key escapes a search."""
    rest = _RUN.match(words, limit, limit + _SLIGHT // 2)
    if rest and not _RUN.match(words, rest.end(), rest.end() + 1):
        return words[: rest.end()]
    split = _RUN.match(words[max(limit - _LONGEST_RUN, 0) : limit][::-1]) if rest else None
    return words[: limit - split.end() if split and split.end() < _LONGEST_RUN else limit]


def _ends(words: str, limit: int) -> tuple[str, str]:
    """Two thirds from the start and one from the end, in whole lines where that loses little."""
    if not limit:
        return "", ""
    end, kept = limit - limit // 3, limit // 3
    start = len(words) - kept
    line = words.rfind("\n", end * 9 // 10, end) if limit >= 1000 else -1
    head = words[:line] if line > 0 else head_of(words, end)
    line = words.find("\n", start, start + kept // 10) if limit >= 1000 else -1
    tail = words[line + 1 :] if line > 0 else head_of(words[start - _SLIGHT :][::-1], kept)[::-1]
    return head, tail


def _left_out(characters: int, item: Entry) -> str:
    return wording.note(f"{characters:,} characters of {item['id']} left out.")


def _note(characters: int, item: Entry, head: str = "", tail: str = "") -> Part:
    return by(HARNESS, text("\n" * bool(head) + _left_out(characters, item) + "\n" * bool(tail)))


def _file_note(file: Part, item: Entry) -> str:
    size = f", {len(file['data']) * 3 // 4:,} bytes" if "data" in file else ""
    return wording.note(f"a file of {item['id']} left out ({wording.file_name(file)}{size}).")


def shortened(words: str, limit: int, item: Entry) -> str:
    if len(words) <= limit + _SLIGHT:
        return words
    head, tail = _ends(words, limit)
    return "\n".join(filter(None, (head, _left_out(len(words) - len(head + tail), item), tail)))


def _arguments(raw: str, limit: int, item: Entry) -> str:
    """Still an object, and where it can be with the same keys."""
    arguments = json_object(raw)
    if arguments is None:
        return shortened(raw, limit, item)
    texts = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in arguments.items()
    }
    long = {name: each for name, each in texts.items() if len(each) > _SLIGHT}
    # The text that an edit replaced is in no file any more.
    live = [name for name in long if not _REPLACED.match(name)]
    left = max(limit - sum(len(long[name]) for name in live), 0)
    shares = {name: limit // len(live) if name in live else left for name in long}
    long = {name: each for name, each in long.items() if len(each) > shares[name] + _SLIGHT}
    cut = arguments | {name: shortened(each, shares[name], item) for name, each in long.items()}
    shorter = raw_json(cut) if long else raw
    if len(shorter) <= 2 * limit + 8 * _SLIGHT:
        return shorter
    return raw_json({"input": shortened(raw, limit, item)})
