"""Removes parts that cannot be sent because of other items, before each item is rendered alone."""

from collections.abc import Callable, Sequence
from functools import cached_property

from turnrec._core.record import graph_of
from turnrec._core.types import Entry, Part
from turnrec._history.parts import SYSTEM, has_text, parts_of, text
from turnrec._history.vendor import data_of, is_derived
from turnrec._render import files, wording
from turnrec._render.select import Step, last_handoff, turns_with_same_prefix


class ItemFilter(Step):
    """`items` has the given items, or copies of them that lack some parts.

    A *directive* is a turn that steers the model in one format's own way: a system message after
    the start, or a change of tools. `verbatim_directives` has the ids of those that are sent as
    they came.
    """

    def apply(self, items: Sequence[Entry]) -> None:
        profile, self._given, self.items = self.profile, items, list(items)
        self.verbatim_directives: set[str] = set()
        # The items after something that is now sent differently, whose signatures are invalid.
        self._changed_prefix: set[str] = set()
        if not profile.answers_calls:
            return
        self._drop_abandoned_parts()
        directives = self._find_directives()
        # Each directive builds on those before it, so either all are sent verbatim or none is.
        if all(map(self._can_send_verbatim, directives)):
            self.verbatim_directives = {items[index]["id"] for index in directives}
            for index in directives:
                self._filter_parts(index, lambda part: not is_derived(part))
        else:
            self._rewrite_directives(directives)
        if profile.file_limits and not self.selection.is_round_trip:
            self._drop_surplus_files()
        # An item that lost all of its parts goes too.
        pairs = zip(self.items, items, strict=True)
        self.items = [item for item, given in pairs if item is given or item["parts"]]

    @cached_property
    def _same_prefix(self) -> set[str]:
        return turns_with_same_prefix(self.selection, self._given, self.profile)

    def has_valid_prefix(self, item: Entry) -> bool:
        """Whether a turn is sent after exactly what its author saw."""
        return item["id"] in self._same_prefix and item["id"] not in self._changed_prefix

    def _filter_parts(self, index: int, wanted: Callable[[Part], bool]) -> bool:
        """Leaves only the wanted parts in the item at the index. True if any was removed."""
        item = self.items[index]
        parts = list(filter(wanted, item["parts"]))
        if fewer := len(parts) < len(item["parts"]):
            self.items[index] = {**item, "parts": parts}
        return fewer

    def _mark_changed_prefix(self, start: int, last_cause: int) -> None:
        """Adds the items from index `start` on to `_changed_prefix`.

        The items that cause the change end at index `last_cause`. A reply that was generated after
        those, and since the last handoff, saw the same change, so it is not added.
        """
        links = graph_of(self.selection.record).links
        handoff = last_handoff(self.selection.record)
        since = links[handoff["id"]].line if handoff else 0
        for index, item in enumerate(self.items[start:], start):
            later = index > last_cause and item["id"] in links and links[item["id"]].line > since
            if not (later and item.get("origin") == "generated"):
                self._changed_prefix.add(item["id"])

    def _drop_abandoned_parts(self) -> None:
        """Drops the reasoning and open calls of a model that another replaced in mid-reply."""
        for index, item in enumerate(self.items):
            parts = parts_of(item) if item.get("role") == "assistant" else []
            restarts = [n for n, part in enumerate(parts) if self._is_restart(part)]
            if not restarts:
                continue
            answered = {part.get("call") for part in parts if part["type"] == "tool_result"}
            kept = [
                part
                for part in parts[: restarts[-1]]
                if part["type"] in ("text", "tool_result")
                or (part["type"] == "tool_call" and part["call"] in answered)
                or self._is_restart(part)
            ]
            if len(kept) < restarts[-1]:
                self.items[index] = {**item, "parts": kept + parts[restarts[-1] :]}
                message = "the thinking and calls of a model that gave way to another were left out"
                self.changes.add("abandoned", item, message)

    def _is_restart(self, part: Part) -> bool:
        return part["type"] == "other" and self.selection.meaning(part) == "restart"

    def _find_directives(self) -> list[int]:
        """The indexes of the directives."""
        found, past_opening = [], False
        for index, item in enumerate(self.items):
            parts = parts_of(item)
            marked = item.get("role") == "system" and parts and "message" in data_of(parts[0])
            if any(map(is_derived, parts)):
                found.append(index)
            elif marked:
                midway = past_opening and self.profile.own_system_midway
                steers = self.selection.meaning(parts[0]) in ("temporary", "setting")
                if steers or (midway and self.is_native(parts[0])):
                    found.append(index)
            past_opening = past_opening or item.get("role") not in SYSTEM
        return found

    def _can_send_verbatim(self, index: int) -> bool:
        """Whether the recipient would take the directive at the index, unchanged and in place."""
        selection, item = self.selection, self.items[index]
        if not any(map(self.is_native, item["parts"])):
            return False
        if selection.is_round_trip:
            return True
        if item["id"] in selection.quoted or item["id"] not in self._same_prefix:
            return False
        if self.profile.system_midway:
            return True
        # Only some models take a system message here, and only between a request and its reply.
        if selection.recipient.get("model", selection.requested_model) != selection.requested_model:
            return False
        if all(data_of(part).get("type") == "message" for part in item["parts"]):
            return True  # It has settings and no content.
        before, after = self._neighbour_role(index, -1), self._neighbour_role(index, 1)
        ends = after is None and selection.next is None
        return before in ("user", "tool") and (after == "assistant" or ends)

    def _neighbour_role(self, index: int, step: int) -> str | None:
        """The role of the nearest item before (`step` is -1) or after (1) that is no system turn.

        None if there is no such item. Empty if it would not be sent as a message of its own role.
        """
        while 0 <= (index := index + step) < len(self.items):
            item = self.items[index]
            if item["id"] in self.selection.quoted or item["type"] != "turn":
                return ""
            if item["role"] not in SYSTEM:
                kinds = {part["type"] for part in item["parts"]}
                has_content = has_text(item) or kinds & {"tool_call", "tool_result", "file"}
                return item["role"] if has_content and not self.selection.is_summary(item) else ""
        return None

    def _rewrite_directives(self, directives: list[int]) -> None:
        """Drops expired instructions and settings. The declarations carry any change of tools."""
        items, selection = self.items, self.selection
        prompts = [n for n, item in enumerate(items) if item.get("role") in ("user", "tool")]
        if selection.next is not None:
            prompts.append(len(items))
        if any(is_derived(part) for index in directives for part in items[index]["parts"]):
            self._mark_changed_prefix(0, directives[-1])
        self._mark_changed_prefix(directives[0], directives[-1])
        for index in directives:
            item = items[index]
            expires = selection.meaning(item["parts"][0]) == "temporary" and not selection.history
            end = next((n for n in prompts if n > index), None) if expires else None
            if end is not None and self._filter_parts(index, lambda part: part["type"] != "text"):
                self.changes.add("system", item, "an instruction for one past reply was left out")
                self._changed_prefix.update(each["id"] for each in items[index:end])
            if item["role"] in SYSTEM and self._filter_parts(
                index, lambda part: part["type"] != "other"
            ):
                if any(map(is_derived, item["parts"])):
                    self.changes.add("tools", item, "a change of tools is made in the declarations")
                else:
                    self.changes.add("other", item, "a system turn's settings were left out")

    def _drop_surplus_files(self) -> None:
        """Keeps the newest files that one request's limits allow, and puts notes for the others."""
        file_budget = files.FileBudget(self.profile.file_limits)
        sent: list[int] = []
        left_out: list[int] = []

        def within_limits(parts: list[Part], index: int) -> list[Part]:
            new = list(parts)
            for n, part in reversed(list(enumerate(parts))):
                if part["type"] == "tool_result" and "content" in part:
                    new[n] = {**part, "content": within_limits(part["content"], index)}
                elif part["type"] == "file" and files.is_accepted(part, self.profile):
                    image = files.media_type_of(part).startswith("image/")
                    if file_budget.try_add(part.get("data", ""), image):
                        sent.append(index)
                    else:
                        left_out.append(index)
                        new[n] = text(wording.missing_file(part))
            return new

        for index, item in reversed(list(enumerate(self.items))):
            if item.get("role") != "assistant" or item["id"] in self.selection.quoted:
                parts = within_limits(parts_of(item), index)
                if left_out[-1:] == [index]:
                    self.items[index] = item.copy()
                    self.items[index]["parts"] = parts
        for index in reversed(left_out):
            message = "a file that the request has no room for is named in a note"
            self.changes.add("file", self.items[index], message)
        if left_out:
            self._mark_changed_prefix(left_out[-1], max(sent + left_out))
