"""`search` and `show` as tools for the model of a recorded client."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from turnrec._convert.export import to_format
from turnrec._core.errors import Error, UsageError
from turnrec._core.record import Record
from turnrec._core.text import printable, quote
from turnrec._core.types import Entry, Tool
from turnrec._files.compose import new_header
from turnrec._formats import table
from turnrec._formats.names import ApiFormat
from turnrec._handoff.briefing import RECALL_TOOLS
from turnrec._history.parts import HARNESS, call_ids_in, parts_of, text
from turnrec._history.vendor import json_object, raw_json
from turnrec._recording.names import current_conversation
from turnrec._recording.proxy import store_of
from turnrec._render import wording
from turnrec._views.recall import DATA_WARNING, search, show

_HITS = 8
_STRING = {"type": "string"}
_PARAMETERS: tuple[dict[str, Any], ...] = (
    {"query": _STRING},
    {"ids": {"type": "array", "items": _STRING}, "page": {"type": "integer"}},
)


class RecallTools:
    """Two tools with which a model looks up what is no longer in its context.

    `client` is what `recording` returned. The tools read only the record of the `conversation` that
    they are called in, or the client's one file. Iterate over this to get them as plain functions,
    which any framework takes. They return an error as text, for the model to read.
    """

    def __init__(self, client: object) -> None:
        store = store_of(client)

        def search_conversation(query: str) -> str:
            """Search all of this conversation, also the earlier turns that you cannot see.

            Args:
                query: Words or a question.
            """
            try:
                return _hits(store.current_record(current_conversation().name), query)
            except Error as error:
                return wording.note(wording.label(str(error)))

        def show_conversation_turns(ids: list[str], page: int = 1) -> str:
            """Read earlier turns of this conversation whole, by their ids.

            Args:
                ids: Ids from a search or a harness note, such as t12.
                page: Which page of a long answer to give. The first is 1.
            """
            try:
                shown = show(store.current_record(current_conversation().name), ids, page=page)
            except Error as error:
                return wording.note(wording.label(str(error)))
            text, newline, last_line = shown.rpartition("\n")
            return text + newline + last_line.replace("--page", "page")

        self._functions: list[Callable[..., str]] = [search_conversation, show_conversation_turns]

    def __iter__(self) -> Iterator[Callable[..., str]]:
        return iter(self._functions)

    def definitions(self, format: ApiFormat | str) -> list[Any]:
        """The items for a request's `tools`: `anthropic`, `openai-chat` or `openai-responses`."""
        if format not in table.apis():
            raise UsageError(f"{quote(format)} is no API; choose from {', '.join(table.apis())}")
        tools: list[Tool] = []
        for function, parameters in zip(self._functions, _PARAMETERS, strict=True):
            schema = {"type": "object", "properties": parameters, "required": [*parameters][:1]}
            description = inspect.getdoc(function) or ""
            tools.append(
                {"name": function.__name__, "description": description, "schema": raw_json(schema)}
            )
        turn: Entry = {"type": "turn", "author": HARNESS, "origin": "supplied"}
        declaring: Entry = {**turn, "id": "t", "parent": None, "role": "system"}
        asking: Entry = {**turn, "id": "u", "parent": "t", "role": "user", "parts": [text("?")]}
        record = Record(
            [new_header(), {**declaring, "parts": [{"type": "tools", "tools": tools}]}, asking]
        )
        definitions: list[Any] = to_format(record, format)["tools"]
        return definitions

    def call(self, name: str, arguments: str | Mapping[str, Any]) -> str | None:
        """Runs a model's call, whose arguments may be JSON text. None if it is of another tool."""
        if name not in RECALL_TOOLS:
            return None
        function = self._functions[RECALL_TOOLS.index(name)]
        given = json_object(arguments) if isinstance(arguments, str) else arguments
        try:
            return function(**given or {})
        except TypeError:
            return wording.note(f"the arguments do not fit the definition of {name}.")


def _hits(record: Record, query: str) -> str:
    """The best hits as quotations, without the earlier searches and their results."""
    parts = (part for entry in record for part in parts_of(entry) if part["type"] == "tool_call")
    own_calls = {part["call"] for part in parts if part.get("name") in RECALL_TOOLS}
    hits = search(record, query, limit=_HITS + 2 * len(own_calls))
    hits = [hit for hit in hits if own_calls.isdisjoint(call_ids_in(record[hit.id]))][:_HITS]
    if not hits:
        return wording.note("nothing in this conversation matches.")
    quotations = (
        wording.quotation(
            printable(hit.snippet), id=hit.id, seat=hit.role, author=wording.author_name(hit.author)
        )
        for hit in hits
    )
    return "\n".join([DATA_WARNING, *quotations])
