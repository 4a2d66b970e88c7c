"""Recording a conversation as it happens.

Text and turnrec's own parts need only `_core` and `_files`. The rest is imported when it is used.
"""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self, cast

from turnrec._core import shape
from turnrec._core.context import items_at
from turnrec._core.errors import UsageError, warn
from turnrec._core.record import Record
from turnrec._core.types import Author, Entry, Json, Part, Role, Tool
from turnrec._files.append import Appender
from turnrec._files.compose import new_header, new_id, now
from turnrec._files.keys import PrivateKey
from turnrec._files.streams import PathLike

if TYPE_CHECKING:
    import turnrec.entries
    from turnrec._convert.replies import Calls
    from turnrec._formats.names import ApiFormat, TargetFormat
    from turnrec._handoff.summariser import Summarize
    from turnrec._handoff.tokenizers import Count


class Writer:
    """Creates a chained JSON Lines record, or resumes one. Several writers may share a file.

    Each method appends one entry and returns it as stored, or raises InvalidRecord and appends
    nothing. When it returns, the entry is on disk. With `fsync=False` it is only with the operating
    system, which keeps it through a crash of the program but not of the machine. `meta` goes into
    the header of a new record, and a method's `meta` into its turn.

    A turn's `content` is text, or a list of parts or of an SDK's own content blocks.
    """

    def __init__(
        self, path: PathLike, *, meta: dict[str, Any] | None = None, fsync: bool = True
    ) -> None:
        header: Entry = {**new_header(), "time": now()}
        if meta:
            header["meta"] = meta
        self._appender = Appender(path, header, fsync)
        self._pins: list[str] = []  # Those given to `fit` that no compaction has recorded yet.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the file. It does not seal the record."""
        self._appender.close()

    @property
    def record(self) -> Record:
        """The record as it is now, which later appends do not change.

        From the first use on, the writer holds it in memory, and a use takes constant time.
        """
        return self._appender.record()

    def append(self, entry: "Entry | turnrec.entries.Entry") -> Entry:
        """Appends any entry. It gets an `id`, and the tip as its `parent`, unless it has them."""
        return self._appender.append(cast(Entry, entry))

    def system(
        self,
        content: str | Sequence[Part | Any] = (),
        *,
        tools: Sequence[Tool | Any] = (),
        meta: dict[str, Any] | None = None,
    ) -> Entry:
        """Appends the harness's system prompt. `tools` may be an SDK's own definitions."""
        if tools:
            content = [*_as_list(content), {"type": "tools", "tools": list(tools)}]
        return self._append_content("system", {"kind": "harness"}, content, meta)

    def user(
        self,
        content: str | Sequence[Part | Any],
        *,
        author: Author | None = None,
        meta: dict[str, Any] | None = None,
    ) -> Entry:
        """Appends a turn with the role `user`. A human wrote it, unless `author` says otherwise."""
        return self._append_content("user", author or {"kind": "human"}, content, meta)

    def assistant(
        self,
        content: str | Sequence[Part | Any],
        *,
        author: Author | None = None,
        meta: dict[str, Any] | None = None,
    ) -> Entry:
        """Appends a supplied `assistant` turn, such as an example or a fixed greeting.

        The harness wrote it, unless `author` says otherwise. For a model's reply, use `response`.
        """
        return self._append_content("assistant", author or {"kind": "harness"}, content, meta)

    def response(
        self, reply: Any, format: "ApiFormat | str", *, meta: dict[str, Any] | None = None
    ) -> Entry:
        """Appends a reply from `anthropic`, `openai-chat`, `openai-responses` or `gemini`.

        `reply` is the API's JSON, the SDK's response or its `model_dump()`. Model, usage and origin
        come from it. A compaction in it becomes a summary, and further choices become branches.
        Returns the assistant's turn, or the summary if there is no more. Raises Error, and appends
        nothing, if it is no reply in that format.
        """
        from turnrec._convert.replies import append_reply, read_reply

        entries = read_reply(reply, format)
        with self._appender.together():
            return append_reply(entries, self._appender.held, self.append, self._calls, meta)

    def result(
        self, call: str, content: Any, *, error: bool = False, meta: dict[str, Any] | None = None
    ) -> Entry:
        """Appends what a tool returned. `call` is a `tool_call` part's, or the provider's id.

        `content` is text, or a list of nothing but parts or an SDK's content blocks. Any other
        value is stored as its JSON.
        """
        part: Part = {"type": "tool_result", "content": _as_list(content)}
        if not (_are_dicts(part["content"]) and shape.is_part(part)):
            from turnrec._convert.supplied import read_result

            part = read_result(content)
        with self._appender.locked():
            if call not in self._appender.checker.graph.calls:
                call = self._calls.find(self._appender.held(), call) or call
            part = {"type": "tool_result", "call": call, **part}
            if error:
                part["error"] = True
            return self._append_turn("tool", {"kind": "tool"}, [part], meta)

    def summary(
        self,
        text: str,
        sources: Iterable[str],
        *,
        author: Author | None = None,
        meta: dict[str, Any] | None = None,
    ) -> Entry:
        """Appends a summary that takes the place of its `sources`, which are ids in the context.

        It stands where the first of them stood. Its author is unknown, unless `author` says who.
        """
        ids = [sources] if isinstance(sources, str) else list(sources)
        with self._appender.locked():
            graph = self._appender.checker.graph
            items, id = [link.id for link in items_at(graph.tip)], new_id(graph, "compaction")
            if not ids or not set(ids).issubset(items):
                raise UsageError("a summary's sources are one or more ids from the context")
            context = dict.fromkeys(id if each in ids else each for each in items)
            entry: Entry = {"type": "compaction", "id": id, "time": now(), "method": "summary"}
            entry |= {"context": list(context), "sources": ids, "parts": _as_list(text)}
            entry["author"] = author or {"kind": "unknown"}
            return self.append({**entry, "meta": meta} if meta else entry)

    def fit(
        self,
        *,
        window: int | str | None = None,
        model: str | None = None,
        reserve: int | str | None = None,
        format: "TargetFormat | str | None" = None,
        pins: str | Iterable[str] = (),
        summarize: "Summarize | None" = None,
        summarized_by: str | None = None,
        summary_window: int | str | None = None,
        count_with: "str | os.PathLike[str] | Count | None" = None,
    ) -> Entry | None:
        """Compacts the context if it no longer fits `window`. Call it before each request.

        It keeps what `hand_off` would, whose arguments these are, and frees a third of the token
        budget. `model` is the PROVIDER/MODEL that reads next, by default the one that last replied.
        `pins` hold in this writer's later calls too, and the next compaction records them for good.
        Returns the compaction, or None if the context fits. Other writers wait until it is done.
        """
        from turnrec._handoff.briefing import BriefingOptions
        from turnrec._handoff.candidates import Candidates
        from turnrec._handoff.hand_off import compaction_entries, context_fits, next_model_name
        from turnrec._handoff.pins import pin_ids
        from turnrec._handoff.summariser import summariser_for
        from turnrec._handoff.target import target_for

        summariser = summariser_for(summarize, summarized_by, summary_window)
        with self._appender.locked():
            record = self._appender.held()
            target = target_for(
                model or next_model_name(record),
                window=window,
                reserve=reserve,
                format=format,
                count_with=count_with,
            )
            asked = list(dict.fromkeys([*self._pins, *pin_ids(pins)]))
            if context_fits(record, target, asked):
                self._pins = asked
                return None
            candidates = Candidates(record, target, pins=asked)
            options = BriefingOptions(takeover=False)
            entries, warnings = compaction_entries(candidates, options, summariser)
            compaction, self._pins = self._appender.extend(entries)[-1], []
        warn(record.id, dict.fromkeys(warnings))
        return compaction

    def seal(self, *, sign_with: PrivateKey | None = None) -> Entry:
        """Appends a seal, signed if a key is given. The record can still be continued."""
        if self._appender.checker.chained is False:
            path = self._appender.path
            raise UsageError(f"{path} is plain, so sealing rewrites it: use turnrec.seal and write")
        seal = self._appender.append({"type": "seal", "time": now()}, sign_with)
        if sign_with is not None and find_spec("kingfisher_sdk"):  # The `secrets` extra.
            from turnrec._edit.scanner import signing_warnings

            with self._appender.locked():
                record = self._appender.held()
                warn(record.id, signing_warnings(record))
        return seal

    @cached_property
    def _calls(self) -> "Calls":
        from turnrec._convert.replies import Calls

        return Calls()

    def _append_content(
        self, role: Role, author: Author, content: str | Sequence[Any], meta: Json | None
    ) -> Entry:
        """Appends a supplied turn, after converting any of an SDK's blocks to parts."""
        parts = _as_list(content)
        if isinstance(content, str) or (_are_dicts(parts) and all(map(shape.is_part, parts))):
            return self._append_turn(role, author, parts, meta)
        from turnrec._convert.supplied import read_content

        with self._appender.locked():
            parts = read_content(role, content, self._calls, self._appender.held)
            return self._append_turn(role, author, parts, meta)

    def _append_turn(
        self, role: Role, author: Author, parts: list[Part], meta: Json | None
    ) -> Entry:
        turn: Entry = {"type": "turn", "time": now(), "role": role, "author": author}
        turn |= {"origin": "supplied", "parts": parts}
        return self.append({**turn, "meta": meta} if meta else turn)


def _as_list(content: Any) -> Any:
    """A string as a list of one text part, and a tuple as a list. Other values stay as they are."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return list(content) if type(content) is tuple else content


def _are_dicts(content: object) -> bool:
    return type(content) is list and all(type(each) is dict for each in content)
