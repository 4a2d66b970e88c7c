"""Repairs tool calls: each is followed by its result, and has an id that the target takes."""

import re
from collections.abc import Collection, Iterator
from itertools import count
from typing import NamedTuple

from turnrec._core.types import Entry, Part
from turnrec._history.parts import text
from turnrec._history.vendor import json_object, raw_json, type_of
from turnrec._render import wording
from turnrec._render.conversation import Message
from turnrec._render.select import Step
from turnrec._render.tools import INPUT, Tools, hashed_name


class _ToolPart(NamedTuple):
    """A part of a `tool` message, and where it was found."""

    order: int  # Among all such parts.
    message_index: int
    entry: Entry | None
    part: Part


class CallRepairs(Step):
    """`provider_calls` has the calls that the provider ran itself. They are left as they are."""

    def __init__(self, tools: Tools, provider_calls: Collection[str]) -> None:
        super().__init__(tools.selection, tools.profile, tools.changes)
        self._tools, self.provider_calls = tools, provider_calls
        self._used_ids: set[str] = set()
        # By the record's id: each call as it is sent, and the result that goes directly after it.
        self._sent: dict[str, Part] = {}
        self._answers: dict[str, _ToolPart] = {}
        # By their message's index: results that stay where they are, and parts that answer no call.
        self._late: dict[int, list[_ToolPart]] = {}
        self._orphans: dict[int, list[Part]] = {}
        # The calls of which a result has said that more may follow.
        self._running: set[str] = set()

    def paired(self, messages: list[Message]) -> Iterator[Message]:
        """The messages, with each batch of calls followed at once by all its results."""
        messages = self._merge_parallel_calls(messages)
        self._assign_results(messages)
        for index, message in enumerate(messages):
            if message.role == "tool":
                yield from self._result_messages(self._late.pop(index, []), [])
                yield from self._quote_orphans(message, self._orphans.get(index, []))
                continue
            yield message
            if calls := self._client_calls(message):
                end = index + 1
                while end < len(messages) and messages[end].role == "tool":
                    end += 1
                after = range(index + 1, end)
                ends_conversation = end == len(messages) and self._orphans.keys().isdisjoint(after)
                yield from self._results_for(message, calls, after, ends_conversation)

    def _client_calls(self, message: Message) -> list[Part]:
        calls = (part for part in message.parts if part["type"] == "tool_call")
        return [call for call in calls if call["call"] not in self.provider_calls]

    def _merge_parallel_calls(self, messages: list[Message]) -> list[Message]:
        """Joins calls that were made at once and stored as a turn each."""
        merged: list[Message] = []
        calling = False
        for message in messages:
            before, calling = calling, bool(self._client_calls(message))
            if before and calling:
                merged[-1].parts.extend(message.parts)
                merged[-1].intact &= message.intact
                self.changes.add("merged", message.entry, "calls joined those of the turn before")
            else:
                merged.append(message)
        return merged

    def _stays_open(self, part: Part) -> bool:
        """Whether the target lets the call have a result at some time after this part."""
        selection, needed = self.selection, self.profile.open_calls_need
        if selection.meaning(part) != "open" or not self.is_native(part):
            return False
        kinds = map(type_of, self._tools.declared)
        return not needed or selection.is_round_trip or any(k.startswith(needed) for k in kinds)

    def _assign_results(self, messages: list[Message]) -> None:
        """Sorts each part of a `tool` message into `_answers`, `_late` or `_orphans`."""
        called = {part["call"] for message in messages for part in self._client_calls(message)}
        made: set[str] = set()
        still_open: set[str] = set()
        orders = count()
        for index, message in enumerate(messages):
            for part in self._client_calls(message):
                made.add(part["call"])
                if self._stays_open(part):
                    still_open.add(part["call"])
            if message.role != "tool":
                continue
            for part in message.parts:
                call = part.get("call", "") if part["type"] == "tool_result" else ""
                found = _ToolPart(next(orders), index, message.entry, part)
                if call in still_open:
                    self._late.setdefault(index, []).append(found)
                    still_open.remove(call)
                elif call in called:
                    self._answers[call] = found
                else:
                    self._orphans.setdefault(index, []).append(part)
                    continue
                called.discard(call)
                if call in made and self._stays_open(part):
                    still_open.add(call)
                elif self.selection.meaning(part) == "open" and self.profile.answers_calls:
                    self._running.add(call)
                    self.changes.add("running", message.entry, _RUNNING)
                    part["content"] = [text(wording.RUNNING), *part["content"]]
                    del part["vendor"]

    def _results_for(
        self, message: Message, calls: list[Part], after: range, ends_conversation: bool
    ) -> Iterator[Message]:
        """Adapts a message's calls, and yields their results.

        `after` has the indexes of the `tool` messages directly after it.
        """
        # A history may end on open calls, as a training example does.
        open_end = ends_conversation and self.selection.history and self.selection.next is None
        found = [each for index in after for each in self._late.pop(index, [])]
        batch: set[str] = set()
        firsts: dict[str, Part] = {}  # A context may hold a turn and its replacement too.
        unanswered: list[str] = []
        for call in calls:
            id = call["call"]
            self._adapt_call(call, message.entry, batch)
            self._sent[id] = firsts.setdefault(id, call)
            if answer := self._answers.pop(id, None):
                found.append(answer)
                if answer.message_index not in after:
                    self.changes.add("result-moved", answer.entry, _MOVED)
            elif self.profile.answers_calls and not open_end and not self._stays_open(call):
                self.changes.add("no-result", message.entry, _NO_RESULT)
                unanswered.append(call["call"])
        yield from self._result_messages(sorted(found), unanswered)

    def _result_messages(self, found: list[_ToolPart], unanswered: list[str]) -> Iterator[Message]:
        """A `tool` message, with a note as each unanswered call's result; then any moved files."""
        results: list[Part] = []
        moved: list[Part] = []
        for number, each in enumerate(found, 1):
            call = self._sent[each.part["call"]]
            results.append({**each.part, "call": call["call"]})
            if result_files := self._adapt_result(results[-1], each.entry):
                which = f" (result {number} above)" if len(found) > 1 else ""
                heading = f"the tool {wording.label(call['name'])} returned this{which}."
                moved += [text(wording.note(heading)), *result_files]
        for id in unanswered:
            content = [text(wording.NO_RESULT)]
            results.append({"type": "tool_result", "call": id, "content": content})
        entry = found[0].entry if found else None
        if results:
            yield Message("tool", results, entry)
        if moved:
            yield Message("user", moved, entry)

    def _adapt_call(self, call: Part, item: Entry | None, batch: set[str]) -> None:
        """Adapts a call's name, id and arguments. `batch` has the ids used in its message."""
        profile, terms = self.profile, self.selection.terms_of(call)
        verbatim = self.is_verbatim(call)
        used = batch if self.selection.is_round_trip and not profile.unique_ids else self._used_ids

        def is_usable(id: str) -> bool:
            return id not in used and re.fullmatch(profile.call_id, id) is not None

        self._tools.rename_call(call, item)
        original = terms.original_id(call)
        wanted = original or call["call"]
        if is_usable(wanted) or (verbatim and original and original not in used):
            call["call"] = wanted
        else:
            self.changes.add("call-id", item, "a call was given an id that the target takes")
            if form := profile.numbered_id:
                ids = (form.format(name=call["name"], number=n) for n in count(len(used)))
                call["call"] = next(filter(is_usable, ids))
            else:
                call["call"] = hashed_name(call["call"], "", is_usable)
        used.add(call["call"])
        any_text = verbatim or (self.is_native(call) and type_of(call) in terms.free_text)
        if not profile.object_arguments or (any_text and profile.arguments_as_text):
            return
        if json_object(call["arguments"]) is None:
            blank = not call["arguments"].strip()
            call["arguments"] = "{}" if blank else raw_json({INPUT: call["arguments"]})
            self.changes.add("arguments", item, "arguments that are not an object were put in one")

    def _adapt_result(self, result: Part, item: Entry | None) -> list[Part]:
        """Adapts a result to the target. Returns the files that must go in a message after it."""
        profile, failed = self.profile, result.get("error", False)
        content, moved = result["content"], []
        if not profile.media_in_results or (failed and not profile.media_in_errors):
            moved = [each for each in content if each["type"] == "file"]
        if all(self.keeps_file(result, each) for each in moved):
            moved = []
        else:
            self.changes.add("file", item, "a result's file was moved to a user message after it")
            content = [each for each in content if each["type"] != "file"]
            content.append(text(wording.FILE_FOLLOWS))
        has_no_text = profile.answers_calls and not any(c.get("text", "").strip() for c in content)
        if failed and (has_no_text or not profile.error_flag):
            self.changes.add("error", item, "a failed result says so in its text")
            content = [text(wording.FAILED), *content]
        result["content"] = content
        return moved

    def _quote_orphans(self, message: Message, parts: list[Part]) -> Iterator[Message]:
        """A user message that quotes the parts of a `tool` message which answer no call."""
        shown: list[Part] = []
        for part in parts:
            if part["type"] == "other":
                self.changes.add("other", message.entry, "a part of a tool turn was left out")
                continue
            what = "an error" if part.get("error") else "output"
            if (call := part.get("call", "")) in self._running and call in self._sent:
                self.changes.add("running", message.entry, _LATER)
                source = f"the call to {wording.label(self._sent[call]['name'])} that was running"
            else:
                self.changes.add("orphan", message.entry, _QUOTED)
                source = "a tool, which answers no open call"
            content = part.get("content", [part])
            output = "\n".join(each["text"] for each in content if each["type"] == "text")
            heading = wording.note(f"this is {what} from {source}.")
            shown.append(text(f"{heading}\n{wording.quotation(output, seat='tool')}"))
            shown.extend(each for each in content if each["type"] == "file")
        if shown:
            yield Message("user", shown, message.entry)


_MOVED = "a result was moved to just after its call"
_NO_RESULT = "a call without a result was given one, which says that its outcome is unknown"
_QUOTED = "tool output that answers no open call is quoted in a user message"
_RUNNING = "a result says in its text that its call was still running"
_LATER = "a later result of a running call is quoted in a user message"
