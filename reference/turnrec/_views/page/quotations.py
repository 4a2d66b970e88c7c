"""Finds where the quotations that an audit flagged, or could not check, stand in the page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TypedDict

from turnrec._audit.audit import Audit
from turnrec._audit.summaries import quotation_uses
from turnrec._core.record import Record
from turnrec._views.outline import Outline
from turnrec._views.parts import readable_lines


class Doubted(TypedDict):
    quotation: int  # An index into the audit's quotations.
    spans: list[tuple[int, int, int]]  # A part's index, and a start and end in UTF-16 code units.


def doubted_quotations(record: Record, view: Outline, audit: Audit) -> dict[str, list[Doubted]]:
    """By the id of a summary, or of an entry that replaces one."""
    rows = {row["id"]: row for row in view["rows"]}
    found: defaultdict[str, list[Doubted]] = defaultdict(list)
    for id, words, index in quotation_uses(record):
        if audit.quotations[index].verdict != "found":
            spans = [
                (number, *span)
                for number, part in enumerate(rows[id]["parts"])
                if part["kind"] == "text"
                for span in _spans(readable_lines(words), part["text"])
            ]
            found[id].append({"quotation": index, "spans": spans})
    return found


def _spans(words: str, text: str) -> Iterator[tuple[int, int]]:
    """Where the words stand right after a mark, such as a quotation mark, or else at all."""
    pattern = r"[\s>]+".join(map(re.escape, words.split()))
    marked = list(re.finditer(rf"(?<=[^\w\s]){pattern}(?!\w)", text))
    for match in marked or re.finditer(pattern, text):
        start, end = (len(text[:index].encode("utf-16-le")) // 2 for index in match.span())
        yield start, end
