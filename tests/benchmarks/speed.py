"""Prints the figures of spec/manual/speed.md. Needs a POSIX system and a few gigabytes of memory.

Each time is the least processor time (user and system) of several runs of a whole process.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs

import turnrec

TURNREC = [Path(sys.executable).with_name("turnrec")]
BASELINES = Path(__file__).with_name("baselines.py")
ENTRIES = 50_000


def measure(*commands, runs=5):
    """Each command's seconds and peak megabytes. They take turns, so that noise hits all alike."""
    results = [[] for _ in commands]
    for _ in range(runs):
        for command, found in zip(commands, results, strict=True):
            process = subprocess.Popen(
                command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = status
            if status:
                sys.exit(f"failed: {' '.join(map(str, command))}")
            megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
            found.append((usage.ru_utime + usage.ru_stime, megabytes))
    return [(min(t for t, _ in found), max(m for _, m in found)) for found in results]


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def validate(folder, options):
    path = folder / "agent.turnrec.jsonl"
    inputs.write_record(path, inputs.agent(ENTRIES))
    print(f"\n{ENTRIES:,} entries, {path.stat().st_size / 1e6:.0f} MB\n")
    quick = {
        "floor": [sys.executable, BASELINES, "floor", path],
        "turnrec validate": [*TURNREC, "validate", path],
    }
    slow = {"obvious stack": [sys.executable, BASELINES, "obvious", path]}
    if options.peers:
        atif, unsealed, scroll = (folder / name for name in ("a.json", "u.jsonl", "s.jsonl"))
        subprocess.run([*TURNREC, "export", path, "--format", "atif", "-o", atif], check=True)
        with unsealed.open("w") as file:
            file.writelines(
                json.dumps(t) + "\n" for t in inputs.scroll_turns(inputs.agent(ENTRIES))
            )
        with scroll.open("w") as file:
            subprocess.run(
                [options.peers, BASELINES, "scroll_seal", unsealed], stdout=file, check=True
            )
        slow["Harbor (ATIF)"] = [options.peers, "-m", "harbor.utils.trajectory_validator", atif]
        slow["agent-scroll"] = [options.peers, BASELINES, "scroll_verify", scroll]
    results = measure(*quick.values(), runs=9) + measure(*slow.values(), runs=2)
    row("program", "seconds", "times the floor", "times validate", "peak MB")
    for name, (seconds, peak) in zip([*quick, *slow], results, strict=True):
        ratios = (f"{seconds / base:.2f}" for base, _ in results[:2])
        row(name, f"{seconds:.2f}", *ratios, f"{peak:.0f}")


def javascript(folder, _):
    path = folder / "agent.turnrec.jsonl"
    inputs.write_record(path, inputs.agent(ENTRIES))
    adapter = Path(__file__).parents[2] / "conformance" / "adapters" / "javascript"
    commands = [*TURNREC, "validate", path], [adapter, "validate", path]
    (python, _), (ours, peak) = measure(*commands, runs=9)
    print(f"\nJavaScript: {ours:.2f} s, {peak:.0f} MB, {ours / python:.2f} times Python's")


def plain_text(folder, _):
    path = folder / "plain.turnrec.jsonl"
    inputs.write_record(path, inputs.agent(ENTRIES, "plain"))
    commands = [sys.executable, BASELINES, "floor", path], [*TURNREC, "validate", path]
    (floor, _), (ours, _) = measure(*commands, runs=9)
    print(f"\nASCII without escapes: {ours:.2f} s, {ours / floor:.2f} times the floor")


def start_up(folder, _):
    path = folder / "small.turnrec.jsonl"
    inputs.write_record(path, inputs.agent(5))
    (bare, _), (ours, _) = measure(
        [sys.executable, "-c", "import json"], [*TURNREC, "validate", path], runs=30
    )
    print(f"\na small file: {ours * 1000:.0f} ms, {ours / bare:.1f} times `import json`")


def append(folder, _):
    print()
    for count in (10, ENTRIES):
        path = folder / f"append{count}.turnrec.jsonl"
        inputs.write_record(path, inputs.agent(count))
        with turnrec.Writer(path, fsync=False) as log:
            start = time.process_time()
            for _ in range(2000):
                log.user("x" * 2000)
        print(f"an append after {count:,} entries: {(time.process_time() - start) * 500:.0f} µs")


def scaling(folder, _):
    print("\nThe time for ten times the entries, over the time for a tenth of them\n")
    row("record", "validate", "context", "lineage", "handoff", "import")
    out = ["-o", folder / "out.turnrec.jsonl", "--force"]
    shapes = [(inputs.agent, ENTRIES), (inputs.replacements, 10_000), (inputs.summaries, 10_000)]
    for make, count in [*shapes, (inputs.deep, 1_000_000)]:
        sizes = {folder / f"{size}.turnrec.jsonl": size for size in (count // 10, count)}
        for path, size in sizes.items():
            inputs.write_record(path, make(size))
        handoff = ["handoff", "--to", "openai/gpt-5.2", "--window", "32000", *out]
        commands = [["validate"], ["context", "--json"], ["lineage", "--json"], handoff]
        pairs = [[[*TURNREC, *command, path] for path in sizes] for command in commands]
        if make in (inputs.agent, inputs.deep):  # The others have no form as an original.
            for path, size in sizes.items():
                inputs.write_claude_code(path.with_suffix(".log"), make(size))
            pairs.append([[*TURNREC, "import", path.with_suffix(".log"), *out] for path in sizes])
        times = (measure(*pair, runs=3) for pair in pairs)
        cells = (f"{b / a:.1f} ({b:.1f} s, {peak:.0f} MB)" for (a, _), (b, peak) in times)
        row(f"{make.__name__}, {count:,}", *cells)


if __name__ == "__main__":
    # `append` is last because it grows this process, and a child's peak starts at its parent's.
    every = (validate, javascript, plain_text, start_up, scaling, append)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", metavar="PYTHON", help="a Python that has harbor and agent-scroll"
    )
    parser.add_argument("--only", choices=parts, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only or parts:
            parts[name](Path(folder), options)
