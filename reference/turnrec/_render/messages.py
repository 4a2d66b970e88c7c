"""Turns each item into a message that holds only what the target may be given."""

import re
from collections.abc import Iterator, Sequence

from turnrec._core.known import known, known_parts, types_of
from turnrec._core.types import Entry, Part, Role
from turnrec._history.parts import REDACTED, SYSTEM, only, parts_of, text, without
from turnrec._history.vendor import data_of, has_attribution, is_from, type_of
from turnrec._history.versions import briefings_of
from turnrec._render import files, wording
from turnrec._render.conversation import Changes, Message
from turnrec._render.item_filter import ItemFilter
from turnrec._render.select import Selection, Step, is_compaction_block
from turnrec._render.summaries import SummaryBlocks
from turnrec._traits.makers import provider_of
from turnrec._traits.profile import Profile


def _with_spaces_joined(parts: Iterator[Part]) -> list[Part]:
    """Appends each part of only white space to the text before it, as no API takes one alone."""
    joined: list[Part] = []
    for part in parts:
        pair = [*joined[-1:], part]
        plain = all(p["type"] == "text" and "text" in p and "opaque" not in p for p in pair)
        if joined and plain and part["text"].isspace() and "vendor" not in part:
            joined[-1]["text"] += part["text"]
        else:
            joined.append(part)
    return joined


class MessageMaker(Step):
    """Renders each item by itself, and reports in `changes` whatever it alters or leaves out."""

    def __init__(self, selection: Selection, profile: Profile, changes: Changes) -> None:
        super().__init__(selection, profile, changes)
        self._blocks = SummaryBlocks(selection, profile)
        self._filter = ItemFilter(selection, profile, changes)
        if selection.history:
            self._filter.apply(self._without_briefings())
        else:
            self._filter.apply(self._blocks.readable_items(changes))
        self.items = self._filter.items
        self.tool_names: dict[str, str] = {}  # By call.
        # Calls that the provider ran. They and their results stay in the assistant's message.
        self.provider_calls: set[str] = set()
        # Provider-run calls that are sent unchanged, and those still awaiting a result.
        self._verbatim_calls: set[str] = set()
        self._awaiting_result: set[str] = set()
        self._intact_cache: dict[str, bool] = {}
        self._find_calls()

    def _without_briefings(self) -> Sequence[Entry]:
        """The items without briefings. What one says is missing is not missing from a history."""
        items, briefings = [], briefings_of(self.selection.record)
        for item in self.selection.items:
            if item["id"] in briefings:
                self.changes.add("briefing", item, "a handoff's briefing was left out")
            else:
                items.append(item)
        return items

    def _find_calls(self) -> None:
        """Fills `tool_names`, `provider_calls` and `_verbatim_calls`."""
        answered, unsendable = set(), set()
        # The provider has yet to answer a call in this item, if only results follow it.
        not_results = (item for item in reversed(self.items) if item.get("role") != "tool")
        paused = next(not_results, None) if self.selection.next is None else None
        for item in self.items:
            for part in parts_of(item):
                if part["type"] not in ("tool_call", "tool_result") or "call" not in part:
                    continue
                call = part["call"]
                if part["type"] == "tool_result" and item.get("role") == "assistant":
                    self.provider_calls.add(call)
                    answered.add(call)
                    if call not in self.tool_names:
                        unsendable.add(call)
                elif part["type"] == "tool_call" and "name" in part:
                    self.tool_names[call] = part["name"]
                    terms = self.selection.terms_of(part)
                    if terms.run_by_provider(part):
                        self.provider_calls.add(call)
                        if terms.self_contained or item is paused:
                            answered.add(call)
                    else:
                        unsendable.add(call)
                if call in self.provider_calls and not (
                    self.is_native(part) and self._is_intact(item)
                ):
                    unsendable.add(call)
        self._verbatim_calls = answered - unsendable

    def _is_intact(self, item: Entry) -> bool:
        """Whether a turn of the target's format is sent with its prefix and all its reasoning."""
        if item["id"] not in self._intact_cache:
            parts = item["parts"]
            self._intact_cache[item["id"]] = (
                item["id"] not in self.selection.quoted
                and any(map(self.is_native, parts))
                and self._filter.has_valid_prefix(item)
                and all(
                    not ("opaque" in part and self._why_opaque_is_unsendable(part, item))
                    and self._keeps_reasoning(part, item)
                    for part in parts
                    if part["type"] == "reasoning"
                )
            )
        return self._intact_cache[item["id"]]

    def messages(self) -> Iterator[Message]:
        """A message for each item that has anything to send."""
        first, after_testimony = True, False
        for item in self.items:
            quoted = False
            if self.selection.is_summary(item):
                message = self._summary(item, first)
            elif item["type"] != "turn":
                message = self._gap(item)
            elif quoted := item["id"] in self.selection.quoted:
                message = self._testimony(item, after_testimony)
            else:
                message = self._turn(item)
            if message.parts:
                first, after_testimony = first and message.role in SYSTEM, quoted
                yield message

    def _known_parts(self, item: Entry) -> Iterator[Part]:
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
        """A summary as the API's own block, or else quoted. It is `first` if nothing precedes."""
        if self._blocks.is_unreadable(item):
            message = "an encrypted summary that the recipient cannot read was left out"
            self.changes.add("encrypted-summary", item, message)
            covered = self.selection.history and item["type"] != "turn" and item["sources"]
            return Message("user", [], item) if covered else self._gap(item)
        if blocks := [p for p in item["parts"] if self._blocks.is_sent_as_block(p, item, first)]:
            block = without(known_parts(blocks)[0], "salt")
            if len(item["parts"]) > 1:
                self.changes.add("summary", item, "only the provider's own block of it was sent")
            role: Role = "assistant" if block["type"] == "text" else "user"
            return Message(role, [block], item, framed=True)
        content, attached = self._as_text(item)
        self.changes.add("summary", item, "a summary is quoted and labelled with its author")
        parts = [text(wording.summary(content, item["author"])), *attached]
        return Message("user", parts, item, framed=True)

    def _testimony(self, item: Entry, after_testimony: bool) -> Message:
        """A turn as a quotation in a user message. The first of a run has a note before it."""
        content, attached = self._as_text(item)
        if not content:
            self.changes.add("empty", item, "a turn with nothing to send was left out")
            return Message("user", [], item)
        self.changes.add("quoted", item, "a turn is quoted as testimony")
        content = wording.quotation(
            content, seat=item["role"], author=wording.author_name(item["author"])
        )
        parts = [text(content if after_testimony else f"{wording.TESTIMONY}\n{content}"), *attached]
        return Message("user", parts, item, framed=True)

    def _as_text(self, item: Entry) -> tuple[str, list[Part]]:
        """An item's content as one text, and the files to attach to it in a user message."""
        lines: list[str] = []
        attached: list[Part] = []
        for part in self._known_parts(item):
            if "opaque" in part:
                self.changes.add("opaque", item, "opaque state cannot be quoted, and was left out")
            if part["type"] in ("reasoning", "other") or self._is_reasoning_file(part):
                self._report_dropped(part, item)
            elif "redacted" in part or part["type"] == "tool_call":
                lines.append(wording.readable_text(part, reasoning=False))
            else:
                if part["type"] == "tool_result":
                    name = wording.label(self.tool_names.get(part.get("call", ""), "a tool"))
                    lines.append(f"[{'Error from' if part.get('error') else 'Result of'} {name}:]")
                for each in part.get("content", [part]):
                    each = self._file(each, item, True) if each["type"] == "file" else each
                    if each["type"] == "file":
                        attached.append(each)
                        lines.append(f"[File, attached below: {wording.file_name(each)}]")
                    elif each["text"].strip():
                        lines.append(each["text"])
        return "\n".join(lines), attached

    def _file(self, file: Part, item: Entry, allowed: bool, native: bool = False) -> Part:
        return files.sendable(file, self.profile, item, self.changes, allowed, native)

    def _is_reasoning_file(self, part: Part) -> bool:
        return part["type"] == "file" and self.selection.meaning(part) == "thought"

    def _report_dropped(self, part: Part, item: Entry) -> None:
        if "redacted" in part:
            return
        if part["type"] == "reasoning" or self._is_reasoning_file(part):
            self.changes.add("reasoning", item, "reasoning was left out")
        else:
            self.changes.add("other", item, "a part that only its own format can hold was left out")

    def _turn(self, item: Entry) -> Message:
        joined = _with_spaces_joined(self._known_parts(item))
        if self.selection.history and "replaces" in item:
            self.changes.add(
                "replaced", item, "a replacement stands in for the turn that it replaces"
            )
        parts = [kept for part in joined if (kept := self._part(part, item)) is not None]
        # This target refuses reasoning that no other part follows.
        if self.profile.reasoning_needs and not self.selection.is_round_trip:
            while parts and parts[-1]["type"] == "reasoning":
                self._report_dropped(parts.pop(), item)
        if not parts and not any(part["type"] == "tools" for part in item["parts"]):
            self.changes.add("empty", item, "a turn with nothing to send was left out")
        intact = (
            item["id"] in self._filter.verbatim_directives
            if item["role"] in SYSTEM
            else self._is_intact(item)
        )
        return Message(item["role"], parts, item, intact=intact)

    def _part(self, part: Part, item: Entry) -> Part | None:
        """A turn's part as it is to be sent, or None to leave it out. The part may be changed."""
        kind, role = part["type"], item["role"]
        if "redacted" in part:
            return self._redacted(part, role)
        had_opaque = "opaque" in part
        if had_opaque and (reason := self._why_opaque_is_unsendable(part, item)):
            del part["opaque"]
            if kind != "reasoning" or self.profile.shows_reasoning:
                self.changes.add("opaque", item, f"opaque state was left out: {reason}")
            else:
                self.changes.add("reasoning", item, f"reasoning was left out: {reason}")
                return None
        if kind == "text":
            return self._text(part, item)
        if kind in ("tool_call", "tool_result"):
            return self._tool_part(part, item)
        if kind == "file":
            native = self.is_native(part)
            if native or self.profile.shows_reasoning or not self._is_reasoning_file(part):
                in_reply = role == "assistant" and self.profile.media_from_assistant
                return self._file(part, item, role in ("user", "tool") or in_reply, native)
        elif kind == "reasoning":
            if role == "assistant" and self._keeps_reasoning(part, item):
                return part
        elif self.is_native(part) and type_of(part) and had_opaque == ("opaque" in part):
            return part
        self._report_dropped(part, item)
        return None

    def _text(self, part: Part, item: Entry) -> Part | None:
        """A text part, unless it is blank and need not be sent."""
        if self.profile.answers_calls and not self.is_native(part) and has_attribution(part):
            self.changes.add("vendor", item, "a citation or a speaker's name was left out")
        if part["text"].strip() or "opaque" in part:
            return part
        if self.profile.blank_text and self.is_verbatim(part):
            return part
        if len(item["parts"]) > 1:
            self.changes.add("empty", item, "blank text was left out")
        return None

    def _redacted(self, part: Part, role: Role) -> Part | None:
        """What is sent in place of a redacted part, if anything."""
        if part["type"] in ("reasoning", "other"):
            return None
        if part["type"] == "tool_result" and role == "tool":
            return {**only(part, "type", "call"), "content": [text(REDACTED)]}
        if part["type"] == "tool_call":  # Its name is gone, and a call is never invented.
            return text(wording.CALL_REDACTED)
        return text(REDACTED)

    def _why_opaque_is_unsendable(self, part: Part, item: Entry) -> str | None:
        """The reason why the part's opaque state cannot be sent. None if it can be."""
        if not self.selection.can_read(part, self.profile, item):
            return "the recipient is not known to be its issuer"
        carries = part["type"] in (self.profile.opaque_on or types_of("part"))
        if item["role"] != "assistant" or not carries:
            return "it cannot be sent in this place"
        if not re.fullmatch(self.profile.opaque_form, part["opaque"]["data"]):
            return "it is malformed"
        if not self._filter.has_valid_prefix(item) or self._follows_quoted_block(item):
            return "what came before it has changed, or is not all known"
        return None

    def _follows_quoted_block(self, item: Entry) -> bool:
        """Whether the turn came in one reply with a compaction block that now goes as text."""
        parent = self.selection.record[item["parent"]] if item["parent"] else None
        if self.selection.history or not self.profile.binds_system:
            return False
        if parent is None or parent["type"] != "compaction":
            return False
        return any(is_compaction_block(part) and "opaque" not in part for part in parts_of(parent))

    def _keeps_reasoning(self, part: Part, item: Entry) -> bool:
        """Whether the target takes this reasoning part, if any opaque state of it can be sent."""
        profile, selection = self.profile, self.selection
        if "opaque" in part:
            if self.is_verbatim(part) and item.get("origin") != "generated":
                return True  # A request held it as it is.
            data = data_of(part, profile.format)
            return all(data.get(n) and isinstance(data[n], str) for n in profile.reasoning_needs)
        if profile.shows_reasoning:
            return bool(part.get("text", "").strip())
        if not is_from(part, profile.format):
            return False
        if selection.is_round_trip and not profile.signed_reasoning_only:
            return True
        model = item["author"].get("model")
        wanted = provider_of(selection.recipient) in (None, *profile.returns_reasoning_to) or (
            model is not None and model == selection.recipient.get("model")
        )
        return bool(profile.returns_reasoning_to) and wanted and "text" in part

    def _tool_part(self, part: Part, item: Entry) -> Part:
        """A call or result. One that the provider ran becomes text, unless it can go unchanged."""
        call = part.get("call", "")
        if part["type"] == "tool_result" and item["role"] == "tool":
            part["content"] = [
                self._file(each, item, True)
                if each["type"] == "file" and not self.keeps_file(part, each)
                else each
                for each in part["content"]
            ]
            return part
        if part["type"] == "tool_call" and (
            call not in self.provider_calls or call in self._verbatim_calls
        ):
            self._awaiting_result.add(call)
            return part
        if call in self._verbatim_calls and call in self._awaiting_result:
            self._awaiting_result.remove(call)
            return part
        self.changes.add("provider-tool", item, "a tool that the provider ran is given as text")
        name = wording.label(self.tool_names.get(call, "a tool"))
        if part["type"] == "tool_call":
            heading, content = f"the provider ran {name} with this input.", part["arguments"]
        else:
            heading = f"{name} {'failed with' if part.get('error') else 'returned'} this."
            content = "\n".join(
                each["text"] if each["type"] == "text" else wording.missing_file(each)
                for each in part["content"]
            )
        return text(f"{wording.note(heading)}\n{wording.quotation(content, tool=name)}\n")
