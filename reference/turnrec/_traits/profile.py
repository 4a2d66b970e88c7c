"""What the target of an export accepts. Both the exporters and the request checks read this."""

from dataclasses import dataclass

IMAGES = frozenset({"image/jpeg", "image/png", "image/gif", "image/webp"})
PDF = frozenset({"application/pdf"})
SOUNDS = frozenset({"audio/wav", "audio/mpeg", "audio/mp3"})
# An image of unknown type, as a link gives it.
LINKED_IMAGES = IMAGES | {"image/*"}


@dataclass(frozen=True)
class FileLimits:
    """How much a request may hold in files. Bytes are those of the base64 text."""

    image_bytes: int
    all_bytes: int
    images: int
    side: int  # An image's longest side, in pixels.
    few: int  # The most images for which `side` is the limit.
    side_of_many: int  # The longest side in a request that has more images than that.


@dataclass(frozen=True)
class Profile:
    """A target's rules. The defaults ask for few repairs, as suits a file that people read."""

    # The `vendor.format` that the target can use, if any.
    format: str | None = None
    # Who defined that format. Another provider's server is given no vendor data.
    maker: str | None = None
    # The provider whose opaque state it takes. None: the recipient's provider, if one is named.
    issuer: str | None = None
    # Opaque state is valid only with the original system prompt and tools, so those must be known.
    binds_system: bool = False
    # The types of part that can carry opaque state. None: any.
    opaque_on: tuple[str, ...] | None = None
    opaque_form: str = "(?s).+"  # A pattern for the whole of the opaque data.
    # Members of `vendor.data` without which reasoning cannot be sent.
    reasoning_needs: tuple[str, ...] = ()
    # Readable reasoning is kept, whoever wrote it.
    shows_reasoning: bool = False
    # Reasoning without opaque state goes back in the format that it came in: to these providers,
    # and to the model that wrote it. With no provider here, it goes back only in a history.
    returns_reasoning_to: tuple[str, ...] = ()
    # In a conversation with tools, every assistant message has reasoning, if only an empty one.
    reasoning_always: bool = False
    # The placeholder signature for a call that another model made, where one is needed.
    unsigned_call: str | None = None
    # Not even a history can hold reasoning without opaque state.
    signed_reasoning_only: bool = False
    # It takes a summary that is only ciphertext, if the recipient can read that.
    encrypted_summaries: bool = True
    # It has a block of its own for a summary's text, and ignores everything before that block.
    summary_blocks: bool = False
    # The target is a model: every call needs a result, and a history shows no gaps.
    answers_calls: bool = False
    opens_on_user: bool = False  # The first message after the system prompt must be a user's.
    # It ends on a request or on results. If not, a labelled message is added.
    ends_on_user: bool = False
    # A request may also end on a call that the provider paused at, and will now run.
    pauses: bool = False
    user_after_tool: bool = True  # A user's message may directly follow a tool's result.
    text_with_calls: bool = True  # One message may hold both text and calls.
    system_midway: bool = True  # A system message may come after other messages.
    # Even without `system_midway`, a system turn that came in this format may stay where it is.
    own_system_midway: bool = False
    developer: bool = True  # It has the role `developer`. If not, `system` is used.
    # Blank text that came in this format goes back in a history.
    blank_text: bool = False
    # Patterns for the whole of a call's id and a tool's name. They must match the substitutes that
    # repairs make: nine letters and digits for an id, and up to 64 of [A-Za-z0-9_-] for a name.
    call_id: str = "(?s).+"
    tool_name: str = "(?s).*"
    argument_name: str = "(?s).*"
    # A template for another form of substitute id, with the tool's `name` and the call's `number`.
    numbered_id: str | None = None
    # A call stays open after a result only if a declared tool's type has this prefix.
    open_calls_need: str | None = None
    # Whether an id must be unique in the whole request, and not only among one message's calls.
    unique_ids: bool = True
    # Arguments must be a JSON object.
    object_arguments: bool = False
    # Arguments are sent as text, so a call which came in this format can go back with any text.
    arguments_as_text: bool = False
    # Keywords that a tool's schema may not have at its top level.
    schema_refuses: tuple[str, ...] = ()
    # A tool's schema needs `properties`, and each array in it needs `items`.
    complete_schemas: bool = False
    # Media types that it takes as data and as links. None: any file, in any role.
    media: frozenset[str] | None = None
    links: frozenset[str] = frozenset()
    # Its own file blocks go back unchecked, except those of these types that name no stored file.
    checked_blocks: tuple[str, ...] = ()
    file_limits: FileLimits | None = None
    media_in_results: bool = True
    # A result that came in this format keeps any file whose media type starts with one of these.
    own_result_media: tuple[str, ...] = ()
    media_in_errors: bool = True
    media_from_assistant: bool = False
    # A result can be marked as an error. If not, its text says so.
    error_flag: bool = True
    # A message's content is one string, and it has only the members that every server knows.
    plain: bool = False
    max_messages: int | None = None


# What every API asks. Each API's own profile starts from this one.
API = Profile(
    encrypted_summaries=False,
    answers_calls=True,
    opens_on_user=True,
    ends_on_user=True,
    object_arguments=True,
    tool_name="[A-Za-z0-9_-]{1,64}",
    schema_refuses=("anyOf", "oneOf", "allOf"),
)
