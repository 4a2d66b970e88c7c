"""Entries as tagged unions of plain dicts, which `Record.typed` gives.

A type checker narrows an `Entry` or a `Part` by its `type`, and a part by `"redacted" in part`.
"""

# Generated from entry.schema.json by schemas/derive_types.py. Do not edit.

from typing import Any, Literal, NotRequired, TypedDict, final

Meta = dict[str, Any]
"""A unit that no model reads. Any member is allowed, but `salt` and `redacted` are reserved."""


Role = Literal["system", "developer", "user", "assistant", "tool"]
"""The seat that the message sits in."""


Origin = Literal["generated", "supplied", "unknown"]
"""`generated`: a model produced it here. `supplied`: typed, pasted, prefilled, returned by a
tool or written elsewhere."""


@final
class Usage(TypedDict):
    """Token counts. Leave out what is not known."""

    input: NotRequired[int]
    """Input tokens, cached ones included."""
    output: NotRequired[int]
    """Output tokens, reasoning included."""
    cache_read: NotRequired[int]
    """Input tokens read from a cache."""
    cache_write: NotRequired[int]
    """Input tokens written to a cache."""
    reasoning: NotRequired[int]
    """Output tokens spent on reasoning."""


@final
class Recipient(TypedDict):
    """The recipient, as far as it is known."""

    provider: NotRequired[str]
    """Who serves the model."""
    model: NotRequired[str]
    """The model's name."""


@final
class Budget(TypedDict):
    """The recipient's window, in tokens."""

    window: int
    """The size of the window."""
    used: int
    """What the context takes."""
    reserve: int
    """What is left free for the conversation to go on."""
    counter: NotRequired[str]
    """What counted: `estimate` or a tokenizer's name."""
    format: NotRequired[str]
    """The request format in which the context was counted."""


@final
class Vendor(TypedDict):
    """Data of an outside format."""

    format: str
    """The outside format's name."""
    data: str
    """Raw JSON text, so that big integers and the order of keys survive."""


@final
class Opaque(TypedDict):
    """State that only its issuer can read."""

    issuer: str
    """Who issued it, or `unknown`."""
    data: str
    """The signature or ciphertext, exactly as issued."""


@final
class TextItem(TypedDict):
    """Text that a tool returned."""

    type: Literal["text"]
    """What this holds."""
    text: str
    """The text, exactly as returned."""


@final
class FileItem(TypedDict):
    """A file that a tool returned. It has `data` or `uri`, never both, or else at least a
    `name`."""

    type: Literal["file"]
    """What this holds."""
    media_type: NotRequired[str]
    """The file's media type, such as image/png."""
    name: NotRequired[str]
    """The file's name. Readers never treat it as a path."""
    data: NotRequired[str]
    """The file's bytes in padded standard base64."""
    uri: NotRequired[str]
    """Where the file was. Readers never fetch it unasked."""
    sha256: NotRequired[str]
    """The SHA-256 of the file's bytes."""


@final
class ModelAuthor(TypedDict):
    """A model, named as far as it is known."""

    kind: Literal["model"]
    """The kind of author."""
    provider: NotRequired[str]
    """Who serves the model, such as `openai`."""
    model: NotRequired[str]
    """The model's name, as the original gives it."""
    named_by: NotRequired[Literal["response", "request", "setting"]]
    """Where the name comes from: the model's response, the request, or one setting for the whole
    conversation."""


@final
class OtherAuthor(TypedDict):
    """An author that is not a model, or is not known. Names belong in `meta`."""

    kind: Literal["human", "tool", "harness", "unknown"]
    """A person, a tool, the software around the model, or not known. (`model` has a definition of
    its own.)"""


@final
class Header(TypedDict):
    """Opens the record. Its id names the record."""

    type: Literal["header"]
    """The entry's type."""
    id: str
    """Names this entry, once in the record. It carries no content."""
    time: NotRequired[str]
    """When this happened, if known."""
    meta: NotRequired[Meta]
    """Data that no model reads: titles, folders, an original's ids, extensions."""
    turnrec: str
    """The format version, from this entry on."""
    requires: NotRequired[list[str]]
    """Features that a reader needs, from this entry on. Version 1.0 defines none."""
    digest: NotRequired[str]
    """In a chained record, the digest of this entry and so of all before it."""


@final
class Rewind(TypedDict):
    """Moves the tip back."""

    type: Literal["rewind"]
    """The entry's type."""
    id: str
    """Names this entry, once in the record. It carries no content."""
    parent: str | None
    """The new tip: a turn, compaction or handoff without a thread, or null for none."""
    time: NotRequired[str]
    """When this happened, if known."""
    meta: NotRequired[Meta]
    """Data that no model reads: titles, folders, an original's ids, extensions."""
    turnrec: NotRequired[str]
    """The format version, from this entry on."""
    requires: NotRequired[list[str]]
    """Features that a reader needs, from this entry on. Version 1.0 defines none."""
    digest: NotRequired[str]
    """In a chained record, the digest of this entry and so of all before it."""


@final
class Note(TypedDict):
    """Something that no model read. Its content is in `meta`."""

    type: Literal["note"]
    """The entry's type."""
    id: str
    """Names this entry, once in the record. It carries no content."""
    kind: str
    """What the note holds, such as `import`."""
    about: NotRequired[str]
    """The earlier entry that the note concerns."""
    time: NotRequired[str]
    """When this happened, if known."""
    meta: NotRequired[Meta]
    """Data that no model reads: titles, folders, an original's ids, extensions."""
    turnrec: NotRequired[str]
    """The format version, from this entry on."""
    requires: NotRequired[list[str]]
    """Features that a reader needs, from this entry on. Version 1.0 defines none."""
    digest: NotRequired[str]
    """In a chained record, the digest of this entry and so of all before it."""


@final
class Seal(TypedDict):
    """The record is whole up to here. With a key, someone vouches for it."""

    type: Literal["seal"]
    """The entry's type."""
    id: str
    """Names this entry, once in the record. It carries no content."""
    key: NotRequired[str]
    """The signer's Ed25519 public key."""
    signature: NotRequired[str]
    """The Ed25519 signature over this seal's digest."""
    redactions: NotRequired[list[str]]
    """The unit digests of the parts that were already redacted in the context when the seal was
    made."""
    time: NotRequired[str]
    """When this happened, if known."""
    meta: NotRequired[Meta]
    """Data that no model reads: titles, folders, an original's ids, extensions."""
    turnrec: NotRequired[str]
    """The format version, from this entry on."""
    requires: NotRequired[list[str]]
    """Features that a reader needs, from this entry on. Version 1.0 defines none."""
    digest: NotRequired[str]
    """In a chained record, the digest of this entry and so of all before it."""


@final
class Handoff(TypedDict):
    """A new recipient takes over, and is given this context."""

    type: Literal["handoff"]
    """The entry's type."""
    id: str
    """Names this entry, once in the record. It carries no content."""
    parent: str | None
    """The turn, compaction or handoff that this one follows, or null for a root."""
    to: Recipient
    """The recipient, as far as it is known."""
    context: list[str]
    """The turns, summaries and gaps that the next model reads, in order."""
    quoted: NotRequired[list[str]]
    """The items of `context` that arrive as testimony in a user turn."""
    pins: NotRequired[list[str]]
    """The items of `context` that are to be carried on word for word."""
    budget: NotRequired[Budget]
    """How much of the recipient's window the context takes."""
    thread: NotRequired[str]
    """The label of the sub-agent's thread that this entry belongs to."""
    time: NotRequired[str]
    """When this happened, if known."""
    meta: NotRequired[Meta]
    """Data that no model reads: titles, folders, an original's ids, extensions."""
    turnrec: NotRequired[str]
    """The format version, from this entry on."""
    requires: NotRequired[list[str]]
    """Features that a reader needs, from this entry on. Version 1.0 defines none."""
    digest: NotRequired[str]
    """In a chained record, the digest of this entry and so of all before it."""


@final
class Tool(TypedDict):
    """One tool's declaration."""

    name: str
    """The tool's name."""
    description: NotRequired[str]
    """What the model was told of the tool."""
    schema: NotRequired[str]
    """The JSON Schema of its arguments, as raw JSON text."""
    vendor: NotRequired[Vendor]
    """What is needed to declare the tool again in the format it came from."""


ResultItem = TextItem | FileItem
"""One piece of a tool result. It is not a unit and has no salt."""


Author = ModelAuthor | OtherAuthor
"""Who wrote a text, whatever seat it sits in."""


@final
class Cut(TypedDict):
    """A compaction without a summary: a trim or a gap."""

    type: Literal["compaction"]
    """The entry's type."""
    id: str
    """Names this entry, once in the record. It carries no content."""
    parent: str | None
    """The turn, compaction or handoff that this one follows, or null for a root."""
    method: Literal["trim", "gap"]
    """`trim`: entries were left out. `gap`: history is known to be missing here. (`summary` has a
    definition of its own.)"""
    context: list[str]
    """The turns, summaries and gaps that the next model reads, in order."""
    author: Author
    """Who wrote the summary, or who made the cut."""
    inferred: NotRequired[bool]
    """True if an importer worked out `context` or `sources`, because the original does not list
    them."""
    thread: NotRequired[str]
    """The label of the sub-agent's thread that this entry belongs to."""
    time: NotRequired[str]
    """When this happened, if known."""
    meta: NotRequired[Meta]
    """Data that no model reads: titles, folders, an original's ids, extensions."""
    turnrec: NotRequired[str]
    """The format version, from this entry on."""
    requires: NotRequired[list[str]]
    """Features that a reader needs, from this entry on. Version 1.0 defines none."""
    digest: NotRequired[str]
    """In a chained record, the digest of this entry and so of all before it."""


@final
class TextPart(TypedDict):
    """Text."""

    type: Literal["text"]
    """What this holds."""
    text: str
    """The text, exactly as written."""
    author: NotRequired[Author]
    """Who wrote this part, where that is not the entry's author."""
    origin: NotRequired[Origin]
    """How this part came to be here, where that is not the entry's origin."""
    vendor: NotRequired[Vendor]
    """What is needed to send this part back in the format it came from."""
    opaque: NotRequired[Opaque]
    """A signature or ciphertext that only its issuer can read."""
    salt: NotRequired[str]
    """In a chained record, this unit's random salt."""


@final
class ReasoningPart(TypedDict):
    """A model's reasoning."""

    type: Literal["reasoning"]
    """What this holds."""
    text: NotRequired[str]
    """The reasoning or its summary, where it can be read."""
    author: NotRequired[Author]
    """Who wrote this part, where that is not the entry's author."""
    origin: NotRequired[Origin]
    """How this part came to be here, where that is not the entry's origin."""
    vendor: NotRequired[Vendor]
    """What is needed to send this part back in the format it came from."""
    opaque: NotRequired[Opaque]
    """A signature or ciphertext that only its issuer can read."""
    salt: NotRequired[str]
    """In a chained record, this unit's random salt."""


@final
class ToolCallPart(TypedDict):
    """A request to run a tool."""

    type: Literal["tool_call"]
    """What this holds."""
    call: str
    """The record's own id for this call."""
    name: str
    """The tool's name."""
    arguments: str
    """The arguments as raw text, which is usually JSON."""
    author: NotRequired[Author]
    """Who wrote this part, where that is not the entry's author."""
    origin: NotRequired[Origin]
    """How this part came to be here, where that is not the entry's origin."""
    vendor: NotRequired[Vendor]
    """What is needed to send this part back in the format it came from."""
    opaque: NotRequired[Opaque]
    """A signature or ciphertext that only its issuer can read."""
    salt: NotRequired[str]
    """In a chained record, this unit's random salt."""


@final
class ToolResultPart(TypedDict):
    """What a tool returned."""

    type: Literal["tool_result"]
    """What this holds."""
    call: NotRequired[str]
    """The earlier call that this answers. An orphan has none."""
    content: list[ResultItem]
    """The result's texts and files, in order."""
    error: NotRequired[bool]
    """True if the tool failed."""
    author: NotRequired[Author]
    """Who wrote this part, where that is not the entry's author."""
    origin: NotRequired[Origin]
    """How this part came to be here, where that is not the entry's origin."""
    vendor: NotRequired[Vendor]
    """What is needed to send this part back in the format it came from."""
    opaque: NotRequired[Opaque]
    """A signature or ciphertext that only its issuer can read."""
    salt: NotRequired[str]
    """In a chained record, this unit's random salt."""


@final
class FilePart(TypedDict):
    """An image, document or other file. It has `data` or `uri`, never both, or else at least a
    `name`."""

    type: Literal["file"]
    """What this holds."""
    media_type: NotRequired[str]
    """The file's media type, such as image/png."""
    name: NotRequired[str]
    """The file's name. Readers never treat it as a path."""
    data: NotRequired[str]
    """The file's bytes in padded standard base64."""
    uri: NotRequired[str]
    """Where the file was. Readers never fetch it unasked."""
    sha256: NotRequired[str]
    """The SHA-256 of the file's bytes."""
    author: NotRequired[Author]
    """Who wrote this part, where that is not the entry's author."""
    origin: NotRequired[Origin]
    """How this part came to be here, where that is not the entry's origin."""
    vendor: NotRequired[Vendor]
    """What is needed to send this part back in the format it came from."""
    opaque: NotRequired[Opaque]
    """A signature or ciphertext that only its issuer can read."""
    salt: NotRequired[str]
    """In a chained record, this unit's random salt."""


@final
class ToolsPart(TypedDict):
    """The whole set of tool declarations. The latest in the context holds."""

    type: Literal["tools"]
    """What this holds."""
    tools: list[Tool]
    """The declarations."""
    author: NotRequired[Author]
    """Who wrote this part, where that is not the entry's author."""
    origin: NotRequired[Origin]
    """How this part came to be here, where that is not the entry's origin."""
    vendor: NotRequired[Vendor]
    """What is needed to send this part back in the format it came from."""
    opaque: NotRequired[Opaque]
    """A signature or ciphertext that only its issuer can read."""
    salt: NotRequired[str]
    """In a chained record, this unit's random salt."""


@final
class OtherPart(TypedDict):
    """Content that no other type fits, held in `vendor` or `opaque`."""

    type: Literal["other"]
    """What this holds."""
    author: NotRequired[Author]
    """Who wrote this part, where that is not the entry's author."""
    origin: NotRequired[Origin]
    """How this part came to be here, where that is not the entry's origin."""
    vendor: NotRequired[Vendor]
    """What is needed to send this part back in the format it came from."""
    opaque: NotRequired[Opaque]
    """A signature or ciphertext that only its issuer can read."""
    salt: NotRequired[str]
    """In a chained record, this unit's random salt."""


@final
class RedactedPart(TypedDict):
    """A part in redacted form."""

    type: Literal["text", "reasoning", "tool_call", "tool_result", "file", "tools", "other"]
    """The type of the part that stood here."""
    redacted: str
    """The unit digest of the part that stood here."""
    author: NotRequired[Author]
    """Who wrote this part, where that is not the entry's author."""
    origin: NotRequired[Origin]
    """How this part came to be here, where that is not the entry's origin."""
    call: NotRequired[str]
    """The call id of the tool call or result that stood here."""


Part = (
    RedactedPart
    | TextPart
    | ReasoningPart
    | ToolCallPart
    | ToolResultPart
    | FilePart
    | ToolsPart
    | OtherPart
)
"""One piece of a message or summary."""


@final
class Turn(TypedDict):
    """One message."""

    type: Literal["turn"]
    """The entry's type."""
    id: str
    """Names this entry, once in the record. It carries no content."""
    parent: str | None
    """The turn, compaction or handoff that this one follows, or null for a root."""
    role: Role
    """The seat that the message sits in."""
    author: Author
    """Who wrote the message."""
    origin: Origin
    """How the message came to be here."""
    parts: list[Part]
    """The message's content, in order. It may be empty."""
    replaces: NotRequired[str]
    """The turn or summary of which this is an altered form."""
    usage: NotRequired[Usage]
    """The tokens of the model call that produced this."""
    stop: NotRequired[str]
    """Why the model stopped, in the provider's own word."""
    context_complete: NotRequired[bool]
    """True if the context at this turn's parent is all that the model saw, system prompt and tools
    included."""
    thread: NotRequired[str]
    """The label of the sub-agent's thread that this entry belongs to."""
    spawned_by: NotRequired[str]
    """On a thread's root, the tool call that started the thread."""
    time: NotRequired[str]
    """When this happened, if known."""
    meta: NotRequired[Meta]
    """Data that no model reads: titles, folders, an original's ids, extensions."""
    turnrec: NotRequired[str]
    """The format version, from this entry on."""
    requires: NotRequired[list[str]]
    """Features that a reader needs, from this entry on. Version 1.0 defines none."""
    digest: NotRequired[str]
    """In a chained record, the digest of this entry and so of all before it."""


@final
class Summary(TypedDict):
    """A compaction that puts a summary in the place of earlier entries."""

    type: Literal["compaction"]
    """The entry's type."""
    id: str
    """Names this entry, once in the record. It carries no content."""
    parent: str | None
    """The turn, compaction or handoff that this one follows, or null for a root."""
    method: Literal["summary"]
    """How the context was cut down."""
    context: list[str]
    """The turns, summaries and gaps that the next model reads, in order."""
    author: Author
    """Who wrote the summary, or who made the cut."""
    inferred: NotRequired[bool]
    """True if an importer worked out `context` or `sources`, because the original does not list
    them."""
    thread: NotRequired[str]
    """The label of the sub-agent's thread that this entry belongs to."""
    parts: list[Part]
    """The summary."""
    sources: list[str]
    """The turns, summaries and gaps that the summary's author read. It may be empty."""
    usage: NotRequired[Usage]
    """The tokens of the model call that produced this."""
    time: NotRequired[str]
    """When this happened, if known."""
    meta: NotRequired[Meta]
    """Data that no model reads: titles, folders, an original's ids, extensions."""
    turnrec: NotRequired[str]
    """The format version, from this entry on."""
    requires: NotRequired[list[str]]
    """Features that a reader needs, from this entry on. Version 1.0 defines none."""
    digest: NotRequired[str]
    """In a chained record, the digest of this entry and so of all before it."""


Entry = Header | Turn | Summary | Cut | Handoff | Rewind | Note | Seal
"""One entry of a turnrec 1.0 record: a line of JSON Lines, or a YAML document. Rules that span
entries are in the specification."""


Compaction = Summary | Cut
"""The context was cut down to this."""
