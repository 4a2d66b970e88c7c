"""A request, as a caller gets it."""

from collections.abc import Mapping, Sequence
from typing import Any

from turnrec._render.conversation import Change


class Request(dict[str, Any]):
    """An SDK's keyword arguments. `changes` lists how they differ from the record."""

    changes: tuple[Change, ...]

    def __init__(self, arguments: Mapping[str, Any], changes: Sequence[Change] = ()) -> None:
        super().__init__(arguments)
        self.changes = tuple(changes)
