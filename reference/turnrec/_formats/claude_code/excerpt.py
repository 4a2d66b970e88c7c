"""Which end of a grown log reads the same without the rows before it."""

from collections.abc import Sequence

from turnrec._formats.claude_code import authors
from turnrec._formats.claude_code.log import parent_of
from turnrec._import import Foreign, Misshapen, array, label, members, string
from turnrec._import.foreign import parsed

# The second may have waited in the queue since the first, so the excerpt holds both.
_PROMPTS = 2
# Rows of these types, or with these members, may speak of any earlier row.
_REACHING_TYPES = frozenset(
    ("content-replacement", "compact_boundary", "microcompact_boundary", "api-request")
)
_REACHING_MEMBERS = ("isSidechain", "isCompactSummary", "requestRef", "forkedFrom")


def start(lines: Sequence[bytes], known: int) -> int | None:
    rows: list[Foreign] = []
    prompts = 0
    for at in reversed(range(len(lines))):
        try:
            row = members(parsed(lines[at].decode()))
        except (Misshapen, UnicodeDecodeError):
            return None
        if _reaches_back(row):
            return None
        rows.append(row)
        prompts += at < known and _is_prompt(row)
        if prompts == _PROMPTS:
            rows.reverse()
            return at if _hold_together(rows) and _is_worded_alike(rows, lines[:at]) else None
    return None


def _reaches_back(row: Foreign) -> bool:
    types = (label(row.get("type")), label(row.get("subtype")))
    return not _REACHING_TYPES.isdisjoint(types) or any(map(row.get, _REACHING_MEMBERS))


def _is_prompt(row: Foreign) -> bool:
    blocks = array(members(row.get("message")).get("content"))
    answers = any("tool_use_id" in members(block) for block in blocks)
    return row.get("type") == "user" and not answers and not authors.from_harness(row)


def _hold_together(rows: list[Foreign]) -> bool:
    """Whether only the first row names one that is not among them."""
    uuids = {string(row.get("uuid")) for row in rows} - {None}
    parents = (parent_of(row) for row in rows[1:] if "uuid" in row or "message" in row)
    leaves = (string(row.get("leafUuid")) for row in rows if row.get("type") == "last-prompt")
    return uuids.issuperset(parents) and uuids.issuperset(filter(None, leaves))


def _is_worded_alike(rows: list[Foreign], before: Sequence[bytes]) -> bool:
    """An attachment is read otherwise if any row of the log has its wording: `Log.rendered`."""
    if any("rendered" in row for row in rows) or all("attachment" not in row for row in rows):
        return True
    return not any(b'"rendered"' in line for line in before)
