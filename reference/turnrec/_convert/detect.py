"""Says what an original is, by its content and never by its name."""

import json
import re
from itertools import islice

from turnrec._core.errors import Error
from turnrec._formats import table, unread
from turnrec._formats.row import Format
from turnrec._import import Original
from turnrec._import.scan import PREFACE, Damage

# A log may open with many rows of bookkeeping, and a data set with many plain conversations.
_MOST_ROWS = 5000
# How a record starts, even if it is torn, pretty-printed or in an array.
_HEADER = re.compile(r'[\s\0\[]*\{\s*"type"\s*:\s*"header"|[\s\0\[]*\{[^{}]{0,300}"turnrec"\s*:')
_YAML_ENTRY = re.compile(
    r"""(?m)^["']?(turnrec["']?\s*:\s*["']?\d|type["']?\s*:\s*["']?(header|turn)["']?\s*$)"""
    r"""|^(--- *)?\{ *type: *(header|turn)\b"""
)
_JSON = r'(\{\s*["}]|\[\s*[\[\]{])'
_HELP = "`turnrec import --help` lists the formats"


class NoConversation(Error):
    """The file is not a conversation in any format that we know. In a folder, that is no fault."""


class NotRead(Error):
    """The file is in a format that we know, and do not read."""

    def __init__(self, what: str) -> None:
        super().__init__(f"this is {what}, a format that turnrec does not read yet")


def is_record(head: str) -> bool:
    """Whether a text starts as a record does, whole or damaged. A transcript may quote one."""
    above = re.split(r"(?m)^\s{0,8}(?:```|~~~)", head, maxsplit=1)[0]
    lines = above.split("\n", 50)[:50]
    return bool(_HEADER.match(head) or _YAML_ENTRY.search(above) or any(map(_is_entry, lines)))


def _is_entry(line: str) -> bool:
    try:
        entry = json.loads(line)
        kind = entry["type"]
    except (ValueError, TypeError, LookupError, RecursionError):
        return False
    needs = ("turnrec",) if kind == "header" else ("id", "parent", "author", "origin")
    return all(name in entry for name in needs)


def detect(original: Original) -> Format:
    """The original's format. Raises Error if it is none that is read."""
    head = original.head()
    if not head.strip("\0 \t\r\n"):
        raise NoConversation("the file is empty")
    if is_record(head):
        raise NoConversation("this is a turnrec record already; `turnrec validate` checks it")
    if original.media_type == "application/x-tar":  # Its files would pass for one damaged log.
        raise NoConversation("this is a tar archive; unpack it and import the folder")
    as_json = re.match(PREFACE.pattern + _JSON, head) is not None
    if not re.match(r"[\s\0]*" + _JSON, head) and (row := _text_format(original)):
        return row
    if not as_json and len(re.findall("[\1-\x08\x0e-\x1a\ufffd]", head[:4096])) > 40:
        raise NoConversation(f"this is a binary file; {_HELP}")
    if as_json or re.search(r'(?m)^\{ ?".*\}\s*$', head):
        return _json_format(original, as_json)
    raise NoConversation(f"this is text without speaker labels such as `User:`; {_HELP}")


def _text_format(original: Original) -> Format | None:
    head = original.head(1 << 20)
    found = next((row for row in table.FORMATS.values() if row.shows_text(head)), None)
    if what := unread.of_text(head, like_transcript=found is not None):
        raise NotRead(what)
    return found


def _json_format(original: Original, as_json: bool) -> Format:
    rows = table.FORMATS.values()
    likely: Format | None = None
    for _, value in islice(original.documents(quietly=True), _MOST_ROWS):
        if what := unread.of_json(value):
            if likely and likely.api:
                break  # That one conversation is refused, and the others are read.
            raise NotRead(what)
        for row in rows:
            if row.shows(value):
                return row
        likely = likely or next((row for row in rows if row.suggests(value)), None)
        if likely and original.position > 1 << 24:
            break
    if likely:
        return likely
    for found, _ in islice(original.values(quietly=True), 1):
        if isinstance(found, Damage) and as_json:
            raise Error(f"line {found.line}: {found.cause}")
    raise NoConversation(f"this is JSON, but no conversation was found in it; {_HELP}")
