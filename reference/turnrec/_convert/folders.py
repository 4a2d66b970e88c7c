"""The originals in a folder, and which of them need no record of their own."""

import os
from collections.abc import Iterable, Sequence

from turnrec._convert.conversations import Outcome
from turnrec._formats import table
from turnrec._import.sources import candidates


def files_in(paths: Iterable[str]) -> list[tuple[str, bool]]:
    """Each file once, and whether it was named itself and not just found in a folder."""

    def fail(error: OSError) -> None:
        raise error

    files: dict[str, tuple[str, bool]] = {}
    for path in paths:
        if not os.path.isdir(path):
            files[os.path.realpath(path) if path != "-" else path] = path, True
            continue
        below = [
            os.path.relpath(os.path.join(folder, name), path).replace(os.sep, "/")
            for folder, _, names in os.walk(path, onerror=fail)
            for name in names
        ]
        for relative in candidates(below, table.layouts()):
            if os.path.isfile(file := os.path.normpath(os.path.join(path, relative))):
                files.setdefault(os.path.realpath(file), (file, False))
    return list(files.values())


def included(made: Sequence[Outcome]) -> set[int]:
    """The places of the records whose original another of these records holds as well."""
    holders: dict[str, list[int]] = {}
    for at, outcome in enumerate(made):
        for name in outcome.taken:
            holders.setdefault(os.path.realpath(name), []).append(at)
    found: set[int] = set()
    # Fewest taken first, so that of two files that take each other in, one stays.
    for at in sorted(range(len(made)), key=lambda at: len(made[at].taken)) if holders else ():
        others = holders.get(os.path.realpath(made[at].original), ())
        if any(other != at and other not in found for other in others):
            found.add(at)
    return found
