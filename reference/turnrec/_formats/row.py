"""`Format`, which is a row of `table.py`, and the functions that a format's modules provide."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal, Protocol, cast, runtime_checkable

from turnrec._core.types import Entry, Json, Recipient, Role
from turnrec._traits.declared import MarkupStripper, Members
from turnrec._traits.format import DEFAULT_TERMS, Hooks, Layout, Terms
from turnrec._traits.profile import Profile

if TYPE_CHECKING:
    from pathlib import Path

    from turnrec._formats.settings import Setup
    from turnrec._formats.stored import StoredSession
    from turnrec._import import Builder, Original
    from turnrec._render import Exported, Selection

# For a model of which nothing is known. Of the models that OpenCode lists, 96% have this or more.
UNKNOWN_WINDOW = 128_000


class Importer(Protocol):
    """A folder's `read.py`. The docstring of `_import` says more."""

    def split(self, original: "Original", /) -> Iterable[object]: ...
    def build(self, conversation: object, builder: "Builder", /) -> None: ...


class ApiImporter(Importer, Protocol):
    """An API's `read.py`. It also reads a live reply, and the SDK objects given to a `Writer`."""

    def reply(self, body: Json, builder: "Builder", /) -> None: ...
    def is_block(self, block: Json, /) -> bool: ...
    def is_tool(self, tool: Json, /) -> bool: ...
    def request(self, role: Role, blocks: list[Json], /) -> Json | None:
        """A request whose one message holds the blocks, or None if that role takes no blocks.

        For the tool role, the blocks are a result's content.
        """


class Wire(Protocol):
    """An API's `wire.py`: its exchanges over HTTP."""

    PATH: str  # A pattern for the end of the path to which a request is posted.
    CONTENT: str  # The members that become turns, with spaces: the messages, system prompt, others.
    SETTINGS: str  # The members that affect the reply and hold no API key, likewise.

    def is_last(self, event: Json, /) -> bool: ...
    def assemble(self, events: list[Json], /) -> tuple[Json, bool]:
        """The response that a stream's events add up to, and whether the model had finished it.

        The response is empty if none began, and has an `error` if the call failed.
        """


# A call adds items to a conversation, deletes one, or fetches a reply that was begun earlier.
HistoryAction = Literal["add", "delete", "fetch"]


@runtime_checkable
class ServerHistoryWire(Protocol):
    """The `wire.py` of an API whose server can keep a conversation."""

    def continues(self, request: Json, /) -> str | None:
        """The server's id for the history that a request continues and does not hold."""

    def continuation_ids(self, reply: Entry, /) -> list[str]:
        """The ids by which a later request may continue from this reply."""

    def is_kept(self, item: Entry, /) -> bool:
        """Whether the server keeps this item of a request for the next."""

    def history_call(self, method: str, path: str, /) -> tuple[HistoryAction, str] | None:
        """For a request that asks no model: its action on the server's history, and the id."""


class Exporter(Protocol):
    """A folder's `write.py`. The docstring of `_render` says more."""

    def export(self, selection: "Selection", /) -> "Exported": ...


class Sessions(Protocol):
    """An agent's `sessions.py`. `project` is the folder that the agent was started in."""

    def stored(self, known: Sequence[str], /) -> Iterable["StoredSession"]:
        """The sessions of all projects, without those of sub-agents.

        `known` has the current folder and its repository's worktrees, for an agent whose files do
        not all name their project.
        """

    def own_folder(self) -> "Path":
        """The folder in which the agent keeps its sessions and its other data."""

    def new_log_path(self, project: str, session: str, /) -> "Path | None":
        """The path for a new session's log. None if the log is passed by a command instead."""


class Settings(Protocol):
    """An agent's `settings.py`."""

    def setup(self, project: str, model: str | None, arguments: Sequence[str], /) -> "Setup":
        """How the agent will run with these arguments and this model, or else its default one."""


@dataclass(frozen=True)
class Api:
    """A format in which requests are sent to a model."""

    # The API's rules, as this recipient's server applies them.
    profile_for: Callable[[Recipient], Profile]
    # A handoff to this provider is counted for this API, unless another format is named.
    provider: str | None = None
    # Whether this API is the default for a provider that has no API of its own.
    for_other_providers: bool = False


@dataclass(frozen=True)
class Agent:
    """A program that resumes from its log. It brings its own system prompt and tools."""

    # The API by which it reaches a model. None: the usual one of the recipient's provider.
    uses_api: Api | None = None
    # Whether the log that is written for it can hold opaque state.
    keeps_opaque: bool = False
    # Whether a user turn that it wrote only describes its model, tools or environment.
    is_environment_turn: Callable[[Entry], bool] = lambda _: False
    # The member of the header's `meta.original` that holds the session's id.
    id_member: str = "id"
    # The most tokens that are assumed for a model that its `windows.json` does not list.
    usual_window: int = UNKNOWN_WINDOW
    # The tokens of its own prompt and tools, as installed. tests/external/agents measures them.
    own_tokens: int = 0
    # Given its window, the number of tokens at which it compacts by itself.
    compacts_at: Callable[[int], int] = lambda window: window
    # For an agent that shortens tool results by itself. Given the bytes of a history and of each of
    # its results, the bytes up to which it leaves each result whole.
    result_limits: Callable[[int, Sequence[int]], Sequence[int]] | None = None


@dataclass(frozen=True)
class Format:
    package: str  # The folder's `__name__`.
    name: str
    what: str  # Completes "this is ...".
    # Whether a JSON row or document is in this format.
    detect: Callable[[Any], object] = lambda _: False
    # Whether a row is likely to be in this format. It counts only if no format's `detect` holds.
    detect_weakly: Callable[[Any], object] = lambda _: False
    # Whether a text that is not JSON is in this format. It is given the text's start.
    detect_text: Callable[[str], object] = lambda _: False
    # A file that is detected as one of these formats may be in this one.
    resembles: tuple["Format", ...] = ()
    layout: Layout = field(default_factory=Layout)
    terms: Terms = DEFAULT_TERMS
    exported: bool = True
    api: Api | None = None
    agent: Agent | None = None
    # Its conversations are a coding agent's, so its system prompts are that agent's own.
    logs_agents: bool = False

    def importer(self) -> Importer:
        return cast(Importer, import_module(f"{self.package}.read"))

    def declared(self) -> Members | MarkupStripper:
        """The text that an import may leave out without a loss, from the folder's `declared.py`."""
        return getattr(self._module_if_any("declared"), "DECLARED", {})

    def sessions(self) -> Sessions | None:
        return cast("Sessions | None", self._module_if_any("sessions"))

    def settings(self) -> Settings:
        return cast(Settings, import_module(f"{self.package}.settings"))

    def hooks(self) -> Hooks | None:
        """`HOOKS` of the folder's `sessions.py`, if the agent can run `turnrec hook`."""
        return getattr(self.sessions(), "HOOKS", None)

    def wire(self) -> Wire | None:
        return cast("Wire | None", self._module_if_any("wire"))

    def _module_if_any(self, module: str) -> object:
        name = f"{self.package}.{module}"
        return import_module(name) if find_spec(name) else None

    def exporter(self) -> Exporter:
        return cast(Exporter, import_module(f"{self.package}.write"))
