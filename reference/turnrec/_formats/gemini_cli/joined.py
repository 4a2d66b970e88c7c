"""When Gemini CLI writes its history again, it may join user messages that follow one another."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from turnrec._formats.gemini_cli.log import Message
from turnrec._history.vendor import raw_json
from turnrec._import import Foreign, members


class Joined:
    def __init__(self, earlier: Sequence[Message]) -> None:
        """`earlier` are the messages of which the new list may hold copies, in order."""
        self._by_last = defaultdict[Hashable, list[tuple[list[Hashable], str | None]]](list)
        for message in earlier:
            if not message.is_reply and (keys := list(map(_key, message.blocks()))):
                self._by_last[keys[-1]].append((keys, message.id))

    def apart(self, message: Message) -> list[Message]:
        """The messages that it was joined from, under their ids. Ask for the last message first."""
        blocks = message.blocks()
        keys, end = list(map(_key, blocks)), len(blocks)
        pieces: list[tuple[str | None, list[Foreign]]] = []  # From the end.
        while end:
            same = self._by_last[keys[end - 1]]
            fits = (each for each in reversed(same) if keys[:end][-len(each[0]) :] == each[0])
            if found := max(fits, key=lambda each: len(each[0]), default=None):
                same.remove(found)
            size, id = (len(found[0]), found[1]) if found else (1, None)
            if found or not pieces or pieces[-1][0]:
                pieces.append((id, []))
            pieces[-1][1][:0] = blocks[end - size : end]
            end -= size
        if len(pieces) < 2:
            return [message]
        return [
            Message(message.line, Foreign(message.value, id=id, content=content))
            for id, content in reversed(pieces)
        ]


def _key(block: Foreign) -> Hashable:
    """A result is known by its call, since it may have been masked."""
    if result := members(block.get("functionResponse")):
        return "result", raw_json([result.get("id"), result.get("name")])
    return raw_json(block)
