"""The edits and trims that someone made in a record. An original must not undo them."""

from collections.abc import Iterable

from turnrec._core.context import items_at
from turnrec._core.graph import Link
from turnrec._history.marks import fitted
from turnrec._matching.match import Match


class RemovedItems:
    """Those that the original has itself, and those that only fitted a window, do not count."""

    def __init__(self, match: Match) -> None:
        index = self._index = match.index
        # Both are by the id of a message's first version.
        self._edits: dict[str, Link] = {}
        self._trims: dict[str, Link] = {}
        others = [link for link in index.deliberate if not _is_the_originals(link, match)]
        ours = fitted(index.record) if others else set()
        for link in others:
            if link.id in ours:
                continue
            if link.replaces:
                self._edits[index.first(link.id)] = link
                continue
            kept = {index.first(each.id) for each in (*(link.context or ()), *link.sources)}
            for first in (index.first(each.id) for each in items_at(link.parent)):
                if first not in kept:
                    self._trims[first] = link
            for each in link.context or ():
                self._trims.pop(index.first(each.id), None)

    def shown(self, ids: Iterable[str], held: set[str], line: int) -> list[str]:
        """The items as edited, less those that were trimmed.

        The context at `line` `held` some of them, which overrides an edit or trim before that line.
        """
        links, shown = self._index.links, []
        for id in ids:
            first = self._index.first(id)
            since = line if id in held else 0
            edit, trim = self._edits.get(first), self._trims.get(first)
            if trim and trim.line > since:
                continue
            is_edited = edit and id in links and edit.line > max(links[id].line, since)
            shown.append(edit.id if edit and is_edited else id)
        return list(dict.fromkeys(shown))

    def is_edited_or_trimmed(self, id: str) -> bool:
        first = self._index.first(id)
        return first in self._edits or first in self._trims

    def touches(self, id: str) -> bool:
        """Whether someone took anything out of the message, in any way."""
        index = self._index
        return id in index.links and (index.is_redacted(id) or self.is_edited_or_trimmed(id))


def _is_the_originals(link: Link, match: Match) -> bool:
    """The copy that a redaction leaves is never the original's, even if an export holds it."""
    return link.id in match.claimed and not (link.replaces and link.replaces.redacted)
