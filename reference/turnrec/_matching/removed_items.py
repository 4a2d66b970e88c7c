"""The edits and trims that someone made in a record. An import must not undo them."""

from collections.abc import Iterable

from turnrec._core.context import items_at
from turnrec._core.graph import Link
from turnrec._history.marks import fitted
from turnrec._matching.match import Match


class RemovedItems:
    """A record's edits and trims, except the imported file's own and those made to fit a window."""

    def __init__(self, match: Match) -> None:
        index = self._index = match.index
        # Both are by the id of a message's first version.
        self._edits: dict[str, Link] = {}
        self._trims: dict[str, Link] = {}
        others = [link for link in index.explicit_changes if not _is_incoming(link, match)]
        by_handoff = fitted(index.record) if others else set()
        for link in others:
            if link.id in by_handoff:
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

    def apply(self, ids: Iterable[str], in_context: set[str], line: int) -> list[str]:
        """The ids, with each edited item replaced by its edit and each trimmed item left out.

        `in_context` is the context at the record's line `line`. For an item in it, an edit or a
        trim before that line has been undone already, and does not count.
        """
        links, result = self._index.links, []
        for id in ids:
            first = self._index.first(id)
            since = line if id in in_context else 0
            edit, trim = self._edits.get(first), self._trims.get(first)
            if trim and trim.line > since:
                continue
            is_edited = edit and id in links and edit.line > max(links[id].line, since)
            result.append(edit.id if edit and is_edited else id)
        return list(dict.fromkeys(result))

    def is_edited_or_trimmed(self, id: str) -> bool:
        first = self._index.first(id)
        return first in self._edits or first in self._trims

    def has_removal(self, id: str) -> bool:
        """Whether someone took anything out of the message, in any way."""
        index = self._index
        return id in index.links and (index.is_redacted(id) or self.is_edited_or_trimmed(id))


def _is_incoming(link: Link, match: Match) -> bool:
    """Whether the imported file has the change. A redaction's cleaned copy never counts."""
    return link.id in match.matched_ids and not (link.replaces and link.replaces.redacted)
