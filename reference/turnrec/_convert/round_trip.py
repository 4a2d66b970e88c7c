"""What a record's context becomes when it is exported and imported again."""

from turnrec._convert.conversations import outcomes_in
from turnrec._core.errors import Error
from turnrec._core.graph import Link
from turnrec._core.record import Record, record_up_to
from turnrec._formats import table
from turnrec._history.parts import has_parts, parts_of
from turnrec._history.vendor import raw_json
from turnrec._import.sources import UNNAMED
from turnrec._matching.align import NEXT, RoundTrip
from turnrec._matching.content import text_of
from turnrec._render import select
from turnrec._render.conversation import Changes
from turnrec._render.resume import for_agent


def round_trip(record: Record, format: str, node: Link) -> RoundTrip | None:
    """The round trip of the context at a node. None if the format cannot be given that context."""
    row = table.FORMATS[format]
    try:
        earlier = record_up_to(record, node.id)
        selection = select(earlier, table.terms(), next=NEXT if row.api else None)
        value = table.exporter(format).export(selection).value
        items = for_agent(selection, Changes()).items if row.agent else selection.items
        if isinstance(value, list):
            value = "".join(raw_json(each) + "\n" for each in value)
        original = value.encode() if isinstance(value, str) else value
        outcome = next(
            outcomes_in(original, UNNAMED, format, False, encoding="utf-8", sealed=False)
        )
    except Error:
        return None
    if outcome.unsealed is None:
        return None
    entries = outcome.unsealed[0].entries.values()
    nodes = (entry for entry in entries if entry["type"] in ("turn", "compaction"))
    turns = [node for node in nodes if has_parts(node) or not row.agent]
    if turns and text_of(parts_of(turns[-1])) == NEXT:
        turns.pop()
    return RoundTrip([item["id"] for item in items], turns)
