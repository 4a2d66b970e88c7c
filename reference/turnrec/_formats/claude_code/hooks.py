"""How Claude Code runs `turnrec hook`."""

from pathlib import Path

from turnrec._core.types import Json
from turnrec._formats.claude_code.sessions import own_folder
from turnrec._traits.hooks import Hooks


def _settings() -> Path:
    return own_folder() / "settings.json"


def _advice(settings: Json) -> str:
    if settings.get("disableAllHooks") is True:
        return "The hook does not run while disableAllHooks is true in these settings."
    return "It runs in Claude Code's next session, once you have trusted that session's folder."


HOOKS = Hooks(
    settings=_settings,
    # Not PreCompact or PostCompact: Claude Code tells the model of each command that ran at those.
    events={
        "SessionStart": {"timeout": 60},
        "Stop": {"async": True},
        "SessionEnd": {"timeout": 60},
    },
    # Of a longer text, the model may get only a preview.
    limit=9000,
    size=lambda words: len(words.encode("utf-16-le")) // 2,  # As JavaScript counts.
    advice=_advice,
)
