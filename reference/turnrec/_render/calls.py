"""Calls, their results and the declarations: paired, in place, and under names that fit."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from hashlib import sha256
from itertools import count

from turnrec._core.parts import parts_of, text
from turnrec._core.types import Entry, Part, Tool
from turnrec._core.vendor import is_from, json_object, raw_json, type_of
from turnrec._render import wording
from turnrec._render.conversation import Changes, Message
from turnrec._render.select import Selection
from turnrec._traits.profile import Profile

# The one key under which arguments go that are not a JSON object.
_INPUT = "input"
# A schema that came in OpenAPI's style may spell its types so.
_CAPITAL_TYPE = re.compile(r'"type":\s*"(OBJECT|ARRAY|STRING|NUMBER|INTEGER|BOOLEAN|NULL)"')
_FREE_TEXT_SCHEMA = raw_json(
    {"type": "object", "properties": {_INPUT: {"type": "string"}}, "required": [_INPUT]}
)


def _first_fit(seed: str, prefix: str, free: Callable[[str], bool]) -> str:
    """A name that ends in nine letters and digits, and is the same each time for one seed."""
    names = (prefix + sha256(f"{n} {seed}".encode()).hexdigest()[:9] for n in count())
    return next(filter(free, names))


class CallRepairs:
    def __init__(
        self, selection: Selection, profile: Profile, changes: Changes, hosted: Collection[str]
    ) -> None:
        self.selection, self.profile, self.changes = selection, profile, changes
        self.hosted = hosted
        self._ids: set[str] = set()
        self._names: dict[str, str] = {}
        self._taken: set[str] = set()

    def _own(self, holder: Part | Tool) -> bool:
        return is_from(holder, self.profile.format) and self.selection.is_for_maker(self.profile)

    def _name(self, name: str, item: Entry | None) -> str:
        if name not in self._names:
            sent = name
            if name in self._taken or not re.fullmatch(self.profile.tool_name, name):
                sent = re.sub("[^A-Za-z0-9_-]", "_", name)[:53]
                sent = (sent if re.match("[A-Za-z_]", sent) else f"_{sent}") + "_"
                sent = _first_fit(name, sent, lambda each: each not in self._taken)
                self.changes.add("tool-name", item, "a tool was given a name that the target takes")
            self._names[name] = sent
            self._taken.add(sent)
        return self._names[name]

    def declarations(self, items: Sequence[Entry]) -> list[Tool]:
        """The latest set in the items."""
        sets = [(item, p) for item in items for p in parts_of(item) if p["type"] == "tools"]
        if not sets:
            return []
        item, part = sets[-1]
        if self.selection.history and any(p.get("tools") != part.get("tools") for _, p in sets):
            self.changes.add("tools", item, "only the last set of tools is declared")
        tools: dict[str, Tool] = {}
        for tool in part.get("tools", ()):
            if tool["name"] in tools:
                self.changes.add("tools", item, "a second tool of one name was left out")
            elif (declared := self._declaration(tool, item)) is not None:
                tools[tool["name"]] = declared
        return list(tools.values())

    def _declaration(self, tool: Tool, item: Entry) -> Tool | None:
        declared: Tool = {"name": tool["name"]}
        for member in ("description", "schema", "vendor"):
            if member in tool:
                declared[member] = tool[member]
        kind = "" if "schema" in tool else type_of(tool)
        if not self.profile.object_arguments or (kind not in ("", "function") and self._own(tool)):
            return declared
        if kind in self.selection.terms_of(tool).free_text:
            self.changes.add("tools", item, "a free-text tool is declared as a function")
            declared["schema"] = _FREE_TEXT_SCHEMA
            del declared["vendor"]
        elif kind not in ("", "function"):
            self.changes.add("tools", item, "a tool that another provider defines was left out")
            return None
        elif "schema" in tool and not (self.selection.goes_back and self._own(tool)):
            declared["schema"] = self._schema(tool["schema"], item)
        declared["name"] = self._name(tool["name"], item)
        return declared

    def _schema(self, raw: str, item: Entry) -> str:
        raw, lowered = _CAPITAL_TYPE.subn(lambda found: found[0].lower(), raw)
        if lowered:
            self.changes.add("tools", item, "a schema's types were put in lower case")
        schema = json_object(raw)
        if schema is None or schema.get("type", "object") != "object":
            self.changes.add("tools", item, "a schema that is not an object's was left out")
            return raw_json({"type": "object", "properties": {}})
        refused = [word for word in self.profile.schema_refuses if word in schema]
        if refused:
            self.changes.add("tools", item, "a schema lost its top-level anyOf, oneOf or allOf")
        elif "type" in schema:
            return raw
        else:
            self.changes.add("tools", item, "a schema was given the type `object`")
        return raw_json({"type": "object"} | {k: v for k, v in schema.items() if k not in refused})

    def paired(self, messages: list[Message]) -> Iterator[Message]:
        """The messages, with each batch of calls followed at once by all its results."""
        messages = self._batched(messages)
        called = {part["call"] for message in messages for part in self._calls(message)}
        answers: dict[str, tuple[int, int, Message, Part]] = {}
        rest: list[list[Part]] = []
        for place, message in enumerate(messages):
            rest.append([])
            for part in message.parts if message.role == "tool" else ():
                call = part.get("call")
                if part["type"] == "tool_result" and call in called and call not in answers:
                    answers[part["call"]] = (place, len(answers), message, part)
                else:
                    rest[-1].append(part)
        for place, message in enumerate(messages):
            if message.role == "tool":
                yield from self._strays(message, rest[place])
                continue
            yield message
            if calls := self._calls(message):
                end = place + 1
                while end < len(messages) and messages[end].role == "tool":
                    end += 1
                found = [(call, answers.pop(call["call"], None)) for call in calls]
                for _, answer in found:
                    if answer and not place < answer[0] < end:
                        self.changes.add("result-moved", answer[2].entry, _MOVED)
                last = end == len(messages) and not any(rest[place:end])
                yield from self._results(message, found, last)

    def _calls(self, message: Message) -> list[Part]:
        calls = (part for part in message.parts if part["type"] == "tool_call")
        return [call for call in calls if call["call"] not in self.hosted]

    def _batched(self, messages: list[Message]) -> list[Message]:
        """Joins calls that were made at once and stored as a turn each."""
        joined: list[Message] = []
        calling = False
        for message in messages:
            before, calling = calling, bool(self._calls(message))
            if before and calling:
                joined[-1].parts.extend(message.parts)
                joined[-1].intact &= message.intact
                self.changes.add("merged", message.entry, "calls joined those of the turn before")
            else:
                joined.append(message)
        return joined

    def _results(
        self,
        message: Message,
        found: list[tuple[Part, tuple[int, int, Message, Part] | None]],
        last: bool,
    ) -> Iterator[Message]:
        # A history may end on open calls, as a training example does.
        open_end = last and self.selection.history and self.selection.next is None
        batch: set[str] = set()
        results: list[tuple[int, Entry | None, Part]] = []
        for call, answer in found:
            self._rewrite(call, message.entry, batch)
            if answer:
                results.append((answer[1], answer[2].entry, {**answer[3], "call": call["call"]}))
            elif self.profile.answers_calls and not open_end:
                self.changes.add("no-result", message.entry, _STAND_IN)
                content = [text(wording.NO_RESULT)]
                stand_in: Part = {"type": "tool_result", "call": call["call"], "content": content}
                results.append((1 << 62, None, stand_in))
        results.sort(key=lambda result: result[0])
        moved = [part for _, item, result in results for part in self._fit(result, item)]
        if results:
            yield Message("tool", [result for _, _, result in results], results[0][1])
        if moved:
            yield Message("user", moved, results[0][1])

    def _rewrite(self, call: Part, item: Entry | None, batch: set[str]) -> None:
        repeats = self.selection.goes_back and not self.profile.unique_ids
        used = batch if repeats else self._ids

        def free(id: str) -> bool:
            return id not in used and re.fullmatch(self.profile.call_id, id) is not None

        terms = self.selection.terms_of(call)
        wanted = terms.original_id(call) or call["call"]
        call["call"] = wanted if free(wanted) else _first_fit(call["call"], "", free)
        used.add(call["call"])
        if call["call"] != wanted:
            self.changes.add("call-id", item, "a call was given an id that the target takes")
        special = self._own(call) and type_of(call) in terms.free_text
        call["name"] = self._name(call["name"], item)
        as_it_came = special or (self.selection.goes_back and self._own(call))
        if not self.profile.object_arguments or (as_it_came and self.profile.arguments_as_text):
            return
        if json_object(call["arguments"]) is None:
            blank = not call["arguments"].strip()
            call["arguments"] = "{}" if blank else raw_json({_INPUT: call["arguments"]})
            self.changes.add("arguments", item, "arguments that are not an object were put in one")

    def _fit(self, result: Part, item: Entry | None) -> list[Part]:
        """Fits a result to the target, and returns what has to follow in a user message."""
        profile, failed = self.profile, result.get("error", False)
        content, moved = result["content"], []
        if not profile.media_in_results or (failed and not profile.media_in_errors):
            moved = [each for each in content if each["type"] == "file"]
        if moved:
            self.changes.add("file", item, "a result's file was moved to a user message after it")
            content = [each for each in content if each["type"] != "file"]
            content.append(text(wording.FILE_FOLLOWS))
            heading = f"the tool call {wording.label(result['call'])} returned this."
            moved.insert(0, text(wording.note(heading)))
        silent = profile.answers_calls and not any(c.get("text", "").strip() for c in content)
        if failed and (silent or not profile.error_flag):
            self.changes.add("error", item, "a failed result says so in its text")
            content = [text(wording.FAILED), *content]
        result["content"] = content
        return moved

    def _strays(self, message: Message, parts: list[Part]) -> Iterator[Message]:
        """What sits in the tool seat and answers no call here, as a quotation."""
        shown: list[Part] = []
        for part in parts:
            if part["type"] == "other":
                self.changes.add("other", message.entry, "a part in the tool seat was left out")
                continue
            self.changes.add("orphan", message.entry, _QUOTED)
            pieces = part.get("content", [part])
            words = "\n".join(piece["text"] for piece in pieces if piece["type"] == "text")
            what = "an error" if part.get("error") else "output"
            heading = wording.note(f"this is {what} from a tool, which answers no open call.")
            shown.append(text(f"{heading}\n{wording.quotation(words, seat='tool')}"))
            shown.extend(piece for piece in pieces if piece["type"] == "file")
        if shown:
            yield Message("user", shown, message.entry)


_MOVED = "a result was moved to just after its call"
_STAND_IN = "a call without a result was given one, which says that its outcome is unknown"
_QUOTED = "tool output that answers no open call is quoted in a user message"
