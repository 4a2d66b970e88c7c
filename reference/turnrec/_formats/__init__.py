"""The outside formats. Each has a folder, which `table.py` lists, with some of these files:

    __init__.py   `FORMAT`, the format's row in the table, and for an API its profile
    read.py       the importer
    log.py        for the importer: the rows of an agent's log, and its related files
    parts.py      for the importer: a message's content as parts, and their authors
    turns.py      for the importer: the entries that a log's messages become
    declared.py   the labels, bookkeeping and duplicates that a record need not hold
    write.py      the exporter
    check.py      for an API, why the provider would refuse a request
    wire.py       for an API, its exchanges over HTTP
    sessions.py   for an agent, where it keeps its sessions
    settings.py   for an agent, the model and window that its settings choose
    windows.json  for an agent, the windows of its own list of models; it is generated

Every row is loaded to detect a file or to list the formats, so an `__init__.py` imports neither
`_import` nor `_render`. `row.py` says what a row holds.
"""
