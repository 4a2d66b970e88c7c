"""How a format declares the text that an import may leave out. Any other missing text is a loss.

A JSON format's `declared.py` has `DECLARED`, which describes a row or a document:

    DECLARED: Members = {
        "type id timestamp": LABEL,         # Names, with spaces between.
        "message": {"role": LABEL},         # An object, or each object of an array.
        "snapshots": {"*": {"at": LABEL}},  # Any name.
        "type=tool|shell": {"display": DUPLICATE},  # Rules that apply if `type` is one of these.
        "blocks=*": {"text": DUPLICATE},    # Rules that apply if `blocks` is not empty.
    }

What the importer carries needs no declaration, and nor does an exact copy of it: both are found in
the record. A text format's `DECLARED` is a function of the type `MarkupStripper`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum


class Rule(Enum):
    LABEL = "an id, a type, a time or a setting, as long as it is one short word of ASCII"
    BOOKKEEPING = "all that it holds is for the program's own use"
    DUPLICATE = "all that it holds is elsewhere in the input too, in another form"


LABEL, BOOKKEEPING, DUPLICATE = Rule.LABEL, Rule.BOOKKEEPING, Rule.DUPLICATE


@dataclass(frozen=True)
class JsonText:
    """A member whose string may be JSON that the importer takes apart."""

    members: "Members"


@dataclass(frozen=True)
class Matching:
    """A member whose string need not be held if all of it matches a regular expression."""

    pattern: str
    members: "Members" = field(default_factory=dict)  # The rules if it is an object.


Members = Mapping[str, "Rule | Members | JsonText | Matching"]
# Some programs write a count of tokens as a string.
COUNTS: Members = {"*": Matching("[0-9.]+", {"*": Matching("[0-9.]+")})}
# Takes a file's lines and some indexes. Yields each index with that line's text, without markup.
MarkupStripper = Callable[[Sequence[str], Sequence[int]], Iterable[tuple[int, str]]]
