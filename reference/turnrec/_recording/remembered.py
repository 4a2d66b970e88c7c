"""A request that names its history by a server's id. There is then nothing to match."""

from collections.abc import Callable, Iterator

from turnrec._convert.replies import Calls
from turnrec._core.parts import UNKNOWN, parts_of
from turnrec._core.types import Entry, Part
from turnrec._files.compose import new_id
from turnrec._formats.row import Remembering
from turnrec._matching import Known
from turnrec._matching.content import atoms, signature
from turnrec._recording.call import Call


class Remembered:
    def __init__(self, known: Known, calls: Calls) -> None:
        self._known, self._calls = known, calls
        self._replies: dict[str, str] = {}  # By the server's ids.
        self._seen = 0

    def _reply(self, server: Remembering, handle: str) -> str | None:
        record = self._known.record
        for entry in record[self._seen :]:
            if entry["type"] in ("turn", "compaction"):
                self._replies.update(dict.fromkeys(server.handles(entry), entry["id"]))
        self._seen = len(record)
        return self._replies.get(handle)

    def add(self, call: Call, append: Callable[[Entry], Entry]) -> None:
        """Appends the request, and leaves the tip where the context is what the model read.

        The importer put a gap where the history belongs. That stays if the record lacks the reply.
        """
        known, server = self._known, call.server
        assert server is not None
        assert call.continues is not None
        known.catch_up()
        node = self._reply(server, call.continues)
        # An edit or a trim that someone made since does not change what the server has.
        history = known.context(node)
        kept = [id for id in history if server.is_kept(known.record[id])]
        passing = {self._key(known.record[id]): id for id in set(history).difference(kept)}
        ours: dict[str, list[str]] = {}
        names: dict[str, str] = {}
        for entry in call.request:
            if kept and entry.get("method") == "gap" and server.is_kept(entry):
                ours[entry["id"]], kept = kept, []
            elif not server.is_kept(entry) and (old := self._twin(entry, passing)):
                ours[entry["id"]] = [old]
            else:
                new: Entry = {**entry, "id": new_id(known.graph, entry["type"]), "parent": node}
                ours[entry["id"]] = [node := new["id"]]
                for member in ("context", "sources"):
                    if member in entry:
                        new[member] = [each for id in entry[member] for each in ours[id]]
                if "parts" in entry:
                    new["parts"] = list(self._parts(entry, call, names))
                append(new)
        read = [each for id in call.builder.context() for each in ours[id]]
        if read != known.context(node):
            trim: Entry = {"type": "compaction", "parent": node, "method": "trim"}
            append({**trim, "context": read, "author": UNKNOWN, "inferred": True})
        elif node != known.record.tip:
            append({"type": "rewind", "parent": node})

    def _parts(self, entry: Entry, call: Call, names: dict[str, str]) -> Iterator[Part]:
        record = self._known.record
        given = entry["parts"]
        for old, part in zip(given, self._calls.renamed(given, record, names), strict=True):
            key = call.builder.orphans.get(id(old))
            found = self._calls.find(record, key) if isinstance(key, str) else None
            yield {**part, "call": found} if found else part

    def _twin(self, entry: Entry, passing: dict[object, str]) -> str | None:
        """The same instructions or tools, which the last request had too."""
        if (key := self._key(entry)) in passing:
            return passing[key]
        # What was redacted cannot be compared, and must not come back.
        redacted = (id for id in passing.values() if self._known.links[id].redacted)
        return next(
            (id for id in redacted if _types(self._known.record[id]) == _types(entry)), None
        )

    def _key(self, item: Entry) -> object:
        return signature(item, atoms(item)), _types(item)


def _types(item: Entry) -> frozenset[str]:
    return frozenset(part["type"] for part in parts_of(item))
