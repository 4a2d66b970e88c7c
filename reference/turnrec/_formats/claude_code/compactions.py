"""Reads Claude Code's compactions: summaries, and the clearing of old tool results.

A compaction is a *boundary* row, usually followed by a row with the summary. *Preserved* rows are
the earlier ones that stay in the context.
"""

from collections.abc import Mapping
from functools import cached_property
from itertools import takewhile

from turnrec._formats.anthropic.read import BlockReader
from turnrec._formats.claude_code.log import AgentRows, SessionLog, SessionState, parent_of, uuid_of
from turnrec._history.parts import HARNESS, with_author, without
from turnrec._import import Foreign, array, members, model, string


class Compactions:
    def __init__(self, session: SessionState, log: SessionLog, agent: AgentRows) -> None:
        self.session, self.builder, self.log, self.agent = session, session.builder, log, agent
        self.results: dict[str, str] = {}  # By the log's call id, the turn with its result.
        self.kept: dict[str, tuple[str, str]] = {}  # By preserved row: the summary, the row's turn.
        self._replacements: dict[str, str] = {}  # For a turn, its latest replacement.
        self._summary_rows: dict[str, Foreign] = {}  # By the uuid of their boundary.
        self._compacted: str | None = None  # The latest summary, or the gap in its place.
        boundary = None
        for value in (row.value for row in agent.rows):
            if value.get("subtype") == "compact_boundary":
                boundary = uuid_of(value)
            elif value.get("isCompactSummary") and boundary:
                self._summary_rows[boundary], boundary = value, None
        self._summarised = {uuid_of(value) for value in self._summary_rows.values()}

    def boundary(self, row: Foreign) -> None:
        self._add_compaction(row, self._summary_rows.get(uuid_of(row)))

    def summary(self, row: Foreign) -> None:
        """Reads a summary's row, unless it is read together with a boundary."""
        if uuid_of(row) not in self._summarised:
            self._add_compaction(row, row)

    def after(self, uuid: str | None) -> str | None:
        """The node that a child of this row follows. For a preserved row, it may be a new trim."""
        if uuid not in self.kept:
            return self.session.node(uuid)
        summary, item = self.kept[uuid]
        context = self.builder.entries[summary]["context"]
        end = max(context.index(item), context.index(summary)) + 1
        return summary if end == len(context) else self.builder.trim(context[:end], parent=summary)

    def _add_compaction(self, boundary: Foreign, summary: Foreign | None) -> None:
        builder, session, uuid = self.builder, self.session, uuid_of(boundary)
        parent_uuid = string(boundary.get("logicalParentUuid")) or parent_of(boundary)
        # The row that it names may never have been written.
        parent = self._parent_for(
            self.after(parent_uuid) if builder.knows(parent_uuid) else builder.tip
        )
        parent = parent or builder.gap(parent=None, meta={"missing": parent_uuid})
        metadata = members(boundary.get("compactMetadata"))
        anchor, rows = self._preserved(metadata)
        kept = {row: [self._latest(id) for id in session.items.get(row, ())] for row in rows}
        items = [id for ids in kept.values() for id in ids]
        prompt = session.prompts.at(parent)
        before, after = (prompt + items, []) if anchor == uuid else (prompt, items)
        time = boundary.get("timestamp")
        meta = {
            "uuids": [uuid],
            "trigger": metadata.get("trigger"),
            "tokens": metadata.get("preTokens"),
        }
        if summary is None:
            id = builder.gap(before=before, after=after, parent=parent, time=time, meta=meta)
        else:
            parts = BlockReader(self.builder).content(summary.an_object("message")["content"])
            meta["uuids"] = list(dict.fromkeys([uuid, uuid_of(summary)]))
            id = builder.summary(
                parts, model(), before=before, after=after, parent=parent, time=time, meta=meta
            )
            session.summaries[parent], session.items[uuid_of(summary)] = id, [id]
        builder.alias(uuid, id)
        self._compacted = id
        # A later child of a preserved row continues from the summary, and not from the old context.
        self.kept, item = {}, id
        for row, ids in kept.items():
            item = ids[-1] if ids else item
            self.kept[row] = id, item

    def _parent_for(self, named: str | None) -> str | None:
        """A compaction's parent: `named`, unless that is from before the previous compaction."""
        if self._compacted is None:
            return named
        entries, descendants = self.builder.entries, {self._compacted: None}
        since = list(takewhile(lambda id: id != self._compacted, reversed(entries)))
        for entry in (entries[id] for id in reversed(since)):
            if entry["type"] != "rewind" and entry.get("parent") in descendants:
                descendants[entry["id"]] = None
        if named in descendants:
            return named
        self.builder.infer("what a compaction follows, from the order of rows")
        return next(reversed(descendants))

    def _preserved(self, metadata: Foreign) -> tuple[object, list[str]]:
        """The uuid of the row that the preserved rows follow, and the uuids of those rows."""
        listed = members(metadata.get("preservedMessages"))
        if uuids := array(listed.get("uuids")):
            return listed.get("anchorUuid"), list(filter(None, map(string, uuids)))
        segment = members(metadata.get("preservedSegment"))
        rows: dict[str, None] = {}
        uuid = string(segment.get("tailUuid"))
        while uuid is not None and uuid in self.log.parents and uuid not in rows:
            rows[uuid] = None
            if uuid == segment.get("headUuid"):
                return segment.get("anchorUuid"), self._with_parallel_results(list(reversed(rows)))
            uuid = self.log.parents[uuid]
        return None, []

    def _with_parallel_results(self, chain: list[str]) -> list[str]:
        """A chain of uuids, with those of the parallel results that branch off it."""
        groups = self.session.groups
        passed = {groups[uuid].response: groups[uuid] for uuid in chain if uuid in groups}
        uuids = {*chain, *(uuid for group in passed.values() for uuid in group.rows)}
        return sorted(
            (uuid for uuid in uuids if uuid in self._indexes), key=self._indexes.__getitem__
        )

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return {uuid: index for index, uuid in enumerate(self.agent.uuids)}

    def _latest(self, id: str) -> str:
        return self._replacements.get(id, id)

    def replace_results(self, contents: Mapping[str, object], parent: str | None) -> str | None:
        """Replaces results that the harness cleared or shortened. Gives the last node added."""
        for key, content in contents.items():
            if key in self.results:
                turn = self.results[key]
                old, call = self._latest(turn), self.builder.find_call(key)
                new = BlockReader(self.builder).content(content) if string(content) else []
                # The vendor data describes the old content, and may hold some of it.
                parts = [
                    with_author(HARNESS, {**without(part, "vendor"), "content": new})
                    if part.get("call") == call
                    else part
                    for part in self.builder.entries[old]["parts"]
                ]
                parent = self._replacements[turn] = self.builder.replace(old, parts, parent=parent)
        return parent
