"""What the exporters of agents' logs share.

Nothing in a path or command comes from a record, except a model's plain name.
"""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from turnrec._core.errors import Error
from turnrec._core.text import quote
from turnrec._core.types import Entry, Json, Part
from turnrec._history.parts import HARNESS, SYSTEM, text
from turnrec._history.versions import briefings_of
from turnrec._render import wording
from turnrec._render.conversation import Changes, Exported, Message
from turnrec._render.repair import prepare
from turnrec._render.select import Selection
from turnrec._traits.makers import maker_of
from turnrec._traits.profile import Profile

MARK = "turnrecExport"  # A first row with a member `turnrec` would pass for a record's header.
# An agent sends nothing until the user has spoken. This stands in for that, and is not written.
_TO_COME = "(the next request)"
_UNSIGNED = {
    "reasoning": "reasoning was left out: it would not hold behind the agent's own prompt",
    "opaque": "opaque state was left out: it would not hold behind the agent's own prompt",
}


def for_agent(selection: Selection, changes: Changes) -> Selection:
    """The selection without what the agent brings itself, and with a request at its end.

    That request is the last message, which the exporter leaves out unless it is the user's `next`.
    """
    handoffs = [node for node in selection.record.path() if node["type"] == "handoff"]
    pins = set(handoffs[-1].get("pins", ())) if handoffs else set()
    items = []
    for item in selection.items:
        if item["type"] == "turn":
            own = item["role"] in SYSTEM and item["author"]["kind"] == "harness"
            if own and item["id"] not in pins:
                changes.add("system", item, "a harness's instructions gave way to the agent's own")
                continue
            parts = [part for part in item["parts"] if part["type"] != "tools"]
            if len(parts) < len(item["parts"]):
                changes.add("tools", item, "the declared tools gave way to the agent's own")
                item = {**item, "parts": parts}
                if not parts:
                    continue
        items.append(item)
    if not items and selection.next is None:
        raise Error("there is no message to resume from")
    return replace(selection, items=items, next=selection.next or _TO_COME)


def plain_messages(selection: Selection, profile: Profile, changes: Changes) -> list[Message]:
    """Messages for an agent whose log holds no system text, and whose own prompt comes first.

    That prompt voids every signature, so no opaque state is kept.
    """
    chosen = for_agent(selection, changes)
    profile = replace(profile, format=None, issuer="", ends_on_user=False, developer=True)
    conversation = prepare(chosen, profile)
    for change in conversation.changes:
        words = _UNSIGNED.get(change.kind, change.message)
        changes.append(replace(change, message=words))
    messages = conversation.messages[: None if selection.next else -1]
    for message in messages:
        if message.role in SYSTEM:
            words = "\n".join(part.get("text", "") for part in message.parts)
            heading = wording.note("the system gave this instruction, which still holds.")
            quoted = wording.quotation(words, seat=message.role)
            message.role, message.framed = "user", True
            message.parts = [text(f"{heading}\n{quoted}")]
            changes.add("system", message.entry, "a system turn is labelled in the user seat")
    if not messages:
        raise Error("there is no message to resume from")
    return messages


def by_typist(message: Message, next: str | None) -> Iterator[tuple[bool, list[Part]]]:
    """A user message's parts in runs, each with whether the agent should show it as typed."""

    def typed(part: Part) -> bool:
        if message.entry is None:
            return part.get("text") == next
        return not message.framed and is_typed(part, message.entry)

    return ((flag, list(run)) for flag, run in groupby(message.parts, typed))


def is_typed(part: Part, item: Entry) -> bool:
    kind = part.get("author", item["author"])["kind"]
    return item.get("role") == "user" and kind in ("human", "unknown")


def marked(row: Json, selection: Selection, messages: Sequence[Message]) -> Json:
    """A log's first row, with what an import could not tell from the messages. Agents ignore it.

    It holds no words of the conversation, and names no author of a turn that was left out.
    """
    record = selection.record
    briefings = briefings_of(record)
    dropped = (record[turn.id] for turn in record.lineage().turns if turn.fate == "dropped")
    lacks = any(turn["role"] not in SYSTEM and turn["id"] not in briefings for turn in dropped)
    runs = groupby(messages, lambda message: message.role == "assistant")
    replies = (
        [each.entry["author"] if each.entry else HARNESS for each in run]
        for replied, run in runs
        if replied
    )
    items = (each.entry for each in messages if each.entry and "text" in each.parts[0])
    stated = {
        "record": record.id,
        "at": record.tip,
        "digest": record[record.tip].get("digest") if record.tip else None,
        "left_out": lacks and not selection.history,
        "replies": [run[0] if run.count(run[0]) == len(run) else None for run in replies],
        "summaries": [item["author"] for item in items if selection.is_summary(item)],
    }
    return {**row, MARK: stated}


def model_option(selection: Selection, changes: Changes, *, maker: str | None) -> str:
    """The option that makes the agent use the recipient, if one is named.

    `maker` is whose models the agent runs. One that runs anyone's is told the provider too.
    """
    recipient = selection.recipient
    name = recipient.get("model")
    if maker and maker_of(name) not in (None, maker):
        words = f"this agent does not run the recipient, {quote(name)}, and will use its own model"
        changes.add("model", None, f"{words}; the context was not counted for that one")
        return ""
    if name and not maker and "provider" in recipient:
        name = f"{recipient['provider']}/{name}"
    if name and not re.fullmatch(r"\w[\w.:/@+-]{0,199}", name, re.ASCII):
        changes.add("model", None, f"the command does not name the recipient, {quote(name)}")
        name = None
    return f" --model {name}" if name else ""


def resumable(
    rows: list[Any] | Json, changes: Changes, session: str, commands: Callable[[str], Sequence[str]]
) -> Exported:
    """`commands` takes the log's path, quoted for a POSIX shell."""

    def saved(out: str) -> Exported:
        lines = commands(shlex.quote(os.path.abspath("session.jsonl" if out == "-" else out)))
        first = "Save this as session.jsonl. " if out == "-" else ""
        advice = [f"{first}To resume, run this in the current folder:"]
        advice += [f"  {line}" for line in lines]
        return Exported(rows, changes, advice, {"session": session, "commands": list(lines)})

    return replace(saved("-"), saved=saved)


def copying(log: str, folder: str, name: str) -> list[str]:
    """The agent appends to its copy, so a second run must not overwrite that."""
    return [f"mkdir -p {folder}", f"cp -n {log} {folder}/{name}"]
