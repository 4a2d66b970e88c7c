"""What a format declares that a record need not hold. Any other text that is not held is a loss.

A JSON format's `declared.py` has `DECLARED`, which describes a row or a document:

    DECLARED: Members = {
        "type id timestamp": LABEL,         # Names, with spaces between.
        "message": {"role": LABEL},         # An object, or each object of an array.
        "snapshots": {"*": {"at": LABEL}},  # Any name.
        "type=tool|shell": {"display": DUPLICATE},  # More, or otherwise, for these types.
        "blocks=*": {"text": DUPLICATE},    # The same, if `blocks` is not empty.
    }

What the importer carries needs no declaration, and nor does an exact copy of it: both are found in
the record. A text format's `DECLARED` is a function of the type `Words`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum


class Rule(Enum):
    LABEL = "an id, a type, a time or a setting, as long as it is one short word of ASCII"
    BOOKKEEPING = "all that it holds is for the program's own use"
    DUPLICATE = "all that it holds says again, in another form, what stands elsewhere"


LABEL, BOOKKEEPING, DUPLICATE = Rule.LABEL, Rule.BOOKKEEPING, Rule.DUPLICATE


@dataclass(frozen=True)
class JsonText:
    """A member whose string may be JSON that the importer takes apart."""

    members: "Members"


@dataclass(frozen=True)
class Matching:
    """A member whose string need not be held if all of it matches a regular expression."""

    pattern: str
    members: "Members" = field(default_factory=dict)  # For when it is no string.


Members = Mapping[str, "Rule | Members | JsonText | Matching"]
# Some writers spell a count of tokens as a string.
COUNTS: Members = {"*": Matching("[0-9.]+", {"*": Matching("[0-9.]+")})}
# Is given a file's lines, and the indexes of some. It gives those lines' text, without markup.
Words = Callable[[Sequence[str], Sequence[int]], Iterable[tuple[int, str]]]
