"""Shortens an item: each long part is cut to excerpts, or left out, with a note."""

import json
import re
from itertools import accumulate, pairwise
from typing import NamedTuple

from turnrec._core.known import known_parts
from turnrec._core.types import Entry, Part, Tool
from turnrec._handoff.candidates import Candidates, PlannedItem, new_item
from turnrec._handoff.excerpts import MIN_SAVING, omission_note, outline, shortened, start_and_end
from turnrec._handoff.output_limits import output_limits
from turnrec._history.part_text import part_text, part_texts
from turnrec._history.parts import HARNESS, author_of, parts_of, seat, text, with_author, without
from turnrec._history.vendor import is_from, json_object, raw_json
from turnrec._render import wording

# For comparing a file's cost in tokens with a limit in characters.
_CHARACTERS_PER_TOKEN = 4
# About what a provider puts around each message.
_TOKENS_PER_MESSAGE = 4
_REPLACED_TEXT_ARGUMENT = re.compile(r"old_?(str|text)", re.IGNORECASE)
# A shortened reply keeps at least a fifth of its text, up to this many characters.
_LONG_REPLY_FLOOR = 1000
# A repeat says little that is new, so it gets this many times less than other text.
_REPEAT_DIVISOR = 64


class Limits(NamedTuple):
    """How many characters each part of an item may keep, by the kind of part."""

    user_text: int = 0
    other_text: int = 0
    arguments: int = 0  # 0 leaves the calls out, so that a reply can stand without its results.
    output: int = 0
    rule_text: int = 0  # The user's sentences that look like rules, beyond `user_text`.


NO_LIMIT = 2**40
UNLIMITED = Limits(NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT, NO_LIMIT)


def text_length(part: Part) -> int:
    """The characters of a part's text, arguments or result. Reasoning does not count."""
    return 0 if part["type"] == "reasoning" else sum(map(len, part_texts(part)))


class Cutter:
    """Makes and caches the shortened versions of the candidates, which are named by index."""

    def __init__(self, candidates: Candidates) -> None:
        self._candidates, self._target = candidates, candidates.target
        self._cache: dict[tuple[int, Limits], PlannedItem] = {}
        self._costs: dict[PlannedItem, int] = {}
        self._is_summary = candidates.versions.is_summary
        self._output_limits = output_limits(candidates)

    def kept(self, index: int, limits: Limits) -> PlannedItem:
        """The item as a context with these limits holds it. A pin is never cut."""
        planned = self._candidates.uncut(index)
        return planned if planned.entry["id"] in self._candidates.pins else self.cut(index, limits)

    def cut(self, index: int, limits: Limits) -> PlannedItem:
        """The item within the limits, even if it is pinned. The uncut item if nothing is over."""
        if (index, limits) not in self._cache:
            self._cache[index, limits] = self._cut(index, limits)
        return self._cache[index, limits]

    def keeps_same(self, index: int, limits: Limits, other: Limits) -> bool:
        """Whether both limits keep the same parts of the item."""
        return parts_of(self.kept(index, limits).entry) == parts_of(self.kept(index, other).entry)

    def cost(self, index: int, limits: Limits) -> int:
        """An estimate of the tokens that the item adds to a request, at these limits."""
        planned = self.kept(index, limits)
        if planned not in self._costs:
            parts = (p for p in known_parts(parts_of(planned.entry)) if self._is_sent(p, index))
            costs = (self._target.costs.part(_without_signature(part)) for part in parts)
            self._costs[planned] = _TOKENS_PER_MESSAGE + sum(costs)
        return self._costs[planned]

    def _is_sent(self, part: Part, index: int) -> bool:
        """Whether a request would hold the part. Old tools and most reasoning stay out."""
        if part["type"] == "tools":
            return index == self._candidates.tools
        # Signed reasoning is valid only after the turns that it followed, which a cut changes.
        profile = self._target.profile
        plain = "opaque" not in part and bool(profile.returns_reasoning_to)
        return part["type"] != "reasoning" or (plain and is_from(part, profile.format))

    def _cut(self, index: int, limits: Limits) -> PlannedItem:
        planned = self._candidates.uncut(index)
        if index in self._output_limits:
            limits = limits._replace(output=min(limits.output, self._output_limits[index]))
        item = planned.entry
        old, new = known_parts(parts_of(item)), list[Part]()
        omitted: list[Part] = []
        for part in old:
            if part["type"] == "tools" and self._target.for_agent:
                continue
            if part["type"] in ("tool_call", "tool_result") and not limits.arguments:
                omitted.append(part)
            elif "redacted" in part or not self._is_sent(part, index):
                new.append(part)
            else:
                new += self._cut_part(part, item, limits)
        if omitted:
            new.append(_omission_part(sum(map(text_length, omitted)), item))
        if new == old:
            return planned
        parts = [p for p in new if p["type"] != "reasoning" or self._is_sent(p, index)]
        replacement: Entry = {
            "type": "turn",
            "replaces": item["id"],
            "role": seat(item),
            "author": item["author"],
            "origin": "supplied",
            "parts": list(map(_without_signature, parts)),
        }
        return new_item(replacement, "cut", planned.first_id)

    def _cut_part(self, part: Part, item: Entry, limits: Limits) -> list[Part]:
        """The parts that stand for one part of the item within the limits."""
        kind = part["type"]
        if kind == "tool_call":
            limit = limits.arguments
        elif kind == "tool_result" or author_of(part, item)["kind"] == "tool":
            limit = limits.output
        else:
            limit = limits.other_text
        rule_characters = 0
        if self._candidates.is_user_text(part, item) and not self._is_summary(item):
            limit, rule_characters = max(limit, limits.user_text), limits.rule_text
        elif self._candidates.is_repeat(part, item):
            limit //= _REPEAT_DIVISOR
        elif limit and kind == "text" and seat(item) == "assistant":
            limit = max(limit, MIN_SAVING, min(len(part["text"]) // 5, _LONG_REPLY_FLOOR))
        if self._characters(part) <= limit + MIN_SAVING:
            return [part]
        bare = without(part, "vendor", "opaque")
        match kind:
            case "tool_result":
                # A provider's own block cannot go back altered, so its vendor data goes too.
                kept = part if seat(item) == "tool" else bare
                return [
                    with_author(HARNESS, {**kept, "content": self._cut_result(part, item, limit)})
                ]
            case "text":
                return _cut_text(part, item, limit, rule_characters)
            case "reasoning":
                return [
                    with_author(HARNESS, {**part, "text": shortened(part["text"], limit, item)})
                ]
            case "file":
                return [with_author(HARNESS, text(_file_note(part, item)))]
            case "tool_call":
                arguments = _cut_arguments(part["arguments"], limit, item)
                same = arguments == part["arguments"]
                return [part if same else with_author(HARNESS, {**part, "arguments": arguments})]
            case "tools":
                sums = accumulate(map(_tool_length, part["tools"]))
                tools = part["tools"][: sum(total <= limit for total in sums)]
                return [with_author(HARNESS, {**part, "tools": tools})]
        return [_omission_part(self._characters(part), item)]

    def _characters(self, part: Part) -> int:
        """A part's size in characters. A file's is worked out from its cost in tokens."""
        match part["type"]:
            case "file":
                return _CHARACTERS_PER_TOKEN * self._target.costs.part(part)
            case "other":
                return len(part["opaque"]["data"]) if "opaque" in part else 0
            case "tools":
                return sum(map(_tool_length, part["tools"]))
            case "tool_result":
                return sum(map(self._characters, part["content"]))
        return len(part.get("text", "")) + len(part.get("arguments", ""))

    def _cut_result(self, result: Part, item: Entry, limit: int) -> list[Part]:
        """A result's content within the limit: its text first, and then the files that fit."""
        content = part_text(result)
        lines, files = [shortened(content, limit, item)] if content else [], []
        left = limit - len(content)
        for file in (each for each in result["content"] if each["type"] == "file"):
            if (left := left - self._characters(file)) >= 0:
                files.append(file)
            else:
                lines.append(_file_note(file, item))
        return [text("\n".join(lines)), *files] if lines else files


def _without_signature(part: Part) -> Part:
    """A signature holds only for the unchanged message. An `other` part keeps its ciphertext."""
    return without(part, "opaque") if "opaque" in part and part["type"] != "other" else part


def _tool_length(tool: Tool) -> int:
    definition = tool.get("schema") or (tool["vendor"]["data"] if "vendor" in tool else "")
    return len(tool["name"]) + len(tool.get("description", "")) + len(definition)


def _cut_text(part: Part, item: Entry, limit: int, rule_characters: int) -> list[Part]:
    """The stretches of a text part that are kept, each as a part, with notes of what is not."""
    content, bare = part["text"], without(part, "vendor", "opaque")
    if limit and seat(item) == "assistant" and (spans := outline(content, limit)):
        parts: list[Part] = [{**bare, "text": content[start:end]} for start, end in spans]
        missing = len(content) - sum(end - start for start, end in spans)
        where = ", throughout"
        parts.append(with_author(HARNESS, text("\n" + omission_note(missing, item, where))))
    else:
        spans = start_and_end(content, limit, rule_characters)
        if len(spans) == 1:
            return [part]
        parts = [{**bare, "text": content[slice(*spans[0])]}]
        for (_, before), (start, end) in pairwise(spans):
            note = _omission_part(start - before, item, parts[-1]["text"], content[start:end])
            parts += [note, {**bare, "text": content[start:end]}]
    return [each for each in parts if each["text"]]


def _omission_part(characters: int, item: Entry, head: str = "", tail: str = "") -> Part:
    """The harness's note of what is left out, on a line of its own between `head` and `tail`."""
    before, after = "\n" if head else "", "\n" if tail else ""
    return with_author(HARNESS, text(before + omission_note(characters, item) + after))


def _file_note(file: Part, item: Entry) -> str:
    size = f", {len(file['data']) * 3 // 4:,} bytes" if "data" in file else ""
    return wording.note(f"a file of {item['id']} left out ({wording.file_name(file)}{size}).")


def _cut_arguments(raw: str, limit: int, item: Entry) -> str:
    """A call's arguments with the long values cut. An object keeps its keys, unless it has many."""
    arguments = json_object(raw)
    if arguments is None:
        return shortened(raw, limit, item)
    texts = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in arguments.items()
    }
    long = {name: each for name, each in texts.items() if len(each) > MIN_SAVING}
    # The text that an edit replaced is in no file any more, so it gets only what the others leave.
    live = [name for name in long if not _REPLACED_TEXT_ARGUMENT.match(name)]
    left = max(limit - sum(len(long[name]) for name in live), 0)
    shares = {name: limit // len(live) if name in live else left for name in long}
    long = {name: each for name, each in long.items() if len(each) > shares[name] + MIN_SAVING}
    cut = arguments | {name: shortened(each, shares[name], item) for name, each in long.items()}
    shorter = raw_json(cut) if long else raw
    if len(shorter) <= 2 * limit + 8 * MIN_SAVING:
        return shorter
    return raw_json({"input": shortened(raw, limit, item)})
