"""Says what an original is, by its content and never by its name."""

import json
import re
from collections.abc import Callable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from turnrec._core.errors import Error
from turnrec._formats import signs

if TYPE_CHECKING:
    from turnrec._import import Original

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


def detect(original: "Original", tests: Mapping[str, Callable[[Any], object]]) -> str:
    head = original.head()
    if not head.strip("\0 \t\r\n"):
        raise NoConversation("the file is empty")
    if is_record(head):
        raise NoConversation("this is a turnrec record already; `turnrec validate` checks it")
    if original.media_type == "application/zstd":
        raise NoConversation("this is packed with Zstandard; unpack it first: zstd -d FILE")
    from turnrec._import.scan import PREFACE

    as_json = re.match(PREFACE.pattern + _JSON, head) is not None
    if not re.match(r"[\s\0]*" + _JSON, head) and _is_markdown(original):
        return "markdown"
    if not as_json and len(re.findall("[\1-\x08\x0e-\x1a\ufffd]", head[:4096])) > 40:
        raise NoConversation(f"this is a binary file; {_HELP}")
    if as_json or re.search(r'(?m)^\{ ?".*\}\s*$', head):
        return _json_format(original, tests, as_json)
    raise NoConversation(f"this is text without speaker labels such as `User:`; {_HELP}")


def _is_markdown(original: "Original") -> bool:
    from turnrec._formats.markdown.dialects import recognise

    return recognise(original)


def _json_format(
    original: "Original", tests: Mapping[str, Callable[[Any], object]], as_json: bool
) -> str:
    from turnrec._import.scan import Damage, scan

    plain = False
    for _, value in islice(original.documents(quietly=True), _MOST_ROWS):
        for what, shows in signs.UNREAD.items():
            if shows(value):
                raise NotRead(what)
        for name, shows in tests.items():
            if shows(value):
                return name
        plain = plain or signs.messages(value)
        if plain and original.position > 1 << 24:
            break
    if plain:
        return "openai-chat"
    for found, _ in islice(scan(original.pieces(quietly=True)), 1):
        if isinstance(found, Damage) and as_json:
            raise Error(f"line {found.line}: {found.cause}")
    raise NoConversation(f"this is JSON, but no conversation was found in it; {_HELP}")
