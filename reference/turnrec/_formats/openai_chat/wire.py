"""Chat Completions over HTTP."""

from turnrec._core.parts import without
from turnrec._core.types import Json

PATH = "/chat/completions"
CONTENT = "messages system tools functions"
SETTINGS = (
    "model audio function_call logit_bias modalities reasoning_effort response_format service_tier"
    " stop stream_options tool_choice verbosity web_search_options"
)
# Members that some servers repeat in every chunk. Any other text comes in pieces.
_WHOLE = ("role", "id", "type", "format", "finish_reason", "native_finish_reason")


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


def _merge(whole: Json, delta: Json) -> None:
    for name, value in delta.items():
        held = whole.get(name)
        if isinstance(value, dict):
            _merge(whole.setdefault(name, {}), value)
        elif isinstance(value, list):
            for each in value:
                _add(whole.setdefault(name, []), each, name == "tool_calls")
        elif isinstance(value, str) and isinstance(held, str):
            repeated = name in _WHOLE or (name == "name" and value == held)
            whole[name] = (value or held) if repeated else held + value
        elif value is not None:
            whole[name] = value


def _add(elements: list[Json], new: Json, is_call: bool) -> None:
    """Some servers number no call, or give all one number. Then a new id starts the next."""
    if isinstance(new, dict) and (is_call or "index" in new):
        old = next((e for e in reversed(elements) if e.get("index") == new.get("index")), None)
        if old and all(
            old[name] == new[name] for name in ("id", "type") if old.get(name) and new.get(name)
        ):
            _merge(old, new)
        else:
            elements.append({})
            _merge(elements[-1], new)
    else:
        elements.append(new)
