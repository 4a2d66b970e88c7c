"""Reads a trajectory, with its continuations and sub-agents."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from turnrec._core.errors import Error
from turnrec._core.types import Author, Json, Part, Role
from turnrec._formats.atif.parts import (
    agent_author,
    call_parts,
    content_parts,
    is_error,
    is_sidechain,
    listed_calls,
    our_extra,
    results_of,
    stated_author,
    subagent_id,
    tool_parts,
    usage_of,
    with_stated_author,
)
from turnrec._history.parts import HARNESS, TOOL, UNKNOWN, only, without
from turnrec._history.vendor import raw_json
from turnrec._import import (
    Builder,
    Foreign,
    Original,
    an_object,
    array,
    as_text,
    label,
    members,
    model,
    string,
)
from turnrec._import.agents import DEEP_SUBAGENT, NO_SUBAGENT
from turnrec._traits.shapes import at

_HEADER_MEMBERS = (
    "schema_version",
    "session_id",
    "trajectory_id",
    "notes",
    "final_metrics",
    "extra",
)
_TOKEN_ARRAYS = ("prompt_token_ids", "completion_token_ids", "logprobs")
_MAX_DEPTH = 50
Document = tuple[Original, Foreign]


def split(original: Original) -> Iterator[Document]:
    return ((original, members(row.value)) for row in original.documents())


def build(document: Document, builder: Builder) -> None:
    original, trajectory = document
    if not isinstance(trajectory.get("steps"), list):
        raise Error("a trajectory has a list of `steps`, and this has none")
    agent = without(members(trajectory.get("agent")), "tool_definitions")
    builder.describe(meta={**only(trajectory, *_HEADER_MEMBERS), "agent": agent or None})
    # ATIF does not say whether a user step is the user's text or the harness's template.
    _AgentReader(builder, {original.name}, UNKNOWN, 0).read(document)


@dataclass
class _Compaction:
    """A compaction whose summary and kept steps may still follow."""

    step: Foreign
    summary: list[Part]
    author: Author
    kept: list[str]  # The turns that are kept before the summary.
    later: list[str] = field(default_factory=list)  # The turns that are kept after the summary.
    exchange: list[str] = field(default_factory=list)  # Sub-agent turns, kept unless copies follow.


class _AgentReader:
    """Reads one agent's steps, over as many files as they take."""

    def __init__(self, builder: Builder, seen: set[str], prompt_author: Author, depth: int) -> None:
        self.builder, self.prompt_author, self.depth = builder, prompt_author, depth
        self.seen = seen  # The names of the files that have been read.
        self._pending: _Compaction | None = None
        # By a step's content, the turns of each earlier step that a copied step may repeat.
        self._earlier: defaultdict[str, deque[list[str]]] = defaultdict(deque)
        self._system: list[str] = []  # The system prompt, which every compaction keeps.
        self._task: list[str] = []  # The first user turn.
        self._sidechains: dict[str | None, _AgentReader] = {}  # By the sub-agent's id.
        self._callers: dict[str | None, tuple[str | None, Author]] = {}  # By the sub-agent's id.
        self.turns: list[str] = []  # The ids of the turns and summaries that were added.

    def read(self, document: Document | None) -> None:
        builder, first = self.builder, True
        while document:
            self._original, trajectory = document
            self._agent = members(trajectory.get("agent"))
            listed = map(members, array(trajectory.get("subagent_trajectories")))
            self._embedded = {
                string(each.get("trajectory_id")) or n: each for n, each in enumerate(listed)
            }
            first_step = members(next(iter(array(trajectory.get("steps"))), None))
            if first and (tools := tool_parts(self._agent)):
                self._system.append(builder.turn("system", HARNESS, tools))
            if first_step.get("is_copied_context") and first and not self.depth:
                builder.gap()
            elif first_step.get("is_copied_context") and not first:
                self._pending = self._pending or _Compaction(Foreign(), [], model(), [])
            has_main_steps = not all(map(is_sidechain, array(trajectory.get("steps"))))
            for step in array(trajectory.get("steps")):
                with builder.reading(what="step", of=step):
                    if has_main_steps and is_sidechain(step):
                        self._read_sidechain_step(an_object(step))
                    else:
                        self._read_step(an_object(step))
            for each in list(self._embedded.values()):
                self._read_subagent((self._original, each), None, model())
            reference = trajectory.get("continued_trajectory_ref")
            document, first = self._sibling(reference), False
            if reference and not document:
                builder.lose("continuation whose file is not beside the trajectory")
                self._finish_compaction()
                if builder.tip is None or builder.entries[builder.tip].get("method") != "gap":
                    builder.gap(meta={"missing": reference})
        self._finish_compaction()
        for sidechain in self._sidechains.values():
            with builder.thread(sidechain):
                sidechain._finish_compaction()

    def _read_sidechain_step(self, step: Foreign) -> None:
        """Harbor puts the steps of Claude Code's sub-agents among the main agent's, by time."""
        id = string(at(step, "extra", "agent_id"))
        call, caller = self._callers.get(id, (None, model()))
        if id is None:
            self.builder.infer("sub-agents without an id share one thread")
        if id not in self._sidechains:
            self._sidechains[id] = _AgentReader(self.builder, self.seen, caller, self.depth + 1)
        sidechain = self._sidechains[id]
        sidechain._original, sidechain._agent = self._original, self._agent
        sidechain._embedded, sidechain._callers = self._embedded, self._callers
        with self.builder.thread(sidechain, spawned_by=call):
            sidechain._read_step(step)

    def _sibling(self, path: object) -> Document | None:
        """The trajectory in a file beside this one, unless it is missing or was read already."""
        file = self._original.sibling(path)
        if file is None or file.name in self.seen:
            return None
        value = file.first()
        if not array(value.get("steps")):
            return None
        self.seen.add(file.name)
        self.builder.take(file)
        return file, value

    def _read_subagent(
        self, document: Document, call: str | None, prompt_author: Author
    ) -> list[str]:
        if self.depth >= _MAX_DEPTH:
            self.builder.lose(DEEP_SUBAGENT, of=document[1])
            return []
        run = _AgentReader(self.builder, self.seen, prompt_author, self.depth + 1)
        with self.builder.thread(object(), spawned_by=call):
            run.read(document)
        return run.turns

    def _read_subagents(
        self, result: Foreign, call: str | None, prompt_author: Author
    ) -> list[list[str]]:
        """Reads the sub-agents that a result refers to, and returns the turns of each."""
        threads = []
        for reference in map(members, array(result.get("subagent_trajectory_ref"))):
            embedded = self._embedded.pop(string(reference.get("trajectory_id")) or "", None)
            path = reference.get("trajectory_path")
            document = (self._original, embedded) if embedded else self._sibling(path)
            threads.append(self._read_subagent(document, call, prompt_author) if document else [])
            if not document:
                self.builder.lose(NO_SUBAGENT, of=reference)
        return threads

    def _content(self, holder: Foreign, member: str) -> list[Part]:
        return content_parts(holder, member, self._original, self.builder)

    def _read_step(self, step: Foreign) -> None:
        results = results_of(step)
        if label(source := step.get("source")) not in ("system", "user", "agent"):
            self.builder.lose("source of a step, which is not system, user or agent", of=source)
        step = Foreign(step, source=label(source))
        if step["source"] == "system" and _replaces_context(step, results):
            self._finish_compaction()
            self._start_compaction(step, results)
            return
        pending, copied = self._pending, step.get("is_copied_context")
        key = raw_json([step["source"], step.get("message"), step.get("tool_calls")])
        if pending and copied:
            pending.exchange = []
        if pending and copied and self._earlier[key]:
            (pending.later if pending.summary else pending.kept).extend(self._earlier[key].pop())
            return
        if pending and not pending.summary and step["source"] == "user":
            pending.summary = self._content(step, "message")
            return
        self._finish_compaction()
        count = len(self.turns)
        self._add_turns(step, results)
        self._earlier[key].append(self.turns[count:])

    def _start_compaction(self, step: Foreign, results: list[Foreign]) -> None:
        content = [part for result in results for part in self._content(result, "content")]
        subagents = [run for each in results for run in self._read_subagents(each, None, HARNESS)]
        pending = self._pending = _Compaction(step, content, stated_author(step) or model(), [])
        if subagents and subagents[0]:
            last = self.builder.entries[subagents[0][-1]]
            pending.author = last["author"] if last["author"]["kind"] == "model" else pending.author
        # Terminus keeps its task and the exchange with its second sub-agent. No step says so.
        if self._agent.get("name") == "terminus-2":
            pending.kept = list(self._task)
            pending.exchange = subagents[1] if len(subagents) == 3 else []

    def _finish_compaction(self) -> None:
        pending, self._pending, builder = self._pending, None, self.builder
        if pending is None:
            return
        step, before = pending.step, self._system + pending.kept + pending.exchange
        meta = {"message": step.get("message") or None, "extra": _extra(step)}
        options: Json = {"before": before, "time": step.get("timestamp"), "meta": meta}
        if pending.summary:
            id = builder.summary(pending.summary, pending.author, after=pending.later, **options)
            self.turns.append(id)
        elif step:
            builder.gap(**options)
        else:
            builder.trim(before)

    def _add_turns(self, step: Foreign, results: list[Foreign]) -> None:
        builder, source = self.builder, step.a_string("source")
        parts, calls = self._content(step, "message"), call_parts(step, builder)
        metrics = members(step.get("metrics"))
        if any(metrics.get(name) for name in _TOKEN_ARRAYS):
            builder.lose("token ids and log-probabilities of a step")
        role: Role = "assistant" if source == "agent" or calls else "user"
        role = "system" if source == "system" and not calls else role
        author = {"system": HARNESS, "user": self.prompt_author}.get(source, UNKNOWN)
        author = agent_author(step, self._agent) if source == "agent" else author
        author = stated_author(step) or author
        if reasoning := string(step.get("reasoning_content")):
            parts.insert(0, {**as_text(reasoning), "type": "reasoning"})
        supplied = step.get("is_copied_context") or our_extra(step).get("origin") == "supplied"
        call_count = step.get("llm_call_count")
        of_calls = [_extra(members(call)) for call in listed_calls(step)]
        meta = {
            "step": step.get("step_id"),
            "cost_usd": metrics.get("cost_usd"),
            "reasoning_effort": step.get("reasoning_effort"),
            "llm_call_count": None if call_count == 1 else call_count,
            "extra": _extra(step),
            "extra_of_calls": of_calls if any(of_calls) else None,
        }
        id = builder.turn(
            role,
            author,
            parts + calls,
            origin="supplied" if supplied else None,
            time=step.get("timestamp"),
            usage=usage_of(step),
            meta=meta,
        )
        if role == "system" and self.turns[-1:] in ([], self._system[-1:]):
            self._system.append(id)
        if role == "user" and not self._task:
            self._task = [id]
        self.turns.append(id)
        self._add_results(results, [call["call"] for call in calls], step, author)

    def _add_results(
        self, results: list[Foreign], calls: list[str], step: Foreign, author: Author
    ) -> None:
        builder = self.builder
        keys = {string(members(call).get("tool_call_id")) for call in listed_calls(step)}
        # Results without ids pair by order only where that cannot go wrong.
        by_order = len(calls) == 1 or len(calls) == len(results)
        parts = []
        for result in results:
            key, content = string(result.get("source_call_id")), self._content(result, "content")
            failed = is_error(result) or (len(results) == 1 and is_error(step))
            part: Part = {"type": "tool_result", "content": content}
            if (key and key in keys) or (not key and calls and by_order):
                part = builder.result(content, key)
                if not key:
                    builder.infer("which call a result without an id answers, from their order")
            part = with_stated_author(part, our_extra(result).get("author"))
            parts.append({**part, "error": True} if failed else part)
        if parts:
            extras = [_extra(result) for result in results]
            meta = {"extra": extras if any(extras) else None}
            self.turns.append(builder.turn("tool", TOOL, parts, meta=meta))
        for result, part in zip(results, parts, strict=True):
            if started := subagent_id(result):
                self._callers.setdefault(started, (part.get("call"), author))
            self._read_subagents(result, part.get("call"), author)


def _extra(holder: Foreign) -> Foreign | None:
    return without(members(holder.get("extra")), "turnrec") or None


def _replaces_context(step: Foreign, results: list[Foreign]) -> bool:
    """Whether a system step is a compaction."""
    if marker := members(at(step, "extra", "context_management")):
        default = "replace" if marker.get("type") == "compaction" else None
        return marker.get("boundary", default) in ("replace", "truncate")
    # Older trajectories have no marker, only the step's wording and its references.
    references = [result.get("subagent_trajectory_ref") for result in results]
    by_wording = (string(step.get("message")) or "").startswith("Performed context summarization")
    return by_wording or "summarization-" in raw_json(references)
