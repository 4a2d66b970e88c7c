"""What a server means by the stop of a reply, and by the text of an error."""

import re
from collections.abc import Iterable, Iterator

from turnrec._core.text import quote
from turnrec._core.types import Entry
from turnrec._history.vendor import data_of

# Servers have many words for a reply that failed, so only those for a whole one are listed.
_FINISHED = ("stop", "stop_sequence", "end_turn", "eos", "eos_token", "tool_calls", "function_call")
_OVERFLOW = re.compile(
    r"(?i)context[ _](length|size|window)|(prompt|input) (is )?too long"
    r"|(input|prompt) token count.{0,40} exceeds|maximum (allowed )?(prompt|input) length"
    r"|prompt exceeds max|exceeded model token limit|range of input length"
    r"|tokens in request more than|reduce the length of the messages"
)
_UNSUPPORTED = re.compile(
    r"(?i)unsupported|not (\w+ )?(support|allow|permit|enable|available)|n't support"
    r"|unknown|unrecognized|deprecated|only \S+ is allowed"
)


def shortfall(turn: Entry) -> str | None:
    """Why a reply is not a whole answer, in words that follow its name. None if it is one."""
    marks = map(data_of, turn["parts"])
    if any("refusal" in (mark.get("field"), mark.get("type")) for mark in marks):
        return "is a refusal"
    if "stop" not in turn:
        return "may be unfinished: the server gave no `finish_reason`"
    if turn["stop"] == "length":
        return "was cut off at the limit on tokens"
    if turn["stop"].lower() not in _FINISHED:
        return f"is not known to be finished: it stopped for {quote(turn['stop'])}"
    return None


def is_overflow(error: object) -> bool:
    """Whether an error's body says that the request does not fit the model's window."""
    return any(map(_OVERFLOW.search, _reasons(error)))


def unsupported(settings: Iterable[str], error: object) -> set[str]:
    """The settings that an error's body says the model lacks. A mention alone does not say so."""
    sentences = [each for reason in _reasons(error) for each in re.split(r"\.\s", reason)]
    refusals = " ".join(filter(_UNSUPPORTED.search, sentences))
    # Followed by its value, the name is in a copy of the request.
    return {s for s in settings if re.search(rf"""(?i){s}\b(?!['"]: ?(\d|true))""", refusals)}


def _reasons(error: object) -> Iterator[str]:
    """The server's own words, without the members in which it echoes the request."""
    if isinstance(error, str):
        yield error
    elif isinstance(error, list):
        for each in error:
            yield from _reasons(each)
    elif isinstance(error, dict):
        if "msg" in error:  # One of pydantic's findings.
            yield f"{error.get('loc', '')} {error['msg']}"
        for name in ("error", "errors", "message", "detail", "code", "type", "metadata", "raw"):
            yield from _reasons(error.get(name))
