"""Generated conversations for the speed benchmark. They are streamed, and the same on every run."""

import hashlib
import json
import random

import orjson

from turnrec._core.digests import entry_digest, with_units

MODEL = {"kind": "model", "provider": "anthropic", "model": "m-1", "named_by": "response"}
AUTHORS = {"user": {"kind": "human"}, "assistant": MODEL, "tool": {"kind": "tool"}}
_PLAIN = "the of to and a in is for that with test file error value"
_MIXED = _PLAIN + ' def if "name" path/to/a.py 404 x=1 → café {} (request) line\n done.\n \tcode\n'
# Text with escapes and some non-ASCII, as agents' logs have, and the floor's best case.
TEXTS = {
    name: " ".join(random.Random(0).choices(words.split(" "), k=200_000))
    for name, words in (("mixed", _MIXED), ("plain", _PLAIN))
}


def prose(chance, size, kind="mixed"):
    start = chance.randrange(len(TEXTS[kind]) - size)
    return TEXTS[kind][start : start + size]


def turn(number, role, parts, **members):
    return {
        "type": "turn",
        "id": f"t{number}",
        "parent": f"t{number - 1}" if number else None,
        "time": "2026-01-09T13:50:58.123Z",
        "role": role,
        "author": AUTHORS[role],
        "origin": "generated" if role == "assistant" else "supplied",
        "parts": parts,
        **members,
    }


def text(words):
    return {"type": "text", "text": words}


def agent(count, kind="mixed"):
    """A request, then five calls with their results, over and over. Entries average 2 KB.

    Each reply has its cost in `meta`, in floats, as a reply that is imported from pi has.
    """
    chance = random.Random(1)
    for number in range(count):
        words, place = prose(chance, chance.randint(300, 2500), kind), number % 11
        meta = {"uuid": f"{chance.getrandbits(128):032x}"}
        if place == 0:
            yield turn(number, "user", [text(words)], meta=meta)
        elif place % 2:
            arguments = json.dumps({"command": prose(chance, 60, kind)})
            call = {"type": "tool_call", "call": f"k{number}", "name": "sh", "arguments": arguments}
            usage = {"input": 9000 + number, "output": 300, "cache_read": 9000}
            cost = {"input": 5e-06, "output": 300 * 2.5e-05, "cacheRead": number * 5e-07}
            meta["cost"] = {**cost, "cacheWrite": 0, "total": sum(cost.values())}
            yield turn(
                number, "assistant", [text(words), call], usage=usage, stop="tool_use", meta=meta
            )
        else:
            result = {"type": "tool_result", "call": f"k{number - 1}", "content": [text(words)]}
            yield turn(number, "tool", [result], meta=meta)


def deep(count):
    for number in range(count):
        yield turn(number, ("user", "assistant")[number % 2], [text(f"Turn {number}.")])


def lost_parents(count):
    """As many exchanges, whose requests name a parent that is not there. Only a log can."""
    for number, entry in enumerate(deep(2 * count)):
        yield entry if number % 2 else {**entry, "parent": f"missing{number}"}


def replacements(count):
    """As many turns again, each replacing one of the first."""
    yield from deep(count)
    for old in range(count):
        role = ("user", "assistant")[old % 2]
        yield turn(count + old, role, [text("Cut.")], replaces=f"t{old}", origin="supplied")


def summaries(count):
    """After each turn, a summary of that turn and of the summary before it."""
    for number, entry in enumerate(deep(count)):
        before = [f"c{number - 1}"] if number else []
        yield {**entry, "parent": before[0] if before else None}
        yield {
            "type": "compaction",
            "id": f"c{number}",
            "parent": entry["id"],
            "method": "summary",
            "context": [f"c{number}"],
            "sources": [*before, entry["id"]],
            "author": MODEL,
            "parts": [text(f"Summary {number}.")],
        }


def write_record(path, entries):
    chance, digest = random.Random(2), ""

    def salted(unit):
        return {**unit, "salt": chance.randbytes(16).hex()}

    with open(path, "wb") as file:
        for group in (
            [{"type": "header", "turnrec": "1.0", "id": "r"}],
            entries,
            [{"type": "seal", "id": "s"}],
        ):
            for entry in group:
                entry = with_units(entry, salted, salted)
                entry["digest"] = digest = entry_digest(entry, digest)
                file.write(orjson.dumps(entry) + b"\n")


def write_claude_code(path, turns):
    def block(part):
        if part["type"] == "tool_call":
            return {
                "type": "tool_use",
                "id": part["call"],
                "name": "sh",
                "input": json.loads(part["arguments"]),
            }
        if part["type"] == "tool_result":
            return {"type": "tool_result", "tool_use_id": part["call"], "content": part["content"]}
        return part

    with open(path, "wb") as file:
        for each in turns:
            role = "assistant" if each["role"] == "assistant" else "user"
            message = {"role": role, "content": [block(part) for part in each["parts"]]}
            if role == "assistant":
                message |= {"id": f"msg_{each['id']}", "model": "m-1"}
            row = {
                "type": role,
                "uuid": each["id"],
                "parentUuid": each["parent"],
                "message": message,
            }
            file.write(orjson.dumps({**row, "sessionId": "s", "timestamp": each["time"]}) + b"\n")


def write_codex_compactions(path, count):
    """Forty long requests, and then compactions that each repeat them. 400 make about 200 MB."""
    chance = random.Random(3)

    def message(role, words):
        block = {"type": "output_text" if role == "assistant" else "input_text", "text": words}
        return {"type": "message", "role": role, "content": [block]}

    def rows():
        yield "session_meta", {"id": "s", "cli_version": "1"}
        requests = [message("user", prose(chance, 11_200)) for _ in range(40)]
        for request in requests:
            yield "response_item", request
            yield "response_item", message("assistant", "Done.")
        for number in range(count):
            yield "response_item", message("assistant", f"Step {number}.")
            summary = f"Summary {number}."
            history = [*requests, message("user", summary)]
            yield "compacted", {"message": summary, "replacement_history": history}

    with open(path, "wb") as file:
        for type, payload in rows():
            row = {"timestamp": "2026-01-09T13:50:58.123Z", "type": type, "payload": payload}
            file.write(orjson.dumps(row) + b"\n")


def write_gemini_patches(path, count):
    """After each exchange, a patch edits an earlier request. Every other one removes the reply."""
    time = "2026-03-01T10:00:00.000Z"
    with open(path, "w") as file:
        print(json.dumps({"sessionId": "s", "projectHash": "p", "startTime": time}), file=file)
        for number in range(count):
            request = {"id": f"q{number}", "type": "user", "content": [{"text": f"Q{number}"}]}
            reply = {"id": f"a{number}", "type": "gemini", "content": f"A{number}", "model": "m-1"}
            patch = {"id": f"q{number // 2}", "content": f"Edit {number}"}
            if number % 2:
                patch["removeIds"] = [reply["id"]]
            for row in (request, reply):
                print(json.dumps({**row, "timestamp": time}), file=file)
            print(json.dumps({"$patch": patch}), file=file)


def write_starred_heading(path, count):
    path.write_text(f"User: Hello.\n\nAssistant: Hello.\n# Note{'*' * count}x\n")


def scroll_turns(turns):
    """The same conversation as agent-scroll's turns, which its own code then seals."""

    def hashed(words):
        return "sha256:" + hashlib.sha256(words.encode()).hexdigest()

    for number, each in enumerate(turns):
        row = {"version": "scroll/0.1", "turn": number, "role": each["role"], "messages": []}
        row |= {"model": {"vendor": "anthropic", "id": "m-1"}, "timestamp_ns": number}
        row["params"] = {"temperature": 1, "top_p": 1}
        for part in each["parts"]:
            if part["type"] == "tool_call":
                words = part["arguments"]
                row["tool_calls"] = [{"id": part["call"], "name": "sh", "args_hash": hashed(words)}]
            elif part["type"] == "tool_result":
                words = part["content"][0]["text"]
                row["tool_results"] = [
                    {"id": part["call"], "status": "ok", "response_hash": hashed(words)}
                ]
            else:
                words = part["text"]
            row["messages"].append({"role": each["role"], "content": words})
        yield row
