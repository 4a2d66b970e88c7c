"""Follows a log's list of messages through rewinds, patches and compactions."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile, zip_longest

from turnrec._core.types import Author, Entry
from turnrec._formats.gemini_cli.log import Change, Log, Message, Rewind
from turnrec._formats.gemini_cli.turns import Turns, exported_author, fingerprint, is_thanks
from turnrec._history.vendor import raw_json
from turnrec._import import Builder, Foreign, members, model


@dataclass
class _Listed:
    """A message in the list, with the first versions of its own turn and its results' turns."""

    message: Message
    fingerprint: Hashable
    turn: str | None
    results: list[str]

    @property
    def items(self) -> list[str]:
        return [self.turn, *self.results] if self.turn else self.results


class History:
    """Follows a log's list of messages, and keeps the record's context equal to that list.

    A log may change its list thousands of times, so a step does not touch the list's unchanged
    start, unless it adds a summary or a trim, which names the whole context.
    """

    def __init__(self, builder: Builder, prompt_author: Author) -> None:
        self.builder, self.turns = builder, Turns(builder, prompt_author)
        self._list: list[_Listed] = []
        self._indexes: dict[str | None, int] = {}  # By a listed message's `id` and `joined_in`.
        self._by_id: dict[str | None, _Listed] = {}  # Also has the messages that were removed.
        self._workspace: set[str] = set()  # The turns that describe the workspace.
        # As of the last `_sync`: the context, each item with the index of the first message that
        # has it; the builder's tip; and the number of messages that have not changed since.
        self._context: dict[str, int] = {}
        self._synced_tip: str | None = None
        self._unchanged = 0

    def read(self, log: Log) -> None:
        for step, following in zip_longest(log.steps, log.steps[1:]):
            self.builder.line = step.line
            if isinstance(step, Change):
                self._change(step)
            elif isinstance(step, Rewind):
                self._rewind(step.id)
            elif known := self._known(step):
                if step.id in self._indexes:
                    self._update(step)
                else:
                    self._append(self._add_turns(step, known))
                self._sync()
            elif _is_summary(step, following):  # In a copy of a session that had been compacted.
                self._append(self._add_summary(step, [], []))
                self._sync()
            else:
                self._append(self._add_turns(step, None))

    def _known(self, message: Message) -> _Listed | None:
        """The earlier message with this message's id, if it had the same role."""
        known = self._by_id.get(message.id) if message.id else None
        role = self.builder.entries[known.turn].get("role") if known and known.turn else None
        return known if (role == "assistant") == message.is_reply else None

    def _add_turns(self, message: Message, earlier: _Listed | None) -> _Listed:
        """Adds the turns and replacements by which a message differs from its earlier version."""
        if earlier and earlier.message is message:
            return earlier
        content, turn = fingerprint(message), earlier.turn if earlier else None
        if earlier and turn and earlier.fingerprint != content and not message.is_reply:
            self.turns.edit(turn, message)
        listed = self._by_id[message.id] = _Listed(message, content, *self.turns.add(message, turn))
        if message.is_context and listed.turn:
            self._workspace.add(self.turns.latest(listed.turn))
        return listed

    def _append(self, listed: _Listed) -> None:
        for id in filter(None, (listed.message.id, listed.message.joined_in)):
            self._indexes.setdefault(id, len(self._list))
        self._list.append(listed)

    def _cut(self, start: int) -> list[_Listed]:
        """Removes the messages from an index on, and returns them."""
        end = self._list[start:]
        del self._list[start:]
        self._unchanged = min(self._unchanged, start)
        for id in (id for each in end for id in (each.message.id, each.message.joined_in)):
            if self._indexes.get(id, -1) >= start:
                del self._indexes[id]
        return end

    def _rewind(self, id: str | None) -> None:
        if id is None:
            self._cut(0)
            self.builder.rewind(None)
            self._by_id, self._context, self._synced_tip = {}, {}, None
        elif id in self._indexes:
            self._cut(self._indexes[id])
            self._sync()
        else:  # The message's row may be lost.
            self.builder.lose("rewind to a message that is not in the history")

    def _change(self, change: Change) -> None:
        if change.updated and not change.messages:
            # After a replacement, removing the list's end would take a trim instead of a rewind.
            self._change(change._replace(updated=()))
            change = change._replace(replaced=())
        for message in sorted(change.updated, key=lambda each: self._indexes.get(each.id, 0)):
            if message.id in self._indexes:
                self._update(message)
        start = 0
        if change.replaced is not None:
            indexes = (self._indexes[id] for id in change.replaced if id in self._indexes)
            start = min(indexes, default=len(self._list))
        self._replace_from(start, change.messages)
        self._sync()

    def _update(self, message: Message) -> None:
        """Puts the new version of a listed message where the old one was."""
        index = self._indexes[message.id]
        old = self._list[index]
        if old.message.joined_in == message.id:  # The new version has to be split again.
            later = (each.message for each in self._list[index:])
            self._replace_from(index, [message, *(m for m in later if m.joined_in != message.id)])
            return
        message = replace(message, joined_in=old.message.joined_in)
        self._list[index] = self._add_turns(message, self._known(message))
        if self._list[index].items != old.items:
            self._unchanged = min(self._unchanged, index)

    def _replace_from(self, start: int, messages: list[Message]) -> None:
        """Replaces the end of the list. The new messages may be copies, and one a summary."""
        old = self._cut(start)
        messages = self._split_joined(messages, old)
        earlier = self._earlier_versions(messages, old)
        pairs = enumerate(zip_longest(messages, messages[1:]))
        summary = next((n for n, pair in pairs if not earlier[n] and _is_summary(*pair)), None)
        context = [] if summary is None else self.builder.context()
        new = [self._add_turns(each, earlier[n]) for n, each in enumerate(messages) if n != summary]
        for listed in new[:summary]:
            self._append(listed)
        if summary is not None:
            self._append(self._add_summary(messages[summary], new[summary:], context))
            for listed in new[summary:]:
                self._append(listed)

    def _split_joined(self, messages: list[Message], old: list[_Listed]) -> list[Message]:
        """The messages, with any that the CLI joined from `old` ones split up again."""
        named = {message.id for message in messages}
        splitter = _Splitter([each.message for each in old if each.message.id not in named])
        found: list[Message] = []
        for message in reversed(messages):
            whole = message.is_reply or self._known(message)
            found += [message] if whole else reversed(splitter.split(message))
        return found[::-1]

    def _earlier_versions(self, new: list[Message], old: list[_Listed]) -> list[_Listed | None]:
        """For each new message, the message that has its id, or else the last that it copies."""
        by_content = defaultdict[Hashable, list[_Listed]](list)
        named = {message.id for message in new}
        for each in old:
            if each.turn and (each.message.id is None or each.message.id not in named):
                by_content[each.fingerprint].append(each)
        found = []
        for message in reversed(new):
            earlier = self._known(message)
            if earlier is None and (equal := by_content[fingerprint(message)]):
                self.builder.infer("which messages are copies of earlier ones, from their content")
                earlier = equal.pop()
            found.append(earlier)
        return found[::-1]

    def _add_summary(self, message: Message, kept: list[_Listed], context: list[str]) -> _Listed:
        """Adds a summary of `context` that comes after the listed messages and before `kept`."""
        after = dict.fromkeys(self._items(kept))
        id = self.builder.summary(
            self.turns.parts(message.blocks()),
            model(),
            before=self._items(self._list),
            after=after,
            sources=[each for each in context if each not in after],  # It reads only what is cut.
            time=message.value.get("timestamp"),
            meta={"id": message.id},
        )
        listed = self._by_id[message.id] = _Listed(message, fingerprint(message), id, [])
        return listed

    def _items(self, messages: list[_Listed]) -> list[str]:
        """The context that some messages make, with the latest version of each turn."""
        return list(dict.fromkeys(self.turns.latest(id) for each in messages for id in each.items))

    def _sync(self) -> None:
        """Makes the record's context equal to the list. It compares only their changed ends."""
        context, actual, wanted = self._context, [], []
        while context and next(reversed(context.values())) >= self._unchanged:
            actual.append(context.popitem()[0])
        added = [*takewhile(lambda node: node["id"] != self._synced_tip, self._path())]
        actual = actual[::-1] + [node["id"] for node in added[::-1] if "replaces" not in node]
        for index in range(self._unchanged, len(self._list)):
            for id in self._list[index].items:
                if id not in context:
                    context[id] = index
                    wanted.append(id)
        if actual != wanted:
            removed = actual[len(wanted) :]
            newest = [node["id"] for node in islice(self._path(), len(removed))][::-1]
            if wanted + newest == actual and self._workspace.isdisjoint(removed):
                self.builder.rewind(self.builder.entries[removed[0]]["parent"])
            else:
                self._set_context(self._items(self._list))
        self._unchanged, self._synced_tip = len(self._list), self.builder.tip

    def _path(self) -> Iterator[Entry]:
        """The nodes from the builder's tip back to the root."""
        id = self.builder.tip
        while id:
            yield (node := self.builder.entries[id])
            id = node["parent"]

    def _set_context(self, wanted: list[str]) -> None:
        """Adds a trim. If only the context's end is removed, that end becomes a branch instead."""
        builder = self.builder
        actual, kept = self._without_workspace(builder.context()), self._without_workspace(wanted)
        if len(kept) < len(actual) and actual[: len(kept)] == kept:
            fork = builder.entries[actual[len(kept)]]["parent"]
            if self._without_workspace(builder.context(fork)) == kept:
                builder.rewind(fork)
        if builder.context() != wanted:
            builder.trim(wanted)

    def _without_workspace(self, items: list[str]) -> list[str]:
        return [id for id in items if id not in self._workspace]


def _is_summary(message: Message, following: object) -> bool:
    """The log has no mark for a summary, but the CLI puts a fixed reply after one."""
    has_fixed_reply = isinstance(following, Message) and is_thanks(following)
    return has_fixed_reply and not message.is_reply and not exported_author(message)


class _Splitter:
    """When Gemini CLI writes its history again, it may join consecutive user messages."""

    def __init__(self, earlier: Sequence[Message]) -> None:
        """`earlier` are the messages of which the new list may hold copies, in order."""
        self._by_last_block = defaultdict[Hashable, list[tuple[list[Hashable], str | None]]](list)
        for message in earlier:
            if not message.is_reply and (keys := list(map(_block_key, message.blocks()))):
                self._by_last_block[keys[-1]].append((keys, message.id))

    def split(self, message: Message) -> list[Message]:
        """The messages that a message was joined from. Call it for the last message first."""
        blocks = message.blocks()
        keys, end = list(map(_block_key, blocks)), len(blocks)
        segments: list[tuple[str | None, list[Foreign]]] = []  # From the end.
        while end:
            same = self._by_last_block[keys[end - 1]]
            fits = (each for each in reversed(same) if keys[:end][-len(each[0]) :] == each[0])
            if found := max(fits, key=lambda each: len(each[0]), default=None):
                same.remove(found)
            size, id = (len(found[0]), found[1]) if found else (1, None)
            if found or not segments or segments[-1][0]:
                segments.append((id, []))
            segments[-1][1][:0] = blocks[end - size : end]
            end -= size
        if len(segments) < 2:
            return [message]
        return [
            Message(message.line, Foreign(message.value, id=id, content=content), message.id)
            for id, content in reversed(segments)
        ]


def _block_key(block: Foreign) -> Hashable:
    """A value that is equal for a block and its copy. A result's copy may be masked."""
    if result := members(block.get("functionResponse")):
        return "result", raw_json([result.get("id"), result.get("name")])
    return raw_json(block)
