"""Finds conversations by what the user and the models said in them. No index is kept.

All logs are skimmed and ranked. The best are then imported, and count only if their records match
too. So nothing is found by text that was redacted, or that an agent added to the user's.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from turnrec._core.errors import Error
from turnrec._core.record import Record
from turnrec._history.parts import author_of, has_parts, user_parts
from turnrec._history.ranking import ranked
from turnrec._sessions.conversations import Conversation, Session
from turnrec._sessions.find import Finder, Row


class Said(NamedTuple):
    text: str
    by_user: bool


def search(
    finder: Finder, conversations: Iterable[Conversation], query: str
) -> Iterator[tuple[Row, str]]:
    """The conversations that match, best first, each with the message that matches best."""
    texts, owners = list[Said](), list[tuple[Conversation, Session]]()
    seen: set[str] = set()  # Agents put the same instructions into many sessions.
    for conversation in conversations:
        if not conversation.newest.opening and not any(finder.rows([conversation])):
            continue  # It is empty, or `rows` has warned that it cannot be read.
        for session in conversation.sessions:
            texts += _skimmed(session, seen)
            owners += [(conversation, session)] * 2
    done: set[Conversation | Session] = set()
    # Of equal matches the later one is first, and that is to be the newer conversation.
    for index in _best_first(query, texts[::-1]):
        conversation, session = owners[-1 - index]
        if conversation in done or session in done:
            continue
        done.add(session)
        try:
            said = list(_said(finder.reader.record(session)))
        except (Error, OSError) as error:
            finder.warn(f"a session of {session.agent} is passed over: {error}")
            continue
        if best := _best_first(query, said):
            done.add(conversation)
            yield from ((row, said[best[0]].text) for row in finder.rows([conversation]))


def _skimmed(session: Session, seen: set[str]) -> list[Said]:
    """All that is in the user's role, and all that the models said."""
    asked, replied = list[str](), list[str]()
    for kind, text, _ in session.messages():
        if kind != "other" or text not in seen:
            (replied if kind == "model" else asked).append(text)
        if kind == "other":
            seen.add(text)
    return [Said("\n".join(asked), True), Said("\n".join(replied), False)]


def _said(record: Record) -> Iterator[Said]:
    for entry in filter(has_parts, record):
        if "thread" not in entry:
            by_model = [p for p in entry["parts"] if author_of(p, entry)["kind"] == "model"]
            for parts, by_user in ((user_parts(entry), True), (by_model, False)):
                if text := "".join(p.get("text", "") for p in parts if p["type"] == "text"):
                    yield Said(text, by_user)


def _best_first(query: str, texts: list[Said]) -> list[int]:
    """The indexes of the texts that match. Those that hold the query as it stands come first."""
    phrase = query.strip().lower()
    return sorted(ranked(query, texts), key=lambda index: phrase not in texts[index].text.lower())
