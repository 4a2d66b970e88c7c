"""Reading a model's name, and telling what was meant by one that cannot be right."""

from collections.abc import Iterator
from difflib import get_close_matches

from turnrec._core.context import parse_recipient
from turnrec._core.errors import UsageError
from turnrec._core.record import Record
from turnrec._core.text import quote
from turnrec._core.types import Recipient
from turnrec._formats import table
from turnrec._formats.row import Format
from turnrec._handoff.windows import listed_models
from turnrec._traits.makers import MAKERS, maker_of, provider_of

# Products whose names people write for their makers'.
_PRODUCTS = {"claude": "anthropic", "chatgpt": "openai", "gpt": "openai", "gemini": "google"}


def model_named(name: str) -> Recipient:
    whole = isinstance(name, str) and name.isprintable() and name == name.strip("/ ")
    if not whole or not name:
        raise UsageError(f"{quote(name)} is not PROVIDER/MODEL, as openai/gpt-5.2 is")
    return parse_recipient(name)


def doubts(recipient: Recipient, row: Format) -> Iterator[str]:
    """Any name may be some server's, so these are warnings."""
    model, agents = recipient["model"], set(table.targets()) - set(table.apis())
    provider, maker = recipient.get("provider", "").lower(), maker_of(model)
    if (first := provider or model.lower()) in agents:
        yield (
            f"{quote(first)} is an agent, not a {'provider' if provider else 'model'}: name its"
            f" model as PROVIDER/MODEL, and add --format {first}"
        )
    elif not provider and (first in MAKERS or first in _PRODUCTS):
        yield f"{quote(model)} is not a model: name one, as {_PRODUCTS.get(first, first)}/MODEL"
    elif provider and (meant := _provider_meant(provider, maker)):
        better = quote(f"{meant}/{model}")
        yield f"the provider is given as {quote(provider)}; did you mean {better}?"
    elif row.agent and row.agent.speaks and maker not in (None, row.agent.speaks.provider):
        yield f"{row.name} does not run {quote(model)}, which is {maker}'s; choose another format"


def _provider_meant(provider: str, maker: str | None) -> str | None:
    if provider in MAKERS:  # Google also serves other makers' models.
        return maker if provider not in (maker, "google") else None
    if provider.startswith(MAKERS):  # A service of the maker's, such as google-vertex.
        return None
    close = get_close_matches(provider, MAKERS, 1, 0.8)
    return _PRODUCTS.get(provider) or next(iter(close), None)


def needs_window(recipient: Recipient, row: Format) -> UsageError:
    name = "/".join(filter(None, (recipient.get("provider"), recipient["model"])))
    if doubt := next(doubts(recipient, row), None):
        return UsageError(doubt)
    message = f"the window of {quote(name)} is not known; give it, as in --window 32k"
    own = [each for each in listed_models() if each.startswith(f"{provider_of(recipient)}/")]
    close = get_close_matches(f"{provider_of(recipient)}/{recipient['model']}", own, 1, 0.8)
    return UsageError(message + "".join(f" (or did you mean {each}?)" for each in close))


def next_reader(record: Record) -> Recipient:
    """The model that last replied or was last handed the conversation, whichever came later."""
    for node in reversed(record.path()):
        if node["type"] == "handoff":
            to: Recipient = node["to"]
            return to
        author = node["author"]
        if node.get("role") == "assistant" and "model" in author:
            provider: Recipient = {"provider": author["provider"]} if "provider" in author else {}
            return {**provider, "model": author["model"]}
    return {}
