"""Converts an API's reply to entries, and appends them to a record."""

from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any

from turnrec._core.errors import Error, UsageError
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Json, Part
from turnrec._files.compose import new_id, now
from turnrec._formats import table
from turnrec._history.parts import SYSTEM, parts_of
from turnrec._history.vendor import data_of
from turnrec._import.api import from_python
from turnrec._import.builder import Builder
from turnrec._import.finish import new_record
from turnrec._import.foreign import Misshapen
from turnrec._import.losses import Losses
from turnrec._traits.format import terms_of


def read_reply(reply: Any, format: str, losses: Losses | None = None) -> list[Entry]:
    """The reply's turns and summaries, as a record of their own would hold them.

    What cannot be read is counted in `losses`. Without that argument, it raises Error.
    """
    importer = table.api_importer(format)
    if hasattr(reply, "model_dump"):
        reply = reply.model_dump()
    if not isinstance(reply, Mapping):
        raise UsageError(f"a reply is a dict or an SDK's response, not {type(reply).__name__}")
    builder = Builder()
    try:
        importer.reply(from_python(dict(reply)), builder)
    except Misshapen as error:
        raise Error(f"the reply does not have the shape of {format}: {error}") from None
    if builder.losses and losses is None:
        raise Error(f"the reply cannot be read whole: {builder.losses}")
    entries = [entry for entry in new_record(builder, {}) if "parts" in entry]
    if losses is not None:
        losses.drain(builder.losses)
    return entries


class Calls:
    """Finds a growing record's calls by the ids that their providers gave them."""

    def __init__(self) -> None:
        self._record: Record | None = None
        self._indexed = 0
        self._own_ids: dict[str | None, str] = {}

    def find(self, record: Record, id: str) -> str | None:
        """The record's own id for the latest call to which a provider gave this id."""
        if record is not self._record:  # The file was read afresh.
            self._record, self._indexed, self._own_ids = record, 0, {}
        terms = table.terms()
        for entry in record[self._indexed :]:
            for part in parts_of(entry):
                if part["type"] == "tool_call":
                    self._own_ids[terms_of(part, terms).original_id(part)] = part["call"]
        self._indexed = len(record)
        return self._own_ids.get(id)

    def renamed(
        self, parts: list[Part], record: Record, new_call_ids: dict[str, str]
    ) -> Iterator[Part]:
        """Yields an importer's parts, with call ids that are free in the record.

        `new_call_ids` maps the importer's ids to the record's, and is updated.
        """
        used = graph_of(record).calls
        free = (f"k{number}" for number in count(len(used) + 1) if f"k{number}" not in used)
        for part in parts:
            if part["type"] == "tool_call":
                new_call_ids[part["call"]] = next(free)
            if "call" in part:
                yield {**part, "call": new_call_ids[part["call"]]}
            elif part["type"] == "tool_result" and (call := self.find(record, _answered_id(part))):
                yield {**part, "call": call}  # The provider paused between a call and its result.
            else:
                yield part


def _answered_id(result: Part) -> str:
    return str(data_of(result).get("tool_use_id"))


def append_reply(
    entries: list[Entry],
    record: Callable[[], Record],
    append: Callable[[Entry], Entry],
    calls: Calls | None = None,
    meta: Json | None = None,
) -> Entry:
    """Appends what `read_reply` gave after the tip. Returns the last turn, or else the summary.

    That entry gets the members of `meta`.
    """
    by_model = [entry for entry in entries if entry.get("role") not in (*SYSTEM, "user")]
    if not by_model:
        raise Error("the reply holds nothing that a model wrote")
    main = next((e for e in reversed(by_model) if e.get("role") == "assistant"), by_model[-1])
    new_call_ids: dict[str, str] = {}
    # The turns that a server's compaction keeps. The record has them already.
    retained: list[Entry] = []
    calls = calls or Calls()
    new_ids: dict[str | None, str | None] = {None: record().tip}  # By the id in `entries`.
    added: dict[str, Entry] = {}
    for entry in entries:
        if entry.get("role") in (*SYSTEM, "user"):
            retained.append(entry)
            new_ids[entry["id"]] = new_ids[entry["parent"]]
            continue
        new: Entry = {"time": now(), **entry, "parent": new_ids[entry["parent"]]}
        del new["id"], new["digest"]
        new["parts"] = list(calls.renamed(entry["parts"], record(), new_call_ids))
        if entry["type"] == "compaction":
            _set_summary_context(new, record(), retained)
        if meta and entry is main:
            new["meta"] = {**new.get("meta", {}), **meta}
        added[entry["id"]] = append(new)
        new_ids[entry["id"]] = added[entry["id"]]["id"]
    return added[main["id"]]


def _set_summary_context(summary: Entry, record: Record, retained: list[Entry]) -> None:
    """Sets a summary's id, sources and context. System turns and `retained` ones stay in it."""

    def content(item: Entry) -> tuple[str | None, str]:
        return item.get("role"), "".join(part.get("text", "") for part in parts_of(item))

    items = [record[item.id] for item in record.context().items]
    copies = set(map(content, retained))
    kept = [item["id"] for item in items if item.get("role") in SYSTEM or content(item) in copies]
    summary["id"] = new_id(graph_of(record), "compaction")
    summary["context"] = [*kept, summary["id"]]
    summary["sources"] = [item["id"] for item in items if item.get("role") not in SYSTEM]
