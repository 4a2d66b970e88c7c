"""Stores what the release at HEAD promises: `python tests/releases/freeze.py`.

The release's folder gets its interface, its schemas' digests, records with their meanings, and a
program, which starts as a copy of the previous release's.
"""

import ast
import contextlib
import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

sys.path.insert(0, str(Path(__file__).parents[1]))
import turnrec
from releases import interface, samples

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).split()


def folder_of_head():
    if Path(turnrec.__file__).resolve().parents[2] != ROOT:
        sys.exit("This Python's turnrec is not the one in this clone. Run: pip install -e .")
    if git("status", "--porcelain", "reference", "schemas"):
        sys.exit("A release is a commit, and reference/ or schemas/ has uncommitted changes.")
    commits = [commit[:7] for commit in git("rev-list", "HEAD")]
    folder = HERE / commits[0]
    if not (folder / "program.py").exists():
        previous = next(HERE / commit for commit in commits[1:] if (HERE / commit).is_dir())
        folder.mkdir(exist_ok=True)
        shutil.copy(previous / "program.py", folder)
    return folder


def freeze(folder):
    """Fills the folder, and gives the arguments and flags that its program does not use."""
    with tempfile.TemporaryDirectory() as scratch:
        flags, reports = interface.run_program(folder / "program.py", Path(scratch))
    lines = sorted({*interface.python(), *interface.commands(), *reports})
    (folder / "interface.txt").write_text("".join(f"{line}\n" for line in lines))
    digests = {
        f"{path.parent.name}/{path.name}": hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(ROOT.glob("schemas/[0-9]*/*"))
    }
    (folder / "schemas.json").write_text(json.dumps(digests, indent=2) + "\n")

    public = samples.KEY.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    (folder / "key.pub").write_bytes(public + b"\n")
    shutil.rmtree(folder / "records", ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        paths = samples.store(folder / "records")
    meanings = {path.name: interface.meaning(turnrec.read(path)) for path in paths}
    (folder / "meanings.json").write_text(json.dumps(meanings, indent=1) + "\n")
    return list(unused(lines, flags, folder / "program.py"))


def unused(lines, flags, program):
    given = {
        (call.func.attr, keyword.arg)
        for call in ast.walk(ast.parse(program.read_bytes()))
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
        for keyword in call.keywords
    }
    for line in lines:
        if argument := re.search(r"(\w+) takes (\w+)=$", line):
            if argument.groups() not in given:
                yield line
        elif re.fullmatch(r"turnrec( (?!needs)[a-z-]+)*? -[\w-]+", line) and line not in flags:
            yield line


if __name__ == "__main__":
    release = folder_of_head()
    missed = freeze(release)
    print(f"Stored {release.relative_to(ROOT)}.")
    if missed:
        print("Its program.py does not use these. Add them, and run this again:", *missed, sep="\n")
