"""OpenCode's parts, authors and token counts, as a record has them."""

import re
from collections.abc import Iterator

from turnrec._core.types import Author, Json, Part, Usage
from turnrec._formats.opencode import UNNAMED
from turnrec._history.parts import only, text, without
from turnrec._history.vendor import vendor
from turnrec._import import Builder, Foreign, array, as_text, file, members, model, string, usage
from turnrec._import.agents import AuthoredPart, split_off_typed, split_text, typed_spans
from turnrec._import.facts import safe
from turnrec._render.wording import starts_with_frame

# By the key in a part's `metadata`: the format of that API, and the members with opaque state.
_APIS = {
    "anthropic": ("anthropic", ("signature", "redactedData")),
    "openai": ("openai-responses", ("reasoningEncryptedContent",)),
    "google": ("gemini", ("thoughtSignature",)),
}
_REFUSAL = (
    "The user rejected permission to use this specific tool call with the following feedback: "
)
_ANSWERED = "User has answered your questions: "
# The app sends the user's comment on a file in a text that it marks as synthetic.
_COMMENT = re.compile(
    r"The user made the following comment regarding (?:this file|lines? \d+(?: through \d+)?)"
    r" of .+?: "
)


def author_of(info: Foreign) -> Author:
    name, provider = (string(info.get(each)) or UNNAMED for each in ("modelID", "providerID"))
    known = None if provider == UNNAMED else provider.lower()
    return model(None if name == UNNAMED else name, "request", known)


def usage_of(holder: Foreign) -> Usage | None:
    tokens = members(holder.get("tokens"))
    cache = members(tokens.get("cache"))
    given: Json = only(tokens, "input", "output", "reasoning")
    given |= {"cache_read": cache.get("read"), "cache_write": cache.get("write")}
    counts: Json = dict(usage(**given) or {})
    if not any(counts.values()):
        return None  # OpenCode writes zeros when the provider gives no usage.
    # Early versions count reasoning within the output, and later ones beside it.
    apart = counts.get("reasoning", 0) > counts.get("output", 0)
    if "total" in tokens:
        total = sum(counts.values())
        apart = tokens["total"] in (total, str(total))
    return usage(**counts, cache_apart=True, reasoning_apart=apart)


def file_part(given: Foreign) -> Part:
    return file(uri=given.get("url"), name=given.get("filename"), media_type=given.get("mime"))


def request_pieces(given: Foreign, author: Author) -> list[AuthoredPart]:
    """A request's text part, split into what `author` wrote and what OpenCode added."""
    part = as_text(given["text"])
    words = part["text"]
    if "opencodeComment" in members(given.get("metadata")) and (comment := _COMMENT.match(words)):
        return split_text(part, [(comment.end(), len(words), author)])
    by_harness = given.get("synthetic") or starts_with_frame(words)
    return split_text(part, [] if by_harness else typed_spans(words, author))


def reply_part(given: Foreign, provider: str | None, builder: Builder) -> Part:
    """A reply's text, reasoning or call, with the ids and signatures that its API wants back."""
    metadata = members(given.get("metadata"))
    api = next((name for name in _APIS if members(metadata.get(name))), provider or "")
    format, opaque_members = _APIS.get(api, ("opencode", ()))
    of_api = members(metadata.get(api)) if opaque_members else Foreign()
    opaque = next(filter(None, (string(of_api.get(name)) for name in opaque_members)), None)
    data: Json = {"id": of_api.get("itemId")}
    part: Part
    if given["type"] == "tool":
        state, key = given.an_object("state"), string(given.get("callID"))
        part = builder.call(given.get("tool"), state.get("input") or state.get("raw") or {}, key)
        data["call_id" if api == "openai" else "id"] = key
    elif given["type"] == "text":
        part = as_text(given["text"])
        message = {"id": of_api.get("itemId"), "phase": of_api.get("phase")}
        data = {"message": {name: value for name, value in message.items() if value}}
    else:
        part = {"type": "reasoning"}
        if not of_api.get("redactedData"):
            part["text"] = as_text(given.get("text"))["text"]
    if opaque:
        part["opaque"] = {"issuer": provider or "unknown", "data": opaque}
    if not opaque_members:
        data["metadata"] = without(metadata, "providerExecuted")
    if data := {name: value for name, value in data.items() if value}:
        part["vendor"] = vendor(format, safe(data))
    return part


def result_of(given: Foreign, builder: Builder) -> tuple[Part, list[AuthoredPart]] | None:
    """A finished call's result, and any text of the user's that is split off from it."""
    state, key = given.an_object("state"), string(given.get("callID"))
    metadata = members(state.get("metadata"))
    if state.get("status") not in ("completed", "error"):
        return None
    failed = state["status"] == "error"
    content = [as_text(state.get("error" if failed else "output"))]
    if failed and metadata.get("interrupted") and (output := string(metadata.get("output"))):
        content.insert(0, text(output))  # What it printed until then is what the model reads.
    for each in array(state.get("attachments")):
        with builder.reading(what="attachment", of=each):
            content.append(file_part(members(each)))
    part = builder.result(content, key, name=string(given.get("tool")), error=failed)
    message = content[0]["text"]
    # A tool can print any text, so the wording alone proves nothing.
    if failed and (refusal := re.match(f"(?:Error: )?{_REFUSAL}", message)):
        return part, split_off_typed(part, refusal.end(), [(refusal.end(), len(message))])
    if given.get("tool") == "question" and message.startswith(_ANSWERED):
        return part, split_off_typed(part, len(_ANSWERED), _answer_spans(message, metadata))
    return part, []


def _answer_spans(message: str, metadata: Foreign) -> Iterator[tuple[int, int]]:
    """The spans of the user's answers in a result of the form `"question"="answer", ...`."""
    end = len(_ANSWERED)
    for chosen in array(metadata.get("answers")):
        answer = ", ".join(filter(None, map(string, array(chosen))))
        if answer and (found := message.find(f'"="{answer}"', end)) >= 0:
            end = found + 3 + len(answer)
            yield found + 3, end
