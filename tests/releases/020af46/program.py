"""A program written against release 020af46, with every public function, argument and flag.

It must run unchanged on every later release. It works in the current folder, and leaves there
`used.json`: the flags that it gave, and the members of the reports that it got. It relies on no
wording and no token count, and not on which turns a handoff keeps.
"""

import io
import json
import re
import shlex
import sys
import threading
import warnings
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import entry_points
from pathlib import Path

import pytest
import tokenizers
from click.testing import CliRunner
from cryptography.hazmat.primitives import serialization as keys
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given, settings

import turnrec
from turnrec import strategies

APIS = ["anthropic", "openai-chat", "openai-responses", "gemini"]
AGENTS = ["claude-code", "codex", "pi"]
FORMATS = [*APIS, *AGENTS, "atif", "sharegpt", "markdown"]
SECRET = "sk-old123"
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
    name = " ".join(["turnrec", *re.match(r"(probe \w+|\w*)", line)[0].split()])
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
        " --output next.turnrec.jsonl --force --json"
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


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(completion(request["model"], {"content": "Yes."})).encode())

    def log_message(self, *args):
        pass


def main():
    form = (keys.Encoding.PEM, keys.PrivateFormat.OpenSSH, keys.NoEncryption())
    Path("key").write_bytes(KEY.private_bytes(*form))
    public = KEY.public_key().public_bytes(keys.Encoding.OpenSSH, keys.PublicFormat.OpenSSH)
    Path("key.pub").write_bytes(public)
    record = read_and_verify(write_live())
    convert(record)
    edit(record)
    generate()
    import_files()
    check_files()
    export_files()
    judge_an_adapter()
    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        hand_over(f"http://127.0.0.1:{server.server_port}/v1")
        talk_to_a_model(f"http://127.0.0.1:{server.server_port}/v1")
        server.shutdown()
    Path("used.json").write_text(json.dumps(USED))


if __name__ == "__main__":
    main()
