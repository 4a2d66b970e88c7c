"""The repairs that all targets share, in order."""

from collections.abc import Iterator

from turnrec._core.parts import SYSTEM, text
from turnrec._core.vendor import is_from
from turnrec._render import wording
from turnrec._render.calls import CallRepairs
from turnrec._render.conversation import Changes, Conversation, Message
from turnrec._render.messages import Items
from turnrec._render.select import Selection
from turnrec._traits.profile import Profile


def prepare(selection: Selection, profile: Profile) -> Conversation:
    """The selection as messages that obey the profile. It takes linear time."""
    changes = Changes()
    items = Items(selection, profile, changes)
    calls = CallRepairs(selection, profile, changes, items.hosted)
    tools = calls.declarations(items.items)
    messages = list(calls.paired(list(items.messages())))
    messages = _system_placed(messages, selection, profile, changes)
    if selection.next is not None:
        messages.append(Message("user", [text(selection.next)]))
    if messages and not selection.history:
        if profile.binds_system and profile.ends_on_user:
            messages = list(_closings_repeated(messages, profile, changes))
        _add_ends(messages, profile, changes)
    if not profile.user_after_tool:
        messages = list(_results_acknowledged(messages, changes))
    return Conversation(messages, tools, changes)


def _system_placed(
    messages: list[Message], selection: Selection, profile: Profile, changes: Changes
) -> list[Message]:
    opening: list[Message] = []
    rest: list[Message] = []
    answered = False
    for message in messages:
        answered = answered or message.role == "assistant"
        if message.role == "developer" and not profile.developer:
            message.role = "system"
            changes.add("system", message.entry, "a developer turn is given as system text")
        as_it_came = (
            selection.goes_back
            and profile.system_in_history
            and is_from(message.parts[0], profile.format)
        )
        if message.role not in SYSTEM or (rest and (profile.system_midway or as_it_came)):
            rest.append(message)
        elif not answered:
            opening.append(message)
            if rest:
                changes.add("system", message.entry, "a system turn was moved to the start")
        else:
            # Moving it to the start would change what came before every earlier reply.
            words = "\n".join(part["text"] for part in message.parts if part["type"] == "text")
            heading = wording.note("the system gave this instruction here.")
            quoted = text(f"{heading}\n{wording.quotation(words, seat='system')}")
            rest.append(Message("user", [quoted], message.entry, framed=True))
            changes.add("system", message.entry, "a later system turn is labelled in the user seat")
    return opening + rest


def _awaits_reply(last: Message, profile: Profile) -> bool:
    paused = profile.pauses and last.parts[-1]["type"] == "tool_call"
    return paused or (last.role in ("user", "tool") and not last.framed)


def _closings_repeated(
    messages: list[Message], profile: Profile, changes: Changes
) -> Iterator[Message]:
    """A reply to a request that needed a closing message is signed with it in its prefix."""
    for before, message in zip([None, *messages], messages, strict=False):
        signed = message.role == "assistant" and any("opaque" in part for part in message.parts)
        if signed and before and message.entry and message.entry.get("origin") == "generated":
            same_reply = before.framed and before.role == "assistant"
            if not same_reply and not _awaits_reply(before, profile):
                words = "the labelled message that a signed reply answered is given again"
                changes.add("closing", message.entry, words)
                yield Message("user", [text(wording.CLOSING)])
        yield message


def _add_ends(messages: list[Message], profile: Profile, changes: Changes) -> None:
    spoken = [place for place, message in enumerate(messages) if message.role not in SYSTEM]
    first = messages[spoken[0]] if spoken else None
    last = messages[spoken[-1] if spoken else -1]
    # A provider's own compaction block stands for the start, and has to come first.
    if profile.opens_on_user and first and first.role == "assistant" and not first.framed:
        changes.add("opening", first.entry, "a labelled user message was added at the start")
        messages.insert(spoken[0], Message("user", [text(wording.OPENING)]))
    if profile.ends_on_user and not _awaits_reply(last, profile):
        message = "no request ends the context, so a labelled one was added; give yours with --next"
        changes.add("closing", last.entry, message)
        messages.append(Message("user", [text(wording.CLOSING)]))


def _results_acknowledged(messages: list[Message], changes: Changes) -> Iterator[Message]:
    before = None
    for message in messages:
        if before == "tool" and message.role == "user":
            words = "a labelled assistant message was added between results and a user message"
            changes.add("bridge", message.entry, words)
            yield Message("assistant", [text(wording.RESULTS_READ)])
        before = message.role
        yield message
