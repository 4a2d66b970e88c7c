"""Requests for the four APIs."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

from turnrec._render.conversation import Change, Exported
from turnrec._render.select import Selection


class Request(dict[str, Any]):
    """An SDK's keyword arguments. `changes` lists how they differ from the record."""

    changes: tuple[Change, ...]

    def __init__(self, arguments: Mapping[str, Any], changes: Sequence[Change] = ()) -> None:
        super().__init__(arguments)
        self.changes = tuple(changes)


def render(selection: Selection, format: str) -> Request:
    """The checked request for a format in `profiles.APIS`. Raises Error if there can be none."""
    exporter = import_module(f"turnrec._formats.{format.replace('-', '_')}.write")
    exported: Exported = exporter.export(selection)
    assert isinstance(exported.value, dict)
    return Request(exported.value, exported.changes)
