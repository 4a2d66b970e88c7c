"""Agents' logs that go on, as each agent would write them: from nothing, or from our export."""

import itertools
import json
from datetime import UTC, datetime, timedelta

import turnrec
from support import agent_samples as rows
from support import gemini_cli_samples as gemini
from support import opencode_samples as opencode
from support.handoffs import words as padded
from turnrec._history.parts import parts_of

_TICKS = itertools.count(1)


def tick():
    """A number and a time that no other row has."""
    number = next(_TICKS)
    time = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(seconds=number * 7)
    return number, time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Session:
    """`say`, `reply`, `work` and `compact` add rows, and give the session back."""

    format = model = ""

    def __init__(self, record=None, marks=True):
        rows = turnrec.to_format(record, self.format) if record else self.start()
        self.rows = [rows] if isinstance(rows, dict) else list(rows)
        for row in () if marks else self.rows:
            row.pop("turnrec", None)
            row.pop("turnrecExport", None)

    def start(self):
        return []

    @property
    def data(self):
        return rows.jsonl(self.rows).encode()

    def imported(self):
        return turnrec.from_format(self.data)

    def onto(self, record):
        """Also checks that the record is only added to, and that a second time adds nothing."""
        grown = turnrec.from_format(self.data, onto=record)
        assert grown[: len(record)] == record[:]
        assert turnrec.from_format(self.data, onto=grown) is grown
        return grown

    def prompt(self, words):
        """Some agents log no system prompt."""
        return self

    def exchange(self, said, replied):
        return self.say(said).reply(replied)

    def handed(self, record, **options):
        options.setdefault("window", 100_000)
        return turnrec.hand_off(record, to=self.model, format=self.format, **options)


class ClaudeCode(Session):
    format, model = "claude-code", "anthropic/claude-sonnet-4-6"
    leaf = None

    def add(self, make, *more, **members):
        number, time = tick()
        above = self.leaf or next((r["uuid"] for r in reversed(self.rows) if "uuid" in r), None)
        row = {**make(number, None, *more, **members), "timestamp": time, "parentUuid": above}
        self.rows.append(row)
        self.leaf = None
        return self

    def say(self, words):
        return self.add(rows.user, words)

    def reply(self, words):
        return self.add(rows.reply, words)

    def work(self, command, output):
        id = f"toolu_{tick()[0]}"
        return self.add(rows.reply, rows.use(id, command=command)).add(rows.result, id, output)

    def compact(self, words):
        self.add(rows.row, "system", subtype="compact_boundary")
        self.rows[-1] |= {"logicalParentUuid": self.rows[-1]["parentUuid"], "parentUuid": None}
        return self.add(rows.user, words, isCompactSummary=True)

    def prompt(self, words):
        """The system prompt of the last reply."""
        name = f"shape-{tick()[0]}"
        self.rows[-1]["requestRef"] = name
        self.rows[-1:-1] = [
            {"type": "api-request-shape", "shapeHash": name, "shape": {"system": words}},
            {"type": "api-request", "id": name, "shapeHash": name},
        ]
        return self

    def back_before(self, words):
        self.leaf = next(r for r in reversed(self.rows) if words in json.dumps(r))["parentUuid"]
        return self


class Codex(Session):
    format, model = "codex", "openai/gpt-5.2"

    def start(self):
        return [rows.meta(base_instructions="You are Codex.")]

    def add(self, *added):
        self.rows += [{**row, "timestamp": tick()[1]} for row in added]
        return self

    def say(self, words):
        setting = rows.line("turn_context", model="gpt-5.2")
        said = rows.item(rows.message("user", words))
        return self.add(setting, said, rows.event("user_message", message=words))

    def reply(self, words):
        return self.add(rows.item(rows.message("assistant", words)))

    def work(self, command, output):
        call, result = rows.function(f"call_{tick()[0]}", output=output)
        call["payload"]["arguments"] = json.dumps({"command": command})
        return self.add(call, result)

    def compact(self, words, keeping=()):
        history = [rows.message("user", each) for each in (*keeping, words)]
        return self.add(rows.line("compacted", message=words, replacement_history=history))

    def prompt(self, words):
        return self.add(rows.item(rows.message("developer", words)))

    def back_before(self, words):
        typed = [r["payload"]["message"] for r in self.rows if r["payload"].get("type") == TYPED]
        count = next(n for n, each in enumerate(reversed(typed), 1) if words in each)
        return self.add(rows.event("thread_rolled_back", num_turns=count))


TYPED = "user_message"


class Pi(Session):
    format, model = "pi", "google/gemini-3-pro"
    leaf = None

    def start(self):
        return [{"type": "session", "version": 3, "id": rows.SESSION, "timestamp": tick()[1]}]

    def add(self, **row):
        number, time = tick()
        above = self.leaf or (self.rows[-1]["id"] if len(self.rows) > 1 else None)
        self.rows.append(
            {"type": "message", **row, "id": f"e{number}", "parentId": above, "timestamp": time}
        )
        self.leaf = None
        return self

    def say(self, words):
        return self.add(message={"role": "user", "content": words})

    def reply(self, block):
        content = [rows.text(block) if isinstance(block, str) else block]
        about = {"provider": "google", "model": "gemini-3-pro", "usage": {"input": 9, "output": 1}}
        return self.add(message={"role": "assistant", "content": content, **about})

    def work(self, command, output):
        id = f"call_{tick()[0]}"
        self.reply({"type": "toolCall", "id": id, "name": "sh", "arguments": {"command": command}})
        return self.add(message={"role": "toolResult", "toolCallId": id, "content": output})

    def compact(self, words):
        return self.add(type="compaction", summary=words)

    def prompt(self, words):
        return self.add(message={"role": "system", "content": words})

    def back_before(self, words):
        self.leaf = next(r for r in reversed(self.rows) if words in json.dumps(r))["parentId"]
        return self


class GeminiCli(Session):
    format, model = "gemini-cli", "google/gemini-3-pro"

    def start(self):
        return [gemini.header(startTime=tick()[1])]

    def new(self, make, *content, **members):
        number, time = tick()
        return {**make(0, *content, **members), "id": f"m{number}", "timestamp": time}

    def say(self, words):
        self.rows.append(self.new(gemini.user, words))
        return self

    def reply(self, words, **members):
        self.rows.append(self.new(gemini.reply, words, **members))
        return self

    def work(self, command, output):
        number, time = tick()
        call = gemini.ran(f"call_{number}", output, args={"command": command}, timestamp=time)
        return self.reply("", toolCalls=[call])

    def compact(self, words):
        kept = self.new(gemini.user, words), self.new(gemini.copy, gemini.THANKS)
        self.rows.append(gemini.reset(*kept))
        return self

    def back_before(self, words):
        row = next(r for r in reversed(self.rows) if words in json.dumps(r))
        self.rows.append({"$rewindTo": row["id"]})
        return self


class OpenCode(Session):
    format, model = "opencode", "anthropic/claude-sonnet-4-5"

    def start(self):
        return opencode.session()

    def add(self, make, *parts, **members):
        messages = self.rows[0]["messages"]
        messages.append(make(tick()[0] * 7, *parts, **members))
        return self

    def say(self, words):
        return self.add(opencode.user, words)

    def reply(self, part, **members):
        asked = [each for each in self.rows[0]["messages"] if each["info"]["role"] == "user"]
        return self.add(opencode.reply, 0, part, parentID=asked[-1]["info"]["id"], **members)

    def work(self, command, output):
        return self.reply(opencode.tool(f"call_{tick()[0]}", output, input={"command": command}))

    def compact(self, words):
        return self.say({"type": "compaction", "auto": True}).reply(words, summary=True)

    def back_before(self, words):
        """After an undo, the next request deletes the messages."""
        messages = self.rows[0]["messages"]
        del messages[max(n for n, each in enumerate(messages) if words in json.dumps(each)) :]
        return self


AGENTS = [ClaudeCode, Codex, Pi]
ALL_AGENTS = [*AGENTS, GeminiCli, OpenCode]


def words_in(entry):
    pieces = (piece for part in parts_of(entry) for piece in part.get("content", [part]))
    return "|".join(piece.get("text", piece.get("arguments", "-")) for piece in pieces)


def read(record):
    """What the next model reads, an item at a time."""
    return [words_in(record[item.id]) for item in record.context().items]


def spoken(entries):
    """The words of the turns, on any branch, that are neither copies nor the harness's."""
    turns = (entry for entry in entries if entry["type"] == "turn" and "replaces" not in entry)
    return [words_in(turn) for turn in turns if turn["author"]["kind"] != "harness"]


def long_session(agent=ClaudeCode):
    session = agent().exchange("No flights, ever.", "Understood.")
    for n in range(12):
        session.say(f"Step {n}").work(f"make {n}", padded(f"out{n}", 400))
        session.reply(padded(f"done{n}", 60))
    return session.exchange("ok", "Done.")


def id_of(record, said):
    return next(e["id"] for e in record if e["type"] == "turn" and spoken([e]) == [said])
