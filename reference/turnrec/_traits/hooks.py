"""What differs between the agents that run hooks. They share the shape of settings and events."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from turnrec._core.types import Json


@dataclass(frozen=True)
class Hooks:
    """How an agent runs hooks. The shape of settings and events is the same for all agents."""

    # The path of the user's settings file. Environment variables may move it.
    settings: Callable[[], Path]
    # The events to run at, each with its handler's members other than `type` and `command`.
    events: Mapping[str, Json]
    # The largest output of a hook that the model gets whole, as `size` measures it.
    limit: int
    size: Callable[[str], int]
    # What to tell the user after installing the hook, given the settings.
    advice: Callable[[Json], str]
    # Whether its own compaction keeps the user's newest messages verbatim.
    keeps_newest: bool = False
