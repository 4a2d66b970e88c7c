"""How a format's conversations lie in a file, and its files in a folder."""

from collections.abc import Callable
from dataclasses import dataclass

from turnrec._core.types import Json


@dataclass(frozen=True)
class Layout:
    """How a format arranges conversations in a file, and files in an account's export.

    A file is split before its format is known, so all formats' layouts apply to it.
    """

    # The members that hold a conversation's messages. An object that has one is a document, and
    # reading resumes at such an object after damage.
    containers: tuple[str, ...] = ()
    # Whether an object without a container is a document all the same.
    is_document: Callable[[Json], bool] = lambda _: False
    # Whether an object that is no document is a message. A run of messages is one conversation.
    is_message: Callable[[Json], bool] = lambda _: False
    # An account's export is a folder with files of conversations, whose names match this pattern,
    # and one of `account_files`. Its other files are attachments and settings.
    account_conversations: str | None = None
    account_files: tuple[str, ...] = ()
    # A pattern for the names of an export's archives that hold only attachments and settings.
    account_archives: str | None = None
