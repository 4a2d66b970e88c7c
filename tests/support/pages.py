"""Finds the code blocks of a page and runs them. spec/contributing.md has the conventions."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from support.programs import need

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "conformance").rglob("README.md")),
    *sorted(p for p in (ROOT / "spec").rglob("*.md") if "examples" not in p.parts[-2:]),
]
CODE = ("sh", "python")
DATA = ("text", "json", "jsonl", "yaml", "toml", "markdown", "pyi")

_FENCE = re.compile(
    r"^(?: *<!-- run by(?P<by_hand> hand)?: (?P<run_by>[^\n]*?) -->\n+)?"
    r"(?P<fence> *(?:```+|~~~+))(?P<info>[^\n]*)\n(?P<text>.*?)^(?P=fence) *$",
    re.M | re.S,
)
# What a page may call that a system with only a shell and its usual tools lacks.
_PROGRAMS = re.compile(r"(?m)(?:^|[|&(] *)(ssh-keygen|git|node|jq)\b")
# What differs from one run to the next: digests, keys, UUIDs and times, whole or cut short.
_VARYING = re.compile(
    r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{12,}\b(…|\.\.\.)?"
    r"|\b[0-9a-f]{4,}(…|\.\.\.)|\b\d{4}-\d\d-\d\dT[\d:.]+Z|SHA256:[A-Za-z0-9+/]{43}"
)


@dataclass
class Block:
    line: int
    language: str
    title: str | None
    text: str
    run_by: str | None
    by_hand: bool
    output: str | None = None

    @property
    def is_file(self):
        return bool(self.title and re.fullmatch(r"[\w./-]+\.\w+", self.title))

    @property
    def runs_here(self):
        return self.language in CODE and not self.run_by and not self.is_file


def blocks(page):
    found, end = [], 0
    for match in _FENCE.finditer(page):
        title = re.search(r'title="(.*?)"', match["info"])
        block = Block(
            page.count("\n", 0, match.start("fence")) + 1,
            match["info"].partition(" ")[0],
            title and title[1],
            textwrap.dedent(match["text"]) if match["fence"][0] == " " else match["text"],
            match["run_by"] and match["run_by"].split()[0].rstrip(","),
            bool(match["by_hand"]),
        )
        same_section = found and "\n#" not in page[end : match.start()]
        if same_section and block.language == "text" and not (block.title or block.run_by):
            found[-1].output = block.text
        found.append(block)
        end = match.end()
    return found


def left_to(runner, page):
    """The page's blocks that are marked as run by the file `runner`, which must run them all."""
    path = Path(runner).relative_to(ROOT).as_posix()
    return [block for block in blocks((ROOT / page).read_text("utf-8")) if block.run_by == path]


def unrun(found, page):
    """A complaint for each block that is neither data, nor run, nor marked with what runs it."""
    commands = "".join(block.text for block in found if block.runs_here)
    for block in found:
        if block.run_by:
            if fault := _false_mark(block, page):
                yield f"line {block.line}: {block.run_by} {fault}"
        elif block.language not in CODE + DATA:
            yield f"line {block.line}: nothing runs a block in the language {block.language!r}"
        elif block.language in CODE and block.is_file and block.title not in commands:
            yield f"line {block.line}: no command here runs {block.title}"


def _false_mark(block, page):
    """Why the file that a block's mark names cannot be what runs the block, if it cannot."""
    runner, ci = ROOT / block.run_by, ROOT / ".ci" / "run"
    if not runner.is_file():
        return "is not a file of the repository"
    if block.by_hand and block.run_by in block.text:
        return None
    collected = block.run_by.startswith("tests/") and runner.match("test_*.py")
    if not (block.by_hand or collected or runner == ci or block.run_by in _code(ci)):
        return "does not run in CI; mark the block `run by hand`"
    wanted = f" {page}" if runner == ci else f'left_to(__file__, "{page}")'
    return None if wanted in _code(runner) else f"does not take the block: it lacks `{wanted}`"


def _code(path):
    return re.sub(r"(?m)^ *#.*", "", path.read_text("utf-8"))


def script(block):
    """The block as commands for the page's shell."""
    if block.is_file:
        path = shlex.quote(block.title)
        return f'mkdir -p "$(dirname {path})"; printf %s {shlex.quote(block.text)} >{path}\n'
    if block.language == "python":
        name = f"../line_{block.line}.py"
        return f"printf %s {shlex.quote(block.text)} >{name}; python {name}\n"
    return re.sub(r"(?:.*\\\n)*.*\n", lambda command: checked(command[0]), block.text)


def checked(command):
    if failing := re.search(r" +# exits (\d)$", command):
        return f"{command[: failing.start()]} && exit 1 || [ $? = {failing[1]} ]\n"
    return command + "[ $? = 0 ]\n" * (" && " in command)  # `bash -e` lets `false && x` pass.


def run(found, scratch, **variables):
    """Runs the blocks in one shell, and raises AssertionError at the first that goes wrong."""
    commands = "".join(block.text for block in found if block.runs_here and block.language == "sh")
    for program in sorted(set(_PROGRAMS.findall(commands))):
        need(program)
    folder = shutil.copytree(ROOT / "spec" / "examples", scratch / "folder")
    chosen = [block for block in found if block.runs_here or block.is_file]
    steps = (
        f"{{\n{script(b)}}} >'{scratch}/{b.line}.out' 2>'{scratch}/{b.line}.err'" for b in chosen
    )
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(
        [need("bash"), "-e", "-o", "pipefail", "-c", "\n".join(steps)],
        cwd=folder,
        env={"PATH": path, "HOME": str(scratch), "LC_ALL": "C.UTF-8", **variables},
        stdin=subprocess.DEVNULL,
        timeout=300,
    )
    started = [block for block in chosen if (scratch / f"{block.line}.out").exists()]
    for block in started:
        out, err = ((scratch / f"{block.line}.{end}").read_text("utf-8") for end in ("out", "err"))
        if done.returncode and block is started[-1]:
            raise AssertionError(f"the block at line {block.line} failed:\n{err}{out}")
        if block.runs_here and block.output and not shows(block.output, out, err):
            raise AssertionError(f"the block at line {block.line} printed:\n{err}{out}")
    if done.returncode or started != chosen:
        raise AssertionError("the shell stopped before the last block")


def shows(shown, out, err):
    """Whether `shown` is all of standard output, with any lines of standard error among it."""
    shown, out, err = (
        [line.rstrip() for line in _VARYING.sub("*", text).splitlines() if line.strip()]
        for text in (shown, out, err)
    )
    skipping = False
    for line in shown:
        if line.strip() == "...":
            skipping = True
        elif line in (out if skipping else out[:1]):
            out, skipping = out[out.index(line) + 1 :], False
        elif line in err:
            err = err[err.index(line) + 1 :]
        else:
            return False
    return skipping or not out
