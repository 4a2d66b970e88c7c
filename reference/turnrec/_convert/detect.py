"""Detects an input file's format, by its content and never by its name."""

import json
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

from turnrec._convert import plugins
from turnrec._core.errors import Error, InvalidRecord
from turnrec._core.text import quote
from turnrec._core.types import Entry, Json, Part
from turnrec._formats import table, unread
from turnrec._formats.row import Format
from turnrec._history.vendor import data_of, type_of
from turnrec._import import Original
from turnrec._import.scan import PREFACE, Damage
from turnrec._import.sources import originals
from turnrec._traits.shapes import all_messages, has, string_at

# A log may open with many rows of bookkeeping, and a data set with many plain conversations.
_MOST_ROWS = 5000
# How a record starts, even if it is cut short, pretty-printed or in an array.
_HEADER = re.compile(r'[\s\0\[]*\{\s*"type"\s*:\s*"header"|[\s\0\[]*\{[^{}]{0,300}"turnrec"\s*:')
_YAML_ENTRY = re.compile(
    r"""(?m)^["']?(turnrec["']?\s*:\s*["']?\d|type["']?\s*:\s*["']?(header|turn)["']?\s*$)"""
    r"""|^(--- *)?\{ *type: *(header|turn)\b"""
)
_JSON_START = r'(\{\s*["}]|\[\s*[\[\]{])'
_HELP = "`turnrec import --help` lists the formats"
# The members in which formats other than the APIs' have a message's text, and its calls or results.
_TEXT_MEMBERS = ("text", "message", "value", "blocks", "contents", "items")
_CALL_MEMBERS = re.compile(r"tool_?(Calls?|call|[uU]ses?|[rR]es(ult|ponse)s?)|functionCalls?")
# Every API has blocks for these, so a block that its importer does not know is another format's.
_BASIC_TYPES = re.compile(
    r"(?i)(input_|output_)?text|think(ing)?|reasoning"
    r"|(tool|function)[-_]?(call|use|request|result|response|return|call_response)"
)
_UNTYPED_BLOCK_MEMBERS = ("content", "tool_call", "tool_call_result", "tool_use", "tool_result")


class NoConversation(Error):
    """The file is not a conversation in any known format. In a folder, such a file is skipped."""

    plugin_errors: Sequence[str] = ()  # Of the plug-ins that might have known the file.


class UnsupportedFormat(Error):
    """The file is in a format that turnrec recognises, and has no importer for."""

    def __init__(self, what: str) -> None:
        super().__init__(f"this is {what}, a format that turnrec does not read yet")


def _is_record(head: str) -> bool:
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
    """The file's format: a built-in one, or else a plug-in. Raises Error if there is neither."""
    _refuse_record_or_empty(original)
    try:
        return _built_in_format(original)
    except Error as error:
        found, failures = plugins.recognising(original)
        if len(found) == 1:
            return found[0]
        if found:
            names = " and ".join(each.name for each in found)
            raise Error(f"the plug-ins {names} all recognise it; choose with --format") from None
        error.args = ("; ".join([str(error), *failures]),)
        if isinstance(error, NoConversation):
            error.plugin_errors = failures
        raise


def _refuse_record_or_empty(original: Original) -> None:
    head = original.head()
    if not head.strip("\0 \t\r\n"):
        raise NoConversation("the file is empty")
    if _is_record(head):
        raise NoConversation("this is a turnrec record already; `turnrec validate` checks it")


def _built_in_format(original: Original) -> Format:
    head = original.head()
    if original.media_type == "application/x-tar":  # Its files would pass for one damaged log.
        raise NoConversation("this is a tar archive; unpack it and import the folder")
    starts_as_json = re.match(PREFACE.pattern + _JSON_START, head) is not None
    if not re.match(r"[\s\0]*" + _JSON_START, head) and (format := _text_format(original)):
        return format
    if not starts_as_json and len(re.findall("[\1-\x08\x0e-\x1a\ufffd]", head[:4096])) > 40:
        raise NoConversation(f"this is a binary file; {_HELP}")
    if starts_as_json or re.search(r'(?m)^\{ ?".*\}\s*$', head):
        return _json_format(original, starts_as_json)
    raise NoConversation(f"this is text without speaker labels such as `User:`; {_HELP}")


def _text_format(original: Original) -> Format | None:
    head = original.head(1 << 20)
    found = next((format for format in table.FORMATS.values() if format.detect_text(head)), None)
    if what := unread.of_text(head, like_transcript=found is not None):
        raise UnsupportedFormat(what)
    return found


def _json_format(original: Original, starts_as_json: bool) -> Format:
    formats = table.FORMATS.values()
    likely: Format | None = None
    for _, value in islice(original.documents(quietly=True), _MOST_ROWS):
        if what := unread.of_json(value):
            if likely and likely.api:
                break  # That one conversation is refused, and the others are read.
            raise UnsupportedFormat(what)
        for format in formats:
            if format.detect(value):
                return format
        likely = likely or next((format for format in formats if format.detect_weakly(value)), None)
        if likely and original.position > 1 << 24:
            break
    if likely:
        return likely
    for found, _ in islice(original.values(quietly=True), 1):
        if isinstance(found, Damage) and starts_as_json:
            raise Error(f"line {found.line}: {found.cause}")
    raise NoConversation(f"this is JSON, but no conversation was found in it; {_HELP}")


def expect_format(original: Original, name: str) -> None:
    """Raises NoConversation unless the original is detected as the format of this name."""
    wanted = plugins.named(name)
    if isinstance(wanted, plugins.Plugin):
        _refuse_record_or_empty(original)
        if not wanted.recognises(plugins.head_of(original)):
            raise NoConversation(f"this is not in the format {name}")
        return
    try:
        _refuse_record_or_empty(original)
        found = _built_in_format(original)
    except UnsupportedFormat:
        found = None
    except NoConversation:
        raise
    except Error:
        return  # The importer reports the damage.
    if found not in (wanted, *wanted.resembles):
        raise NoConversation(f"this is not in the format {name}")


def explained(error: InvalidRecord, path: str) -> InvalidRecord:
    """The error, with advice to import the file if it is a conversation in another format."""
    if not os.path.isfile(path):
        return error
    try:
        with originals(path, table.layouts()) as (files, archived):
            if archived:
                return error
            what = detect(next(files)).what
        message = f"this is {what}, not a record; convert it: turnrec import FILE -o OUT"
    except UnsupportedFormat as known_format:
        message = str(known_format)
    except NoConversation as unknown:
        if not unknown.plugin_errors:
            return error
        message = "; ".join([error.problems[0].message, *unknown.plugin_errors])
    except (Error, OSError):
        return error
    return InvalidRecord([replace(error.problems[0], pointer="", message=message)], error.path)


def api_of(document: object, usual: Format) -> Format:
    """The API of one conversation, in a file that was detected as `usual` and may mix several.

    Raises Error if the conversation is in a format that only resembles an API's.
    """
    if what := unread.of_json(document):
        raise UnsupportedFormat(what)
    apis = (each for each in table.FORMATS.values() if each.api and each.detect(document))
    format = usual if usual.detect(document) else next(apis, usual)
    for message in all_messages(document):
        if "role" in message and (name := _stray_member(message)):
            raise _only_resembles(format, f"a message has the member {quote(name)}")
    return format


def _stray_member(message: Json) -> str | None:
    """The name of a member that holds a message's calls or text where no API has them."""
    filled = [name for name, member in message.items() if member]
    has_content = "content" in filled or "parts" in filled
    for name in filled:
        if _CALL_MEMBERS.fullmatch(name) or (name in _TEXT_MEMBERS and not has_content):
            return name
    return None


def check_blocks(entries: Collection[Entry], format: Format) -> None:
    """Raises Error if the entries show that the conversation only resembles the API's format.

    An API's importer keeps a block that it does not know, since providers add new ones. So it would
    take a similar format's text and calls for such additions, and lose their meaning.
    """
    turns = [entry for entry in entries if entry.get("role") in ("user", "assistant", "tool")]
    parts = [part for turn in turns for part in turn["parts"]]
    unknown = [part for turn in turns for part in _unknown_blocks(turn, format)]
    for part in unknown:
        if _BASIC_TYPES.fullmatch(kind := type_of(part)):
            raise _only_resembles(format, f"a block has the type {quote(kind)}")
        if not kind and (names := [n for n in _UNTYPED_BLOCK_MEMBERS if n in data_of(part)]):
            raise _only_resembles(format, f"a block has the member {quote(names[0])}")
    for turn in turns:
        if turn["role"] == "user" and all(part["type"] == "other" for part in turn["parts"]):
            for part in turn["parts"]:
                if string_at(data := data_of(part), "text") or has(data, "role", "content"):
                    kind = type_of(part)
                    raise _only_resembles(format, f"a message's text has the type {quote(kind)}")
    # After a gap, the text is on the provider's server.
    complete = not any(entry["type"] == "compaction" for entry in entries)
    if complete and len(unknown) == len(parts) > 0 and len(turns) > 1:
        raise _only_resembles(format, "none of its blocks is of a known type")


def _unknown_blocks(turn: Entry, format: Format) -> list[Part]:
    """The turn's `other` parts, except those from before another model took the reply over."""
    unknown = [part for part in turn["parts"] if part["type"] == "other"]
    restarts = (n for n, part in enumerate(unknown) if format.terms.meaning(part) == "restart")
    return unknown[max(restarts, default=0) :]


def _only_resembles(format: Format, reason: str) -> Error:
    return Error(
        f"this resembles {format.what}, but {reason}, so it is in some other format;"
        f" to read it all the same, give --format {format.name}"
    )
