"""A program written against release 60f78a4, with every public function, argument and flag.

It must run unchanged on every later release. It works in the current folder, and leaves there
`used.json`: the flags that it gave, and the members of the reports that it got. It relies on no
wording and no token count, and not on which turns a handoff keeps.
"""

import asyncio
import io
import json
import os
import random
import re
import shlex
import string
import subprocess
import sys
import threading
import warnings
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import entry_points
from pathlib import Path
from unittest import mock

import anthropic
import openai
import pytest
import tokenizers
from click.testing import CliRunner
from cryptography.hazmat.primitives import serialization as keys
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given, settings

import turnrec
from turnrec import strategies, types

APIS = ["anthropic", "openai-chat", "openai-responses", "gemini"]
AGENTS = ["claude-code", "codex", "pi", "gemini-cli"]
FORMATS = [*APIS, *AGENTS, "opencode", "atif", "sharegpt", "markdown"]
SECRET = "sk-old123"
# It has the form that a scanner looks for, and was never issued.
TOKEN = "ghp_" + "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=36))
RULE = "Never touch the vendor folder."
LATIN = "User: Où est le bac?\n\nAssistant: À Den Helder.\n".encode("latin-1")
CHAT = [
    {"role": "user", "content": f"Which ferry goes to Texel? My key is {SECRET} today."},
    {"role": "assistant", "content": "The one from Den Helder."},
    {"role": "user", "content": "How long does it take?"},
]
LONG = [
    {"role": role, "content": f"Stop {number}. " + "The ferry waits for the tide. " * 40}
    for number, role in enumerate(["user", "assistant"] * 12 + ["user"])
]
# No release can carry a bare number as a message.
LOSSY = [{"role": "user", "content": "Hello"}, 7]
# A reader that answers each question with nothing, and so fails each case.
WRONG_ADAPTER = """import sys
print('{"level": "reader", "features": []}' if sys.argv[1] == "describe" else "{}")
"""
KEY = Ed25519PrivateKey.generate()
COMMAND = entry_points(group="console_scripts")["turnrec"].load()
USED = {"flags": [], "reports": []}


def completion(model, message, stop="stop"):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": stop}
    usage = {"prompt_tokens": 100, "completion_tokens": 3}
    return {"object": "chat.completion", "model": model, "choices": [choice], "usage": usage}


def anthropic_reply(model):
    reply = {"id": "msg_1", "type": "message", "role": "assistant", "model": model}
    content = [{"type": "text", "text": "Yes."}]
    usage = {"input_tokens": 100, "output_tokens": 3}
    return {**reply, "content": content, "stop_reason": "end_turn", "usage": usage}


def openai_response(model):
    content = [{"type": "output_text", "text": "Yes.", "annotations": []}]
    item = {"id": "msg_1", "type": "message", "role": "assistant", "content": content}
    reply = {"id": "resp_1", "object": "response", "model": model, "status": "completed"}
    return {**reply, "output": [item], "usage": {"input_tokens": 100, "output_tokens": 3}}


def texts(record):
    """The text of each turn in the context."""
    return [record[item.id]["parts"][0]["text"] for item in record.context().items]


def words(value):
    return json.dumps(value, default=list)


def write_live():
    with turnrec.Writer("live.turnrec.jsonl", meta={"title": "Ferries"}, fsync=False) as log:
        log.system(content="Be brief.")
        log.user(content=f"When does it sail? {SECRET}", author={"kind": "human"})
        call = {"id": "k", "type": "function", "function": {"name": "times", "arguments": "{}"}}
        answer = completion("m1", {"content": None, "tool_calls": [call]}, "tool_calls")
        reply = log.response(reply=answer, format="openai-chat")
        assert (reply["author"]["model"], reply["usage"]["input"]) == ("m1", 100)
        assert log.result(call="k", content="No times.", error=True)["parts"][0]["error"]
        part = turnrec.Part(type="text", text="Try again.")
        turn = turnrec.Entry(type="turn", role="user", origin="supplied", parts=[part])
        turn["author"] = {"kind": "human"}
        assert log.append(entry=turn)["id"] == log.record.tip
        assert "signature" in log.seal(sign_with="key")
    log = turnrec.Writer(path=Path("live.turnrec.jsonl"))
    last = log.seal()
    log.close()
    return last


def write_and_fit():
    tool = types.Tool(name="times", schema=json.dumps({"type": "object", "properties": {}}))
    meta = {"run": 7}
    with turnrec.Writer("agent.turnrec.jsonl", fsync=False) as log:
        call = {"id": "k", "type": "function", "function": {"name": "times", "arguments": "{}"}}
        answer = completion("m1", {"content": None, "tool_calls": [call]}, "tool_calls")
        turns = [
            log.system("Be brief.", tools=[tool], meta=meta),
            log.assistant(content="Welcome aboard.", author={"kind": "human"}, meta=meta),
            log.user([{"type": "text", "text": "When does it sail?"}], meta=meta),
            log.response(answer, "openai-chat", meta=meta),
            log.result("k", {"sails": "hourly"}, meta=meta),
        ]
        assert [turn["meta"]["run"] for turn in turns] == [7] * 5
        assert (turns[1]["origin"], turns[1]["author"]) == ("supplied", {"kind": "human"})
        request = turnrec.to_format(log.record, "openai-chat")
        assert request["tools"][0]["function"]["name"] == "times"
        assert log.fit(window="32k", model="openai/gpt-5.2") is None
        for each in LONG:
            (log.user if each["role"] == "user" else log.assistant)(each["content"])
        compaction = log.fit(
            window=3000,
            model="acme/small",
            reserve=500,
            format="openai-chat",
            summarize=lambda _: types.Summary(text="The ferry waited."),
            summarized_by="acme/mini",
            summary_window="4k",
            count_with=lambda text: len(text) // 4,
        )
        assert (compaction["type"], compaction["id"]) == ("compaction", log.record.tip)
        assert "The ferry waited." in words(turnrec.to_format(log.record, "openai-chat"))


def read_and_verify(last):
    record = turnrec.read(source="live.turnrec.jsonl")
    assert isinstance(record, turnrec.Record)
    assert (record.id, record.digest, record.unknown) == (record[0]["id"], last["digest"], ())
    assert record[0]["meta"]["title"] == "Ferries"
    assert list(turnrec.stream(source=Path("live.turnrec.jsonl"))) == list(record)
    assert list(turnrec.Record(entries=list(record))) == list(record)
    assert turnrec.validate(source=record, sealed=True) == []

    ids = [turn["id"] for turn in record.path()]
    assert [record[id] for id in ids[:2]] == record.path(at=ids[1])
    context = record.context(at=ids[2], recipient="acme/other")
    item = context.items[-1]
    assert (context.tip, item.id, item.fidelity, item.depth) == (ids[2], ids[2], "verbatim", 0)
    assert item.standing == "inherited"
    (fate,) = record.lineage(at=ids[0]).turns
    assert (fate.id, fate.fate, fate.summaries, fate.read_by) == (ids[0], "verbatim", None, None)

    signed = record[-2]
    found = turnrec.verify(source=record, trust="key.pub", at=signed["id"], allow_redacted=False)
    assert (found.seal, found.line, found.key) == (signed["id"], len(record) - 1, signed["key"])
    assert (found.digest, found.redacted, found.unsealed) == (signed["digest"], (), 1)
    assert turnrec.verify(record, digest=[record.digest]).key is None
    with pytest.raises(turnrec.InvalidRecord):
        turnrec.verify(record, trust=[KEY.public_key()])

    for name in ("copy.turnrec.yaml", "copy.turnrec.jsonl.gz"):
        turnrec.write(entries=record, target=name)
        with pytest.raises(FileExistsError):
            turnrec.write(record, name)
        turnrec.write(record, name, force=True)
        assert list(turnrec.read(name)) == list(record)
    stored = io.BytesIO()
    turnrec.write(record, stored)
    (problem, *_) = turnrec.validate(io.BytesIO(stored.getvalue().replace(b"brief", b"wordy")))
    assert (problem.code, problem.line, problem.pointer) == ("entry-digest", 2, "/digest")
    same = turnrec.Problem(code=problem.code, line=2, pointer="/digest", message=problem.message)
    assert problem == same
    assert "a.jsonl" in problem.describe(path="a.jsonl")
    error = turnrec.InvalidRecord(problems=[problem], path="a.jsonl")
    assert list(error.problems) == [problem]
    assert isinstance(error, turnrec.Error)
    assert isinstance(error, ValueError)
    return record


def convert(record):
    for format in FORMATS:
        written = turnrec.to_format(record=record, format=format, history=format == "markdown")
        kind = str if format == "markdown" else list if format in AGENTS else (dict, list)
        assert isinstance(written, kind), format
        assert isinstance(written.changes, tuple)
        data = written.encode() if kind is str else written
        assert "Try again." in words(turnrec.from_format(data, format)), format
    request = turnrec.to_format(record, "openai-chat", next="And back?", recipient="openai/m1")
    assert "And back?" in words(request["messages"][-1])
    change = turnrec.to_format(record, "sharegpt").changes[0]
    assert {type(change.kind), type(change.message), type(change.entry or "")} == {str}

    chat = turnrec.from_format(original=CHAT, format="openai-chat", strict=True)
    assert [turn["role"] for turn in chat.path()] == [message["role"] for message in CHAT]
    with pytest.raises(turnrec.Error):
        turnrec.from_format(LOSSY, "openai-chat", strict=True)
    two = [{"conversations": [{"from": "human", "value": word}]} for word in ("One", "Two")]
    assert len(list(turnrec.each_from_format(original=two, format="sharegpt", strict=True))) == 2


def convert_and_continue():
    reports = []
    latin = turnrec.from_format(LATIN, encoding="latin-1", report=reports.append)
    (same,) = turnrec.each_from_format(LATIN, encoding="latin-1", report=reports.append)
    assert texts(latin) == texts(same) == ["Où est le bac?", "À Den Helder."]
    assert [(each.status, each.format) for each in reports] == [("imported", "markdown")] * 2
    turnrec.from_format(LOSSY, "openai-chat", report=reports.append)
    assert isinstance(reports[-1], types.ImportReport)
    assert reports[-1].losses[0].count == 1

    start = turnrec.from_format(CHAT[:2])
    assert (start[-2]["meta"]["format"], start[-2]["meta"]["losses"]) == ("openai-chat", [])
    grown = turnrec.from_format(CHAT, onto=start)
    assert grown[: len(start)] == start[:]
    assert texts(grown) == [each["content"] for each in CHAT]
    assert turnrec.from_format(CHAT, onto=grown) is grown
    rows = turnrec.to_format(grown, "codex")
    assert rows.session in " ".join(rows.commands)


def edit(record):
    clean = turnrec.redact(record=record, match=[re.compile(r"sk-\w+")], keep_rest=True)
    assert SECRET not in words(clean)
    assert "When does it sail?" in words(turnrec.to_format(clean, "anthropic"))
    bare = turnrec.redact(record, entries=record[1]["id"])
    assert turnrec.verify(bare, digest=record.digest, allow_redacted=True).redacted
    turnrec.write(turnrec.seal(record=clean, sign_with=KEY), "clean.turnrec.jsonl")
    assert turnrec.verify("clean.turnrec.jsonl", trust="key.pub").unsealed == 0

    long = turnrec.from_format(LONG)
    pin = long.path()[3]["id"]
    handed = turnrec.hand_off(
        record=long,
        to="acme/small",
        window=3000,
        reserve=500,
        format="anthropic",
        pins=[pin],
        quote=True,
        summarize=lambda prompt: "The ferry waited at each stop.",
        summarized_by="acme/mini",
        count_with=lambda text: len(text) // 4,
        redact_history=True,
        sign_with="key",
    )
    handoff = handed[handed.tip]
    assert (handoff["to"], handoff["pins"]) == ({"provider": "acme", "model": "small"}, [pin])
    assert (handoff["budget"]["window"], handoff["budget"]["reserve"]) == (3000, 500)
    assert "The ferry waited at each stop." in words(turnrec.to_format(handed, "anthropic"))
    turnrec.write(handed, "handed.turnrec.jsonl")
    with pytest.raises(turnrec.Error):
        turnrec.hand_off(long, to="acme/small", window=100, pins=pin)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        summarised = turnrec.hand_off(long, to="a/b", window=3000, summarize=lambda _: "Tides.")
        warned.clear()
        turnrec.redact(summarised, match=r"Stop \d+\.")
    assert issubclass(warned[0].category, UserWarning)


def redact_and_recover():
    reports = []
    leaky = turnrec.from_format([{"role": "user", "content": f"Push with {TOKEN} today."}])
    turnrec.write(leaky, "leaky.turnrec.jsonl")
    with pytest.warns(turnrec.RecordWarning):
        turnrec.seal(leaky, sign_with=KEY)
    clean = turnrec.redact(leaky, secrets=True, keep_rest=True, report=reports.append)
    assert TOKEN not in words(clean)
    assert reports[0].redacted[leaky.tip] == ["/parts/0"]
    assert "Push with" in words(clean[reports[0].replacements[leaky.tip]])
    with pytest.raises(turnrec.UsageError):
        turnrec.redact(leaky, entries="nowhere")

    with turnrec.Writer("crashed.jsonl") as log:
        log.user("No flights.")
    with open("crashed.jsonl", "a") as file:
        file.write('{"type": "tu')
    turnrec.recover(source="crashed.jsonl", target="saved.turnrec.jsonl")
    with pytest.raises(FileExistsError):
        turnrec.recover("crashed.jsonl", "saved.turnrec.jsonl")
    turnrec.recover("crashed.jsonl", "saved.turnrec.jsonl", force=True, report=reports.append)
    assert (reports[1].kept, reports[1].unreadable, reports[1].damage.line) == (2, 1, 3)
    assert texts(turnrec.read("saved.turnrec.jsonl")) == ["No flights."]


def look_up_and_audit():
    long, reports = turnrec.from_format(LONG), []
    turnrec.write(long, "earlier.turnrec.jsonl")
    handed = turnrec.hand_off(
        long,
        to="acme/small",
        window="3k",
        restore=False,
        recall_from="recall.turnrec.jsonl",
        summarize=lambda _: 'The user said: "Book the midnight helicopter for everyone".',
        summarized_by="acme/mini",
        summary_window=4000,
        sign_with=KEY,
        report=reports.append,
    )
    turnrec.write(handed, "recall.turnrec.jsonl")
    assert (reports[0].messages, handed[reports[0].summary]["method"]) == (13, "summary")
    assert "recall.turnrec.jsonl" in words(handed[reports[0].briefing])
    assert turnrec.count(handed) == handed[-2]["budget"]["used"]
    assert turnrec.count(long, to="acme/small", format="anthropic") > turnrec.count(handed)
    assert turnrec.count("Two words", to="acme/small", count_with=lambda t: len(t.split())) == 2

    (hit,) = turnrec.search(record=handed, text="stop 3.", limit=1, everything=False)
    assert (hit.role, hit.failed, "Stop 3." in hit.snippet) == ("assistant", False, True)
    assert "Stop 3." in turnrec.show(record=handed, ids=[hit.id], page=1, everything=True)

    found = turnrec.audit(source="recall.turnrec.jsonl", trust="key.pub", continues=long)
    assert [seal.trusted for seal in found.seals] == [False, True]
    assert {finding.code for finding in found.findings} == {"quotation"}
    assert (found.entries, found.earlier.continues) == (len(handed), True)
    assert (found.summaries[0].quotations, found.summaries[0].quotations_found) == (1, 0)
    assert (found.handoffs[0].to["model"], found.handoffs[0].kept.messages) == ("small", 13)


@settings(max_examples=3, derandomize=True, deadline=None, database=None)
@given(strategies.records(chained=True, max_entries=3), strategies.faults())
def generate(entries, fault):
    assert turnrec.Record(entries).digest
    assert fault == strategies.Fault(data=fault.data, code=fault.code, line=fault.line)
    problem = turnrec.validate(io.BytesIO(fault.data))[0]
    assert (problem.code, problem.line) == (fault.code, fault.line)


def run(line, status=0, input=None):
    """Runs a command, and gives its reports if it has --json, and otherwise its output."""
    arguments = shlex.split(line)
    done = CliRunner().invoke(COMMAND, arguments, input, catch_exceptions=False)
    assert done.exit_code == status, (line, done.output)
    name = " ".join(["turnrec", *re.match(r"((probe|hook) \w+|\w*)", line)[0].split()])
    USED["flags"] += [f"{name} {word}" for word in arguments if word.startswith("-")]
    if "--json" not in arguments:
        return done.stdout
    reports = [json.loads(each) for each in done.stdout.splitlines()]
    USED["reports"] += [[name, report] for report in reports]
    return reports


def import_files():
    assert run("--version").startswith("turnrec ")
    assert run("-h") == run("--help")
    for name, messages in {"chat": CHAT, "long": LONG, "lossy": LOSSY}.items():
        Path(f"{name}.json").write_text(json.dumps(messages))
    Path("talk.md").write_text("---\ntitle: Talk\n---\n\nUser: Hello\n\nAssistant: Hi\n")
    Path("broken.json").write_text("{")
    message = {"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hi"]}}
    chatgpt = {"id": "c1", "current_node": "a", "mapping": {"a": {"id": "a", "message": message}}}
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps([chatgpt]))
    claude = {"uuid": "c2", "name": "Hi", "chat_messages": [{"sender": "human", "text": "Hi"}]}
    Path("claude.json").write_text(json.dumps([claude]))

    (report,) = run("import chat.json --format openai-chat --strict -o chat.turnrec.jsonl --json")
    assert (report["status"], report["turns"]) == ("imported", 3)
    run("import chat.json --output chat.turnrec.jsonl", status=2)
    run("import chat.json --output chat.turnrec.jsonl --force")
    run("import long.json -j 1 -o long.turnrec.jsonl")
    reports = run("import talk.md export.zip claude.json -o records/ --jobs 1 --json")
    assert {report["format"] for report in reports} == {"markdown", "chatgpt", "claude-ai"}
    assert run("import lossy.json --format openai-chat -o lossy.turnrec.yaml --json")[0]["losses"]
    run("import broken.json --format sharegpt -o never.turnrec.jsonl --json", status=1)
    assert json.loads(run("import - -o -", input=json.dumps(CHAT)).splitlines()[0])["turnrec"]


def check_files():
    assert [each["valid"] for each in run("validate records --sealed -j 1 --json")] == [True] * 3
    Path("torn.jsonl").write_bytes(Path("chat.turnrec.jsonl").read_bytes().replace(b"Den", b'"'))
    Path("later.jsonl").write_text('{"type":"header","turnrec":"1.9","id":"a","new":1}\n')
    run("validate torn.jsonl later.jsonl --jobs 1 --json", status=1)
    run("validate missing.jsonl --json", status=2)
    (report,) = run("recover torn.jsonl -o mended.turnrec.jsonl --json")
    assert (report["kept"], turnrec.validate(report["rest"])) == (2, [])
    run("recover torn.jsonl --output mended.turnrec.jsonl --force")

    (seal,) = run("seal chat.turnrec.jsonl --sign-with key --json")
    run("seal chat.turnrec.jsonl -o sealed.turnrec.yaml")
    run("seal chat.turnrec.jsonl --output sealed.turnrec.yaml --force")
    anchors = f"--trust {seal['key']} --digest {seal['digest']} --at {seal['seal']}"
    assert run(f"verify sealed.turnrec.yaml {anchors} --json")[0]["verified"]
    run("verify sealed.turnrec.yaml --trust key.pub --json", status=1)
    Path("cut.jsonl.gz").write_bytes(Path("copy.turnrec.jsonl.gz").read_bytes()[:-20])
    run("verify cut.jsonl.gz --trust key.pub --json", status=1)

    first = turnrec.read("chat.turnrec.jsonl").path()[0]["id"]
    run(f"redact chat.turnrec.jsonl --entry {first} -o bare.turnrec.jsonl")
    assert run("verify bare.turnrec.jsonl --trust key.pub --allow-redacted --json")[0]["redacted"]
    redact = "redact chat.turnrec.jsonl --keep-rest --output bare.turnrec.jsonl --force --match"
    assert run(f"{redact} {SECRET} --json")[0]["redacted"]
    assert SECRET not in Path("bare.turnrec.jsonl").read_text()
    run(f"{redact} nowhere", status=1)

    (context,) = run(f"context chat.turnrec.jsonl --at {first} --recipient a/b --json")
    assert [item["id"] for item in context["items"]] == [first]
    assert run(f"lineage chat.turnrec.jsonl --at {first} --json")[0]["turns"][0]["id"] == first
    run("lineage handed.turnrec.jsonl --json")
    assert "Den Helder" in run("show chat.json")
    run("show chat.turnrec.jsonl --html chat.html --force")
    assert "Den Helder" in Path("chat.html").read_text("utf-8")


def continue_files():
    Path("start.json").write_text(json.dumps(CHAT[:2]))
    run("import start.json -o grown.turnrec.jsonl")
    run("import chat.json --onto grown.turnrec.jsonl -o apart.turnrec.jsonl")
    run("import chat.json --onto grown.turnrec.jsonl --json")
    for name in ("grown.turnrec.jsonl", "apart.turnrec.jsonl"):
        assert texts(turnrec.read(name)) == [each["content"] for each in CHAT]

    Path("latin.md").write_bytes(LATIN)
    latin = "latin.md --encoding latin-1"
    for command in ("import -o -", "export --format anthropic", "show"):
        assert "Où est le bac?" in run(f"{command} {latin}")
    assert "Où est le bac?" in run(f"search {latin} bac")
    assert len(run(f"context {latin} --json")[0]["items"]) == 2
    assert len(run(f"lineage {latin} --json")[0]["turns"]) == 2
    run(f"handoff {latin} --to openai/gpt-5.2 -o latin.turnrec.jsonl")
    assert "Où est le bac?" in texts(turnrec.read("latin.turnrec.jsonl"))


def inspect_files():
    audit = "audit recall.turnrec.jsonl --trust key.pub --continues earlier.turnrec.jsonl"
    (report,) = run(f"{audit} --json", status=1)
    assert {finding["code"] for finding in report["findings"]} == {"quotation"}
    assert run("audit clean.turnrec.jsonl --json")[0]["seals"][0]["signer"]
    assert run("audit long.turnrec.jsonl --json")[0]["findings"] == []
    assert run("audit torn.jsonl --json", status=1)[0]["seals"] == []

    (report,) = run("search recall.turnrec.jsonl 'stop 3.' --limit 1 --everything --json")
    (hit,) = report["hits"]
    assert "Stop 3." in run(f"show recall.turnrec.jsonl {hit['id']} --page 1 --everything")
    run("show recall.turnrec.jsonl --trust key.pub --html recall.html")

    before = Path("leaky.turnrec.jsonl").read_bytes()
    assert run("redact leaky.turnrec.jsonl --secrets --dry-run --json")[0]["redacted"]
    run("redact leaky.turnrec.jsonl --secrets -o tight.turnrec.jsonl")
    assert Path("leaky.turnrec.jsonl").read_bytes() == before
    assert TOKEN not in Path("tight.turnrec.jsonl").read_text()


def export_files():
    for format in [*FORMATS, "jsonl", "yaml", "parquet"]:
        (report,) = run(f"export live.turnrec.jsonl --format {format} -o out.{format} --json")
        assert Path(report["path"]).stat().st_size
    options = "--next Back? --recipient openai/m1 --output out.json --force"
    run(f"export chat.json --format openai-chat {options}")
    assert "Back?" in Path("out.json").read_text()
    assert "Stop 1." in run("export long.turnrec.jsonl --format markdown --history")
    run("export chat.turnrec.jsonl torn.jsonl --format parquet -o some.parquet --json", status=1)


def hand_over(url):
    handoff = "handoff long.turnrec.jsonl --to acme/small --window 3000"
    pin = turnrec.read("long.turnrec.jsonl").path()[3]["id"]
    summariser = shlex.join([sys.executable, "-c", "import sys; sys.stdin.read(); print('Tides.')"])
    (report,) = run(
        f"{handoff} --reserve 500 --format codex --pin {pin} --quote --redact-history --json"
        f" --summarize-with {shlex.quote(summariser)} --summarized-by acme/mini"
        " --sign-with key -o next.turnrec.jsonl"
    )
    assert turnrec.verify("next.turnrec.jsonl", trust="key.pub").digest == report["digest"]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save("tokenizer.json")
    run(
        f"{handoff} --summarize-model m --base-url {url} --timeout 60 --count-with tokenizer.json"
        " --summary-window 4k --no-restore --recall --output next.turnrec.jsonl --force --json"
    )


def judge_an_adapter():
    Path("wrong.py").write_text(WRONG_ADAPTER)
    adapter = "-- " + shlex.join([sys.executable, "-S", "wrong.py"])
    one = "conformance --level reader --only tip/rewind --timeout 60"
    (report,) = run(f"{one} --junit junit.xml --force --json {adapter}", status=1)
    assert report["failures"][0]["name"] == "tip/rewind"
    Path("known.txt").write_text("tip/rewind\n")
    run(f"{one} --expect-failures known.txt {adapter}")
    run(f"conformance --fuzz 1 --seed 1 --save failures --json {adapter}", status=1)
    run(f"conformance --cases failures {adapter}", status=1)


def talk_to_a_model(url):
    server = f"--base-url {url} --timeout 60"
    (report,) = run(f"ask new.turnrec.jsonl Hi --model a --model b --max-tokens 9 {server} --json")
    assert [reply["text"] for reply in report["replies"]] == ["Yes.", "Yes."]
    run(f"ask handed.turnrec.jsonl - --model a {server} --json", input="Why?")
    for probe in ("fidelity", "provenance"):
        command = f"probe {probe} {server} --model a --items 1 --seed 1 --extra-tokens 1"
        run(f"{command} -o {probe} --json")
        run(f"{command} --output {probe} --model another", status=2)
    assert Path(run("probe report provenance --json")[0]["plot"]).exists()


def record_clients(url):
    client = turnrec.recording(
        client=openai.OpenAI(base_url=f"{url}/v1", api_key="none"), path="app.turnrec.jsonl"
    )
    messages = []
    for question in ("Is there a ferry?", "And back?"):
        messages.append({"role": "user", "content": question})
        reply = client.chat.completions.create(model="m1", messages=messages, temperature=0)
        messages.append({"role": "assistant", "content": reply.choices[0].message.content})
    record = turnrec.read("app.turnrec.jsonl")
    assert texts(record) == ["Is there a ferry?", "Yes.", "And back?", "Yes."]
    assert (record[-1]["author"]["model"], record[-1]["usage"]["input"]) == ("m1", 100)
    assert record[-1]["meta"]["request"]["temperature"] == 0

    client = turnrec.recording(anthropic.Anthropic(base_url=url, api_key="none"), "talks")
    for question in ("Is it late?", "Is it full?"):
        messages = [{"role": "user", "content": question}]
        reply = client.messages.create(model="m2", max_tokens=9, messages=messages)
        messages.append({"role": "assistant", "content": reply.content})
        messages.append({"role": "user", "content": "Sure?"})
        client.messages.create(model="m2", max_tokens=9, messages=messages)
    assert sorted(texts(turnrec.read(path)) for path in Path("talks").glob("*.jsonl")) == [
        ["Is it full?", "Yes.", "Sure?", "Yes."],
        ["Is it late?", "Yes.", "Sure?", "Yes."],
    ]

    async def ask():
        async with openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="none") as plain:
            client = turnrec.recording(plain, Path("async.turnrec.jsonl"))
            return await client.responses.create(model="m3", input="Is it dry?")

    assert asyncio.run(ask()).output_text == "Yes."
    assert texts(turnrec.read("async.turnrec.jsonl")) == ["Is it dry?", "Yes."]


def start_session(home):
    """Writes a session of the current folder where Claude Code keeps it, and gives its log."""
    id = "0199aaaa-0000-7000-8000-000000000001"
    reply = anthropic_reply("claude-sonnet-4-6")
    rows = [
        {"type": "user", "uuid": "u1", "parentUuid": None},
        {"type": "assistant", "uuid": "a1", "parentUuid": "u1"},
    ]
    for row, message in zip(rows, [{"role": "user", "content": RULE}, reply], strict=True):
        row |= {"sessionId": id, "cwd": os.getcwd(), "timestamp": "2026-03-01T10:00:00.000Z"}
        row["message"] = message
    log = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", os.getcwd()) / f"{id}.jsonl"
    log.parent.mkdir(parents=True)
    log.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return log


def use_the_hook(home, log):
    for agent, name in {
        "claude-code": ".claude/settings.json",
        "codex": ".codex/hooks.json",
    }.items():
        run(f"hook install {agent} --dry-run")
        assert not (home / name).exists()
        run(f"hook install {agent}")
        run(f"hook uninstall {agent} --dry-run")
        hooks = json.loads((home / name).read_bytes())["hooks"]
        assert {"Stop", "SessionStart", "SessionEnd"} <= set(hooks)
        run(f"hook uninstall {agent}")
        assert "turnrec" not in (home / name).read_text()

    event = {"hook_event_name": "Stop", "transcript_path": str(log)}
    run("hook", input=json.dumps(event))
    (session,) = run("sessions --json")[0]["sessions"]
    assert (session["agent"], session["id"]) == ("claude-code", log.stem)
    assert texts(turnrec.read(session["record"])) == [RULE, "Yes."]
    event |= {"hook_event_name": "SessionStart", "source": "compact"}
    answer = json.loads(run("hook", input=json.dumps(event)))
    assert RULE in answer["hookSpecificOutput"]["additionalContext"]


def resume(home, log):
    (planned,) = run("resume --in codex --dry-run --json")
    assert not Path(planned["log"]).exists()
    room = "--model gpt-5.2 --window 200k --reserve 50000"
    (report,) = run(
        f"resume --in codex {room} --pin 'vendor folder' --sign-with key --no-start --json"
    )
    assert report["session"] in report["commands"][-1]
    assert turnrec.verify(report["record"], trust="key.pub").digest == report["digest"]
    record = turnrec.read(report["record"])
    assert [record[id]["parts"][0]["text"] for id in record[record.tip]["pins"]] == [RULE]
    for agent in [*AGENTS, "opencode"]:
        (each,) = run(f"resume {log.stem} --in {agent} --model acme/m --no-start --json")
        assert (each["agent"], each["record"]) == (agent, report["record"])
        assert RULE in Path(each["log"]).read_text("utf-8")
    run("resume chat.turnrec.jsonl --in pi --no-start --json")
    assert log.stem in run("sessions")

    # A script stands in for the agent. It prints its arguments.
    (home / "bin").mkdir()
    (home / "bin/codex").write_text('#!/bin/sh\necho "$@"\nexit 7\n')
    (home / "bin/codex").chmod(0o755)
    command = [sys.executable, "-m", "turnrec", "resume", log, "--in", "codex", "--", "--search"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "--search" in done.stdout) == (7, True), done.stderr


def move_a_session():
    """Works in an empty home, with no variable that leads to a real agent or its files."""
    home = Path("home").resolve()
    variables = {"HOME": str(home), "PATH": str(home / "bin")}
    variables |= {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
    with mock.patch.dict(os.environ, variables, clear=True):
        log = start_session(home)
        use_the_hook(home, log)
        resume(home, log)


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        reply = {
            "/v1/chat/completions": completion(request["model"], {"content": "Yes."}),
            "/v1/responses": openai_response(request["model"]),
            "/v1/messages": anthropic_reply(request["model"]),
        }[self.path]
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *args):
        pass


def main():
    form = (keys.Encoding.PEM, keys.PrivateFormat.OpenSSH, keys.NoEncryption())
    Path("key").write_bytes(KEY.private_bytes(*form))
    public = KEY.public_key().public_bytes(keys.Encoding.OpenSSH, keys.PublicFormat.OpenSSH)
    Path("key.pub").write_bytes(public)
    record = read_and_verify(write_live())
    write_and_fit()
    convert(record)
    convert_and_continue()
    edit(record)
    redact_and_recover()
    look_up_and_audit()
    generate()
    import_files()
    check_files()
    continue_files()
    inspect_files()
    export_files()
    judge_an_adapter()
    move_a_session()
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        hand_over(f"http://127.0.0.1:{server.server_port}/v1")
        talk_to_a_model(f"http://127.0.0.1:{server.server_port}/v1")
        record_clients(f"http://127.0.0.1:{server.server_port}")
        server.shutdown()
    Path("used.json").write_text(json.dumps(USED))


if __name__ == "__main__":
    main()
