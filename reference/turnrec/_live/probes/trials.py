"""Records a probe's trials, and reads their answers. A trial is one item (task) in one arm."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from random import Random
from typing import Any

from turnrec._convert.replies import append_reply
from turnrec._core.record import Record
from turnrec._core.types import Author, Entry, Json, Role
from turnrec._edit.draft import Draft
from turnrec._files.compose import new_header, now
from turnrec._history.parts import HARNESS
from turnrec._history.parts import text as text_part
from turnrec._import import array, members
from turnrec._live.client import Reply, Server, request_for, text_of

# The arm of the record that all of an item's trials continue.
START = "start"
# Kinds of note: one for each call, and one that closes each trial.
CALL, TRIAL = "probe-call", "probe-trial"


@dataclass(frozen=True)
class ProbeSettings:
    """All that must be the same for trials to be counted together."""

    probe: str
    model: str
    seed: int
    extra_tokens: int
    version: str

    def random(self, *purpose: object) -> Random:
        """A generator seeded by `purpose`, so that an item is the same in a run of any size."""
        return Random(":".join(map(str, (self.probe, self.seed, *purpose))))


class TrialFailed(Exception):
    """The trial has no result, for a reason that trying again would not remove."""


class Trial:
    """A trial's record while it is written.

    `answer_key` is what the probe needs to run and score the item. No model reads it.
    """

    def __init__(
        self, server: Server, settings: ProbeSettings, item: int, start: Record | None
    ) -> None:
        self.server, self.settings, self.item = server, settings, item
        self.draft = Draft(start)
        self.answer_key: Json = notes(start, TRIAL)[-1]["key"] if start else {}
        if start is None:
            self.draft.add({**new_header(), "time": now()})

    def add_turn(self, role: Role, text: str, author: Author = HARNESS) -> str:
        turn: Entry = {"type": "turn", "role": role, "author": author, "origin": "supplied"}
        return self.draft.add({**turn, "parts": [text_part(text)]})["id"]

    def rewind(self, to: str | None) -> None:
        self.draft.add({"type": "rewind", "parent": to})

    def call(self, arguments: Mapping[str, Any], tokens: int) -> Reply:
        limits = {"temperature": 0, "max_tokens": tokens + self.settings.extra_tokens}
        return self.server.complete(self.settings.model, {**arguments, **limits})

    def ask(self, step: str, text: str, tokens: int, **options: Any) -> Entry:
        """Adds a question and the model's reply, which is later found under `step`."""
        self.add_turn("user", text)
        reply = self.call(request_for(self.draft.record(), self.settings.model) | options, tokens)
        turn = append_reply([reply.turn], self.draft.record, self.draft.add)
        self.note(step, reply, turn["id"])
        return turn

    def note(self, step: str, reply: Reply, about: str | None = None) -> None:
        """Records a call's request and log probabilities. `about` is the entry with its reply."""
        meta = {"step": step, "request": reply.request, "logprobs": _token_logprobs(reply.logprobs)}
        note: Entry = {"type": "note", "kind": CALL, "meta": meta}
        if about:
            note["about"] = about
        else:  # No entry holds the reply.
            meta["reply"] = reply.text
        self.draft.add(note)

    def finish(self, arm: str, failure: str | None) -> Record:
        """Adds the note that describes the trial, and seals the record."""
        meta = {"settings": asdict(self.settings), "item": self.item, "arm": arm}
        meta |= {"key": self.answer_key, "failure": failure}
        self.draft.add({"type": "note", "kind": TRIAL, "meta": meta})
        self.draft.seal()
        return self.draft.record()


def _token_logprobs(logprobs: Any) -> list[Json]:
    """Each token with its alternatives' log probabilities, without values that JSON cannot hold."""

    def alternatives(position: Json) -> dict[str, float]:
        listed = map(members, [*array(position.get("top_logprobs")), position])
        pairs: list[tuple[Any, Any]] = [(each.get("token"), each.get("logprob")) for each in listed]
        return {t: p for t, p in pairs if _is_token(t) and type(p) in (int, float) and -99 < p <= 0}

    positions = map(members, array(members(logprobs).get("content")))
    return [
        {"token": p["token"], "top": alternatives(p)}
        for p in positions
        if _is_token(p.get("token"))
    ]


def _is_token(token: object) -> bool:
    return isinstance(token, str) and not any("\ud800" <= c <= "\udfff" for c in token)


def notes(record: Record, kind: str) -> list[Json]:
    return [e.get("meta", {}) for e in record if e["type"] == "note" and e["kind"] == kind]


@dataclass(frozen=True)
class Answer:
    text: str
    logprobs: list[Json]
    turn: Entry


def answers(record: Record) -> dict[str, Answer]:
    """What the model said at each step."""
    found = {}
    for note in record:
        if note["type"] == "note" and note["kind"] == CALL and "about" in note:
            turn, meta = record[note["about"]], note["meta"]
            found[meta["step"]] = Answer(text_of(turn), meta["logprobs"], turn)
    return found


def without_thinking(text: str) -> str:
    """The reply without the thinking that some servers leave in it."""
    return re.sub(r"(?s)^.*</think>|<think>.*", "", text)


def chosen(text: str, options: Sequence[str], verb: str = "") -> str | None:
    """The one option that is named, or else the one that is the subject of `verb`."""
    text = without_thinking(text)
    for tail in ("", rf"\W+{verb}") if verb else ("",):
        named = [o for o in options if re.search(rf"(?i)\b{re.escape(o)}\b{tail}", text)]
        if len(named) == 1:
            return named[0]
    return None


def confidence(answer: Answer, choice: str, options: Sequence[str]) -> float | None:
    """The choice's share of the options' probability, where the reply first names an option.

    A name may be several tokens, so its first stands for it. The options' initials must differ.
    """

    def option_starting(token: str) -> str | None:
        start = re.sub(r"^\W+", "", token)
        return next((o for o in options if start and o.startswith(start)), None)

    tokens = [position["token"] for position in answer.logprobs]
    text = "".join(tokens)
    names = "|".join(map(re.escape, options))
    named = re.compile(rf"\b({names})\b").search(text, len(text) - len(without_thinking(text)))
    if not named or named[0] != choice:
        return None
    top = answer.logprobs[bisect_right(list(accumulate(map(len, tokens))), named.start())]["top"]
    odds = [(option_starting(token), math.exp(logprob)) for token, logprob in top.items()]
    total = sum(p for option, p in odds if option)
    return sum(p for option, p in odds if option == choice) / total if total else None


@dataclass(frozen=True)
class Score:
    # Each from 0 to 1. A measure that the trial does not give is left out.
    measures: dict[str, float] = field(default_factory=dict)
    answers: int = 0
    unparsable: int = 0


@dataclass(frozen=True)
class Probe:
    """`start` writes what all arms share, `run` continues it in one arm, `score` rates it."""

    arms: Sequence[str]
    measures: Sequence[str]
    # A measure, an arm and the arm that is subtracted from it. The main one comes first.
    contrasts: Sequence[tuple[str, str, str]]
    start: Callable[[Trial], None]
    run: Callable[[Trial, str], None]
    score: Callable[[Json, dict[str, Answer]], Score]
