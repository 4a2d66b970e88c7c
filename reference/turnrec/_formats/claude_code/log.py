"""Loads the rows of one Claude Code log, and defines the state that a session's files share.

The *tree* is the rows that have a `uuid`, linked by `parentUuid`.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from turnrec._core.types import Author, Part
from turnrec._formats.anthropic.read import BlockReader
from turnrec._formats.claude_code.queued import OPERATIONS, Queue
from turnrec._history.parts import only, without
from turnrec._import import (
    Builder,
    Foreign,
    LogRow,
    Misshapen,
    Original,
    an_object,
    label,
    members,
    string,
)
from turnrec._import.agents import BOOKKEEPING, SystemPrompts, unknown_type
from turnrec._import.branches import parents_first

_IN_TREE = ("user", "assistant", "system", "attachment")
_BOOKKEEPING = frozenset(
    {
        *("progress", "file-history-snapshot", "file-history-delta", "attribution-snapshot"),
        *("permission-mode", "mode", "pr-link", "tag", "tools-used"),
        *("atis-latch", "api-request-route", "worktree-state"),
        *("agent-name", "agent-color", "agent-setting", "relocated", "derived-from"),
        *("call-started", "bridge-session", "continued-in", "isolation-latch", "memory-mode"),
    }
)
# The subtypes of system rows: those that `RowReader` acts on, and notices that no model reads.
_SYSTEM = frozenset(
    {
        *("compact_boundary", "microcompact_boundary", "local_command"),
        *("", "informational", "bridge_status", "away_summary", "scheduled_task_fire"),
        *("turn_duration", "stop_hook_summary", "api_error", "agents_killed", "memory_saved"),
        *("file_snapshot", "permission_retry", "model_refusal_no_fallback"),
    }
)
# The better title comes later.
_TITLES = {"summary": "summary", "ai-title": "aiTitle", "custom-title": "customTitle"}
QUEUED = "only queued"  # Marks a row that is made here, for a message only in the queue.


def uuid_of(row: Foreign) -> str:
    """The uuid of a row of the tree."""
    return str(row["uuid"])


def parent_of(row: Foreign) -> str | None:
    return string(row.get("parentUuid"))


def _response_key(row: Foreign) -> tuple[str | None, str]:
    """A key that is equal for the rows of one response, if they have the same parent."""
    return parent_of(row), string(members(row.get("message")).get("id")) or uuid_of(row)


def _unwrap_voice(row: Foreign) -> None:
    """Talk from a voice call is logged as a system row, and sent as a user message."""
    if row.get("subtype") == "voice_call_talk" and "origin" in row:
        content = row.pop("content", None)
        row.update(type="user", message={"content": row.pop("blocks", None) or content})


class AgentRows:
    """The main agent's rows, or a sub-agent's. Parents come first.

    `RowReader` takes each row out as it reads it, so a long log is not held beside all its entries.
    """

    def __init__(self, rows: list[LogRow]) -> None:
        self.rows = deque(rows)
        self.uuids = [uuid_of(row.value) for row in rows]
        self.first = next((row.value for row in rows if "message" in row.value), Foreign())
        self.id = string(self.first.get("agentId"))


class SessionLog:
    """One file's tree of rows, and the facts that its other rows give."""

    def __init__(self, original: Original, builder: Builder) -> None:
        self.original, self._builder = original, builder
        self._rows: dict[str, LogRow] = {}  # The tree, by uuid.
        self.replacements: dict[str, object] = {}  # By call id, the text sent for its result.
        self.agents: dict[str, str | None] = {}  # By sub-agent id, the id of its call.
        self.copies: defaultdict[str, int] = defaultdict(int)  # Progress rows, by sub-agent.
        self.leaf: str | None = None  # The row to resume from, if no message has come since.
        self.rewound = False  # Whether the user went back to that leaf.
        self.rendered = False  # Whether attachments have the exact text that the model read.
        self._titles: dict[str, list[Foreign]] = defaultdict(list)
        self._prompts: dict[str, list[Part]] = {}  # System prompts with tools, by their hash.
        self._prompt_hashes: dict[str, str] = {}  # By request id.
        self._last: str | None = None  # The uuid of the latest row of the tree.
        self.queue = Queue()
        self.cost: Foreign | None = None  # The session's total.
        for row in original.rows():
            builder.line = row.line
            try:
                self._add_row(row)
            except Misshapen as error:
                builder.lose_unreadable("row", error, row.value)
        self._add_queued()
        self.parents = {uuid: parent_of(row.value) for uuid, row in self._rows.items()}
        # A root, such as a compaction's boundary, may name the row that it continues from.
        roots = (uuid for uuid, parent in self.parents.items() if parent is None)
        self.logical_parents = {
            u: string(self._rows[u].value.get("logicalParentUuid")) for u in roots
        }

    def _add_row(self, row: LogRow) -> None:
        value = row.value
        _unwrap_voice(value)
        type = value["type"] = label(value.get("type"))
        uuid = string(value.get("uuid"))
        if type in ("user", "assistant") and (uuid is None or "parentUuid" not in value):
            self._builder.infer("the place of a message without links, from the order of rows")
            uuid = uuid or f"{self.original.basename}:{row.line}:{len(self._rows)}"
            value.update(uuid=uuid, parentUuid=self._last)
        if uuid and uuid in self._rows:
            if value.get("message") != self._rows[uuid].value.get("message"):
                self._builder.lose("message that repeats an earlier uuid", of=value)
            return
        if self._last and value.get("parentUuid") == self._last:
            value["parentUuid"] = self._last  # One string in memory, and not two.
        if type == "system" and (subtype := label(value.get("subtype"))) not in _SYSTEM:
            self._builder.lose(unknown_type("system row", subtype), of=value)
        if not value.get("isSidechain"):
            self.queue.add_row(row)
        if "toolUseResult" in value:  # A copy for the screen, often larger than the result.
            value["toolUseResult"] = only(members(value["toolUseResult"]), "agentId")
        if uuid and type not in _IN_TREE:  # Only its links matter: it may be a parent.
            self._rows[uuid] = LogRow(row.line, only(value, "uuid", "parentUuid", "isSidechain"))
        if uuid and type in _IN_TREE:
            self._rows[uuid], self._last = row, uuid
            self.leaf = self.leaf if value.get("isSidechain") else None
            self.rendered = self.rendered or "rendered" in value
        elif type == "queue-operation":
            self.queue.operation(row)
            if value.get("operation") in OPERATIONS:
                self._builder.set_aside(BOOKKEEPING)
            else:
                self._builder.lose(unknown_type("queue operation", value.get("operation")))
        else:
            self._read_other_row(value, type)

    def _add_queued(self) -> None:
        """Adds an attachment row for each message that is only in the queue. If unread, a note."""
        if not (messages := self.queue.not_in_tree()):
            return
        builder = self._builder
        new_parents: dict[tuple[str | None, str], str] = {}  # For a response, its new parent.
        main = [row for row in self._rows.values() if not row.value.get("isSidechain")]
        last = next((row for row in reversed(main) if "type" in row.value), None)
        for queued in messages:
            line, time = queued.row.line, queued.row.value.get("timestamp")
            if not queued.read or last is None:
                builder.line = line
                kind = "unsent" if queued.withdrawn else "queued"
                builder.note(kind, {"message": queued.attachment["prompt"]}, time=time)
                continue
            builder.infer("where the model read a message that was typed while it worked")
            uuid = f"{self.original.basename}:{line}:{len(self._rows)}"
            value = Foreign(type="attachment", uuid=uuid, timestamp=time, **{QUEUED: True})
            value["attachment"] = queued.attachment
            if queued.next_row is None:
                value["parentUuid"] = uuid_of(last.value)
                last = self._rows[uuid] = LogRow(max(line, last.line), value)
            else:
                key = _response_key(queued.next_row)
                value["parentUuid"], new_parents[key] = new_parents.get(key, key[0]), uuid
                self._rows[uuid] = LogRow(line, value)
        for row in main:
            if _response_key(row.value) in new_parents:
                row.value["parentUuid"] = new_parents[_response_key(row.value)]

    def _read_other_row(self, value: Foreign, type: str) -> None:
        """Reads a row that becomes no turn."""
        data = members(value.get("data"))
        if type in _TITLES:
            self._titles[type].append(value)
        elif type == "last-prompt":
            leaf = string(value.get("leafUuid")) or self.leaf
            self.rewound = value.get("explicit") is True or (self.rewound and leaf == self.leaf)
            self.leaf = leaf
        elif type == "cost-state":
            self.cost = without(value, "type", "sessionId")
        elif type == "api-request-shape":
            blocks, shape = BlockReader(self._builder), value.an_object("shape")
            prompt = blocks.content(shape.get("system") or None) + blocks.tools(shape.get("tools"))
            self._prompts[value.a_string("shapeHash")] = prompt
        elif type == "api-request":
            self._prompt_hashes[value.a_string("id")] = value.a_string("shapeHash")
        elif type == "content-replacement":
            for each in map(an_object, value.an_array("replacements")):
                self.replacements[each.a_string("toolUseId")] = each["replacement"]
        elif data.get("type") == "agent_progress" and (agent := string(data.get("agentId"))):
            self.agents.setdefault(agent, string(value.get("parentToolUseID")))
            self.copies[agent] += 1
        elif type in _BOOKKEEPING or type in _IN_TREE:
            self._builder.set_aside(BOOKKEEPING)
        elif type != "api-request-blob":  # A copy of a message, as it was sent.
            self._builder.lose(unknown_type("row", type), of=value)

    def title(self) -> object:
        # A `summary` row may be the title of another session.
        self._titles["summary"] = [
            row for row in self._titles["summary"] if string(row.get("leafUuid")) in self.parents
        ]
        given = [row.get(name) for type, name in _TITLES.items() for row in self._titles[type]]
        return given[-1] if given else None

    def prompt(self, response: Foreign) -> list[Part]:
        """The system prompt and tools of the request that a response answers, if it is logged."""
        request = string(response.get("requestRef")) or ""
        return self._prompts.get(self._prompt_hashes.get(request, ""), [])

    def take_rows(self) -> list[AgentRows]:
        """Removes and returns the rows: the main agent's, then each sub-agent's in this file."""
        rows = [self._rows[uuid] for uuid in parents_first(self.parents)]
        self._rows = {}
        if all(row.value.get("isSidechain") for row in rows if "message" in row.value):
            return [AgentRows(rows)]  # A sub-agent's own file.
        by_agent: dict[str | None, list[LogRow]] = {None: []}
        agent_of: dict[str, str | None] = {}
        for row in rows:
            value, agent = row.value, None
            if value.get("isSidechain"):
                parent = parent_of(value) or string(value.get("logicalParentUuid")) or ""
                agent = agent_of.get(parent) or string(value.get("agentId")) or uuid_of(value)
                agent_of[uuid_of(value)] = agent
            by_agent.setdefault(agent, []).append(row)
        return list(map(AgentRows, by_agent.values()))


@dataclass(slots=True)
class ResponseGroup:
    """A model's response, with the results of its calls."""

    response: str  # The id of its turn.
    identity: tuple[object, object]  # Its message id and request id.
    end: str  # The id of the group's last turn.
    answered: dict[str, bool] = field(default_factory=dict)  # By the log's id for a call.
    rows: list[str] = field(default_factory=list)  # Their uuids.
    copied: bool = False  # Whether the response's tokens are counted elsewhere.

    def awaits(self, keys: Iterable[str]) -> bool:
        """Whether any of these calls is the response's, and has no result yet."""
        return any(self.answered.get(key) is False for key in keys)


@dataclass
class SessionState:
    """What a session's agents share while they are read. Keys are uuids, unless noted otherwise."""

    builder: Builder
    prompts: SystemPrompts
    forked: bool = False  # Whether the session that this one was forked from was found.
    responses: dict[str, object] = field(default_factory=dict)  # By message id, its first agent.
    questions: dict[str, list[str] | None] = field(default_factory=dict)  # By the record's call id.
    groups: dict[str | None, ResponseGroup] = field(default_factory=dict)
    items: dict[str, list[str]] = field(default_factory=dict)  # The entries that a row became.
    callers: dict[str, Author] = field(default_factory=dict)  # By the record's call id.
    # By its prompt, each call that may have started a sub-agent.
    tasks: defaultdict[str, deque[str]] = field(default_factory=lambda: defaultdict(deque))
    summaries: dict[str | None, str] = field(default_factory=dict)  # By their parent's id.

    def add_to_group(self, uuid: str, group: ResponseGroup) -> None:
        self.groups[uuid] = group
        group.rows.append(uuid)

    def node(self, uuid: str | None) -> str | None:
        """The node that a child of this row follows."""
        return self.groups[uuid].end if uuid in self.groups else self.builder.find(uuid)
