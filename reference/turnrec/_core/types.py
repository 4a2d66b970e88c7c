"""The shapes of entries, with the members of every type together, as any 1.x may have them.

`turnrec.entries` has a type for each kind of entry and part of 1.0.
"""

from typing import Any, Literal, Required, TypedDict

# A JSON object of any shape, such as one of an outside format.
Json = dict[str, Any]

Role = Literal["system", "developer", "user", "assistant", "tool"]
Origin = Literal["generated", "supplied", "unknown"]


class Author(TypedDict, total=False):
    kind: Required[Literal["human", "model", "tool", "harness", "unknown"]]
    provider: str
    model: str
    named_by: Literal["response", "request", "setting"]


class Vendor(TypedDict):
    format: str
    data: str


class Opaque(TypedDict):
    issuer: str
    data: str


class Tool(TypedDict, total=False):
    name: Required[str]
    description: str
    schema: str
    vendor: Vendor


class Part(TypedDict, total=False):
    """One piece of a turn or summary, or of a tool result's `content`."""

    type: Required[str]
    text: str
    call: str
    name: str
    arguments: str
    content: list["Part"]
    error: bool
    media_type: str
    data: str
    uri: str
    sha256: str
    tools: list[Tool]
    author: Author
    origin: Origin
    vendor: Vendor
    opaque: Opaque
    salt: str
    redacted: str


class Usage(TypedDict, total=False):
    input: int
    output: int
    cache_read: int
    cache_write: int
    reasoning: int


class Recipient(TypedDict, total=False):
    provider: str
    model: str


class Budget(TypedDict, total=False):
    window: Required[int]
    used: Required[int]
    reserve: Required[int]
    counter: str
    format: str


class Entry(TypedDict, total=False):
    """One entry of a record: a plain dict, so that members of a later version survive."""

    type: Required[str]
    id: str
    time: str
    meta: dict[str, Any]
    turnrec: str
    requires: list[str]
    digest: str
    parent: str | None
    role: Role
    author: Author
    origin: Origin
    parts: list[Part]
    replaces: str
    usage: Usage
    stop: str
    context_complete: bool
    thread: str
    spawned_by: str
    method: Literal["summary", "trim", "gap"]
    context: list[str]
    sources: list[str]
    inferred: bool
    to: Recipient
    quoted: list[str]
    pins: list[str]
    budget: Budget
    kind: str
    about: str
    key: str
    signature: str
    redactions: list[str]
