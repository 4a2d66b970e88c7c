"""Calling a server that speaks OpenAI's Chat Completions."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

from turnrec._convert.replies import read_reply
from turnrec._core.errors import Error, UsageError
from turnrec._core.record import Record
from turnrec._core.text import quote
from turnrec._core.types import Author, Entry
from turnrec._formats import openai_chat, table
from turnrec._handoff.summariser import Summary
from turnrec._history.vendor import data_of
from turnrec._live import require
from turnrec._render import select
from turnrec._render.conversation import Request

if TYPE_CHECKING:
    import openai

KEY_VARIABLE, URL_VARIABLE = "OPENAI_API_KEY", "OPENAI_BASE_URL"
_RETRIES = 4
# A shorter key is a placeholder for a local server, such as "ollama", and no secret.
_SHORTEST_SECRET = 12
_OPENAI, _OPENAI_KEYS = "https://api.openai.com/v1", ("sk-proj-", "sk-svcacct-", "sk-admin-")
# Settings that some models refuse, each with its other name if it has one.
_OPTIONAL = {"max_tokens": "max_completion_tokens", "temperature": None, "logprobs": None}
# The `finish_reason`s of a complete reply. Those of a failed reply are too many to list.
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


class Overflow(Error):
    """The request does not fit the model's window."""


@dataclass(frozen=True)
class Reply:
    request: dict[str, Any]  # As the server accepted it.
    turn: Entry  # Not yet appended to a record.
    logprobs: Any

    @property
    def text(self) -> str:
        return text_of(self.turn)


def text_of(turn: Entry) -> str:
    return "".join(part.get("text", "") for part in turn["parts"] if part["type"] == "text")


def request_for(record: Record, model: str, next: str | None = None) -> Request:
    """The record's context as a Chat Completions request. `next` is a new user message."""
    # A server's name for a model is not PROVIDER/MODEL, even if it has a slash.
    selection = replace(select(record, table.terms(), next=next), recipient={"model": model})
    exported = openai_chat.FORMAT.exporter().export(selection)
    assert isinstance(exported.value, dict)
    return Request(exported.value, exported.changes)


class Server:
    """The one server that is called. No message shows its key, or a password in its URL."""

    def __init__(self, url: str | None, timeout: float) -> None:
        if not (url := url or os.environ.get(URL_VARIABLE)):
            raise UsageError(f"there is no default server; give --base-url, or set {URL_VARIABLE}")
        self.name, self._timeout = _host(url), timeout
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch("[!-~]*", self._key):
            raise UsageError(f"{KEY_VARIABLE} holds a space or a character that no key has")
        self._withholds_key = bool(self._key) and not _key_belongs_to(self._key, url)
        require("openai")
        import openai

        class Client(openai.OpenAI):
            @property
            def default_headers(self) -> dict[str, str | openai.Omit]:
                """Leaves out the headers that the SDK takes from the environment for OpenAI."""
                kind = "application/json"
                return {"Accept": kind, "Content-Type": kind, "User-Agent": self.user_agent}

        self._refused: dict[str, set[str]] = {}
        base, _, query = url.partition("?")
        self._client = Client(
            base_url=base,
            default_query=dict(parse_qsl(query, keep_blank_values=True)),
            # The SDK wants a key even where the server does not.
            api_key=self._key if self._key and not self._withholds_key else "none",
            timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=_RETRIES,
            # A redirect would take the conversation to a host that nobody named.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def holds_key(self, text: str) -> bool:
        return len(self._key) >= _SHORTEST_SECRET and self._key in text

    def complete(self, model: str, arguments: Mapping[str, Any]) -> Reply:
        """One reply, which may be empty. The SDK retries what is worth retrying."""
        if not model.strip() or not model.isprintable():
            raise UsageError("the model's name is blank, or holds a control character")
        request, raw = self._post(model, arguments)
        try:
            body = json.loads(raw)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise self._error(model, "the reply is not a JSON object; does the URL end in /v1?")
        if self.holds_key(json.dumps(body)):
            raise self._error(model, "the reply holds the key, so it is not kept")
        try:
            turns = read_reply(body, openai_chat.FORMAT.name)
        except Error as error:
            raise self._error(model, str(error)) from None
        if not turns:
            raise self._error(model, "the reply is empty")
        turn = turns[-1]  # The first choice comes last.
        if "model" not in turn["author"]:
            turn["author"] = Author(kind="model", model=model, named_by="request")
        first = body["choices"][0]
        return Reply(request, turn, first.get("logprobs") if isinstance(first, dict) else None)

    def _post(self, model: str, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], bytes]:
        """The accepted request and the reply's body. Retries without settings that are refused."""
        import openai

        refused = self._refused.setdefault(model, set())
        while True:
            request = _without_refused({"model": model, **arguments}, refused)
            try:
                response = self._client.chat.completions.with_raw_response.create(**request)
                return request, response.http_response.content
            except openai.APITimeoutError:
                cause = f"no reply within {self._timeout:g} s, in {_RETRIES + 1} tries"
                raise self._error(model, cause) from None
            except openai.APIConnectionError as error:
                raise self._error(model, f"no connection ({error.__cause__ or error})") from None
            except openai.APIStatusError as error:
                unsupported = _unsupported(_OPTIONAL.keys() & request.keys(), error.body)
                can_retry = error.status_code in (400, 403, 422) and unsupported
                if not can_retry or _is_overflow(error.body):
                    raise self._status_error(model, error) from None
                refused |= unsupported

    def _status_error(self, model: str, error: "openai.APIStatusError") -> Error:
        status, body = error.status_code, error.body
        if status in (401, 403) and self._withholds_key:
            advice = f"to send it here, name this server in {URL_VARIABLE}"
            cause = f"{KEY_VARIABLE} is for another server; {advice}"
            return self._error(model, f"status {status}: {cause}")
        if status == 401:  # Such a message tends to quote a piece of the key.
            advice = f"set {KEY_VARIABLE} to a key that this server takes"
            return self._error(model, f"status 401: {advice}")
        reason = str(body.get("message", body) if isinstance(body, dict) else body or "no reason")
        failure = self._error(model, f"status {status}: {reason}")
        overflow = status == 413 or (status != 429 and _is_overflow(body))
        return Overflow(str(failure)) if overflow else failure

    def _error(self, model: str, cause: str) -> Error:
        """An error that names the model and the server, and does not show the key."""
        if self._key:
            boundary = "" if len(self._key) >= _SHORTEST_SECRET else r"\b"
            cause = re.sub(boundary + re.escape(self._key) + boundary, "[key]", cause)
        return Error(f"{model} at {self.name}: {' '.join(cause.split())[:400]}")

    def summary(self, model: str, prompt: str) -> Summary:
        """A summariser for `hand_off`."""
        reply = self.complete(model, {"messages": [{"role": "user", "content": prompt}]})
        if cause := why_incomplete(reply.turn):
            raise self._error(model, f"the summary {cause}")
        return Summary(reply.text, reply.turn["author"], reply.turn.get("usage"))


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        plain = url.isprintable() and url.isascii() and not {" ", "#"} & set(url)
        if plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.netloc.rpartition("@")[2]
    except ValueError:
        pass
    raise UsageError("the base URL must look like http://127.0.0.1:8080/v1")


def _key_belongs_to(key: str, url: str) -> bool:
    """False if the environment, or the key's own form, shows that it is another server's."""
    owner = os.environ.get(URL_VARIABLE) or (_OPENAI if key.startswith(_OPENAI_KEYS) else url)
    return owner.lower().split("/")[:3] == url.lower().split("/")[:3]  # The scheme and the host.


def _without_refused(request: dict[str, Any], refused: set[str]) -> dict[str, Any]:
    """Removes the refused settings from the request, or gives them their other names."""
    for name in refused & request.keys():
        value = request.pop(name)
        if other := _OPTIONAL[name]:
            request[other] = value
    if "logprobs" not in request:
        request.pop("top_logprobs", None)
    return request


def why_incomplete(turn: Entry) -> str | None:
    """Why a reply is not a whole answer, as a phrase such as "is a refusal". None if it is."""
    vendor_data = map(data_of, turn["parts"])
    if any("refusal" in (data.get("field"), data.get("type")) for data in vendor_data):
        return "is a refusal"
    if "stop" not in turn:
        return "may be unfinished: the server gave no `finish_reason`"
    if turn["stop"] == "length":
        return "was cut off at the limit on tokens"
    if turn["stop"].lower() not in _FINISHED:
        return f"is not known to be finished: it stopped for {quote(turn['stop'])}"
    return None


def _is_overflow(error: object) -> bool:
    """Whether an error's body says that the request does not fit the model's window."""
    return any(map(_OVERFLOW.search, _error_texts(error)))


def _unsupported(settings: Iterable[str], error: object) -> set[str]:
    """The settings that an error's body says the model lacks. A mention alone does not say so."""
    sentences = [each for reason in _error_texts(error) for each in re.split(r"\.\s", reason)]
    refusals = " ".join(filter(_UNSUPPORTED.search, sentences))
    # Followed by its value, the name is in a copy of the request.
    return {s for s in settings if re.search(rf"""(?i){s}\b(?!['"]: ?(\d|true))""", refusals)}


def _error_texts(error: object) -> Iterator[str]:
    """The texts in an error's body, without the members in which it echoes the request."""
    if isinstance(error, str):
        yield error
    elif isinstance(error, list):
        for each in error:
            yield from _error_texts(each)
    elif isinstance(error, dict):
        if "msg" in error:  # One of pydantic's findings.
            yield f"{error.get('loc', '')} {error['msg']}"
        for name in ("error", "errors", "message", "detail", "code", "type", "metadata", "raw"):
            yield from _error_texts(error.get(name))
