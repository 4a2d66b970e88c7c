"""Which of a folder's records a request can only be the continuation of.

Every conversation's replies are recorded in the folder. So a reply that only one record holds, or a
message that only one record answered, shows whose conversation a request is.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from turnrec._core.context import items_at
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry
from turnrec._formats import table
from turnrec._formats.row import Remembering
from turnrec._history.parts import SYSTEM, has_parts, is_whole, seat
from turnrec._matching.content import call_id, message_key
from turnrec._recording.call import Call


@dataclass
class _Outline:
    """What the index keeps of one record."""

    record_id: str
    entries: int = 0  # How many are indexed.
    # By each clue to a reply that was generated here, that reply's id.
    replies: dict[Hashable, str] = field(default_factory=dict)
    first_replies: set[str] = field(default_factory=set)  # Before anybody went on from a reply.
    last_reply: str | None = None
    went_on: bool = False
    messages: set[int] = field(default_factory=set)  # The hashes of those that can be read.


class FolderIndex:
    """It holds hashes and no text, so a large folder fits in memory."""

    def __init__(self) -> None:
        self._outlines: dict[str, _Outline] = {}
        # By clue, the paths of the records that hold it, or held it before a redaction.
        self._holders: defaultdict[Hashable, set[str]] = defaultdict(set)
        self._messages: Counter[int] = Counter()
        wires: list[object] = [row.wire() for row in table.FORMATS.values()]
        self._servers = [wire for wire in wires if isinstance(wire, Remembering)]

    def add(self, path: str, record: Record, *, from_start: bool) -> None:
        """Indexes what a record has gained, or all of it if its file may have been rewritten."""
        outline = self._outlines.get(path)
        if outline is None or from_start or outline.record_id != record.id:
            same = outline is not None and outline.record_id == record.id
            self._messages.subtract(outline.messages if outline else ())
            outline = _Outline(record.id, replies=outline.replies if outline and same else {})
            self._outlines[path] = outline
        for entry in record[outline.entries :]:
            self._add_entry(path, outline, record, entry)
        outline.entries = len(record)

    def _add_entry(self, path: str, outline: _Outline, record: Record, entry: Entry) -> None:
        clues: list[Hashable] = [id for server in self._servers for id in server.handles(entry)]
        is_generated = entry.get("origin") == "generated" or bool(clues)
        if has_parts(entry) and is_whole(entry):
            message = hash(message_key(entry))
            self._messages[message] += message not in outline.messages
            outline.messages.add(message)
        if entry.get("role") == "assistant" and "replaces" not in entry:
            parent = graph_of(record).links[entry["id"]].parent
            is_plain = parent and parent.kind == "turn" and not parent.replaces
            before = [parent] if parent and is_plain else items_at(parent)
            clues += _clues(record[before[-1].id], entry) if before else ()
        for clue in clues:
            self._holders[clue].add(path)
        if is_generated:
            outline.replies.update(dict.fromkeys(clues, entry["id"]))
            outline.last_reply = entry["id"]
            if not outline.went_on:
                outline.first_replies.add(entry["id"])
        elif entry["type"] == "turn" and "replaces" not in entry and outline.last_reply:
            outline.went_on = True

    def with_handle(self, handle: str) -> str | None:
        """The path of the record that has a server's id for a reply or a conversation."""
        paths = self._holders.get(handle, ())
        return next(iter(paths)) if len(paths) == 1 else None

    def continued_by(self, call: Call) -> Iterator[tuple[str, str, Entry | None]]:
        """The records that alone hold a clue to one of the request's replies, newest reply first.

        Each path comes with the id of the reply there, and with the reply as the request has it.
        """
        turns = [entry for entry in call.request if has_parts(entry)]
        exchanges: list[tuple[list[Hashable], Entry | None]] = [
            (_clues(before, turn), turn)
            for before, turn in pairwise(turns)
            if seat(turn) == "assistant"
        ]
        if call.continues:
            exchanges = [([call.continues], None)]
        for clues, reply in reversed(exchanges):
            for clue in clues:
                paths = self._holders.get(clue, ())
                if len(paths) != 1:
                    continue
                outline = self._outlines[path := next(iter(paths))]
                if clue not in outline.replies:
                    continue
                newest = map(outline.replies.get, exchanges[-1][0])
                is_branch = outline.went_on and outline.last_reply not in newest
                # An application may make one greeting, and open every conversation with it.
                if is_branch and outline.replies[clue] in outline.first_replies:
                    return
                yield path, outline.replies[clue], reply

    def holds(self, message: Entry) -> bool:
        """Whether the message can be read in any record."""
        return self._messages[hash(message_key(message))] > 0

    def shares(self, path: str, messages: list[Entry]) -> bool:
        """Whether any of the messages can be read in this record."""
        return any(hash(message_key(each)) in self._outlines[path].messages for each in messages)


def _clues(before: Entry, reply: Entry) -> list[Hashable]:
    """The hashes of a reply and of the message that it answers, of those that can be read.

    An application may strip a reply, drop its reasoning or spell its arguments anew. If it drops
    the tool calls between two replies, they are read as one turn that ends with the later reply.
    """
    if seat(before) in SYSTEM:
        return []  # Any conversation may open with this reply.
    clues: list[Hashable] = []
    if is_whole(reply):
        texts = [part["text"] for part in reply["parts"] if part["type"] == "text"]
        calls = tuple((call_id(p), p["name"]) for p in reply["parts"] if p["type"] == "tool_call")
        clues.append(hash(("".join(texts).strip(), calls)))
        if len(texts) > 1:
            clues.append(hash((texts[-1].strip(), calls)))
    if is_whole(before):
        clues.append(hash(message_key(before)))
    return clues
