"""Makes the entries of one rollout, and keeps the context as Codex does."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property

from turnrec._core.types import Author, Origin, Part, Usage
from turnrec._formats.codex import events
from turnrec._formats.codex.log import fingerprints_of, spawn_of
from turnrec._formats.codex.parts import (
    SUMMARY_START,
    Authors,
    LoggedItemReader,
    dynamic_tools,
    fingerprint,
    imported_reply,
    role_of,
    split_by_wording,
    split_imported,
    text_key,
    texts_of,
)
from turnrec._formats.openai_responses.read import COMPACTIONS
from turnrec._history.parts import HARNESS, HUMAN, TOOL, UNKNOWN, with_author
from turnrec._history.vendor import json_object
from turnrec._import import Builder, Foreign, LogRow, array, as_text, members, model, string, usage
from turnrec._import.agents import BOOKKEEPING, add_meta, attributed, set_usage, unknown_type
from turnrec._traits.makers import maker_of

_BOOKKEEPING = (
    *("world_state", "inter_agent_communication_metadata", "state"),
    *("retained_context", "security_risk_score"),
)
# Without a replacement history, Codex keeps 20,000 tokens of requests, at four bytes each.
_LEGACY_BYTES = 80_000
_IMPORTED_TURN = "external-import-turn-"  # Starts the id of a turn that is another agent's.
_IMPORT_NOTICE = "<EXTERNAL SESSION IMPORTED>"  # Is shown after those turns, and never sent.

# The entry that an item is a copy of, and the item's parts there.
_Source = tuple[str, list[Part]]


def _usage(counts: Foreign) -> Usage | None:
    return usage(
        counts.get("input_tokens"),
        counts.get("output_tokens"),
        cache_read=counts.get("cached_input_tokens"),
        cache_write=counts.get("cache_write_input_tokens"),
        reasoning=counts.get("reasoning_output_tokens"),
    )


class Rollout:
    """Reads a rollout's `own` rows, after the `earlier` ones that it has from another rollout.

    `prompt_author` wrote the requests: the user, or for a sub-agent the model that started it.
    """

    MISSING = "missing base"  # A row type of ours, which marks a fork's missing start.

    def __init__(
        self,
        builder: Builder,
        earlier: list[LogRow],
        own: list[LogRow],
        session: Foreign,
        prompt_author: Author,
        parent: "Rollout | None" = None,
    ) -> None:
        self.builder, self.earlier, self.own, self.session = builder, earlier, own, session
        self._prompt_author, self._parent = prompt_author, parent
        # By the ordinal of the next row: the tip, and the running total of tokens.
        self.tips: dict[str, tuple[str | None, object]] = {}
        self.callers: dict[str, Author] = {}  # The model that made a call, by Codex's call id.
        self.unsent: set[str] = set()  # The turns that no later model read.
        self._requesters: dict[Hashable, Author] = {}  # By the request's fingerprint.
        self._questions: set[str | None] = set()  # The calls that ask the user.
        self._provider = (string(session.get("model_provider")) or "").lower()
        self._model: str | None = None
        self._time: object = None
        self._open_reply: str | None = None  # The response that the next item may belong to.
        self._awaits_usage: str | None = None  # The latest response, until it has its usage.
        self._early_usage: Usage | None = None  # Early versions log usage before the response.
        self._main_tip: list[str | None] = []  # While a side branch grows: the tip to return to.
        self._total_tokens: object = None
        self._has_usage_rows = False  # Whether usage comes in rows of its own.
        self._requests: set[str] = set()  # The ids of the turns that asked for a reply.
        self._contents: dict[str, list[tuple[Foreign, list[Part]]]] = defaultdict(list)
        self._copied = False  # Whether the current row is an earlier one.
        self._imported = False  # Whether Codex imported the current turn from another agent.
        self._authors = Authors(earlier + own)
        items = (row.value for row in earlier + own if row.value["type"] == "response_item")
        self._logged = {text_key(t) for row in items for t in texts_of(members(row["payload"]))}

    @cached_property
    def fingerprints(self) -> set[Hashable]:
        """The rows' fingerprints, by which a sub-agent finds where its copy of them ends."""
        return fingerprints_of(self.earlier + self.own)

    def build(self, total: object = None) -> None:
        """`total` is the running total of tokens at the row that a sub-agent starts from."""
        builder, self._total_tokens = self.builder, total
        prompt = self.session.get("base_instructions")
        prompt = string(prompt) or string(members(prompt).get("text"))
        parts = ([as_text(prompt)] if prompt else []) + dynamic_tools(self.session)
        self._system = [id for id in builder.context()[:1] if self._role(id) == "system"]
        if parts and not self._system:
            self._system = [builder.turn("system", HARNESS, parts)]
        elif parts and parts != builder.entries[self._system[0]]["parts"]:
            self._system = [builder.replace(self._system[0], parts)]
        for rows in (self.earlier, self.own):
            self._open_reply = self._awaits_usage = self._early_usage = None
            self._copied = rows is self.earlier
            for row in rows:
                self._read_row(row)
        self._leave_side_branch()

    def _read_row(self, row: LogRow) -> None:
        builder, self._time = self.builder, row.value.get("timestamp")
        type, payload = row.value.a_string("type"), row.value["payload"]
        if type != "event_msg" or members(payload).get("type") == "thread_rolled_back":
            self._leave_side_branch()
        with builder.reading(row):
            self._read_payload(type, row.value.an_object("payload"))
        if isinstance(ordinal := row.value.get("ordinal"), int):
            tip = self._main_tip[0] if self._main_tip else builder.tip
            self.tips[str(ordinal + 1)] = tip, self._total_tokens

    def _role(self, id: str) -> str | None:
        return self.builder.entries[id].get("role")

    def _model_author(self) -> Author:
        if self._imported:
            return model()
        own = "openai" if maker_of(self._model) == "openai" else None
        return model(self._model, "request", self._provider or own)

    def _read_payload(self, type: str, payload: Foreign) -> None:
        if type == "response_item":
            self._read_item(payload)
        elif type == self.MISSING:
            self.builder.gap(meta={"missing": payload})
        elif type == "turn_context":
            self._model = string(payload.get("model")) or self._model
        elif type == "compacted":
            self._read_compaction(payload)
        elif type == "token_usage_record":
            self._has_usage_rows = True
            self._add_usage(_usage(payload.an_object("usage")), payload)
        elif type == "inter_agent_communication":
            content = [payload["content"]] if payload.get("content") else []
            if payload.get("encrypted_content"):
                content.append(payload)
            self._read_item(Foreign(type="agent_message", content=content))
        elif type == "event_msg":
            self._read_event(payload.a_string("type"), payload)
        elif type in _BOOKKEEPING:
            self.builder.set_aside(BOOKKEEPING)
        elif type != "session_meta":
            self.builder.lose(unknown_type("row", type), of=payload)

    def _read_event(self, type: str, event: Foreign) -> None:
        if type == "token_count" and not self._imported:  # There it is Codex's own estimate.
            info = members(event.get("info"))
            # Codex repeats the same counts. Only a new total belongs to a new response.
            total = info.get("total_token_usage")
            if info and total != self._total_tokens and not self._has_usage_rows:
                self._total_tokens = total
                self._add_usage(_usage(members(info.get("last_token_usage"))), Foreign())
        elif type == "thread_rolled_back":
            self._roll_back(event.a_count("num_turns"))
        elif type == "agent_message" and event.get("message") == _IMPORT_NOTICE:
            self.builder.set_aside(BOOKKEEPING)
        elif type in ("user_message", "agent_message"):
            self._add_unsent(type, event)
        elif type in ("task_started", "task_complete", "turn_aborted"):
            self._open_reply = self._awaits_usage = self._early_usage = None
            turn = string(event.get("turn_id")) or ""
            self._imported = type == "task_started" and turn.startswith(_IMPORTED_TURN)
            self.builder.set_aside(BOOKKEEPING)
        elif type in events.NOTICES:
            self.builder.set_aside(BOOKKEEPING)
        elif type not in events.DUPLICATES:
            self.builder.lose(unknown_type("event", type), of=event)

    def _add_unsent(self, type: str, event: Foreign) -> None:
        """Puts a message that has an event but no item on a side branch: no later model read it."""
        text = string(event.get("message")) or ""
        if not text.strip() or text_key(text) in self._logged:
            return
        builder = self.builder
        if not self._main_tip and self.own and event == self.own[-1].value["payload"]:
            # The item may be about to be written. The record would then have two turns for it.
            builder.note("queued", {"message": text}, time=self._time)
            return
        self._main_tip = self._main_tip or [builder.tip]
        if type == "user_message":
            author = self._requester(Foreign(role="user", content=text))
            pieces = split_by_wording(as_text(text), author)
            self.unsent.add(builder.turn("user", *attributed(pieces), time=self._time))
        else:
            self.unsent.add(self._add_reply([as_text(text)]))

    def _add_reply(self, parts: list[Part]) -> str:
        # The parent's own turn is in this record too, and a model wrote it only once.
        origin: Origin | None = "supplied" if self._copied and self._parent else None
        author = self._model_author()
        return self.builder.turn("assistant", author, parts, origin=origin, time=self._time)

    def _leave_side_branch(self) -> None:
        if self._main_tip:
            self.builder.rewind(self._main_tip.pop())

    def _add_usage(self, counts: Usage | None, record: Foreign) -> None:
        """Gives the usage to the latest reply, or keeps it for the next if that has its own."""
        self._open_reply, id, self._awaits_usage = None, self._awaits_usage, None
        self._early_usage = None if id else counts
        if id and counts:
            entry = self.builder.entries[id]
            set_usage(entry, counts, copied=self._copied)
            if name := string(record.get("model")):
                entry["author"] = model(name, "request", entry["author"].get("provider"))
            add_meta(entry, response=string(record.get("response_id")))

    def _read_item(self, item: Foreign) -> None:
        if item["type"] == "ghost_snapshot":
            self.builder.set_aside(BOOKKEEPING)
        elif item["type"] in COMPACTIONS:  # The server made it. Codex still sends the rest.
            self._add_summary(item, self.builder.context(), [], self.builder.context())
        elif (id := self._add_turn(item)) and self._role(id) == "user":
            self._awaits_usage = self._early_usage = None
            is_message = item["type"] in ("message", "agent_message")
            if not is_message:  # The item itself is kept, as an `other` part.
                self.builder.lose(unknown_type("meaning of an item", item["type"]))
            is_request = is_message and self.builder.entries[id]["author"] not in (HARNESS, TOOL)
            if is_request or self._authors.starts_turn(item):
                self._requests.add(id)

    def _parts(self, item: Foreign) -> list[Part]:
        issuer = self._model_author().get("provider", "unknown")
        return LoggedItemReader(self.builder, issuer).item(item)

    def _add_turn(self, item: Foreign, copy: bool = False) -> str:
        """Adds an item as a turn, or to the open reply. A `copy` is from a compaction's history."""
        builder, role, parts = self.builder, role_of(item), self._parts(item)
        if role == "assistant" and self._imported:
            parts = list(map(imported_reply, parts))
        if role == "assistant" and self._open_reply == builder.tip and self._open_reply:
            id = self._open_reply
            builder.entries[id]["parts"] += parts
        elif role == "assistant" and copy:
            id = self._open_reply = builder.turn(role, model(), parts, origin="supplied")
        elif role == "assistant":
            id = self._add_reply(parts)
            set_usage(builder.entries[id], self._early_usage, copied=self._copied)
            self._awaits_usage = None if self._early_usage else id
            self._open_reply, self._early_usage = id, None
        else:
            author = TOOL if role == "tool" else HARNESS
            if role == "user" and self._imported:
                author, parts = attributed(split_imported(parts))
            elif role == "user":
                author, parts = attributed(self._authors.split(item, parts, self._requester(item)))
            elif string(item.get("call_id")) in self._questions and _has_answers(parts[0]):
                parts = [with_author(HUMAN, parts[0])]
            time = None if copy else self._time
            id = builder.turn(role, author, parts, time=time, meta={"id": item.get("id")})
        if role == "assistant" and (key := string(item.get("call_id"))):
            self.callers[key] = self._model_author()
            if item.get("name") == "request_user_input":
                self._questions.add(key)
        self._contents[id].append((item, parts))
        return id

    def _requester(self, item: Foreign) -> Author:
        """A copied request has the author that it has in the parent's file."""
        key, author = fingerprint(item), self._prompt_author
        if self._copied:
            nested = str(spawn_of(self.session).get("depth") or 1) != "1"
            known = self._parent._requesters if self._parent else {}
            author = known.get(key) or (UNKNOWN if nested else HUMAN)
        self._requesters[key] = author
        return author

    def _roll_back(self, turns: int) -> None:
        """Rewinds to before the last `turns` requests."""
        builder, node = self.builder, self.builder.tip
        to, self._open_reply = node, None
        while node and turns > 0:
            above = builder.entries[node]["parent"]
            if node in self._requests:
                to, turns = above, turns - 1
            node = above
        # The turns that the harness inserted before that request are removed too.
        while to != builder.tip and to and self._role(to) in ("developer", "user"):
            if to in self._requests or builder.entries[to]["author"] not in (HARNESS, TOOL):
                break
            to = builder.entries[to]["parent"]
        builder.rewind(to, time=self._time)

    def _read_compaction(self, payload: Foreign) -> None:
        builder, self._open_reply, self._awaits_usage = self.builder, None, None
        message, given = string(payload.get("message")), payload.get("replacement_history")
        author, reply = None, builder.entries[builder.tip] if builder.tip else None
        if reply and reply.get("role") == "assistant" and message:
            text = "".join(p["text"] for p in reply["parts"] if p["type"] == "text").strip()
            if text and message.rstrip().endswith(text):
                # The summary was also logged as a reply, which must not be one of its sources.
                author = reply["author"]
                self.unsent.add(reply["id"])
                builder.rewind(reply["parent"])
        sources = builder.context()
        if given is None:
            builder.infer("the requests that a compaction kept, by Codex's rule of 20,000 tokens")
            summary = Foreign(type="message", role="user", content=message or [])
            before = self._system + self._newest_requests(sources)
            self._add_summary(summary, before, [], sources, author)
            return
        history = [item for item in map(members, array(given)) if "type" in item]
        history = [item for item in history if item["type"] != "ghost_snapshot"]
        found = self._find_originals(history, sources)
        new = [n for n, item in enumerate(history) if not found[n] and _is_summary(item, message)]
        if message and not new:
            builder.note("codex-summary", {"message": message}, time=self._time)  # Never sent.
        if not new:
            builder.trim(self._system + self._kept_ids(history, found), time=self._time)
            return
        index = new[-1]
        before = self._system + self._kept_ids(history[:index], found[:index])
        after = self._kept_ids(history[index + 1 :], found[index + 1 :])
        self._add_summary(history[index], before, after, sources, author)

    def _add_summary(
        self,
        item: Foreign,
        before: list[str],
        after: list[str],
        sources: list[str],
        author: Author | None = None,
    ) -> None:
        parts, self._open_reply = self._parts(item), None
        author = author or model(provider=self._model_author().get("provider"))
        id = self.builder.summary(
            parts, author, before=before, after=after, sources=sources, time=self._time
        )
        self._contents[id].append((item, parts))

    def _newest_requests(self, context: list[str]) -> list[str]:
        """The requests that Codex keeps when a compaction lists no history."""
        kept, bytes_left = [], _LEGACY_BYTES
        for id in reversed(context):
            if bytes_left > 0 and id in self._requests:
                kept.append(id)
                texts = (part.get("text", "") for part in self.builder.entries[id]["parts"])
                bytes_left -= len("".join(texts).encode(errors="replace"))
        return kept[::-1]

    def _find_originals(self, history: list[Foreign], context: list[str]) -> list[_Source | None]:
        """For each item of a compaction's history, the entry in the context that it copies."""
        known: defaultdict[Hashable, list[_Source]] = defaultdict(list)
        by_id = {}
        for id in context:
            for item, parts in self._contents[id]:
                known[key := fingerprint(item)].append((id, parts))
                by_id[string(item.get("id")), key] = id, parts
        found = []
        for item in reversed(history):  # Of two equal requests, Codex keeps the later.
            item_id, key = string(item.get("id")), fingerprint(item)
            same = known[key]
            named = by_id.get((item_id, key)) if item_id else None
            found.append(named or (same.pop() if same else None))
        return found[::-1]

    def _kept_ids(self, history: list[Foreign], found: list[_Source | None]) -> list[str]:
        """The entries for a compaction's items. It adds new items, and turns kept only in part."""
        builder, kept = self.builder, defaultdict[str, list[Part]](list)
        fresh = set()
        for item, copy in zip(history, found, strict=True):
            with builder.reading(what="item", of=item):
                if copy:
                    self._open_reply = None
                    kept[copy[0]] += copy[1]
                else:
                    fresh.add(id := self._add_turn(item, copy=True))
                    kept[id] = []
        ids = []
        for id, parts in kept.items():
            whole = id in fresh or len(parts) >= len(builder.entries[id]["parts"])
            ids.append(id if whole else builder.replace(id, parts))
        self._open_reply = None
        return ids


def _has_answers(result: Part) -> bool:
    """Whether the result of a question is the user's answers, and not an error."""
    text = "".join(each.get("text", "") for each in result.get("content", ()))
    return bool((json_object(text) or {}).get("answers"))


def _is_summary(item: Foreign, message: str | None) -> bool:
    text = "".join(texts_of(item))
    local = item.get("role") == "user" and (text == message or text.startswith(SUMMARY_START))
    return local or item["type"] in COMPACTIONS
