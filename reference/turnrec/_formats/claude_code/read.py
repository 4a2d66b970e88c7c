"""Reads a session's log, with its sub-agents and its summariser."""

import posixpath
from collections import deque
from collections.abc import Iterator
from glob import escape

from turnrec._core.errors import Error
from turnrec._core.parts import HARNESS, HUMAN
from turnrec._core.types import Author
from turnrec._formats.claude_code.log import Log
from turnrec._formats.claude_code.session import Session
from turnrec._formats.claude_code.tree import Tree
from turnrec._import import (
    Builder,
    Foreign,
    LogRow,
    Original,
    array,
    branches,
    members,
    model,
    string,
    unpacked_name,
)
from turnrec._import.agents import NO_SUBAGENT, SystemPrompts

# Side calls that the harness makes itself.
_SUMMARISER, _SUGGESTER = "acompact-", "aprompt_suggestion-"


def split(original: Original) -> list[Original]:
    return [original]


def build(original: Original, builder: Builder) -> None:
    log, session = Log(original, builder), Session(builder, SystemPrompts(builder))
    main, *inline = log.lines()
    first = _opening(main)
    names = ("sessionId", "agentId", "cwd", "gitBranch", "version", "forkedFrom")
    about = {name: first.get(name) for name in names}
    about["cost"] = log.cost
    builder.describe(title=log.title(), time=first.get("timestamp"), meta=about)
    alone = first.get("isSidechain")
    Tree(session, log, main, _prompter(main, None) if alone else HUMAN).build()
    branches.report(builder, chosen=log.rewound)
    for rows in inline:
        _thread(session, log, rows, log.agents.get(string(_opening(rows).get("agentId")) or ""))
    files = _Files(session, log, None if alone else string(first.get("sessionId")))
    files.read({string(_opening(rows).get("agentId")) for rows in (main, *inline)})


def _opening(rows: list[LogRow]) -> Foreign:
    return next((row.value for row in rows if "message" in row.value), Foreign())


def _task(rows: list[LogRow]) -> str:
    content = members(_opening(rows).get("message")).get("content")
    texts = (string(members(block).get("text")) or "" for block in array(content))
    return string(content) or "".join(texts)


def _prompter(rows: list[LogRow], caller: Author | None) -> Author:
    """Who wrote a sub-agent's prompts."""
    agent = string(_opening(rows).get("agentId")) or ""
    if agent.startswith((_SUMMARISER, _SUGGESTER)) or (not caller and _task(rows) == "Warmup"):
        return HARNESS
    return caller or model()


def _thread(session: Session, log: Log, rows: list[LogRow], key: str | None) -> None:
    builder, first = session.builder, _opening(rows)
    call = builder.find_call(key) if key else None
    if call is None and (waiting := session.tasks.get(_task(rows))):
        builder.infer("which call started a sub-agent, from the text of its prompt")
        call = waiting.popleft()
    with builder.thread(object(), spawned_by=call):
        Tree(session, log, rows, _prompter(rows, session.callers.get(call or ""))).build()
        last = builder.entries[builder.tip] if builder.tip else None
    summary = session.summaries.get(session.node(string(first.get("parentUuid"))))
    summarises = (string(first.get("agentId")) or "").startswith(_SUMMARISER)
    if summarises and summary and last and last.get("origin") == "generated":
        builder.entries[summary]["author"] = last["author"]


class _Files:
    """Sub-agents' files: beside the log, or in a folder that is named for the session."""

    def __init__(self, session: Session, log: Log, id: str | None) -> None:
        self.session, self.builder, self.log, self.id = session, session.builder, log, id
        self.stem = unpacked_name(log.original.basename).removesuffix(".jsonl")
        self.folders = list(dict.fromkeys(f"{n}/subagents" for n in (self.stem, id) if n))
        self.seen = {log.original.basename}

    def read(self, inline: set[str | None]) -> None:
        original, waiting, others = self.log.original, deque([self.log]), self._others()
        while waiting or (waiting := self._next(others)):
            log = waiting.popleft()
            for agent, key in log.agents.items():
                name = f"agent-{agent}.jsonl"
                if agent in inline or name in self.seen:
                    continue
                paths = (posixpath.join(folder, name) for folder in (*self.folders, ""))
                found = next(filter(None, map(original.sibling, paths)), None)
                if found:
                    waiting += self._take(found, key)
                    continue
                self.builder.line = None
                self.builder.lose(NO_SUBAGENT)
                if copies := log.copies[agent]:
                    kind = "progress row that shows a message of such a sub-agent"
                    self.builder.lose(kind, count=copies)

    def _next(self, others: Iterator[Original]) -> deque[Log]:
        for other in others:
            if other.basename not in self.seen and (logs := self._take(other, _call_of(other))):
                return deque(logs)
        return deque()

    def _others(self) -> Iterator[Original]:
        """Files of this session that no result names: side calls, and agents still at work."""
        original = self.log.original
        for folder in self.folders:
            yield from original.siblings(f"{folder}/agent-*.jsonl")
            for workflow in original.listing(f"{folder}/workflows"):
                yield from original.siblings(f"{folder}/workflows/{workflow}/agent-*.jsonl")
        if self.id and self.session.summaries:
            for pattern in (f"agent-{_SUMMARISER}*.jsonl", f"{escape(self.stem)}.*.jsonl"):
                for other in original.siblings(pattern):
                    first = other.first()
                    if first.get("isSidechain") and first.get("sessionId") == self.id:
                        yield other

    def _take(self, file: Original, key: str | None) -> list[Log]:
        self.seen.add(file.basename)
        try:
            log = Log(file, self.builder)
        except (Error, OSError):
            self.builder.lose("sub-agent whose file cannot be read")
            return []
        for rows in log.lines():
            _thread(self.session, log, rows, key)
        self.builder.take(file)
        return [log]


def _call_of(file: Original) -> str | None:
    sidecar = file.sibling(file.basename.removesuffix(".jsonl") + ".meta.json")
    return string(sidecar.first().get("toolUseId")) if sidecar else None
