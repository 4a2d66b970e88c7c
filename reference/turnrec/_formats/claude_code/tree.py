"""Turns one line of rows, the main one or a sub-agent's, into nodes.

Claude Code writes a row for each block of a response, and hangs each result on the row of its
call. So its tree forks wherever calls run in parallel. A *round* is a response with its results:
it becomes one chain, and what follows any of its rows follows the whole of it.
"""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from math import nan

from turnrec._core.parts import HARNESS, TOOL, by, without
from turnrec._core.types import Author, Part
from turnrec._formats.anthropic.blocks import BlockReader, usage_of
from turnrec._formats.claude_code import authors
from turnrec._formats.claude_code.log import Log, parent_of, uuid_of
from turnrec._import import (
    Builder,
    Foreign,
    LogRow,
    an_object,
    array,
    label,
    members,
    model,
    string,
)
from turnrec._import.agents import BOOKKEEPING, SystemPrompts, attributed

_BRIDGED_SECONDS = 5


def _seconds(value: Foreign) -> float:
    try:
        return datetime.fromisoformat(string(value.get("timestamp")) or "").timestamp()
    except (ValueError, OverflowError):
        return nan


def _blocks(content: object, type: str) -> list[Foreign]:
    return [block for block in map(members, array(content)) if label(block.get("type")) == type]


@dataclass
class Round:
    response: str
    identity: tuple[object, object]
    end: str
    calls: set[str] = field(default_factory=set)
    waiting: set[str] = field(default_factory=set)


@dataclass
class Session:
    """What the lines of a session know of each other. Keys are uuids, unless it says otherwise."""

    builder: Builder
    prompts: SystemPrompts
    rounds: dict[str | None, Round] = field(default_factory=dict)
    items: dict[str, list[str]] = field(default_factory=dict)
    callers: dict[str, Author] = field(default_factory=dict)  # By the record's call id.
    tasks: defaultdict[str, deque[str]] = field(default_factory=lambda: defaultdict(deque))
    summaries: dict[str | None, str] = field(default_factory=dict)  # By their parent's id.

    def node(self, uuid: str | None) -> str | None:
        """The node that a child of this row follows."""
        return self.rounds[uuid].end if uuid in self.rounds else self.builder.find(uuid)


class Tree:
    def __init__(self, session: Session, log: Log, rows: list[LogRow], speaker: Author) -> None:
        self.session, self.builder, self.log = session, session.builder, log
        self.rows, self.speaker = rows, speaker
        self._round: Round | None = None  # The latest, until somebody speaks.
        self._results: dict[str, str] = {}  # For the original's call id, the turn that answers it.
        self._versions: dict[str, str] = {}  # For a turn, its latest replacement.
        self._kept: dict[str, tuple[str, str]] = {}  # For a preserved row: the summary, its item.
        self._summary_rows: dict[str, Foreign] = {}  # By the uuid of their boundary.
        self._moment = nan  # Of the row before.
        self._first_prompt: list[Part] | None = None
        boundary = None
        for value in (row.value for row in rows):
            if value.get("subtype") == "compact_boundary":
                boundary = uuid_of(value)
            elif value.get("isCompactSummary") and boundary:
                self._summary_rows[boundary], boundary = value, None
            elif value.get("type") == "assistant" and self._first_prompt is None:
                self._first_prompt = log.prompt(value)
        self._summarised = {uuid_of(value) for value in self._summary_rows.values()}

    def build(self) -> None:
        builder, last = self.builder, None
        for row in self.rows:
            uuid = uuid_of(row.value)
            if builder.knows(uuid):  # A forked sub-agent repeats its parent's rows.
                continue
            with builder.reading(row):
                self._row(row.value)
            if not builder.knows(uuid):
                self._pass(row.value)
            if "type" in row.value and (last is None or row.line >= last.line):
                last, self._moment = row, _seconds(row.value)
        if last:
            builder.rewind(self._after(self._leaf(uuid_of(last.value))))
        builder.rewind(self._replace_results(self.log.replacements, builder.tip))

    def _leaf(self, last: str) -> str:
        """The row that a resumed session continues from."""
        named, above = self.log.leaf, last
        if named is None or not self.builder.knows(named):
            return last
        if self.log.rewound:
            return named
        for _ in self.rows:  # A leaf that has been continued since is no longer one.
            if above == named or above not in self.log.rows:
                break
            value = self.log.rows[above].value
            above = parent_of(value) or string(value.get("logicalParentUuid")) or ""
        return last if above == named else named

    def _pass(self, value: Foreign) -> None:
        """A row that adds nothing to the context stands for its parent."""
        uuid, above = uuid_of(value), parent_of(value)
        self.builder.alias(uuid, self._parent(value))
        if above in self.session.rounds and above not in self._kept:
            self.session.rounds[uuid] = self.session.rounds[above]

    def _parent(self, value: Foreign) -> str | None:
        builder, above = self.builder, parent_of(value)
        if above is not None and not builder.knows(above):
            # Claude Code goes on from a row of the last five seconds, if there is one. If not,
            # the earlier rows are only history.
            bridged = 0 <= _seconds(value) - self._moment <= _BRIDGED_SECONDS
            before = None if bridged else self.session.prompts.at(builder.tip)
            builder.gap(before=before, key=above, meta={"missing": above})
        return self._after(above)

    def _after(self, uuid: str | None) -> str | None:
        if uuid not in self._kept:
            return self.session.node(uuid)
        summary, item = self._kept[uuid]
        context = self.builder.entries[summary]["context"]
        end = max(context.index(item), context.index(summary)) + 1
        return summary if end == len(context) else self.builder.trim(context[:end], parent=summary)

    def _row(self, value: Foreign) -> None:
        type, subtype = value.get("type"), value.get("subtype")
        if type == "assistant":
            self._response(value)
        elif type == "user" and value.get("isCompactSummary"):
            if uuid_of(value) not in self._summarised:
                self._compaction(value, value)
        elif type == "user":
            self._user(value)
        elif type == "attachment":
            self._attachment(value)
        elif subtype == "compact_boundary":
            self._compaction(value, self._summary_rows.get(uuid_of(value)))
        elif subtype == "microcompact_boundary":
            ids = value.an_object("microcompactMetadata").an_array("compactedToolIds")
            cleared = dict.fromkeys(filter(None, map(string, ids)))
            self.builder.alias(uuid_of(value), self._replace_results(cleared, self._parent(value)))
        elif subtype == "local_command":
            self._say(value, [(HARNESS, part) for part in self._parts(value["content"])])
        elif type == "system":
            self.builder.set_aside(BOOKKEEPING)

    def _parts(self, content: object) -> list[Part]:
        return BlockReader(self.builder).content(content)

    def _response(self, value: Foreign) -> None:
        builder, session, message = self.builder, self.session, value.an_object("message")
        uuid, identity = uuid_of(value), (message.get("id"), value.get("requestId"))
        author = authors.of_reply(message)
        round = session.rounds.get(parent_of(value))
        if round is None and self._round and identity[0] and self._round.identity == identity:
            # The rest of a response, beside its first row or behind a row of the harness.
            above = session.node(parent_of(value))
            if above in (builder.tip, builder.entries[self._round.response]["parent"]):
                round = self._round
                round.end = builder.tip or round.end
        parts = BlockReader(builder, author.get("provider", "unknown")).content(message["content"])
        if round is None or round.identity != identity or identity[0] is None:
            parent = session.prompts.set(self.log.prompt(value), self._parent(value))
            meta = {"uuids": [], "id": message.get("id"), "request": value.get("requestId")}
            id = builder.turn(
                "assistant", author, [], parent=parent, time=value.get("timestamp"), meta=meta
            )
            round = self._round = Round(id, identity, id)
        entry = builder.entries[round.response]
        entry["parts"] += parts
        entry["meta"]["original"]["uuids"].append(uuid)
        if author != HARNESS and (usage := usage_of(members(message.get("usage")))):
            entry["usage"] = usage  # Each row repeats it, and the last has the final figures.
        if author != HARNESS and (stop := string(message.get("stop_reason"))):
            entry["stop"] = stop
        for block in _blocks(message["content"], "tool_use"):
            if key := string(block.get("id")):
                round.calls.add(key)
                round.waiting.add(key)
                call = builder.find_call(key) or ""
                session.callers[call] = author
                if task := string(members(block.get("input")).get("prompt")):
                    session.tasks[task].append(call)
        if value.get("isApiErrorMessage") or value.get("isVirtual"):  # Shown, and never sent.
            builder.alias(uuid, entry["parent"])
        else:
            builder.alias(uuid, round.response)
            session.rounds[uuid], session.items[uuid] = round, [round.response]

    def _user(self, value: Foreign) -> None:
        content = value.an_object("message")["content"]
        parts = self._parts(content)
        results = [part for part in parts if part["type"] == "tool_result"]
        if results:
            answers = _blocks(content, "tool_result")
            self._answer(value, results, [string(b.get("tool_use_id")) or "" for b in answers])
        speaker = HARNESS if authors.from_harness(value) else self.speaker
        said = (part for part in parts if part["type"] != "tool_result")
        pieces = [piece for part in said for piece in authors.pieces(part, speaker)]
        if pieces:
            self._say(value, pieces)

    def _answer(self, value: Foreign, results: list[Part], keys: list[str]) -> None:
        builder, session, uuid, above = (
            self.builder,
            self.session,
            uuid_of(value),
            parent_of(value),
        )
        round = session.rounds.get(above) if builder.knows(above) else self._round
        if round and round.waiting.intersection(keys):
            parent: str | None = round.end
        elif round and round.calls.intersection(keys) and builder.knows(above):
            parent, round = builder.find(above), None  # Answered again, on another branch.
        else:
            parent, round = self._parent(value), None
        time, meta = value.get("timestamp"), {"uuids": [uuid]}
        id = builder.turn("tool", TOOL, results, parent=parent, key=uuid, time=time, meta=meta)
        session.items[uuid] = [id]
        self._results.update(dict.fromkeys(keys, id))
        if round:
            round.waiting.difference_update(keys)
            round.end, session.rounds[uuid] = id, round
        if "toolUseResult" in value:
            builder.set_aside("copy of a result for the screen (toolUseResult)")
        if agent := string(members(value.get("toolUseResult")).get("agentId")):
            self.log.agents[agent] = self.log.agents.get(agent) or next(iter(keys), None)

    def _say(self, value: Foreign, pieces: list[tuple[Author, Part]]) -> None:
        builder, session, uuid = self.builder, self.session, uuid_of(value)
        author, parts = attributed(pieces)
        if uuid in session.items:  # It stands beside results, in their row.
            round, parent = session.rounds.get(uuid), session.node(uuid)
        else:
            round, parent = session.rounds.get(parent_of(value)), self._parent(value)
            # The harness speaks between the results of one round, as when a skill is loaded.
            if not (round and author == HARNESS and round.waiting and parent == round.end):
                round = None
        if author != HARNESS:
            self._round = None
        if parent is None and self._first_prompt:
            parent, self._first_prompt = session.prompts.set(self._first_prompt, None), []
        meta = {"uuids": [uuid], "attachment": members(value.get("attachment")).get("type")}
        time = value.get("timestamp")
        id = builder.turn("user", author, parts, parent=parent, key=uuid, time=time, meta=meta)
        session.items.setdefault(uuid, []).append(id)
        if round:
            round.end, session.rounds[uuid] = id, round

    def _attachment(self, value: Foreign) -> None:
        attachment = value.an_object("attachment")
        pieces: list[tuple[Author, Part]] = []
        speaker = self.speaker if authors.is_typed(attachment) else HARNESS
        typed = string(attachment.get("prompt")) if speaker != HARNESS else None
        contents = [an_object(each)["content"] for each in array(value.get("rendered"))]
        if not contents and (speaker != HARNESS or not self.log.rendered):
            contents = [authors.substance(attachment) or []]
        for part in (part for content in contents for part in self._parts(content)):
            if typed and part["type"] == "text":
                pieces += authors.queued(part["text"], typed, speaker)
            else:
                pieces.append((speaker, part))
        if pieces and "rendered" not in value:
            self.builder.infer("an attachment's text, without the wording that the log leaves out")
        if pieces:
            self._say(value, pieces)
        elif self.log.rendered:
            self.builder.set_aside(BOOKKEEPING)
        else:
            self.builder.set_aside("attachment whose text is not in the log")

    def _compaction(self, boundary: Foreign, summary: Foreign | None) -> None:
        builder, session, uuid = self.builder, self.session, uuid_of(boundary)
        above = string(boundary.get("logicalParentUuid")) or parent_of(boundary)
        # The row that it names may never have been written.
        parent = self._after(above) if builder.knows(above) else builder.tip
        parent = parent or builder.gap(parent=None, meta={"missing": above})
        about = members(boundary.get("compactMetadata"))
        anchor, rows = self._preserved(about)
        kept = {row: [self._latest(id) for id in session.items.get(row, ())] for row in rows}
        items = [id for ids in kept.values() for id in ids]
        prompt = session.prompts.at(parent)
        before, after = (prompt + items, []) if anchor == uuid else (prompt, items)
        time = boundary.get("timestamp")
        meta = {"uuids": [uuid], "trigger": about.get("trigger"), "tokens": about.get("preTokens")}
        if summary is None:
            id = builder.gap(before=before, after=after, parent=parent, time=time, meta=meta)
        else:
            parts = self._parts(summary.an_object("message")["content"])
            meta["uuids"] = list(dict.fromkeys([uuid, uuid_of(summary)]))
            id = builder.summary(
                parts, model(), before=before, after=after, parent=parent, time=time, meta=meta
            )
            session.summaries[parent], session.items[uuid_of(summary)] = id, [id]
        builder.alias(uuid, id)
        # A later child of a preserved row continues from the summary, and not from the old context.
        self._kept, item = {}, id
        for row, ids in kept.items():
            item = ids[-1] if ids else item
            self._kept[row] = id, item

    def _preserved(self, about: Foreign) -> tuple[object, list[str]]:
        """The row after which earlier rows are put back, and those rows."""
        listed = members(about.get("preservedMessages"))
        if uuids := array(listed.get("uuids")):
            return listed.get("anchorUuid"), list(filter(None, map(string, uuids)))
        segment = members(about.get("preservedSegment"))
        rows: dict[str, None] = {}
        uuid = string(segment.get("tailUuid"))
        while uuid is not None and uuid in self.log.rows and uuid not in rows:
            rows[uuid] = None
            if uuid == segment.get("headUuid"):
                return segment.get("anchorUuid"), self._with_rounds(list(reversed(rows)))
            uuid = parent_of(self.log.rows[uuid].value)
        return None, []

    def _with_rounds(self, chain: list[str]) -> list[str]:
        """The rows, with the parallel results that a walk along parents passes by."""
        rounds, inside = self.session.rounds, set(chain)
        met = {rounds[uuid].response for uuid in chain if uuid in rounds}
        uuids = (uuid_of(row.value) for row in self.rows)
        return [u for u in uuids if u in inside or (u in rounds and rounds[u].response in met)]

    def _latest(self, id: str) -> str:
        while id in self._versions:
            id = self._versions[id]
        return id

    def _replace_results(self, contents: Mapping[str, object], parent: str | None) -> str | None:
        """Old output that the harness has cleared, or has swapped for a preview."""
        for key, content in contents.items():
            if key in self._results:
                old, call = self._latest(self._results[key]), self.builder.find_call(key)
                new = self._parts(content) if string(content) else []
                # The vendor data describes the old content, and may hold some of it.
                parts = [
                    by(HARNESS, {**without(part, "vendor"), "content": new})
                    if part.get("call") == call
                    else part
                    for part in self.builder.entries[old]["parts"]
                ]
                parent = self._versions[old] = self.builder.replace(old, parts, parent=parent)
        return parent
