"""`prepare` makes a selection's messages, and applies in order the repairs that a target needs."""

from collections.abc import Iterator

from turnrec._history.parts import SYSTEM, text
from turnrec._render import wording
from turnrec._render.calls import CallRepairs
from turnrec._render.conversation import Changes, Conversation, Message
from turnrec._render.messages import MessageMaker
from turnrec._render.select import Selection, Step
from turnrec._render.tools import Tools
from turnrec._traits.profile import Profile


def prepare(selection: Selection, profile: Profile) -> Conversation:
    """The selection as messages that obey the profile. It takes linear time."""
    changes = Changes()
    maker = MessageMaker(selection, profile, changes)
    tools = Tools(maker)
    messages = list(CallRepairs(tools, maker.provider_calls).paired(list(maker.messages())))
    messages = _place_system_messages(messages, maker)
    if selection.next is not None:
        messages.append(Message("user", [text(selection.next)]))
    if messages and not selection.history:
        if profile.binds_system and profile.ends_on_user:
            messages = list(_repeat_closing_notes(messages, maker))
        _add_opening_and_closing(messages, maker)
    if not profile.user_after_tool:
        messages = list(_acknowledge_results(messages, changes))
    if profile.unsigned_call and not selection.is_round_trip:
        _sign_calls(messages, profile.unsigned_call, maker)
    return Conversation(messages, tools.declared, changes)


def _place_system_messages(messages: list[Message], step: Step) -> list[Message]:
    """Moves system messages to the start, or quotes them, if the target takes none later on."""
    selection, profile, changes = step.selection, step.profile, step.changes
    opening: list[Message] = []
    rest: list[Message] = []
    answered = False
    for message in messages:
        answered = answered or message.role == "assistant"
        if message.role == "developer" and not profile.developer:
            message.role = "system"
            changes.add("system", message.entry, "a developer turn is given as system text")
        one_reply_only = (
            message.role in SYSTEM and selection.meaning(message.parts[0]) == "temporary"
        )
        if message.role not in SYSTEM or message.intact or (rest and profile.system_midway):
            rest.append(message)
        elif not (answered or (one_reply_only and rest)):
            opening.append(message)
            if rest:
                changes.add("system", message.entry, "a system turn was moved to the start")
        else:
            # Moving it to the start would change what came before every earlier reply.
            content = "\n".join(part["text"] for part in message.parts if part["type"] == "text")
            scope = ", for the next reply only" if one_reply_only else ""
            heading = wording.note(f"the system gave this instruction here{scope}.")
            quoted = text(f"{heading}\n{wording.quotation(content, seat='system')}")
            rest.append(Message("user", [quoted], message.entry, framed=True))
            changes.add("system", message.entry, "a later system turn is quoted in a user message")
    return opening + rest


def _is_aside(message: Message, selection: Selection) -> bool:
    """Whether a message neither asks nor answers anything, as a system message does not."""
    if message.role in SYSTEM or (message.entry and message.entry.get("role") in SYSTEM):
        return True
    return message.role == "user" and all(selection.meaning(p) == "aside" for p in message.parts)


def _awaits_reply(last: Message, profile: Profile) -> bool:
    """Whether a request may end on this message."""
    paused = profile.pauses and last.parts[-1]["type"] == "tool_call"
    return paused or (last.role in ("user", "tool") and not last.framed)


def _repeat_closing_notes(messages: list[Message], step: Step) -> Iterator[Message]:
    """Puts the closing note back before each signed reply that answered one.

    The record does not hold that note, but the reply's signature covers it.
    """
    before = None
    for message in messages:
        signed = message.role == "assistant" and any("opaque" in part for part in message.parts)
        if signed and before and message.entry and message.entry.get("origin") == "generated":
            same_reply = before.framed and before.role == "assistant"
            if not same_reply and not _awaits_reply(before, step.profile):
                reason = "the labelled message that a signed reply answered is given again"
                step.changes.add("closing", message.entry, reason)
                yield Message("user", [text(wording.CLOSING)])
        if before is None or not _is_aside(message, step.selection):
            before = message
        yield message


def _add_opening_and_closing(messages: list[Message], step: Step) -> None:
    """Adds a note as a user message at either end, where the target needs the user there."""
    not_system = [index for index, message in enumerate(messages) if message.role not in SYSTEM]
    first = messages[not_system[0]] if not_system else None
    last = next((each for each in reversed(messages) if not _is_aside(each, step.selection)), None)
    # A provider's own compaction block stands for the start, and has to come first.
    if step.profile.opens_on_user and first and first.role == "assistant" and not first.framed:
        step.changes.add("opening", first.entry, "a labelled user message was added at the start")
        messages.insert(not_system[0], Message("user", [text(wording.OPENING)]))
    if step.profile.ends_on_user and not (last and _awaits_reply(last, step.profile)):
        message = "no request ends the context, so a labelled one was added; give yours with --next"
        step.changes.add("closing", (last or messages[-1]).entry, message)
        messages.append(Message("user", [text(wording.CLOSING)]))


def _sign_calls(messages: list[Message], placeholder: str, step: Step) -> None:
    """Gives the placeholder signature to each unsigned first call since the last user message."""
    last_user = max((n for n, each in enumerate(messages) if each.role == "user"), default=-1)
    for message in messages[last_user + 1 :]:
        calls = (part for part in message.parts if part["type"] == "tool_call")
        first = next((c for c in calls if not step.selection.terms_of(c).run_by_provider(c)), None)
        if first is not None and "opaque" not in first:
            first["opaque"] = {"issuer": "unknown", "data": placeholder}
            reason = "an unsigned call was given the provider's placeholder for a signature"
            step.changes.add("signature", message.entry, reason)


def _acknowledge_results(messages: list[Message], changes: Changes) -> Iterator[Message]:
    """Puts a note as an assistant message between results and a user message after them."""
    before = None
    for message in messages:
        if before == "tool" and message.role == "user":
            reason = "a labelled assistant message was added between results and a user message"
            changes.add("bridge", message.entry, reason)
            yield Message("assistant", [text(wording.RESULTS_READ)])
        before = message.role
        yield message
