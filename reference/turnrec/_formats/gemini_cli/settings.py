"""What the user has set in Gemini CLI: its model, and when it compacts."""

import os
from collections.abc import Sequence
from pathlib import Path

from turnrec._formats.gemini_cli.sessions import own_folder
from turnrec._formats.settings import Setup, read_settings
from turnrec._traits.shapes import at, string_at


def setup(project: str, model: str | None, arguments: Sequence[str]) -> Setup:
    found = read_settings(own_folder() / "settings.json", Path(project, ".gemini", "settings.json"))
    model = model or os.environ.get("GEMINI_MODEL") or string_at(found, "model", "name") or "auto"
    share = at(found, "model", "compressionThreshold")
    if type(share) in (int, float) and 0 < share <= 1:
        return Setup(model, compacts_at=lambda window: int(window * share))
    return Setup(model)
