"""Turns each item into a message that holds only what the target may be given."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from turnrec._core.types import Entry, Part, Role
from turnrec._history.known import known, known_parts, types_of
from turnrec._history.parts import REDACTED, SYSTEM, only, parts_of, text, without
from turnrec._history.vendor import attributes_text, data_of, is_from, type_of
from turnrec._history.versions import briefings_of
from turnrec._render import files, wording
from turnrec._render.conversation import Changes, Message
from turnrec._render.select import Selection, is_block, unchanged_prefixes
from turnrec._render.sieve import Sieve
from turnrec._render.summaries import Blocks
from turnrec._traits.makers import provider_of
from turnrec._traits.profile import Profile


def _spaces_joined(parts: Iterator[Part]) -> list[Part]:
    """White space between two cited passages is a part of its own, which no API takes back."""
    joined: list[Part] = []
    for part in parts:
        pair = [*joined[-1:], part]
        plain = all(p["type"] == "text" and "text" in p and "opaque" not in p for p in pair)
        if joined and plain and part["text"].isspace() and "vendor" not in part:
            joined[-1]["text"] += part["text"]
        else:
            joined.append(part)
    return joined


class Items:
    def __init__(self, selection: Selection, profile: Profile, changes: Changes) -> None:
        self.selection, self.profile, self.changes = selection, profile, changes
        self._blocks = Blocks(selection, profile)
        self._listed = self._unbriefed() if selection.history else self._blocks.opened(changes)
        self._sieve = Sieve(selection, profile, changes, self._listed, lambda: self._same_prefix)
        self.items = self._sieve.items
        self.names: dict[str, str] = {}
        # Calls that the provider ran. They and their results stay in the assistant's message.
        self.hosted: set[str] = set()
        # Those of them that go back as they came, and of those the ones that have been seen.
        self._native: set[str] = set()
        self._open: set[str] = set()
        self._whole: dict[str, bool] = {}
        self._find_calls()

    def _unbriefed(self) -> Sequence[Entry]:
        """A briefing tells what a context lacks, which is untrue of a history."""
        items, briefings = [], briefings_of(self.selection.record)
        for item in self.selection.items:
            if item["id"] in briefings:
                self.changes.add("briefing", item, "a handoff's briefing was left out")
            else:
                items.append(item)
        return items

    def _find_calls(self) -> None:
        answered, spoilt = set(), set()
        # The provider has yet to answer a call in this item, if only results follow it.
        spoken = (item for item in reversed(self.items) if item.get("role") != "tool")
        paused = next(spoken, None) if self.selection.next is None else None
        for item in self.items:
            for part in parts_of(item):
                if part["type"] not in ("tool_call", "tool_result") or "call" not in part:
                    continue
                call = part["call"]
                if part["type"] == "tool_result" and item.get("role") == "assistant":
                    self.hosted.add(call)
                    answered.add(call)
                    if call not in self.names:
                        spoilt.add(call)
                elif part["type"] == "tool_call" and "name" in part:
                    self.names[call] = part["name"]
                    terms = self.selection.terms_of(part)
                    if terms.run_by_provider(part):
                        self.hosted.add(call)
                        if terms.self_contained or item is paused:
                            answered.add(call)
                    else:
                        spoilt.add(call)
                if call in self.hosted and not (self._own(part) and self._intact(item)):
                    spoilt.add(call)
        self._native = answered - spoilt

    def _own(self, part: Part) -> bool:
        return self.selection.owns(part, self.profile)

    def _intact(self, item: Entry) -> bool:
        if item["id"] not in self._whole:
            parts = item["parts"]
            self._whole[item["id"]] = (
                item["id"] not in self.selection.quoted
                and any(map(self._own, parts))
                and item["id"] in self._unchanged
                and all(
                    not ("opaque" in part and self._refusal(part, item))
                    and self._keeps_reasoning(part, item)
                    for part in parts
                    if part["type"] == "reasoning"
                )
            )
        return self._whole[item["id"]]

    @cached_property
    def _same_prefix(self) -> set[str]:
        return unchanged_prefixes(self.selection, self._listed, self.profile)

    @cached_property
    def _unchanged(self) -> set[str]:
        return self._same_prefix - self._sieve.unsettled

    def messages(self) -> Iterator[Message]:
        first, quoting = True, False
        for item in self.items:
            quoted = False
            if self.selection.is_summary(item):
                message = self._summary(item, first)
            elif item["type"] != "turn":
                message = self._gap(item)
            elif quoted := item["id"] in self.selection.quoted:
                message = self._testimony(item, quoting)
            else:
                message = self._turn(item)
            if message.parts:
                first, quoting = first and message.role in ("system", "developer"), quoted
                yield message

    def _known(self, item: Entry) -> Iterator[Part]:
        """Copies of the item's parts, without what a later version has added (`later-minor`)."""
        for part in item["parts"]:
            copy = known(part)
            if copy is None:
                self.changes.add("later-version", item, "a part of a later version was left out")
                continue
            copy.pop("salt", None)
            if "content" in copy and len(copy["content"]) < len(part["content"]):
                message = "a piece of a result, of a later version, was left out"
                self.changes.add("later-version", item, message)
            if "redacted" in part:
                self.changes.add("redacted", item, "a redacted part is marked or left out")
            if part["type"] != "tools":
                yield copy

    def _gap(self, item: Entry) -> Message:
        if self.selection.history and self.profile.answers_calls:
            self.changes.add("gap", item, "history is missing here, and the output does not say so")
            return Message("user", [], item)
        self.changes.add("gap", item, "a note says that history is missing")
        return Message("user", [text(wording.GAP)], item, framed=True)

    def _summary(self, item: Entry, first: bool) -> Message:
        if self._blocks.unreadable(item):
            message = "an encrypted summary that the recipient cannot read was left out"
            self.changes.add("encrypted-summary", item, message)
            covered = self.selection.history and item["type"] != "turn" and item["sources"]
            return Message("user", [], item) if covered else self._gap(item)
        if blocks := [part for part in item["parts"] if self._blocks.sends(part, item, first)]:
            block = without(known_parts(blocks)[0], "salt")
            if len(item["parts"]) > 1:
                self.changes.add("summary", item, "only the provider's own block of it was sent")
            role: Role = "assistant" if block["type"] == "text" else "user"
            return Message(role, [block], item, framed=True)
        words, attached = self._as_text(item)
        self.changes.add("summary", item, "a summary is quoted and labelled with its author")
        parts = [text(wording.summary(words, item["author"])), *attached]
        return Message("user", parts, item, framed=True)

    def _testimony(self, item: Entry, quoting: bool) -> Message:
        words, attached = self._as_text(item)
        if not words:
            self.changes.add("empty", item, "a turn with nothing to send was left out")
            return Message("user", [], item)
        self.changes.add("quoted", item, "a turn is quoted as testimony")
        words = wording.quotation(
            words, seat=item["role"], author=wording.author_name(item["author"])
        )
        parts = [text(words if quoting else f"{wording.TESTIMONY}\n{words}"), *attached]
        return Message("user", parts, item, framed=True)

    def _as_text(self, item: Entry) -> tuple[str, list[Part]]:
        """All that an item says, and the files that can go with it in a user message."""
        lines: list[str] = []
        attached: list[Part] = []
        for part in self._known(item):
            if "opaque" in part:
                self.changes.add("opaque", item, "opaque state cannot be quoted, and was left out")
            if part["type"] in ("reasoning", "other") or self._is_thought(part):
                self._drop(part, item)
            elif "redacted" in part:
                lines.append(REDACTED)
            elif part["type"] == "tool_call":
                lines.append(f"[Called {wording.label(part['name'])} with:]\n{part['arguments']}")
            else:
                if part["type"] == "tool_result":
                    name = wording.label(self.names.get(part.get("call", ""), "a tool"))
                    lines.append(f"[{'Error from' if part.get('error') else 'Result of'} {name}:]")
                for piece in part.get("content", [part]):
                    piece = self._file(piece, item, True) if piece["type"] == "file" else piece
                    if piece["type"] == "file":
                        attached.append(piece)
                        lines.append(f"[File, attached below: {wording.file_name(piece)}]")
                    elif piece["text"].strip():
                        lines.append(piece["text"])
        return "\n".join(lines), attached

    def _file(self, file: Part, item: Entry, allowed: bool, own: bool = False) -> Part:
        return files.fitted(file, self.profile, item, self.changes, allowed=allowed, own=own)

    def _is_thought(self, part: Part) -> bool:
        return part["type"] == "file" and self.selection.meaning(part) == "thought"

    def _drop(self, part: Part, item: Entry) -> None:
        if "redacted" in part:
            return
        if part["type"] == "reasoning" or self._is_thought(part):
            self.changes.add("reasoning", item, "reasoning was left out")
        else:
            self.changes.add("other", item, "a part that only its own format can hold was left out")

    def _turn(self, item: Entry) -> Message:
        joined = _spaces_joined(self._known(item))
        if self.selection.history and "replaces" in item:
            self.changes.add("replaced", item, "a replacement stands in its original's place")
        parts = [kept for part in joined if (kept := self._part(part, item)) is not None]
        # Such reasoning also needs the item that followed it.
        if self.profile.reasoning_needs and not self.selection.goes_back:
            while parts and parts[-1]["type"] == "reasoning":
                self._drop(parts.pop(), item)
        if not parts and not any(part["type"] == "tools" for part in item["parts"]):
            self.changes.add("empty", item, "a turn with nothing to send was left out")
        intact = item["id"] in self._sieve.kept if item["role"] in SYSTEM else self._intact(item)
        return Message(item["role"], parts, item, intact=intact)

    def _part(self, part: Part, item: Entry) -> Part | None:
        kind, seat = part["type"], item["role"]
        if "redacted" in part:
            return self._redacted(part, seat)
        sealed = "opaque" in part
        if sealed and (reason := self._refusal(part, item)):
            del part["opaque"]
            if kind != "reasoning" or self.profile.shows_reasoning:
                self.changes.add("opaque", item, f"opaque state was left out: {reason}")
            else:
                self.changes.add("reasoning", item, f"reasoning was left out: {reason}")
                return None
        if kind == "text":
            if self.profile.answers_calls and not self._own(part) and attributes_text(part):
                self.changes.add("vendor", item, "a citation or a speaker's name was left out")
            if part["text"].strip() or "opaque" in part or self._blank_is_kept(part, item):
                return part
            if len(item["parts"]) > 1:
                self.changes.add("empty", item, "blank text was left out")
            return None
        if kind == "file":
            if self._is_thought(part) and not (self._own(part) or self.profile.shows_reasoning):
                self._drop(part, item)
                return None
            speaks = seat == "assistant" and self.profile.media_from_assistant
            return self._file(part, item, seat in ("user", "tool") or speaks, self._own(part))
        if kind in ("tool_call", "tool_result"):
            return self._tool_part(part, item)
        if kind == "reasoning":
            keep = seat == "assistant" and self._keeps_reasoning(part, item)
        else:
            keep = self._own(part) and bool(type_of(part)) and sealed == ("opaque" in part)
        if keep:
            return part
        self._drop(part, item)
        return None

    def _blank_is_kept(self, part: Part, item: Entry) -> bool:
        return self.profile.blank_text and self.selection.goes_back and self._own(part)

    def _redacted(self, part: Part, seat: Role) -> Part | None:
        if part["type"] in ("reasoning", "other"):
            return None
        if part["type"] == "tool_result" and seat == "tool":
            return {**only(part, "type", "call"), "content": [text(REDACTED)]}
        if part["type"] == "tool_call":  # Its name is gone, and a call is never invented.
            return text(wording.CALL_REDACTED)
        return text(REDACTED)

    def _refusal(self, part: Part, item: Entry) -> str | None:
        """Why the part's opaque state cannot be sent, if it cannot."""
        if not self.selection.can_read(part, self.profile, item):
            return "the recipient is not known to be its issuer"
        carries = part["type"] in (self.profile.opaque_on or types_of("part"))
        if item["role"] != "assistant" or not carries:
            return "it cannot be sent in this place"
        if not re.fullmatch(self.profile.opaque_form, part["opaque"]["data"]):
            return "it is malformed"
        if item["id"] not in self._unchanged or self._follows_quoted_block(item):
            return "what came before it has changed, or is not all known"
        return None

    def _follows_quoted_block(self, item: Entry) -> bool:
        """Whether the turn came in one reply with a compaction block that now goes as text."""
        parent = self.selection.record[item["parent"]] if item["parent"] else None
        if self.selection.history or not self.profile.binds_system:
            return False
        if parent is None or parent["type"] != "compaction":
            return False
        return any(is_block(part) and "opaque" not in part for part in parts_of(parent))

    def _keeps_reasoning(self, part: Part, item: Entry) -> bool:
        profile, selection = self.profile, self.selection
        if "opaque" in part:
            if selection.goes_back and self._own(part) and item.get("origin") != "generated":
                return True  # A request held it as it is.
            data = data_of(part, profile.format)
            return all(data.get(n) and isinstance(data[n], str) for n in profile.reasoning_needs)
        if profile.shows_reasoning:
            return bool(part.get("text", "").strip())
        if not is_from(part, profile.format):
            return False
        if selection.goes_back and not profile.signed_reasoning_only:
            return True
        model = item["author"].get("model")
        wanted = provider_of(selection.recipient) in (None, *profile.returns_reasoning_to) or (
            model is not None and model == selection.recipient.get("model")
        )
        return bool(profile.returns_reasoning_to) and wanted and "text" in part

    def _tool_part(self, part: Part, item: Entry) -> Part:
        call = part.get("call", "")
        if part["type"] == "tool_result" and item["role"] == "tool":
            part["content"] = [
                self._file(each, item, True)
                if each["type"] == "file"
                and not (self._own(part) and files.stays_in_result(each, self.profile))
                else each
                for each in part["content"]
            ]
            return part
        if part["type"] == "tool_call" and (call not in self.hosted or call in self._native):
            self._open.add(call)
            return part
        if call in self._native and call in self._open:
            self._open.remove(call)
            return part
        self.changes.add("provider-tool", item, "a tool that the provider ran is given as text")
        name = wording.label(self.names.get(call, "a tool"))
        if part["type"] == "tool_call":
            heading, words = f"the provider ran {name} with this input.", part["arguments"]
        else:
            heading = f"{name} {'failed with' if part.get('error') else 'returned'} this."
            words = "\n".join(
                each["text"] if each["type"] == "text" else wording.missing_file(each)
                for each in part["content"]
            )
        return text(f"{wording.note(heading)}\n{wording.quotation(words, tool=name)}\n")
