"""What programs can rely on, as lines of text, and what a record means, as plain values."""

import inspect
import json
import os
import re
import subprocess
import sys
import typing
from importlib.metadata import entry_points
from pathlib import Path

import click

import turnrec
from turnrec import strategies


def python():
    """A line for each public name, member and parameter. `needs` marks one without a default."""
    public = {name: getattr(turnrec, name) for name in turnrec.__all__}
    public |= {f"strategies.{name}": getattr(strategies, name) for name in strategies.__all__}
    for name, value in public.items():
        yield name
        if typing.is_typeddict(value):
            yield from (f"{name}[{key}]" for key in value.__annotations__)
        elif inspect.isclass(value):
            if inspect.isfunction(value.__init__):
                yield from _parameters(name, value)
            for member in (each for each in dir(value) if not each.startswith("_")):
                found = getattr(value, member)
                if inspect.isfunction(found) and found.__module__.startswith("turnrec"):
                    yield from _parameters(f"{name}.{member}", found)
                elif not isinstance(found, property):
                    continue
                yield f"{name}.{member}"
        elif callable(value):
            yield from _parameters(name, value)


def _parameters(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, each in enumerate(parameters, 1):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name} takes {each.name} in place {place}"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{name} takes {each.name}="
            if each.default is each.empty:
                yield f"{name} needs {each.name}"
            else:
                yield f"{name} defaults {each.name} to {each.default!r}"


def commands(command=None, name="turnrec"):
    """A line for each command, flag and choice. `needs` marks a flag that must be given."""
    command = command or entry_points(group="console_scripts")["turnrec"].load()
    yield name
    for option in (each for each in command.params if isinstance(each, click.Option)):
        for flag in option.opts:
            yield f"{name} {flag}"
            yield f"{name} {flag} takes {'no' if option.is_flag else 'a'} value"
            if option.multiple:
                yield f"{name} {flag} repeats"
        for choice in getattr(option.type, "choices", ()):
            yield f"{name} {option.opts[-1]} may be {choice}"
        if option.required:
            yield f"{name} needs {option.opts[-1]}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for each in command.list_commands(context):
            yield from commands(command.get_command(context, each), f"{name} {each}")


def run_program(program, folder):
    """Runs a release's program. Gives the flags that it used, and the lines of its reports."""
    variables = {"HOME": str(folder), "PATH": os.environ["PATH"], "PYTHONUTF8": "1"}
    variables["PYTHONPATH"] = str(Path(turnrec.__file__).parents[1])  # The code under test.
    done = subprocess.run(
        [sys.executable, program], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    used = json.loads((folder / "used.json").read_bytes())
    lines = {f"{name} --json {each}" for name, value in used["reports"] for each in _members(value)}
    return set(used["flags"]), lines


def _members(value, path=""):
    if isinstance(value, dict):
        for name, member in value.items():
            # These are keyed by data: by rule, by level or by entry.
            name = "*" if re.fullmatch(r"\.(rules|levels|redacted|replacements)", path) else name
            yield from _members(member, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from (line for line in _members(item, f"{path}[]") if isinstance(item, dict))
    if path and not path.endswith("[]"):
        yield path
        if value is not None:
            kinds = {dict: "an object", list: "a list", str: "a string", bool: "a boolean"}
            yield f"{path} is {kinds.get(type(value), 'a number')}"


def meaning(record):
    """A record's context and lineage, at its end and at each compaction and handoff."""
    steps = [entry["id"] for entry in record if entry["type"] in ("compaction", "handoff")]
    found = {"entries": len(record), "digest": record.digest, "tip": record.tip}
    for at in [*steps, None]:
        items, turns = record.context(at).items, record.lineage(at).turns
        found[f"context at {at or 'the end'}"] = ", ".join(
            f"{item.id} {item.fidelity} {item.depth} {item.standing}" for item in items
        )
        found[f"lineage at {at or 'the end'}"] = ", ".join(
            f"{turn.id} {turn.fate}" + f" {turn.summaries} {turn.read_by}" * bool(turn.summaries)
            for turn in turns
        )
    return found
