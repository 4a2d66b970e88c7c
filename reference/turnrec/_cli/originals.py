"""Originals, where a command expects a record."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from turnrec._cli import common
from turnrec._convert.conversations import outcomes_in
from turnrec._convert.detect import NoConversation, NotRead
from turnrec._core.errors import Error, InvalidRecord
from turnrec._core.record import Record
from turnrec._files.endings import names_a_record
from turnrec._formats import table
from turnrec._import.sources import originals


def explained(error: InvalidRecord, path: str) -> InvalidRecord:
    """The error, reworded if the file is an original. Its code and line stay."""
    message = None
    if os.path.isfile(path):
        try:
            with originals(path) as (found, archived):
                what = None if archived else table.FORMATS[table.detect(found[0])].what
            if what:
                message = f"this is {what}, not a record; convert it: turnrec import FILE -o OUT"
        except NotRead as unread:
            message = str(unread)
        except (Error, OSError):
            pass
    if message is None:
        return error
    return InvalidRecord([replace(error.problems[0], pointer="", message=message)], error.path)


def imported(
    source: str | IO[bytes], path: str, as_record: InvalidRecord, encoding: str | None
) -> Record:
    """The record of an original's one conversation. Raises `as_record` if it is no original."""
    if names_a_record(path):
        raise as_record
    name, found = common.name(path), None
    with _naming(name, as_record):
        for outcome in outcomes_in(source, name, None, strict=False, encoding=encoding):
            if outcome.error or (outcome.record and found):
                cause = outcome.error or "it holds several conversations"
                advice = "; make a record of each first: turnrec import FILE -o records/"
                raise Error(cause + advice * bool(found))
            found = outcome if outcome.record else found
        if not found or not found.record:
            raise Error("there is no message in it")
    common.warn_of_import(name, found.losses, found.guesses)
    return found.record


@contextmanager
def _naming(name: str, as_record: InvalidRecord) -> Iterator[None]:
    try:
        yield
    except NoConversation:
        raise as_record from None
    except Error as error:
        raise Error(f"{name}: {error}") from None
