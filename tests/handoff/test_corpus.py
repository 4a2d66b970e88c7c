"""Real conversations. TURNREC_WHOLE_GRID=1 tries each one for every API at every window."""

import os
import subprocess
from itertools import product

import pytest

import turnrec
from support.handoffs import RECIPIENTS, hand_off, ids, stored
from support.programs import need
from turnrec._formats.table import FORMATS

GRID = list(product(RECIPIENTS.values(), (8000, 32_000, 200_000)))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("format", FORMATS)
def test_every_conversation_fits_every_api(format, corpus):
    whole = bool(os.environ.get("TURNREC_WHOLE_GRID"))
    # An AI Studio prompt is not a format that turnrec reads.
    paths = sorted(p for p in (corpus / format).iterdir() if p.name != "aistudio-prompt.json")
    assert paths
    for number, path in enumerate(paths):
        records = list(turnrec.each_from_format(path))
        assert records
        for record in records if whole else records[:3]:
            # Five of the twelve cells apart, so that the files go through all of them in turn.
            for to, window in (
                GRID if whole else [*GRID[number % 4 * 3 :][:1], GRID[number * 5 % 12]]
            ):
                hand_off(record, to, window=window)


def test_a_long_log_is_handed_over_redacted_and_signed(corpus, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run([need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", "key"], check=True)
    run("import", corpus / "claude-code/long-manual-compact.jsonl", "-o", "log.jsonl")
    options = [
        "--to",
        "openai/gpt-5.2",
        "--window",
        32000,
        "--redact-history",
        "--sign-with",
        "key",
    ]
    assert run("handoff", "log.jsonl", *options, "-o", "next.jsonl").exit_code == 0
    assert run("verify", "next.jsonl", "--trust", "key.pub").exit_code == 0

    seal, handed = turnrec.read("log.jsonl")[-1], turnrec.read("next.jsonl")
    first = ["verify", "next.jsonl", "--at", seal["id"], "--digest", seal["digest"]]
    assert run(*first, "--allow-redacted").exit_code == 0
    assert run(*first).exit_code == 1

    context = set(ids(handed))
    lines = zip(handed, stored(handed).splitlines(), strict=True)
    past = [len(line) for entry, line in lines if entry["id"] not in context]
    assert sum(past) / len(past) < 700
