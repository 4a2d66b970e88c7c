"""Says which format a file is in, when an original was given in place of a record."""

import os
from dataclasses import replace

from turnrec._convert.detect import NotRead, detect
from turnrec._core.errors import Error, InvalidRecord
from turnrec._formats import table
from turnrec._import.sources import originals


def explained(error: InvalidRecord, path: str) -> InvalidRecord:
    """The error, reworded if the file is an original. Its code and line stay."""
    message = None
    if os.path.isfile(path):
        try:
            with originals(path, table.layouts()) as (found, archived):
                what = None if archived else detect(next(found)).what
            if what:
                message = f"this is {what}, not a record; convert it: turnrec import FILE -o OUT"
        except NotRead as unread:
            message = str(unread)
        except (Error, OSError):
            pass
    if message is None:
        return error
    return InvalidRecord([replace(error.problems[0], pointer="", message=message)], error.path)
