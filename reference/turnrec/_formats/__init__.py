"""The outside formats. All that is known of one stands in its folder, which `table.py` lists.

    __init__.py   its row, `FORMAT`, and for an API its profile
    read.py       its importer
    write.py      its exporter, if it has one
    check.py      for an API, why the provider would refuse a request

Every row is loaded to detect a file or to list the formats, so an `__init__.py` imports neither
`_import` nor `_render`. `row.py` says what a row holds.
"""
