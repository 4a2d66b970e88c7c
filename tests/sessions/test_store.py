"""The store knows which record a session continues."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import turnrec
from support.sessions import AGENTS, ClaudeCode, Codex, read, spoken
from support.systems import needs_modes
from turnrec._sessions.folder import root as folder
from turnrec._sessions.store import EmptySession, add_log, update

pytestmark = pytest.mark.usefixtures("home")


def records():
    return sorted(folder().glob("records/*"))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_session_that_grows_keeps_one_record(agent):
    session = agent().exchange("One.", "Done.")
    first = update(session.data)
    second = update(session.exchange("Two.", "Done.").data)
    assert records() == [first.path] == [second.path]
    assert spoken(second.added) == ["Two.", "Done."]
    assert update(session.data).added == []
    assert spoken(turnrec.read(first.path)) == ["One.", "Done.", "Two.", "Done."]


@needs_modes
def test_only_the_user_can_read_the_store(home):
    update(ClaudeCode().exchange("One.", "Done.").data)
    assert folder().is_relative_to(home)
    modes = {(p.is_dir(), p.stat().st_mode & 0o777) for p in (folder(), *folder().rglob("*"))}
    assert modes == {(True, 0o700), (False, 0o600)}


def test_sessions_that_open_with_the_same_words_have_a_record_each():
    for id in "ab":
        session = ClaudeCode().exchange("Hello", "Hello! What shall we work on in this project?")
        update(
            "".join(json.dumps({**row, "sessionId": id}) + "\n" for row in session.rows).encode()
        )
    assert len(records()) == 2


def test_a_written_log_is_known_under_a_new_id():
    kept = update(ClaudeCode().exchange("One.", "Done.").data)
    handed = Codex().handed(kept.record)
    turnrec.write(handed, kept.path, force=True)
    session = Codex(handed)
    del session.rows[0]["turnrecExport"]
    add_log(session.data, "codex", kept.path, folder() / "log.jsonl")
    session.rows[0]["payload"]["id"] = "another"
    again = update(session.exchange("Two.", "Done.").data)
    assert (again.path, spoken(again.added)) == (kept.path, ["Two.", "Done."])


def test_following_an_older_copy_takes_the_tip_back():
    session = ClaudeCode().exchange("One.", "Done.")
    older = session.data
    update(session.exchange("Two.", "Done.").data)
    assert update(older).added == []
    assert read(update(older, follow=True).record) == ["One.", "Done."]


def test_a_deleted_record_is_started_again():
    session = ClaudeCode().exchange("One.", "Done.")
    update(session.data).path.unlink()
    assert [update(session.data).path] == records()


def test_a_dry_run_and_an_empty_session_write_nothing(home):
    assert spoken(update(ClaudeCode().say("One.").data, dry_run=True).record) == ["One."]
    with pytest.raises(EmptySession):
        update(b'{"type":"mode","sessionId":"a"}\n')
    assert list(home.iterdir()) == []


def test_callers_at_the_same_time_share_one_record():
    data = ClaudeCode().exchange("One.", "Done.").data
    with ThreadPoolExecutor(4) as pool:
        assert {kept.path for kept in pool.map(update, [data] * 4)} == set(records())
    assert len(records()) == 1
