"""The base class and helpers with which an API's exporter serialises prepared messages."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from turnrec._core.errors import Error
from turnrec._core.types import Json, Part, Tool
from turnrec._history.parts import without
from turnrec._history.vendor import data_of, json_object
from turnrec._render.check import RequestCheck
from turnrec._render.conversation import Exported, Message
from turnrec._render.repair import prepare
from turnrec._render.select import Selection
from turnrec._render.wording import starts_with_frame
from turnrec._traits.makers import maker_of
from turnrec._traits.profile import Profile

# Members of vendor data that an importer adds for the exporter. No API has them.
_IMPORT_HINTS = ("message", "json", "field", "joins")
# What an SDK adds to a response, and a caller may have copied into a request.
_SDK_MEMBERS = ("parsed", "parsed_output", "parsed_arguments", "created_by")
# Cache breakpoints belong to one request, which may have only a few of them.
CACHING = ("cache_control", "prompt_cache_breakpoint")


class RequestWriter:
    """Writes one request. An API's exporter extends it, and ends by calling `checked`."""

    # Vendor members that are safe to leave out. Any other is sent to the server that it came from.
    needless: tuple[str, ...] = ()
    # Vendor members that mean the same on every server of the format, so its maker gets them too.
    portable: tuple[str, ...] = ()

    def __init__(self, selection: Selection, profile: Profile, check: type[RequestCheck]) -> None:
        self.selection, self.profile, self.format = selection, profile, profile.format
        self._check = check(profile, selection.history)
        conversation = prepare(selection, self.profile)
        self.messages, self.tools = conversation.messages, conversation.tools
        self.changes = conversation.changes
        # In a round trip every member is written as it was imported, even a `needless` one.
        self.round_trip = selection.is_round_trip
        self._to_maker = selection.is_for_maker(self.profile)

    def vendor_data(self, holder: Part | Tool) -> Json:
        """A copy of the vendor data if it came in this format and goes to its maker, or else {}."""
        return data_of(holder, self.format) if self._to_maker else {}

    def run_by_provider(self, call: Part) -> bool:
        return self.selection.terms_of(call).run_by_provider(call)

    def goes_to_origin(self, message: Message | None) -> bool:
        """Whether the request goes to the server that the message came from, as far as is known."""
        recipient, entry = self.selection.recipient, message.entry if message else None
        model = (entry["author"].get("model") if entry else None) or self.selection.requested_model
        if not recipient or not model:
            return self._to_maker
        by_maker = maker_of(model.rpartition("/")[2]) == self.profile.maker
        return model == recipient.get("model") or (self._to_maker and by_maker)

    def block(
        self,
        core: Json,
        data: Json,
        message: Message | None,
        *used: str,
        stale: Collection[str] = (),
    ) -> Json:
        """An object of the request: `core`, and the members of the vendor data that may be sent.

        `used` names members that the caller has dealt with. `stale` names those that point to
        something which this request lacks.
        """
        rest = without(data, *_IMPORT_HINTS, *used, *core)
        dropped = stale if self.round_trip else {*stale, *_SDK_MEMBERS, *CACHING, *self.needless}
        to_origin = self.goes_to_origin(message)
        kept = {
            name: value
            for name, value in rest.items()
            if name not in dropped and (to_origin or name in self.portable)
            if value is not None or self.round_trip
        }
        if any(value for name, value in rest.items() if name not in kept):
            reason = "provider's details (ids, citations, hints) that may not hold were left out"
            self.changes.add("vendor", message.entry if message else None, reason)
        return core | kept

    def message_members(self, part: Part | Tool) -> Json:
        """The members of the imported message that began with this part, from its vendor data."""
        members = self.vendor_data(part).get("message")
        return members if isinstance(members, dict) else {}

    def result_blocks(
        self, result: Part, member: str, write_block: Callable[[Part], Json], message: Message
    ) -> list[Json] | None:
        """A result's content as the list of blocks that it was imported from. None if it was not.

        The vendor data's `member` has each block's other members.
        """
        extras, content = self.vendor_data(result).get(member), result["content"]
        if not isinstance(extras, list) or len(extras) != len(content):
            return None
        blocks = []
        for extra, item in zip(extras, content, strict=True):
            if not isinstance(extra, dict):
                return None
            text = item.get("text", "")
            block = json_object(text) if extra.pop("json", None) else write_block(item)
            if block is None:
                return None
            # The imported members override the defaults, unless a note has replaced the item.
            replaced = not self.round_trip and starts_with_frame(text)
            blocks.append(block if replaced else block | self.block({}, extra, message))
        return blocks

    def report_merge(self, message: Message, before: Message) -> None:
        """Reports that two turns are sent as one message, if both messages are turns."""
        if message.entry and before.entry and message.role == before.role and not before.framed:
            self.changes.add("merged", message.entry, "a turn joined the one before it")

    def checked(self, request: Json, conversation: list[Json]) -> Exported:
        """The export. Raises Error if `conversation` is empty or the provider would refuse it."""
        if not conversation:
            raise Error(f"there is no message to give to {self.format}; add one with --next")
        refusals = self._check.run(request)
        if refusals:
            listed = "\n".join(map(str, refusals[:5]))
            raise Error(f"{self.format} would refuse this request, so it is not given:\n{listed}")
        return Exported(request, self.changes)


def join_texts(parts: Iterable[Part]) -> str:
    """The parts' text, as paragraphs. A passage that was split at a citation runs on instead."""
    texts: list[str] = []
    cited = False
    for part in parts:
        text, before = part["text"], cited
        cited = "citations" in data_of(part)
        if not text:
            continue
        if texts and not (before or cited or texts[-1][-1].isspace() or text[0].isspace()):
            texts.append("\n\n")
        texts.append(text)
    return "".join(texts)


def is_blank(block: Mapping[str, Any]) -> bool:
    """Whether a part or block is text that holds only white space."""
    return "text" in block and not block["text"].strip()


def is_plain_text(blocks: Iterable[Json]) -> bool:
    """Whether the blocks hold nothing but text, so that one string can stand for them."""
    return all(block.keys() == {"type", "text"} for block in blocks)


def parse_object(text: str) -> Json:
    return json_object(text) or {}


def data_url(file: Part) -> str:
    """The file as a `data:` URL, or its own URI if it has no data."""
    kind = file.get("media_type", "application/octet-stream")
    return f"data:{kind};base64,{file['data']}" if "data" in file else file["uri"]


def is_image(file: Part) -> bool:
    return file.get("media_type", "").startswith("image/")


def name_and_description(tool: Tool) -> Json:
    return {name: tool[name] for name in ("name", "description") if name in tool}


def is_built_in(tool: Tool, data: Json) -> bool:
    """Whether the provider defines the tool, by its vendor data. Any other tool is a function."""
    return "schema" not in tool and data.get("type") not in (None, "function")


def function_declaration(tool: Tool, member: str, *, needs_schema: bool = False) -> Json:
    """A tool's name and description, and its schema under `member`."""
    if "schema" in tool:
        return name_and_description(tool) | {member: parse_object(tool["schema"])}
    no_arguments = {member: {"type": "object", "properties": {}}} if needs_schema else {}
    return name_and_description(tool) | no_arguments
