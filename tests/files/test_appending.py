import errno
import gzip
import io
import os
import random
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import portalocker
import pytest

import turnrec
from support.records import chat, jsonl, sealed, turn
from support.seeded import scaled
from turnrec._files import locks, streams
from turnrec._formats.stored import rows

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.turnrec.jsonl"


def python(script, *args):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, args)], stdout=subprocess.PIPE)


def words(record):
    return [entry["parts"][0]["text"] for entry in record.path()]


def test_a_writer_creates_resumes_and_seals(path, key):
    with turnrec.Writer(path, meta={"title": "Trip"}) as log:
        log.system("Be brief.")
        first = log.user("Hello")
    with turnrec.Writer(path) as log:
        assert log.user("Again")["parent"] == first["id"]
        before = log.record
        log.seal(sign_with=key)
    assert list(before) == log.record[:-1]
    assert words(log.record) == ["Be brief.", "Hello", "Again"]
    assert log.record[0]["meta"]["title"] == "Trip"
    assert turnrec.verify(path, trust=key.with_suffix(".pub")).line == 5


@pytest.mark.parametrize("chain", [list, sealed])
def test_a_missing_last_line_feed_is_added_and_no_earlier_byte_changes(path, chain):
    data = b"\xef\xbb\xbf" + jsonl(chain(chat(2))).replace(b"\n", b"\r\n").rstrip()
    path.write_bytes(data)
    with turnrec.Writer(path) as log:
        assert ("digest" in log.user("More")) == (chain is sealed)
    assert path.read_bytes().startswith(data + b"\n")
    assert words(turnrec.read(path))[-1] == "More"


@pytest.mark.parametrize("data", [jsonl(chat())[:-9], b"Dear diary\n", jsonl(chat()[1:])])
def test_an_invalid_file_is_refused_and_left_alone(path, data):
    path.write_bytes(data)
    with pytest.raises(turnrec.InvalidRecord, match=r"a\.turnrec\.jsonl:\d"):
        turnrec.Writer(path)
    assert path.read_bytes() == data


def test_a_line_torn_by_another_writer_is_refused(path):
    with turnrec.Writer(path) as log:
        with path.open("ab") as other:
            other.write(b'{"type":"tu')
        with pytest.raises(turnrec.InvalidRecord, match="turnrec recover"):
            log.user("Hello")
    assert path.read_bytes().endswith(b'"tu')


@pytest.mark.parametrize(
    "entry",
    [
        turn("t", "nobody"),
        turn("t", None, parts="words"),
        turn("t", None, parts=[7]),
        turn("t", None, meta={"n": 2**60}),
        {"id": "no-type"},
        {"type": "header", "turnrec": "1.0"},
    ],
)
def test_a_refused_entry_changes_nothing(path, entry):
    with turnrec.Writer(path) as log:
        for _ in range(2):
            with pytest.raises(turnrec.InvalidRecord):
                log.append(entry)
        log.user("Hello")
    assert len(turnrec.read(path)) == 2


@pytest.mark.parametrize("name", ["a.turnrec.yaml", "a.turnrec.jsonl.gz"])
def test_only_json_lines_is_appended_to(tmp_path, name):
    with pytest.raises(turnrec.Error, match="turnrec export"):
        turnrec.Writer(tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_a_writer_notices_that_its_file_was_replaced(path):
    with turnrec.Writer(path) as log:
        turnrec.write(chat(), path, force=True)
        with pytest.raises(turnrec.Error, match="another file"):
            log.user("This would be lost.")


def test_threads_share_a_writer(path):
    with turnrec.Writer(path, fsync=False) as log:
        threads = [
            threading.Thread(target=lambda: [log.user("a") for _ in range(50)]) for _ in "abc"
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert len(turnrec.read(path).path()) == 150


def test_two_processes_leave_one_valid_record(path):
    script = """
import os, sys, time, turnrec
with turnrec.Writer(sys.argv[1], fsync=False) as log:
    log.user(sys.argv[2] + " ready")
    while sum("ready" in e["parts"][0]["text"] for e in log.record.path()) < 2:
        time.sleep(0.005)
    for number in range(300):
        log.user(f"{sys.argv[2]} {number}")
"""
    writers = [python(script, path, name) for name in "ab"]
    assert [(each.communicate()[0], each.returncode) for each in writers] == [(b"", 0)] * 2
    written = words(turnrec.read(path))
    for name in "ab":
        own = [each for each in written if each.startswith(name)]
        assert own == [f"{name} ready", *(f"{name} {number}" for number in range(300))]


# A server that forks a writer on request, since 200 new interpreters would take most of a minute.
KILLED = """
import os, sys, turnrec
from turnrec import Writer
turnrec.Record([{"type": "header", "turnrec": "1.0", "id": "warm"}])
for path in sys.stdin:
    if (child := os.fork()) == 0:
        os.write(1, b"%d\\n" % os.getpid())
        log = Writer(path.strip())
        for number in range(100_000):
            entry = log.user("x" * (200_000 if number % 3 == 2 else 100))
            os.write(1, entry["digest"].encode() + b"\\n")
    os.waitpid(child, 0)
    os.write(1, b"dead\\n")
"""


@posix
def test_kill_9_loses_no_entry_whose_append_returned(tmp_path, run):
    chance, pipe = random.Random(1), subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", KILLED], stdin=pipe, stdout=pipe, text=True
    ) as server:
        for number in range(scaled(200)):
            path, out = tmp_path / f"{number}.jsonl", tmp_path / f"{number}.out.jsonl"
            print(path, file=server.stdin, flush=True)
            writer = int(server.stdout.readline())
            returned = [server.stdout.readline() for _ in range(chance.randint(1, 4))]
            threading.Event().wait(chance.random() / 500)
            os.kill(writer, signal.SIGKILL)
            returned += iter(server.stdout.readline, "dead\n")
            assert run("recover", path, "-o", out).exit_code == 0
            stored = [entry["digest"] + "\n" for entry in turnrec.stream(out)]
            assert stored[1 : len(returned) + 1] == returned
            with turnrec.Writer(out, fsync=False) as log:
                log.user("It goes on.")
            path.unlink()
            out.unlink()


@posix
def test_a_full_disk_leaves_no_torn_line(path):
    # The limit on a file's size makes the system write part of a line and then refuse.
    script = """
import resource, sys, turnrec
log = turnrec.Writer(sys.argv[1])
log.user("first")
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, resource.RLIM_INFINITY))
try:
    log.user("x" * 9000)
except OSError as error:
    print(error.filename)
log.user("second")
"""
    assert python(script, path).communicate()[0].decode().strip() == str(path)
    assert words(turnrec.read(path)) == ["first", "second"]


def test_a_writer_outlives_a_change_of_working_directory(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    with turnrec.Writer(path.name) as log:
        monkeypatch.chdir(path.parent.parent)
        log.user("Still here.")
    assert words(log.record) == words(turnrec.read(path)) == ["Still here."]


def test_the_callers_own_salt_is_refused_and_not_overwritten(path):
    with turnrec.Writer(path) as log, pytest.raises(turnrec.InvalidRecord, match="/meta/salt"):
        log.append({"type": "note", "kind": "recipe", "meta": {"salt": "1 tsp"}})
    assert len(turnrec.read(path)) == 1


def test_a_packed_record_is_refused_as_such_whatever_its_name(path):
    path.write_bytes(gzip.compress(jsonl(chat())))
    with pytest.raises(turnrec.Error, match="packed files cannot be appended to"):
        turnrec.Writer(path)


def test_a_lock_that_fails_is_an_os_error(path, monkeypatch):
    def failing(file, flags):
        raise portalocker.LockException

    with turnrec.Writer(path) as log:
        log.user("Kept")
        with monkeypatch.context() as patch:
            patch.setattr(locks._locker, "lock", failing)
            with pytest.raises(OSError, match="cannot be locked"):
                log.user("Not kept")
        assert words(log.record) == ["Kept"]


@pytest.mark.slow
def test_a_lock_is_awaited_for_as_long_as_it_is_held(path):
    with turnrec.Writer(path) as log:
        writing = threading.Thread(target=log.user, args=["Kept"])
        with open(path, "rb") as file:
            locks.lock(file)
            writing.start()
            writing.join(11 if os.name == "nt" else 0.2)  # Windows's C library gives up after ten.
            assert writing.is_alive()
        writing.join()
        assert words(log.record) == ["Kept"]


def test_on_windows_a_reader_waits_for_a_writers_lock(monkeypatch):
    """Wine lets a locked file be read, so this file refuses as one on Windows does."""

    class Locked(io.BytesIO):
        refusals = 2

        def read(self, size):
            self.refusals -= 1
            if self.refusals >= 0:
                raise PermissionError(errno.EACCES, "Permission denied")
            return super().read(size)

    monkeypatch.setattr(streams, "sys", SimpleNamespace(platform="win32"))
    assert list(turnrec.read(Locked(jsonl(chat())))) == chat()


@pytest.mark.parametrize("step", [1, -1])
def test_on_windows_a_list_of_sessions_waits_too(path, monkeypatch, step):
    class Locked(io.FileIO):
        refusals = 2

        def readinto(self, buffer):
            self.refusals -= 1
            if self.refusals >= 0:
                raise PermissionError(errno.EACCES, "Permission denied")
            return super().readinto(buffer)

    class Waiting(streams._WaitingFile, Locked):
        pass

    turnrec.write(chat(), path)
    monkeypatch.setattr(streams, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(streams, "_WaitingFile", Waiting)
    assert list(rows(path, backwards=step < 0)) == chat()[::step]
