"""Writing a record in an outside format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, overload

from turnrec._convert import plugins
from turnrec._core.errors import UsageError
from turnrec._core.record import Record
from turnrec._formats import table
from turnrec._formats.names import ApiFormat, ExportFormat
from turnrec._render import Change, Exported, select
from turnrec._render.conversation import Request


class Rows(list[Any]):
    """The lines of a log, as values.

    An agent's log has its `session` id, and the shell `commands` that resume the session once the
    log is saved as session.jsonl in the current folder.
    """

    changes: tuple[Change, ...]
    session: str | None = None
    commands: tuple[str, ...] = ()


class Text(str):
    changes: tuple[Change, ...]


def exported(
    record: Record,
    format: str,
    *,
    next: str | None,
    history: bool,
    recipient: str | None,
    arguments: Sequence[str] = (),
) -> Exported:
    """The exporter's own result, which `to_format` turns into the public types."""
    row = plugins.named(format, exporting=True)
    if isinstance(row, plugins.Plugin) and (history or next is not None or recipient is not None):
        raise UsageError(f"the plug-in {format} takes no next message, history or recipient")
    selection = select(record, table.terms(), history=history, next=next, recipient=recipient)
    return row.exporter().export(replace(selection, arguments=arguments))


@overload
def to_format(
    record: Record,
    format: ApiFormat,
    *,
    next: str | None = None,
    history: bool = False,
    recipient: str | None = None,
) -> Request: ...
@overload
def to_format(
    record: Record,
    format: ExportFormat | str,
    *,
    next: str | None = None,
    history: bool = False,
    recipient: str | None = None,
) -> Any: ...
def to_format(
    record: Record,
    format: ExportFormat | str,
    *,
    next: str | None = None,
    history: bool = False,
    recipient: str | None = None,
) -> Request | Rows | Text:
    """The record's context in another format, or with `history` its whole path.

    For an API this is a dict of its SDK's keyword arguments, without `model`. A document is a dict
    too, a log is a list of rows, and Markdown or a plug-in's format is text. Each has `changes`,
    which lists every way in which it differs from the record, each with a `kind`, an `entry` and a
    `message`.

    `next` is a further message from the user. `recipient` is PROVIDER/MODEL, and defaults to the
    last handoff's `to`. Raises Error if no request can be made that the API would take.
    """
    result = exported(record, format, next=next, history=history, recipient=recipient)
    if isinstance(result.value, dict):
        return Request(result.value, result.changes)
    value = Text(result.value) if isinstance(result.value, str) else Rows(result.value)
    value.changes = tuple(result.changes)
    if isinstance(value, Rows):
        value.session = result.details.get("session")
        value.commands = tuple(result.details.get("commands", ()))
    return value
