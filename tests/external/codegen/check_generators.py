"""The site's commands give types that hold every entry, with nothing lost or added."""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import rfc8785

import turnrec
from docs.test_types import TYPESCRIPT, wrong_lines
from support.pages import ROOT, left_to, script
from turnrec._conformance.cases import load_cases
from turnrec._core.values import walk

HERE = Path(__file__).parent
TO_TYPESCRIPT, TO_RUST, TO_PYDANTIC = left_to(__file__, "spec/schemas.md")
TO_GO, GO_PROGRAM, RUN_GO = left_to(__file__, "spec/guides/write-records.md")

CARGO = """
package = { name = "round_trip", version = "0.0.0", edition = "2021" }
bin = [{ name = "round_trip", path = "round_trip.rs" }]
[dependencies]
serde = { version = "1", features = ["derive"] }
serde_json = { version = "1", features = ["float_roundtrip"] }
"""
DEBIAN_CRATES = """
source.crates-io.replace-with = "debian"
source.debian.directory = "/usr/share/cargo/registry"
"""
PYDANTIC = """
import sys
from entries import Entry
for line in sys.stdin.buffer:
    print(Entry.model_validate_json(line).model_dump_json(exclude_unset=True, by_alias=True))
"""


@pytest.fixture(autouse=True)
def _in_a_folder_with_the_schema(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "schemas" / "codegen" / "entry.schema.json", tmp_path)


def corpus_records():
    folder = os.environ.get("TURNREC_CORPUS")
    for path in sorted(Path(folder).rglob("*.json*")) if folder else []:
        if path.is_file() and path.stat().st_size < 1_000_000:
            with suppress(turnrec.Error):
                yield from turnrec.each_from_format(path)


@pytest.fixture(scope="module")
def lines():
    """Entries of 1.0, in canonical JSON, which spells a whole number without a fraction."""
    cases = [case for case in load_cases() if case.valid and not case.repeat]
    records = [turnrec.read(io.BytesIO(case.content())) for case in cases if case.form == "jsonl"]
    records += map(turnrec.read, ROOT.glob("tests/releases/*/records/*.jsonl"))
    records += corpus_records()
    found = sorted({rfc8785.dumps(entry) for record in records for entry in record.typed()})
    print(f"{len(found)} entries of {len(records)} records")
    assert len(found) > 500
    return found


def shell(commands, input=None):
    done = subprocess.run(["sh", "-ec", commands], input=input, capture_output=True)
    assert done.returncode == 0, (done.stderr + done.stdout[-2000:]).decode()
    return done.stdout


def check_round_trip(command, lines):
    written = shell(command, b"\n".join(lines)).removesuffix(b"\n").split(b"\n")
    for before, after in zip(lines, written, strict=True):
        assert rfc8785.dumps(json.loads(after)) == before


def test_the_guides_go_program_writes_a_valid_record():
    shell(script(TO_GO) + script(GO_PROGRAM))
    assert shell(script(RUN_GO)).decode() == RUN_GO.output
    assert len(turnrec.read("from-go.turnrec.jsonl").context().items) == 3


def test_go(lines):
    shell(TO_GO.text)
    shutil.copy(HERE / "round_trip.go", ".")
    check_round_trip("go run round_trip.go entries.go", lines)


def test_rust(lines):
    shell(TO_RUST.text)
    shutil.copy(HERE / "round_trip.rs", ".")
    Path("Cargo.toml").write_text(CARGO)
    Path("debian.toml").write_text(DEBIAN_CRATES)
    # serde_json reads 127 levels, which is one fewer than `limit-depth` allows.
    shallow = [line for line in lines if max(len(at) for at, _ in walk(json.loads(line))) < 127]
    check_round_trip("cargo run --quiet --offline --config debian.toml", shallow)


def test_pydantic(lines):
    shell(TO_PYDANTIC.text)
    Path("round_trip.py").write_text(PYDANTIC)
    check_round_trip(f"{sys.executable} -X utf8 round_trip.py", lines)
    with pytest.raises(AssertionError, match="ValidationError"):
        shell(f"{sys.executable} round_trip.py", b'{"type": "trun", "id": "t"}')


def test_typescript(lines):
    shell(TO_TYPESCRIPT.text)
    Path("mistakes.ts").write_text(TYPESCRIPT)
    some = lines[:: len(lines) // 2000 + 1]
    constants = (f"const e{n}: Entry = {line.decode()};" for n, line in enumerate(some))
    start = 'import type { Entry } from "./entries.js";'
    Path("valid.ts").write_text("\n".join([start, *constants]), "utf-8")
    printed = shell("npx tsc --strict --noEmit --lib es2023 mistakes.ts valid.ts || true").decode()
    places = (line.partition(",")[0] for line in printed.splitlines() if ": error" in line)
    assert {place.replace("(", ":") for place in places} == wrong_lines("mistakes.ts", TYPESCRIPT)
