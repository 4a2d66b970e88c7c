"""Summaries that came as an API's compaction block: which are sent so, and what replaces others."""

from collections.abc import Sequence
from dataclasses import dataclass

from turnrec._core.types import Entry, Part
from turnrec._history.parts import has_text
from turnrec._history.vendor import is_from
from turnrec._history.versions import Versions
from turnrec._render.conversation import Changes
from turnrec._render.select import Selection, is_compaction_block, last_handoff
from turnrec._traits.profile import Profile


@dataclass(frozen=True)
class SummaryBlocks:
    selection: Selection
    profile: Profile

    def is_unreadable(self, item: Entry) -> bool:
        """Whether the item is a summary with nothing in it but ciphertext for someone else."""
        if not self.selection.is_summary(item):
            return False
        parts = item["parts"]
        return (
            any(part["type"] == "other" and "opaque" in part for part in parts)
            and not has_text(item)
            and not any(self.is_sent_as_block(part, item, True) for part in parts)
        )

    def is_sent_as_block(self, part: Part, item: Entry, is_first: bool) -> bool:
        """Whether a summary's part is sent as the block. `is_first`: no message comes before it."""
        selection, profile = self.selection, self.profile
        if part["type"] not in ("text", "other") or not is_compaction_block(part):
            return False
        if item["id"] in selection.quoted:
            return False
        if "opaque" in part and not selection.can_read(part, profile, item):
            return False
        if part["type"] == "other":
            return "opaque" in part and profile.encrypted_summaries
        # The server ignores whatever stands before the block, and may take it only as a beta. So
        # the block is used only in a history of the whole path, or if it is signed and comes first.
        needed = selection.history or (is_first and "opaque" in part)
        is_native = is_from(part, profile.format) and selection.is_for_maker(profile)
        return profile.summary_blocks and is_native and needed

    def readable_items(self, changes: Changes) -> Sequence[Entry]:
        """The items, with what each unreadable summary was made from in its place."""
        if not any(map(self.is_unreadable, self.selection.items)):
            return self.selection.items
        record = self.selection.record
        items, opened = Versions(record).expand_unreadable(self.selection.items, self.is_unreadable)
        message = "an encrypted summary that the recipient cannot read gave way to its sources"
        if "budget" in (last_handoff(record) or ()):
            message += ", which may not fit the handoff's window; hand off again for this format"
        for summary in opened:
            changes.add("encrypted-summary", summary, message)
        return items
