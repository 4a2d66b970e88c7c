"""Input over the size limit is refused before anything copies it many times over."""

import json
import subprocess
import sys

import pytest

from turnrec._core.values import MAX_BYTES, is_too_large

PROGRAM = """
import resource, turnrec
resource.setrlimit(resource.RLIMIT_AS, (800 << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
big = "x " * (35 << 20)
call = {"type": "tool_use", "id": "k", "name": "f", "input": {"a": big}}
try:
    %s
except turnrec.Error as error:
    print(error)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it needs a cap on the address space")
@pytest.mark.parametrize(
    "statement",
    [
        "turnrec.Writer(PATH).user(big)",
        'turnrec.from_format([{"role": "user", "content": big}])',
        'turnrec.from_format([{"role": "assistant", "content": [call]}], "anthropic")',
    ],
)
def test_it_is_refused_within_little_memory(tmp_path, statement):
    program = PROGRAM % statement.replace("PATH", repr(str(tmp_path / "r.jsonl")))
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, "over 64 MiB" in done.stdout) == (0, True), done.stderr


@pytest.mark.parametrize("character", ["a", "\n", "\0", "字"])
def test_a_string_counts_as_it_is_stored(character):
    size = len(json.dumps(character, ensure_ascii=False).encode()) - len('""')
    piece = character * 4096
    fitting = [piece] * (MAX_BYTES // size // len(piece))
    assert (is_too_large(fitting), is_too_large([fitting, {piece: 1}])) == (False, True)
