"""Turns the rows of one agent, the main one or a sub-agent, into nodes.

Claude Code writes a row for each block of a response, and makes each result a child of its call's
row. So its tree forks wherever calls run in parallel. A `ResponseGroup` is a response with its
results. It becomes one chain of turns, and a child of any of its rows follows its last turn.
"""

from datetime import datetime
from math import nan

from turnrec._core.types import Author, Json, Part
from turnrec._formats.anthropic.read import BlockReader, credit_fallbacks, usage_of
from turnrec._formats.claude_code import authors
from turnrec._formats.claude_code.compactions import Compactions
from turnrec._formats.claude_code.log import (
    QUEUED,
    AgentRows,
    ResponseGroup,
    SessionLog,
    SessionState,
    parent_of,
    uuid_of,
)
from turnrec._history.parts import HARNESS, TOOL
from turnrec._import import Foreign, Misshapen, an_object, array, label, members, string
from turnrec._import.agents import BOOKKEEPING, AuthoredPart, add_meta, attributed, set_usage

_SHORT_GAP_SECONDS = 5
# A gap lists the whole context, so one for every lost row would take quadratic space.
_MOST_SHORT_GAPS = 8


def _seconds(value: Foreign) -> float:
    """A row's time in seconds since 1970, or NaN."""
    try:
        return datetime.fromisoformat(string(value.get("timestamp")) or "").timestamp()
    except (ValueError, OverflowError):
        return nan


def _blocks(content: object, *types: str) -> list[Json]:
    return [b for b in array(content) if isinstance(b, dict) and label(b.get("type")) in types]


def _iterations(counts: Foreign) -> list[object] | None:
    """The `iterations` of a response's usage, if some of them are not in its totals."""
    listed = array(counts.get("iterations"))
    return listed if any(members(each).get("type") != "message" for each in listed) else None


class RowReader:
    """Adds one agent's rows to the builder. `speaker` is the author of that agent's prompts."""

    def __init__(
        self, session: SessionState, log: SessionLog, agent: AgentRows, speaker: Author
    ) -> None:
        self.session, self.builder, self.log = session, session.builder, log
        self.agent, self.speaker = agent, speaker
        self._group: ResponseGroup | None = None  # The latest, until the next prompt.
        replies = (row.value for row in agent.rows if row.value.get("type") == "assistant")
        self._first_prompt = log.prompt(next(replies, Foreign()))
        self._compactions = Compactions(session, log, agent)
        self._short_gaps = 0
        self._previous = Foreign()  # The row before.
        self._command: str | None = None  # A shell command's turn, until its output is there.
        self._opening: set[str] = set()  # The harness's turns before the first prompt.

    def build(self) -> None:
        builder, last = self.builder, None
        while self.agent.rows:
            row = self.agent.rows.popleft()
            uuid = uuid_of(row.value)
            if builder.knows(uuid):  # A forked sub-agent repeats its parent's rows.
                continue
            builder.line = row.line
            try:
                self._read_row(row.value)
            except Misshapen as error:
                builder.lose_unreadable("row", error, row.value)
            if not builder.knows(uuid):
                self._skip(row.value)
            if "type" in row.value and (last is None or row.line >= last.line):
                last, self._previous = row, row.value
        if last:
            builder.rewind(self._compactions.after(self._resume_row(uuid_of(last.value))))
        builder.rewind(self._compactions.replace_results(self.log.replacements, builder.tip))

    def _resume_row(self, last: str) -> str:
        """The row that a resumed session continues from."""
        named, parent_uuid = self.log.leaf, last
        if named is None or not self.builder.knows(named):
            return last
        if self.log.rewound:
            return named
        for _ in self.agent.uuids:  # A leaf that has been continued since is no longer one.
            if parent_uuid == named or parent_uuid not in self.log.parents:
                break
            parent_uuid = (
                self.log.parents[parent_uuid] or self.log.logical_parents[parent_uuid] or ""
            )
        return last if parent_uuid == named else named

    def _skip(self, value: Foreign) -> None:
        """Makes the children of a row that became no turn follow that row's parent."""
        uuid, parent_uuid = uuid_of(value), parent_of(value)
        self.builder.alias(uuid, self._parent(value))
        if parent_uuid in self.session.groups and parent_uuid not in self._compactions.kept:
            self.session.add_to_group(uuid, self.session.groups[parent_uuid])

    def _parent(self, value: Foreign) -> str | None:
        """The node that a row follows. If its parent is missing from the log, that is a new gap."""
        builder, parent_uuid = self.builder, parent_of(value)
        if parent_uuid is not None and not builder.knows(parent_uuid):
            # Claude Code goes on from a row of the last five seconds, if there is one. If not,
            # the earlier rows are only history.
            is_short = 0 <= _seconds(value) - _seconds(self._previous) <= _SHORT_GAP_SECONDS
            self._short_gaps += is_short
            if is_short and self._short_gaps > _MOST_SHORT_GAPS:
                builder.lose("the gap for a missing row, in a log that lacks many")
                builder.alias(parent_uuid, builder.tip)
            else:
                before = None if is_short else self.session.prompts.at(builder.tip)
                builder.gap(before=before, key=parent_uuid, meta={"missing": parent_uuid})
        return self._compactions.after(parent_uuid)

    def _read_row(self, value: Foreign) -> None:
        type, subtype = value.get("type"), value.get("subtype")
        if type == "assistant":
            self._read_response(value)
        elif type == "user" and value.get("isCompactSummary"):
            self._compactions.summary(value)
        elif type == "user":
            self._read_user_row(value)
        elif type == "attachment":
            self._read_attachment(value)
        elif subtype == "compact_boundary":
            self._compactions.boundary(value)
        elif subtype == "microcompact_boundary":
            ids = value.an_object("microcompactMetadata").an_array("compactedToolIds")
            cleared = dict.fromkeys(filter(None, map(string, ids)))
            last = self._compactions.replace_results(cleared, self._parent(value))
            self.builder.alias(uuid_of(value), last)
        elif subtype == "local_command":
            typed = "<command-name>" in (string(value["content"]) or "")
            speaker = self.speaker if typed else HARNESS
            self._add_user_turn(
                value, self._split_by_author(value, self._parts(value["content"]), speaker)
            )
        elif type == "system":
            self.builder.set_aside(BOOKKEEPING)

    def _parts(self, content: object) -> list[Part]:
        return BlockReader(self.builder).content(content)

    def _split_by_author(
        self, value: Foreign, parts: list[Part], speaker: Author
    ) -> list[AuthoredPart]:
        plan = string(value.get("planContent"))
        return [piece for part in parts for piece in authors.pieces(part, speaker, plan)]

    def _read_response(self, value: Foreign) -> None:
        builder, session, message = self.builder, self.session, value.an_object("message")
        uuid, identity = uuid_of(value), (message.get("id"), value.get("requestId"))
        author = authors.of_reply(message)
        group = session.groups.get(parent_of(value))
        if group is None and self._group and identity[0] and self._group.identity == identity:
            # A later block of the response: a sibling of its first row, or after a harness row.
            parent_uuid = session.node(parent_of(value))
            if parent_uuid in (builder.tip, builder.entries[self._group.response]["parent"]):
                group = self._group
                group.end = builder.tip or group.end
        parts = BlockReader(builder, author.get("provider", "unknown")).content(message["content"])
        if group is None or group.identity != identity or identity[0] is None:
            parent = session.prompts.set(self.log.prompt(value), self._parent(value))
            meta = {"uuids": [], "id": message.get("id"), "request": value.get("requestId")}
            id = builder.turn(
                "assistant", author, [], parent=parent, time=value.get("timestamp"), meta=meta
            )
            group = self._group = ResponseGroup(
                id, identity, id, copied=self._is_copy(value, message)
            )
        entry = builder.entries[group.response]
        entry["parts"] += parts
        entry["meta"]["original"]["uuids"].append(uuid)
        if author != HARNESS:  # Each row repeats the figures, and the last has the final ones.
            counts = members(message.get("usage"))
            if counts:
                set_usage(entry, usage_of(counts), copied=group.copied)
            add_meta(entry, cost_usd=value.get("costUSD"), iterations=_iterations(counts))
            if stop := string(message.get("stop_reason")):
                entry["stop"] = stop
        for block in _blocks(message["content"], "fallback", "tool_use"):
            if label(block["type"]) == "fallback":
                credit_fallbacks(entry["parts"], author)
                if author["kind"] == "model":  # The rows before this one may name the first model.
                    entry["author"] = author
            elif (key := string(block.get("id"))) and (call := builder.find_call(key)):
                group.answered[key] = False
                session.callers[call], session.questions[call] = author, authors.questions_of(block)
                if task := string(members(block.get("input")).get("prompt")):
                    session.tasks[task].append(call)
        if value.get("isApiErrorMessage") or value.get("isVirtual"):  # Shown, and never sent.
            builder.alias(uuid, entry["parent"])
        else:
            builder.alias(uuid, group.response)
            session.add_to_group(uuid, group)
            session.items[uuid] = [group.response]

    def _is_copy(self, value: Foreign, message: Foreign) -> bool:
        """Whether a fork or a sub-agent repeats a response, under a new uuid."""
        id = string(message.get("id"))
        if id and self.session.responses.setdefault(id, self.agent) is not self.agent:
            return True
        return self.session.forked and "forkedFrom" in value

    def _read_user_row(self, value: Foreign) -> None:
        content = value.an_object("message")["content"]
        parts, pieces = self._parts(content), list[AuthoredPart]()
        results = [part for part in parts if part["type"] == "tool_result"]
        queued = self.log.queue.in_results.get(uuid_of(value), ())
        for result in results:
            questions = self.session.questions.get(result.get("call", ""))
            pieces += authors.take_user_text(result, questions, queued)
        if results:
            blocks = _blocks(content, "tool_result")
            self._add_results(value, results, [string(b.get("tool_use_id")) or "" for b in blocks])
            if not pieces and len(results) == len(parts):
                return
        speaker = authors.sender(value, self.speaker)
        pieces += self._split_by_author(
            value, [p for p in parts if p["type"] != "tool_result"], speaker
        )
        shell = authors.shell_stream(content) if speaker != HARNESS and not results else None
        if shell:
            self._read_shell_row(value, pieces, typed=shell == "input")
        elif pieces:
            self._add_user_turn(value, pieces)

    def _read_shell_row(self, value: Foreign, pieces: list[AuthoredPart], typed: bool) -> None:
        """Reads a command that the user ran (`typed`), or its output. The two share one turn."""
        builder, uuid, command = self.builder, uuid_of(value), self._command
        parent = self.session.node(parent_of(value))
        if not typed and command and parent == command == builder.tip:
            builder.entries[command]["parts"] += attributed(pieces, TOOL)[1]
            builder.entries[command]["meta"]["original"]["uuids"].append(uuid)
            builder.alias(uuid, command)
            self.session.items[uuid], self._command = [command], None
            return
        if typed and parent in self._opening and parent != builder.tip:
            # Some versions make every command a child of the session's first row.
            builder.infer("the place of a shell command, from the order of rows")
            value = Foreign(value, parentUuid=self._previous.get("uuid"))
        self._add_user_turn(value, pieces, TOOL)
        self._command = builder.tip if typed else None

    def _add_results(self, value: Foreign, results: list[Part], keys: list[str]) -> None:
        """Adds the turn of a row's results. `keys` are the log's ids for their calls."""
        builder, session = self.builder, self.session
        uuid, parent_uuid = uuid_of(value), parent_of(value)
        group = session.groups.get(parent_uuid) if builder.knows(parent_uuid) else self._group
        if group and group.awaits(keys):
            parent: str | None = group.end
        elif group and not group.answered.keys().isdisjoint(keys) and builder.knows(parent_uuid):
            parent, group = builder.find(parent_uuid), None  # Answered again, on another branch.
        else:
            parent, group = self._parent(value), None
        time, meta = value.get("timestamp"), {"uuids": [uuid]}
        id = builder.turn("tool", TOOL, results, parent=parent, key=uuid, time=time, meta=meta)
        session.items[uuid] = [id]
        self._compactions.results.update(dict.fromkeys(keys, id))
        if group:
            group.answered.update((key, True) for key in keys if key in group.answered)
            group.end = id
            session.add_to_group(uuid, group)
        if "toolUseResult" in value:
            builder.set_aside("copy of a result for the screen (toolUseResult)")
            if agent := string(members(value["toolUseResult"]).get("agentId")):
                self.log.agents[agent] = self.log.agents.get(agent) or next(iter(keys), None)

    def _add_user_turn(
        self, value: Foreign, pieces: list[AuthoredPart], author: Author | None = None
    ) -> None:
        builder, session, uuid = self.builder, self.session, uuid_of(value)
        author, parts = attributed(pieces, author)
        if uuid in session.items:  # This row has results too, whose turn comes first.
            group, parent = session.groups.get(uuid), session.node(uuid)
        else:
            group, parent = session.groups.get(parent_of(value)), self._parent(value)
            # The harness may add text between the results of a response, as for a skill.
            between = group and author == HARNESS and parent == group.end
            if not (group and between and group.awaits(reversed(group.answered))):
                group = None
        if author != HARNESS and not group:
            self._group = None
        opens = author == HARNESS and (parent is None or parent in self._opening)
        if parent is None and self._first_prompt:
            parent, self._first_prompt = session.prompts.set(self._first_prompt, None), []
        about = {"uuids": [uuid], "attachment": members(value.get("attachment")).get("type")}
        time, meta = value.get("timestamp"), None if QUEUED in value else about
        id = builder.turn("user", author, parts, parent=parent, key=uuid, time=time, meta=meta)
        if opens:
            self._opening.add(id)
        session.items.setdefault(uuid, []).append(id)
        if group:
            group.end = id
            session.add_to_group(uuid, group)

    def _read_attachment(self, value: Foreign) -> None:
        attachment = value.an_object("attachment")
        pieces: list[AuthoredPart] = []
        speaker = authors.sender_of_attachment(attachment, self.speaker)
        typed = authors.texts(attachment.get("prompt"))
        contents = [an_object(each)["content"] for each in array(value.get("rendered"))]
        if not contents and (typed or speaker != HARNESS or not self.log.rendered):
            contents = [authors.attachment_content(attachment) or []]
        for part in (part for content in contents for part in self._parts(content)):
            if speaker == HARNESS:
                pieces.append((speaker, part))
            else:
                pieces += authors.queued_pieces(part, typed, speaker)
        if pieces and "rendered" not in value and QUEUED not in value:
            self.builder.infer("an attachment's text, without the wording that the log leaves out")
        if pieces:
            self._add_user_turn(value, pieces)
        else:  # It was never sent, or an older log does not have the text that was sent.
            self.builder.note("attachment", attachment, time=value.get("timestamp"))
