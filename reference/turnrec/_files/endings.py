"""What the ending of a file's name says about the record in it."""

import re
from typing import Literal

StoredForm = Literal["jsonl", "yaml"]

# The ending of the records that turnrec names itself.
USUAL = ".turnrec.jsonl"

_ENDING = re.compile(r"(?i)(?:(?P<ours>\.turnrec)?\.(?P<form>jsonl|yaml|yml))?(?P<packed>\.gz)?\Z")


def _ending(name: str) -> re.Match[str]:
    ending = _ENDING.search(name)
    assert ending  # Every piece of the pattern is optional.
    return ending


def form_of(name: str | None) -> StoredForm | None:
    """The stored form that a name asks for, if it asks for one."""
    form = _ending(name or "")["form"]
    return None if not form else "jsonl" if form.lower() == "jsonl" else "yaml"


def is_packed(name: str) -> bool:
    return bool(_ending(name)["packed"])


def is_appendable(name: str) -> bool:
    """Only plain JSON Lines can grow by a line: the rule `append`."""
    return form_of(name) != "yaml" and not is_packed(name)


def names_a_record(name: str) -> bool:
    """Whether the name says that the file is a record, and not just any JSON Lines or YAML."""
    return bool(_ending(name)["ours"])


def marked(name: str, mark: str) -> str:
    """The name with a mark before its ending: a.turnrec.jsonl becomes a.MARK.turnrec.jsonl."""
    ending = _ending(name)
    return f"{name[: ending.start()]}.{mark}{ending[0]}"
