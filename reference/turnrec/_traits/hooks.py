"""What differs between the agents that run hooks. They share the shape of settings and events."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from turnrec._core.types import Json


@dataclass(frozen=True)
class Hooks:
    # The user's own file, after the agent's overrides.
    settings: Callable[[], Path]
    # The events to run at, each with the handler's members beside its type and command.
    events: Mapping[str, Json]
    # The most context that arrives whole, and the size of a text in that unit.
    limit: int
    size: Callable[[str], int]
    # What the person has to know after installing, given the settings.
    advice: Callable[[Json], str]
    # Whether its own compaction keeps the person's newest messages word for word.
    keeps_newest: bool = False
