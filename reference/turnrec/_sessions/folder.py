"""The user's data folder, which only that user can read.

records/ID.turnrec.jsonl    one for each conversation, whichever agents it went through
links/ID.json               the sessions that continue that record
logs/ID.AGENT.jsonl         the last log written for an agent that takes it from any folder
failures/KEY                the hook's errors and warnings, which the agents do not show
"""

import glob
import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from turnrec._files.access import owner_only
from turnrec._files.endings import DEFAULT_ENDING
from turnrec._files.locks import lock
from turnrec._files.write import created


def root() -> Path:
    return platformdirs.user_data_path("turnrec", appauthor=False)


def links() -> Path:
    return root() / "links"


def logs() -> Path:
    return root() / "logs"


def logs_of(record: Path) -> list[Path]:
    return list(logs().glob(f"{glob.escape(name_of_record(record))}.*"))


def failure_path(about: Path | str) -> Path:
    """The file for the hook's failure or warning that concerns a log or a record."""
    return root() / "failures" / hashlib.sha256(os.fsencode(about)).hexdigest()[:16]


def records_folder() -> Path:
    return root() / "records"


def records() -> list[Path]:
    return sorted(records_folder().glob(f"*{DEFAULT_ENDING}"))


def record_path(name: str) -> Path:
    return records_folder() / f"{name}{DEFAULT_ENDING}"


def name_of_record(path: Path) -> str:
    return path.name.removesuffix(DEFAULT_ENDING)


def stored_record(name: str) -> Path | None:
    """The store's own path of a file, if the file is one of its records."""
    given = Path(name).resolve()
    own = record_path(name_of_record(given))
    return own if own.resolve() == given else None


def write_private(path: Path, lines: Iterable[bytes], force: bool = False) -> None:
    """Writes a file that only the user can read, and creates its folder likewise."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    with created(path, force) as file:
        os.chmod(file.name, 0o600)
        file.writelines(lines)


@contextmanager
def locked() -> Iterator[None]:
    """Keeps other commands from writing to the folder, and removes what a killed one left."""
    root().mkdir(0o700, parents=True, exist_ok=True)
    with open(root() / "lock", "ab", opener=owner_only) as file:
        lock(file)
        for unfinished in root().glob("*/.turnrec-*.part"):
            shutil.rmtree(unfinished)
        yield
