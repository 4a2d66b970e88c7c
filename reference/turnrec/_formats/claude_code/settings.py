"""What the user has set in Claude Code: its model and its window."""

from turnrec._formats.settings import Setup


def setup(project: str, model: str | None) -> Setup:
    return Setup()
