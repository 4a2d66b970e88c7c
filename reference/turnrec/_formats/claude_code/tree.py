"""Turns the rows of one agent, the main one or a sub-agent, into nodes.

Claude Code writes a row for each block of a response, and hangs each result on the row of its
call. So its tree forks wherever calls run in parallel. A *round* is a response with its results:
it becomes one chain, and what follows any of its rows follows the whole of it.
"""

from datetime import datetime
from math import nan

from turnrec._core.types import Author, Json, Part
from turnrec._formats.anthropic.blocks import BlockReader, credit_fallbacks, usage_of
from turnrec._formats.claude_code import authors
from turnrec._formats.claude_code.compactions import Compactions
from turnrec._formats.claude_code.log import (
    QUEUED,
    AgentRows,
    Round,
    SessionLog,
    SessionState,
    parent_of,
    uuid_of,
)
from turnrec._history.parts import HARNESS, TOOL
from turnrec._import import Foreign, an_object, array, label, members, string
from turnrec._import.agents import BOOKKEEPING, Piece, attributed, count, keep

_BRIDGED_SECONDS = 5
# A gap lists the whole context, so one for every lost row would take quadratic room.
_MOST_BRIDGED_GAPS = 8


def _seconds(value: Foreign) -> float:
    try:
        return datetime.fromisoformat(string(value.get("timestamp")) or "").timestamp()
    except (ValueError, OverflowError):
        return nan


def _blocks(content: object, *types: str) -> list[Json]:
    return [b for b in array(content) if isinstance(b, dict) and label(b.get("type")) in types]


def _iterations(counts: Foreign) -> list[object] | None:
    """A response's model calls, if there are some that its own figures leave out."""
    listed = array(counts.get("iterations"))
    return listed if any(members(each).get("type") != "message" for each in listed) else None


class RowReader:
    def __init__(
        self, session: SessionState, log: SessionLog, agent: AgentRows, speaker: Author
    ) -> None:
        self.session, self.builder, self.log = session, session.builder, log
        self.agent, self.speaker = agent, speaker
        self._round: Round | None = None  # The latest, until somebody speaks.
        replies = (row.value for row in agent.rows if row.value.get("type") == "assistant")
        self._first_prompt = log.prompt(next(replies, Foreign()))
        self._compactions = Compactions(session, log, agent)
        self._bridges = 0
        self._previous = Foreign()  # The row before.
        self._command: str | None = None  # A shell command's turn, until its output is there.
        self._opening: set[str] = set()  # The harness's turns before anybody spoke.

    def build(self) -> None:
        builder, last = self.builder, None
        while self.agent.rows:
            row = self.agent.rows.popleft()
            uuid = uuid_of(row.value)
            if builder.knows(uuid):  # A forked sub-agent repeats its parent's rows.
                continue
            with builder.reading(row):
                self._row(row.value)
            if not builder.knows(uuid):
                self._skip(row.value)
            if "type" in row.value and (last is None or row.line >= last.line):
                last, self._previous = row, row.value
        if last:
            builder.rewind(self._compactions.after(self._leaf(uuid_of(last.value))))
        builder.rewind(self._compactions.replace_results(self.log.replacements, builder.tip))

    def _leaf(self, last: str) -> str:
        """The row that a resumed session continues from."""
        named, above = self.log.leaf, last
        if named is None or not self.builder.knows(named):
            return last
        if self.log.rewound:
            return named
        for _ in self.agent.uuids:  # A leaf that has been continued since is no longer one.
            if above == named or above not in self.log.parents:
                break
            above = self.log.parents[above] or self.log.logical[above] or ""
        return last if above == named else named

    def _skip(self, value: Foreign) -> None:
        """A row that adds nothing to the context stands for its parent."""
        uuid, above = uuid_of(value), parent_of(value)
        self.builder.alias(uuid, self._parent(value))
        if above in self.session.rounds and above not in self._compactions.kept:
            self.session.join(uuid, self.session.rounds[above])

    def _parent(self, value: Foreign) -> str | None:
        """The node that a row follows. If its parent is missing from the log, that is a new gap."""
        builder, above = self.builder, parent_of(value)
        if above is not None and not builder.knows(above):
            # Claude Code goes on from a row of the last five seconds, if there is one. If not,
            # the earlier rows are only history.
            bridged = 0 <= _seconds(value) - _seconds(self._previous) <= _BRIDGED_SECONDS
            self._bridges += bridged
            if bridged and self._bridges > _MOST_BRIDGED_GAPS:
                builder.lose("the gap for a missing row, in a log that lacks many")
                builder.alias(above, builder.tip)
            else:
                before = None if bridged else self.session.prompts.at(builder.tip)
                builder.gap(before=before, key=above, meta={"missing": above})
        return self._compactions.after(above)

    def _row(self, value: Foreign) -> None:
        type, subtype = value.get("type"), value.get("subtype")
        if type == "assistant":
            self._response(value)
        elif type == "user" and value.get("isCompactSummary"):
            self._compactions.summary(value)
        elif type == "user":
            self._user(value)
        elif type == "attachment":
            self._attachment(value)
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
            self._user_turn(value, self._pieces(value, self._parts(value["content"]), speaker))
        elif type == "system":
            self.builder.set_aside(BOOKKEEPING)

    def _parts(self, content: object) -> list[Part]:
        return BlockReader(self.builder).content(content)

    def _pieces(self, value: Foreign, parts: list[Part], speaker: Author) -> list[Piece]:
        plan = string(value.get("planContent"))
        return [piece for part in parts for piece in authors.pieces(part, speaker, plan)]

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
            round = self._round = Round(id, identity, id, copied=self._is_copy(value, message))
        entry = builder.entries[round.response]
        entry["parts"] += parts
        entry["meta"]["original"]["uuids"].append(uuid)
        if author != HARNESS:  # Each row repeats the figures, and the last has the final ones.
            counts = members(message.get("usage"))
            if counts:
                count(entry, usage_of(counts), copied=round.copied)
            keep(entry, cost_usd=value.get("costUSD"), iterations=_iterations(counts))
            if stop := string(message.get("stop_reason")):
                entry["stop"] = stop
        for block in _blocks(message["content"], "fallback", "tool_use"):
            if label(block["type"]) == "fallback":
                credit_fallbacks(entry["parts"], author)
                if author["kind"] == "model":  # The rows before this one may name the first model.
                    entry["author"] = author
            elif (key := string(block.get("id"))) and (call := builder.find_call(key)):
                round.answered[key] = False
                session.callers[call], session.questions[call] = author, authors.questions_of(block)
                if task := string(members(block.get("input")).get("prompt")):
                    session.tasks[task].append(call)
        if value.get("isApiErrorMessage") or value.get("isVirtual"):  # Shown, and never sent.
            builder.alias(uuid, entry["parent"])
        else:
            builder.alias(uuid, round.response)
            session.join(uuid, round)
            session.items[uuid] = [round.response]

    def _is_copy(self, value: Foreign, message: Foreign) -> bool:
        """Whether a fork or a sub-agent repeats a response, under a new uuid."""
        id = string(message.get("id"))
        if id and self.session.responses.setdefault(id, self.agent) is not self.agent:
            return True
        return self.session.forked and "forkedFrom" in value

    def _user(self, value: Foreign) -> None:
        content = value.an_object("message")["content"]
        parts, pieces = self._parts(content), list[Piece]()
        results = [part for part in parts if part["type"] == "tool_result"]
        queued = self.log.queue.in_results.get(uuid_of(value), ())
        for result in results:
            questions = self.session.questions.get(result.get("call", ""))
            pieces += authors.take_user_text(result, questions, queued)
        if results:
            blocks = _blocks(content, "tool_result")
            self._results(value, results, [string(b.get("tool_use_id")) or "" for b in blocks])
            if not pieces and len(results) == len(parts):
                return
        speaker = authors.sender(value, self.speaker)
        pieces += self._pieces(value, [p for p in parts if p["type"] != "tool_result"], speaker)
        shell = authors.shell_stream(content) if speaker != HARNESS and not results else None
        if shell:
            self._shell(value, pieces, typed=shell == "input")
        elif pieces:
            self._user_turn(value, pieces)

    def _shell(self, value: Foreign, pieces: list[Piece], typed: bool) -> None:
        """A command that the user ran, and its output, make one turn."""
        builder, uuid, command = self.builder, uuid_of(value), self._command
        parent = self.session.node(parent_of(value))
        if not typed and command and parent == command == builder.tip:
            builder.entries[command]["parts"] += attributed(pieces, TOOL)[1]
            builder.entries[command]["meta"]["original"]["uuids"].append(uuid)
            builder.alias(uuid, command)
            self.session.items[uuid], self._command = [command], None
            return
        if typed and parent in self._opening and parent != builder.tip:
            # Some versions hang the command on the session's first row, whenever it is run.
            builder.infer("the place of a shell command, from the order of rows")
            value = Foreign(value, parentUuid=self._previous.get("uuid"))
        self._user_turn(value, pieces, TOOL)
        self._command = builder.tip if typed else None

    def _results(self, value: Foreign, results: list[Part], keys: list[str]) -> None:
        """Adds the turn of a row's results. `keys` are the log's ids for their calls."""
        builder, session = self.builder, self.session
        uuid, above = uuid_of(value), parent_of(value)
        round = session.rounds.get(above) if builder.knows(above) else self._round
        if round and round.awaits(keys):
            parent: str | None = round.end
        elif round and not round.answered.keys().isdisjoint(keys) and builder.knows(above):
            parent, round = builder.find(above), None  # Answered again, on another branch.
        else:
            parent, round = self._parent(value), None
        time, meta = value.get("timestamp"), {"uuids": [uuid]}
        id = builder.turn("tool", TOOL, results, parent=parent, key=uuid, time=time, meta=meta)
        session.items[uuid] = [id]
        self._compactions.results.update(dict.fromkeys(keys, id))
        if round:
            round.answered.update((key, True) for key in keys if key in round.answered)
            round.end = id
            session.join(uuid, round)
        if "toolUseResult" in value:
            builder.set_aside("copy of a result for the screen (toolUseResult)")
            if agent := string(members(value["toolUseResult"]).get("agentId")):
                self.log.agents[agent] = self.log.agents.get(agent) or next(iter(keys), None)

    def _user_turn(self, value: Foreign, pieces: list[Piece], author: Author | None = None) -> None:
        builder, session, uuid = self.builder, self.session, uuid_of(value)
        author, parts = attributed(pieces, author)
        if uuid in session.items:  # It stands beside results, in their row.
            round, parent = session.rounds.get(uuid), session.node(uuid)
        else:
            round, parent = session.rounds.get(parent_of(value)), self._parent(value)
            # The harness speaks between the results of one round, as when a skill is loaded.
            between = round and author == HARNESS and parent == round.end
            if not (round and between and round.awaits(reversed(round.answered))):
                round = None
        if author != HARNESS and not round:
            self._round = None
        opens = author == HARNESS and (parent is None or parent in self._opening)
        if parent is None and self._first_prompt:
            parent, self._first_prompt = session.prompts.set(self._first_prompt, None), []
        about = {"uuids": [uuid], "attachment": members(value.get("attachment")).get("type")}
        time, meta = value.get("timestamp"), None if QUEUED in value else about
        id = builder.turn("user", author, parts, parent=parent, key=uuid, time=time, meta=meta)
        if opens:
            self._opening.add(id)
        session.items.setdefault(uuid, []).append(id)
        if round:
            round.end = id
            session.join(uuid, round)

    def _attachment(self, value: Foreign) -> None:
        attachment = value.an_object("attachment")
        pieces: list[Piece] = []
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
            self._user_turn(value, pieces)
        else:  # It was never sent, or an older log does not say in what words.
            self.builder.note("attachment", attachment, time=value.get("timestamp"))
