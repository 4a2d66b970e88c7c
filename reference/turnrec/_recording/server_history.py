"""Records calls whose history the server keeps. A request names that history by an id."""

from collections.abc import Callable, Iterator

from turnrec._convert.replies import Calls
from turnrec._core.types import Entry, Part
from turnrec._edit.clean import Cleaner
from turnrec._files.compose import new_id, now
from turnrec._formats.row import ServerHistoryWire
from turnrec._history.parts import UNKNOWN
from turnrec._matching import RecordIndex, RemovedText
from turnrec._matching.content import message_key
from turnrec._recording.call import Call, HistoryCall

Append = Callable[[Entry], Entry]


class ServerHistory:
    def __init__(self, index: RecordIndex, calls: Calls) -> None:
        self._index, self._calls = index, calls
        # By a history's id, the last entry that tells of it: a reply, a gap, or the note on a
        # reply that was not seen to finish.
        self._last_entries: dict[str, Entry] = {}
        self._indexed = 0

    def _last_entry(self, server: ServerHistoryWire, history_id: str) -> Entry | None:
        record = self._index.record
        for entry in record[self._indexed :]:
            self._last_entries.update(dict.fromkeys(server.continuation_ids(entry), entry))
        self._indexed = len(record)
        return self._last_entries.get(history_id)

    def _node(self, last: Entry | None) -> str | None:
        """The last node that the server is known to have, given a history's last entry."""
        if last is None or last["type"] != "note":
            return last["id"] if last else None
        about = self._index.record[last["about"]] if "about" in last else None
        if about and about.get("origin") == "generated" and "stop" not in about:
            return about["parent"]
        return last.get("about")

    def _context(self, node: str | None) -> list[str]:
        return self._index.context(self._index.links[node] if node else None)

    def add_request(self, call: Call, append: Append, removed: RemovedText) -> list[str]:
        """Appends the request, and leaves the tip where the context is what the model read.

        The importer put a gap where the history belongs. That stays unless the record has it all.
        """
        index, server = self._index, call.server
        assert server is not None
        assert call.continues is not None
        last = self._last_entry(server, call.continues)
        node = self._node(last)
        # An edit or a trim that someone made since does not change what the server has.
        history = self._context(node)
        kept = [id for id in history if server.is_kept(index.record[id])]
        settings = set(history).difference(kept)  # Instructions and tools, which are sent anew.
        stored_ids = {
            entry["id"]: [id]
            for entry in call.request
            if not server.is_kept(entry) and (id := self._equal_item(entry, settings, removed))
        }
        cleaner, names = Cleaner(removed.strings, append), dict[str, str]()
        for entry in call.request:
            if entry["id"] in stored_ids:
                continue
            before: list[str] = []
            if kept and entry.get("method") == "gap" and server.is_kept(entry):
                before, kept = kept, []
                if last and last["type"] != "note":
                    stored_ids[entry["id"]] = before
                    continue
            new: Entry = {**entry, "id": new_id(index.graph, entry["type"]), "parent": node}
            stored_ids[entry["id"]] = [*before, node := new["id"]]
            for member in ("context", "sources"):
                if member in entry:
                    new[member] = [each for id in entry[member] for each in stored_ids[id]]
            if "parts" in entry:
                new["parts"] = list(self._parts(entry, call, names))
            cleaner.add(new)
        context = [each for id in call.builder.context() for each in stored_ids[id]]
        context = list(map(self._as_cleaned, context))
        if context != self._context(node):
            trim: Entry = {"type": "compaction", "parent": node, "method": "trim"}
            append({**trim, "context": context, "author": UNKNOWN, "inferred": True})
        elif node != index.record.tip:
            append({"type": "rewind", "parent": node})
        return cleaner.finish()

    def add_change(self, call: HistoryCall, append: Append) -> None:
        """Appends a gap. After a deletion it is not known which of the earlier items are left."""
        if last := self._last_entry(call.server, call.history_id):
            node, id = self._node(last), new_id(self._index.graph, "compaction")
            left = self._context(node) if call.action == "add" else []
            gap: Entry = {"type": "compaction", "id": id, "parent": node, "time": now()}
            gap |= {"method": "gap", "context": [*left, id], "author": UNKNOWN, "inferred": True}
            append({**gap, "meta": {"original": {"conversation": {"id": call.history_id}}}})

    def go_to_unfinished(self, call: HistoryCall, append: Append) -> bool:
        """Moves the tip to the request that a fetched reply answers, if the record lacks that."""
        last = self._last_entry(call.server, call.history_id)
        if last is None or last["type"] != "note":
            return False
        if (node := self._node(last)) != self._index.record.tip:
            append({"type": "rewind", "parent": node})
        return True

    def _parts(self, entry: Entry, call: Call, names: dict[str, str]) -> Iterator[Part]:
        """The entry's parts, with the record's ids for their tool calls."""
        record = self._index.record
        given = entry["parts"]
        for old, part in zip(given, self._calls.renamed(given, record, names), strict=True):
            key = call.builder.orphans.get(id(old))
            found = self._calls.find(record, key) if isinstance(key, str) else None
            yield {**part, "call": found} if found else part

    def _equal_item(self, entry: Entry, items: set[str], removed: RemovedText) -> str | None:
        """The item that equals the entry, or that may have equalled it before a redaction."""
        index, key = self._index, message_key(entry)
        if equal := next((id for id in items if index.key(id) == key), None):
            return equal
        for id in items:
            if any(index.may_have_been(version, entry) for version in index.versions(id)):
                removed.learn_from(index, entry, [id])
                return id
        return None

    def _as_cleaned(self, id: str) -> str:
        """The copy that `redact --keep-rest` left of an item, or else the item."""
        return self._index.versions(id)[-1] if self._index.links[id].redacted else id
