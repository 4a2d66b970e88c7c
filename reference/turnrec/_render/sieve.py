"""What is taken out of items for what stands around it, before each is rendered by itself."""

from collections.abc import Callable, Collection, Sequence

from turnrec._core.record import graph_of
from turnrec._core.types import Entry, Part
from turnrec._history.parts import SYSTEM, parts_of, text
from turnrec._history.vendor import data_of, is_derived
from turnrec._render import files, wording
from turnrec._render.conversation import Changes
from turnrec._render.select import Selection
from turnrec._traits.profile import Profile


class Sieve:
    """`items` are the given ones, or copies that lack some parts.

    A *directive* is a turn that steers the model in one format's own way: a system message after
    the start, or a change of tools. `kept` has those that go back as they came. `unsettled` has
    the replies that were written behind something that is now sent otherwise.
    """

    def __init__(
        self,
        selection: Selection,
        profile: Profile,
        changes: Changes,
        items: Sequence[Entry],
        unchanged: Callable[[], Collection[str]],
    ) -> None:
        self.selection, self.profile, self.changes = selection, profile, changes
        self.items = list(items)
        self.kept: set[str] = set()
        self.unsettled: set[str] = set()
        if not profile.answers_calls:
            return
        self._abandoned()
        directives = self._directives()
        # Each builds on those before it, so all go back or none does.
        if all(self._can_keep(place, unchanged) for place in directives):
            self.kept = {items[place]["id"] for place in directives}
            for place in directives:
                self._keep(place, lambda part: not is_derived(part))
        else:
            self._rewrite(directives)
        if profile.file_limits and not selection.goes_back:
            self._surplus_files()
        pairs = zip(self.items, items, strict=True)
        self.items = [item for item, given in pairs if item is given or item["parts"]]

    def _keep(self, place: int, wanted: Callable[[Part], bool]) -> bool:
        """Leaves only the wanted parts in an item, and says whether it had others."""
        item = self.items[place]
        parts = list(filter(wanted, item["parts"]))
        if fewer := len(parts) < len(item["parts"]):
            self.items[place] = {**item, "parts": parts}
        return fewer

    def _unsettle(self, start: int, known_by: int) -> None:
        """The request differs from `start` on, for reasons that all stand up to `known_by`.

        A reply that was recorded after that, for the present recipient, saw the same difference.
        """
        links = graph_of(self.selection.record).links
        handoffs = (node for node in self.selection.record.path() if node["type"] == "handoff")
        since = max((links[node["id"]].line for node in handoffs), default=0)
        for place, item in enumerate(self.items[start:], start):
            later = place > known_by and item["id"] in links and links[item["id"]].line > since
            if not (later and item.get("origin") == "generated"):
                self.unsettled.add(item["id"])

    def _abandoned(self) -> None:
        for place, item in enumerate(self.items):
            parts = parts_of(item) if item.get("role") == "assistant" else []
            restarts = [
                n for n, p in enumerate(parts) if p["type"] == "other" and self._restarts(p)
            ]
            if not restarts:
                continue
            done = {part.get("call") for part in parts if part["type"] == "tool_result"}
            held = [
                part
                for part in parts[: restarts[-1]]
                if part["type"] in ("text", "tool_result")
                or (part["type"] == "tool_call" and part["call"] in done)
                or self._restarts(part)
            ]
            if len(held) < restarts[-1]:
                self.items[place] = {**item, "parts": held + parts[restarts[-1] :]}
                words = "the thinking and calls of a model that gave way to another were left out"
                self.changes.add("abandoned", item, words)

    def _restarts(self, part: Part) -> bool:
        return self.selection.meaning(part) == "restart"

    def _directives(self) -> list[int]:
        found, spoken = [], False
        for place, item in enumerate(self.items):
            parts = parts_of(item)
            marked = item.get("role") == "system" and parts and "message" in data_of(parts[0])
            midway = spoken and self.profile.own_system_midway
            if any(map(is_derived, parts)) or (
                marked
                and (
                    self.selection.meaning(parts[0]) in ("passing", "setting")
                    or (midway and self.selection.owns(parts[0], self.profile))
                )
            ):
                found.append(place)
            spoken = spoken or item.get("role") not in SYSTEM
        return found

    def _can_keep(self, place: int, unchanged: Callable[[], Collection[str]]) -> bool:
        selection, item = self.selection, self.items[place]
        if not any(selection.owns(part, self.profile) for part in item["parts"]):
            return False
        if selection.goes_back:
            return True
        if item["id"] in selection.quoted or item["id"] not in unchanged():
            return False
        if self.profile.system_midway:
            return True
        # Only some models take a system message here, and only between a request and its reply.
        if selection.recipient.get("model", selection.asked_model) != selection.asked_model:
            return False
        if all(data_of(part).get("type") == "message" for part in item["parts"]):
            return True  # It has settings and no content.
        before, after = self._neighbour(place, -1), self._neighbour(place, 1)
        ends = after is None and selection.next is None
        return before in ("user", "tool") and (after == "assistant" or ends)

    def _neighbour(self, place: int, step: int) -> str | None:
        """The seat of the nearest item that is not the system's, or "" if it may not go so."""
        while 0 <= (place := place + step) < len(self.items):
            item = self.items[place]
            if item["id"] in self.selection.quoted or item["type"] != "turn":
                return ""
            if item["role"] not in SYSTEM:
                kinds = ("tool_call", "tool_result", "file")
                says = any(
                    part["type"] in kinds
                    or (part["type"] == "text" and part.get("text", "").strip())
                    for part in item["parts"]
                )
                return item["role"] if says and not self.selection.is_summary(item) else ""
        return None

    def _rewrite(self, directives: list[int]) -> None:
        """The tools are declared as they came to be, and an instruction that has lapsed goes."""
        items, selection = self.items, self.selection
        asked = [n for n, item in enumerate(items) if item.get("role") in ("user", "tool")]
        asked += [len(items)] if selection.next is not None else []
        if any(is_derived(part) for place in directives for part in items[place]["parts"]):
            self._unsettle(0, directives[-1])
        self._unsettle(directives[0], directives[-1])
        for place in directives:
            item = items[place]
            passing = selection.meaning(item["parts"][0]) == "passing" and not selection.history
            end = next((n for n in asked if n > place), None) if passing else None
            if end is not None and self._keep(place, lambda part: part["type"] != "text"):
                self.changes.add("system", item, "an instruction for one past reply was left out")
                self.unsettled.update(each["id"] for each in items[place:end])
            if item["role"] in SYSTEM and self._keep(place, lambda part: part["type"] != "other"):
                if any(map(is_derived, item["parts"])):
                    self.changes.add("tools", item, "a change of tools is made in the declarations")
                else:
                    self.changes.add("other", item, "a system turn's settings were left out")

    def _surplus_files(self) -> None:
        """The newest files are sent, as far as the limits of one request allow."""
        allowance = files.Allowance(self.profile.file_limits)
        sent: list[int] = []
        left: list[int] = []

        def fitted(parts: list[Part], place: int) -> list[Part]:
            new = list(parts)
            for n, part in reversed(list(enumerate(parts))):
                if part["type"] == "tool_result" and "content" in part:
                    new[n] = {**part, "content": fitted(part["content"], place)}
                elif part["type"] == "file" and files.is_taken(part, self.profile):
                    image = files.kind_of(part).startswith("image/")
                    if allowance.takes(part.get("data", ""), image):
                        sent.append(place)
                    else:
                        left.append(place)
                        new[n] = text(wording.missing_file(part))
            return new

        for place, item in reversed(list(enumerate(self.items))):
            if item.get("role") != "assistant" or item["id"] in self.selection.quoted:
                parts = fitted(parts_of(item), place)
                if left[-1:] == [place]:
                    self.items[place] = item.copy()
                    self.items[place]["parts"] = parts
        for place in reversed(left):
            words = "a file that the request has no room for is named in a note"
            self.changes.add("file", self.items[place], words)
        if left:
            self._unsettle(left[-1], max(sent + left))
