"""Selects the items to write and their recipient, and finds what that recipient can still use."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from turnrec._core.context import parse_recipient
from turnrec._core.errors import UsageError
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Part, Recipient, Tool
from turnrec._history.marks import import_reports
from turnrec._history.parts import parts_of
from turnrec._history.vendor import is_derived, is_from, type_of
from turnrec._history.versions import Versions, is_summary
from turnrec._render import files
from turnrec._render.conversation import Changes
from turnrec._traits.format import Meaning, Terms, terms_of
from turnrec._traits.makers import provider_of
from turnrec._traits.profile import Profile
from turnrec._traits.shapes import string_at


@dataclass(frozen=True)
class Selection:
    """Items to write. `record` is there to look things up in; the items need not all be in it."""

    record: Record
    items: Sequence[Entry]
    # By a format's name, what its vendor data means.
    terms: Mapping[str, Terms]
    quoted: Collection[str] = frozenset()  # The ids of the items to send as testimony.
    recipient: Recipient = field(default_factory=lambda: Recipient())
    # Whether the items are the whole path, and no request. No turn is then added at either end.
    history: bool = False
    # The user's next message.
    next: str | None = None
    # Whether the recipient is known to take its signed reasoning back after a changed history.
    any_prefix: bool = False
    # For an agent's log, the further arguments that the agent will be started with.
    arguments: Sequence[str] = ()

    def is_summary(self, item: Entry) -> bool:
        return is_summary(graph_of(self.record), item)

    def terms_of(self, part_or_tool: Part | Tool) -> Terms:
        return terms_of(part_or_tool, self.terms)

    def meaning(self, part: Part) -> Meaning | None:
        """What the part's vendor data says that it is, in terms that all formats share."""
        return self.terms_of(part).meaning(part) if "vendor" in part else None

    @property
    def requested_model(self) -> str:
        """The model that the imported request was addressed to. Empty if there was none."""
        return string_at(self.record[0], "meta", "original", "request", "model")

    def is_for_maker(self, profile: Profile) -> bool:
        """Whether the recipient is the provider that defined the format, or is not named."""
        return provider_of(self.recipient) in (None, profile.maker)

    def can_read(self, part: Part, profile: Profile, item: Entry | None = None) -> bool:
        """Whether the part's opaque state would reach its issuer, in a format that can hold it."""
        if "opaque" not in part:
            return False
        issuer, provider = part["opaque"]["issuer"], provider_of(self.recipient)
        if issuer != "unknown" and profile.issuer is not None:
            return issuer == profile.issuer and provider in (None, issuer)
        if issuer != "unknown" and profile.format is None:
            return issuer == provider
        if not is_from(part, profile.format):
            return False
        # Nobody knows whose it is, but it can go back where it came from.
        model = self.recipient.get("model")
        by_recipient = item is not None and model and item["author"].get("model") == model
        return bool(by_recipient or issuer == provider != "unknown" or self.is_round_trip)

    @property
    def is_round_trip(self) -> bool:
        """Whether this is a history with no recipient, which is written as it was imported."""
        return self.history and not self.recipient


@dataclass
class Step:
    """The base of each step of rendering: what to write, the target's rules, and what changed."""

    selection: Selection
    profile: Profile
    changes: Changes

    def is_native(self, holder: Part | Tool) -> bool:
        """Whether a part or tool came in the target's format, and goes to that format's maker."""
        return is_from(holder, self.profile.format) and self.selection.is_for_maker(self.profile)

    def is_verbatim(self, holder: Part | Tool) -> bool:
        """Whether a part or tool must be written exactly as it was imported."""
        return self.selection.is_round_trip and self.is_native(holder)

    def keeps_file(self, result: Part, file: Part) -> bool:
        """Whether a file stays in its result unchanged, as it came in the target's own format."""
        whole = bool(file.get("data") or file.get("uri")) and "media_type" in file
        is_taken = files.stated_type(file).startswith(self.profile.own_result_media)
        return whole and is_taken and self.is_native(result)


def last_handoff(record: Record) -> Entry | None:
    """The last handoff on the record's path."""
    return next((node for node in reversed(record.path()) if node["type"] == "handoff"), None)


def select(
    record: Record,
    terms: Mapping[str, Terms],
    *,
    history: bool = False,
    next: str | None = None,
    recipient: str | None = None,
) -> Selection:
    """The record's context, or its whole path. The recipient defaults to the last handoff's."""
    if next is not None and not next.strip():
        raise UsageError("the next message is blank; give it some text, or leave it out")
    if next is not None and any("\ud800" <= c <= "\udfff" for c in next):
        raise UsageError("the next message is not valid Unicode; give it as UTF-8")
    versions = Versions(record)
    to = handoff["to"] if (handoff := last_handoff(record)) else Recipient()
    if recipient:
        to = parse_recipient(recipient)
    if history:
        return Selection(record, versions.history(), terms, frozenset(), to, True, next)
    items = [record[item.id] for item in record.context().items]
    return Selection(record, items, terms, versions.quoted, to, False, next)


def is_compaction_block(part: Part) -> bool:
    """Whether a summary's part came as an API's own compaction block or item."""
    return type_of(part) == "compaction" or (part["type"] == "other" and "opaque" in part)


def turns_with_same_prefix(
    selection: Selection, items: Sequence[Entry], profile: Profile
) -> set[str]:
    """The ids of the turns that follow exactly the items that they followed when written.

    A signature is valid only on such a turn. A prefix is compared by the sum of its items' hashes,
    which a replacement updates in constant time.
    """
    if selection.any_prefix:
        links = graph_of(selection.record).links
        stored = (links[item["id"]] for item in items if item["id"] in links)
        return {link.id for link in stored if not link.redacted}
    before = _prefix_hashes(selection)
    exempt_format = profile.format if selection.is_round_trip else None
    imported = _imported_replies(selection.record, exempt_format)
    # Whether an imported reply may have seen a system prompt or turns that the record lacks.
    prefix_unknown = profile.binds_system
    unchanged: set[str] = set()
    total, tools = 0, None
    links, sealed = graph_of(selection.record).links, _sealed_redactions(selection.record)
    redacted_by_line = 0.0  # All redactions in the items so far were made by this line.
    for index, item in enumerate(items):
        parts = parts_of(item)
        for digest in (part["redacted"] for part in parts if "redacted" in part):
            redacted_by_line = max(redacted_by_line, sealed.get(digest, math.inf))
        same = before.get(item["id"]) == total and links[item["id"]].line > redacted_by_line
        if same and not (prefix_unknown and item["id"] in imported):
            unchanged.add(item["id"])
        if item["type"] == "compaction" and item["method"] == "gap":
            prefix_unknown = True
        total += hash((index, item["id"], item["id"] in selection.quoted))
        for part in parts:
            declares = part["type"] == "tools" and not is_derived(part)
            if profile.binds_system and declares and part.get("tools") != tools:
                tools = part.get("tools")
                unchanged.clear()  # Declarations are sent ahead of every message.
    return unchanged


def _sealed_redactions(record: Record) -> dict[str, float]:
    """For each part that a seal lists as redacted, the line of the first such seal."""
    lines: dict[str, float] = {}
    for link in graph_of(record).links.values():
        if link.seal:
            for digest in link.seal.get("redactions", ()):
                lines.setdefault(digest, link.line)
    return lines


def _prefix_hashes(selection: Selection) -> dict[str, int]:
    """For each turn on the path, the sum of hashes of the context at its parent (`context`)."""
    before: dict[str, int] = {}
    indexes: dict[str, int] = {}
    quoted: set[str] = set()
    total = 0
    for node in selection.record.path():
        id = node["id"]
        if node["type"] == "turn" and "replaces" in node:
            old = node["replaces"]
            if old in quoted:
                quoted.add(id)
            if old in indexes:
                index = indexes[id] = indexes.pop(old)
                total += hash((index, id, id in quoted)) - hash((index, old, old in quoted))
        elif node["type"] == "turn" or (selection.history and _is_server_compaction(node)):
            before[id], indexes[id] = total, len(indexes)
            total += hash((indexes[id], id, False))
        else:
            if node["type"] == "handoff":
                quoted = set(node.get("quoted", ()))
            indexes = {item: index for index, item in enumerate(node["context"])}
            total = sum(hash((index, item, item in quoted)) for item, index in indexes.items())
    return before


def _is_server_compaction(node: Entry) -> bool:
    """Whether the provider compacted here, so that a request may still hold the earlier turns."""
    if node["type"] != "compaction":
        return False
    first_gap = node["method"] == "gap" and node["parent"] is None
    return first_gap or any(map(is_compaction_block, parts_of(node)))


def _imported_replies(record: Record, unless_from: str | None) -> set[str]:
    """The ids of imported replies whose context is not known to be complete.

    A log rarely holds the system prompt and tools that the model saw. Imports from the format
    `unless_from` do not count.
    """
    found: set[str] = set()
    reports, imported = import_reports(record), False
    for entry in reversed(record):
        if entry["id"] in reports:
            imported = unless_from is None or reports[entry["id"]].get("format") != unless_from
        generated = entry["type"] == "turn" and entry["origin"] == "generated"
        if imported and generated and not entry.get("context_complete"):
            found.add(entry["id"])
    return found
