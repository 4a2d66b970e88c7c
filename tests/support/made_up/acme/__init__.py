"""An API. A request is `{"dialog": [LINE, ...]}`, and a reply is `{"model": ..., "line": LINE}`.

A line has `who`, and one of `says`, `calls` and `gives`. The last two come with a `ticket`.
"""

from dataclasses import replace

from turnrec._formats.row import Api, Format
from turnrec._history.vendor import type_of
from turnrec._traits.format import Layout, Terms
from turnrec._traits.profile import API
from turnrec._traits.shapes import has, messages_in

PROFILE = replace(
    API, format="acme", maker="acme", issuer="acme", tool_name="[a-z0-9_]+", media=frozenset()
)
FORMAT = Format(
    __name__,
    "acme",
    "an Acme request",
    detect=lambda value: any(has(line, "who") for line in messages_in(value, "dialog")),
    layout=Layout(
        containers=("dialog",),
        is_message=lambda value: "who" in value,
        account_conversations=r"dialogs\.json",
        account_files=("acme.ini",),
    ),
    terms=Terms(id_members=("ticket",), run_by_provider=lambda call: type_of(call) == "house"),
    api=Api(lambda _: PROFILE, provider="acme"),
)
