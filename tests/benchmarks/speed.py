"""Prints the figures of spec/manual/speed.md. Needs a POSIX system and a few gigabytes of memory.

Each time is the least processor time (user and system) of several runs of a whole process.
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import inputs

import turnrec

TURNREC = [Path(sys.executable).with_name("turnrec")]
BASELINES = Path(__file__).with_name("baselines.py")
JAVASCRIPT = Path(__file__).parents[2] / "conformance" / "adapters" / "javascript"
OUT = ["-o", "out.turnrec.jsonl", "--force"]
ENTRIES = 50_000


def run(*command, output=subprocess.DEVNULL):
    """A command's seconds and peak megabytes."""
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            errors.seek(0)
            sys.exit(f"failed: {' '.join(map(str, command))[:300]}\n{errors.read()}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return usage.ru_utime + usage.ru_stime, megabytes


def least(results):
    return min(seconds for seconds, _ in results), max(peak for _, peak in results)


def measure(*commands, runs=5):
    """The same for several runs of each. They take turns, so that noise hits all alike."""
    rounds = [[run(*command) for command in commands] for _ in range(runs)]
    return [least(results) for results in zip(*rounds, strict=True)]


def scaled(count):
    return max(10, round(count * options.scale))


@cache
def record(make, count, *arguments):
    path = Path("-".join([make.__name__, str(count), *arguments]) + ".turnrec.jsonl")
    inputs.write_record(path, make(count, *arguments))
    return path


def original(write, *arguments):
    path = Path(tempfile.mkdtemp(dir=".")) / "original"
    write(path, *arguments)
    return path


def floor(path):
    return [sys.executable, BASELINES, "floor", path]


def handoff(path, window, pins=()):
    to = ["--to", "openai/gpt-5.2", "--window", str(window)]
    return [*TURNREC, "handoff", path, *to, *(f"--pin={id}" for id in pins), *OUT]


def importing(path):
    return [*TURNREC, "import", path, *OUT]


def megabytes(path):
    size = Path(path).stat().st_size / 1e6
    return f"{size:,.{size < 10:d}f} MB"


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def table(title, *columns):
    print(f"\n{title}\n")
    row(*columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def ratios(title, results, against="the floor"):
    """A table that compares each result with the first."""
    table(title, "Program", "Seconds", f"Times {against}", "Peak memory")
    base, _ = next(iter(results.values()))
    for name, (seconds, peak) in results.items():
        row(name, f"{seconds:.2f}", f"{seconds / base:.2f}", f"{peak:,.0f} MB")


def measure_named(commands, runs=5):
    return dict(zip(commands, measure(*commands.values(), runs=runs), strict=True))


def commands():
    path = record(inputs.agent, scaled(ENTRIES))
    named = {
        "The floor": floor(path),
        "`validate`": [*TURNREC, "validate", path],
        "`search`, with ten hits": [*TURNREC, "search", path, "error value"],
        "`search`, ranked, for a question": [*TURNREC, "search", path, "Which tests had errors?"],
        "`search`, for words that no turn holds": [*TURNREC, "search", path, "night train"],
        "`handoff` at 128,000 tokens": handoff(path, 128_000),
    }
    ratios(f"A record of {scaled(ENTRIES):,} entries and {megabytes(path)}", measure_named(named))


def validators():
    path = record(inputs.agent, scaled(ENTRIES))
    named = {
        "`turnrec validate`": [*TURNREC, "validate", path],
        "The JavaScript implementation": [JAVASCRIPT, "validate", path],
    }
    if options.peers:
        run(*TURNREC, "export", path, "--format", "atif", "-o", "atif.json")
        with open("unsealed.jsonl", "w") as file:
            turns = inputs.scroll_turns(inputs.agent(scaled(ENTRIES)))
            file.writelines(json.dumps(turn) + "\n" for turn in turns)
        with open("scroll.jsonl", "w") as file:
            run(options.peers, BASELINES, "scroll_seal", "unsealed.jsonl", output=file)
        harbor = "harbor.utils.trajectory_validator"
        named["Harbor's validator"] = [options.peers, "-m", harbor, "atif.json"]
        named["agent-scroll's verifier"] = [
            options.peers,
            BASELINES,
            "scroll_verify",
            "scroll.jsonl",
        ]
    results = measure_named(named, runs=3)
    obvious = run(sys.executable, BASELINES, "obvious", path)
    results["`json`, `jsonschema` and `rfc8785`"] = obvious
    ratios(f"Other validators, on {scaled(ENTRIES):,} entries", results, "`validate`")


def plain_text():
    path = record(inputs.agent, scaled(ENTRIES), "plain")
    named = {"The floor": floor(path), "`validate`": [*TURNREC, "validate", path]}
    ratios("ASCII text without escapes", measure_named(named))


def imports():
    """The log grows by a turn before each round, as it does under a hook."""
    runs, log, kept = 3, Path("growing.jsonl"), "kept.turnrec.jsonl"
    whole = original(inputs.write_claude_code, inputs.agent(scaled(ENTRIES)))
    with whole.open("rb") as rows, log.open("wb", buffering=0) as growing:
        for _ in range(scaled(ENTRIES) - runs):
            growing.write(next(rows))
        run(*TURNREC, "import", log, "-o", kept)
        each = floor(log), importing(log), [*TURNREC, "import", log, "--onto", kept]
        rounds = []
        for line in rows:
            growing.write(line)
            rounds.append([run(*command) for command in each])
    base, full, onto = (least(results) for results in zip(*rounds, strict=True))
    results = {"The floor": base, "`import`": full, "`import --onto`, for one new turn": onto}
    ratios(f"A Claude Code log of {scaled(ENTRIES):,} rows and {megabytes(log)}", results)
    print(f"\n`import --onto` takes {onto[0] / full[0]:.2f} of the time of a whole import.")


def copies():
    log = original(inputs.write_codex_compactions, scaled(400))
    seconds, peak = run(*importing(log))
    print(
        f"\nA Codex log of {megabytes(log)}, whose compactions repeat its requests, gives a record"
        f" of {megabytes(OUT[1])} in {seconds:.1f} s and {peak:,.0f} MB of memory."
    )


def yaml():
    path, copy = record(inputs.agent, scaled(2000)), "copy.turnrec.yaml"
    run(*TURNREC, "export", path, "--format", "yaml", "-o", copy)
    named = {"JSON Lines": [*TURNREC, "validate", path], "YAML": [*TURNREC, "validate", copy]}
    ratios(f"`validate` of {scaled(2000):,} entries", measure_named(named), "JSON Lines")


def start_up():
    path = record(inputs.agent, 5)
    commands = [sys.executable, "-c", "import json"], [*TURNREC, "validate", path]
    (bare, _), (ours, _) = measure(*commands, runs=20)
    print(f"\nA small file: {ours * 1000:.0f} ms, {ours / bare:.1f} times `import json`")


COLUMNS = ("validate", "context", "lineage", "handoff", "import")


def on_record(make, count):
    path = record(make, count)
    return {
        "validate": [*TURNREC, "validate", path],
        "context": [*TURNREC, "context", path, "--json"],
        "lineage": [*TURNREC, "lineage", path, "--json"],
        "handoff": handoff(path, 32_000),
    }


def on_both(make, count):
    log = original(inputs.write_claude_code, make(count))
    return on_record(make, count) | {"import": importing(log)}


def on_log(make, count):
    return {"import": importing(original(inputs.write_claude_code, make(count)))}


def on_file(write, count):
    return {"import": importing(original(write, count))}


def on_pins(make, count):
    """Every eleventh turn is a request. The window grows with the pins, to twice their size."""
    pins = [f"t{11 * number}" for number in range(count)]
    return {"handoff": handoff(record(make, 11 * count), 8000 + 1500 * count, pins)}


def growth(name, on, make, count, runs=2):
    """Prints a row of the table of ten times the size, and gives the peaks at the full size."""
    small, large = on(make, count // 10), on(make, count)
    cells, peaks = dict.fromkeys(COLUMNS, ""), {}
    for column in large:
        (tenth, _), (whole, peaks[column]) = measure(small[column], large[column], runs=runs)
        cells[column] = f"{whole / tenth:.1f} ({whole:.1f})"
    row(name.format(f"{count:,}"), *cells.values())
    return peaks


def growth_table():
    title = "The time for an input over that for a tenth of it, and the seconds for the whole"
    table(title, "Input", *(f"`{column}`" for column in COLUMNS))


def scaling():
    growth_table()
    for name, on, make, count in (
        ("An agent's {} entries", on_both, inputs.agent, ENTRIES),
        ("{} replacements", on_record, inputs.replacements, 10_000),
        ("{} summaries, each of the one before", on_record, inputs.summaries, 10_000),
        ("{} pins", on_pins, inputs.agent, 500),
        ("{} lost parents", on_log, inputs.lost_parents, 20_000),
        ("A Gemini CLI log with {} patches", on_file, inputs.write_gemini_patches, 10_000),
        ("A heading and {} asterisks", on_file, inputs.write_starred_heading, 5_000_000),
    ):
        growth(name, on, make, scaled(count))


def million():
    growth_table()
    peaks = growth("A path of {} turns", on_both, inputs.deep, scaled(1_000_000), runs=1)
    row("Its peak memory", *(f"{peak:,.0f} MB" for peak in peaks.values()))


def append():
    print()
    for count in (10, scaled(ENTRIES)):
        path = f"append{count}.turnrec.jsonl"
        inputs.write_record(path, inputs.agent(count))
        with turnrec.Writer(path, fsync=False) as log:
            start = time.process_time()
            for _ in range(2000):
                log.user("x" * 2000)
        print(f"An append after {count:,} entries: {(time.process_time() - start) * 500:.0f} µs")


if __name__ == "__main__":
    # `append` is last because it grows this process, and a child's peak starts at its parent's.
    every = (commands, plain_text, validators, imports, copies, yaml, start_up)
    every += (scaling, million, append)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", metavar="PYTHON", type=os.path.abspath, help="has harbor and agent-scroll"
    )
    parser.add_argument("--only", choices=parts, action="append", help="run this part (repeatable)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each input's size")
    options = parser.parse_args()
    # An installed package has its bytecode, and a checkout may not.
    compileall.compile_dir(Path(turnrec.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, part in parts.items():
            if name in (options.only or parts):
                part()
