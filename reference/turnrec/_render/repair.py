"""The repairs that all targets share, in order."""

from collections.abc import Iterator

from turnrec._history.parts import SYSTEM, text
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
            messages = list(_closings_repeated(messages, selection, profile, changes))
        _add_ends(messages, selection, profile, changes)
    if not profile.user_after_tool:
        messages = list(_results_acknowledged(messages, changes))
    if profile.unsigned_call and not selection.goes_back:
        _sign_calls(messages, profile.unsigned_call, selection, changes)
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
        passing = message.role in SYSTEM and selection.meaning(message.parts[0]) == "passing"
        if message.role not in SYSTEM or message.intact or (rest and profile.system_midway):
            rest.append(message)
        elif not (answered or (passing and rest)):
            opening.append(message)
            if rest:
                changes.add("system", message.entry, "a system turn was moved to the start")
        else:
            # Moving it to the start would change what came before every earlier reply.
            words = "\n".join(part["text"] for part in message.parts if part["type"] == "text")
            lasting = ", for the next reply only" if passing else ""
            heading = wording.note(f"the system gave this instruction here{lasting}.")
            quoted = text(f"{heading}\n{wording.quotation(words, seat='system')}")
            rest.append(Message("user", [quoted], message.entry, framed=True))
            changes.add("system", message.entry, "a later system turn is labelled in the user seat")
    return opening + rest


def _is_aside(message: Message, selection: Selection) -> bool:
    """Whether a message leaves open what was open before it, and asks nothing itself."""
    if message.role in SYSTEM or (message.entry and message.entry.get("role") in SYSTEM):
        return True
    return message.role == "user" and all(selection.meaning(p) == "aside" for p in message.parts)


def _awaits_reply(last: Message, profile: Profile) -> bool:
    paused = profile.pauses and last.parts[-1]["type"] == "tool_call"
    return paused or (last.role in ("user", "tool") and not last.framed)


def _closings_repeated(
    messages: list[Message], selection: Selection, profile: Profile, changes: Changes
) -> Iterator[Message]:
    """A reply to a request that needed a closing message is signed with it in its prefix."""
    before = None
    for message in messages:
        signed = message.role == "assistant" and any("opaque" in part for part in message.parts)
        if signed and before and message.entry and message.entry.get("origin") == "generated":
            same_reply = before.framed and before.role == "assistant"
            if not same_reply and not _awaits_reply(before, profile):
                words = "the labelled message that a signed reply answered is given again"
                changes.add("closing", message.entry, words)
                yield Message("user", [text(wording.CLOSING)])
        if before is None or not _is_aside(message, selection):
            before = message
        yield message


def _add_ends(
    messages: list[Message], selection: Selection, profile: Profile, changes: Changes
) -> None:
    spoken = [place for place, message in enumerate(messages) if message.role not in SYSTEM]
    first = messages[spoken[0]] if spoken else None
    last = next((each for each in reversed(messages) if not _is_aside(each, selection)), None)
    # A provider's own compaction block stands for the start, and has to come first.
    if profile.opens_on_user and first and first.role == "assistant" and not first.framed:
        changes.add("opening", first.entry, "a labelled user message was added at the start")
        messages.insert(spoken[0], Message("user", [text(wording.OPENING)]))
    if profile.ends_on_user and not (last and _awaits_reply(last, profile)):
        message = "no request ends the context, so a labelled one was added; give yours with --next"
        changes.add("closing", (last or messages[-1]).entry, message)
        messages.append(Message("user", [text(wording.CLOSING)]))


def _sign_calls(
    messages: list[Message], stand_in: str, selection: Selection, changes: Changes
) -> None:
    """The first call of each step since the user last spoke needs a signature."""
    spoke = max((n for n, each in enumerate(messages) if each.role == "user"), default=-1)
    for message in messages[spoke + 1 :]:
        calls = (part for part in message.parts if part["type"] == "tool_call")
        first = next((c for c in calls if not selection.terms_of(c).run_by_provider(c)), None)
        if first is not None and "opaque" not in first:
            first["opaque"] = {"issuer": "unknown", "data": stand_in}
            words = "an unsigned call was given the provider's placeholder for a signature"
            changes.add("signature", message.entry, words)


def _results_acknowledged(messages: list[Message], changes: Changes) -> Iterator[Message]:
    before = None
    for message in messages:
        if before == "tool" and message.role == "user":
            words = "a labelled assistant message was added between results and a user message"
            changes.add("bridge", message.entry, words)
            yield Message("assistant", [text(wording.RESULTS_READ)])
        before = message.role
        yield message
