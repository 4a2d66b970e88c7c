"""Why a provider would refuse a request: the rules, and the checks that APIs have in common."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from turnrec._core.errors import Error
from turnrec._core.text import quote
from turnrec._core.types import Json
from turnrec._render.files import Allowance
from turnrec._traits.profile import Profile

Value = TypeVar("Value")

RULES = {
    "shape": "a member is missing, or is of the wrong type",
    "encoding": "it cannot be sent as JSON in UTF-8",
    "count": "there are too many messages",
    "role": "this role is not taken here",
    "opening": "the first message must be the user's",
    "ending": "the last message must be the user's, or results",
    "order": "this may not follow the message before it",
    "empty": "a message or text may not be empty",
    "call-id": "a call's id is not of the right form",
    "call-unique": "two calls have one id",
    "unanswered": "a call has no result directly after it",
    "orphan": "a result answers no call directly before it",
    "results-first": "results must come before anything else in their message",
    "results-last": "text may not follow results in their message",
    "tool-name": "a tool's name is not of the right form",
    "tool-unique": "two tools have one name",
    "schema": "a tool's schema must be that of an object, in the form that is taken here",
    "arguments": "arguments must be a JSON object",
    "media": "this file is not taken here",
    "media-size": "there are too many files, or they are too large",
    "error-content": "a failed result must have text, and nothing else",
    "signature": "a signature or ciphertext is missing or malformed",
    "reasoning-alone": "reasoning needs the item that followed it",
    "text-type": "this type of text is not taken from this role",
    "text-with-calls": "a message may have text or calls, not both",
}


@dataclass(frozen=True)
class Refusal:
    rule: str
    place: str

    def __str__(self) -> str:
        return f"{self.place}: {RULES[self.rule]} [{self.rule}]"


class RequestCheck:
    """One check of one request. An API's `check.py` extends it with `request`.

    It reads the finished request alone, and shares nothing with the renderer but the profile. With
    `history`, the request is an account of what was said, and may start and end anywhere.

    A request holds vendor data, which may have any shape. `request` reads it through accessors
    that raise Error. Any other exception is a fault of ours, and is not caught.
    """

    def __init__(self, profile: Profile, history: bool = False) -> None:
        self.profile, self.history = profile, history
        self.refusals: list[Refusal] = []
        self.place = "the request"
        self.ids: set[str] = set()
        self.waiting: Counter[Hashable] = Counter()
        # Calls that need no result now, and may get one later.
        self.open: set[Hashable] = set()
        self.allowance = Allowance(profile.file_limits)

    def run(self, request: Json) -> list[Refusal]:
        try:
            json.dumps(request, allow_nan=False, ensure_ascii=False).encode()
        except ValueError:
            self.need(False, "encoding")
        try:
            self.request(request)
        except Error:
            self.need(False, "shape")
        return self.refusals

    def request(self, given: Json) -> None:
        raise NotImplementedError

    def need(self, holds: object, rule: str) -> None:
        if not holds:
            self.refusals.append(Refusal(rule, self.place))

    def each(self, name: str, values: Sequence[Value]) -> Iterable[Value]:
        self.place = name
        self.need(values, "empty")
        self.need(len(values) <= (self.profile.max_messages or len(values)), "count")
        for index, value in enumerate(values):
            self.place = f"{name}[{index}]"
            yield value

    def text(self, text: str, *, blank_in_history: bool = False) -> None:
        self.need(text.strip() or (blank_in_history and self.history), "empty")

    def name(self, name: str) -> None:
        self.need(self.history or re.fullmatch(self.profile.tool_name, name), "tool-name")

    def call(self, id: str, *, waits: bool = True) -> None:
        self.need(self.history or re.fullmatch(self.profile.call_id, id), "call-id")
        again = self.waiting[id] or (id in self.ids and self.profile.unique_ids)
        self.need(not again, "call-unique")
        self.ids.add(id)
        self.waiting[id] += waits
        if not waits:
            self.open.add(id)

    def result(self, id: Hashable, *, more: bool = False) -> None:
        self.need(self.waiting[id] or id in self.open, "orphan")
        (self.open.add if more else self.open.discard)(id)
        self.waiting[id] = max(self.waiting[id] - 1, 0)

    def settled(self) -> None:
        self.need(not self.waiting.total(), "unanswered")
        self.waiting.clear()

    def arguments(self, text: str) -> None:
        try:
            value = json.loads(text, parse_constant=int)
        except (ValueError, RecursionError):
            value = None
        self.need(isinstance(value, dict) or self.history, "arguments")

    def media(self, kind: str) -> None:
        self.need(self.history or kind in (self.profile.media or ()), "media")

    def file(self, data: str, *, image: bool) -> None:
        self.need(self.history or self.allowance.takes(data, image), "media-size")

    def url(self, url: str) -> None:
        if url.startswith("data:"):
            self.media(url[5:].partition(";")[0])
        else:
            self.need(self.history or url.startswith(("http://", "https://")), "media")

    def ends(self, roles: list[str]) -> None:
        """`roles` are those of the messages, without the system's."""
        if not self.history:
            self.settled()
            self.need(roles and roles[-1] in ("user", "tool"), "ending")
            self.place = "the first message"
            self.need(roles and roles[0] == "user", "opening")
        self.place = "the tools"

    def functions(self, declared: Iterable[tuple[str, object]]) -> None:
        names: set[str] = set()
        for name, schema in declared:
            self.place = f"the tool {quote(name)}"
            self.name(name)
            self.need(name not in names, "tool-unique")
            names.add(name)
            if schema is not None and not self.history:
                self.need(isinstance(schema, dict) and self._fits(schema), "schema")

    def _fits(self, schema: Json) -> bool:
        profile, arguments = self.profile, schema.get("properties")
        names = arguments if isinstance(arguments, dict) else ()
        return (
            schema.get("type") in ("object", "OBJECT")
            and not any(word in schema for word in profile.schema_refuses)
            and ("properties" in schema or not profile.complete_schemas)
            and all(re.fullmatch(profile.argument_name, name) for name in names)
        )
