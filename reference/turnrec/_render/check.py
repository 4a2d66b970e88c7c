"""Checks a finished request for what its provider would refuse: the rules that APIs share."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from turnrec._core.errors import Error
from turnrec._core.text import quote
from turnrec._core.types import Json
from turnrec._render.files import FileBudget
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
    location: str  # Such as "messages[3]".

    def __str__(self) -> str:
        return f"{self.location}: {RULES[self.rule]} [{self.rule}]"


class RequestCheck:
    """Checks one request. An API's `check.py` implements `request` with the methods after it.

    Each of those checks the thing that it is named for, and adds to `refusals`. The check shares
    nothing with the renderer but the profile. With `history`, the request is only an account of
    what was said, and may start and end anywhere.

    A request holds vendor data, which may have any shape. `request` reads it through accessors that
    raise Error. Any other exception is a bug, and is not caught.
    """

    def __init__(self, profile: Profile, history: bool = False) -> None:
        self.profile, self.history = profile, history
        self.refusals: list[Refusal] = []
        self.location = "the request"
        self.call_ids: set[str] = set()
        # The calls that need a result before the next message.
        self.unanswered: Counter[Hashable] = Counter()
        # Calls that need no result now, and may get one later.
        self.open_calls: set[Hashable] = set()
        self.file_budget = FileBudget(profile.file_limits)

    def run(self, request: Json) -> list[Refusal]:
        try:
            json.dumps(request, allow_nan=False, ensure_ascii=False).encode()
        except ValueError:
            self.require(False, "encoding")
        try:
            self.request(request)
        except Error:
            self.require(False, "shape")
        return self.refusals

    def request(self, given: Json) -> None:
        raise NotImplementedError

    def require(self, holds: object, rule: str) -> None:
        """Records a refusal under the rule, at the current location, unless the condition holds."""
        if not holds:
            self.refusals.append(Refusal(rule, self.location))

    def each(self, name: str, values: Sequence[Value]) -> Iterable[Value]:
        """Yields the elements of a list that may not be empty or too long, and sets `location`."""
        self.location = name
        self.require(values, "empty")
        self.require(len(values) <= (self.profile.max_messages or len(values)), "count")
        for index, value in enumerate(values):
            self.location = f"{name}[{index}]"
            yield value

    def text(self, text: str, *, blank_in_history: bool = False) -> None:
        self.require(text.strip() or (blank_in_history and self.history), "empty")

    def tool_name(self, name: str) -> None:
        self.require(self.history or re.fullmatch(self.profile.tool_name, name), "tool-name")

    def call(self, id: str, *, waits: bool = True) -> None:
        """A call's id. Unless it `waits`, its result may come at any later time."""
        self.require(self.history or re.fullmatch(self.profile.call_id, id), "call-id")
        again = self.unanswered[id] or (id in self.call_ids and self.profile.unique_ids)
        self.require(not again, "call-unique")
        self.call_ids.add(id)
        self.unanswered[id] += waits
        if not waits:
            self.open_calls.add(id)

    def result(self, id: Hashable, *, more: bool = False) -> None:
        """A result for the call with this id. With `more`, the call may have further results."""
        self.require(self.unanswered[id] or id in self.open_calls, "orphan")
        (self.open_calls.add if more else self.open_calls.discard)(id)
        self.unanswered[id] = max(self.unanswered[id] - 1, 0)

    def all_answered(self) -> None:
        self.require(not self.unanswered.total(), "unanswered")
        self.unanswered.clear()

    def arguments(self, text: str) -> None:
        try:
            value = json.loads(text, parse_constant=int)
        except (ValueError, RecursionError):
            value = None
        self.require(isinstance(value, dict) or self.history, "arguments")

    def media(self, kind: str) -> None:
        self.require(self.history or kind in (self.profile.media or ()), "media")

    def file(self, data: str, *, image: bool) -> None:
        self.require(self.history or self.file_budget.try_add(data, image), "media-size")

    def url(self, url: str) -> None:
        if url.startswith("data:"):
            self.media(url[5:].partition(";")[0])
        else:
            self.require(self.history or url.startswith(("http://", "https://")), "media")

    def first_and_last(self, roles: list[str]) -> None:
        """The ends of the conversation. `roles` are those of the messages, without the system's."""
        if not self.history:
            self.all_answered()
            self.require(roles and roles[-1] in ("user", "tool"), "ending")
            self.location = "the first message"
            self.require(roles and roles[0] == "user", "opening")
        self.location = "the tools"

    def functions(self, declared: Iterable[tuple[str, object]]) -> None:
        """The declared tools, each as its name and its schema."""
        names: set[str] = set()
        for name, schema in declared:
            self.location = f"the tool {quote(name)}"
            self.tool_name(name)
            self.require(name not in names, "tool-unique")
            names.add(name)
            if schema is not None and not self.history:
                self.require(isinstance(schema, dict) and self._is_valid_schema(schema), "schema")

    def _is_valid_schema(self, schema: Json) -> bool:
        profile, arguments = self.profile, schema.get("properties")
        names = arguments if isinstance(arguments, dict) else ()
        return (
            schema.get("type") in ("object", "OBJECT")
            and not any(keyword in schema for keyword in profile.schema_refuses)
            and ("properties" in schema or not profile.complete_schemas)
            and all(re.fullmatch(profile.argument_name, name) for name in names)
        )
