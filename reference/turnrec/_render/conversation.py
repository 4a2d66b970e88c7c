"""The results of rendering: messages, the changes that were made, and what an export returns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from turnrec._core.types import Entry, Part, Role, Tool
from turnrec._history.parts import with_markers_inline
from turnrec._shell import Command

# The kinds of change that an API's request can have. spec/manual/export.md describes each.
RequestChangeKind = Literal[
    "abandoned",
    "arguments",
    "bridge",
    "briefing",
    "call",
    "call-id",
    "closing",
    "empty",
    "encrypted-summary",
    "error",
    "file",
    "gap",
    "later-version",
    "merged",
    "no-result",
    "opaque",
    "opening",
    "order",
    "orphan",
    "other",
    "provider-tool",
    "quoted",
    "reasoning",
    "redacted",
    "replaced",
    "result-moved",
    "running",
    "signature",
    "split",
    "summary",
    "system",
    "tool-name",
    "tools",
    "vendor",
]
# The further kinds that only an agent's log or a trajectory can have.
FileChangeKind = Literal["label", "model", "thread"]


@dataclass(frozen=True, slots=True)
class Change:
    """One way in which the output differs from the record.

    `kind` is a short, stable name. `entry` is the id of the item concerned, if there is one.
    `message` is the same for all changes of one sort, so that they can be counted together.
    """

    kind: str
    entry: str | None
    message: str


class Changes(list[Change]):
    def add(
        self, kind: RequestChangeKind | FileChangeKind, entry: Entry | None, message: str
    ) -> None:
        self.append(Change(kind, entry.get("id") if entry else None, message))


def inline_markers(parts: list[Part], entry: Entry | None, changes: Changes) -> list[Part]:
    """Joins each `[redacted]` to the text around it, and reports that as a change."""
    joined = with_markers_inline(parts)
    if len(joined) < len(parts):
        changes.add("redacted", entry, "`[redacted]` is written as part of the text")
    return joined


def grouped(changes: Iterable[Change]) -> dict[tuple[str, str], list[str | None]]:
    """The ids of the entries that the changes concern, by kind and message."""
    groups: dict[tuple[str, str], list[str | None]] = {}
    for change in changes:
        groups.setdefault((change.kind, change.message), []).append(change.entry)
    return groups


@dataclass(slots=True)
class Message:
    """An item, repaired for the target. It has parts, and is not merged with its neighbours.

    Its parts are copies, and none is redacted or of a later version. A `tool` message follows the
    assistant message with the calls, and holds one `tool_result` for each and nothing else. Only
    the format that a call came in may leave it open, and have its results later. A part's `call`
    and `name` are the ones to send. `opaque` is left only where it may be sent.

    `entry` is the item that it comes from, and None for an added message. `framed` says that the
    text is a labelled summary, gap or quotation, and so nobody's request. On a reply, `intact` says
    that it came in the target's format and is sent whole, after the same items as at first, so that
    the provider's ids and citations in it are still valid. On a system message, `intact` says that
    it keeps its position and its form.
    """

    role: Role
    parts: list[Part]
    entry: Entry | None = None
    framed: bool = False
    intact: bool = False


@dataclass
class Conversation:
    messages: list[Message]
    tools: list[Tool]
    changes: Changes


@dataclass(frozen=True)
class Exported:
    """What an exporter returns.

    `value` is written as JSON if it is a dict, as JSON Lines if it is a list, and as it is if it
    is text. `advice` is lines for the user, such as where to put the file and what to run.
    `details` has the same for programs, and joins the `--json` report. Where those depend on the
    file's name, `saved` gives the same export for a name. `commands` start an agent on the file,
    once that is where the agent looks for it.
    """

    value: dict[str, Any] | list[Any] | str
    changes: Sequence[Change] = ()
    advice: Sequence[str] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    saved: "Callable[[str], Exported] | None" = None
    commands: Sequence[Command] = ()


class Request(dict[str, Any]):
    """An SDK's keyword arguments. `changes` lists how they differ from the record."""

    changes: tuple[Change, ...]

    def __init__(self, arguments: Mapping[str, Any], changes: Sequence[Change] = ()) -> None:
        super().__init__(arguments)
        self.changes = tuple(changes)
