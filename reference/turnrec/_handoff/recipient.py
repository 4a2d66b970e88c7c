"""Reading a model's name."""

from turnrec._core.context import parse_recipient
from turnrec._core.errors import UsageError
from turnrec._core.text import quote
from turnrec._core.types import Recipient


def model_named(name: str) -> Recipient:
    whole = isinstance(name, str) and name.isprintable() and name == name.strip("/ ")
    if not whole or not name:
        raise UsageError(f"{quote(name)} is not PROVIDER/MODEL, as openai/gpt-5.2 is")
    return parse_recipient(name)
