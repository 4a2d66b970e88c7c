"""Limits the tool results that an agent would otherwise shorten by itself.

The handoff then says what the model reads, and each cut names the turn that has the rest.
"""

from turnrec._core.known import known_parts
from turnrec._formats import table
from turnrec._handoff.candidates import Candidates
from turnrec._handoff.excerpts import MIN_SAVING
from turnrec._history.part_text import part_text, text_bytes
from turnrec._history.parts import parts_of

_MOST_BYTES_PER_TOKEN = 8


def output_limits(candidates: Candidates) -> dict[int, int]:
    """By an item's index, the characters that each of its results may keep."""
    agent = table.FORMATS[candidates.target.format].agent
    if agent is None or agent.result_limits is None:
        return {}
    parts = [(n, p) for n, item in enumerate(candidates.items) for p in known_parts(parts_of(item))]
    results = [(n, part) for n, part in parts if part["type"] == "tool_result"]
    sizes = [text_bytes(part) for _, part in results]
    history_bytes = min(
        sum(text_bytes(part) for _, part in parts),
        candidates.target.token_budget * _MOST_BYTES_PER_TOKEN,
    )
    found: dict[int, int] = {}
    limits = agent.result_limits(history_bytes, sizes)
    for (index, result), size, limit in zip(results, sizes, limits, strict=True):
        if size > limit:
            # A cut finishes the words at its edges and adds a note, and a small one is not made.
            characters = max(len(part_text(result)) * limit // size - 2 * MIN_SAVING, 0)
            found[index] = min(characters, found.get(index, characters))
    return found
