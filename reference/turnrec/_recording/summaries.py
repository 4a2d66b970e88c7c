"""Recognises an application's own summary in a request, so that it is recorded with its sources.

A message is one if it takes the place of earlier messages, and holds the text of a recorded reply
or a text that the application has declared to be a summary.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from html import unescape
from itertools import islice

from turnrec._core.graph import Link
from turnrec._core.types import Entry, Part
from turnrec._edit import escapes
from turnrec._files.compose import new_id, now
from turnrec._handoff.summariser import Summary
from turnrec._history.parts import SYSTEM, UNKNOWN, parts_of, seat, text, with_author
from turnrec._matching import RecordIndex
from turnrec._matching.align import equal_pairs
from turnrec._matching.content import SENT_AS, message_key, text_of

_FIRST_MESSAGES = 5  # A summary stands among these, with any system prompt and opening request.
_LAST_REPLIES = 8  # It is one of these, and so is the reply that ends the summarised history.
_SHORTEST = 8  # In characters. A shorter reply stands in other messages by chance.


def summary_in(
    index: RecordIndex, request: Sequence[Entry], declared: Summary | None
) -> Entry | None:
    """The compaction to append before the request is matched, if the request has a new summary."""
    for position, message in enumerate(request[:_FIRST_MESSAGES]):
        if [part["type"] for part in parts_of(message)] != ["text"]:
            continue
        stored = index.with_key(message_key(message))
        is_new = not stored
        # A summary that is sent as the assistant's equals the reply that it came in.
        if not (is_new or all(link.generated for link in stored)):
            continue
        sent, replies = message["parts"][0]["text"], list(islice(_replies(index), _LAST_REPLIES))
        if declared and is_new and declared.text in sent:
            summary, reply = declared, None
        elif found := next(_replies_in(index, replies, sent), None):
            summary, reply = found
        else:
            continue
        if position == len(request) - 1 and _is_summary(index, summary.text):
            continue
        ends = (_last_change_after(index, link) for link in replies if link is not reply)
        if entry := _compaction(index, request, position, summary, reply, ends):
            return entry
    return None


def _replies(index: RecordIndex) -> Iterator[Link]:
    """The replies that were generated in this record, newest first."""
    return (link for link in reversed(index.links.values()) if link.generated and not link.thread)


def _replies_in(
    index: RecordIndex, replies: list[Link], sent: str
) -> Iterator[tuple[Summary, Link]]:
    """Each reply whose whole text stands in a message."""
    for link in replies:
        reply = index.record[link.id]
        content = text_of(part for part in reply["parts"] if part["type"] == "text").strip()
        if len(content) >= _SHORTEST and content in sent:
            yield Summary(content, reply["author"]), link


def _is_summary(index: RecordIndex, content: str) -> bool:
    """Whether the text is a recorded summary, which the next summariser's prompt may hold."""
    summaries = (index.record[id] for id, link in index.links.items() if link.kind == "summary")
    return any(part.get("text") == content for each in summaries for part in each["parts"])


def _compaction(
    index: RecordIndex,
    request: Sequence[Entry],
    position: int,
    summary: Summary,
    reply: Link | None,
    ends: Iterable[Link],
) -> Entry | None:
    """The compaction for the message at `position`, if it shortens the history at one of `ends`.

    `reply` is the reply that the summary came in, and None if it was declared.
    """
    message, keys = request[position], list(map(message_key, request))
    read = index.context(reply.parent) if reply else []
    prompt = _plain("".join(text_of(parts_of(index.record[id])) for id in read))
    for end in ends:
        context = index.context(end)
        if reply and reply.id in context:
            return None  # It is an ordinary reply of this conversation.
        pairs = dict(equal_pairs(list(map(index.key, context)), keys))
        messages = [n for n, id in enumerate(context) if index.links[id].seat not in SYSTEM]
        kept_from = next((n for n in messages if pairs.get(n, 0) > position), len(context))
        replaced = [context[n] for n in messages if n < kept_from and n not in pairs]
        was_read = [_is_in(prompt, index.record[id]) for id in replaced]
        roles = {
            index.links[id].seat for id, is_read in zip(replaced, was_read, strict=True) if is_read
        }
        # If no message is kept, only the summariser's request ties the reply to this history.
        if kept_from == len(context) and reply:
            if not roles >= {"user", "assistant"} or index.with_key(keys[position]):
                continue
            if _passes_on(index, request, position, summary.text, replaced, read):
                return None
        # A reply from before the history's end is a summary only if it was made beside the history.
        if reply and reply.line < end.line and not (roles and _is_apart(index, read, context)):
            return None
        if len(replaced) < 2:
            return None
        # A summariser may be given only the end of a long history. The start was then dropped.
        sources = replaced[was_read.index(True) :] if any(was_read) else replaced
        id, gone = new_id(index.graph, "compaction"), set(replaced)
        before = [each for each in context[:kept_from] if each not in gone]
        entry: Entry = {"type": "compaction", "id": id, "parent": end.id, "time": now()}
        entry |= {"method": "summary", "context": [*before, id, *context[kept_from:]]}
        entry |= {"sources": sources, "inferred": True, "meta": {SENT_AS: seat(message)}}
        entry["author"] = summary.author or UNKNOWN
        return {**entry, "parts": _parts(message["parts"][0]["text"], summary.text)}
    return None


def _is_apart(index: RecordIndex, one: list[str], other: list[str]) -> bool:
    """Whether two contexts share no message, in any version, but for system turns."""
    messages = {index.first(id) for id in one if index.links[id].seat not in SYSTEM}
    return messages.isdisjoint(map(index.first, other))


def _passes_on(
    index: RecordIndex,
    request: Sequence[Entry],
    position: int,
    reply: str,
    history: list[str],
    read: list[str],
) -> bool:
    """Whether a message only repeats a reply: in a transcript, as a request, or as itself.

    `read` is the context that the reply was written in.
    """
    around = _plain(request[position]["parts"][0]["text"].replace(reply, ""))
    if any(_is_in(around, index.record[id], _SHORTEST) for id in history):
        return True
    is_request_or_reply = position == len(request) - 1 or seat(request[position]) == "assistant"
    return is_request_or_reply and not set(history).isdisjoint(read)


def _parts(sent: str, summary: str) -> list[Part]:
    """A message as a summary's parts. Nothing says who wrote the text around the summary."""
    before, _, after = sent.partition(summary)
    parts = [with_author(UNKNOWN, text(before)), text(summary), with_author(UNKNOWN, text(after))]
    return [part for part in parts if part["text"]]


def _last_change_after(index: RecordIndex, reply: Link) -> Link:
    """The reply, or the last of the edits and compactions that directly follow it."""
    nodes = (index.links[id] for id in index.with_context_changes(reply.id) if id)
    return max(nodes, key=lambda link: link.line)


def _is_in(plain: str, item: Entry, shortest: int = 1) -> bool:
    """Whether a text that was made plain holds the start of an item's text."""
    start = _plain(text_of(part for part in parts_of(item) if part["type"] != "reasoning"))[:80]
    return len(start) >= shortest and start in plain


def _plain(content: str) -> str:
    """Only the letters and digits, since a prompt may quote a message with any escapes."""
    return re.sub(r"\W+", "", unescape(escapes.plain(content)))
