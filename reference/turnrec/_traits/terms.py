"""How a format's vendor data speaks of calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from turnrec._core.types import Part, Tool
from turnrec._core.vendor import data_of


@dataclass(frozen=True)
class Terms:
    """These are the terms of the format that a call came from, wherever the call is going."""

    # The members that may hold a call's id. The first that is there counts.
    id_members: tuple[str, ...] = ("id", "call_id")
    # Whether a call's own type says that nobody but the provider will answer it.
    run_by_provider: Callable[[Part], bool] = lambda _: False
    # Such a call is complete without a result.
    self_contained: bool = False
    # The types of call and of tool whose input is free text, and not JSON.
    free_text: tuple[str, ...] = ("custom",)

    def original_id(self, call: Part) -> str | None:
        data = data_of(call)
        id = next((data[name] for name in self.id_members if name in data), None)
        return id if isinstance(id, str) else None


USUAL = Terms()


def terms_of(holder: Part | Tool, known: Mapping[str, Terms]) -> Terms:
    """The terms of the holder's vendor data. `known` has them by the format's name."""
    return known.get(holder["vendor"]["format"], USUAL) if "vendor" in holder else USUAL
