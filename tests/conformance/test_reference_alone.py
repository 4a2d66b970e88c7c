"""The reference implementation needs nothing of the toolkit, and its page says where it is."""

import json
import re
import shutil
import subprocess
import sys
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support.pages import ROOT
from turnrec._conformance.cases import load_cases

PACKAGE = ROOT / "reference" / "turnrec"
PAGE = (ROOT / "spec" / "reference-implementation.md").read_text("utf-8")
LIBRARIES = {
    *("orjson", "jsonschema", "jsonschema-rs", "rfc8785"),
    *("cryptography", "ruamel.yaml", "portalocker"),
}

PROGRAM = """
import json, sys
sys.modules["kingfisher_sdk"] = None  # With the `secrets` extra, signing runs the scanner.
import turnrec

call = {"type": "tool_call", "call": "k1", "name": "look", "arguments": "{}"}
with turnrec.Writer("a.turnrec.jsonl") as log:
    log.system("Be brief.", tools=[{"name": "look", "schema": "{}"}])
    log.user([{"type": "text", "text": "Rain?"}, {"type": "file", "uri": "sky.png"}])
    log.assistant([call, {**call, "call": "k2"}], meta={"cost": 0.25})
    log.result("k1", "Dry.")
    log.result("k2", [{"type": "text", "text": "Clear."}])
    log.seal(sign_with="key")
turnrec.write(turnrec.read("a.turnrec.jsonl"), "b.turnrec.jsonl")
turnrec.verify("b.turnrec.jsonl", trust="key.pub")
print(json.dumps([m.__file__ for name, m in sys.modules.items() if name.startswith("turnrec")]))
"""

# The copy's adapter. It cannot import the packages in hidden.txt, and lists those that it imported.
ADAPTER = """
import pathlib, sys
here = pathlib.Path(__file__).parent
sys.modules.update(dict.fromkeys((here / "hidden.txt").read_text().split()))
import turnrec._files.append
from turnrec._conformance import adapter

assert here in pathlib.Path(adapter.__file__).parents
adapter.main(sys.argv[1:])
with open(here / "imported.txt", "a") as file:
    print(*(name for name, module in sys.modules.items() if module), file=file)
"""


def lines_in(files):
    return sum(file.read_bytes().count(b"\n") for file in files)


def test_writing_reading_and_verifying_load_at_most_4000_lines(key, home):
    command = [sys.executable, "-c", PROGRAM]
    done = subprocess.run(command, cwd=key.parent, stdout=subprocess.PIPE, check=True)
    files = [ROOT / name for name in json.loads(done.stdout)]
    assert lines_in(files) <= 4000
    assert {file.parent.name for file in files} == {"turnrec", "_core", "_files"}


def with_dependencies(names):
    """These distributions' names, and those of all that they require."""
    found, pending = set(), list(names)
    while pending:
        name = canonicalize_name(pending.pop())
        if name not in found:
            found.add(name)
            for each in map(Requirement, metadata.requires(name) or ()):
                if each.marker is None or each.marker.evaluate({"extra": ""}):
                    pending.append(each.name)
    return found


@pytest.mark.slow
def test_a_copy_without_the_toolkit_passes_the_suite_with_seven_libraries(run, tmp_path):
    copy = tmp_path / "turnrec"
    for folder in ("_core", "_files"):
        shutil.copytree(PACKAGE / folder, copy / folder)
    shutil.copytree(ROOT / "schemas", copy / "_data" / "schemas")
    (copy / "_conformance").mkdir()
    for name in ("_bundled.py", "_conformance/adapter.py"):
        shutil.copy(PACKAGE / name, copy / name)
    (copy / "__init__.py").touch()  # The real one lists the toolkit's public names.
    (tmp_path / "adapter.py").write_text(ADAPTER)
    allowed = with_dependencies([*LIBRARIES, "ruamel.yaml.clib"])  # That is ruamel.yaml's C parser.
    hidden = {
        package
        for package, names in metadata.packages_distributions().items()
        if allowed.isdisjoint(map(canonicalize_name, names))
    } - {"turnrec", *sys.stdlib_module_names}
    assert {"click", "chardet", "lazy_loader"} <= hidden
    (tmp_path / "hidden.txt").write_text(" ".join(hidden))

    done = run("conformance", "--json", "--", sys.executable, tmp_path / "adapter.py")
    found = json.loads(done.stdout)
    assert (found["failures"], found["passed"]) == ([], len(load_cases()))
    imported = (tmp_path / "imported.txt").read_text().split()
    assert [name for name in LIBRARIES if name.replace("-", "_") not in imported] == []


def test_the_page_leads_from_every_section_to_files_that_exist():
    specification = (ROOT / "spec" / "1.0" / "index.md").read_text("utf-8")
    sections = re.findall(r"(?m)^## (\d+\. .*)", specification)
    rows = re.findall(r"(?m)^\| \[(\d+\. [^]]*)\]\(1\.0/index\.md#[^)]+\) \|(.*)", PAGE)
    assert [section for section, _ in rows] == sections
    assert all(".py`" in files for _, files in rows)
    named = {PACKAGE / name for name in re.findall(r"`(_[\w/]+\.py)`", PAGE)}
    assert [file for file in named if not file.is_file()] == []
    modules = {*PACKAGE.glob("_core/[a-z]*.py"), *PACKAGE.glob("_files/[a-z]*.py")}
    assert modules - named == set()


def test_the_page_gives_the_libraries_and_the_size():
    assert [name for name in LIBRARIES if f"`{name}`" not in PAGE] == []
    stated = int(re.search(r"about ([\d,]+) lines", PAGE)[1].replace(",", ""))
    size = lines_in([*PACKAGE.glob("_core/*.py"), *PACKAGE.glob("_files/*.py")])
    assert size == pytest.approx(stated, rel=0.05)
