"""Finding keys and passwords by their look. This needs the `secrets` extra, which is Kingfisher.

Only its scanner is used, which works offline. Its validator would send each key to its provider.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

from turnrec._core.errors import UsageError
from turnrec._core.text import counted
from turnrec._core.types import Entry
from turnrec._edit import escapes, texts
from turnrec._history.parts import without

INSTALL = "pip install kingfisher-secret-scanner"
# A shorter piece of a credential, such as a user's name, would match harmless text too.
_SHORTEST_PIECE = 8


@dataclass(frozen=True)
class Secret:
    entry: str
    rule: str
    text: str
    # False for a piece that is a secret only beside another, such as half of a pair of keys.
    certain: bool


def is_installed() -> bool:
    return find_spec("kingfisher_sdk") is not None


@cache
def _scanner() -> Any:
    if not is_installed():
        raise UsageError(f"finding secrets needs the `secrets` extra: {INSTALL}")
    from kingfisher_sdk import Scanner

    return Scanner()


def secrets_in(entries: Iterable[Entry]) -> Iterator[Secret]:
    scanner = _scanner()
    for entry in entries:
        parts = [without(part, "opaque") for part in entry.get("parts", ())]
        plain = map(escapes.plain, dict.fromkeys(texts.of_entry({**entry, "parts": parts})))
        data = "\n".join(plain).replace("\0", "\n").encode(errors="replace")
        if not data:
            continue
        for each in scanner.scan(data):
            stored = data[each.location["start_offset"] : each.location["end_offset"]]
            text = stored.decode(errors="ignore") if each.is_base64_encoded else each.secret
            if each.visible or len(text) >= _SHORTEST_PIECE:
                yield Secret(entry["id"], each.rule_id.rpartition(".")[2], text, each.visible)


def signing_warnings(entries: Iterable[Entry]) -> list[str]:
    """Warns of secrets, since a signed record will be shared. Gives nothing without the scanner."""
    secrets = secrets_in(entries) if is_installed() else ()
    rules = {secret.entry: secret.rule for secret in secrets if secret.certain}
    if not rules:
        return []
    id, rule = next(iter(rules.items()))
    others = len(rules) - 1
    more = f", like {counted(others, 'other entry', 'other entries')}" if others else ""
    return [f"{id} seems to hold a secret ({rule}){more}; to take it out, use `redact --secrets`"]
