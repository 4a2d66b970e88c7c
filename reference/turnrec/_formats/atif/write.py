"""Writes a trajectory: version 1.7, or 1.8 if it has audio, which 1.7 cannot hold."""

import re
from collections import deque
from copy import deepcopy

from turnrec._core.errors import Error
from turnrec._core.types import Entry, Json, Part, Tool, Usage
from turnrec._history.parts import HARNESS, without
from turnrec._history.vendor import json_object
from turnrec._history.versions import Versions
from turnrec._render import Exported, Message, Profile, Selection, wording
from turnrec._render.conversation import Changes
from turnrec._render.messages import MessageMaker
from turnrec._render.tools import Tools
from turnrec._render.write import name_and_description
from turnrec._traits.makers import maker_of
from turnrec._traits.profile import IMAGES

_PROFILE = Profile(issuer="", shows_reasoning=True)  # ATIF has no member for a signature.
_AUDIO = {f"audio/{each}" for each in ("wav", "mpeg", "mp4", "aac", "ogg", "flac", "webm", "aiff")}
_SOURCES = {"system": "system", "developer": "system", "user": "user", "assistant": "agent"}
_MAX_DEPTH = 30  # Each level of sub-agents is two levels of JSON.


def export(selection: Selection) -> Exported:
    record, changes = selection.record, Changes()
    spawned: dict[str, list[str]] = {}  # The threads that each call started.
    tips: dict[str, str] = {}  # The last entry of each thread that is not written yet.
    for entry in record:
        if entry["type"] in ("turn", "compaction", "handoff") and "thread" in entry:
            tips[entry["thread"]] = entry["id"]
            if entry["type"] == "turn" and "spawned_by" in entry:
                spawned.setdefault(entry["spawned_by"], []).append(entry["thread"])
    root = _Trajectory(selection, changes)
    if not root.steps:
        raise Error("there is no message, and a trajectory needs at least one step")
    written, waiting = [root], deque([(root, 0)])
    while waiting:
        parent, depth = waiting.popleft()
        if depth >= _MAX_DEPTH:
            continue
        for call in list(parent.calls):
            for thread in (each for each in spawned.get(call, ()) if each in tips):
                items = Versions(record, tips.pop(thread)).history()
                own = [item for item in items if item.get("thread") == thread]
                child = _Trajectory(Selection(record, own, selection.terms, history=True), changes)
                if child.steps:
                    parent.embed(call, thread, child)
                    written.append(child)
                    waiting.append((child, depth + 1))
    for tip in tips.values():
        changes.add("thread", record[tip], "a thread that no written call started was left out")
    version = "ATIF-v1.8" if any(each.has_audio for each in written) else "ATIF-v1.7"
    for each in written:
        each.value["schema_version"] = version
    root.value["trajectory_id"] = record.id
    return Exported(root.value, changes)


class _Trajectory:
    """The trajectory of the main conversation, or of a sub-agent's thread. `value` is its JSON."""

    def __init__(self, selection: Selection, changes: Changes) -> None:
        self.selection, self.changes = selection, changes
        self.steps: list[Json] = []
        self.calls: dict[str, tuple[Json, str]] = {}  # For each call, its step and its id there.
        self.has_audio = False
        self._written: dict[str, Json] = {}  # The step for each item, by the item's id.
        # The record need not know which program the conversation took place in.
        agent: Json = {"name": "unknown", "version": "unknown"}
        self.value: Json = {"schema_version": None, "agent": agent, "steps": self.steps}
        maker = MessageMaker(selection, _PROFILE, changes)
        if tools := Tools(maker).declared:
            agent["tool_definitions"] = [_definition(tool) for tool in tools]
        for message in maker.messages():
            self._message(message)
        if selection.next is not None:
            self._add({"source": "user", "message": selection.next})

    def embed(self, call: str, thread: str, child: "_Trajectory") -> None:
        """Adds a sub-agent's trajectory, and links it from the result of the call that began it."""
        step, id = self.calls[call]
        child.value["trajectory_id"] = thread
        self.value.setdefault("subagent_trajectories", []).append(child.value)
        results = _results(step)
        result = next((each for each in results if each.get("source_call_id") == id), None)
        if result is None:
            results.append(result := {"source_call_id": id})
        result.setdefault("subagent_trajectory_ref", []).append({"trajectory_id": thread})

    def _add(self, step: Json) -> Json:
        self.steps.append({"step_id": len(self.steps) + 1, **step})
        return self.steps[-1]

    def _message(self, message: Message) -> None:
        item = message.entry
        assert item is not None
        if message.role == "tool":
            for part in message.parts:
                self._result(part, item)
        elif self.selection.history and item["type"] == "compaction":
            self._compaction(message, item)
        else:
            self._written[item["id"]] = self._turn(message, item)

    def _turn(self, message: Message, item: Entry) -> Json:
        step = self._add({"source": _SOURCES[message.role]})
        if message.role == "developer":
            self.changes.add("system", item, "a developer turn is given as a system step")
        self._content(step, "message", message.parts, item)
        if "time" in item and item["time"][:4] != "0000" and item["time"][17:19] != "60":
            step["timestamp"] = item["time"]  # Harbor takes no year 0 and no leap second.
        author = HARNESS if message.framed else item["author"]
        _extra(step)["author"] = dict(author)
        if message.role == "assistant":
            self._reply(step, message.parts, item)
        return step

    def _reply(self, step: Json, parts: list[Part], item: Entry) -> None:
        author = item["author"]
        if "model" in author:
            by_maker = maker_of(author["model"]) == author.get("provider", "")
            step["model_name"] = (f"{author['provider']}/" if by_maker else "") + author["model"]
        if item["origin"] == "supplied":
            _extra(step)["origin"] = "supplied"
        if thoughts := [part["text"] for part in parts if part["type"] == "reasoning"]:
            step["reasoning_content"] = "\n\n".join(thoughts)
        if "usage" in item:
            step["metrics"] = _metrics(item["usage"])
        if author["kind"] == "harness" and not thoughts and "usage" not in item:
            step["llm_call_count"] = 0
        used: set[str] = set()
        for call in (part for part in parts if part["type"] == "tool_call"):
            id = self.selection.terms_of(call).original_id(call) or call["call"]
            while id in used:
                id += "_"
            used.add(id)
            self.calls[call["call"]] = step, id
            arguments = json_object(call["arguments"].strip() or "{}")
            if arguments is None:
                arguments = {"input": call["arguments"]}
                self.changes.add(
                    "arguments", item, "arguments that are not an object were put in one"
                )
            written = {"tool_call_id": id, "function_name": call["name"], "arguments": arguments}
            step.setdefault("tool_calls", []).append(written)

    def _result(self, part: Part, item: Entry) -> None:
        result: Json = {}
        last = self.steps[-1] if self.steps else {}
        if part.get("call") in self.calls:
            step, result["source_call_id"] = self.calls[part["call"]]
        elif last.get("source") == "agent" and "tool_calls" not in last:
            step = last
        else:  # Beside a call, it would be taken for that call's result.
            step = self._add({"source": "system", "message": ""})
        self._content(result, "content", part.get("content", [part]), item)
        if "author" in part:
            _extra(result)["author"] = dict(part["author"])
        if part.get("error"):
            _extra(result)["error"] = True
        _results(step).append(result)

    def _compaction(self, message: Message, item: Entry) -> None:
        """Writes a compaction as Harbor's agents do: a marker, then copies of the new context."""
        if item["method"] == "gap":
            self._turn(message, item)
            return
        marker = self._add({"source": "system", "message": "The context was compacted."})
        marker["extra"] = {"context_management": {"type": "compaction", "boundary": "replace"}}
        _extra(marker)["author"] = dict(item["author"])
        for id in item["context"]:
            if id == item["id"]:
                step = self._written[id] = self._add({"source": "user"})
                texts = [p for p in item["parts"] if p["type"] == "text" and "text" in p]
                self._content(step, "message", texts or message.parts, item)
            elif id in self._written:
                copy = without(self._written[id], "step_id", "metrics")
                self._add({**deepcopy(copy), "is_copied_context": True})

    def _content(self, holder: Json, member: str, parts: list[Part], item: Entry) -> None:
        """Sets `holder[member]` to the parts' text and files: a string if it is just one text."""
        blocks: list[Json] = []
        for part in parts:
            kind = part.get("media_type")
            if "author" in part and part["type"] in ("text", "file") and member == "message":
                _extra(holder).setdefault("authors", {})[str(len(blocks))] = dict(part["author"])
            if part["type"] == "text":
                blocks.append({"type": "text", "text": part["text"]})
            elif part["type"] != "file":
                continue
            elif kind in IMAGES | _AUDIO and re.match(r"\w+://", part.get("uri", "")):
                self.has_audio = self.has_audio or kind in _AUDIO
                source = {"media_type": kind, "path": part["uri"]}
                blocks.append({"type": "audio" if kind in _AUDIO else "image", "source": source})
            else:
                self.changes.add("file", item, "a file is named in a note, and kept in `extra`")
                kept = {k: v for k, v in part.items() if k in ("media_type", "name", "data", "uri")}
                _extra(holder).setdefault("files", {})[str(len(blocks))] = kept
                blocks.append({"type": "text", "text": wording.missing_file(part)})
        plain = len(blocks) == 1 and not any(part["type"] == "file" for part in parts)
        holder[member] = blocks[0]["text"] if plain else blocks or ""


def _extra(holder: Json) -> Json:
    """The object in `extra` for what the record knows and ATIF has no member for."""
    extra: Json = holder.setdefault("extra", {}).setdefault("turnrec", {})
    return extra


def _results(step: Json) -> list[Json]:
    results: list[Json] = step.setdefault("observation", {"results": []})["results"]
    return results


def _definition(tool: Tool) -> Json:
    function = name_and_description(tool)
    if (schema := json_object(tool.get("schema", ""))) is not None:
        function["parameters"] = schema
    return {"type": "function", "function": function}


def _metrics(usage: Usage) -> Json:
    counts: Json = dict(usage)
    names = {"input": "prompt_tokens", "output": "completion_tokens", "cache_read": "cached_tokens"}
    more = {"cache_write": "cache_creation_input_tokens", "reasoning": "reasoning_tokens"}
    metrics = {theirs: int(counts[name]) for name, theirs in names.items() if name in counts}
    extra = {theirs: int(counts[name]) for name, theirs in more.items() if name in counts}
    return {**metrics, "extra": extra} if extra else metrics
