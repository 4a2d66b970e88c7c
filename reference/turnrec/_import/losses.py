"""What an import leaves out, counted by kind."""

from dataclasses import asdict, dataclass, field

from turnrec._core.text import printable
from turnrec._core.types import Json

_MOST_LINES = 10
_MOST_KINDS = 100  # A kind may quote a type name from the input, which can have any number.


@dataclass
class Loss:
    """One kind of thing that an import did not carry: how many, and the first lines."""

    kind: str
    count: int = 0
    lines: list[int] = field(default_factory=list)

    def __str__(self) -> str:
        if not self.lines:
            return f"{self.kind} ({self.count:,})"
        lines = ", ".join(map(str, self.lines[:3])) + (", ..." if len(self.lines) > 3 else "")
        noun = "lines" if len(self.lines) > 1 else "line"
        return f"{self.kind} ({self.count:,}, at {noun} {lines})"


class Losses(dict[str, Loss]):
    """Each Loss by its kind."""

    def __str__(self) -> str:
        return "; ".join(map(str, self.values()))

    def add(self, kind: str, *lines: int | None, count: int = 1) -> None:
        kind = printable(kind[:200])
        if kind not in self and len(self) >= _MOST_KINDS:
            kind = "further kinds"
        loss = self.setdefault(kind, Loss(kind))
        loss.count += count
        for line in lines:
            if line and len(loss.lines) < _MOST_LINES and line not in loss.lines:
                loss.lines.append(line)

    def as_json(self) -> list[Json]:
        return [asdict(loss) for loss in self.values()]

    def drain(self, other: "Losses") -> None:
        """Adds the losses of `other` to these, and empties `other`."""
        for loss in other.values():
            self.add(loss.kind, *loss.lines, count=loss.count)
        other.clear()
