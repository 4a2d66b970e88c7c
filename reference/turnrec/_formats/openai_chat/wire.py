"""Chat Completions over HTTP."""

from turnrec._core.types import Json
from turnrec._history.parts import without
from turnrec._history.vendor import json_object
from turnrec._traits.shapes import string_at

PATH = "/chat/completions"
CONTENT = "messages system tools functions"
SETTINGS = (
    "model audio function_call logit_bias modalities reasoning_effort response_format service_tier"
    " stop stream_options tool_choice verbosity web_search_options"
)
# Members that some servers repeat in every chunk. Any other strings are concatenated.
_REPEATED = ("role", "id", "type", "format", "finish_reason", "native_finish_reason")


def is_last(event: Json) -> bool:
    return bool(event.get("error"))  # Otherwise the stream ends in `[DONE]`, which is no event.


def assemble(events: list[Json]) -> tuple[Json, bool]:
    body: Json = {}
    choices: dict[int, Json] = {}
    for event in events:
        body |= {name: value for name, value in without(event, "obfuscation").items() if value}
        for choice in event.get("choices") or ():
            delta = {**without(choice, "delta", "message"), "message": choice.get("delta") or {}}
            _merge(choices.setdefault(choice.get("index") or 0, {}), delta)
    if body.get("error") or not choices:
        return body if body.get("error") else {}, False
    for choice in choices.values():
        message = choice["message"] = {"role": "assistant", **choice["message"]}
        for call in message.get("tool_calls", ()):
            call.pop("index", None)
    finished = all(choice.get("finish_reason") for choice in choices.values())
    return {**body, "choices": [choices[index] for index in sorted(choices)]}, finished


def _merge(merged: Json, delta: Json) -> None:
    for name, value in delta.items():
        old = merged.get(name)
        if isinstance(value, dict):
            _merge(merged.setdefault(name, {}), value)
        elif isinstance(value, list):
            for each in value:
                if name == "tool_calls" and isinstance(each, dict):
                    _add_to_call(merged.setdefault(name, []), each)
                else:
                    _add_element(merged.setdefault(name, []), each)
        elif isinstance(value, str) and isinstance(old, str):
            repeated = name in _REPEATED or (name == "name" and value == old)
            merged[name] = (value or old) if repeated else old + value
        elif value is not None:
            merged[name] = value


def _add_element(elements: list[Json], new: Json) -> None:
    """Merges an element into the last one with its index, unless their ids or types differ."""
    if not isinstance(new, dict) or "index" not in new:
        elements.append(new)
        return
    old = next((each for each in reversed(elements) if each.get("index") == new["index"]), None)
    if old is None or _differ(old, new, "id") or _differ(old, new, "type"):
        elements.append(old := {})
    _merge(old, new)


def _differ(old: Json, new: Json, name: str) -> bool:
    return bool(old.get(name) and new.get(name) and old[name] != new[name])


def _add_to_call(calls: list[Json], fragment: Json) -> None:
    call = _call_of(calls, fragment) if calls else None
    if call is None:
        calls.append(call := {})
    # A call keeps the index and the id that it started with.
    fixed = [name for name in ("index", "id") if call.get(name) not in (None, "")]
    _merge(call, without(fragment, *fixed))


def _call_of(calls: list[Json], fragment: Json) -> Json | None:
    """The call that a fragment belongs to, or None if it starts one.

    Some servers omit `index`, give every call the same one, or change it within a call. They do
    the same with `id`. So it also matters whether a call's arguments are complete JSON yet.
    """

    def matches(call: Json) -> tuple[bool, bool]:
        same_id = bool(fragment.get("id")) and call.get("id") == fragment["id"]
        return same_id, call.get("index") == fragment.get("index")

    call = max(reversed(calls), key=matches)
    same_id, same_index = matches(call)
    name, arguments = _call_member(fragment, "name"), _call_member(fragment, "arguments")
    if same_id and same_index:
        return call
    if name and same_id:
        return call if _call_member(call, "arguments") and not _has_whole_arguments(call) else None
    if name:
        follows = _has_whole_arguments(call) and (arguments or name != _call_member(call, "name"))
        return None if follows or not same_index or _differ(call, fragment, "id") else call
    if not arguments.strip():
        return None if _differ(call, fragment, "id") else call
    if not _has_whole_arguments(call):
        return call
    unfinished = (each for each in reversed(calls) if not _has_whole_arguments(each))
    return next(unfinished, call if same_index and not _differ(call, fragment, "id") else None)


def _call_member(call: Json, name: str) -> str:
    """A call's `name` or `arguments` so far. A custom tool's arguments are its `input`."""
    custom = string_at(call, "custom", "input" if name == "arguments" else name)
    return string_at(call, "function", name) or custom


def _has_whole_arguments(call: Json) -> bool:
    arguments = string_at(call, "function", "arguments")
    return arguments.rstrip().endswith("}") and json_object(arguments) is not None
