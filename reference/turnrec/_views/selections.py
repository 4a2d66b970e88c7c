"""The page's views that have only some turns, with a marker wherever others are left out."""

from collections.abc import Iterator
from itertools import groupby
from typing import TypedDict

from turnrec._core.record import Record
from turnrec._core.text import counted
from turnrec._history.parts import has_text
from turnrec._views.rows import ViewRow


class Omitted(TypedDict):
    """Consecutive turns that a view does not have."""

    label: str
    first: str
    last: str
    facts: list[str]


def context_with_holes(
    context: list[str], turns: list[str], rows: dict[str, ViewRow]
) -> list[str | Omitted]:
    """The context. Each run of unread turns is marked before the item of the turn that follows."""
    holes: dict[str, Omitted] = {}
    unread: list[ViewRow] = []
    for id in turns:
        row = rows[id]
        if row["fate"] in ("dropped", "summary") and "standing" not in row:
            unread.append(row)
        # A briefing is written last and read first, so it does not end a run.
        elif unread and "briefing" not in row:
            while "standing" not in row:
                row = rows[row["into"]]
            holes[row["id"]], unread = _hole(unread), []
    blocks: list[str | Omitted] = []
    for id in context:
        blocks += [holes[id], id] if id in holes else [id]
    return [*blocks, _hole(unread)] if unread else blocks


def _hole(turns: list[ViewRow]) -> Omitted:
    counts = {
        "from the user": sum("by_user" in turn for turn in turns),
        "in a summary": sum(turn["fate"] == "summary" for turn in turns),
        "dropped": sum(turn["fate"] == "dropped" for turn in turns),
        "quoted in the briefing": sum("quoted_in" in turn for turn in turns),
    }
    facts = [what if n == len(turns) else f"{n:,} {what}" for what, n in counts.items() if n]
    return _omitted(f"{counted(len(turns), 'turn')} left out", [t["id"] for t in turns], facts)


def messages_with_replies(
    record: Record, turns: list[str], rows: dict[str, ViewRow]
) -> list[str | Omitted]:
    """The user's messages and the replies to them, without the work in between."""
    shown = {id for id in turns if "by_user" in rows[id]}
    shown.update(_replies(record, turns, shown))
    blocks: list[str | Omitted] = []
    for is_shown, group in groupby(turns, shown.__contains__):
        run = list(group)
        blocks += run if is_shown else [_omitted(counted(len(run), "other turn"), run, [])]
    return blocks


def _replies(record: Record, turns: list[str], messages: set[str]) -> list[str]:
    """The assistant's turns that call no tool, and its last words before each of the messages."""

    def replies_in(run: list[str]) -> Iterator[str]:
        own = [record[id] for id in run if record[id]["role"] == "assistant"]
        for turn in own:
            types = {part["type"] for part in turn["parts"]}
            if "tool_call" not in types and types != {"reasoning"}:
                yield turn["id"]
        yield from [turn["id"] for turn in own if has_text(turn)][-1:]

    return [id for _, run in groupby(turns, messages.__contains__) for id in replies_in(list(run))]


def _omitted(label: str, ids: list[str], facts: list[str]) -> Omitted:
    return {"label": label, "first": ids[0], "last": ids[-1], "facts": facts}
