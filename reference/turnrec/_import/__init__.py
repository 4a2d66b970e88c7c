"""The code that all importers share. An `Original` is an input file in another format.

An importer is the module `_formats/NAME/read.py`, with two functions:

    def split(original: Original) -> Iterable[T]:       # the data of each conversation
    def build(data: T, builder: Builder) -> None:       # adds one conversation's entries

A log is one conversation: its `split` is `return [original]`, and its `build` loops over
`original.rows()`. An export or a set of requests has many: its `split` is
`return original.documents()`, and its `build` gets one Row. A text format's `split` reads
`original.text()`. An API's importer builds on api.py, and also reads a live reply:

    def reply(body: Json, builder: Builder) -> None

Nothing here knows a format by name. A file is divided by the `Layout` in each format's row.

The input's JSON may have any shape, so an importer reads it through `foreign.py`. The caller
makes the Builder, and afterwards adds the header, the import's note and the seal. If `build` raises
Error, that conversation is reported as unreadable and the others go on. Within
`with builder.reading(row):`, the error Misshapen is counted as the loss of that one row.

An importer cannot drop text silently. `ledger.py` looks in the entries for all the text that the
input held. Text that is not there is a loss, unless the folder's `declared.py` exempts it.
If a text format's `split` gives several conversations, it gives a list, and each has the number of
its `first` line.
"""

from turnrec._import.branches import parents_first as parents_first
from turnrec._import.builder import Builder as Builder
from turnrec._import.facts import as_text as as_text
from turnrec._import.facts import file as file
from turnrec._import.facts import model as model
from turnrec._import.facts import time as time
from turnrec._import.facts import usage as usage
from turnrec._import.foreign import Foreign as Foreign
from turnrec._import.foreign import LogRow as LogRow
from turnrec._import.foreign import Misshapen as Misshapen
from turnrec._import.foreign import an_object as an_object
from turnrec._import.foreign import array as array
from turnrec._import.foreign import label as label
from turnrec._import.foreign import members as members
from turnrec._import.foreign import one_or_many as one_or_many
from turnrec._import.foreign import others as others
from turnrec._import.foreign import string as string
from turnrec._import.original import Original as Original
from turnrec._import.original import unpacked_name as unpacked_name
from turnrec._import.scan import Row as Row
