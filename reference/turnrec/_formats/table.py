"""The outside formats. Each has a folder, with `importer.py` and perhaps `exporter.py`.

Nothing here imports a format's code until it is asked for.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Protocol, cast

from turnrec._convert import detect as detection
from turnrec._core.errors import UsageError
from turnrec._core.text import quote
from turnrec._formats import signs

if TYPE_CHECKING:
    from turnrec._import import Builder, Original


@dataclass(frozen=True)
class Format:
    name: str
    what: str  # Completes "this is ...".
    shows: Callable[[Any], object]  # Whether a row or document is in this format.
    exported: bool = True


# In the order in which they are tried. Text-only messages are valid in several API formats, and
# are read as `openai-chat`, which then names no provider.
FORMATS = {
    format.name: format
    for format in (
        Format("claude-code", "a Claude Code log", signs.claude_code),
        Format("codex", "a Codex log", signs.codex),
        Format("pi", "a pi log", signs.pi),
        Format("atif", "an ATIF trajectory", signs.atif),
        Format("chatgpt", "a ChatGPT export", signs.chatgpt, exported=False),
        Format("claude-ai", "a Claude.ai export", signs.claude_ai, exported=False),
        Format("sharegpt", "a ShareGPT data set", signs.sharegpt),
        Format("gemini", "a Gemini request or response", signs.gemini),
        Format("openai-responses", "an OpenAI Responses request or response", signs.responses),
        Format("anthropic", "an Anthropic request or response", signs.anthropic),
        Format("openai-chat", "a Chat Completions request or response", signs.openai_chat),
        Format("markdown", "a Markdown transcript", lambda _: False),
    )
}


_SIDES = {"importer": "read", "exporter": "write"}


class Importer(Protocol):
    """An importer's module: see `_import`."""

    def split(self, original: "Original") -> Iterable[Any]: ...
    def build(self, material: Any, builder: "Builder") -> None: ...


def detect(original: "Original") -> str:
    """The original's format, by its content. Raises Error if it is none that is read."""
    return detection.detect(original, {name: each.shows for name, each in FORMATS.items()})


def importer(name: str) -> Importer:
    return cast(Importer, _module(name, "importer", list(FORMATS)))


def exporter(name: str) -> ModuleType:
    return _module(name, "exporter", [each.name for each in FORMATS.values() if each.exported])


def _module(name: str, side: str, names: list[str]) -> ModuleType:
    if name not in names:
        raise UsageError(f"there is no {side} for {quote(name)}; choose from {', '.join(names)}")
    return import_module(f"turnrec._formats.{name.replace('-', '_')}.{_SIDES[side]}")
