"""What the user has set in Gemini CLI: its model and its window."""

from turnrec._formats.settings import Setup


def setup(project: str, model: str | None) -> Setup:
    return Setup()
