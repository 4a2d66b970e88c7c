"""Which of a folder's records a request is worth matching with."""

from collections import defaultdict
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import count, pairwise

from turnrec._core.parts import SYSTEM, has_parts
from turnrec._core.record import Record
from turnrec._core.types import Entry
from turnrec._formats import table
from turnrec._formats.row import Remembering
from turnrec._matching import Known
from turnrec._matching.content import atoms, signature
from turnrec._recording.call import Call


@dataclass
class _Outline:
    said: set[int | None] = field(default_factory=set)  # Signatures.
    last: int | None = None  # That of the last item.
    entries: int = 0
    digest: str | None = None  # Of the last of those.
    order: int = 0


class Index:
    """It holds signatures and no text, so a large folder fits in memory."""

    def __init__(self) -> None:
        self._outlines: dict[str, _Outline] = {}
        # The paths by what only their own conversations send: a reply that was generated there,
        # the turn that it answered, or the server's id for it.
        self._leads: defaultdict[object, set[str]] = defaultdict(set)
        self._order = count()
        wires: list[object] = [row.wire() for row in table.FORMATS.values()]
        self._servers = [wire for wire in wires if isinstance(wire, Remembering)]

    def add(self, path: str, record: Record) -> None:
        """Indexes what the record has gained."""
        outline = self._outlines.setdefault(path, _Outline())
        if outline.entries > len(record) or (
            outline.entries and record[outline.entries - 1].get("digest") != outline.digest
        ):
            outline.entries = 0  # The file was rewritten.
        for entry in record[outline.entries :]:
            if has_parts(entry):
                self._item(path, outline, entry)
        outline.entries, outline.digest = len(record), record.digest
        outline.order = next(self._order)

    def _item(self, path: str, outline: _Outline, item: Entry) -> None:
        said = signature(item, atoms(item))
        if item.get("origin") == "generated" or item["type"] == "compaction":
            handles = (handle for server in self._servers for handle in server.handles(item))
            for lead in (said, outline.last, *handles):
                self._leads[lead].add(path)
        outline.said.add(said)
        outline.last = said

    def forget(self, path: str) -> None:
        del self._outlines[path]

    def likely(self, call: Call, most: int) -> list[str]:
        """First those that hold most of the request, and that end in a reply which it holds."""
        said = {each for _, each in call.said} - {None}
        leads = {call.continues} if call.continues else _leads(call)
        paths = {path for lead in leads for path in self._leads.get(lead, ())}

        def rank(path: str) -> tuple[int, bool, int]:
            outline = self._outlines[path]
            return len(said & outline.said), outline.last in said, outline.order

        return nlargest(most, paths & self._outlines.keys(), rank)


def _leads(call: Call) -> set[object]:
    """The request's replies and summaries, and the turns just before them."""
    pairs = pairwise([(None, None), *call.said])
    found = ((before, said) for (_, before), (seat, said) in pairs if seat in ("assistant", None))
    return {each for pair in found for each in pair if each is not None}


def asks_again(call: Call, known: Known) -> bool:
    """Whether the request holds all that the record's last reply answered, and then a reply.

    So it is when an application rewrites each reply before it sends that back.
    """
    *read, reply = known.context(known.record.tip) or [""]
    if not read or not known.links[reply].generated:
        return False
    old = [known.signature(id) for id in read if known.links[id].seat not in SYSTEM]
    new = [(seat, said) for seat, said in call.said if seat not in SYSTEM]
    held = [said for _, said in new[: len(old)]]
    return bool(old) and held == old and len(new) > len(old) and new[len(old)][0] == "assistant"
