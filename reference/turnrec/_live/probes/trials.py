"""What a probe is, and how a trial is written down and read back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from random import Random
from typing import Any

from turnrec._convert.replies import append_reply
from turnrec._core.record import Record
from turnrec._core.types import Author, Entry, Json, Role
from turnrec._files.compose import new_header, now
from turnrec._files.draft import Draft
from turnrec._history.parts import HARNESS, text
from turnrec._import import array, members
from turnrec._live.client import Reply, Server, request_for, text_of

# The arm of the record that all of an item's trials continue.
START = "start"
# Kinds of note: one for each call, and one that closes each trial.
CALL, TRIAL = "probe-call", "probe-trial"


@dataclass(frozen=True)
class Settings:
    """All that must be the same for trials to be counted together."""

    probe: str
    model: str
    seed: int
    extra_tokens: int
    version: str

    def random(self, *purpose: object) -> Random:
        """Each item draws from a stream of its own, so it is the same in a run of any size."""
        return Random(":".join(map(str, (self.probe, self.seed, *purpose))))


class Failed(Exception):
    """The trial has no result, for a reason that trying again would not remove."""


class Trial:
    """A record in the making. Its key is what the scoring needs to know, and no model reads."""

    def __init__(self, server: Server, settings: Settings, item: int, start: Record | None) -> None:
        self.server, self.settings, self.item = server, settings, item
        self.draft = Draft(start)
        self.key: Json = notes(start, TRIAL)[-1]["key"] if start else {}
        if start is None:
            self.draft.add({**new_header(), "time": now()})

    def say(self, role: Role, words: str, author: Author = HARNESS) -> str:
        turn: Entry = {"type": "turn", "role": role, "author": author, "origin": "supplied"}
        return self.draft.add({**turn, "parts": [text(words)]})["id"]

    def rewind(self, to: str | None) -> None:
        self.draft.add({"type": "rewind", "parent": to})

    def call(self, arguments: Mapping[str, Any], tokens: int) -> Reply:
        limits = {"temperature": 0, "max_tokens": tokens + self.settings.extra_tokens}
        return self.server.complete(self.settings.model, {**arguments, **limits})

    def ask(self, step: str, words: str, tokens: int, **options: Any) -> Entry:
        """Adds a question and the model's reply, which is later found under `step`."""
        self.say("user", words)
        reply = self.call(request_for(self.draft.record(), self.settings.model) | options, tokens)
        turn = append_reply([reply.turn], self.draft.record, self.draft.add)
        self.note(step, reply, turn["id"])
        return turn

    def note(self, step: str, reply: Reply, about: str | None = None) -> None:
        meta = {"step": step, "request": reply.request, "logprobs": _slim(reply.logprobs)}
        note: Entry = {"type": "note", "kind": CALL, "meta": meta}
        if about:
            note["about"] = about
        else:  # No entry holds the reply.
            meta["reply"] = reply.text
        self.draft.add(note)

    def closed(self, arm: str, failure: str | None) -> Record:
        meta = {"settings": asdict(self.settings), "item": self.item, "arm": arm}
        meta |= {"key": self.key, "failure": failure}
        self.draft.add({"type": "note", "kind": TRIAL, "meta": meta})
        self.draft.seal()
        return self.draft.record()


def _slim(logprobs: Any) -> list[Json]:
    """Each token with its rivals. Servers spell "impossible" in ways that a record cannot hold."""

    def rivals(place: Json) -> dict[str, float]:
        listed = map(members, [*array(place.get("top_logprobs")), place])
        pairs: list[tuple[Any, Any]] = [(each.get("token"), each.get("logprob")) for each in listed]
        return {t: p for t, p in pairs if _is_token(t) and type(p) in (int, float) and -99 < p <= 0}

    places = map(members, array(members(logprobs).get("content")))
    return [{"token": p["token"], "top": rivals(p)} for p in places if _is_token(p.get("token"))]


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


@dataclass(frozen=True)
class Score:
    # Each from 0 to 1. A measure that the trial does not give is left out.
    measures: dict[str, float] = field(default_factory=dict)
    answers: int = 0
    unparsable: int = 0


@dataclass(frozen=True)
class Probe:
    arms: Sequence[str]
    measures: Sequence[str]
    # A measure, an arm and the arm that is subtracted from it. The main one comes first.
    contrasts: Sequence[tuple[str, str, str]]
    start: Callable[[Trial], None]
    run: Callable[[Trial, str], None]
    score: Callable[[Json, dict[str, Answer]], Score]
