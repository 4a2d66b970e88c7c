"""Which result and which threads belong to each tool call."""

from dataclasses import dataclass, field

from turnrec._core.record import Record
from turnrec._core.types import Part
from turnrec._history.parts import parts_of


@dataclass
class Call:
    turn: str  # The id of the turn that made the call.
    made: Part  # As that turn has it.
    latest: Part  # As its last unredacted version has it, if there is one.
    position: str  # Such as " (2 of 3)". Empty if it is its turn's only call.
    result: tuple[str, Part] | None = None  # With the id of its turn.
    threads: list[str] = field(default_factory=list)  # The ids of their first turns.


def calls_of(record: Record) -> dict[str, Call]:
    """The calls by id. Of several results, a call has the last on the path, or else the last."""
    calls: dict[str, Call] = {}
    on_path = {node["id"] for node in record.path()}
    for entry in record:
        id, parts = entry["id"], parts_of(entry)
        made = [part for part in parts if part["type"] == "tool_call"]
        for number, part in enumerate(made, 1):
            position = f" ({number} of {len(made)})" if len(made) > 1 else ""
            call = calls.setdefault(part["call"], Call(id, part, part, position))
            if "redacted" not in part:
                call.latest = part
        for part in parts:
            if part["type"] == "tool_result" and "call" in part:
                call = calls[part["call"]]
                # A replacement changes what a model reads of a result, and not what happened.
                is_new = call.result and "replaces" not in entry
                if not call.result or (is_new and (id in on_path or call.result[0] not in on_path)):
                    call.result = id, part
        if entry["type"] == "turn" and "spawned_by" in entry:
            calls[entry["spawned_by"]].threads.append(id)
    return calls
