"""Writes a session that `opencode import` takes."""

from itertools import count
from uuid import uuid4

from turnrec._core.types import Json, Part
from turnrec._formats import anthropic
from turnrec._formats.opencode import DEFAULT_AGENT, UNNAMED
from turnrec._history.parts import HARNESS
from turnrec._render import Exported, Message, Selection, resume
from turnrec._render.write import data_url, join_texts, parse_object
from turnrec._traits.arguments import option_value
from turnrec._traits.makers import provider_of

_VERSION = "1.19.5"  # The one whose schema this follows.
_NO_TOKENS = {"input": 0, "output": 0, "reasoning": 0, "cache": {"read": 0, "write": 0}}
_ID_RANGE = 2**48


def export(selection: Selection) -> Exported:
    log = resume.AgentExport(selection)
    log.prepare(resume.for_any_provider(anthropic.PROFILE))
    session = _SessionWriter(log)
    for message in log.messages:
        session.add(message)
    log.session = session.id
    start = ["opencode", "--session", session.id]
    document = log.marked(session.document())
    return log.result(document, None, lambda path: [["opencode", "import", path], start])


class _SessionWriter:
    def __init__(self, log: resume.AgentExport) -> None:
        selection = log.selection
        self._log, self.messages = log, list[Json]()
        self.time, self.cwd = log.milliseconds, log.cwd
        # OpenCode orders parts, and messages of one time, by id. Its own ids count on from the
        # time in this way, and those of sessions count down.
        self._numbers = count(self.time * 4096)
        self.id = self._id("ses", ~next(self._numbers))
        self.model = {
            "providerID": provider_of(selection.recipient) or UNNAMED,
            "modelID": selection.recipient.get("model", UNNAMED),
        }
        self._agent = option_value(selection.arguments, "--agent") or DEFAULT_AGENT
        self._request = ""  # The id of the latest user message.
        self._states: dict[str, Json] = {}  # Each call's `state`, which its result is added to.

    def document(self) -> Json:
        info = {"id": self.id, "slug": "turnrec", "projectID": "global", "directory": self.cwd}
        times = {"created": self.time, "updated": self.time}
        about = {"title": "Continued from a record", "version": _VERSION, "time": times}
        return {"info": {**info, **about}, "messages": self.messages}

    def add(self, message: Message) -> None:
        if message.role == "tool":
            for part in message.parts:
                self._states[part["call"]].update(self._outcome(part))
        elif message.role == "assistant":
            self._reply(message)
        else:
            runs = self._log.typed_runs(message)
            parts = [self._part(part, typed) for typed, run in runs for part in run]
            self._request = self._append({"role": "user", "model": self.model}, parts)

    def _reply(self, message: Message) -> None:
        author = resume.reply_author(message)
        info = {
            "role": "assistant",
            "time": {"created": self.time, "completed": self.time},
            "parentID": self._request,
            "providerID": author.get("provider", UNNAMED),
            "modelID": author.get("model", UNNAMED),
            "mode": self._agent,
            "path": {"cwd": self.cwd, "root": self.cwd},
            "cost": 0,
            "tokens": _NO_TOKENS,
            "finish": "tool-calls" if any("call" in part for part in message.parts) else "stop",
        }
        ordered = resume.calls_last(message.parts)
        self._append(info, [self._part(part, author != HARNESS) for part in ordered])

    def _append(self, info: Json, parts: list[Json]) -> str:
        id = self._id("msg")
        times = {"created": self.time}
        own = {"id": id, "sessionID": self.id, "agent": self._agent, "time": times}
        self.messages.append({"info": own | info, "parts": self._with_ids(parts, id)})
        return id

    def _with_ids(self, parts: list[Json], message_id: str) -> list[Json]:
        return [
            {"id": self._id("prt"), "sessionID": self.id, **part, "messageID": message_id}
            for part in parts
        ]

    def _id(self, prefix: str, number: int | None = None) -> str:
        number = next(self._numbers) if number is None else number
        return f"{prefix}_{number % _ID_RANGE:012x}{uuid4().hex[-14:]}"

    def _part(self, part: Part, authored: bool) -> Json:
        """A text, file or call as OpenCode's part. Text that is not `authored` is synthetic."""
        if part["type"] == "text":
            synthetic = {} if authored else {"synthetic": True}
            return {"type": "text", "text": part["text"], **synthetic}
        if part["type"] == "file":
            return {"type": "file", "mime": part["media_type"], "url": data_url(part)}
        times = {"start": self.time, "end": self.time}
        state = {"input": parse_object(part["arguments"]), "time": times}
        self._states[part["call"]] = state
        return {"type": "tool", "callID": part["call"], "tool": part["name"], "state": state}

    def _outcome(self, result: Part) -> Json:
        """The members that a result adds to its call's `state`."""
        output = join_texts(each for each in result["content"] if each["type"] == "text")
        files = [self._part(each, True) for each in result["content"] if each["type"] == "file"]
        if result.get("error"):  # The profile has moved its files.
            return {"status": "error", "error": output}
        state: Json = {"status": "completed", "output": output, "title": "", "metadata": {}}
        if files:
            state["attachments"] = self._with_ids(files, self.messages[-1]["info"]["id"])
        return state
