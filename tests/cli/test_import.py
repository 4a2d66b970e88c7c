import gzip
import hashlib
import json
import os

import pytest

import turnrec
from support import agent_samples as log
from support import records
from support.originals import VOICE, chatgpt, node, note, said, sharegpt, zipped


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "chat.txt").write_text(VOICE, encoding="utf-8")
    return tmp_path


def save(path, content):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    if not isinstance(content, bytes | str):
        content = json.dumps(content)
    with open(path, "wb") as file:
        file.write(content if isinstance(content, bytes) else content.encode())


def statuses(result):
    return [json.loads(line)["status"] for line in result.stdout.splitlines()]


@pytest.mark.parametrize("out", ["a.turnrec.jsonl", "a.turnrec.yaml", "a.turnrec.jsonl.gz"])
def test_one_file(run, out):
    result = run("import", "chat.txt", "-o", out)
    assert (result.exit_code, result.stdout) == (
        0,
        f"{out}: 2 turns from chat.txt (markdown), sealed\n",
    )
    assert turnrec.validate(out, sealed=True) == []
    assert run("import", "chat.txt", "-o", out).exit_code == 2
    assert run("import", "chat.txt", "-o", out, "--force").exit_code == 0
    assert sorted(os.listdir()) == [out, "chat.txt"]


@pytest.mark.skipif(os.name != "posix", reason="a link needs a privilege on Windows")
def test_a_record_is_written_through_a_link(run):
    os.mkdir("kept")
    os.symlink("kept/b.jsonl", "a.jsonl")
    assert run("import", "chat.txt", "-o", "a.jsonl").exit_code == 0
    assert (os.path.islink("a.jsonl"), os.listdir("kept")) == (True, ["b.jsonl"])
    assert turnrec.validate("a.jsonl", sealed=True) == []


def test_a_missing_folder_is_reported_under_the_name_of_the_record(run):
    result = run("import", "chat.txt", "-o", "missing/a.jsonl")
    assert (result.exit_code, "missing/a.jsonl" in result.stderr) == (2, True)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped({"a.md": data})])
def test_a_pipe(run, pack):
    result = run("import", "-", "-o", "-", "--json", input=pack(VOICE.encode()))
    record = turnrec.Record(map(json.loads, result.stdout.splitlines()))
    assert json.loads(result.stderr.splitlines()[0])["digest"] == record.digest


def test_several_conversations_need_a_folder(run):
    save("many.json", [sharegpt()] * 3)
    for out in "a.jsonl", "-", "a.json":
        result = run("import", "many.json", "-o", out)
        assert (result.exit_code, result.stdout) == (2, "")
        assert "folder" in result.stderr
    assert sorted(os.listdir()) == ["chat.txt", "many.json"]


def test_names_are_safe_and_distinct(run):
    titles = ["../../Up\x1b[2J", "Same", "same", "same-2", "CON", "日本語" * 99, "...", "-rf"]
    save("a.json", [chatgpt(title=title) for title in titles] + [chatgpt(id="x" * 30)])
    result = run("import", "a.json", "-o", "out")
    stems = ["up-2j", "same", "same-2", "same-2-2", "con-chat", ("日本語" * 9)[:26], "a", "rf"]
    names = [os.path.basename(line.partition(":")[0]) for line in result.stdout.splitlines()]
    assert names[:-1] == [f"{stem}.turnrec.jsonl" for stem in stems]
    assert names[-1].startswith("hours-")
    assert sorted(os.listdir("out")) == sorted(names)


def test_a_folder_is_not_overwritten_without_force(run, here):
    run("import", "chat.txt", "-o", "out")
    (path,) = (here / "out").iterdir()
    before = path.read_bytes()
    result = run("import", "chat.txt", "-o", "out")
    assert (result.exit_code, path.read_bytes()) == (2, before)
    assert "--force" in result.stderr
    assert run("import", ".", "-o", "out", "--force").exit_code == 0
    assert [each.read_bytes() != before for each in (here / "out").iterdir()] == [True]


def test_an_input_is_never_overwritten(run, here):
    save("a.turnrec.jsonl", sharegpt(title="A"))
    for out in "a.turnrec.jsonl", ".":
        assert run("import", "a.turnrec.jsonl", "-o", out, "--force").exit_code == 2
    assert json.loads((here / "a.turnrec.jsonl").read_bytes()) == sharegpt(title="A")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_where_not_all_is_well(run, jobs):
    save("in/a.json", [chatgpt(), {"title": "Bad"}, chatgpt(node("a", "root", "user", ""))])
    save("in/b/c.gz", gzip.compress(VOICE.encode()))
    save("in/d.json", {"chunkedPrompt": {}})
    save("in/e.png", bytes(range(256)) * 9)
    save("in/._a.json", "?")
    result = run("import", "in", "in/a.json", "gone", "-o", "out", "--jobs", jobs, "--json")
    expected = ["imported", "failed", "empty", "imported", "failed", "skipped", "failed"]
    assert (result.exit_code, statuses(result)) == (2, expected)
    assert '("Bad"): it has no `mapping`' in result.stderr
    assert result.stderr.endswith("2 conversations imported, 1 empty, 3 failed\n")
    assert len(os.listdir("out")) == 2
    picked = run("import", "in", "-o", "picked", "--format", "markdown", "--json")
    assert (picked.exit_code, statuses(picked).count("imported")) == (0, 1)


def test_an_export_in_shards(run):
    shards = {f"x/conversations-00{n}.json": json.dumps([chatgpt(id=n)]) for n in (1, 2)}
    save("export.zip", zipped({**shards, "x/user.json": "{}", "x/file-1-chat.md": VOICE}))
    assert run("import", "export.zip", "-o", "out").exit_code == 0
    assert sorted(os.listdir("out")) == ["hours-1.turnrec.jsonl", "hours-2.turnrec.jsonl"]


def test_exit_0_never_hides_that_nothing_was_read(run):
    save("in/blank.json", sharegpt(("human", "")))
    os.mkdir("void")
    for path in "in/blank.json", "in", "void":
        result = run("import", path, "-o", "out")
        assert (result.exit_code, os.path.exists("out")) == (1, False)
        assert "nothing was imported" in result.stderr


def test_losses_go_to_stderr_and_strict_refuses_them(run):
    save("a.json", sharegpt(("human", "half \ud83d")))
    result = run("import", "a.json", "-o", "a.jsonl")
    assert result.exit_code == 0
    assert "warning: a.json: not carried: half of a surrogate pair" in result.stderr
    assert run("import", "a.json", "-o", "b.jsonl", "--strict").exit_code == 1
    assert not os.path.exists("b.jsonl")


def test_bookkeeping_is_counted_apart_and_is_no_warning(run):
    rows = [log.user(1, None, "Q"), {"type": "file-history-snapshot"}, {"type": "mode"}]
    save("a.jsonl", "\n".join(map(json.dumps, rows)))
    result = run("import", "a.jsonl", "-o", "b.jsonl", "--strict")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.endswith("sealed; 2 pieces of bookkeeping left out\n")
    aside = [{"kind": "row of bookkeeping that no model read", "count": 2, "lines": [2, 3]}]
    printed = json.loads(run("import", "a.jsonl", "-o", "c.jsonl", "--json").stdout)
    reports = []
    for about in (printed, note(turnrec.from_format("a.jsonl", report=reports.append))):
        assert (about["losses"], about["bookkeeping"]) == ([], aside)
    assert (reports[0].losses, [vars(each) for each in reports[0].bookkeeping]) == ((), aside)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_note_has_the_hash_of_the_stored_bytes(pack):
    # The first record is made before the file has been read to its end.
    data = pack(json.dumps([sharegpt(), sharegpt(("human", "long " * 700_000))]).encode())
    save("a", data)
    for original in ("a", data, zipped({"a": data})):
        hashes = [note(record)["sha256"] for record in turnrec.each_from_format(original)]
        assert hashes == [hashlib.sha256(data).hexdigest()] * 2
    assert "sha256" not in note(turnrec.from_format(sharegpt()))


def test_a_sub_agents_file_gets_no_record_of_its_own(run):
    def log(*rows, **common):
        return "\n".join(
            json.dumps(
                {"type": role, "uuid": f"{common.get('agentId')}{n}", "sessionId": "s"}
                | {"parentUuid": f"{common.get('agentId')}{n - 1}" if n else None}
                | {"message": {"role": role, "content": content}, **more, **common}
            )
            for n, (role, content, more) in enumerate(rows)
        )

    call = {"type": "tool_use", "id": "c", "name": "Task", "input": {"prompt": "Look."}}
    result = {"type": "tool_result", "tool_use_id": "c", "content": "Seen."}
    spawned = {"toolUseResult": {"agentId": "a1"}}
    save(
        "in/s.jsonl",
        log(("user", "Go.", {}), ("assistant", [call], {}), ("user", [result], spawned)),
    )
    save("in/agent-a1.jsonl", log(("user", "Look.", {}), agentId="a1", isSidechain=True))
    assert statuses(run("import", "in", "-o", "out", "--json", "-j", 2)) == ["included", "imported"]
    assert len(os.listdir("out")) == 1
    assert run("import", "in", "-o", "one.jsonl").exit_code == 0
    assert any("thread" in entry for entry in turnrec.read("one.jsonl"))


def test_other_commands_take_an_original(run):
    for result in run("context", "chat.txt"), run("context", "-", input=VOICE):
        assert result.exit_code == 0
        assert "acme/m-1" in result.stdout
    assert run("export", "chat.txt", "--format", "yaml", "-o", "a.yaml").exit_code == 0
    assert said(turnrec.read("a.yaml"))[0] == ("user", "Is the café open?")
    save("many.json", [sharegpt()] * 2)
    result = run("lineage", "many.json")
    assert result.exit_code == 1
    assert "many.json: it holds several conversations; make a record of each" in result.stderr


def test_a_damaged_conversation_is_named_by_its_line(run):
    data = json.dumps(sharegpt()).encode() + b'\n{"conversations": [oops\n'
    result = run("context", "-", input=data)
    assert result.exit_code == 1
    assert "<stdin>:2: a torn or damaged line; make a record of each" in result.stderr


WHOLE = records.jsonl(records.chat(2))
LABELS = b"User: A\nAssistant: B\n"


@pytest.mark.parametrize(
    "damaged",
    [
        WHOLE + LABELS,
        LABELS + WHOLE,
        WHOLE[20:] + LABELS,
        WHOLE.partition(b"\n")[2],
        WHOLE.decode().encode("utf-16"),
        b'type: header\nturnrec: "1.0"\nid: [\n' + LABELS,
        b"---\nid: t1\ntype: turn\nmeta:\n  user: A\n  assistant: B\n",
    ],
    ids=range(7),
)
def test_a_damaged_record_is_reported_as_one(run, damaged):
    save("damaged", damaged)
    result = run("context", "damaged")
    first = turnrec.validate("damaged")[0]
    assert result.exit_code == 1
    assert first.describe("damaged") in result.stderr
    assert run("import", "damaged", "-o", "out").exit_code == 1


def test_a_transcript_may_quote_a_record(run):
    save("quoting.md", LABELS + b"```\n" + WHOLE + b"```\n")
    assert run("context", "quoting.md").exit_code == 0


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (VOICE, "a Markdown transcript, not a record; convert it: turnrec import"),
        (chatgpt(), "a ChatGPT export, not a record; convert it: turnrec import"),
        ({"chunkedPrompt": {}}, "an AI Studio prompt"),
    ],
    ids=range(3),
)
def test_validate_names_the_format(run, content, says):
    save("original", content)
    (problem,) = json.loads(run("validate", "original", "--json").stdout)["problems"]
    (plain,) = turnrec.validate("original")
    assert says in problem["message"]
    assert (problem["code"], problem["line"]) == (plain.code, plain.line)
