"""What the main line and the sub-agents of one session share while they are read."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from turnrec._core.types import Author
from turnrec._import import Builder
from turnrec._import.agents import SystemPrompts


@dataclass(slots=True)
class Round:
    """A response with its results."""

    response: str
    identity: tuple[object, object]
    end: str
    answered: dict[str, bool] = field(default_factory=dict)  # By the original's id for a call.
    rows: list[str] = field(default_factory=list)  # Their uuids.
    copied: bool = False  # Whether the response's tokens are counted elsewhere.

    def awaits(self, keys: Iterable[str]) -> bool:
        return any(self.answered.get(key) is False for key in keys)


@dataclass
class Session:
    """What the lines of a session know of each other. Keys are uuids, unless it says otherwise."""

    builder: Builder
    prompts: SystemPrompts
    forked: bool = False  # Whether the session that this one was forked from is at hand.
    responses: dict[str, object] = field(default_factory=dict)  # The first line to have each id.
    questions: dict[str, list[str] | None] = field(default_factory=dict)  # By the record's call id.
    rounds: dict[str | None, Round] = field(default_factory=dict)
    items: dict[str, list[str]] = field(default_factory=dict)
    callers: dict[str, Author] = field(default_factory=dict)  # By the record's call id.
    tasks: defaultdict[str, deque[str]] = field(default_factory=lambda: defaultdict(deque))
    summaries: dict[str | None, str] = field(default_factory=dict)  # By their parent's id.

    def join(self, uuid: str, round: Round) -> None:
        self.rounds[uuid] = round
        round.rows.append(uuid)

    def node(self, uuid: str | None) -> str | None:
        """The node that a child of this row follows."""
        return self.rounds[uuid].end if uuid in self.rounds else self.builder.find(uuid)
