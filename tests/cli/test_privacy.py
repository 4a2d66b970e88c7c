"""What leaves a record by other ways than its content: modes, names, terminals and links."""

import json
import os
import pickle
import re
import subprocess
import sys
import zipfile

import pytest
from markdown_it import MarkdownIt

import turnrec
from support.records import HEADER, MODEL, chat, sealed, text, turn
from support.systems import needs_modes, needs_terminal
from support.terminals import shown_by
from turnrec._views.outline import outline

MESSAGES = json.dumps([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Ho"}])
HAND = "--to a/b --window 9000"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    usual = os.umask(0o022)
    turnrec.write(sealed(chat()), "r.jsonl")
    turnrec.write(chat(), "plain.jsonl")
    (tmp_path / "chat.json").write_text(MESSAGES)
    with zipfile.ZipFile("chat.zip", "w") as archive:
        archive.writestr("chat.json", MESSAGES)
    yield tmp_path
    os.umask(usual)


def mode(path):
    return os.stat(path).st_mode & 0o777


@needs_modes
@pytest.mark.parametrize(
    "command",
    [
        "import chat.json -o out.jsonl",
        "import chat.zip -o out.yaml.gz",
        "export r.jsonl --format yaml -o out.yaml",
        "export chat.json --format markdown -o out.md",
        pytest.param(
            "export r.jsonl plain.jsonl --format parquet -o out.parquet", marks=pytest.mark.slow
        ),
        "show r.jsonl --html out.html",
        "seal plain.jsonl -o out.jsonl",
        "redact r.jsonl --entry t1 -o out.jsonl",
        "redact plain.jsonl --match words --keep-rest -o out.jsonl",
        "recover r.jsonl -o out.jsonl",
        f"handoff chat.json {HAND} -o out.jsonl",
        f"handoff r.jsonl {HAND} --redact-history -o out.jsonl",
    ],
)
def test_an_output_is_no_more_widely_readable_than_its_input(run, command):
    words = command.split()
    # Each run overwrites a wider file, but for the last, which must not widen one.
    for given, made in ((0o444, 0o644), (0o640, 0o640), (0o600, 0o600), (0o644, 0o600)):
        os.chmod(words[1], given)
        assert run(*words, "--force").exit_code == 0
        assert mode(words[-1]) == made


@needs_modes
def test_each_imported_record_is_as_private_as_its_own_original(run, folder):
    os.chmod("chat.zip", 0o600)
    assert run("import", "chat.json", "chat.zip", "-o", "records", "-j", 2).exit_code == 0
    assert [mode(folder / "records" / f"{n}.turnrec.jsonl") for n in ("chat", "chat-2")] == [
        0o644,
        0o600,
    ]
    assert mode("records") == 0o700
    run("import", "chat.json", "-o", "open")
    assert mode("open") == 0o755


@needs_modes
def test_a_record_that_goes_on_from_a_private_original_becomes_private(run, folder):
    run("import", "chat.json", "-o", "first.jsonl")
    longer = [*json.loads(MESSAGES), {"role": "user", "content": "More"}]
    (folder / "chat.json").write_text(json.dumps(longer))
    os.chmod("chat.json", 0o600)
    run("import", "chat.json", "--onto", "first.jsonl", "-o", "copy.jsonl")
    assert (mode("first.jsonl"), mode("copy.jsonl")) == (0o644, 0o600)
    run("import", "chat.json", "--onto", "first.jsonl")
    assert mode("first.jsonl") == 0o600


@needs_modes
def test_a_private_folder_guards_what_is_made_from_its_files(run):
    os.makedirs("home/logs")
    os.chmod("home", 0o700)
    os.rename("chat.json", "home/logs/chat.json")
    run("import", "home/logs", "-o", "records")
    run("import", "home/logs/chat.json", "-o", "home/beside.jsonl")
    assert (mode("records"), mode("records/chat.turnrec.jsonl")) == (0o700, 0o600)
    assert mode("home/beside.jsonl") == 0o644


@needs_modes
def test_another_groups_right_is_not_passed_on(run):
    os.chmod("r.jsonl", 0o640)
    usual = os.stat("r.jsonl").st_gid  # On macOS it is the folder's, and not the user's.
    try:
        os.chown("r.jsonl", -1, next((g for g in os.getgroups() if g != usual), 12345))
    except OSError:
        pytest.skip("this user has no second group")
    run("seal", "r.jsonl", "-o", "out.jsonl")
    assert mode("out.jsonl") == 0o600


@needs_modes
def test_a_private_file_on_standard_input_counts():
    os.chmod("chat.json", 0o600)
    command = [sys.executable, "-m", "turnrec", "show", "-", "--html", "out.html"]
    with open("chat.json") as file:
        subprocess.run(command, stdin=file, check=True)
    assert mode("out.html") == 0o600


@needs_modes
def test_a_record_in_python_remembers_its_files():
    for name in ("r.jsonl", "chat.json"):
        os.chmod(name, 0o600)
    with turnrec.Writer("r.jsonl") as log:
        live = log.record
    made = [
        pickle.loads(pickle.dumps(turnrec.read("r.jsonl"))),
        turnrec.redact(turnrec.from_format("chat.json"), match="Hi"),
        turnrec.seal(live),
    ]
    for number, record in enumerate(made):
        turnrec.write(record, f"{number}.jsonl")
        assert mode(f"{number}.jsonl") == 0o600


@pytest.fixture
def continued(folder):
    def trajectory(words, **members):
        steps = [{"step_id": 1, "source": "user", "message": words}]
        about = {"schema_version": "ATIF-v1.6", "session_id": "s", "agent": {"name": "a"}}
        return json.dumps({**about, "steps": steps, **members})

    (folder / "first.json").write_text(trajectory("One", continued_trajectory_ref="next.jsonl"))
    (folder / "next.jsonl").write_text(trajectory("Two"))
    return folder / "next.jsonl"


@pytest.mark.parametrize(
    "command",
    [
        "export --format atif -o",
        pytest.param("export --format parquet -o", marks=pytest.mark.slow),
        "import -o",
        "show --html",
        f"handoff {HAND} -o",
    ],
)
def test_a_file_that_an_original_takes_in_is_never_overwritten(run, continued, command):
    before = continued.read_bytes()
    result = run(*command.split(), continued.name, "first.json", "--force")
    assert (result.exit_code, continued.read_bytes()) == (2, before)
    assert "is also an input" in result.stderr


@needs_modes
def test_a_file_that_an_original_takes_in_keeps_its_privacy(run, continued):
    continued.chmod(0o600)
    run("import", "first.json", "-o", "out.jsonl")
    assert mode("out.jsonl") == 0o600


@needs_terminal
@pytest.mark.parametrize(
    ("command", "form"),
    [
        ("export --format jsonl", "jsonl"),
        ("export --format yaml", "yaml"),
        ("seal -o -", "jsonl"),
        ("recover -o -", "jsonl"),
        ("export --format markdown", None),
        ("export --format anthropic", None),
    ],
)
def test_what_is_written_to_a_terminal_cannot_drive_it(folder, command, form):
    parts = [text("a\x9b31mb\u202ec\x1b\x7f"), text("two\n\u2066lines\u202e")]
    turnrec.write([HEADER, turn("t1", None, parts=parts)], "active.jsonl")
    line = [sys.executable, "-m", "turnrec", *command.split(), "active.jsonl"]
    shown = shown_by(line, "stdout")
    assert "31mb" in shown.decode()
    assert shown.decode().replace("\r\n", "").isprintable()
    if form:
        (folder / f"copied.{form}").write_bytes(shown)
        copied = turnrec.read(f"copied.{form}")["t1"]["parts"]
        assert [part["text"] for part in copied] == [part["text"] for part in parts]


def test_each_entry_after_the_signature_is_marked_wherever_it_is_shown(run, key):
    turnrec.write(sealed(chat(), key), "signed.jsonl")
    with turnrec.Writer("signed.jsonl") as log:
        log.append(turn("late", "t1"))
        log.append({"type": "rewind", "id": "back", "parent": "t4"})
        log.append({"type": "seal", "id": "anyones"})
    rows = outline(turnrec.read("signed.jsonl"), "")["rows"]
    marked = {row["id"]: row["changes"]["unsealed"] for row in rows if "changes" in row}
    assert marked == dict.fromkeys(["late", "back", "anyones"], "NOT SIGNED: added after seal s6")
    assert run("show", "signed.jsonl").stdout.count("(NOT SIGNED") == 3


def test_a_redaction_after_signing_is_told(run, key):
    record = turnrec.redact(sealed(chat(), key), entries="t1")
    turnrec.write(record, "altered.jsonl")
    turnrec.write(turnrec.seal(record, sign_with=key), "resigned.jsonl")
    shown = run("show", "altered.jsonl").stdout
    assert "with 1 item redacted since" in shown
    assert "(redacted after s6 was signed)" in shown
    assert "redacted after signing: t1" in run("validate", "--sealed", "altered.jsonl").stdout
    assert json.loads(run("validate", "altered.jsonl", "--json").stdout)["redacted_after_seal"]
    for command in ("show", "validate"):
        assert not re.search("redacted (after|since)", run(command, "resigned.jsonl").stdout)


@pytest.mark.parametrize("name", ["human", " Human", "tool", "hum\u0430n", "hu\u200bman"])
def test_a_model_cannot_pass_for_a_person_by_its_name(run, name):
    author = {"kind": "model", "model": name, "named_by": MODEL["named_by"]}
    turnrec.write([*chat(1), turn("t2", "t1", "assistant", author=author)], "named.jsonl")
    for command in ("show", "context", "export --format markdown"):
        assert f'model "{name}"' in run(*command.split(), "named.jsonl").stdout


def links_in(words):
    page = turnrec.to_format(
        turnrec.Record([HEADER, turn("t", None, parts=[text(words)])]), "markdown"
    )
    viewer = MarkdownIt()
    viewer.validateLink = lambda _: True
    tokens = (child for token in viewer.parse(page) for child in token.children or ())
    return [token.attrs["href"] for token in tokens if token.type == "link_open"]


@pytest.mark.parametrize(
    "words",
    [
        "[a](javascript:alert(1))",
        "[a]( JavaScript:alert(1) )",
        "[a](\njavascript:alert(1))",
        "[a](java&#115;cript:alert(1))",
        "[a](&#106;avascript:alert(1))",
        "[a](javascript\\:alert(1))",
        "[a](< javascript: alert(1)>)",
        "[a](javascript:)",
        "[a]\n\n[a]: javascript:alert(1)",
        "[a]\n\n> [a]:\n> data:text/html,x",
        "<vbscript:x>",
    ],
)
def test_markdown_has_no_link_that_runs(words):
    assert links_in(words) == []


def test_markdown_keeps_ordinary_links():
    targets = ["https://example.org/a?b&c", "src/a.py:12", "mailto:a@example.org", "#top"]
    assert links_in(" ".join(f"[a]({target})" for target in targets)) == targets


@pytest.mark.parametrize(
    ("title", "stem"),
    [
        ("Why is zz-" + "FAKE" * 10 + " refused", "why-is-refused"),
        ("Use zz-ant-api03-Fa4keFa4ke2...", "use"),
        ("密钥zz-Fa4keFa4keFa4ke无效", "密钥-无效"),
        ("Open postgres://ann:hunter@db/x", "open"),
        ("My password is hunter, now what", "my-password-now-what"),
        ("Set DB_PW=hunter first", "set-first"),
        ("00000000-aaaa-4bbb-8ccc-00000000000d", "titled"),
        (
            "Python 3.12 vs gpt-4o-mini: keyboard shortcuts",
            "python-3-12-vs-gpt-4o-mini-keyboard-shortcuts",
        ),
    ],
)
def test_a_secret_in_a_title_stays_out_of_the_files_name(run, folder, title, stem):
    record = turnrec.Record([{**HEADER, "meta": {"title": title}}, *chat()[1:]])
    (folder / "titled.md").write_text(turnrec.to_format(record, "markdown"), "utf-8")
    run("import", "titled.md", "-o", "records")
    assert os.listdir("records") == [f"{stem}.turnrec.jsonl"]
