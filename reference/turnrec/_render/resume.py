"""The shared steps of writing an agent's log, and the commands that resume it.

Nothing in a path or command comes from a record, except a model's plain name.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path
from uuid import uuid4

from turnrec._core.errors import Error
from turnrec._core.text import quote
from turnrec._core.types import Author, Entry, Json, Part
from turnrec._files.compose import now
from turnrec._history.parts import HARNESS, SYSTEM, is_by_user, text
from turnrec._history.versions import briefings_of
from turnrec._render import wording
from turnrec._render.conversation import Changes, Exported, Message
from turnrec._render.repair import prepare
from turnrec._render.select import Selection, last_handoff
from turnrec._shell import WINDOWS, Command, Place, command_line, copy_lines
from turnrec._traits.arguments import model_option
from turnrec._traits.makers import maker_of
from turnrec._traits.profile import IMAGES, Profile

MARK = "turnrecExport"  # A first row with a member `turnrec` would pass for a record's header.
# An agent sends nothing until the user types a request. This stands for it, and is not written.
_PLACEHOLDER_REQUEST = "(the next request)"
_UNSIGNED_MESSAGES = {
    "reasoning": "reasoning was left out: it would not hold behind the agent's own prompt",
    "opaque": "opaque state was left out: it would not hold behind the agent's own prompt",
}


def for_agent(selection: Selection, changes: Changes) -> Selection:
    """The selection without what the agent brings itself, and with a request at its end.

    That request is the last message, which the exporter leaves out unless it is the user's `next`.
    """
    pins = set(handoff.get("pins", ())) if (handoff := last_handoff(selection.record)) else set()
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
    return replace(selection, items=items, next=selection.next or _PLACEHOLDER_REQUEST)


class AgentExport:
    """One export of an agent's log: its new session, its messages and its changes.

    An exporter calls `prepare`, writes `messages` as rows, passes the first row through `marked`,
    and returns `result`.
    """

    def __init__(self, selection: Selection) -> None:
        self.selection, self.changes = selection, Changes()
        self.session, self.time, self.cwd = str(uuid4()), now(), os.getcwd()
        self.milliseconds = int(datetime.fromisoformat(self.time).timestamp() * 1000)
        self.messages: list[Message] = []
        self.tool_names: dict[str, str] = {}  # By call.

    def prepare(self, profile: Profile) -> None:
        """Sets `messages` for an agent whose log holds no system text, signatures or links.

        The agent puts its own prompt first, and that makes every signature invalid.
        """
        selection, changes = self.selection, self.changes
        profile = replace(
            profile, format=None, issuer="", ends_on_user=False, developer=True, links=frozenset()
        )
        conversation = prepare(for_agent(selection, changes), profile)
        for change in conversation.changes:
            reworded = _UNSIGNED_MESSAGES.get(change.kind, change.message)
            changes.append(replace(change, message=reworded))
        self.messages = conversation.messages if selection.next else conversation.messages[:-1]
        if not self.messages:
            raise Error("there is no message to resume from")
        for message in self.messages:
            if message.role in SYSTEM:
                content = "\n".join(part.get("text", "") for part in message.parts)
                heading = wording.note("the system gave this instruction, which still holds.")
                quoted = wording.quotation(content, seat=message.role)
                message.role, message.framed = "user", True
                message.parts = [text(f"{heading}\n{quoted}")]
                changes.add("system", message.entry, "a system turn is quoted in a user message")
            for part in message.parts:
                if part["type"] == "tool_call":
                    self.tool_names[part["call"]] = part["name"]

    def typed_runs(self, message: Message) -> Iterator[tuple[bool, list[Part]]]:
        """A user message's parts in runs, each with whether the agent is to show it as typed."""

        def typed(part: Part) -> bool:
            if message.entry is None:
                return part.get("text") == self.selection.next
            return not message.framed and is_typed(part, message.entry)

        return ((flag, list(run)) for flag, run in groupby(message.parts, typed))

    def marked(self, first_row: Json) -> Json:
        """The row with a `MARK`, which says what a later import could not tell from the messages.

        Agents ignore it. It holds no text of the conversation, and names no author of a turn that
        was left out.
        """
        selection, record = self.selection, self.selection.record
        briefings = briefings_of(record)
        dropped = (record[turn.id] for turn in record.lineage().turns if turn.fate == "dropped")
        left_out = any(
            turn["role"] not in SYSTEM and turn["id"] not in briefings for turn in dropped
        )
        runs = groupby(self.messages, lambda message: message.role == "assistant")
        authors = (list(map(reply_author, run)) for is_reply, run in runs if is_reply)
        items = (each.entry for each in self.messages if each.entry and "text" in each.parts[0])
        mark = {
            "record": record.id,
            "at": record.tip,
            "digest": record[record.tip].get("digest") if record.tip else None,
            "left_out": left_out and not selection.history,
            # For each run of assistant messages, its author, if it has only one.
            "replies": [run[0] if run.count(run[0]) == len(run) else None for run in authors],
            "summaries": [item["author"] for item in items if selection.is_summary(item)],
        }
        return {**first_row, MARK: mark}

    def result(
        self,
        log: list[Json] | Json,
        maker: str | None,
        commands: Callable[[Path], Sequence[Command]],
        place: Place | None = None,
    ) -> Exported:
        """The log, with the commands that resume it. The last command gains a `--model` option.

        `maker` is whose models the agent runs, or None if it runs anyone's. `commands` takes the
        log's path. `place` is where the log must be, if the agent does not take it from anywhere.
        """
        option = self._model_option(maker)

        def saved(out: str) -> Exported:
            path = Path(os.path.abspath("session.jsonl" if out == "-" else out))
            *setup, start = commands(path)
            to_run = [*setup, [*start, *option, *self.selection.arguments]]
            lines = [*(copy_lines(path, place) if place else []), *map(command_line, to_run)]
            first = "Save this as session.jsonl. " if out == "-" else ""
            shell = " in PowerShell," if WINDOWS else ""
            advice = [f"{first}To resume, run this{shell} in the current folder:"]
            advice += [f"  {line}" for line in lines]
            details = {"session": self.session, "commands": lines}
            return Exported(log, self.changes, advice, details, commands=to_run)

        return replace(saved("-"), saved=saved)

    def _model_option(self, maker: str | None) -> list[str]:
        """The option that makes the agent use the recipient. Empty if it cannot be named."""
        recipient, changes = self.selection.recipient, self.changes
        if model_option(self.selection.arguments):
            return []
        name = recipient.get("model")
        if maker and maker_of(name) not in (None, maker):
            message = (
                f"this agent does not run the recipient, {quote(name)}, and will use its own model;"
                " the context was not counted for that one"
            )
            changes.add("model", None, message)
            return []
        if name and not maker and "provider" in recipient:
            name = f"{recipient['provider']}/{name}"
        if name and not re.fullmatch(r"\w[\w.:/@+-]{0,199}(\[1m])?", name, re.ASCII):
            changes.add("model", None, f"the command does not name the recipient, {quote(name)}")
            return []
        return ["--model", name] if name else []


def for_any_provider(profile: Profile) -> Profile:
    """The profile, limited to the ids, names and files that every provider takes."""
    call_id, tool_name = "[A-Za-z0-9_-]{1,40}", "[A-Za-z_][A-Za-z0-9_-]{0,63}"
    return replace(profile, call_id=call_id, tool_name=tool_name, media=IMAGES)


def reply_author(message: Message) -> Author:
    return message.entry["author"] if message.entry else HARNESS


def calls_last(parts: list[Part]) -> list[Part]:
    return sorted(parts, key=lambda part: part["type"] == "tool_call")


def is_typed(part: Part, item: Entry) -> bool:
    """Whether the part is taken to have been typed by the user."""
    return item.get("role") == "user" and is_by_user(part, item)
