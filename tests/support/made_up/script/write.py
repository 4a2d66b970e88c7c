from turnrec._render import Exported, Profile, prepare


def export(selection):
    conversation = prepare(selection, Profile(media=frozenset()))
    lines = [f"{m.role}> {part['text']}\n" for m in conversation.messages for part in m.parts]
    return Exported("".join(["SCRIPT\n", *lines]), conversation.changes)
