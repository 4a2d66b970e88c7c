"""Reads a Claude Code log, with the logs of its sub-agents and of its summariser."""

import posixpath
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from glob import escape

from turnrec._core.errors import Error
from turnrec._core.types import Author
from turnrec._formats.claude_code.log import AgentRows, SessionLog, SessionState
from turnrec._formats.claude_code.tree import RowReader
from turnrec._history.parts import HARNESS, HUMAN
from turnrec._import import (
    Builder,
    Original,
    array,
    branches,
    members,
    model,
    string,
    unpacked_name,
)
from turnrec._import.agents import NO_SUBAGENT, UNREAD_SUBAGENT, SystemPrompts, unpacked_basename

# Prefixes of the ids of agents that the harness starts itself.
_SUMMARISER, _SUGGESTER = "acompact-", "aprompt_suggestion-"


def split(original: Original) -> list[Original]:
    return [original]


def build(original: Original, builder: Builder) -> None:
    log, session = SessionLog(original, builder), SessionState(builder, SystemPrompts(builder))
    main, *inline = log.take_rows()
    first = main.first
    names = ("sessionId", "agentId", "cwd", "gitBranch", "version", "forkedFrom")
    meta = {name: first.get(name) for name in names}
    meta["cost"] = log.cost
    builder.describe(title=log.title(), time=first.get("timestamp"), meta=meta)
    source = string(members(first.get("forkedFrom")).get("sessionId"))
    session.forked = bool(source and original.relatives(unpacked_basename, f"{source}.jsonl"))
    is_subagent = first.get("isSidechain")
    RowReader(session, log, main, _prompt_author(main, None) if is_subagent else HUMAN).build()
    branches.report_side_branches(builder, chosen=log.rewound)
    for agent in inline:
        _read_subagent(session, log, agent, log.agents.get(agent.id or ""))
    files = _SubagentFiles(session, log, None if is_subagent else string(first.get("sessionId")))
    files.read({agent.id for agent in (main, *inline)})


def _first_prompt(agent: AgentRows) -> str:
    """The text of an agent's first message."""
    content = members(agent.first.get("message")).get("content")
    texts = (string(members(block).get("text")) or "" for block in array(content))
    return string(content) or "".join(texts)


def _prompt_author(agent: AgentRows, caller: Author | None) -> Author:
    """Who wrote a sub-agent's prompts."""
    id = agent.id or ""
    if id.startswith((_SUMMARISER, _SUGGESTER)) or (
        not caller and _first_prompt(agent) == "Warmup"
    ):
        return HARNESS
    return caller or model()


def _read_subagent(
    session: SessionState, log: SessionLog, agent: AgentRows, key: str | None
) -> None:
    """Reads a sub-agent into a thread. `key` is the log's id for the call that started it."""
    builder, first = session.builder, agent.first
    call = builder.find_call(key) if key else None
    if call is None and (waiting := session.tasks.get(_first_prompt(agent))):
        builder.infer("which call started a sub-agent, from the text of its prompt")
        call = waiting.popleft()
    with builder.thread(object(), spawned_by=call):
        RowReader(
            session, log, agent, _prompt_author(agent, session.callers.get(call or ""))
        ).build()
        last = builder.entries[builder.tip] if builder.tip else None
    summary = session.summaries.get(session.node(string(first.get("parentUuid"))))
    summarises = (agent.id or "").startswith(_SUMMARISER)
    if summarises and summary and last and last.get("origin") == "generated":
        builder.entries[summary]["author"] = last["author"]


class _SubagentFiles:
    """Sub-agents' files: beside the log, or in a folder that is named for the session."""

    def __init__(self, session: SessionState, log: SessionLog, id: str | None) -> None:
        self.session, self.builder, self.log, self.id = session, session.builder, log, id
        self.stem = unpacked_basename(log.original).removesuffix(".jsonl")
        self.folders = list(dict.fromkeys(f"{n}/subagents" for n in (self.stem, id) if n))
        self.seen = {unpacked_basename(log.original)}

    def read(self, inline: set[str | None]) -> None:
        """Reads each file that a result names, then the others. `inline` agents need no file."""
        self._read_referenced(self.log, inline)
        for file in self._unreferenced_files():
            if unpacked_basename(file) not in self.seen and (
                log := self._read_file(file, _call_of(file))
            ):
                self._read_referenced(log, inline)

    def _read_referenced(self, first: SessionLog, inline: set[str | None]) -> None:
        """Reads the file of each sub-agent that a log names, and of those that they name."""
        waiting = deque([first])
        while waiting:
            log = waiting.popleft()
            for agent, key in log.agents.items():
                name = f"agent-{agent}.jsonl"
                if agent in inline or name in self.seen:
                    continue
                if found := next(self._files_named(name), None):
                    if sub_log := self._read_file(found, key):
                        waiting.append(sub_log)
                    continue
                self.builder.line = None
                self.builder.lose(NO_SUBAGENT)
                if copies := log.copies[agent]:
                    kind = "progress row that shows a message of such a sub-agent"
                    self.builder.lose(kind, count=copies)

    @cached_property
    def _paths(self) -> dict[str, list[str]]:
        """The paths beside the log and in the session's folders, by their unpacked names."""
        paths: dict[str, list[str]] = {}
        for folder in (*self.folders, ""):
            for name in self.log.original.listing(folder):
                paths.setdefault(unpacked_name(name), []).append(posixpath.join(folder, name))
        return paths

    def _files_named(self, name: str) -> Iterator[Original]:
        original = self.log.original
        yield from filter(None, map(original.sibling, self._paths.get(name, ())))
        # Early ids are short, so another session may have an agent of the same one.
        elsewhere = original.relatives(unpacked_basename, name, beside=False)
        yield from (file for file in elsewhere if _session_of(file) in (self.id, None))

    def _unreferenced_files(self) -> Iterator[Original]:
        """This session's files that no result names: the harness's agents, and unfinished ones."""
        original = self.log.original
        for folder in self.folders:
            yield from original.siblings(f"{folder}/agent-*.jsonl*")
            for workflow in original.listing(f"{folder}/workflows"):
                yield from original.siblings(f"{folder}/workflows/{workflow}/agent-*.jsonl*")
        if self.id and self.session.summaries:
            for pattern in (f"agent-{_SUMMARISER}*.jsonl*", f"{escape(self.stem)}.*.jsonl"):
                for other in original.siblings(pattern):
                    first = other.first()
                    if first.get("isSidechain") and first.get("sessionId") == self.id:
                        yield other
        if self.id:
            yield from original.relatives(_session_of, self.id, beside=False)

    def _read_file(self, file: Original, key: str | None) -> SessionLog | None:
        """Reads a file's agents into threads. `key` is the log's id for the starting call."""
        self.seen.add(unpacked_basename(file))
        try:
            log = SessionLog(file, self.builder)
        except (Error, OSError):
            self.builder.lose(UNREAD_SUBAGENT)
            return None
        for agent in log.take_rows():
            _read_subagent(self.session, log, agent, key)
        self.builder.take(file)
        return log


def _session_of(file: Original) -> str | None:
    """The session that a sub-agent's file belongs to."""
    name = unpacked_basename(file)
    is_subagent = name.startswith("agent-") and name.endswith(".jsonl")
    return string(file.first().get("sessionId")) if is_subagent else None


def _call_of(file: Original) -> str | None:
    """The id of the call that started a sub-agent, from the `.meta.json` file beside its log."""
    sidecar = file.sibling(unpacked_basename(file).removesuffix(".jsonl") + ".meta.json")
    return string(sidecar.first().get("toolUseId")) if sidecar else None
