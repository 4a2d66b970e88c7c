"""The rules of sections 5 and 6 that a schema cannot state.

`Rules.link` takes an entry of the right shape and gives its link and its problems. It reads only
the members that 1.0 defines for the entry's type (`later-minor`), and changes nothing.
"""

import re
from collections.abc import Sequence
from sys import intern

from turnrec._core.errors import Problem, problem
from turnrec._core.graph import ITEMS, NODES, AuthorKey, Graph, Link
from turnrec._core.text import quote
from turnrec._core.types import Author, Entry, Part

# Stands for an entry that has been reported already. Every rule lets a reference to it pass.
_DAMAGED = Link("", "damaged", 0)
_OTHER_AUTHORS = {
    kind: (kind, None, None, None) for kind in ("human", "tool", "harness", "unknown")
}
_REPORTED_FIRST = ("id-unique", "reference-earlier")  # `first-problem`
_ID_OR_CALL = rb"""\b(id|call)["']?\s*:\s*["']?([A-Za-z0-9_.:-]{1,64})"""


class Rules:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        # Entry and call ids that may have been on a damaged line, or were reported as missing.
        self._excused: set[str] = set()
        # Damaged lines whose id could not be read. Each excuses one missing entry.
        self._lost_ids = 0
        # Whether a line was so damaged that any call may have been on it.
        self._calls_lost = False
        # The missing ids that the latest entry referred to.
        self._missing: list[str] = []
        self._authors: dict[AuthorKey, AuthorKey] = {}
        self._problems: list[Problem] = []

    def link(self, entry: Entry, line: int) -> tuple[Link, list[Problem]]:
        found = self._problems = []
        id, type = entry["id"], entry["type"]
        if id in self.graph.links:
            first = self.graph.links[id].line
            self._report("id-unique", f"line {first} has the id {quote(id)} too; change one", "id")
        if type == "turn":
            link = self._link_turn(entry, line)
        elif type == "compaction":
            link = self._link_compaction(entry, line)
        elif type == "handoff":
            link = self._link_handoff(entry, line)
        elif type == "rewind":
            link = Link(id, "rewind", line, self._parent(entry))
            if link.parent and link.parent.thread:
                self._report("rewind-main", "a rewind cannot go into a thread", "parent")
        else:
            kind = intern(type) if type in ("header", "note", "seal") else "unknown"
            link = Link(id, kind, line, self.graph.tip, seal=entry if type == "seal" else None)
            if type == "note" and "about" in entry:
                self._earlier(entry["about"], "about")
        if found:
            found.sort(key=lambda each: (*_REPORTED_FIRST, each.code).index(each.code))
        return link, found

    def excuse(self, damaged: bytes) -> None:
        """Lets later entries refer to the ids and calls that a rejected entry may have held."""
        found = re.findall(_ID_OR_CALL, damaged[: 2**20])
        self._excused.update(self._missing, (id.decode() for _, id in found))
        self._missing.clear()
        if all(member != b"id" for member, _ in found):
            self._lost_ids += 1
        if not found:
            self._calls_lost = True

    def _report(self, code: str, message: str, *path: str | int) -> None:
        self._problems.append(problem(code, message, *path))

    def _earlier(self, id: str, *path: str | int) -> Link:
        """The link of the entry that the member at `path` names (`reference-earlier`)."""
        link = self.graph.links.get(id)
        if link is not None:
            return link
        if id not in self._excused:
            if self._lost_ids:
                self._lost_ids -= 1
                self._excused.add(id)
            else:
                self._missing.append(id)
                message = f"no earlier entry has the id {quote(id)}; restore it, or mend the id"
                self._report("reference-earlier", message, *path)
        return _DAMAGED

    def _parent(self, entry: Entry) -> Link | None:
        if entry["parent"] is None:
            return None
        parent = self._earlier(entry["parent"], "parent")
        if parent.kind not in NODES and parent is not _DAMAGED:
            message = (
                f"names {_kind_of(parent)}; a parent is a turn, compaction or handoff, or null"
            )
            self._report("parent-node", message, "parent")
        return parent

    def _link_node(self, entry: Entry, kind: str, line: int) -> Link:
        parent, thread = self.graph.tip, entry.get("thread")
        if parent is None or parent.id != entry["parent"]:  # Most nodes follow the tip.
            parent = self._parent(entry)
        if thread is not None:
            thread = intern(thread)
        elif parent is not None and parent.thread is not None:
            message = f"the parent is in the thread {quote(parent.thread)}; add that label"
            self._report("thread-kept", message, "thread")
        return Link(entry["id"], kind, line, parent, thread)

    def _items(self, ids: Sequence[str], member: str, own: Link | None = None) -> list[Link]:
        """The links that a `context` or `sources` lists. `own` is an entry that may list itself."""
        items = []
        for index, id in enumerate(ids):
            item = own if own and id == own.id else self._earlier(id, member, index)
            if item.kind not in ITEMS and item is not _DAMAGED:
                message = f"names {_kind_of(item)}; only turns, summaries and gaps belong here"
                self._report("context-items", message, member, index)
            items.append(item)
        return items

    def _author(self, author: Author) -> AuthorKey:
        """An author as a tuple. Equal authors share one tuple, to save memory."""
        if author["kind"] != "model":
            return _OTHER_AUTHORS[author["kind"]]
        key = ("model", author.get("provider"), author.get("model"), author.get("named_by"))
        return self._authors.setdefault(key, key)

    def _link_turn(self, entry: Entry, line: int) -> Link:
        link = self._link_node(entry, "turn", line)
        link.seat = intern(entry["role"])
        link.author = self._author(entry["author"])
        if entry["origin"] == "generated":
            link.generated = True
            self._check_generated(link, entry["author"], "origin")
        elif entry.get("context_complete"):
            message = "only a generated turn can say what the model saw; remove it"
            self._report("complete-generated", message, "context_complete")
        if "replaces" in entry:
            self._link_replacement(entry, link)
        if "spawned_by" in entry:
            self._check_spawned_by(entry["spawned_by"], link)
        self._check_parts(entry, link)
        return link

    def _check_generated(self, link: Link, author: Author, *path: str | int) -> None:
        if link.seat != "assistant" or author["kind"] != "model":
            message = "only a model in the assistant role generates; write supplied or unknown"
            self._report("generated-by-model", message, *path)

    def _link_replacement(self, entry: Entry, link: Link) -> None:
        old = link.replaces = self._earlier(entry["replaces"], "replaces")
        link.first_replaced, link.depth = old.first, old.depth
        if entry["origin"] != "supplied":
            self._report("replacement", "a replacement's origin must be supplied", "origin")
        if old is _DAMAGED:
            return
        if old.kind not in ("turn", "summary"):
            message = f"names {_kind_of(old)}; only a turn or a summary can be replaced"
            self._report("replacement", message, "replaces")
            return
        if link.seat != old.seat:
            self._report("replacement", f"must be {old.seat}, the role of {quote(old.id)}", "role")
        if link.author != old.author:
            message = f"must be the author of {quote(old.id)}; mark new text by a part's `author`"
            self._report("replacement", message, "author")

    def _check_spawned_by(self, call: str, link: Link) -> None:
        if link.thread is None or (link.parent and link.parent.thread == link.thread):
            self._report("spawned-by", "only a thread's root can have it; remove it", "spawned_by")
        elif call not in self.graph.calls and not self._call_excused(call):
            message = f"no earlier tool call has the id {quote(call)}; mend or remove it"
            self._report("spawned-by", message, "spawned_by")

    def _link_compaction(self, entry: Entry, line: int) -> Link:
        link = self._link_node(entry, intern(entry["method"]), line)
        link.author = self._author(entry["author"])
        own = link if link.kind in ITEMS else None
        link.context = self._items(entry["context"], "context", own)
        if link.kind == "summary":
            link.sources = self._items(entry["sources"], "sources")
            link.depth = 1 + max((source.depth for source in link.sources), default=0)
            self._check_parts(entry, link)
        return link

    def _link_handoff(self, entry: Entry, line: int) -> Link:
        link = self._link_node(entry, "handoff", line)
        link.context = self._items(entry["context"], "context")
        link.quoted = entry.get("quoted", ())
        listed = set(entry["context"])
        for member, ids in (("quoted", link.quoted), ("pins", entry.get("pins", ()))):
            for index, id in enumerate(ids):
                if id not in listed:
                    message = f"{quote(id)} is not in `context`; add it there, or remove it here"
                    self._report("handoff-subsets", message, member, index)
        budget = entry.get("budget")
        if budget and (over := budget["used"] + budget["reserve"] - budget["window"]) > 0:
            message = f"used + reserve is {over:,.0f} above the window; hand over less"
            self._report("budget-fits", message, "budget")
        return link

    def _check_parts(self, entry: Entry, link: Link) -> None:
        """Applies section 6, and notes the entry's calls and redacted parts in its link."""
        calls: dict[str, None] = {}
        redacted = []
        for index, part in enumerate(entry["parts"]):
            if "author" in part or "origin" in part:
                link.overridden = True
                if part.get("origin") == "generated":
                    author = part.get("author", entry["author"])
                    self._check_generated(link, author, "parts", index, "origin")
            if "redacted" in part:
                redacted.append(part["redacted"])
            type = part["type"]
            if type == "tool_call":
                self._check_call(part["call"], link, calls, index)
            elif type == "tool_result":
                self._check_result(part, link, calls, index)
            elif type == "file":
                self._check_file(part, "parts", index)
        if calls:
            # A replacement looks its own calls up among these.
            link.calls = tuple(calls) if len(calls) < 16 else frozenset(calls)
        if redacted:
            link.redacted = redacted

    def _check_call(self, call: str, link: Link, calls: dict[str, None], index: int) -> None:
        """Checks the call of the part at `index`, and adds it to the entry's `calls`."""
        if link.seat != "assistant":
            self._report("part-seat", "a tool call belongs in an assistant turn", "parts", index)
        old = link.replaces
        if call in calls or (
            call in self.graph.calls and not (old and (old is _DAMAGED or call in old.calls))
        ):
            message = f"an earlier tool call has the id {quote(call)}; give each its own"
            self._report("call-unique", message, "parts", index, "call")
        calls[call] = None

    def _check_result(self, part: Part, link: Link, calls: dict[str, None], index: int) -> None:
        if link.seat != "tool" and link.seat != "assistant":
            self._report("part-seat", "a tool result belongs in a tool turn", "parts", index)
        call = part.get("call")
        if not (
            call is None or call in self.graph.calls or call in calls or self._call_excused(call)
        ):
            message = f"no earlier tool call has the id {quote(call)}; an orphan has no `call`"
            self._report("result-call", message, "parts", index, "call")
        for item_index, item in enumerate(part.get("content", ())):
            if item["type"] == "file":
                self._check_file(item, "parts", index, "content", item_index)

    def _call_excused(self, call: str) -> bool:
        return self._calls_lost or call in self._excused

    def _check_file(self, file: Part, *path: str | int) -> None:
        if len(file.get("data", "")) % 4:
            message = "the base64 is cut short or lacks its padding; its length must divide by 4"
            self._report("file-data", message, *path, "data")


def _kind_of(link: Link) -> str:
    return "an entry of an unknown type" if link.kind == "unknown" else f"a {link.kind}"
