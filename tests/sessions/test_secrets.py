"""`turnrec redact` on a session, and what the hook and `resume` do afterwards."""

import copy
import hashlib
import json
import os
import random
import shlex
from pathlib import Path

import pytest

import turnrec
from support.homes import own_folder, put, save
from support.pages import left_to
from support.secrets import SECRETS, assert_gone, holding, wrapped
from support.seeded import seeds
from support.sessions import ClaudeCode, Codex, GeminiCli, Pi, read, spoken, tick
from turnrec._sessions.folder import records, root

pytestmark = pytest.mark.usefixtures("project")
AGENTS = {agent.format: agent for agent in (ClaudeCode, Codex, Pi, GeminiCli)}
KEY = SECRETS[0]
MATCH = ("--match", "tok-[0-9a-f]+", "--keep-rest")


class Machine:
    """`session` is the one that is at work, and `log` its file."""

    def __init__(self, run, agent):
        self.run, self.session = run, agent()
        self.place(self.session.say("Hello."))
        self.session.reply("Hello!")

    def place(self, session):
        """Gives a session an id and a file of its own, as a fork or a copy gets."""
        self.session, self.id = session, f"session-{tick()[0]}-x"
        self.log = put(session.format, [], self.id)

    def save(self):
        for row in self.session.rows:
            about = row["payload"] if row.get("type") == "session_meta" else row
            if row.get("type") in ("session", "session_meta"):
                about |= {"id": self.id, "cwd": os.getcwd()}
            elif "sessionId" in row:
                row["sessionId"] = self.id
        save(self.log, self.session.rows)

    def hook(self):
        self.save()
        event = {"hook_event_name": "Stop", "transcript_path": str(self.log)}
        result = self.run("hook", input=json.dumps(event))
        assert "not recorded" not in result.stderr
        return result

    def resume(self, agent):
        """Gives the log as turnrec wrote it."""
        self.save()
        result = self.run("resume", self.log, "--in", agent, "--no-start", "--json")
        assert result.exit_code == 0, result.output
        done = json.loads(result.stdout)
        self.session, self.id, self.log = AGENTS[agent](), done["session"], Path(done["log"])
        written = self.reload()
        if agent == "gemini-cli":  # It copies the log.
            del self.session.rows[0]["turnrecExport"]
            self.place(self.session)
        return written

    def reload(self):
        text = self.log.read_text("utf-8")
        self.session.rows = list(map(json.loads, text.splitlines()))
        return text

    def fork(self, chance):
        rows = self.session.rows = copy.deepcopy(self.session.rows)
        self.place(self.session)
        starts = [n for n, row in enumerate(rows) if row.get("subtype") == "compact_boundary"]
        if starts:  # Claude Code copies nothing from before its last compaction.
            del rows[: starts[-1]]
        elif isinstance(self.session, Codex) and chance.random() < 0.5:
            for row in rows:
                row["timestamp"] = tick()[1]

    def redact(self, *options):
        self.save()
        result = self.run("redact", self.id, *options)
        assert result.exit_code == 0, result.output
        self.reload()
        return result


@pytest.mark.parametrize("seed", seeds(24))
def test_random_sessions_and_operations(run, seed):
    chance = random.Random(seed)
    machine = Machine(run, chance.choice(list(AGENTS.values())))
    secret, keep_rest = chance.choice(SECRETS), chance.choice([[], ["--keep-rest"]])

    def step():
        session, mention = machine.session, f"No. {tick()[0]}: {wrapped(secret, chance)}"
        match chance.choice(["say", "reply", "work", "compact", "hook", "resume", "fork"]):
            case "say":
                session.exchange(mention, "Done.")
            case "reply":
                session.exchange("Which is it?", mention)
            case "work":
                session.say("Go on.").work(mention, mention).reply("Done.")
            case "compact":
                session.compact(f"So far: {mention}").exchange("ok", "Done.")
            case "hook":
                machine.hook()
            case "resume":
                return machine.resume(chance.choice(list(AGENTS)))
            case "fork":
                machine.fork(chance)
        return ""

    machine.session.exchange(f"Deploy with {secret} now.", "Deployed.")
    machine.hook()
    for _ in range(chance.randint(0, 4)):
        step()
    said = machine.redact("--match", secret, *keep_rest).stdout
    assert [path for path in holding(secret, Path.home()) if str(path) not in said] == []
    for _ in range(6):
        assert secret[3:] not in step()
        assert_gone(secret, root())
    machine.session.exchange("Is all well?", "It is.")
    assert "Is all well?" in machine.resume("codex")
    assert_gone(secret, root())


@pytest.fixture
def machine(run):
    machine = Machine(run, ClaudeCode)
    machine.session.exchange(f"Deploy with {KEY} now.", "Deployed.")
    machine.hook()
    return machine


def test_one_command_cleans_our_files_and_names_the_agents(machine):
    first = machine.log
    history = save(own_folder("claude-code") / "history.jsonl", [{"display": f"Use {KEY}"}])
    machine.resume("codex")
    exported = machine.log
    machine.session.exchange("Go on.", "Done.")
    machine.resume("gemini-cli")
    (record,) = records()
    leftover = save(exported.parent / ".turnrec-0a.part" / "output.part", [KEY])
    torn = save(Path(f"{record}.0a.torn"), [KEY])
    files = json.loads(machine.redact(*MATCH, "--json").stdout)["files"]
    assert files == {
        "cleaned": sorted(map(str, [exported, *root().glob("logs/*")])),
        "deleted": sorted(map(str, [leftover, torn])),
        "remaining": sorted(map(str, [first, history, machine.log])),
    }
    assert list(map(str, holding(KEY, Path.home()))) == files["remaining"]
    assert records() == [record]
    assert "Deploy with [redacted] now." in "".join(read(turnrec.from_format(exported)))
    # A second run finds the record clean, and names the same files.
    assert (
        json.loads(machine.redact(*MATCH, "--json").stdout)["files"]["remaining"]
        == (files["remaining"])
    )


def test_a_cleaned_log_goes_on_in_its_record(machine):
    machine.resume("pi")
    machine.redact(*MATCH)
    before = turnrec.read(*records())
    machine.session.exchange("Go on.", "Done.")
    assert machine.hook().stderr == ""
    assert spoken(turnrec.read(*records())[len(before) :]) == ["Go on.", "Done."]


def test_the_user_is_told_when_the_agent_says_it_again(machine, run):
    machine.redact(*MATCH)
    machine.session.exchange("Which key?", f"It is {KEY}, remember.")
    assert "held back" in machine.hook().stderr
    assert "held back" in run("sessions").stderr
    assert read(turnrec.read(*records()))[-1] == "It is |[redacted]|, remember."


def test_a_summary_is_held_back_where_no_log_shows_what_was_redacted(machine):
    machine.redact(*MATCH)
    machine.log.unlink()
    machine.session.compact(f"Deploy needs {KEY}.").exchange("ok", "Done.")
    machine.fork(random.Random(0))
    assert "held back" in machine.hook().stderr
    assert_gone(KEY, root())


@pytest.mark.parametrize("copied", [False, True])
def test_deleting_the_record_does_not_undo_its_redaction(machine, copied):
    machine.redact(*MATCH, *["-o", "clean.turnrec.jsonl"] * copied)
    records()[0].unlink()
    machine.hook()
    assert_gone(KEY, root())
    assert "Deployed." in spoken(turnrec.read(*records()))


def test_another_session_is_recorded_as_it_is(machine, run):
    machine.redact("--match", KEY)
    other = Machine(run, ClaudeCode)
    other.session.exchange("Deploy with care now, on python3.11.", "Deployed.")
    assert other.hook().stderr == ""
    assert holding("xx Deploy with care now, on python3.11.", root())


def test_no_digest_of_the_log_is_left(machine):
    digests = [hashlib.sha256(machine.log.read_bytes()).hexdigest()]
    machine.redact(*MATCH)
    machine.session.exchange("Go on.", "Done.")
    machine.hook()
    digests.append(hashlib.sha256(machine.log.read_bytes()).hexdigest())
    for digest in digests:
        assert_gone(digest, root())


def test_a_file_is_changed_in_place_only_if_that_is_asked_for(machine, run, tmp_path):
    turnrec.write(turnrec.read(*records()), path := tmp_path / "mine.turnrec.yaml")
    assert run("redact", path, *MATCH).exit_code == 2
    assert run("redact", path, *MATCH, "--in-place", "-o", tmp_path / "x.jsonl").exit_code == 2
    assert run("redact", machine.id, *MATCH, "--dry-run").exit_code == 0
    assert {path, *records()} <= set(holding(KEY, tmp_path))
    assert run("redact", path, *MATCH, "--in-place").exit_code == 0
    assert KEY not in path.read_text("utf-8")
    assert run("redact", path, *MATCH, "--in-place").exit_code == 1
    assert "no session's id" in run("redact", "0123", *MATCH).stderr


def test_the_guide(run):
    machine, key = Machine(run, ClaudeCode), "sk-live-Qm7Rt2Vx9_Lp4Nc8Hd3Kw6Zb5"
    machine.session.exchange(f"Deploy with {key} now.", "Deployed.")
    machine.id = "3f2a91c0-0000"
    machine.save()
    listing, redacting, resuming = (
        shlex.split(block.text)[1:] for block in left_to(__file__, "spec/guides/redact-a-secret.md")
    )
    assert machine.id in run(*listing).stdout
    assert f"These files still hold it:\n  {machine.log}\n" in run(*redacting).stdout
    assert run(*resuming, "--no-start").exit_code == 0
    assert holding(key[5:], Path.home()) == [machine.log]


def test_a_file_that_is_named_after_a_redacted_title_is_renamed(run, project):
    (project / "chat.md").write_text("# Log in as swordfish\n\nUser: Go.\n\nAssistant: Done.\n")
    run("import", "chat.md", "-o", "records/")
    (path,) = project.glob("records/log-in-as-swordfish*")
    done = json.loads(run("redact", path, "--match", "swordfish", "--in-place", "--json").stdout)
    assert list(map(str, project.glob("records/rec-*.turnrec.jsonl"))) == [done["path"]]
    assert len(os.listdir("records")) == 1
