"""The tokenizers that `count_with` can name."""

import os
import re
from collections.abc import Callable
from importlib import import_module
from typing import Any

from turnrec._core.errors import UsageError
from turnrec._core.text import quote
from turnrec._handoff.estimate import estimator
from turnrec._handoff.families import Family

Count = Callable[[str], int]


def counter(choice: str | os.PathLike[str] | Count | None, family: Family) -> tuple[str, Count]:
    """The counter that `count_with` chooses: its name for a handoff's `budget`, and itself."""
    if choice is None or choice == "estimate":
        return "estimate", estimator(family.tokenizer)
    if callable(choice):
        return "custom", choice
    name = os.fspath(choice)
    if re.fullmatch(r"gpt2|[a-z]+\d+k_[a-z]+", name):
        return f"tiktoken:{name}", _tiktoken(name)
    local = os.path.exists(name) or name.endswith(".json")
    if not local and not re.fullmatch(r"\w[\w.-]*/[\w.-]+", name):
        raise UsageError(
            f"{quote(name)} names no tokenizer; give a tiktoken encoding such as o200k_base, a"
            " Hugging Face model as OWNER/NAME, or the path of a tokenizer.json"
        )
    # A path is personal data, and `budget` cannot be redacted (`content-in-units`).
    return f"huggingface:{'file' if local else name}", _hugging_face(name, local)


def _extra(module: str, requirement: str) -> Any:
    """Imports an optional dependency, or raises UsageError that says how to install it."""
    try:
        return import_module(module)
    except ImportError:
        message = f"this counter needs {module}; install it with: pip install {requirement}"
        raise UsageError(message) from None


def _tiktoken(name: str) -> Count:
    tiktoken = _extra("tiktoken", "tiktoken")
    if name not in (known := tiktoken.list_encoding_names()):
        raise UsageError(f"tiktoken has no encoding {quote(name)}; choose from {', '.join(known)}")
    try:
        encoding = tiktoken.get_encoding(name)
    except (OSError, ValueError) as error:
        raise UsageError(_unavailable(name, error)) from None

    def count(text: str) -> int:
        # Its pattern overflows the stack on a very long run of one kind of character.
        blocks = (text[at : at + 100_000] for at in range(0, len(text), 100_000))
        return sum(len(encoding.encode_ordinary(block)) for block in blocks)

    return count


def _hugging_face(name: str, local: bool) -> Count:
    tokenizers = _extra("tokenizers", "tokenizers")
    if not hasattr(tokenizers.Tokenizer, "compile"):
        raise UsageError("this counter needs tokenizers 1.0 or later: pip install -U tokenizers")
    path = os.path.join(name, "tokenizer.json") if os.path.isdir(name) else name
    load = tokenizers.Tokenizer.from_file if local else tokenizers.Tokenizer.from_pretrained
    try:
        tokenizer = load(path).compile()
    except Exception as error:  # The hub's client has errors of many unrelated classes.
        raise UsageError(_unavailable(name, error)) from None
    # A tokenizer.json may ask for text to be cut to its model's length, which would hide the rest.
    whole = {"add_special_tokens": False, "truncation": None, "padding": None}
    return lambda text: len(tokenizer.encode(text, encode_special_tokens=True, **whole))


def _unavailable(name: str, error: Exception) -> str:
    cause = " ".join(str(error).split())[:200]
    return f"the tokenizer {name} cannot be loaded ({cause}); the default estimate needs none"
