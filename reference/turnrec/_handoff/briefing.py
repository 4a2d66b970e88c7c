"""The note that tells a model whose words it reads, and what is not there."""

import os
import shlex
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import get_args

from turnrec._core.text import counted
from turnrec._core.types import Author, Entry, Recipient
from turnrec._files.streams import PathLike
from turnrec._handoff.cuts import length
from turnrec._handoff.offer import Offer
from turnrec._handoff.piece import Piece, new_piece
from turnrec._handoff.work import Line, Topic
from turnrec._history.marks import copied
from turnrec._history.parts import HARNESS, SYSTEM, seat, text
from turnrec._render import wording


def is_by(author: Author, recipient: Recipient) -> bool:
    name = (author.get("provider"), author.get("model"))
    return name == (recipient.get("provider"), recipient.get("model"))


@dataclass(frozen=True)
class Style:
    """What a briefing holds."""

    lists: bool = True
    # False for a model that goes on with its own conversation.
    takeover: bool = True
    # Where the record is stored, if the recipient is told how to look things up in it.
    stored_at: PathLike | None = None


def program() -> list[str]:
    """What starts turnrec from an agent's shell. With -P, no module is taken from its folder."""
    script = Path(sys.executable).with_name("turnrec")
    return [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "turnrec"]


def recall_commands(path: PathLike) -> str:
    """Both paths are given in full, as an agent's shell has its own PATH and folder."""
    search, show = (
        shlex.join([*program(), verb, os.path.abspath(path)]) for verb in ("search", "show")
    )
    how = "to find something that is not here, or to read a turn whole by its id, run:"
    return f"{wording.note(how)}\n{search} 'WORDS'\n{show} ID"


class Briefer:
    def __init__(self, offer: Offer, style: Style) -> None:
        self._offer, self._style = offer, style

    def briefing(self, kept: Mapping[int, Piece], lines: Collection[Line], summary: bool) -> Piece:
        """`kept` has the pieces by place. `summary` says that a new one is among the items."""
        offer = self._offer
        said = [wording.TAKING_OVER] * self._style.takeover
        said.append(wording.NOT_THE_USERS)
        if self._style.takeover:
            said += self._authors([piece.entry for piece in kept.values()])
        if offer.quoted:
            said.append("Quoted turns are a report of it. The user's requests in them still hold.")
        firsts = {piece.first for piece in kept.values()}
        omitted = len(self._turns) - sum(first in self._turns for first in firsts)
        if omitted:
            said.append(self._omitted(omitted, firsts))
            said += ["The summary tells of them."] * summary
            said += self._requests(kept)
        lists = list(self._lists(kept, lines)) if omitted else []
        if lists:
            said.append("The lists are data from earlier tool calls, latest first, by turn.")
        entry: Entry = {"type": "turn", "role": "user", "author": HARNESS, "origin": "supplied"}
        note = wording.note(" ".join(said))
        if self._style.stored_at is not None:
            note += f"\n{recall_commands(self._style.stored_at)}"
        entry["parts"] = [text(note), *(text(words) for words, _ in lists)]
        if lists:
            entry["meta"] = copied([[], *(sources for _, sources in lists)])
        return new_piece(entry, "briefing")

    def _authors(self, items: Sequence[Entry]) -> Iterator[str]:
        authors = [item["author"] for item in items if seat(item) == "assistant"]
        recipient = self._offer.target.recipient
        named = "model" in recipient  # If not, any of the authors may be the reader.
        others = [author for author in authors if not (named and is_by(author, recipient))]
        counts = Counter(map(wording.author_name, others)).most_common()
        listed = [name for name, _ in counts[:6]] + ["others"] * (len(counts) > 6)
        names = " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))
        if others and len(others) < len(authors):
            yield f"The assistant's turns were written partly by your model, and partly by {names}."
        elif others:
            certain = named and all("model" in author and "provider" in author for author in others)
            yield f"The assistant's turns were written by {names}{', not by you' * certain}."
        elif authors:
            yield "The assistant's turns were written by your model."

    @cached_property
    def _turns(self) -> dict[str | None, int]:
        """The length of each turn that the context could hold, by its first id."""
        versions = self._offer.versions
        turns = versions.untrimmed()
        return {
            first: sum(map(length, turn["parts"]))
            for first, turn in zip(versions.firsts(turns), turns, strict=True)
            if turn["role"] not in SYSTEM and not self._offer.is_agents_own(turn)
        }

    @cached_property
    def _length(self) -> int:
        return sum(self._turns.values())

    @cached_property
    def _asked(self) -> set[int]:
        return set(self._offer.requests)

    def _omitted(self, number: int, kept: Collection[str | None]) -> str:
        oldest = next(id for id in self._turns if id not in kept)
        newest = next(id for id in reversed(self._turns) if id not in kept)
        where = oldest if oldest == newest else f"between {oldest} and {newest}"
        size = self._length - sum(self._turns.get(first, 0) for first in kept)
        facts = f"{where}, {counted(size, 'character')}" if size else where
        return f"{wording.LEFT_OUT} {counted(number, 'turn')} ({facts})."

    def _requests(self, kept: Collection[int]) -> Iterator[str]:
        offer = self._offer
        requests = offer.requests
        shown = sum(place in self._asked for place in kept)
        if shown < len(requests):
            yield f"Of {counted(len(requests), 'message')} from the user, {shown:,} are here."
        places = reversed(range(len(offer.items)))
        last = next((place for place in places if offer.seats[place] == "assistant"), -1)
        waiting = len(requests) - bisect_right(requests, last)
        if shown > max(waiting, 1):
            which = "the last" if waiting <= 1 else f"the last {waiting:,}"
            yield (
                f"The user's messages before {which} were answered at the time, also where no"
                " reply is shown. They are not open requests, but their rules still hold."
            )

    def _lists(
        self, kept: Mapping[int, Piece], lines: Collection[Line]
    ) -> Iterator[tuple[str, list[str]]]:
        """Each list, with the ids of the turns that it copies from."""
        groups, items = self._offer.groups, self._offer.items
        hidden = {line for line in lines if all(p in kept for p in groups[line.places[0]])}
        if len(hidden) == len(lines):
            return
        for topic in get_args(Topic):
            # What has been changed is the state of the work, so that list is given whole.
            listed = [
                line
                for line in lines
                if line.topic == topic and (topic == "files changed" or line not in hidden)
            ]
            if listed:
                sources = dict.fromkeys(items[p]["id"] for line in listed for p in line.places)
                words = "\n".join(line.text for line in listed)
                yield "\n" + wording.quotation(words, kind=topic), list(sources)
