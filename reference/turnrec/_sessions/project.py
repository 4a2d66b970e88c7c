"""The project that the user is in: a git repository with all its worktrees, or else one folder."""

import os
import sys
import unicodedata
from contextlib import suppress
from pathlib import Path


class Project:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        above = (Path(folder), *Path(folder).parents)
        root = next((each for each in above if os.path.exists(each / ".git")), None)
        # A home that is under git for its settings does not make one project of all that is in it.
        roots = [root, *_worktrees(root)] if root and root != Path.home() else []
        self.root = str(roots[0]) if roots else folder
        self.folders = list(dict.fromkeys([folder, *map(str, roots)]))
        self._roots = {_comparable(str(each)) for each in roots}
        self._found: dict[str, str | None] = {}

    def has(self, folder: str) -> bool:
        return self._worktree_of(folder) is not None

    def has_in_this_worktree(self, folder: str) -> bool:
        return self._worktree_of(folder) == _comparable(self.root)

    def _worktree_of(self, folder: str) -> str | None:
        if folder not in self._found:
            self._found[folder] = self._look_up(_comparable(folder))
        return self._found[folder]

    def _look_up(self, folder: str) -> str | None:
        if folder == _comparable(self.folder):
            return _comparable(self.root)
        above = [folder, *map(str, Path(folder).parents)]
        for depth, each in enumerate(above):
            if each in self._roots:
                # A repository inside this one is a project of its own.
                is_nested = any(os.path.exists(f"{inner}/.git") for inner in above[:depth])
                return None if is_nested else each
        return None


def _comparable(folder: str) -> str:
    """Windows ignores a name's case, and macOS the way in which its accents are encoded."""
    folder = os.path.normcase(os.path.normpath(folder))
    return unicodedata.normalize("NFC", folder) if sys.platform == "darwin" else folder


def _worktrees(root: Path) -> list[Path]:
    """The repository's worktrees, from the files that gitrepository-layout(5) describes."""
    own = _named_in(root / ".git") or root / ".git"
    common = _named_in(own / "commondir") or own
    linked = filter(None, map(_named_in, common.glob("worktrees/*/gitdir")))
    return [each.parent for each in (common, *linked) if each.name == ".git"]


def _named_in(file: Path) -> Path | None:
    """The path that one of git's files holds. None if it is no file."""
    with suppress(OSError, ValueError):
        named = os.fsdecode(file.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
        return (file.parent / named).resolve()
    return None
