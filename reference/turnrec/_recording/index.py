"""Finds the one record in a folder that a request continues.

Every conversation's replies are recorded in the folder. So a reply that only one record holds, or a
message that only one record answered, shows whose conversation a request is. A *key* is the hash of
such a reply or message, or a server's id for a reply.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from turnrec._core.context import items_at
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry
from turnrec._formats import table
from turnrec._formats.row import ServerHistoryWire
from turnrec._history.parts import SYSTEM, has_parts, is_unredacted, seat
from turnrec._matching.content import call_id, message_key
from turnrec._recording.call import Call


@dataclass
class _Indexed:
    """What the index keeps of one record."""

    record_id: str
    entries: int = 0  # How many are indexed.
    # The id of each reply that was generated in this record, by each of its keys.
    replies: dict[Hashable, str] = field(default_factory=dict)
    first_replies: set[str] = field(default_factory=set)  # Those before `is_continued` was set.
    last_reply: str | None = None
    is_continued: bool = False  # Whether another turn has followed a reply.
    messages: set[int] = field(default_factory=set)  # The hashes of those that can be read.


class FolderIndex:
    """It holds hashes and no text, so a large folder fits in memory."""

    def __init__(self) -> None:
        self._records: dict[str, _Indexed] = {}
        # By key, the paths of the records that hold it, or held it before a redaction.
        self._paths: defaultdict[Hashable, set[str]] = defaultdict(set)
        self._messages: Counter[int] = Counter()  # By a message's hash, how many records have it.
        wires: list[object] = [row.wire() for row in table.FORMATS.values()]
        self._servers = [wire for wire in wires if isinstance(wire, ServerHistoryWire)]

    def add(self, path: str, record: Record, *, from_start: bool) -> None:
        """Indexes what a record has gained, or all of it if its file may have been rewritten."""
        indexed = self._records.get(path)
        if indexed is None or from_start or indexed.record_id != record.id:
            same = indexed is not None and indexed.record_id == record.id
            self._messages.subtract(indexed.messages if indexed else ())
            indexed = _Indexed(record.id, replies=indexed.replies if indexed and same else {})
            self._records[path] = indexed
        for entry in record[indexed.entries :]:
            self._add_entry(path, indexed, record, entry)
        indexed.entries = len(record)

    def _add_entry(self, path: str, indexed: _Indexed, record: Record, entry: Entry) -> None:
        keys: list[Hashable] = [
            id for server in self._servers for id in server.continuation_ids(entry)
        ]
        is_generated = entry.get("origin") == "generated" or bool(keys)
        if has_parts(entry) and is_unredacted(entry):
            message = hash(message_key(entry))
            if message not in indexed.messages:
                self._messages[message] += 1
                indexed.messages.add(message)
        if entry.get("role") == "assistant" and "replaces" not in entry:
            parent = graph_of(record).links[entry["id"]].parent
            is_plain = parent and parent.kind == "turn" and not parent.replaces
            before = [parent] if parent and is_plain else items_at(parent)
            if before:
                keys += _reply_keys(record[before[-1].id], entry)
        for key in keys:
            self._paths[key].add(path)
        if is_generated:
            indexed.replies.update(dict.fromkeys(keys, entry["id"]))
            indexed.last_reply = entry["id"]
            if not indexed.is_continued:
                indexed.first_replies.add(entry["id"])
        elif entry["type"] == "turn" and "replaces" not in entry and indexed.last_reply:
            indexed.is_continued = True

    def with_history_id(self, history_id: str) -> str | None:
        """The path of the record that has a server's id for a reply or a conversation."""
        paths = self._paths.get(history_id, ())
        return next(iter(paths)) if len(paths) == 1 else None

    def continued_by(self, call: Call) -> Iterator[tuple[str, str, Entry | None]]:
        """Each record that alone has a key of one of the request's replies, newest reply first.

        Each path comes with the id of the reply there, and with the reply as the request has it.
        """
        turns = [entry for entry in call.request if has_parts(entry)]
        exchanges: list[tuple[list[Hashable], Entry | None]] = [
            (_reply_keys(before, turn), turn)
            for before, turn in pairwise(turns)
            if seat(turn) == "assistant"
        ]
        if call.continues:
            exchanges = [([call.continues], None)]
        for keys, reply in reversed(exchanges):
            for key in keys:
                paths = self._paths.get(key, ())
                if len(paths) != 1:
                    continue
                indexed = self._records[path := next(iter(paths))]
                if key not in indexed.replies:
                    continue
                newest = map(indexed.replies.get, exchanges[-1][0])
                is_branch = indexed.is_continued and indexed.last_reply not in newest
                # An application may make one greeting, and open every conversation with it.
                if is_branch and indexed.replies[key] in indexed.first_replies:
                    return
                yield path, indexed.replies[key], reply

    def holds(self, message: Entry) -> bool:
        """Whether the message can be read in any record."""
        return self._messages[hash(message_key(message))] > 0

    def shares(self, path: str, messages: list[Entry]) -> bool:
        """Whether any of the messages can be read in this record."""
        return any(hash(message_key(each)) in self._records[path].messages for each in messages)


def _reply_keys(before: Entry, reply: Entry) -> list[Hashable]:
    """The hashes of a reply and of the message that it answers, unless they are redacted.

    An application may strip a reply, drop its reasoning or reformat its arguments. If it drops
    the tool calls between two replies, they are read as one turn that ends with the later reply.
    """
    if seat(before) in SYSTEM:
        return []  # Any conversation may open with this reply.
    keys: list[Hashable] = []
    if is_unredacted(reply):
        texts = [part["text"] for part in reply["parts"] if part["type"] == "text"]
        calls = tuple((call_id(p), p["name"]) for p in reply["parts"] if p["type"] == "tool_call")
        keys.append(hash(("".join(texts).strip(), calls)))
        if len(texts) > 1:
            keys.append(hash((texts[-1].strip(), calls)))
    if is_unredacted(before):
        keys.append(hash(message_key(before)))
    return keys
