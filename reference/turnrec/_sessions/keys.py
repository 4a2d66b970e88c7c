"""The keys by which an imported session finds its record among the links."""

from collections.abc import Iterator

from turnrec._convert import plugins
from turnrec._convert.conversations import Outcome
from turnrec._core.types import Entry
from turnrec._history.parts import has_parts, seat
from turnrec._matching.index import is_dialogue
from turnrec._traits.shapes import string_at


def _session_id(outcome: Outcome) -> str | None:
    assert outcome.unsealed is not None
    agent = plugins.named(outcome.unsealed[1]["format"]).agent
    about = outcome.unsealed[0].header.get("meta", {})
    return string_at(about, "original", agent.id_member) or None if agent else outcome.id


def keys_of(outcome: Outcome) -> Iterator[str]:
    """A session's id, the record that it was exported from, and the time of its first message.

    The time survives a fork, and an agent that gives an exported log a new id.
    """
    assert outcome.unsealed is not None
    builder, about = outcome.unsealed
    if id := _session_id(outcome):
        yield f"session {id}"
    if record := string_at(about, "exported_from", "record"):
        yield f"record {record}"
    dialogue = [entry for entry in builder.entries.values() if is_dialogue(entry)]
    times = list(dict.fromkeys(entry["time"] for entry in dialogue if is_timed_user_message(entry)))
    # An export gives all its turns one time, so the record may have only the next.
    is_export = times and sum(entry.get("time") == times[0] for entry in dialogue) > 1
    yield from (f"time {time}" for time in times[: 2 if is_export else 1])
    if not times and about["file"]:
        yield f"file {about['file']}"


def is_timed_user_message(entry: Entry) -> bool:
    """Whether it is a turn or a summary in the user's role, outside threads, that has a time."""
    return has_parts(entry) and seat(entry) == "user" and "time" in entry and "thread" not in entry
