"""The store and the recorder carry on after a writer was killed in the middle of a line."""

import pytest

import turnrec
from support.applications import CHAT, replies, user
from support.mocked import Mocked
from support.sessions import ClaudeCode, spoken
from support.systems import has_mode
from turnrec import _recording
from turnrec._sessions.store import update

pytestmark = pytest.mark.usefixtures("project")


@pytest.mark.parametrize("share", [0.01, 0.3, 0.6, 0.99])
@pytest.mark.parametrize("command", ["hook", "resume"])
def test_the_store(run, share, command):
    session = ClaudeCode().exchange("One.", "Done.")
    path = update(session.data).path
    size = path.stat().st_size
    data = update(session.exchange("Two.", "Done.").data).path.read_bytes()
    path.write_bytes(data := data[: size + int((len(data) - size) * share)])
    assert update(session.data, dry_run=True).path == path
    assert path.read_bytes() == data
    if command == "resume":
        assert run("resume", path, "--in", "pi", "--no-start").exit_code == 0
    kept = update(session.exchange("Three.", "Done.").data)
    assert spoken(turnrec.read(path)) == ["One.", "Done.", "Two.", "Done.", "Three.", "Done."]
    (aside,) = path.parent.glob("*.torn")
    assert data.endswith(b"\n" + aside.read_bytes())
    assert has_mode(aside, 0o600)
    assert sum(entry.get("kind") == "recovery" for entry in kept.record) == 1


@pytest.mark.parametrize("place", ["app.turnrec.jsonl", "records"])
@pytest.mark.parametrize("restarts", [False, True])
def test_the_recorder(tmp_path, monkeypatch, place, restarts):
    client = turnrec.recording(Mocked().client(CHAT), tmp_path / place)
    history = [user("One."), *CHAT.kept(CHAT.ask(client, [user("One.")])), user("Two.")]
    (path,) = tmp_path.rglob("*.jsonl")
    with path.open("ab") as file:
        file.write(torn := '{"type":"turn","parts":[{"text":"é'.encode()[:-1])
    if restarts:
        monkeypatch.setattr(_recording, "_stores", {})
        client = turnrec.recording(Mocked().client(CHAT), tmp_path / place)
    with pytest.warns(turnrec.RecordWarning, match="half-written"):
        CHAT.ask(client, history)
    assert len(replies(turnrec.read(path))) == 2
    assert [each.read_bytes() for each in tmp_path.rglob("*.torn")] == [torn]


def test_a_torn_header_is_set_aside_and_another_kind_of_file_is_not(tmp_path):
    (path := tmp_path / "app.jsonl").write_text('{"type":"header","tur')
    turnrec.recording(Mocked().client(CHAT), path)
    assert turnrec.validate(path) == []
    (other := tmp_path / "other.jsonl").write_text('{"mine": 1}\n{"mine"')
    with pytest.raises(turnrec.InvalidRecord):
        turnrec.recording(Mocked().client(CHAT), other)
    assert other.read_text() == '{"mine": 1}\n{"mine"'
