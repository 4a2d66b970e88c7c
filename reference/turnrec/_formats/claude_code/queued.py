"""What was typed while the model worked.

Such a message waits in a queue, and `queue-operation` rows say what became of it. Most often a
later row holds it too: a prompt, an attachment or a result. But some versions pass a message to
the running turn and log only that it left the queue.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from turnrec._formats.claude_code import answers, authors
from turnrec._history.parts import HARNESS, HUMAN, text
from turnrec._import import Foreign, LogRow, array, members, string


@dataclass
class Queued:
    row: LogRow  # The one that took it from the queue, or else the one that put it there.
    attachment: Foreign
    taken: bool = False
    read: bool = False  # Whether it was passed to the running turn.
    logged: bool = False  # Whether a row of the tree holds it.
    before: Foreign | None = None  # The first response or prompt after it was read.


def _words(content: object) -> str:
    return "\n".join(authors.texts(content)).strip()


def _is_request(words: str) -> bool:
    """Whether a queued text is neither a notification nor a command."""
    notification = all(author == HARNESS for author, _ in authors.pieces(text(words), HUMAN))
    return not notification and not words.startswith("/")


def _first(waiting: deque[Queued], passed: Callable[[Queued], object]) -> Queued | None:
    while waiting and passed(waiting[0]):
        waiting.popleft()
    return waiting[0] if waiting else None


class Queue:
    """Is given the rows in the order of the file."""

    def __init__(self) -> None:
        self.in_results: defaultdict[object, list[str]] = defaultdict(list)  # By the row's uuid.
        self._all: list[Queued] = []
        # These three are by the words, and hold the oldest first.
        self._untaken: defaultdict[str, deque[Queued]] = defaultdict(deque)
        self._unlogged: defaultdict[str, deque[Queued]] = defaultdict(deque)
        self._unplaced: defaultdict[str, deque[Queued]] = defaultdict(deque)
        self._of_this_turn: deque[Queued] = deque()
        self._requests: deque[Queued] = deque()  # Of this turn too.
        self._just_read: deque[Queued] = deque()
        self._attached: set[str | None] = set()  # The commands that attachments name.
        self._response: object = None

    def only_here(self) -> list[Queued]:
        """The messages that no row of the tree holds."""
        attached = self._attached - {None}
        left = (each for each in self._all if each.attachment.get("prompt") and not each.logged)
        return [each for each in left if string(each.row.value.get("commandUuid")) not in attached]

    def operation(self, row: LogRow) -> None:
        operation, content = row.value.get("operation"), row.value.get("content")
        if operation == "enqueue":
            self._add(row, content)
        elif operation != "dequeue":  # That starts a turn, whose prompt says which message it was.
            if content:
                waiting = self._untaken[_words(content)]
            elif _first(self._requests, lambda each: each.taken):
                waiting = self._requests  # An earlier notification may have left without a row.
            else:
                waiting = self._of_this_turn
            queued = _first(waiting, lambda each: each.taken) or self._add(row, content)
            queued.row, queued.taken = row, True
            # Early versions give no reason.
            if operation == "remove" and row.value.get("reason") in (None, "absorbed_mid_turn"):
                self._read(queued)

    def attachment(self, row: LogRow, attachment: Foreign) -> None:
        waiting = self._unlogged[_words(attachment.get("prompt"))]
        queued = _first(waiting, lambda each: each.logged or (each.taken and not each.read))
        queued = queued or self._add(row, attachment.get("prompt"))
        if string(row.value.get("uuid")):
            queued.logged = True
            self._attached.add(string(attachment.get("source_uuid")))
        else:  # It has no place in the tree.
            queued.attachment = attachment
            waiting.popleft()
            self._read(queued)

    def message(self, value: Foreign) -> None:
        message = members(value.get("message"))
        content = message.get("content")
        if value["type"] == "assistant":
            if message.get("id") != self._response or self._response is None:
                self._place(value)
            self._response = message.get("id")
        elif self._all and not value.get("isCompactSummary"):
            results = [block for block in map(members, array(content)) if "tool_use_id" in block]
            for block in results:
                for words in authors.texts(block.get("content")):
                    said = (words[a:b] for _, a, b in answers.interjections(words))
                    self.in_results[value["uuid"]] += filter(self._holds, said)
            for words in authors.texts(content):
                self._prompt(words)
            if not results and not authors.from_harness(value):
                self._place(value)
                self._of_this_turn.clear()
                self._requests.clear()

    def _prompt(self, words: str) -> None:
        """A prompt may be one message, a command in its markup, or several messages joined."""
        pieces = authors.pieces(text(words), HUMAN)
        typed = "".join(part["text"] for author, part in pieces if author != HARNESS)
        name = words.partition("<command-name>")[2].partition("</command-name>")[0]
        if not any(map(self._holds, (words, typed, f"{name} {typed}"))):
            for line in typed.split("\n"):
                self._holds(line)

    def _holds(self, words: str) -> bool:
        """Takes note that the row in hand holds these words. False if they were never queued."""
        waiting = self._unplaced.get(words.strip(), deque())
        queued = _first(waiting, lambda each: each.logged or each.before)
        if queued:
            queued.logged = True
            # If it has not left the queue by now, it does so as a turn of its own.
            queued.taken = True
        return queued is not None

    def _add(self, row: LogRow, content: object) -> Queued:
        queued = Queued(row, Foreign(type="queued_command", prompt=content))
        for by_words in (self._untaken, self._unlogged, self._unplaced):
            by_words[_words(content)].append(queued)
        self._all.append(queued)
        self._of_this_turn.append(queued)
        if _is_request(_words(content)):
            self._requests.append(queued)
        return queued

    def _read(self, queued: Queued) -> None:
        queued.read = True
        self._just_read.append(queued)

    def _place(self, value: Foreign) -> None:
        """The queue's rows are written at once, and so may be ahead of messages that came first."""
        time = string(value.get("timestamp")) or "~"
        while self._just_read:
            if time < (string(self._just_read[0].row.value.get("timestamp")) or ""):
                break
            self._just_read.popleft().before = value
