"""Input past a limit is refused by a process whose memory and processor time are capped."""

import gzip
import subprocess
import sys

import pytest

from support.records import HEADER, jsonl

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the caps")

MIB = 2**20
NOTE = jsonl([HEADER]) + b'{"type":"note","id":"n","kind":"k","meta":{"v":'
YAML = b'type: header\nturnrec: "1.0"\nid: r\nmeta:\n'
LAUGHS = b"".join(
    b"  k%d: &a%d [%s]\n" % (n, n, b"*a%d," % (n - 1) * 9 * bool(n)) for n in range(30)
)


def packed(start, piece, mebibytes):
    return gzip.compress(start) + gzip.compress(piece * (MIB // len(piece))) * mebibytes


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (500 * MIB, 500 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


CASES = {
    "size": ("jsonl", lambda: NOTE + b'"' + b"a" * 64 * MIB + b'"}}', "[limit-size]"),
    "depth": ("jsonl", lambda: NOTE + b"[" * 10 * MIB, "[limit-depth]"),
    "values": ("jsonl", lambda: NOTE + b"[" + b"[]," * 20 * MIB + b"0]}}", "[limit-values]"),
    "digits": ("jsonl", lambda: NOTE + b"9" * 10 * MIB + b"}}", "[number-range]"),
    "one-line-bomb": ("jsonl.gz", lambda: packed(NOTE, b"a", 4000), "[limit-size]"),
    "blank-line-bomb": ("jsonl.gz", lambda: packed(jsonl([HEADER]), b"\n", 4000), "unpacks to"),
    "spaces-bomb": ("jsonl.gz", lambda: packed(jsonl([HEADER]), b" \n", 4000), "unpacks to"),
    "yaml-aliases": ("yaml", lambda: YAML + LAUGHS, "[yaml-subset]"),
    "yaml-depth": ("yaml", lambda: YAML + b"  v: " + b"[" * MIB, "[limit-depth]"),
    "yaml-size": ("yaml", lambda: YAML + b"  v: " + b"a" * 64 * MIB, "[limit-size]"),
    "yaml-values": ("yaml", lambda: YAML + b"  v:\n" + b"  - 0\n" * 10**6, "[limit-values]"),
    "yaml-bomb": ("yaml.gz", lambda: packed(YAML, b"\n", 4000), "[limit-size]"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_within_the_caps(tmp_path, name):
    ending, make, words = CASES[name]
    path = tmp_path / f"a.turnrec.{ending}"
    path.write_bytes(make())
    command = [sys.executable, "-m", "turnrec", "validate", path]
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    path.unlink()
    assert result.returncode == 1
    assert words in result.stdout + result.stderr
