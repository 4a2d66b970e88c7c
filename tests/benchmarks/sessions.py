"""Prints the times in spec/manual/resume.md: `turnrec sessions` over 1,000 generated sessions.

Each figure is the least of three whole processes. Sizes are log-normal, so a few logs are long.
"""

import json
import random
import re
import resource
import subprocess
import sys
import tempfile
import uuid
from datetime import UTC, datetime
from pathlib import Path
from time import perf_counter

import inputs

SESSIONS, PROJECTS, RECORDED = 1000, 40, 100
ROUND = 11  # The turns from one request of the user's to the next.


def turns(chance, count):
    """The role and text of each turn. Tools print most of the text, as they do in real logs."""
    for number in range(count):
        place = number % ROUND
        role = "user" if place == 0 else "assistant" if place % 2 else "tool"
        size = chance.randint(500, 8000) if role == "tool" else chance.randint(50, 700)
        yield role, f"w{chance.randrange(5000)} {inputs.prose(chance, size)}"


def claude_code(home, id, cwd, said):
    def rows():
        for number, (role, text, time) in enumerate(said):
            content = [{"type": "text", "text": text}]
            message = {"role": "user", "content": content}
            if role == "assistant":
                content.append({"type": "tool_use", "id": f"k{number}", "name": "sh", "input": {}})
                message |= {"role": role, "id": f"msg_{number}", "model": "m-1"}
            elif role == "tool":
                result = {"type": "tool_result", "tool_use_id": f"k{number - 1}", "content": text}
                message["content"] = [result]
            link = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}" if number else None}
            about = {"sessionId": id, "cwd": cwd, "timestamp": time}
            yield {"type": message["role"], "message": message, **link, **about}
        yield {"type": "last-prompt", "sessionId": id}

    return home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", cwd) / f"{id}.jsonl", rows()


def codex(home, id, cwd, said):
    def message(role, text):
        block = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
        return {"type": "message", "role": role, "content": [block]}

    def items():
        yield message("user", f"<environment_context>{cwd}</environment_context>"), said[0][2]
        for number, (role, text, time) in enumerate(said):
            if role == "tool":
                call = {"call_id": f"k{number}"}
                yield {"type": "function_call", "name": "sh", "arguments": "{}", **call}, time
                yield {"type": "function_call_output", "output": text, **call}, time
            else:
                yield message(role, text), time

    meta = {"id": id, "cwd": cwd, "base_instructions": {"text": inputs.TEXTS["mixed"][:20_000]}}
    rows = [{"timestamp": said[0][2], "type": "session_meta", "payload": meta}]
    rows += ({"timestamp": time, "type": "response_item", "payload": i} for i, time in items())
    return home / f".codex/sessions/2026/01/01/rollout-2026-01-01T00-00-00-{id}.jsonl", rows


def write_logs(home):
    chance = random.Random(0)
    for number in range(SESSIONS):
        count, start = ROUND + int(chance.lognormvariate(4.3, 1.1)), 1.76e9 + number * 20_000
        said = [
            (role, text, datetime.fromtimestamp(start + index, UTC).isoformat())
            for index, (role, text) in enumerate(turns(chance, count))
        ]
        id, cwd = uuid.UUID(int=chance.getrandbits(128)), home / f"project{number % PROJECTS}"
        cwd.mkdir(exist_ok=True)
        path, rows = (claude_code, claude_code, codex)[number % 3](home, str(id), str(cwd), said)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        yield path


def python(home, *arguments):
    """The output, the seconds that passed, and the seconds of processor time."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), perf_counter()
    options = {"env": {"HOME": str(home)}, "cwd": home / "project0", "text": True}
    output = subprocess.check_output([sys.executable, *map(str, arguments)], **options)
    passed, after = perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, passed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(home):
    logs = list(write_logs(home))
    record = "import sys, turnrec._sessions.store as s; [s.update(x).path for x in sys.argv[1:]]"
    python(home, "-c", record, *logs[:RECORDED])
    size = sum(log.stat().st_size for log in logs) / 1e6
    print(f"{SESSIONS:,} sessions, {size:.0f} MB, {RECORDED} of them recorded\n")
    print("| Command | Time | Processor time |\n|---|--:|--:|")
    for options, rows in (
        ([], SESSIONS // PROJECTS),
        (["--all"], SESSIONS),
        (["--all", "--search", "w1234 test error"], 10),
    ):
        runs = [python(home, "-m", "turnrec", "sessions", "--json", *options) for _ in range(3)]
        outputs, passed, used = zip(*runs, strict=True)
        if (found := len(json.loads(outputs[0])["sessions"])) != rows:
            sys.exit(f"{options} gave {found} rows, and not {rows}")
        command = " ".join(["sessions", *options[:2]])
        print(f"| `{command}` | {min(passed):.2f} s | {min(used):.2f} s |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder).resolve())
