"""Summaries that came as an API's own block: which go back, and what stands in for the others."""

from collections.abc import Sequence
from dataclasses import dataclass

from turnrec._core.parts import parts_of
from turnrec._core.types import Entry, Part
from turnrec._core.vendor import is_from
from turnrec._render.conversation import Changes
from turnrec._render.select import Selection, is_block
from turnrec._traits.profile import Profile


@dataclass(frozen=True)
class Blocks:
    selection: Selection
    profile: Profile

    def unreadable(self, item: Entry) -> bool:
        """Whether the item is a summary with nothing in it but ciphertext for someone else."""
        if not self.selection.is_summary(item):
            return False
        parts = item["parts"]
        return (
            any(part["type"] == "other" and "opaque" in part for part in parts)
            and not any(part["type"] == "text" and part.get("text", "").strip() for part in parts)
            and not any(self.sends(part, item, True) for part in parts)
        )

    def sends(self, part: Part, item: Entry, first: bool) -> bool:
        selection, profile = self.selection, self.profile
        if part["type"] not in ("text", "other") or not is_block(part):
            return False
        if item["id"] in selection.quoted:
            return False
        if "opaque" in part and not selection.can_read(part, profile, item):
            return False
        if part["type"] == "other":
            return "opaque" in part and profile.encrypted_summaries
        # The server ignores whatever stands before the block, and may take it only as a beta.
        # Labelled text is safer wherever the block need not go back as it is.
        needed = selection.history or (first and "opaque" in part)
        own = is_from(part, profile.format) and selection.is_for_maker(profile)
        return profile.summary_blocks and own and needed

    def opened(self, changes: Changes) -> Sequence[Entry]:
        """The items, with what each unreadable summary was made from in its place."""
        if not any(map(self.unreadable, self.selection.items)):
            return self.selection.items
        record, path = self.selection.record, self.selection.record.path()
        # A source comes back as it was last edited, since the edit may hide a secret.
        edits: dict[str, Entry] = {}
        for node in reversed(path):
            if node["type"] == "turn" and "replaces" in node:
                edits.setdefault(node["replaces"], edits.get(node["id"], node))
        handoffs = [node for node in path if node["type"] == "handoff"]
        message = "an encrypted summary that the recipient cannot read gave way to its sources"
        if handoffs and "budget" in handoffs[-1]:
            message += ", which may not fit the handoff's window; hand off again for this format"
        placed: dict[str, Entry] = {}
        opened: set[str] = set()
        pending = [(item, False) for item in reversed(self.selection.items)]
        while pending:
            item, brought_back = pending.pop()
            if item["id"] in opened:
                continue
            unreadable = item["type"] == "compaction" and self.unreadable(item)
            sources = [edits.get(id, record[id]) for id in item["sources"]] if unreadable else []
            if any("redacted" not in part for source in sources for part in parts_of(source)):
                opened.add(item["id"])
                changes.add("encrypted-summary", item, message)
                pending.extend((source, True) for source in reversed(sources))
                continue
            if brought_back:  # One that was kept as well moves, so that the order is the first.
                placed.pop(item["id"], None)
            placed.setdefault(item["id"], item)
        if not opened:
            return self.selection.items
        replaced = {item.get("replaces") for item in placed.values() if item["type"] == "turn"}
        return [item for id, item in placed.items() if id not in replaced]
