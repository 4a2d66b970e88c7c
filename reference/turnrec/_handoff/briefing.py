"""The briefing: a turn that tells the recipient who wrote the conversation, and what is missing."""

import os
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
from turnrec._handoff.candidates import Candidates, PlannedItem, new_item
from turnrec._handoff.cuts import text_length
from turnrec._handoff.work import ROOT, ListLine, Topic
from turnrec._history.marks import copied
from turnrec._history.parts import HARNESS, SYSTEM, seat, text
from turnrec._render import wording
from turnrec._shell import command_line, turnrec_command

# The names of the tools with which a recorded client's model searches and reads its record.
RECALL_TOOLS = ("search_conversation", "show_conversation_turns")


def is_recipient(author: Author, recipient: Recipient) -> bool:
    """Whether the author is the recipient's own model."""
    name = (author.get("provider"), author.get("model"))
    return name == (recipient.get("provider"), recipient.get("model"))


@dataclass(frozen=True)
class BriefingOptions:
    """What a briefing is to hold."""

    # Whether it may list the files, commands and errors of the turns that are left out.
    lists: bool = True
    # False for a model that goes on with its own conversation.
    takeover: bool = True
    # Where the record is stored, if the recipient is told how to look things up in it.
    stored_at: PathLike | None = None
    # Whether the request offers the tools of `RECALL_TOOLS`.
    has_tools: bool = False


def recall_commands(path: PathLike) -> str:
    """A note with the commands that search and show the record at `path`.

    The paths are absolute, since an agent's shell has its own PATH and working folder.
    """
    record = Path(os.path.abspath(path))
    search, show = (command_line([*turnrec_command(), verb, record]) for verb in ("search", "show"))
    how = "to find something that is not here, or to read a turn whole by its id, run:"
    return f"{wording.note(how)}\n{search} 'WORDS'\n{show} ID"


class BriefingWriter:
    def __init__(self, candidates: Candidates, options: BriefingOptions) -> None:
        self._candidates, self._options = candidates, options

    def briefing(
        self, kept: Mapping[int, PlannedItem], lines: Collection[ListLine], has_summary: bool
    ) -> PlannedItem:
        """The briefing for a context. `kept` has its items, by their index among the candidates."""
        candidates = self._candidates
        sentences = [wording.TAKING_OVER] if self._options.takeover else []
        sentences.append(wording.NOT_THE_USERS)
        if self._options.takeover:
            sentences += self._author_sentences([planned.entry for planned in kept.values()])
        if candidates.quoted:
            sentences.append(
                "Quoted turns are a report of it. The user's requests in them still hold."
            )
        firsts = {planned.first_id for planned in kept.values()}
        omitted = len(self._turn_lengths) - sum(first in self._turn_lengths for first in firsts)
        if omitted:
            sentences.append(self._omission_sentence(omitted, firsts))
            if has_summary:
                sentences.append("The summary tells of them.")
            sentences += self._request_sentences(kept)
        lists = list(self._lists(kept, lines)) if omitted else []
        if lists:
            sentences.append(
                "The lists are data from some earlier tool calls, latest first, by turn."
            )
        if self._options.has_tools:
            how = "To find what is not here, call {}. To read a turn whole by its id, call {}."
            sentences.append(how.format(*RECALL_TOOLS))
        entry: Entry = {"type": "turn", "role": "user", "author": HARNESS, "origin": "supplied"}
        note = wording.note(" ".join(sentences))
        if self._options.stored_at is not None:
            note += f"\n{recall_commands(self._options.stored_at)}"
        entry["parts"] = [text(note), *(text(content) for content, _ in lists)]
        if lists:
            entry["meta"] = copied([[], *(sources for _, sources in lists)])
        return new_item(entry, "briefing")

    def _author_sentences(self, items: Sequence[Entry]) -> Iterator[str]:
        """Says which models wrote the assistant's turns among the items."""
        authors = [item["author"] for item in items if seat(item) == "assistant"]
        recipient = self._candidates.target.recipient
        named = "model" in recipient  # If not, any of the authors may be the reader.
        others = [author for author in authors if not (named and is_recipient(author, recipient))]
        counts = Counter(map(wording.author_name, others)).most_common()
        listed = [name for name, _ in counts[:6]]
        if len(counts) > 6:
            listed.append("others")
        names = " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))
        if others and len(others) < len(authors):
            yield f"The assistant's turns were written partly by your model, and partly by {names}."
        elif others:
            certain = named and all("model" in author and "provider" in author for author in others)
            not_you = ", not by you" if certain else ""
            yield f"The assistant's turns were written by {names}{not_you}."
        elif authors:
            yield "The assistant's turns were written by your model."

    @cached_property
    def _turn_lengths(self) -> dict[str | None, int]:
        """The characters of each turn that a context could hold, by its first version's id."""
        versions = self._candidates.versions
        turns = versions.untrimmed()
        return {
            first: sum(map(text_length, turn["parts"]))
            for first, turn in zip(versions.firsts(turns), turns, strict=True)
            if turn["role"] not in SYSTEM and not self._candidates.describes_earlier_agent(turn)
        }

    @cached_property
    def _total_length(self) -> int:
        return sum(self._turn_lengths.values())

    @cached_property
    def _request_indexes(self) -> set[int]:
        return set(self._candidates.requests)

    def _omission_sentence(self, number: int, kept: Collection[str | None]) -> str:
        """Says which turns are left out. `kept` has the first versions' ids of the others."""
        oldest = next(id for id in self._turn_lengths if id not in kept)
        newest = next(id for id in reversed(self._turn_lengths) if id not in kept)
        where = oldest if oldest == newest else f"between {oldest} and {newest}"
        size = self._total_length - sum(self._turn_lengths.get(first, 0) for first in kept)
        facts = f"{where}, {counted(size, 'character')}" if size else where
        return f"{wording.LEFT_OUT} {counted(number, 'turn')} ({facts})."

    def _request_sentences(self, kept: Collection[int]) -> Iterator[str]:
        """Says how many of the user's requests are kept, and that the older ones were answered."""
        candidates = self._candidates
        requests = candidates.requests
        shown = sum(index in self._request_indexes for index in kept)
        if shown < len(requests):
            yield f"Of {counted(len(requests), 'message')} from the user, {shown:,} are here."
        indexes = reversed(range(len(candidates.items)))
        last = next((index for index in indexes if candidates.roles[index] == "assistant"), -1)
        waiting = len(requests) - bisect_right(requests, last)
        if shown > max(waiting, 1):
            which = "the last" if waiting <= 1 else f"the last {waiting:,}"
            yield (
                f"The user's messages before {which} were answered at the time, also where no"
                " reply is shown. They are not open requests, but their rules still hold."
            )

    def _lists(
        self, kept: Mapping[int, PlannedItem], lines: Collection[ListLine]
    ) -> Iterator[tuple[str, list[str]]]:
        """The text of each list, with the ids of the turns that it copies from."""
        groups, items = self._candidates.groups, self._candidates.items
        # A line is redundant if the context holds its call.
        redundant = {line for line in lines if all(p in kept for p in groups[line.indexes[0]])}
        if len(redundant) == len(lines):
            return
        # Two lists are the state of the work, so they keep their redundant lines.
        state = ("files changed", "failed checks")
        shown = [line for line in lines if line.topic in state or line not in redundant]

        def quotation(kind: str, content: str, listed: list[ListLine]) -> tuple[str, list[str]]:
            sources = dict.fromkeys(items[p]["id"] for line in listed for p in line.indexes)
            return "\n" + wording.quotation(content, kind=kind), list(sources)

        if rooted := [line for line in shown if line.root]:
            yield quotation("abbreviation", f"{ROOT} is {rooted[0].root}", rooted)
        for topic in get_args(Topic):
            if listed := [line for line in shown if line.topic == topic]:
                yield quotation(topic, "\n".join(line.text for line in listed), listed)
