"""From a record to what another program takes. The record is never altered; changes are listed.

    selection = select(record, history=False, next=None, recipient=None)   # selection.py
    conversation = prepare(selection, profile)                             # preparing.py
    exported = export(selection)                                           # <format>/exporter.py

`select` says which items are to be written, and for whom. `candidate` does the same for a context
that is in no record yet. `prepare` applies the repairs that a `Profile` (profiles.py) calls for,
and gives messages that still hold the record's kinds of part. An exporter only spells those in
its format: each `exporter.py` has `export(selection: Selection) -> Exported`.

`requests.render(selection, format)` gives the checked request for one of the four APIs.
`selection.can_read(part, profile)` says whether opaque state may go to the recipient, and
vendor.py says what the exporters expect in a part's `vendor.data`.
"""

from turnrec._render.conversation import Change, Conversation, Exported, Message
from turnrec._render.profiles import Profile, profile_for
from turnrec._render.repair import prepare
from turnrec._render.select import Selection, candidate, select

__all__ = [
    "Change",
    "Conversation",
    "Exported",
    "Message",
    "Profile",
    "Selection",
    "candidate",
    "prepare",
    "profile_for",
    "select",
]
