"""How Codex runs `turnrec hook`."""

from pathlib import Path

from turnrec._formats.codex.sessions import own_folder
from turnrec._traits.hooks import Hooks


def _settings() -> Path:
    return own_folder() / "hooks.json"


HOOKS = Hooks(
    settings=_settings,
    # Codex warns at every start of a longer time for SessionEnd.
    events={"SessionStart": {"timeout": 60}, "Stop": {"async": True}, "SessionEnd": {"timeout": 3}},
    # It cuts at 2,500 tokens, which it reckons at four bytes each.
    limit=9600,
    size=lambda words: len(words.encode()),
    advice=lambda _: (
        "Codex runs a hook only once you trust it. Start codex and choose Review hooks, or type"
        " /hooks, and trust turnrec's three. It asks again whenever they change."
    ),
    keeps_newest=True,
)
