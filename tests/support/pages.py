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

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "conformance").rglob("README.md")),
    *sorted(p for p in (ROOT / "spec").rglob("*.md") if "examples" not in p.parts[-2:]),
]
CODE = ("sh", "python")
DATA = ("text", "json", "jsonl", "yaml", "toml", "markdown", "pyi")

_FENCE = re.compile(
    r"^(?: *<!-- run by: (?P<run_by>[^\n]*?) -->\n+)?"
    r"(?P<fence> *(?:```+|~~~+))(?P<info>[^\n]*)\n(?P<text>.*?)^(?P=fence) *$",
    re.M | re.S,
)
# What differs from one run to the next: digests, keys, UUIDs and times, whole or cut short.
_VARYING = re.compile(
    r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b[0-9a-f]{12,}\b(…|\.\.\.)?"
    r"|\b[0-9a-f]{4,}(…|\.\.\.)|\b\d{4}-\d\d-\d\dT[\d:.]+Z"
)


@dataclass
class Block:
    line: int
    language: str
    title: str | None
    text: str
    run_by: str | None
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
            match["run_by"],
        )
        same_section = found and "\n#" not in page[end : match.start()]
        if same_section and block.language == "text" and not (block.title or block.run_by):
            found[-1].output = block.text
        found.append(block)
        end = match.end()
    return found


def unrun(found):
    """A complaint for each block that is neither data, nor run, nor marked with what runs it."""
    commands = "".join(block.text for block in found if block.runs_here)
    for block in found:
        if block.run_by:
            path = block.run_by.split()[0].rstrip(",")
            if not (ROOT / path).is_file():
                yield f"line {block.line}: {path} is not a file of the repository"
        elif block.language not in CODE + DATA:
            yield f"line {block.line}: nothing runs a block in the language {block.language!r}"
        elif block.language in CODE and block.is_file and block.title not in commands:
            yield f"line {block.line}: no command here runs {block.title}"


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
    folder = shutil.copytree(ROOT / "spec" / "examples", scratch / "folder")
    chosen = [block for block in found if block.runs_here or block.is_file]
    steps = (
        f"{{\n{script(b)}}} >'{scratch}/{b.line}.out' 2>'{scratch}/{b.line}.err'" for b in chosen
    )
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", "\n".join(steps)],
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
