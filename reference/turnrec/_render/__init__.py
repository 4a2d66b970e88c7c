"""From a record to what another program takes. The record is never altered; changes are listed.

    selection = select(record, terms, history=False, next=None, recipient=None)   # select.py
    conversation = prepare(selection, profile)                                    # repair.py
    exported = export(selection)                                        # _formats/NAME/write.py

`select` says which items are to be written, and for whom. A handoff makes its own `Selection`, of
items that are in no record yet. `prepare` applies the repairs that a `Profile` calls for, and
gives messages that still hold the record's types of part. An exporter calls `prepare`, and then
only serialises those messages. An API's exporter builds on write.py and check.py, and an agent's
on resume.py.

The *target* is the format that is written, and its *maker* is the provider that defined it. A
*history* is an export of the whole path, as opposed to a request for the next reply.

Nothing here knows a format by name. What differs between targets is a field of `Profile`, and what
differs between the formats that parts came from is a field of `Terms`. Both are in `_traits`.
"""

from turnrec._render.conversation import Change as Change
from turnrec._render.conversation import Conversation as Conversation
from turnrec._render.conversation import Exported as Exported
from turnrec._render.conversation import Message as Message
from turnrec._render.repair import prepare as prepare
from turnrec._render.select import Selection as Selection
from turnrec._render.select import select as select
from turnrec._traits.profile import Profile as Profile
