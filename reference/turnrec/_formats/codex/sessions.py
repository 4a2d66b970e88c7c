"""Where Codex keeps its sessions."""

from collections.abc import Iterator
from pathlib import Path

from turnrec._files.compose import now
from turnrec._formats.stored import Setup, Stored, first_with, in_file, overridden, settings, size
from turnrec._traits.shapes import at


def stored(project: str) -> Iterator[Stored]:
    """Those that the user has archived are in another folder, and are left alone."""
    for path in _folder().glob("*/*/*/rollout-*.jsonl*"):
        about = first_with(path, "payload").get("payload")
        if at(about, "cwd") == project and not at(about, "source", "subagent"):
            yield in_file(path)


def setup(project: str, model: str | None) -> Setup:
    found = settings(own_folder() / "config.toml")
    whole, limit = (
        size(found, f"model_{n}") for n in ("context_window", "auto_compact_token_limit")
    )
    return Setup(
        window=whole and whole * 95 // 100,
        compacts_at=(lambda window: min(limit, window * 90 // 95)) if limit else None,
    )


def place(project: str, session: str) -> Path:
    return _folder().joinpath(*day_and_name(session, now()))


def day_and_name(session: str, time: str) -> tuple[str, str]:
    return time[:10].replace("-", "/"), f"rollout-{time[:19].replace(':', '-')}-{session}.jsonl"


def own_folder() -> Path:
    return overridden("CODEX_HOME", "~/.codex")


def _folder() -> Path:
    return own_folder() / "sessions"
