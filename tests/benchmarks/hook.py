"""Prints the times in spec/manual/hook.md: the least processor time of three whole processes."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import inputs

import turnrec

ROUND = 11  # The turns from one request of the user's to the next.


def compact(log):
    """Adds the two rows with which Claude Code replaces the conversation by a summary."""
    last = json.loads(log.read_bytes().splitlines()[-1])
    about = {"sessionId": last["sessionId"], "timestamp": last["timestamp"]}
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "boundary"}
    boundary |= {"parentUuid": None, "logicalParentUuid": last["uuid"]}
    summary = {"type": "user", "uuid": "summary", "parentUuid": "boundary"}
    summary |= {"isCompactSummary": True, "message": {"role": "user", "content": "Work. " * 2000}}
    with log.open("a") as file:
        file.writelines(json.dumps(row | about) + "\n" for row in (boundary, summary))


def seconds(home, log, turns, event, **members):
    inputs.write_claude_code(log, inputs.agent(turns))
    if event == "SessionStart":
        compact(log)
    payload = json.dumps({"hook_event_name": event, "transcript_path": str(log), **members})
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "turnrec", "hook"]
    options = {"env": {"HOME": home}, "text": True, "capture_output": True, "check": True}
    done = subprocess.run(command, input=payload, **options)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.stderr or bool(done.stdout) != (event == "SessionStart"):
        sys.exit(f"the hook failed: {done.stderr}")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def session(turns):
    """The log's megabytes, and the seconds of each column."""
    with tempfile.TemporaryDirectory() as home:
        log = Path(home) / "log.jsonl"
        times = (
            seconds(home, log, turns - 2 * ROUND, "Stop"),
            seconds(home, log, turns - ROUND, "Stop"),
            seconds(home, log, turns, "SessionStart", source="compact"),
        )
        [record] = Path(home).rglob("*.turnrec.jsonl")
        if not any(entry["type"] == "compaction" for entry in turnrec.read(record)):
            sys.exit("the record has no compaction")
        return log.stat().st_size / 1e6, *times


if __name__ == "__main__":
    print("| Log | The first time | After a reply | After a compaction |\n|---|--:|--:|--:|")
    for turns in (110, 1100, 11_000):
        size, *times = map(min, zip(*(session(turns) for _ in range(3)), strict=True))
        cells = " | ".join(f"{each:.1f} s" for each in times)
        print(f"| {turns:,} turns, {size:.1f} MB | {cells} |", flush=True)
