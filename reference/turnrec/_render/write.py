"""What the exporters of APIs share in spelling prepared messages."""

from collections.abc import Callable, Collection, Iterable

from turnrec._core.errors import Error
from turnrec._core.types import Json, Part, Tool
from turnrec._history.parts import without
from turnrec._history.vendor import data_of, json_object
from turnrec._render.check import RequestCheck
from turnrec._render.conversation import Exported, Message
from turnrec._render.repair import prepare
from turnrec._render.select import Selection
from turnrec._render.wording import is_ours
from turnrec._traits.makers import maker_of
from turnrec._traits.profile import Profile

# Members of vendor data that guide an exporter, and are no member of any API.
_HINTS = ("message", "json", "field", "joins")
# What an SDK adds to a response, and a caller may have copied into a request.
_ADDED = ("parsed", "parsed_output", "parsed_arguments", "created_by")
# Where a cache ends is a matter for each request, which may mark only a few such places.
_CACHING = ("cache_control", "prompt_cache_breakpoint")


class Speller:
    """The state of one export. An API's exporter extends it."""

    # Members that are known to be safe to leave out. Any other goes back to where it came from.
    needless: tuple[str, ...] = ()
    # Members that mean the same on every server of the format, so that its maker gets them too.
    common: tuple[str, ...] = ()

    def __init__(self, selection: Selection, profile: Profile, check: type[RequestCheck]) -> None:
        self.selection, self.profile, self.format = selection, profile, profile.format
        self._check = check(profile, selection.history)
        conversation = prepare(selection, self.profile)
        self.messages, self.tools = conversation.messages, conversation.tools
        self.changes = conversation.changes
        # Every member goes back as it came, even one that is needless.
        self.exact = selection.goes_back
        self._to_maker = selection.is_for_maker(self.profile)

    def data(self, holder: Part | Tool) -> Json:
        """The vendor data, if it is of use to this target."""
        return data_of(holder, self.format) if self._to_maker else {}

    def run_by_provider(self, call: Part) -> bool:
        return self.selection.terms_of(call).run_by_provider(call)

    def returns(self, message: Message | None) -> bool:
        """Whether the request goes to the server that a message came from, as far as is known."""
        recipient, entry = self.selection.recipient, message.entry if message else None
        model = (entry["author"].get("model") if entry else None) or self.selection.asked_model
        if not recipient or not model:
            return self._to_maker
        by_maker = maker_of(model.rpartition("/")[2]) == self.profile.maker
        return model == recipient.get("model") or (self._to_maker and by_maker)

    def spelt(
        self,
        core: Json,
        data: Json,
        message: Message | None,
        *used: str,
        stale: Collection[str] = (),
    ) -> Json:
        """A block: `core`, and the members of `data` that go with it.

        The caller has dealt with those that are `used`. The `stale` ones point to something that
        this request lacks.
        """
        rest = without(data, *_HINTS, *used, *core)
        dropped = {*stale} if self.exact else {*stale, *_ADDED, *_CACHING, *self.needless}
        returns = self.returns(message)
        kept = {
            name: value
            for name, value in rest.items()
            if name not in dropped and (returns or name in self.common)
            if value is not None or self.exact
        }
        if any(value for name, value in rest.items() if name not in kept):
            words = "provider's details (ids, citations, hints) that may not hold were left out"
            self.changes.add("vendor", message.entry if message else None, words)
        return core | kept

    def enclosing(self, part: Part | Tool) -> Json:
        """The members of the message that began with this part."""
        members = self.data(part).get("message")
        return members if isinstance(members, dict) else {}

    def pieces(
        self, result: Part, member: str, spell: Callable[[Part], Json], message: Message
    ) -> list[Json] | None:
        """A result's content as the list that it came as, or None if it came as no such list."""
        shapes, content = self.data(result).get(member), result["content"]
        if not isinstance(shapes, list) or len(shapes) != len(content):
            return None
        blocks = []
        for shape, piece in zip(shapes, content, strict=True):
            if not isinstance(shape, dict):
                return None
            block = json_object(piece.get("text", "")) if shape.pop("json", None) else spell(piece)
            if block is None:
                return None
            # What a piece stated holds over `spell`'s defaults, unless a note has taken its place.
            replaced = not self.exact and is_ours(piece.get("text", ""))
            blocks.append(block if replaced else block | self.spelt({}, shape, message))
        return blocks

    def merging(self, message: Message, before: Message) -> None:
        """Reports that two turns go as one message. Results and added messages are no turns."""
        if message.entry and before.entry and message.role == before.role and not before.framed:
            self.changes.add("merged", message.entry, "a turn joined the one before it")

    def checked(self, request: Json, conversation: list[Json]) -> Exported:
        if not conversation:
            raise Error(f"there is no message to give to {self.format}; add one with --next")
        refusals = self._check.run(request)
        if refusals:
            listed = "\n".join(map(str, refusals[:5]))
            raise Error(f"{self.format} would refuse this request, so it is not given:\n{listed}")
        return Exported(request, self.changes)


def joined(parts: Iterable[Part]) -> str:
    """Texts as one. A passage that was split at a citation runs on, and others are paragraphs."""
    pieces: list[str] = []
    cited = False
    for part in parts:
        words, before = part["text"], cited
        cited = "citations" in data_of(part)
        if not words:
            continue
        if pieces and not (before or cited or pieces[-1][-1].isspace() or words[0].isspace()):
            pieces.append("\n\n")
        pieces.append(words)
    return "".join(pieces)


def is_bare(pieces: Iterable[Json]) -> bool:
    """Whether pieces hold nothing but text, so that one string can stand for them."""
    return all(piece.keys() == {"type", "text"} for piece in pieces)


def parsed(text: str) -> Json:
    return json_object(text) or {}


def data_url(file: Part) -> str:
    kind = file.get("media_type", "application/octet-stream")
    return f"data:{kind};base64,{file['data']}" if "data" in file else file["uri"]


def is_image(file: Part) -> bool:
    return file.get("media_type", "").startswith("image/")


def described(tool: Tool) -> Json:
    return {name: tool[name] for name in ("name", "description") if name in tool}
