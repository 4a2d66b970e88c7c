"""Follows one rollout's rows, and keeps the context as Codex does."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property

from turnrec._core.types import Author, Origin, Part, Usage
from turnrec._formats.codex import copies, files, items
from turnrec._formats.codex.authors import Authors, imported_pieces, imported_reply, start_of
from turnrec._formats.openai_responses.items import COMPACTIONS
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, by
from turnrec._history.vendor import json_object
from turnrec._import import Builder, Foreign, LogRow, array, as_text, members, model, string, usage
from turnrec._import.agents import BOOKKEEPING, attributed, count, keep, unknown
from turnrec._traits.makers import maker_of

_BOOKKEEPING = (
    *("world_state", "inter_agent_communication_metadata", "state", "event_msg"),
    *("retained_context", "security_risk_score"),
)
_REPEATS = (
    *("agent_reasoning", "agent_reasoning_raw_content", "context_compacted"),
    *("item_completed", "exec_command_end", "patch_apply_end", "mcp_tool_call_end"),
)
# Without a replacement history, Codex keeps 20,000 tokens of requests, at four bytes each.
_LEGACY_BYTES = 80_000
_IMPORTED_TURN = "external-import-turn-"  # Starts the id of a turn that is another agent's.
_IMPORT_NOTICE = "<EXTERNAL SESSION IMPORTED>"  # Is shown after those turns, and never sent.

# The entry that an item is a copy of, and the item's parts there.
_Copy = tuple[str, list[Part]]


def _usage(counts: Foreign) -> Usage | None:
    return usage(
        counts.get("input_tokens"),
        counts.get("output_tokens"),
        cache_read=counts.get("cached_input_tokens"),
        cache_write=counts.get("cache_write_input_tokens"),
        reasoning=counts.get("reasoning_output_tokens"),
    )


class Rollout:
    """`speaker` writes the requests: a person, or for a sub-agent the model that started it.

    The `earlier` rows are another rollout's, which a fork or a sub-agent copies or points to.
    """

    MISSING = "missing base"  # The type of a row of ours, which stands for a fork's absent start.

    def __init__(
        self,
        builder: Builder,
        earlier: list[LogRow],
        own: list[LogRow],
        about: Foreign,
        speaker: Author,
        parent: "Rollout | None" = None,
    ) -> None:
        self.builder, self.earlier, self.own, self.about = builder, earlier, own, about
        self._speaker, self._parent = speaker, parent
        # By the ordinal of the next row: the tip, and the running total of tokens.
        self.tips: dict[str, tuple[str | None, object]] = {}
        self.callers: dict[str, Author] = {}  # By the original's call id.
        self.aside: set[str] = set()  # The turns that no later model read.
        self._requesters: dict[Hashable, Author] = {}  # By the request's fingerprint.
        self._questions: set[str | None] = set()  # The calls that ask the person.
        self._provider = (string(about.get("model_provider")) or "").lower()
        self._model: str | None = None
        self._time: object = None
        self._open: str | None = None  # The response that the next item may belong to.
        self._unpriced: str | None = None  # The latest response, while it has no usage.
        self._early: Usage | None = None  # Early versions count a response before they log it.
        self._left: list[str | None] = []  # The live tip, while a dead branch is being added.
        self._total: object = None
        self._recorded = False  # Whether usage comes in rows of its own.
        self._requests: set[str] = set()
        self._contents: dict[str, list[tuple[Foreign, list[Part]]]] = defaultdict(list)
        self._copied = False  # Whether the row in hand is an earlier one.
        self._imported = False  # Whether the turn in hand is another agent's.
        self._authors = Authors(earlier + own)
        said = (row.value for row in earlier + own if row.value["type"] == "response_item")
        self._logged = {start_of(w) for row in said for w in items.words(members(row["payload"]))}

    @cached_property
    def marks(self) -> set[Hashable]:
        """By these, each sub-agent finds where its copy of this rollout ends."""
        return copies.marks(self.earlier + self.own)

    def build(self, total: object = None) -> None:
        """`total` is the running total of tokens at the place that a sub-agent starts from."""
        builder, self._total = self.builder, total
        prompt = self.about.get("base_instructions")
        prompt = string(prompt) or string(members(prompt).get("text"))
        parts = ([as_text(prompt)] if prompt else []) + items.tools(self.about)
        self._system = [id for id in builder.context()[:1] if self._role(id) == "system"]
        if parts and not self._system:
            self._system = [builder.turn("system", HARNESS, parts)]
        elif parts and parts != builder.entries[self._system[0]]["parts"]:
            self._system = [builder.replace(self._system[0], parts)]
        for rows in (self.earlier, self.own):
            self._open = self._unpriced = self._early = None
            self._copied = rows is self.earlier
            for row in rows:
                self._follow(row)
        self._return()

    def _follow(self, row: LogRow) -> None:
        builder, self._time = self.builder, row.value.get("timestamp")
        type, payload = row.value.a_string("type"), row.value["payload"]
        if type != "event_msg" or members(payload).get("type") == "thread_rolled_back":
            self._return()
        with builder.reading(row):
            self._row(type, row.value.an_object("payload"))
        if isinstance(ordinal := row.value.get("ordinal"), int):
            self.tips[str(ordinal + 1)] = self._left[0] if self._left else builder.tip, self._total

    def _role(self, id: str) -> str | None:
        return self.builder.entries[id].get("role")

    def _author(self) -> Author:
        if self._imported:
            return model()
        own = "openai" if maker_of(self._model) == "openai" else None
        return model(self._model, "request", self._provider or own)

    def _row(self, type: str, payload: Foreign) -> None:
        if type == "response_item":
            self._item(payload)
        elif type == self.MISSING:
            self.builder.gap(meta={"missing": payload})
        elif type == "turn_context":
            self._model = string(payload.get("model")) or self._model
        elif type == "compacted":
            self._compacted(payload)
        elif type == "token_usage_record":
            self._recorded = True
            self._price(_usage(payload.an_object("usage")), payload)
        elif type == "inter_agent_communication":
            sealed = [payload] if payload.get("encrypted_content") else []
            content = [*filter(None, [payload.get("content")]), *sealed]
            self._item(Foreign(type="agent_message", content=content))
        elif type == "event_msg" and self._event(payload.a_string("type"), payload):
            pass
        elif type in _BOOKKEEPING:
            self.builder.set_aside(BOOKKEEPING)
        elif type != "session_meta":
            self.builder.lose(unknown("row", type), of=payload)

    def _event(self, type: str, event: Foreign) -> bool:
        """False if it is of no use, and repeats no item either."""
        if type == "token_count" and not self._imported:  # There it is Codex's own estimate.
            info = members(event.get("info"))
            # The same figures are given again and again. Only a new total is a new response.
            if info and info.get("total_token_usage") != self._total and not self._recorded:
                self._total = info.get("total_token_usage")
                self._price(_usage(members(info.get("last_token_usage"))), Foreign())
        elif type == "thread_rolled_back":
            self._roll_back(event.a_count("num_turns"))
        elif type == "agent_message" and event.get("message") == _IMPORT_NOTICE:
            return False
        elif type in ("user_message", "agent_message"):
            self._only_shown(type, event)
        elif type in ("task_started", "task_complete", "turn_aborted"):
            self._open = self._unpriced = self._early = None
            turn = string(event.get("turn_id")) or ""
            self._imported = type == "task_started" and turn.startswith(_IMPORTED_TURN)
            return False
        else:
            return type in _REPEATS
        return True

    def _only_shown(self, type: str, event: Foreign) -> None:
        """A message that is in no item is on a dead branch: a fork leaves out its parent's."""
        words = string(event.get("message")) or ""
        if not words.strip() or start_of(words) in self._logged:
            return
        builder = self.builder
        if not self._left and self.own and event == self.own[-1].value["payload"]:
            # The item may be about to be written. A turn would then stand twice in the record.
            builder.note("unsent", {"message": words}, time=self._time)
            return
        self._left = self._left or [builder.tip]
        if type == "user_message":
            author = self._requester(Foreign(role="user", content=words))
            self.aside.add(builder.turn("user", author, [as_text(words)], time=self._time))
        else:
            self.aside.add(self._reply([as_text(words)]))

    def _reply(self, parts: list[Part]) -> str:
        # The parent's own turn is in this record too, and a model wrote it only once.
        origin: Origin | None = "supplied" if self._copied and self._parent else None
        return self.builder.turn("assistant", self._author(), parts, origin=origin, time=self._time)

    def _return(self) -> None:
        if self._left:
            self.builder.rewind(self._left.pop())

    def _price(self, counts: Usage | None, record: Foreign) -> None:
        self._open, id, self._unpriced = None, self._unpriced, None
        self._early = None if id else counts
        if id and counts:
            entry = self.builder.entries[id]
            count(entry, counts, copied=self._copied)
            if name := string(record.get("model")):
                entry["author"] = model(name, "request", entry["author"].get("provider"))
            keep(entry, response=string(record.get("response_id")))

    def _item(self, item: Foreign) -> None:
        if item["type"] == "ghost_snapshot":
            self.builder.set_aside(BOOKKEEPING)
        elif item["type"] in COMPACTIONS:  # The server made it. Codex still sends the rest.
            self._summary(item, self.builder.context(), [], self.builder.context())
        elif (id := self._turn(item)) and self._role(id) == "user":
            self._unpriced = self._early = None
            spoken = item["type"] in ("message", "agent_message")
            asks = spoken and self.builder.entries[id]["author"] not in (HARNESS, TOOL)
            if asks or self._authors.starts_turn(item):
                self._requests.add(id)

    def _parts(self, item: Foreign) -> list[Part]:
        return items.Logged(self.builder, self._author().get("provider", "unknown")).item(item)

    def _turn(self, item: Foreign, copy: bool = False) -> str:
        builder, role, parts = self.builder, items.seat(item), self._parts(item)
        if role == "assistant" and self._imported:
            parts = list(map(imported_reply, parts))
        if role == "assistant" and self._open == builder.tip and self._open:
            id = self._open
            builder.entries[id]["parts"] += parts
        elif role == "assistant" and copy:
            id = self._open = builder.turn(role, model(), parts, origin="supplied")
        elif role == "assistant":
            id = self._reply(parts)
            count(builder.entries[id], self._early, copied=self._copied)
            self._open, self._unpriced, self._early = id, None if self._early else id, None
        else:
            author = TOOL if role == "tool" else HARNESS
            if role == "user" and self._imported:
                author, parts = attributed(imported_pieces(parts))
            elif role == "user":
                author, parts = attributed(self._authors.pieces(item, parts, self._requester(item)))
            elif string(item.get("call_id")) in self._questions and _has_answers(parts[0]):
                parts = [by(HUMAN, parts[0])]
            time = None if copy else self._time
            id = builder.turn(role, author, parts, time=time, meta={"id": item.get("id")})
        if role == "assistant" and (key := string(item.get("call_id"))):
            self.callers[key] = self._author()
            self._questions.update([key] if item.get("name") == "request_user_input" else [])
        self._contents[id].append((item, parts))
        return id

    def _requester(self, item: Foreign) -> Author:
        """A copied request has the author that it has in the parent's file."""
        mark, author = items.fingerprint(item), self._speaker
        if self._copied:
            nested = str(files.spawn(self.about).get("depth") or 1) != "1"
            known = self._parent._requesters if self._parent else {}
            author = known.get(mark) or (UNKNOWN if nested else HUMAN)
        self._requesters[mark] = author
        return author

    def _roll_back(self, turns: int) -> None:
        builder, node = self.builder, self.builder.tip
        to, self._open = node, None
        while node and turns > 0:
            above = builder.entries[node]["parent"]
            if node in self._requests:
                to, turns = above, turns - 1
            node = above
        # What the harness put in for that turn goes with it.
        while to != builder.tip and to and self._role(to) in ("developer", "user"):
            if to in self._requests or builder.entries[to]["author"] not in (HARNESS, TOOL):
                break
            to = builder.entries[to]["parent"]
        builder.rewind(to, time=self._time)

    def _compacted(self, payload: Foreign) -> None:
        builder, self._open, self._unpriced = self.builder, None, None
        message, given = string(payload.get("message")), payload.get("replacement_history")
        author, reply = None, builder.entries[builder.tip] if builder.tip else None
        if reply and reply.get("role") == "assistant" and message:
            said = "".join(p["text"] for p in reply["parts"] if p["type"] == "text").strip()
            if said and message.rstrip().endswith(said):
                # The summariser's reply is logged as a turn. It is no source of itself.
                author = reply["author"]
                self.aside.add(reply["id"])
                builder.rewind(reply["parent"])
        sources = builder.context()
        if given is None:
            builder.infer("the requests that a compaction kept, by Codex's rule of 20,000 tokens")
            summary = Foreign(type="message", role="user", content=message or [])
            self._summary(
                summary, self._system + self._newest_requests(sources), [], sources, author
            )
            return
        history = [item for item in map(members, array(given)) if "type" in item]
        history = [item for item in history if item["type"] != "ghost_snapshot"]
        found = self._find(history, sources)
        new = [n for n, item in enumerate(history) if not found[n] and _is_summary(item, message)]
        if message and not new:
            builder.note("codex-summary", {"message": message}, time=self._time)  # Never sent.
        if not new:
            builder.trim(self._system + self._kept(history, found), time=self._time)
            return
        at = new[-1]
        before = self._system + self._kept(history[:at], found[:at])
        after = self._kept(history[at + 1 :], found[at + 1 :])
        self._summary(history[at], before, after, sources, author)

    def _summary(
        self,
        item: Foreign,
        before: list[str],
        after: list[str],
        sources: list[str],
        author: Author | None = None,
    ) -> None:
        parts, self._open = self._parts(item), None
        author = author or model(provider=self._author().get("provider"))
        id = self.builder.summary(
            parts, author, before=before, after=after, sources=sources, time=self._time
        )
        self._contents[id].append((item, parts))

    def _newest_requests(self, context: list[str]) -> list[str]:
        kept, left = [], _LEGACY_BYTES
        for id in reversed(context):
            if left > 0 and id in self._requests:
                kept.append(id)
                said = (part.get("text", "") for part in self.builder.entries[id]["parts"])
                left -= len("".join(said).encode(errors="replace"))
        return kept[::-1]

    def _find(self, history: list[Foreign], context: list[str]) -> list[_Copy | None]:
        known: defaultdict[Hashable, list[_Copy]] = defaultdict(list)
        by_id = {}
        for id in context:
            for item, parts in self._contents[id]:
                known[mark := items.fingerprint(item)].append((id, parts))
                by_id[string(item.get("id")), mark] = id, parts
        found = []
        for item in reversed(history):  # Of two equal requests, Codex keeps the later.
            own, mark = string(item.get("id")), items.fingerprint(item)
            same = known[mark]
            named = by_id.get((own, mark)) if own else None
            found.append(named or (same.pop() if same else None))
        return found[::-1]

    def _kept(self, history: list[Foreign], found: list[_Copy | None]) -> list[str]:
        """The items' entries. One is added for fresh text, and for a turn that is kept in part."""
        builder, kept = self.builder, defaultdict[str, list[Part]](list)
        fresh = set()
        for item, copy in zip(history, found, strict=True):
            with builder.reading(what="item", of=item):
                if copy:
                    self._open = None
                    kept[copy[0]] += copy[1]
                else:
                    fresh.add(id := self._turn(item, copy=True))
                    kept[id] = []
        ids = []
        for id, parts in kept.items():
            whole = id in fresh or len(parts) >= len(builder.entries[id]["parts"])
            ids.append(id if whole else builder.replace(id, parts))
        self._open = None
        return ids


def _has_answers(result: Part) -> bool:
    """Whether the result of a question is the person's answers, and not an error."""
    said = "".join(each.get("text", "") for each in result.get("content", ()))
    return bool((json_object(said) or {}).get("answers"))


def _is_summary(item: Foreign, message: str | None) -> bool:
    said = "".join(items.words(item))
    local = item.get("role") == "user" and (said == message or said.startswith(items.SUMMARY))
    return local or item["type"] in COMPACTIONS
