"""Finds the messages that the user typed while the model worked.

Such a message waits in a queue, and `queue-operation` rows say what became of it. Most often a
later row of the conversation (the *tree*) holds it too: a prompt, an attachment or a result. But
some versions pass a message to the running turn and log only that it left the queue.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass

from turnrec._formats.claude_code import authors
from turnrec._history.parts import HARNESS, HUMAN
from turnrec._import import Foreign, LogRow, array, as_text, members, string

_TO_EDITOR = ("popAll", "popOne")
OPERATIONS = ("enqueue", "dequeue", "remove", *_TO_EDITOR)
# The reasons for a removal that show that no model read the message.
_CANCELLED = ("cancelled", "cleared_on_cancel")


@dataclass
class Queued:
    row: LogRow  # The one that took it from the queue, or else the one that put it there.
    attachment: Foreign
    taken: bool = False  # Whether it has left the queue.
    read: bool = False  # Whether it was passed to the running turn.
    withdrawn: bool = False  # Whether the log shows that it was taken back.
    logged: bool = False  # Whether a row of the tree holds it.
    next_row: Foreign | None = None  # The first response or prompt after it was read.


def _text_of(content: object) -> str:
    return "\n".join(authors.texts(content)).strip()


def _is_request(text: str) -> bool:
    """Whether a queued text is neither a notification nor a command."""
    notification = all(author == HARNESS for author, _ in authors.pieces(as_text(text), HUMAN))
    return not notification and not text.startswith("/")


def _first_pending(waiting: deque[Queued], is_done: Callable[[Queued], object]) -> Queued | None:
    """Drops the leading messages that are done, and gives the next."""
    while waiting and is_done(waiting[0]):
        waiting.popleft()
    return waiting[0] if waiting else None


class Queue:
    """Replays the queue. Its methods must be given the log's rows in the order of the file."""

    def __init__(self) -> None:
        self.in_results: defaultdict[object, list[str]] = defaultdict(list)  # By the row's uuid.
        self._all: list[Queued] = []
        # These three are by the text, and hold the oldest first.
        self._not_taken: defaultdict[str, deque[Queued]] = defaultdict(deque)
        self._awaiting_attachment: defaultdict[str, deque[Queued]] = defaultdict(deque)
        self._awaiting_text: defaultdict[str, deque[Queued]] = defaultdict(deque)
        self._of_this_turn: deque[Queued] = deque()
        self._requests: deque[Queued] = deque()  # Of this turn too.
        self._just_read: deque[Queued] = deque()
        self._attached: set[str | None] = set()  # The commands that attachments name.
        self._response: object = None

    def not_in_tree(self) -> list[Queued]:
        """The messages that no row of the tree holds."""
        attached = self._attached - {None}
        left = (each for each in self._all if each.attachment.get("prompt") and not each.logged)
        return [each for each in left if string(each.row.value.get("commandUuid")) not in attached]

    def operation(self, row: LogRow) -> None:
        operation, content = row.value.get("operation"), row.value.get("content")
        if operation == "enqueue":
            self._add(row, content)
        elif operation in ("remove", *_TO_EDITOR):  # After `dequeue`, a prompt names the message.
            if content:
                waiting = self._not_taken[_text_of(content)]
            elif _first_pending(self._requests, lambda each: each.taken):
                waiting = self._requests  # An earlier notification may have left without a row.
            else:
                waiting = self._of_this_turn
            queued = _first_pending(waiting, lambda each: each.taken) or self._add(row, content)
            queued.row, queued.taken = row, True
            reason = row.value.get("reason")  # Early versions give none.
            if operation in _TO_EDITOR or reason in _CANCELLED:
                queued.withdrawn = True
            elif reason in (None, "absorbed_mid_turn"):
                self._mark_read(queued)

    def add_row(self, row: LogRow) -> None:
        """Takes a row of the main agent, which may hold a queued message or follow one."""
        value = row.value
        if "attachment" in value and members(value["attachment"]).get("type") == "queued_command":
            self._add_attachment(row, members(value["attachment"]))
        elif value["type"] in ("user", "assistant"):
            self._add_message(value)

    def _add_attachment(self, row: LogRow, attachment: Foreign) -> None:
        waiting = self._awaiting_attachment[_text_of(attachment.get("prompt"))]
        queued = _first_pending(waiting, lambda each: each.logged or (each.taken and not each.read))
        queued = queued or self._add(row, attachment.get("prompt"))
        if string(row.value.get("uuid")):
            queued.logged = True
            self._attached.add(string(attachment.get("source_uuid")))
        else:  # Without a uuid, the row is not in the tree.
            queued.attachment = attachment
            waiting.popleft()
            self._mark_read(queued)

    def _add_message(self, value: Foreign) -> None:
        if value["type"] == "assistant":
            id = members(value.get("message")).get("id")
            if self._just_read and (id is None or id != self._response):
                self._set_next_row(value)
            self._response = id
        elif self._all and not value.get("isCompactSummary"):
            content = members(value.get("message")).get("content")
            results = [block for block in map(members, array(content)) if "tool_use_id" in block]
            for block in results:
                for text in authors.texts(block.get("content")):
                    typed = (text[a:b] for _, a, b in authors.interjections(text))
                    self.in_results[value["uuid"]] += filter(self._mark_logged, typed)
            for text in authors.texts(content):
                self._match_prompt(text)
            if not results and not authors.from_harness(value):
                self._set_next_row(value)
                self._of_this_turn.clear()
                self._requests.clear()

    def _match_prompt(self, text: str) -> None:
        """Marks the queued messages that a prompt holds: one, a command, or several joined."""
        pieces = authors.pieces(as_text(text), HUMAN)
        typed = "".join(part["text"] for author, part in pieces if author != HARNESS)
        name = text.partition("<command-name>")[2].partition("</command-name>")[0]
        if not any(map(self._mark_logged, (text, typed, f"{name} {typed}"))):
            for line in typed.split("\n"):
                self._mark_logged(line)

    def _mark_logged(self, text: str) -> bool:
        """Marks the oldest queued message with this text as logged. False if there is none."""
        waiting = self._awaiting_text.get(text.strip(), deque())
        queued = _first_pending(waiting, lambda each: each.logged or each.next_row)
        if queued:
            queued.logged = True
            # If it has not left the queue by now, it does so as a turn of its own.
            queued.taken = True
        return queued is not None

    def _add(self, row: LogRow, content: object) -> Queued:
        queued = Queued(row, Foreign(type="queued_command", prompt=content))
        for by_text in (self._not_taken, self._awaiting_attachment, self._awaiting_text):
            by_text[_text_of(content)].append(queued)
        self._all.append(queued)
        self._of_this_turn.append(queued)
        if _is_request(_text_of(content)):
            self._requests.append(queued)
        return queued

    def _mark_read(self, queued: Queued) -> None:
        queued.read = True
        self._just_read.append(queued)

    def _set_next_row(self, value: Foreign) -> None:
        """Puts the messages that were just read ahead of this row, unless its time is earlier.

        The queue's rows are written at once, and so may be ahead of messages that came first.
        """
        time = string(value.get("timestamp")) or "~"
        while self._just_read:
            if time < (string(self._just_read[0].row.value.get("timestamp")) or ""):
                break
            self._just_read.popleft().next_row = value
