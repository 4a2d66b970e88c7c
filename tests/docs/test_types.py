"""Type checkers accept the pages' code as a user would run them, and reject known mistakes."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from support.pages import PAGES, ROOT, blocks
from support.programs import need, need_node_packages

pytestmark = pytest.mark.slow

# Exactly the lines that say `wrong` must be rejected. If a checker lost sight of turnrec's types,
# every page would pass, and so would these.
PYTHON = """
import turnrec
from turnrec import entries
from turnrec.types import ApiFormat

record = turnrec.read("a")
record.tip.upper()  # wrong
for entry in record.typed():
    if entry["type"] == "trun":  # wrong
        pass
    print(entry["parts"])  # wrong
    if entry["type"] == "compaction" and entry["method"] == "summary":
        print(entry["sources"], entry["parts"])
    if entry["type"] == "turn":
        for part in entry["parts"]:
            if part["type"] == "text":
                print(part["text"])  # wrong, since it may be redacted
            if "redacted" not in part and part["type"] == "tool_call":
                print(part["arguments"])
                print(part["text"])  # wrong

a: entries.Entry = {"type": "trun", "prats": []}  # wrong
b: entries.Entry = {"type": "header", "turnrec": "1.0", "id": "r", "signature": "x"}  # wrong
c: entries.Entry = {"type": "rewind", "id": "r"}  # wrong
d: entries.Part = {"type": "tool_call", "call": "c", "name": "f", "arguments": {}}  # wrong
e: entries.Author = {"kind": "human", "model": "m"}  # wrong
f: ApiFormat = "antropic"  # wrong


def takes_both_kinds(log: turnrec.Writer, typed: entries.Entry, loose: turnrec.Entry) -> None:
    log.append(typed)
    log.append(loose)
    log.append({"type": "note", "kind": "no id yet"})
    log.append({"type": "rewind", "id": "r", "parent": None})
    log.append({"type": "note", "knid": "x"})  # wrong
    turnrec.write(turnrec.Record([typed, loose]), "b")
    turnrec.write(record.typed(), "b")
    turnrec.validate(record.typed())


def takes_any_name(name: str, api: ApiFormat) -> None:
    turnrec.to_format(turnrec.from_format("a", name), name)
    turnrec.to_format(turnrec.from_format("a", "a-plug-in"), "a-plug-in")
    turnrec.hand_off(record, to="a/b", format=name)
    turnrec.to_format(record, api).session  # wrong
"""

TYPESCRIPT = """
import type { Author, Entry, Part } from "./entries.js";

export function read(entry: Entry): unknown {
  if (entry.type === "trun") return; // wrong
  if (entry.id) return entry.parts; // wrong
  if (entry.type === "compaction" && entry.method === "summary") return entry.sources;
  if (entry.type !== "turn") return;
  for (const part of entry.parts) {
    if (part.type === "text") return part.text; // wrong, since it may be redacted
    if (!("redacted" in part) && part.type === "tool_call") {
      if (part.arguments) return part.text; // wrong
    }
  }
}

const right: Entry = { type: "header", turnrec: "1.0", id: "r", meta: { title: "Any member" } };
const a: Entry = { type: "trun", prats: [] }; // wrong
const b: Entry = { type: "header", turnrec: "1.0", id: "r", signature: "x" }; // wrong
const c: Entry = { type: "rewind", id: "r" }; // wrong
const d: Part = { type: "tool_call", call: "c", name: "f", arguments: {} }; // wrong
const e: Author = { kind: "human", model: "m" }; // wrong
"""


def wrong_lines(name, code):
    return {f"{name}:{n}" for n, line in enumerate(code.split("\n"), 1) if " wrong" in line}


def save_python(pages, folder):
    (folder / "mistakes.py").write_text(PYTHON)
    for page in pages:
        name = re.sub(r"\W", "_", str(page.relative_to(ROOT)))
        for block in blocks(page.read_text("utf-8")):
            # The frameworks are not installed here, so their own check runs mypy.
            if block.language == "python" and "/frameworks/" not in (block.run_by or ""):
                # The padding makes a checker's line numbers those of the page.
                code = "\n" * block.line + block.text
                (folder / f"{name}_{block.line}.py").write_text(code, "utf-8")
    assert len(list(folder.glob("spec_guides_*"))) > 5


def output(folder, *command, **variables):
    environment = {**os.environ, **variables}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_strict_mypy(tmp_path):
    save_python(PAGES, tmp_path)
    options = ["--strict", "--config-file=", f"--cache-dir={os.devnull}"]
    printed = output(tmp_path, sys.executable, "-m", "mypy", *options, ".")
    found = set(re.findall(r"(?m)^(\S+): error", printed))
    assert found == wrong_lines("mistakes.py", PYTHON), printed


def test_pyright(tmp_path):
    need("node")  # Without it, pyright would download one.
    save_python([page for page in PAGES if page.parent.name == "guides"], tmp_path)
    # Of its strict rules, this is the one that finds a comparison with a misspelt type.
    settings = {"reportUnnecessaryComparison": "error"}
    (tmp_path / "pyrightconfig.json").write_text(json.dumps(settings))
    command = [sys.executable, "-m", "pyright", "--pythonpath", sys.executable]
    # The variable stops it from asking for a newer version.
    printed = output(tmp_path, *command, PYRIGHT_PYTHON_IGNORE_WARNINGS="1")
    found = set(re.findall(r"(\w+\.py:\d+):\d+ - error", printed))
    assert found == wrong_lines("mistakes.py", PYTHON), printed


def test_tsc(tmp_path):
    need_node_packages()
    package = ROOT / "reference" / "javascript"
    shutil.copy(package / "src" / "entries.d.ts", tmp_path)
    (tmp_path / "mistakes.ts").write_text(TYPESCRIPT)
    tsc = ["node", package / "node_modules" / "typescript" / "bin" / "tsc"]
    printed = output(tmp_path, *tsc, "--strict", "--noEmit", "--lib", "es2023", "mistakes.ts")
    found = {f"{name}:{line}" for name, line in re.findall(r"(?m)^(\S+)\((\d+),\d+\)", printed)}
    assert found == wrong_lines("mistakes.ts", TYPESCRIPT), printed
