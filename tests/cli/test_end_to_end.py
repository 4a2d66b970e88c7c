"""A conversation is imported, handed off and verified by someone who holds only the file."""

import copy
import json
from pathlib import Path

import pytest

import turnrec
from support.records import jsonl, sealed, turn
from turnrec._core.digests import redacted_part

EXAMPLE = Path(__file__).parents[2] / "spec" / "examples" / "trip.md"


def hand_over(run, folder, key, original, window):
    first, second = folder / "first.turnrec.jsonl", folder / "second.turnrec.jsonl"
    assert run("import", original, "-o", first).exit_code == 0
    options = ["--window", window, "--redact-history", "--sign-with", key, "-o", second]
    result = run("handoff", first, "--to", "openai/gpt-5.2", *options)
    handed = turnrec.read(second)
    assert handed.digest in result.stdout
    assert run("verify", second, "--trust", f"{key}.pub").exit_code == 0
    return turnrec.read(first), handed


def test_a_real_agent_log(run, tmp_path, key, corpus):
    original = corpus / "claude-code" / "long-manual-compact.jsonl"
    imported, handed = hand_over(run, tmp_path, key, original, 32000)
    parts = [part for entry in imported for part in entry.get("parts", ())]
    assert sum(part["type"] == "tool_call" for part in parts) == 242
    (summary,) = (entry for entry in imported if entry["type"] == "compaction")
    fates = imported.lineage().turns
    assert [each.id for each in fates if each.read_by == summary["id"]] == summary["sources"] != []
    seal = imported[-1]
    assert turnrec.verify(handed, digest=seal["digest"], at=seal["id"], allow_redacted=True)


def change(member, value):
    def changed(entries, place):
        holder = entries[place]
        for step in member[:-1]:
            holder = holder[step]
        holder[member[-1]] = value
        return place

    return changed


def remove_a_line(entries, place):
    del entries[place]
    return place


def remove_the_signature(entries, _):
    del entries[-1]["signature"]
    return len(entries) - 1


def remove_the_seal(entries, _):
    del entries[-1]
    return len(entries) - 1


def seal_again_without_a_key(entries, _):
    entries[:] = sealed(entries[:-1])
    return len(entries) - 1


def add_a_tail(entries, _):
    entries[:] = sealed(entries)
    return len(entries) - 1


def add_a_plain_tail(entries, _):
    entries.append(turn("tail", None))
    return len(entries) - 1


def redact_quietly(entries, place):
    entries[place]["parts"][0] = redacted_part(entries[place]["parts"][0])
    return place


@pytest.mark.parametrize(
    ("tamper", "code"),
    [
        (change(["parts", 0, "text"], "Fly."), "entry-digest"),
        (change(["author", "model"], "other"), "entry-digest"),
        (change(["origin"], "supplied"), "entry-digest"),
        (remove_a_line, "reference-earlier"),
        (remove_the_signature, "shape"),
        (remove_the_seal, "anchor-seal"),
        (seal_again_without_a_key, "anchor-key"),
        (add_a_tail, "anchor-key"),
        (add_a_plain_tail, "chain-whole"),
        (redact_quietly, "anchor-redactions"),
    ],
)
def test_tampering_fails_and_says_where(run, tmp_path, key, tamper, code):
    _, handed = hand_over(run, tmp_path, key, EXAMPLE, 800)
    entries = copy.deepcopy(list(handed))
    reply = [item.id for item in handed.context().items if item.standing == "inherited"][-1]
    line = tamper(entries, entries.index(handed[reply])) + 1
    verify = ["verify", "-", "--trust", f"{key}.pub"]
    result = run(*verify, "--json", input=jsonl(entries))
    first = json.loads(result.stdout)["problems"][0]
    assert (result.exit_code, first["code"], first["line"]) == (1, code, line)
    assert run(*verify, input=jsonl(entries)).stdout.startswith(f"-:{line}:")
