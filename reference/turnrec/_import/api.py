"""The code that the APIs' importers share. `_history/vendor.py` describes `vendor.data`."""

import json
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from enum import Enum
from typing import Any, TypeVar

from turnrec._core.errors import Error
from turnrec._core.text import quote
from turnrec._core.types import Author, Json, Origin, Part, Role, Tool
from turnrec._history.parts import HARNESS, SYSTEM, TOOL, UNKNOWN, only, without
from turnrec._history.vendor import data_of, namespace_of, raw_json, vendor
from turnrec._import import (
    Builder,
    Foreign,
    Misshapen,
    an_object,
    as_text,
    label,
    members,
    model,
    one_or_many,
    others,
    string,
)
from turnrec._import.foreign import parsed
from turnrec._traits.makers import maker_of
from turnrec._traits.profile import Profile
from turnrec._traits.shapes import in_batch_line

Holder = TypeVar("Holder", Part, Tool)

# Members that hold the caller's or the model's own JSON, whose nulls and names are content.
FREE_FORM_MEMBERS = frozenset(
    {
        "input",
        "args",
        "response",
        "parameters",
        "parametersJsonSchema",
        "input_schema",
        "responseSchema",
        "responseJsonSchema",
        "output_schema",
        "parameters_json_schema",
        "partMetadata",
        "part_metadata",
        "labels",
    }
)
# Members that an API wants back even when they are null.
_NULLABLE = ("code", "outputs", "result")
# What an SDK adds to a response for its caller.
_SDK_ONLY = (
    *("parsed", "parsed_output", "parsed_arguments", "created_by"),
    *("sdk_http_response", "automatic_function_calling_history"),
)
# Members whose names are reserved in Python, as an SDK's dump writes them.
_RESERVED = {"async_": "async", "from_": "from", "schema_": "schema"}
# A result's piece has no vendor data, so a block that needs one of these hints is kept as JSON.
_NEEDED_HINTS = ("source", "json", "field")
CREDENTIALS = "credentials in a request's settings"  # A kind of loss.
_SECRETS = ("authorization", "authorization_token", "headers", "api_key", "extra_headers")
_SECRETS_DEPTH = 2  # As in `mcp_servers[0]`. Deeper objects are the caller's own data.
# A request does not say who wrote a turn: the user role also holds what programs put there.
_AUTHORS: Mapping[str, Author] = {"system": HARNESS, "developer": HARNESS, "tool": TOOL}
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "developer",
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "ai"), "assistant"),
}
# Writes what `raw_json` does, but raises ValueError for NaN and Infinity.
_strict_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def from_sdk(body: Foreign) -> Foreign:
    """A response as the API sent it: an SDK's dump, without the nulls and members that it adds."""
    sent = Foreign()
    for name, member in body.items():
        if (member is not None or name in _NULLABLE) and name not in _SDK_ONLY:
            sent[_RESERVED.get(name, name)] = (
                member if name in FREE_FORM_MEMBERS else _from_sdk_value(member)
            )
    return sent


def _from_sdk_value(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_from_sdk_value(each) for each in value]
    return from_sdk(members(value)) if isinstance(value, dict) else value


def from_python(reply: Json) -> Foreign:
    """A dict that a program hands over, converted to plain JSON values."""
    try:
        text = json.dumps(from_sdk(Foreign(reply)), default=_json_default)
    except (TypeError, ValueError, RecursionError) as error:
        raise Misshapen(f"it is not JSON ({error})") from None
    return members(parsed(text))


def _json_default(value: object) -> object:
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Enum):
        return value.value
    raise TypeError(f"it holds a {type(value).__name__}")


class Reader:
    """Reads one request or response into a builder. Each API's importer subclasses it."""

    profile: Profile

    def __init__(self, builder: Builder, issuer: str = "unknown") -> None:
        assert self.profile.format
        self.builder, self.format, self.issuer = builder, self.profile.format, issuer
        # Every tool that has been declared, and the tools that the model is offered now.
        self.known: list[Tool] = []
        self.offered: list[Tool] = []

    def unwrapped(self, value: object) -> object:
        """The request or response in a line of a batch file, or else the value itself.

        Stores the line's `custom_id` in the header.
        """
        line = members(value)
        if "custom_id" not in line:
            return value
        self.builder.describe(meta={"custom_id": line["custom_id"]})
        return in_batch_line(value)

    def store_settings(self, request: Foreign, *read: str) -> None:
        """Stores a request's settings in the header: all its members except those named in `read`.

        The request's `model` is only the next one to be asked, so it is no turn's author. It
        does set `issuer`, the provider of the request's opaque state.
        """
        self.builder.describe(
            meta={"request": self.without_secrets(without(request, *read)) or None}
        )
        maker, name = self.profile.issuer, string(request.get("model"))
        if maker and (name is None or maker_of(name) == maker):
            self.issuer = maker

    def without_secrets(self, settings: Foreign, depth: int = 0) -> Foreign:
        """A copy of the settings without credentials, such as a tool server's. Those are a loss.

        `depth` is how deeply these settings are nested within those of the first call.
        """
        if any(settings.get(name) for name in _SECRETS):
            self.builder.lose(CREDENTIALS, of=only(settings, *_SECRETS))
            settings = without(settings, *_SECRETS)
        return Foreign(
            {name: self._without_nested_secrets(each, depth + 1) for name, each in settings.items()}
        )

    def _without_nested_secrets(self, value: object, depth: int) -> object:
        if isinstance(value, list) and depth <= _SECRETS_DEPTH:
            return [self._without_nested_secrets(each, depth + 1) for each in value]
        if isinstance(value, dict) and depth <= _SECRETS_DEPTH:
            return self.without_secrets(members(value), depth)
        return value

    def author(self, name: object) -> Author:
        """The author of a response, from its model's name. Also sets `issuer`.

        Other providers' servers use the same format, so the format does not show the provider.
        """
        maker = maker_of(string(name))
        if maker != self.profile.maker:
            maker = None
        self.issuer = maker or "unknown"
        return model(name, "response", maker)

    def response_meta(self, body: Foreign, carried: str) -> Foreign:
        """The members of a response that belong in `meta`. Those that repeat the request do not.

        `carried` has the names of the members that the turn holds already, with spaces between.
        """
        if body.keys() & {"messages", "input", "contents"}:  # The header has the settings.
            return others(only(body, "id", "usage"), "")
        return self.without_secrets(others(body, f"{carried} type object role tools instructions"))

    def with_vendor_data(self, holder: Holder, data: Mapping[str, object]) -> Holder:
        """Adds the members of `data` to a part's or tool's vendor data, and returns the holder."""
        if not data:
            return holder
        known = json.loads(holder["vendor"]["data"]) if "vendor" in holder else {}
        try:
            holder["vendor"] = {"format": self.format, "data": _strict_json({**known, **data})}
        except ValueError:
            self.with_vendor_data(holder, self._without_nan(data))
        return holder

    def _without_nan(self, data: Mapping[str, object]) -> Json:
        """The members that JSON can hold. Each other member is a loss."""
        kept = {}
        for name, value in data.items():
            try:
                _strict_json(value)
                kept[name] = value
            except ValueError:
                self.builder.lose(
                    "member that holds NaN or Infinity, which JSON does not have", of=value
                )
        return kept

    def with_own_format(self, part: Part) -> Part:
        """Gives a part empty vendor data if it has none, to show which format it came from."""
        part.setdefault("vendor", vendor(self.format, {}))
        return part

    def with_opaque(self, part: Part, data: object) -> Part:
        """Gives a part its opaque state, if `data` is a signature or ciphertext."""
        if known := string(data):
            self.with_own_format(part)["opaque"] = {"issuer": self.issuer, "data": known}
        return part

    def other_part(self, block: Foreign, **hints: object) -> Part:
        """An `other` part for a block of an unknown type, with the whole block as vendor data.

        `hints` are further vendor data, from which an exporter can tell how the block was given.
        """
        self.builder.infer(f"a block of type {quote(block.get('type'))} is kept as `other`")
        return self.with_vendor_data(Part(type="other"), block | hints)

    def elements(self, values: object, what: str) -> Iterator[object]:
        """The elements of a list. Anything else but null is a loss."""
        if isinstance(values, list):
            yield from values
        elif values is not None:
            self.builder.lose(f"{what} that are not in a list", of=values)

    def parts(self, content: object, read: Callable[[Foreign], Part]) -> list[Part]:
        """The parts for a message's content: a string, a block, a list of those, or null."""
        found = []
        for given in one_or_many(content):
            if isinstance(given, dict):
                block = Foreign(given)
                if kind := label(block.get("type")):
                    block["type"] = kind
                try:
                    found.append(read(block))
                except Misshapen as error:
                    self.builder.lose_unreadable("block", error, given)
            elif given is not None:
                found.append(as_text(given))
        return found

    def result_content(
        self, blocks: list[object], read: Callable[[Foreign], Part]
    ) -> tuple[list[Part], list[Json]]:
        """A tool result's `content`, and for each element the members that a part cannot hold."""
        content: list[Part] = []
        extras: list[Json] = []
        for block in blocks:
            piece, extra = self._result_piece(block, read)
            content.append(piece)
            extras.append(extra)
        return content, extras

    def _result_piece(self, block: object, read: Callable[[Foreign], Part]) -> tuple[Part, Json]:
        if not isinstance(block, dict):
            return as_text("null" if block is None else block), {}
        try:
            part = read(members(block))
        except Misshapen as error:
            self.builder.lose_unreadable("block", error, None)
        else:
            data = data_of(part)
            if part["type"] in ("text", "file") and data.keys().isdisjoint(_NEEDED_HINTS):
                part.pop("vendor", None)
                data.pop("type", None)
                return part, data
        encrypted = {k: v for k, v in block.items() if k.startswith("encrypted_")}
        return as_text(without(block, *encrypted)), {"json": True} | encrypted

    def tool(self, declared: Foreign, schema: str, **hints: object) -> Tool:
        """A function's declaration. `schema` is the name of the member that holds its schema.

        `hints` are further vendor data, from which an exporter can tell how the tool was given.
        """
        tool: Tool = {"name": string(declared.get("name")) or ""}
        read = ["name"]
        if isinstance(description := declared.get("description"), str):
            tool["description"] = description
            read.append("description")
        if declared.get(schema) is not None:
            tool["schema"] = raw_json(declared[schema])
            read.append(schema)
        if not tool["name"]:  # One of the provider's own.
            names = (declared.get(name) for name in ("server_label", "mcp_server_name", "type"))
            if not (name := next(filter(None, map(string, names)), None)):
                raise Misshapen("it has no name")
            return self.with_vendor_data(
                Tool(name=name), self.without_secrets(declared) | {"json": True}
            )
        return self.with_vendor_data(tool, self.without_secrets(without(declared, *read)) | hints)

    def declarations(
        self, declared: object, read: Callable[[Foreign], Iterable[Tool]]
    ) -> list[Part]:
        """A list with the `tools` part that declares these tools, or an empty list."""
        tools: list[Tool] = []
        for each in self.elements(declared, "tools"):
            with self.builder.reading(what="tool", of=each):
                tools.extend(read(an_object(each)))
        return [self.with_own_format({"type": "tools", "tools": tools})] if tools else []

    def declare(self, declarations: list[Part]) -> None:
        """Adds the system turn that holds a request's tools, if it has any."""
        if declarations:
            self.known = self.offered = declarations[0]["tools"]
            self.builder.turn("system", HARNESS, declarations)

    def changed_tools(self, added: Iterable[Tool] = (), removed: Iterable[Tool] = ()) -> Part:
        """A `tools` part with the tools on offer after some were added or removed."""
        new = {_tool_key(tool): _without_defer_loading(tool) for tool in added}
        gone = set(map(_tool_key, removed))
        self.known = [*(tool for tool in self.known if _tool_key(tool) not in new), *new.values()]
        kept = {_tool_key(tool): tool for tool in self.offered if _tool_key(tool) not in gone}
        self.offered = list((kept | new).values())
        self.builder.infer("the tools after a change follow from those before it")
        return self.with_vendor_data(Part(type="tools", tools=self.offered), {"derived": True})

    def add_request_turn(self, role: Role, parts: list[Part], meta: Json | None = None) -> str:
        """Adds a turn from a request. A signature shows that a model wrote it, but not which."""
        author = _AUTHORS.get(role, UNKNOWN)
        if any("opaque" in part for part in parts):
            self.builder.infer("the issuer of opaque state is the API that the request is for")
            author = model() if role == "assistant" else author
        origin: Origin = "unknown" if role == "assistant" else "supplied"
        return self.builder.turn(role, author, parts, origin=origin, meta=meta)

    def role_for(self, role: object, **aliases: Role) -> tuple[Role, Json | None]:
        """The record's role for an API's role. An unknown one gives `user`, and `meta` with it."""
        if found := (_ROLES | aliases).get(label(role)):
            return found, None
        self.builder.lose("the unknown role of a message, which is recorded as `user`")
        return "user", {"role": role}

    def system_turn_ids(self) -> list[str]:
        """The ids of the system and developer turns in the current context."""
        entries = self.builder.entries
        return [id for id in self.builder.context() if entries[id].get("role") in SYSTEM]

    def add_server_summary(
        self, part: Part, author: Author, keep: Iterable[str] = (), **facts: Any
    ) -> None:
        """Adds a server's summary. It replaces the context, except system turns and `keep`."""
        kept = dict.fromkeys([*self.system_turn_ids(), *keep])
        read = [id for id in self.builder.context() if id not in kept]
        self.builder.summary([part], author, before=kept, sources=read, **facts)

    def add_gap_for_request(self) -> None:
        """Adds a gap for the request, before a response that the input gives without one."""
        self.builder.gap(meta={"missing": "the request that this response answers"})


def _tool_key(tool: Tool) -> tuple[str, str]:
    return namespace_of(tool), tool["name"]


def _without_defer_loading(tool: Tool) -> Tool:
    """A tool that has been added no longer waits to be searched for."""
    if "defer_loading" not in (data := data_of(tool)):
        return tool
    return {**tool, "vendor": vendor(tool["vendor"]["format"], without(data, "defer_loading"))}


def refuse_errors(body: Foreign) -> None:
    """Raises Error if the body is an API's error response."""
    if error := body.get("error"):
        message = members(error).get("message", error)
        raise Error(f"this is an error from the API, and not a reply: {quote(message)}")
