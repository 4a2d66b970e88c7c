"""The files that are imported together. A log looks among them for its base and its sub-agents."""

from collections.abc import Callable, Collection
from typing import Generic, TypeVar

File = TypeVar("File")


class Relatives(Generic[File]):
    def __init__(self, paths: Collection[str], open: Callable[[str], File | None]) -> None:
        self._paths, self._open = paths, open
        self._indexes: dict[object, dict[str | None, list[str]]] = {}

    def find(self, key_of: Callable[[File], str | None], key: str) -> list[File]:
        """The files that have a key. Each file is asked for its key once, whoever looks."""
        if key_of not in self._indexes:
            index = self._indexes[key_of] = {}
            for path in self._paths:
                if file := self._open(path):
                    index.setdefault(key_of(file), []).append(path)
        return list(filter(None, map(self._open, self._indexes[key_of].get(key, ()))))
