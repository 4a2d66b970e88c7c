"""File names for the records of conversations that have no name."""

import os
import re
from datetime import UTC, datetime

from turnrec._files.endings import DEFAULT_ENDING


def generated_name() -> str:
    """A new file name, made of the time and a random number."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.urandom(4).hex()}{DEFAULT_ENDING}"


def is_generated(path: str) -> bool:
    """Whether `generated_name` may have given a file its name."""
    pattern = "[0-9]{8}-[0-9]{6}-[0-9a-f]{8}" + re.escape(DEFAULT_ENDING)
    return re.fullmatch(pattern, os.path.basename(path)) is not None
