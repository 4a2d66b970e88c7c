"""`turnrec recover`."""

import os
import re
from contextlib import AbstractContextManager
from dataclasses import asdict
from typing import IO

import click

from turnrec._cli import common
from turnrec._core.text import counted
from turnrec._edit.recover import recover
from turnrec._files.read import is_yaml, naming
from turnrec._files.write import created, is_special


@click.command("recover")
@common.record_argument
@common.out_option
@common.force_option
@common.json_option
def recover_command(path: str, out: str, force: bool, as_json: bool) -> None:
    """Save what can be saved of a damaged record.

    OUT gets the entries before the damage, unchanged, and a note of the loss. Readable entries
    after it go to a separate plain record beside OUT, with `.rest` in its name.

    \b
    Example:
      turnrec recover torn.turnrec.jsonl -o mended.turnrec.jsonl
    """
    target, err = common.target(out, force, path), out == "-"
    rest = (
        None
        if err or is_special(out)
        else re.sub(r"((\.turnrec)?\.(jsonl|ya?ml))?(\.gz)?$", r".rest\g<0>", out, count=1)
    )

    def open_rest() -> AbstractContextManager[IO[bytes]]:
        return created(common.target(rest or os.devnull, force, path), force)

    with common.explaining(path), naming(path), created(target, force) as file:
        done = recover(common.source(path), file, open_rest, is_yaml(out))
    if done.moved and not rest:
        common.warn("the entries after the damage are saved only when OUT is a file")
    if as_json:
        common.say_json(
            {"path": out, **asdict(done), "rest": rest if done.moved else None}, err=err
        )
        return
    kept = counted(done.kept, "entry", "entries")
    if done.damage is None:
        common.say(f"{out}: nothing was damaged, so this is a copy of all {kept}", err=err)
        return
    common.say(f"damage: {done.damage.describe(path)}", err=True)
    if done.unreadable:
        common.say(f"lost: all or part of {counted(done.unreadable, 'line')}", err=True)
    common.say(f"{out}: kept {kept}, and added a note of the loss", err=err)
    if done.moved and rest:
        common.say(f"{rest}: {counted(done.moved, 'later entry', 'later entries')}, behind a gap")
