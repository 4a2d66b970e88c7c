"""A TypeScript app with the packed library and the real AI SDK, and Python, on one record."""

import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

import turnrec
from support.pages import ROOT
from support.programs import need_node_packages

pytestmark = pytest.mark.slow
JAVASCRIPT = ROOT / "reference" / "javascript"


def call(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(app):
    """Unpacks the library's tarball in `app`, beside the packages of the lock file."""
    skipped = shutil.ignore_patterns("node_modules", "types")
    source = shutil.copytree(JAVASCRIPT, app / "source", ignore=skipped)
    (source / "node_modules").symlink_to(JAVASCRIPT / "node_modules")
    call(source, "npm", "pack")
    with tarfile.open(next(source.glob("*.tgz"))) as packed:
        packed.extractall(app / "node_modules", filter="data")
    (app / "node_modules" / "package").rename(app / "node_modules" / "turnrec")
    for name in ("ai", "koffi", "zod", "@types"):
        (app / "node_modules" / name).symlink_to(JAVASCRIPT / "node_modules" / name)


def test_a_chat_goes_from_typescript_to_python_and_back(tmp_path, key, run, monkeypatch):
    need_node_packages()
    monkeypatch.chdir(tmp_path)
    install(tmp_path)
    programs = [shutil.copy(each, tmp_path) for each in Path(__file__).parent.glob("*.mts")]
    flags = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"]
    call(tmp_path, JAVASCRIPT / "node_modules" / ".bin" / "tsc", *flags, *programs)

    call(tmp_path, "node", "chat.mjs", "start", "chat.turnrec.jsonl")
    assert turnrec.validate("chat.turnrec.jsonl") == []
    request = turnrec.to_format(turnrec.read("chat.turnrec.jsonl"), "openai-chat")
    assert request["tools"][0]["function"]["parameters"]["required"] == ["city"]
    assert request["messages"][3]["content"] == '{"city":"Graz","sky":"dry"}'

    options = ["--to", "openai/gpt-5.2", "--window", "32k", "--sign-with", key]
    handed = run("handoff", "chat.turnrec.jsonl", *options, "-o", "next.turnrec.jsonl")
    assert handed.exit_code == 0, handed.output

    sent = call(tmp_path, "node", "chat.mjs", "resume", "next.turnrec.jsonl")
    prompt = json.loads(sent)
    assert prompt[0] == {"role": "system", "content": "You plan trips."}
    assert prompt[-1]["content"] == [{"type": "text", "text": "And in Linz?"}]
    (result,) = (message["content"][0] for message in prompt if message["role"] == "tool")
    assert result["output"] == {"type": "json", "value": {"city": "Graz", "sky": "dry"}}
    assert "No flights, ever." in sent
    assert "signature" not in sent

    assert run("verify", "next.turnrec.jsonl", "--trust", "key.pub").exit_code == 0
    record = turnrec.read("next.turnrec.jsonl")
    replies = [entry for entry in record if entry.get("origin") == "generated"]
    assert [each["author"]["model"] for each in replies] == 2 * ["claude-sonnet-4-6"] + 2 * [
        "gpt-5.2"
    ]
    assert all(each["usage"] == {"input": 40, "output": 9, "cache_read": 10} for each in replies)
    fates = {turn.id: turn.fate for turn in record.lineage().turns}
    assert [fates[each["id"]] for each in replies] == 2 * ["summary"] + 2 * ["verbatim"]
    audited = turnrec.audit(record, trust=tmp_path / "key.pub")
    assert [each.verdict for each in audited.quotations] == ["found"]
    assert not audited.findings
