"""Ranks texts against a query, for `search` and for a handoff. The ranking is SQLite's (FTS5).

The index is built in memory for one query, so nothing of it outlives a redaction.
"""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import pairwise
from unicodedata import normalize

import orjson

from turnrec._core.types import Entry, Part
from turnrec._history.parts import parts_of, user_parts

# Chinese, Japanese, Korean and Thai. SQLite would take a whole phrase of these for one word, so
# each character is indexed as a word, and a query looks for each pair of neighbours.
_UNSPACED = "\u0e01-\u0e30\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")  # One of these can be a word by itself.
# A term that holds such marks, as a path or a date does, is looked for whole and in its parts.
_PUNCTUATION = re.compile(r"[!-/:-@\\^`|~\u2010-\u2027\u3001\u3002]+")
_TERM = re.compile(rf"""([{_UNSPACED}]+)|[^{_UNSPACED}\x00-\x20\ud800-\udfff"'=,;()\[\]{{}}]+""")
# A long request, such as a pasted log, is ranked by this many terms from its start and its end.
_MOST_TERMS = 100
# The score of the user's text counts this many times. Replies are longer, and repeat its words.
_USER_WEIGHT = 3


def ranked(query: str, texts: Iterable[tuple[str, bool]]) -> list[int]:
    """The indexes of the texts that hold any word of the query, in any form, best match first.

    Each text comes with whether the user wrote it. Of equal matches, the later one is first.
    """
    terms = list(dict.fromkeys(_terms(query)))
    if not terms:
        return []
    if len(terms) > _MOST_TERMS:
        terms = terms[: _MOST_TERMS // 2] + terms[-_MOST_TERMS // 2 :]
    # A row's id is twice its index, and one more if the user wrote it.
    rows = ((2 * index + by_user, _spaced(text)) for index, (text, by_user) in enumerate(texts))
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("PRAGMA temp_store = MEMORY")
        database.execute(
            "CREATE VIRTUAL TABLE texts"
            " USING fts5(text, content = '', tokenize = 'porter unicode61')"
        )
        database.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", rows)
        found = database.execute(
            "SELECT rowid FROM texts WHERE texts MATCH ?"
            " ORDER BY bm25(texts) * CASE rowid % 2 WHEN 1 THEN ? ELSE 1 END, rowid DESC",
            # No term holds a quotation mark, so between two of them it is never query syntax.
            (" OR ".join(f'"{term}"' for term in terms), _USER_WEIGHT),
        )
        return [row // 2 for (row,) in found]


def ranked_items(query: str, items: Iterable[Entry], reasoning: bool = False) -> list[int]:
    """The same for turns and summaries. Their reasoning counts only with `reasoning`."""
    return ranked(query, ((item_text(item, reasoning), _is_users(item)) for item in items))


def _is_users(item: Entry) -> bool:
    return item.get("role") == "user" and bool(user_parts(item))


def _terms(query: str) -> Iterator[str]:
    for match in _TERM.finditer(normalize("NFKC", query).lower()):
        if match[1]:
            yield from map(" ".join, pairwise(match[1]))
            yield from match[1] if len(match[1]) == 1 else _IDEOGRAPH.findall(match[1])
        else:
            yield match[0]
            yield from (word for word in _PUNCTUATION.split(match[0]) if len(word) > 1)


def _spaced(text: str) -> str:
    if text.isascii():
        return text
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", normalize("NFKC", text))


def item_text(item: Entry, reasoning: bool) -> str:
    """All that can be searched in a turn or summary."""
    return "".join([_part_text(part, reasoning) for part in parts_of(item)])


def _part_text(part: Part, reasoning: bool) -> str:
    """A part's text, with its tool's or file's name, and with line breaks around it.

    A text part gets no line breaks, since citations split a reply anywhere.
    """
    if "redacted" in part:
        return ""
    match part["type"]:
        case "text":
            return part["text"]
        case "reasoning" if reasoning:
            return f"\n{part.get('text', '')}\n"
        case "tool_call":
            return f"\n{part['name']} {_unescaped(part['arguments'])}\n"
        case "tool_result":
            text = ""
            for item in part["content"]:
                if item["type"] in ("text", "file"):
                    text += _part_text(item, False) + "\n"
            return text
        case "file":
            return f"\n{part.get('name', '')}\n"
    return ""


def _unescaped(arguments: str) -> str:
    """A call's arguments as they are, or just their values if JSON escapes would hide a match."""
    if "\\" not in arguments:
        return arguments
    try:
        return " ".join(_scalars(orjson.loads(arguments)))
    except (ValueError, RecursionError):
        return arguments


def _scalars(value: object) -> Iterator[str]:
    """Each string, number, boolean and null in a JSON value, as text."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _scalars(each)
    else:
        yield str(value)
