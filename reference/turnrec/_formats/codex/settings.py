"""What the user has set in Codex: its model and its window."""

from turnrec._formats.codex.sessions import own_folder
from turnrec._formats.settings import Setup, positive_int, read_settings


def setup(project: str, model: str | None) -> Setup:
    found = read_settings(own_folder() / "config.toml")
    window = positive_int(found, "model_context_window")
    limit = positive_int(found, "model_auto_compact_token_limit")
    return Setup(
        window=window * 95 // 100 if window else None,
        compacts_at=(lambda window: min(limit, window * 90 // 95)) if limit else None,
    )
