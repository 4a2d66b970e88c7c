"""Keeps a list of messages from being read as that of an API which it only resembles.

An API's importer keeps a block or member that it does not know, since providers add new ones. So it
would take a neighbouring format's text and calls for such additions, and lose their meaning.
"""

import re
from collections.abc import Collection

from turnrec._convert.detect import NotRead
from turnrec._core.errors import Error
from turnrec._core.text import quote
from turnrec._core.types import Entry, Json, Part
from turnrec._formats import table, unread
from turnrec._formats.row import Format
from turnrec._history.vendor import data_of, type_of
from turnrec._traits.shapes import all_messages, has, word

# The members in which other formats have a message's words, and its calls or results.
_WORDS = ("text", "message", "value", "blocks", "contents", "items")
_CALLS = re.compile(r"tool_?(Calls?|call|[uU]ses?|[rR]es(ult|ponse)s?)|functionCalls?")
# Every API has blocks for these, so a block that its importer does not know is another format's.
_KINDS = re.compile(
    r"(?i)(input_|output_)?text|think(ing)?|reasoning"
    r"|(tool|function)[-_]?(call|use|request|result|response|return|call_response)"
)
_UNTYPED = ("content", "tool_call", "tool_call_result", "tool_use", "tool_result")


def format_of(document: object, usual: Format) -> Format:
    """The API of one conversation, in a file that was detected as `usual`. It may hold several."""
    if what := unread.of_json(document):
        raise NotRead(what)
    apis = (row for row in table.FORMATS.values() if row.api and row.shows(document))
    row = usual if usual.shows(document) else next(apis, usual)
    for message in all_messages(document):
        if "role" in message and (name := _stray_member(message)):
            raise _doubt(row, f"a message has the member {quote(name)}")
    return row


def _stray_member(message: Json) -> str | None:
    filled = [name for name, member in message.items() if member]
    silent = "content" not in filled and "parts" not in filled
    return next((n for n in filled if _CALLS.fullmatch(n) or (silent and n in _WORDS)), None)


def check(entries: Collection[Entry], row: Format) -> None:
    """Raises Error if what the importer made shows that the conversation is not in its format."""
    turns = [entry for entry in entries if entry.get("role") in ("user", "assistant", "tool")]
    parts = [part for turn in turns for part in turn["parts"]]
    unknown = [part for turn in turns for part in _unknown_blocks(turn, row)]
    for part in unknown:
        if _KINDS.fullmatch(kind := type_of(part)):
            raise _doubt(row, f"a block has the type {quote(kind)}")
        if not kind and (name := next((n for n in _UNTYPED if n in data_of(part)), None)):
            raise _doubt(row, f"a block has the member {quote(name)}")
    for turn in turns:
        if turn["role"] == "user" and all(part["type"] == "other" for part in turn["parts"]):
            for part in turn["parts"]:
                if word(data := data_of(part), "text") or has(data, "role", "content"):
                    raise _doubt(row, f"a message's text has the type {quote(type_of(part))}")
    # After a gap, the words are on the provider's server.
    whole = not any(entry["type"] == "compaction" for entry in entries)
    if whole and len(unknown) == len(parts) > 0 and len(turns) > 1:
        raise _doubt(row, "none of its blocks is of a known type")


def _unknown_blocks(turn: Entry, row: Format) -> list[Part]:
    """The turn's `other` parts, less those of a model that gave way to another in mid-reply."""
    unknown = [part for part in turn["parts"] if part["type"] == "other"]
    restarts = (at for at, part in enumerate(unknown) if row.terms.meaning(part) == "restart")
    return unknown[max(restarts, default=0) :]


def _doubt(row: Format, reason: str) -> Error:
    return Error(
        f"this resembles {row.what}, but {reason}, so it is in some other format;"
        f" to read it all the same, give --format {row.name}"
    )
