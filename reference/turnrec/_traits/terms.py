"""How a format's vendor data speaks of calls, tools and turns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from turnrec._core.types import Part, Tool
from turnrec._history.vendor import data_of

Meaning = Literal[
    # Another model took the reply over here. Of the earlier parts, only text and finished calls of
    # the provider's own tools still count.
    "restart",
    # A call whose result may come at any later time, or a result that more may follow.
    "open",
    # It starts a system turn that the model reads only until the next user message or result.
    "passing",
    # It starts a system turn that carries settings.
    "setting",
    # An item between messages that asks for no reply.
    "aside",
    # A file that is part of the model's reasoning.
    "thought",
]


@dataclass(frozen=True)
class Terms:
    """How to read one format's vendor data. A part's own format applies, whatever the target."""

    # The members that may hold a call's id. The first that is there counts.
    id_members: tuple[str, ...] = ("id", "call_id")
    # Whether a call's own type says that nobody but the provider will answer it.
    run_by_provider: Callable[[Part], bool] = lambda _: False
    # Such a call is complete without a result.
    self_contained: bool = False
    # The types of call and of tool whose input is free text, and not JSON.
    free_text: tuple[str, ...] = ("custom",)
    # The part's special meaning, if its vendor data gives one that every target must respect.
    meaning: Callable[[Part], Meaning | None] = lambda _: None
    # A tool's schema as JSON Schema.
    json_schema: Callable[[Tool], str] = lambda tool: tool["schema"]

    def original_id(self, call: Part) -> str | None:
        data = data_of(call)
        id = next((data[name] for name in self.id_members if name in data), None)
        return id if isinstance(id, str) else None


USUAL = Terms()


def terms_of(holder: Part | Tool, known: Mapping[str, Terms]) -> Terms:
    """The Terms for a part's or tool's vendor data. `known` has them by the format's name."""
    return known.get(holder["vendor"]["format"], USUAL) if "vendor" in holder else USUAL
