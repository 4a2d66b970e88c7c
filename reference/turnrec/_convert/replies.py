"""A live reply, as entries that continue a record."""

from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any

from turnrec._core.errors import Error, UsageError
from turnrec._core.parts import SYSTEM, parts_of
from turnrec._core.record import Record, graph_of
from turnrec._core.types import Entry, Part
from turnrec._core.vendor import data_of
from turnrec._files.compose import new_id, now
from turnrec._formats import table
from turnrec._import.api import from_python
from turnrec._import.builder import Builder
from turnrec._import.finish import finish
from turnrec._import.foreign import Misshapen
from turnrec._traits.terms import terms_of


def read_reply(reply: Any, format: str) -> list[Entry]:
    """The reply's turns and summaries, as a record of their own would hold them."""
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
    if builder.losses:
        raise Error(
            f"the reply cannot be read whole: {'; '.join(map(str, builder.losses.values()))}"
        )
    return [entry for entry in finish(builder, format) if "parts" in entry]


def append_reply(
    entries: list[Entry], record: Callable[[], Record], append: Callable[[Entry], Entry]
) -> Entry:
    """Appends what `read_reply` gave after the tip. Returns the last turn, or else the summary."""
    stored: dict[str | None, str | None] = {None: record().tip}
    calls: dict[str, str] = {}
    added: list[Entry] = []
    # What a compaction hands back to be kept. These are copies of turns, and not new ones.
    retained: list[Entry] = []
    for entry in entries:
        if entry.get("role") in (*SYSTEM, "user"):
            retained.append(entry)
            stored[entry["id"]] = stored[entry["parent"]]
            continue
        new: Entry = {"time": now(), **entry, "parent": stored[entry["parent"]]}
        del new["id"], new["digest"]
        new["parts"] = list(_renamed(entry["parts"], record(), calls))
        if entry["type"] == "compaction":
            _place_summary(new, record(), retained)
        added.append(append(new))
        stored[entry["id"]] = added[-1]["id"]
    if not added:
        raise Error("the reply holds nothing that a model wrote")
    return next((each for each in reversed(added) if each.get("role") == "assistant"), added[-1])


def _renamed(parts: list[Part], record: Record, calls: dict[str, str]) -> Iterator[Part]:
    """The parts, with call ids that are new to the record."""
    taken = graph_of(record).calls
    free = (f"k{number}" for number in count(len(taken) + 1) if f"k{number}" not in taken)
    for part in parts:
        if part["type"] == "tool_call":
            calls[part["call"]] = next(free)
        if "call" in part:
            yield {**part, "call": calls[part["call"]]}
        elif part["type"] == "tool_result" and (call := find_call(record, _answers(part))):
            yield {**part, "call": call}  # The provider paused between a call and its result.
        else:
            yield part


def _answers(result: Part) -> str:
    return str(data_of(result).get("tool_use_id"))


def find_call(record: Record, id: str) -> str | None:
    """The record's own id for the latest call that its provider knows by `id`."""
    terms = table.terms()
    for entry in reversed(record):
        for part in reversed(parts_of(entry) if entry["type"] == "turn" else []):
            if part["type"] == "tool_call" and terms_of(part, terms).original_id(part) == id:
                return part["call"]
    return None


def _place_summary(summary: Entry, record: Record, retained: list[Entry]) -> None:
    def words(item: Entry) -> tuple[str | None, str]:
        return item.get("role"), "".join(part.get("text", "") for part in parts_of(item))

    items = [record[item.id] for item in record.context().items]
    copies = set(map(words, retained))
    kept = [item["id"] for item in items if item.get("role") in SYSTEM or words(item) in copies]
    summary["id"] = new_id(graph_of(record), "compaction")
    summary["context"] = [*kept, summary["id"]]
    summary["sources"] = [item["id"] for item in items if item.get("role") not in SYSTEM]
