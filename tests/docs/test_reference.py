"""The generated pages, and the examples in the commands' help."""

import json
import os
import shlex
import shutil
import zipfile
from pathlib import Path

import pytest

import turnrec
from spec.generate import reference as generate
from support.pages import ROOT, left_to
from turnrec._conformance.cases import load_cases

EXAMPLES = {
    context.command_path: "\n".join(
        filter(None, map(generate.example, generate.paragraphs(context.command)))
    )
    for context in generate.contexts()
}
# These need a model or the reader's own program or sessions, so their examples are only parsed.
NEED_MORE = ("conformance", "ask", "probe", "resume", "delete")


@pytest.mark.parametrize("name", generate.PAGES)
def test_the_page_is_up_to_date(name):
    if (generate.REFERENCE / name).read_text("utf-8") != generate.page(name):
        pytest.fail(f"spec/reference/{name} is out of date; run: {generate.COMMAND}")


def test_every_code_that_a_case_expects_is_listed():
    checks = (check for case in load_cases() for check in case.checks)
    expected = {problem["code"] for each in checks for problem in each.expect.get("problems", ())}
    page = generate.page("problems.md")
    assert len(expected) > 30
    assert {code for code in expected if f"| [`{code}`]" not in page} == set()


def test_every_member_of_the_schema_is_listed():
    schema = json.loads((ROOT / "schemas" / "1.0" / "entry.schema.json").read_bytes())
    members = {name for each in schema["$defs"].values() for name in each.get("properties", ())}
    page = generate.page("fields.md")
    assert {name for name in members if f"| `{name}` |" not in page} == set()


def test_the_page_shows_the_examples_that_are_run_below():
    shown = "".join(block.text for block in left_to(__file__, "spec/reference/commands.md"))
    assert shown.split() == "\n".join(EXAMPLES.values()).split()


def lay_out_inputs(example, key):
    """Makes the files that the examples read, in the folder that holds `key`."""
    trip = shutil.copy(ROOT / "spec" / "examples" / "trip.md", "chat.md")
    shutil.copy("key.pub", "sender.pub")
    with zipfile.ZipFile("chatgpt-export.zip", "w") as archive:
        message = {"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hi"]}}
        chat = {"current_node": "a", "mapping": {"a": {"id": "a", "message": message}}}
        archive.writestr("conversations.json", json.dumps([chat]))
    for folder in ("logs", "exports", "records", "received"):
        os.mkdir(folder)
    shutil.copy(trip, "logs")
    record = turnrec.from_format(trip)
    words = "Use sk-live-abc123, or ghp_" + "Qm7xT2vLp9Zr4KcW8nYb3HsJ6dFg1AeU5oXi."  # Made up.
    secret = turnrec.from_format([{"role": "user", "content": words}])
    for name, each in {
        "trip": record,
        "exports/trip": record,
        "records/trip": record,
        "received/trip": turnrec.seal(record, sign_with=key),
        "log": secret,
        "next": turnrec.seal(record, sign_with=key),
    }.items():
        if f"-o {name}.turnrec.jsonl" not in example:
            turnrec.write(each, f"{name}.turnrec.jsonl")
    Path("torn.turnrec.jsonl").write_bytes(Path("trip.turnrec.jsonl").read_bytes()[:-20])


@pytest.mark.slow
@pytest.mark.parametrize("command", EXAMPLES)
def test_the_example_in_the_help_works(command, run, key, home, monkeypatch):
    monkeypatch.chdir(key.parent)
    lay_out_inputs(EXAMPLES[command], key)
    lines = [shlex.split(line) for line in EXAMPLES[command].replace("\\\n", "").splitlines()]
    lines = [words for words in lines if words[0] != "ssh-keygen"]  # `key` stands in for it.
    assert lines
    for program, *arguments in lines:
        assert program == "turnrec"
        if set(arguments[:2]) & set(NEED_MORE):
            parse(generate.main, arguments)
        else:
            done = run(*arguments)
            assert done.exit_code == 0, done.output


def parse(command, arguments):
    while hasattr(command, "get_command"):
        command, arguments = command.get_command(None, arguments[0]), arguments[1:]
    command.make_context(command.name, arguments)
