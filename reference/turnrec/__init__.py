"""Portable, checkable records of conversations with language models."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from turnrec._convert.conversations import each_from_format, from_format
    from turnrec._convert.export import to_format
    from turnrec._core.errors import Error, InvalidRecord, Problem
    from turnrec._core.record import Record
    from turnrec._core.types import Entry, Part
    from turnrec._edit.draft import seal
    from turnrec._edit.redact import redact
    from turnrec._files.read import read, stream, validate, verify
    from turnrec._files.write import write
    from turnrec._handoff.hand_off import hand_off
    from turnrec._writer import Writer

__all__ = [
    "Entry",
    "Error",
    "InvalidRecord",
    "Part",
    "Problem",
    "Record",
    "Writer",
    "each_from_format",
    "from_format",
    "hand_off",
    "read",
    "redact",
    "seal",
    "stream",
    "to_format",
    "validate",
    "verify",
    "write",
]

# Each name is imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "Entry": "_core.types",
    "Error": "_core.errors",
    "InvalidRecord": "_core.errors",
    "Part": "_core.types",
    "Problem": "_core.errors",
    "Record": "_core.record",
    "Writer": "_writer",
    "each_from_format": "_convert.conversations",
    "from_format": "_convert.conversations",
    "hand_off": "_handoff.hand_off",
    "read": "_files.read",
    "redact": "_edit.redact",
    "seal": "_edit.draft",
    "stream": "_files.read",
    "to_format": "_convert.export",
    "validate": "_files.read",
    "verify": "_files.read",
    "write": "_files.write",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'turnrec' has no attribute {name!r}")
        return getattr(import_module(f"turnrec.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
