"""What the exporters of APIs share in spelling prepared messages."""

from collections.abc import Callable, Iterable, Mapping

from turnrec._core.errors import Error
from turnrec._core.types import Json, Part, Tool
from turnrec._core.vendor import data_of, json_object
from turnrec._render.check import RequestCheck
from turnrec._render.conversation import Exported, Message
from turnrec._render.repair import prepare
from turnrec._render.select import Selection
from turnrec._traits.profile import Profile

# Members of vendor data that guide an exporter, and are no member of any API.
_HINTS = ("message", "json", "field", "joins")


class Speller:
    """The state of one export. An API's exporter extends it."""

    def __init__(self, selection: Selection, profile: Profile, check: type[RequestCheck]) -> None:
        self.selection, self.profile, self.format = selection, profile, profile.format
        self._check = check(profile, selection.history)
        conversation = prepare(selection, self.profile)
        self.messages, self.tools = conversation.messages, conversation.tools
        self.changes = conversation.changes
        # Every member goes back as it came, and not only those that are known to be safe.
        self.exact = selection.goes_back
        self._to_maker = selection.is_for_maker(self.profile)

    def data(self, holder: Part | Tool) -> Json:
        """The vendor data, if it is of use to this target."""
        return data_of(holder, self.format) if self._to_maker else {}

    def run_by_provider(self, call: Part) -> bool:
        return self.selection.terms_of(call).run_by_provider(call)

    def extras(
        self, data: Json, message: Message | None, safe: Mapping[str, type], *used: str
    ) -> Json:
        """The members of `data` to send, apart from those that the caller has `used`."""
        if self.exact:
            return {k: v for k, v in data.items() if k not in _HINTS and k not in used}
        return self.safe(data, message, safe, *used)

    def safe(
        self, data: Json, message: Message | None, safe: Mapping[str, type], *used: str
    ) -> Json:
        """Those of them that `safe` names, with their types."""
        rest = {k: v for k, v in data.items() if k not in _HINTS and k not in used}
        kept = {k: v for k, v in rest.items() if k in safe and isinstance(v, safe[k])}
        if any(value for name, value in rest.items() if name not in kept):
            words = "provider's details (ids, citations, hints) that may not hold were left out"
            self.changes.add("vendor", message.entry if message else None, words)
        return kept

    def enclosing(self, part: Part) -> Json:
        """The members of the message that began with this part."""
        members = self.data(part).get("message")
        return members if isinstance(members, dict) else {}

    def pieces(self, result: Part, member: str, spell: Callable[[Part], Json]) -> list[Json] | None:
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
            blocks.append(block | shape)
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


def parsed(text: str) -> Json:
    return json_object(text) or {}


def data_url(file: Part) -> str:
    kind = file.get("media_type", "application/octet-stream")
    return f"data:{kind};base64,{file['data']}" if "data" in file else file["uri"]


def is_image(file: Part) -> bool:
    return file.get("media_type", "").startswith("image/")


def described(tool: Tool) -> Json:
    return {name: tool[name] for name in ("name", "description") if name in tool}
