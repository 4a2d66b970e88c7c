"""The block of YAML that may stand at the top of a transcript."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from turnrec._core.types import Json

# The parser is slow, and most of all on deep nesting.
MOST_LINES, _MOST_CHARACTERS, _DEEPEST = 1000, 100_000, 20
# Exporters write titles without quoting them, so a short block need not be valid YAML.
_MOST_LINES_UNREAD = 60
# A transcript may open with a rule, and have its first label on the next line.
_FIRST_KEY = re.compile(r"(?!(?:(?i:user|human|system)|You|Me|Assistant|AI):)[\w-]+:")


class FrontMatter(NamedTuple):
    members: Json  # The names are in lower case, and every scalar is a string.
    end: int  # The number of lines that it takes.
    text: str | None = None  # The block as it was written, if the members do not hold all of it.

    def string(self, name: str) -> str:
        value = self.members.get(name)
        return value.strip() if isinstance(value, str) else ""


def front_matter(lines: Sequence[str]) -> FrontMatter:
    if len(lines) < 3 or lines[0].strip() != "---" or not _FIRST_KEY.match(lines[1]):
        return FrontMatter({}, 0)
    ends = (at for at, line in enumerate(lines[:MOST_LINES]) if line.rstrip() in ("---", "..."))
    end = next(filter(None, ends), 0)
    text = "\n".join(lines[1:end])
    members = _members(text) if 0 < len(text) <= _MOST_CHARACTERS else {}
    if not members and not 0 < end < _MOST_LINES_UNREAD:
        return FrontMatter({}, 0)
    # To YAML, the end of `title: Issue #12` is a comment.
    whole = members and text.count("#") <= json.dumps(members).count("#")
    return FrontMatter(members, end + 1, None if whole else text)


def _members(text: str) -> Json:
    """Nothing, unless the text is a mapping that JSON can hold as it is."""
    from ruamel.yaml import YAML, events
    from ruamel.yaml.error import YAMLError

    depth = 0
    try:
        for event in YAML(typ="base", pure=True).parse(text):
            depth += isinstance(event, events.CollectionStartEvent)
            depth -= isinstance(event, events.CollectionEndEvent)
            # Loading would drop a tag, and a few aliases can stand for billions of values.
            if getattr(event, "tag", None) or getattr(event, "anchor", None) or depth > _DEEPEST:
                return {}
        found = json.loads(json.dumps(YAML(typ="base", pure=True).load(text)))
    except (YAMLError, ValueError, TypeError, OverflowError):
        return {}
    if not isinstance(found, dict):
        return {}
    members = {name.lower(): value for name, value in found.items()}
    return members if len(members) == len(found) else {}
