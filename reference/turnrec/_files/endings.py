"""What the ending of a file's name says about the record in it."""

import re
from typing import Literal

StoredForm = Literal["jsonl", "yaml"]

# The ending of the records that turnrec names itself.
DEFAULT_ENDING = ".turnrec.jsonl"

_ENDING = re.compile(r"(?i)(?:(?P<turnrec>\.turnrec)?\.(?P<form>jsonl|yaml|yml))?(?P<gzip>\.gz)?\Z")


def ending_of(name: str) -> re.Match[str]:
    """The part of a name such as `.turnrec.jsonl.gz`. It may be empty."""
    ending = _ENDING.search(name)
    assert ending  # Every group of the pattern is optional.
    return ending


def form_of(name: str | None) -> StoredForm | None:
    """The stored form that a name asks for, if it asks for one."""
    form = ending_of(name or "")["form"]
    return None if not form else "jsonl" if form.lower() == "jsonl" else "yaml"


def is_gzip(name: str) -> bool:
    return bool(ending_of(name)["gzip"])


def is_appendable(name: str) -> bool:
    """Only plain JSON Lines can grow by a line: the rule `append`."""
    return form_of(name) != "yaml" and not is_gzip(name)


def is_record_name(name: str) -> bool:
    """Whether the name says that the file is a record, and not just any JSON Lines or YAML."""
    return bool(ending_of(name)["turnrec"])
