"""Node's writer and Python's, in two processes, on one file (`append`)."""

import fcntl
import select
import subprocess

import pytest

import turnrec
from support.pages import ROOT
from support.programs import need_node_packages

pytestmark = pytest.mark.slow

# Appends each line of its input as a turn, and then prints the turn's id.
PROGRAM = """
import { createInterface } from "node:readline";
import { openWriter } from "turnrec/node";

const writer = await openWriter(process.argv[1], { fsync: false });
console.log("open");
for await (const text of createInterface(process.stdin)) {
  const turn = { type: "turn", role: "user", author: { kind: "human" }, origin: "supplied" };
  console.log((await writer.append({ ...turn, parts: [{ type: "text", text }] }))[0].id);
}
await writer.seal();
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "shared.turnrec.jsonl"


@pytest.fixture
def node(path):
    need_node_packages()
    command = ["node", "--input-type=module", "-e", PROGRAM, path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command, cwd=ROOT / "reference" / "javascript", **pipes) as process:
        assert process.stdout.readline() == "open\n"
        yield process
    assert process.returncode == 0


def texts(path):
    return [entry["parts"][0].get("text") for entry in turnrec.read(path) if "parts" in entry]


def test_both_append_at_once_and_make_one_path(node, path):
    said = {name: [f"{name} {count}" for count in range(400)] for name in ("node", "python")}
    with turnrec.Writer(path, fsync=False) as log:
        for start in range(0, 400, 20):
            print(*said["node"][start : start + 20], sep="\n", file=node.stdin)
            for text in said["python"][start : start + 20]:
                log.user(text)
            assert all(node.stdout.readline().startswith("t") for _ in range(20))
    node.communicate()
    for name in said:
        assert [text for text in texts(path) if text.startswith(name)] == said[name]
    assert len(turnrec.read(path).context().items) == 800


def test_node_waits_for_flock(node, path):
    with path.open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        print("after the lock", file=node.stdin)
        assert select.select([node.stdout], [], [], 0.5)[0] == []
        assert texts(path) == []
    assert node.stdout.readline() == "t2\n"


def test_node_goes_on_in_a_record_that_was_redacted_in_place(node, path, run):
    print("my password", file=node.stdin)
    node.stdout.readline()
    assert run("redact", path, "--match", "password", "--in-place").exit_code == 0
    node.communicate("later\n")
    assert texts(path) == [None, "later"]
    record = turnrec.read(path)
    assert record[-1]["redactions"] == [record[1]["parts"][0]["redacted"]]
