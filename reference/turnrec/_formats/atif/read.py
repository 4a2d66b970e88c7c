"""Reads a trajectory, with its continuations and sub-agents."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from turnrec._core.errors import Error
from turnrec._core.types import Author, Part, Role
from turnrec._formats.atif import steps
from turnrec._history.parts import HARNESS, TOOL, UNKNOWN, without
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

_ABOUT = ("schema_version", "session_id", "trajectory_id", "notes", "final_metrics", "extra")
_ARRAYS = ("prompt_token_ids", "completion_token_ids", "logprobs")
_DEEPEST = 50
Document = tuple[Original, Foreign]


def split(original: Original) -> Iterator[Document]:
    return ((original, members(row.value)) for row in original.documents())


def build(document: Document, builder: Builder) -> None:
    original, trajectory = document
    if not isinstance(trajectory.get("steps"), list):
        raise Error("a trajectory has a list of `steps`, and this has none")
    about = {name: trajectory.get(name) for name in _ABOUT}
    agent = without(members(trajectory.get("agent")), "tool_definitions")
    builder.describe(meta={**about, "agent": agent or None})
    # ATIF does not say whether a user step is a person's words or the harness's template.
    _Run(builder, {original.name}, UNKNOWN, 0).read(document)


@dataclass
class _Cut:
    """A compaction whose summary and kept steps may still follow."""

    step: Foreign
    summary: list[Part]
    author: Author
    kept: list[str]
    later: list[str] = field(default_factory=list)
    exchange: list[str] = field(default_factory=list)  # Kept, unless copies of it follow.


class _Run:
    """One agent's steps, over as many files as they take."""

    def __init__(self, builder: Builder, seen: set[str], speaker: Author, depth: int) -> None:
        self.builder, self.seen, self.speaker, self.depth = builder, seen, speaker, depth
        self._cut: _Cut | None = None
        self._earlier: defaultdict[str, deque[list[str]]] = defaultdict(deque)
        self._opening: list[str] = []  # The system prompt, which every compaction keeps.
        self._task: list[str] = []
        self._sides: dict[str | None, _Run] = {}  # Sub-agents whose steps are among these, by id.
        self._callers: dict[str | None, tuple[str | None, Author]] = {}
        self.turns: list[str] = []

    def read(self, document: Document | None) -> None:
        builder, first = self.builder, True
        while document:
            self._original, trajectory = document
            self._agent = members(trajectory.get("agent"))
            listed = map(members, array(trajectory.get("subagent_trajectories")))
            self._embedded = {
                string(each.get("trajectory_id")) or n: each for n, each in enumerate(listed)
            }
            opening = members(next(iter(array(trajectory.get("steps"))), None))
            if first and (tools := steps.tools(self._agent)):
                self._opening.append(builder.turn("system", HARNESS, tools))
            if opening.get("is_copied_context") and first and not self.depth:
                builder.gap()
            elif opening.get("is_copied_context") and not first:
                self._cut = self._cut or _Cut(Foreign(), [], model(), [])
            mixed = not all(map(steps.is_sidechain, array(trajectory.get("steps"))))
            for step in array(trajectory.get("steps")):
                with builder.reading(what="step", of=step):
                    read = self._side_step if mixed and steps.is_sidechain(step) else self._step
                    read(an_object(step))
            for each in list(self._embedded.values()):
                self._thread((self._original, each), None, model())
            reference = trajectory.get("continued_trajectory_ref")
            document, first = self._file(reference), False
            if reference and not document:
                builder.lose("continuation whose file is not beside the trajectory")
                self._close()
                if builder.tip is None or builder.entries[builder.tip].get("method") != "gap":
                    builder.gap(meta={"missing": reference})
        self._close()
        for side in self._sides.values():
            with builder.thread(side):
                side._close()

    def _side_step(self, step: Foreign) -> None:
        """Harbor puts the steps of Claude Code's sub-agents among the main agent's, by time."""
        id = string(members(step.get("extra")).get("agent_id"))
        call, caller = self._callers.get(id, (None, model()))
        if id is None:
            self.builder.infer("sub-agents without an id share one thread")
        if id not in self._sides:
            self._sides[id] = _Run(self.builder, self.seen, caller, self.depth + 1)
        side = self._sides[id]
        side._original, side._agent, side._embedded = self._original, self._agent, self._embedded
        side._callers = self._callers
        with self.builder.thread(side, spawned_by=call):
            side._step(step)

    def _file(self, path: object) -> Document | None:
        file = self._original.sibling(path)
        if file is None or file.name in self.seen:
            return None
        value = file.first()
        if not array(value.get("steps")):
            return None
        self.seen.add(file.name)
        self.builder.take(file)
        return file, value

    def _thread(self, document: Document, call: str | None, speaker: Author) -> list[str]:
        if self.depth >= _DEEPEST:
            self.builder.lose(DEEP_SUBAGENT, of=document[1])
            return []
        run = _Run(self.builder, self.seen, speaker, self.depth + 1)
        with self.builder.thread(object(), spawned_by=call):
            run.read(document)
        return run.turns

    def _subagents(self, result: Foreign, call: str | None, speaker: Author) -> list[list[str]]:
        threads = []
        for reference in map(members, array(result.get("subagent_trajectory_ref"))):
            embedded = self._embedded.pop(string(reference.get("trajectory_id")) or "", None)
            path = reference.get("trajectory_path")
            document = (self._original, embedded) if embedded else self._file(path)
            threads.append(self._thread(document, call, speaker) if document else [])
            if not document:
                self.builder.lose(NO_SUBAGENT, of=reference)
        return threads

    def _content(self, holder: Foreign, member: str) -> list[Part]:
        return steps.content(holder, member, self._original, self.builder)

    def _step(self, step: Foreign) -> None:
        results = steps.results(step)
        if label(source := step.get("source")) not in ("system", "user", "agent"):
            self.builder.lose("source of a step, which is not system, user or agent", of=source)
        step = Foreign(step, source=label(source))
        if step["source"] == "system" and _replaces_context(step, results):
            self._close()
            self._compaction(step, results)
            return
        cut, copied = self._cut, step.get("is_copied_context")
        mark = raw_json([step["source"], step.get("message"), step.get("tool_calls")])
        if cut and copied:
            cut.exchange = []
        if cut and copied and self._earlier[mark]:
            (cut.later if cut.summary else cut.kept).extend(self._earlier[mark].pop())
            return
        if cut and not cut.summary and step["source"] == "user":
            cut.summary = self._content(step, "message")
            return
        self._close()
        count = len(self.turns)
        self._turns(step, results)
        self._earlier[mark].append(self.turns[count:])

    def _compaction(self, step: Foreign, results: list[Foreign]) -> None:
        said = [part for result in results for part in self._content(result, "content")]
        helpers = [each for result in results for each in self._subagents(result, None, HARNESS)]
        cut = self._cut = _Cut(step, said, steps.stated_author(step) or model(), [])
        if helpers and helpers[0]:
            last = self.builder.entries[helpers[0][-1]]
            cut.author = last["author"] if last["author"]["kind"] == "model" else cut.author
        # Terminus keeps its task and the exchange with its second helper. No step says so.
        if self._agent.get("name") == "terminus-2":
            cut.kept = list(self._task)
            cut.exchange = helpers[1] if len(helpers) == 3 else []

    def _close(self) -> None:
        cut, self._cut, builder = self._cut, None, self.builder
        if cut is None:
            return
        before, time = self._opening + cut.kept + cut.exchange, cut.step.get("timestamp")
        meta = {"message": cut.step.get("message") or None, "extra": _extra(cut.step)}
        if cut.summary:
            id = builder.summary(
                cut.summary, cut.author, before=before, after=cut.later, time=time, meta=meta
            )
            self.turns.append(id)
        elif cut.step:
            builder.gap(before=before, time=time, meta=meta)
        else:
            builder.trim(before)

    def _turns(self, step: Foreign, results: list[Foreign]) -> None:
        builder, source = self.builder, step.a_string("source")
        parts, calls = self._content(step, "message"), steps.calls(step, builder)
        metrics = members(step.get("metrics"))
        if any(metrics.get(name) for name in _ARRAYS):
            builder.lose("token ids and log-probabilities of a step")
        role: Role = "assistant" if source == "agent" or calls else "user"
        role = "system" if source == "system" and not calls else role
        author = {"system": HARNESS, "user": self.speaker}.get(source, UNKNOWN)
        author = steps.agent_author(step, self._agent) if source == "agent" else author
        author = steps.stated_author(step) or author
        if thought := string(step.get("reasoning_content")):
            parts.insert(0, {**as_text(thought), "type": "reasoning"})
        supplied = step.get("is_copied_context") or steps.ours(step).get("origin") == "supplied"
        merged = step.get("llm_call_count")
        of_calls = [_extra(members(call)) for call in steps.listed_calls(step)]
        meta = {
            "step": step.get("step_id"),
            "cost_usd": metrics.get("cost_usd"),
            "reasoning_effort": step.get("reasoning_effort"),
            "llm_call_count": None if merged == 1 else merged,
            "extra": _extra(step),
            "extra_of_calls": of_calls if any(of_calls) else None,
        }
        id = builder.turn(
            role,
            author,
            parts + calls,
            origin="supplied" if supplied else None,
            time=step.get("timestamp"),
            usage=steps.usage_of(step),
            meta=meta,
        )
        if role == "system" and self.turns[-1:] in ([], self._opening[-1:]):
            self._opening.append(id)
        self._task = self._task or ([id] if role == "user" else [])
        self.turns.append(id)
        self._results(results, [call["call"] for call in calls], step, author)

    def _results(
        self, results: list[Foreign], calls: list[str], step: Foreign, author: Author
    ) -> None:
        builder = self.builder
        keys = {string(members(call).get("tool_call_id")) for call in steps.listed_calls(step)}
        # Results without ids pair by order only where that cannot go wrong.
        by_order = len(calls) == 1 or len(calls) == len(results)
        parts = []
        for result in results:
            key, said = string(result.get("source_call_id")), self._content(result, "content")
            failed = steps.failed(result) or (len(results) == 1 and steps.failed(step))
            part: Part = {"type": "tool_result", "content": said}
            if (key and key in keys) or (not key and calls and by_order):
                part = builder.result(said, key)
                if not key:
                    builder.infer("which call a result without an id answers, from their order")
            part = steps.credited(part, steps.ours(result).get("author"))
            parts.append({**part, "error": True} if failed else part)
        if parts:
            extras = [_extra(result) for result in results]
            meta = {"extra": extras if any(extras) else None}
            self.turns.append(builder.turn("tool", TOOL, parts, meta=meta))
        for result, part in zip(results, parts, strict=True):
            if started := steps.started_agent(result):
                self._callers.setdefault(started, (part.get("call"), author))
            self._subagents(result, part.get("call"), author)


def _extra(holder: Foreign) -> Foreign | None:
    return without(members(holder.get("extra")), "turnrec") or None


def _replaces_context(step: Foreign, results: list[Foreign]) -> bool:
    if marker := members(members(step.get("extra")).get("context_management")):
        default = "replace" if marker.get("type") == "compaction" else None
        return marker.get("boundary", default) in ("replace", "truncate")
    # Before the marker, there were only the step's wording and its references.
    references = [result.get("subagent_trajectory_ref") for result in results]
    worded = (string(step.get("message")) or "").startswith("Performed context summarization")
    return worded or "summarization-" in raw_json(references)
