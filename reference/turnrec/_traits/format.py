"""The types in which a format describes its files, its vendor data and its agent's hooks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from turnrec._core.types import Json, Part, Tool
from turnrec._history.vendor import data_of


@dataclass(frozen=True)
class Layout:
    """How a format arranges conversations in a file, and files in an account's export.

    A file is split before its format is known, so all formats' layouts apply to it.
    """

    # The members that hold a conversation's messages. An object that has one is a document, and
    # reading resumes at such an object after damage.
    containers: tuple[str, ...] = ()
    # Whether an object without a container is a document all the same.
    is_document: Callable[[Json], bool] = lambda _: False
    # Whether an object that is no document is a message. A run of messages is one conversation.
    is_message: Callable[[Json], bool] = lambda _: False
    # An account's export is a folder with files of conversations, whose names match this pattern,
    # and one of `account_files`. Its other files are attachments and settings.
    account_conversations: str | None = None
    account_files: tuple[str, ...] = ()
    # A pattern for the names of an export's archives that hold only attachments and settings.
    account_archives: str | None = None


# What a part's vendor data can say that changes how the part is exported.
Meaning = Literal[
    # Another model took the reply over here. Of the earlier parts, only text and finished calls of
    # the provider's own tools still count.
    "restart",
    # A call whose result may come at any later time, or a result that more may follow.
    "open",
    # The first part of a temporary system turn, which applies until the next request or result.
    "temporary",
    # The first part of a system turn that carries settings.
    "setting",
    # An item between messages that asks for no reply.
    "aside",
    # A file that is part of the model's reasoning.
    "thought",
]


@dataclass(frozen=True)
class Terms:
    """What one format's vendor data says about calls, tools and special parts.

    An exporter reads a part by the Terms of the format that it came from, whatever the target is.
    """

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
        """The id that the provider gave a call."""
        data = data_of(call)
        id = next((data[name] for name in self.id_members if name in data), None)
        return id if isinstance(id, str) else None


DEFAULT_TERMS = Terms()


def terms_of(holder: Part | Tool, known: Mapping[str, Terms]) -> Terms:
    """The Terms for a part's or tool's vendor data. `known` has them by the format's name."""
    return (
        known.get(holder["vendor"]["format"], DEFAULT_TERMS)
        if "vendor" in holder
        else DEFAULT_TERMS
    )


# A hook's event, the index of its group under that event, and its index in the group.
HookPosition = tuple[str, int, int]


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
    # What to tell the user after installing the hook.
    advice: str
    # Given the settings and the positions of hooks in them, why the agent will not run those.
    why_off: Callable[[Json, Sequence[HookPosition]], str | None]
    # Whether its own compaction keeps the user's newest messages verbatim.
    keeps_newest: bool = False
