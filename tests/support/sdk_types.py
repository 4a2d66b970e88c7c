"""Checks a request against the types of its maker's SDK: `validate(request, format)`.

pydantic checks an `Iterable` only as it is read, and cannot choose among a union's members by what
is inside one. So the TypedDicts of OpenAI and Anthropic are walked here, to the last block.
"""

import collections.abc
import types
import typing
from functools import cache

import typing_extensions

_WRAPPERS = (
    typing.Annotated,
    typing_extensions.Required,
    typing_extensions.NotRequired,
    typing_extensions.ReadOnly,
)
# Other makers' additions to Chat Completions, which OpenAI's SDK passes on without a type.
_ADDITIONS = {"reasoning_content", "reasoning", "reasoning_details", "extra_content", "weight"}


def validate(request, format):
    """Raises AssertionError, or pydantic's ValidationError for Gemini, unless the request fits."""
    if format == "gemini":
        from google.genai import types as genai

        assert set(request) <= {"contents", "config"}, set(request)
        for content in request["contents"]:
            genai.Content.model_validate(content)
        genai.GenerateContentConfig.model_validate(request.get("config", {}))
        return
    arguments = {"model": "a-model", **request}
    if format == "anthropic":
        from anthropic.types import message_create_params as params

        arguments["max_tokens"] = 1
        blocks = (b for m in request["messages"] for b in m["content"] if isinstance(b, dict))
        if any(block["type"] in ("compaction", "fallback", "mcp_tool_use") for block in blocks):
            from anthropic.types.beta import message_create_params as params
        kind = params.MessageCreateParamsNonStreaming
    elif format == "openai-chat":
        from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

        kind = CompletionCreateParamsNonStreaming
    else:
        from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

        kind = ResponseCreateParamsNonStreaming
    fault = _fault(arguments, kind, "", _ADDITIONS if format == "openai-chat" else set())
    assert fault is None, fault


def validate_for_mistral(request):
    """Raises unless mistral-common takes a Chat Completions request, by each version's rules."""
    from mistral_common.protocol.instruct import validator
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.tokens.tokenizers.base import TokenizerVersion

    parsed = ChatCompletionRequest.from_openai(model="a-model", **request)
    for version in ("v3", "v7", "v11", "v13"):
        mode = validator.ValidationMode.serving
        validator.get_validator(TokenizerVersion(version), mode).validate_request(parsed)


@cache
def _members(kind):
    hints = typing_extensions.get_type_hints(kind, include_extras=True)
    required = {
        name
        for name, hint in hints.items()
        if typing.get_origin(hint) is typing_extensions.Required
    }
    return hints, required


@cache
def _tagged(members, tag):
    """The members of a union that may have this `type`, or all of them if none may."""

    def takes(member):
        hints = _members(member)[0] if typing_extensions.is_typeddict(member) else {}
        return "type" not in hints or _fault(tag, hints["type"], "", set()) is None

    return [member for member in members if takes(member)] or members


def _fault(value, kind, path, allowed):
    """Where the value is not of the type, or None."""
    origin, args = typing.get_origin(kind), typing.get_args(kind)
    wrong = f"{path}: not {getattr(kind, '__name__', 'of its type')}"
    if isinstance(kind, typing_extensions.TypeAliasType):
        return _fault(value, kind.__value__, path, allowed)
    if origin in _WRAPPERS:
        return _fault(value, args[0], path, allowed)
    if origin in (typing.Union, types.UnionType):
        faults = []
        tag = value.get("type") if isinstance(value, dict) else None
        for member in _tagged(args, tag) if isinstance(tag, str) else args:
            if (fault := _fault(value, member, path, allowed)) is None:
                return None
            faults.append(fault)
        return max(faults, key=lambda fault: fault.partition(":")[0].count("/"))
    if origin in (typing.Literal, typing_extensions.Literal):
        return None if value in args else wrong
    if typing_extensions.is_typeddict(kind):
        if not isinstance(value, dict):
            return wrong
        hints, required = _members(kind)
        if (
            "type" in hints
            and "type" in value
            and _fault(value["type"], hints["type"], "", allowed)
        ):
            return wrong
        if odd := (required - value.keys()) | (value.keys() - hints.keys() - allowed):
            return f"{path}/: {kind.__name__} lacks, or may not have, {sorted(odd)}"
        inner = ((value[name], hints[name], name) for name in value if name in hints)
    elif origin in (dict, collections.abc.Mapping):
        if not isinstance(value, dict):
            return wrong
        inner = ((each, args[1], name) for name, each in value.items())
    elif origin is not None:
        if not isinstance(value, list):
            return wrong
        inner = ((each, args[0], index) for index, each in enumerate(value))
    else:
        fits = kind in (object, typing.Any) or isinstance(
            value, int | float if kind is float else kind
        )
        return None if fits else wrong
    faults = (_fault(each, hint, f"{path}/{step}", allowed) for each, hint, step in inner)
    return next(filter(None, faults), None)
