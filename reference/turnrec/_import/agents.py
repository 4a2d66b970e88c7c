"""What the importers of agents' logs share."""

from collections.abc import Sequence

from turnrec._core.parts import HARNESS, UNKNOWN, by
from turnrec._core.types import Author, Part, Tool
from turnrec._core.vendor import raw_json
from turnrec._import.builder import Builder
from turnrec._import.foreign import string

BOOKKEEPING = "row of bookkeeping that no model read"  # For `Builder.set_aside`.
NO_SUBAGENT = "sub-agent whose file is not beside the log"  # For `Builder.lose`.


def unknown(what: str, type: object) -> str:
    """The kind of loss for a row or block that nobody has seen yet."""
    return f"{what} of the unknown type {raw_json(type)[:60]}"


def attributed(pieces: Sequence[tuple[Author, Part]]) -> tuple[Author, list[Part]]:
    """A turn's author and parts. What the harness put beside another's words is marked."""
    authors = (author for author, _ in pieces if author != HARNESS)
    main = next(authors, HARNESS if pieces else UNKNOWN)
    return main, [part if author == main else by(author, part) for author, part in pieces]


def declaration(name: object, description: object, schema: object) -> Tool:
    tool: Tool = {"name": string(name) or ""}
    if known := string(description):
        tool["description"] = known
    if schema is not None:
        tool["schema"] = raw_json(schema)
    return tool


class SystemPrompts:
    """An agent sends one system prompt, first in every request, and may change it on the way."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._in_force: dict[str | None, list[str]] = {None: []}

    def at(self, node: str | None) -> list[str]:
        """The system turn that is in force at a node, if there is one."""
        below = []
        while node is not None and node not in self._in_force:
            below.append(node)
            node = self._builder.entries[node]["parent"]
        self._in_force.update(dict.fromkeys(below, self._in_force[node]))
        return self._in_force[node]

    def set(self, parts: list[Part], parent: str | None, time: object = None) -> str | None:
        """Puts a prompt in force, unless it is already. Gives the parent of what follows."""
        builder, old = self._builder, self.at(parent)
        if not parts or (old and builder.entries[old[0]]["parts"] == parts):
            return parent
        if old:
            id = builder.replace(old[0], parts, parent=parent, time=time)
        else:
            id = builder.turn("system", HARNESS, parts, parent=parent, time=time)
        self._in_force[id] = [id]
        if old or parent is None:
            return id
        return builder.trim([id, *builder.context(parent)], parent=id)
