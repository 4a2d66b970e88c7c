"""A conversation is one row, can be searched, is named by any of its ids, and can be deleted."""

import json
import shlex
import time
from pathlib import Path

import pytest

import turnrec
from support.homes import OVERRIDES, files, had, own_folder, put, save
from support.pages import left_to
from support.sessions import ClaudeCode, Codex, GeminiCli, Pi, spoken
from turnrec._files.compose import now
from turnrec._sessions.folder import records, root

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.slow]
SECRET = "zq7xk29vbn41"


@pytest.fixture
def report(run):
    def report(*arguments):
        result = run(*arguments, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) | {"stderr": result.stderr}

    return report


@pytest.fixture
def resume(report):
    return lambda agent, *options: report("resume", "--in", agent, "--no-start", *options)


@pytest.fixture
def listed(report):
    return lambda *options: report("sessions", *options)["sessions"]


def rows_in(log):
    return list(map(json.loads, Path(log).read_text().splitlines()))


def go_on(agent, log, said):
    """The agent adds an exchange to a log, later than all else."""
    time.sleep(0.002)
    session = agent()
    session.rows = before = rows_in(log)
    count = len(before)
    for row in session.exchange(said, "Done.").rows[count:]:
        time.sleep(0.002)
        row["timestamp"] = now()
    return save(Path(log), session.rows)


def claude(id, *said):
    session = ClaudeCode()
    for each in said:
        session.exchange(each, "Done.")
    return put("claude-code", [row | {"sessionId": id} for row in session.rows], id)


def test_a_conversation_through_five_agents_is_one_row(run, resume, listed):
    claude("other", "Another matter.")
    claude("first", "Fix the dates.")
    go_on(Codex, resume("codex")["log"], "In Codex.")
    go_on(Pi, resume("pi")["log"], "In pi.")
    head, *rest = rows_in(resume("gemini")["log"])  # Gemini CLI gives a new id, and drops the mark.
    head = {"sessionId": "copied", "projectHash": head["projectHash"]}
    go_on(GeminiCli, put("gemini-cli", [head, *rest], "copied"), "In Gemini.")
    assert [(each["id"], each["first_words"]) for each in listed()] == [
        ("copied", "Fix the dates."),
        ("other", "Another matter."),
    ]
    done = resume("opencode")
    put("opencode", rows_in(done["log"])[0], done["session"])
    row, _ = listed()
    assert (row["id"], row["record"], done["stderr"]) == ("copied", done["record"], "")
    agents = [each["agent"] for each in row["sessions"]]
    assert agents == ["gemini-cli", "pi", "codex", "claude-code", "opencode"]
    assert "Fix the dates.  (also in claude-code, codex, pi)\n" in run("sessions").stdout


@pytest.mark.parametrize(
    "row",
    [
        {"type": "last-prompt", "lastPrompt": "Start."},
        {"type": "user", "message": {"content": "<command-name>/exit</command-name>"}},
        {"type": "user", "isMeta": True, "message": {"content": "A notice."}},
        {"type": "assistant", "message": {"model": "<synthetic>", "content": "No response."}},
    ],
)
def test_bookkeeping_does_not_make_a_session_the_newest(resume, row):
    log = claude("first", "Start.")
    go_on(Codex, resume("codex")["log"], "Later.")
    save(log, [*rows_in(log), row | {"timestamp": "2090-01-01T00:00:00Z"}])
    done = resume("pi")
    assert (done["source"]["agent"], done["stderr"]) == ("codex", "")


def test_work_that_is_left_out_is_named(resume):
    log = claude("first", "Start.")
    in_codex = resume("codex")
    go_on(Codex, in_codex["log"], "Later.")
    warning = f"also went on in {in_codex['session']} (codex"
    for named in ("first", log):
        assert warning in resume("pi", named, "--dry-run")["stderr"]
    go_on(ClaudeCode, log, "Back in the first.")
    done = resume("pi")
    assert (done["source"]["id"], warning in done["stderr"]) == ("first", True)


def test_a_conversation_outlives_its_agents_logs(resume, listed, project):
    id = had("claude-code", "Plan the night train.")
    go_on(Codex, (first := resume("codex"))["log"], "Book Vienna.")
    Path(resume("pi")["log"]).unlink()
    Path(first["log"]).unlink()
    last = resume("pi")
    assert "Book Vienna." in Path(last["log"]).read_text()
    for log in (last["log"], next(own_folder("claude-code").rglob("*.jsonl"))):
        Path(log).unlink()
    (row,) = listed("--search", "vienna")
    assert (row["agent"], row["log"], row["folder"]) == ("codex", None, str(project))
    for each in (id, row["id"]):
        assert resume("pi", each, "--dry-run")["record"] == first["record"]


@pytest.mark.parametrize("agent", OVERRIDES)
def test_search_ranks_what_was_said(listed, home, agent):
    had(agent, "Hello.", "The night train is booked.")
    had(agent, "Are trains any good at night?")
    had(agent, "Unrelated.")
    before = files(home)
    found = [each["match"] for each in listed("--search", "night train")]
    assert found == ["The night train is booked.", "Are trains any good at night?"]
    assert files(home) == before


def test_search_passes_over_what_tools_and_agents_added(run, listed):
    session = ClaudeCode().say("<system-reminder>Mind the zebra.</system-reminder>Go.")
    put("claude-code", session.work("cat", "A zebra.").reply("Done.").rows, "a")
    assert listed("--search", "zebra") == []
    assert "No session matches" in run("sessions", "--search", '" OR *').stderr
    assert run("sessions", "--search", " ").exit_code == 2


@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize("options", [(), ("--keep-rest",)])
def test_what_was_redacted_is_neither_shown_nor_matched(run, listed, options, deleted):
    log = claude("first", f"The key is {SECRET}.", "Deploy it.")
    assert run("redact", "first", "--match", SECRET, *options).exit_code == 0
    put("claude-code", [row | {"sessionId": "fork"} for row in rows_in(log)], "fork")
    if deleted:
        assert run("store", "delete", "first").exit_code == 0
    else:
        claude("unrelated", f"Deploy with {SECRET} now.")
    assert listed("--search", SECRET) == []
    assert len(listed("--search", "deploy")) == len(listed()) == (2 if deleted else 3)
    commands = [("sessions",), ("sessions", "--search", "key deploy"), ("store",)]
    for id in ("first", "fork", *["unrelated"] * (not deleted)):
        commands += [("show", id), ("search", id, "key"), ("export", id, "--format", "jsonl")]
        commands.append(("resume", id, "--in", "pi", "--dry-run"))
    for command in commands:
        result = run(*command)
        assert (result.exit_code, SECRET in result.output) == (0, False), command


def test_commands_take_any_id_of_a_conversation_and_store_nothing(
    run, resume, home, tmp_path, monkeypatch
):
    claude("first", "Start.")
    go_on(Codex, resume("codex")["log"], "Later, in Codex.")
    monkeypatch.chdir(tmp_path)
    before = files(home)
    (hit,) = json.loads(run("search", "fir", "later", "--json").stdout)["hits"]
    assert "Later, in Codex." in run("show", "fir", hit["id"]).stdout
    assert "handoff" in run("audit", "fir").stdout
    for command in ("context", "lineage"):
        assert "Later, in Codex." in run(command, "fir").stdout
    to = ("--to", "acme/next", "--window", "8k", "-o", "b.turnrec.jsonl")
    assert run("handoff", "fir", *to, "--pin", "later, in").exit_code == 0
    assert turnrec.read("b.turnrec.jsonl")[-2]["pins"] == [hit["id"]]
    assert run("export", "fir", "--format", "jsonl", "-o", "a.turnrec.jsonl").exit_code == 0
    assert spoken(turnrec.read("a.turnrec.jsonl"))[::2] == ["Start.", "Later, in Codex."]
    assert files(home) == before
    Path("fir").write_text("User: A file.\n\nAssistant: It wins.\n")
    assert "It wins." in run("show", "fir").stdout


def test_a_teammates_record_is_checked_against_trust(run, resume, home, key):
    record = Pi().exchange("Theirs.", "Done.").imported()
    turnrec.write(record, "unsigned.turnrec.jsonl")
    turnrec.write(turnrec.seal(record, sign_with=key), "signed.turnrec.jsonl")
    trust = ("--trust", f"{key}.pub")
    for named, status in {"unsigned.turnrec.jsonl": 1, "0199": 2}.items():
        assert run("resume", named, "--in", "pi", "--no-start", *trust).exit_code == status
    assert files(home) == {}
    signer = turnrec.verify("signed.turnrec.jsonl", trust=trust[1]).signer
    assert resume("pi", "signed.turnrec.jsonl", *trust)["source"]["signer"] == signer


def test_deleting_takes_the_stores_copies_and_nothing_of_an_agents(
    run, report, resume, listed, home
):
    claude("other", "Keep this.")
    kept = resume("codex")["record"]
    claude("first", "Forget this.")
    resume("codex", "first")
    Path(f"{resume('gemini-cli', 'first')['record']}.0a.torn").write_text("Forget this.")
    before, stored = files(home), report("store")
    assert stored["bytes"] == sum(map(len, files(root()).values()))
    assert len(stored["conversations"]) == 2
    planned = report("store", "delete", "first", "--dry-run")
    assert run("store", "delete", "first", "missing").exit_code == 2
    assert files(home) == before

    assert report("store", "delete", "first")["bytes"] == planned["bytes"]
    assert report("store")["bytes"] == stored["bytes"] - planned["bytes"]
    assert records() == [Path(kept)]
    assert not any(b"Forget this." in data for data in files(root()).values())
    outside = {path: data for path, data in before.items() if root() not in path.parents}
    assert outside.items() <= files(home).items()
    assert [(each["id"], each["record"]) for each in listed()] == [("first", None), ("other", kept)]
    assert "only claude-code has it" in run("store", "delete", "first").stderr
    resume("pi")
    assert len(listed()) == 2


def test_deleting_by_age_goes_by_the_last_message_in_any_agent(run, report, resume):
    for id in ("old", "revived"):
        log = claude(id, id)
        save(log, [row | {"timestamp": f"200{len(id)}-01-01T00:00:00Z"} for row in rows_in(log)])
        Path(resume("pi", id)["log"]).unlink()
    go_on(ClaudeCode, log, "Not yet recorded.")
    log.with_stem("old").unlink()
    assert [run("store", "delete", *each).exit_code for each in ((), ("",))] == [2, 2]
    (gone,) = report("store", "delete", "--older-than", 30)["conversations"]
    assert gone["first_words"] == "old"
    assert len(records()) == len(list(root().glob("links/*"))) == 1


def test_a_damaged_record_can_be_deleted(report, resume):
    claude("first", "Start.")
    Path(resume("pi")["record"]).write_bytes(b'\xff{"role": "user"}\n{"role": "user"}\n')
    assert report("store")["conversations"][0]["id"] == "first"
    report("store", "delete", "first")
    assert records() == []


def test_the_commands_that_the_manual_shows(run):
    go_on(ClaudeCode, claude("7c1e52d0", "Fix the date test."), "Today.")
    blocks = left_to(__file__, "spec/manual/resume.md")
    for line in (line for block in blocks for line in block.text.splitlines()):
        result = run(*shlex.split(line)[1:])
        assert (result.exit_code, "date test" in result.stdout) == (0, "90" not in line), line
    assert records() == []
