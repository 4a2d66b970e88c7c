"""What only Windows does: cmd, batch files, wildcards, open files, and pipes in a code page."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import turnrec
from support.homes import had
from support.records import chat, text, turn
from support.sessions import ClaudeCode
from support.shells import COMMON, EXPANDING, PRINT_ARGUMENTS, printed
from support.systems import WINE
from turnrec import _shell
from turnrec._cli.many import in_parallel

pytestmark = pytest.mark.usefixtures("home")


@pytest.fixture
def shim(tmp_path, monkeypatch):
    """Puts a batch file on the PATH that passes its arguments on, as those of npm do."""
    folder = tmp_path / "R&D's (x86)"
    folder.mkdir()
    (folder / "print.py").write_text(PRINT_ARGUMENTS)
    (folder / "pi").write_text("#!/bin/sh\n")
    (folder / "pi.cmd").write_text(f'@"{sys.executable}" "%~dp0print.py" %*\n')
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder / "pi.cmd"


def turnrec_exe(*arguments, **options):
    command = [*_shell.turnrec_command(), *arguments]
    return subprocess.run(command, input=b"", capture_output=True, **options)


def test_cmd_reads_the_commands_too(shim):
    line = _shell.command_line([Path(sys.executable), shim.with_name("print.py"), *COMMON])
    assert printed(f'cmd /d /s /c "{line}"') == COMMON


@pytest.mark.parametrize("word", [*COMMON, *EXPANDING, "!PATH!", 'a" & echo "b', 'a\\"b', ""])
def test_a_batch_file_passes_on_each_word(shim, word):
    if WINE and "%" in word:
        pytest.skip("Wine's cmd expands what it has already expanded, which Windows's does not")
    assert printed(**_shell.popen_arguments(["pi", word, "last"])) == [word, "last"]


def test_a_line_break_is_refused(shim):
    with pytest.raises(_shell.UsageError, match="line break"):
        _shell.popen_arguments(["pi", "a\necho b"])


def test_resume_starts_the_agent_on_the_path_and_not_one_in_the_project(shim):
    Path("pi.cmd").write_text("@echo planted\n")
    had("claude-code", "Hello.")
    command = [*_shell.turnrec_command(), "resume", "--in", "pi", "--", "a & b"]
    option, log, passed = printed(command, input=b"")
    assert (option, os.path.isfile(log), passed) == ("--session", True, "a & b")


def test_the_hook_is_turnrec_exe(run, home):
    run("hook", "install", "codex")
    [group] = json.loads((home / ".codex/hooks.json").read_bytes())["hooks"]["Stop"]
    assert group["hooks"][0]["command"].replace('"', "").endswith("/turnrec.exe hook")


def test_a_pipe_gets_utf8(tmp_path):
    (tmp_path / "log.jsonl").write_bytes(ClaudeCode().exchange("Zoë, привет, 言葉", "Done.").data)
    done = turnrec_exe("search", tmp_path / "log.jsonl", "привет")
    assert "Zoë, привет, 言葉" in done.stdout.decode()


def test_a_pattern_is_taken_as_it_is_typed(tmp_path):
    secrets = ["5%%off", "%HOME%", "~/mine"]
    parts = [text(each) for each in (*secrets, "hunter2")]
    turnrec.write([*chat(0), turn("t", None, parts=parts)], tmp_path / "a")
    (tmp_path / "hunter.txt").touch()
    patterns = [word for each in (*secrets, "hunter.*") for word in ("--match", each)]
    done = turnrec_exe("redact", "a", "-o", "-", *patterns, cwd=tmp_path)
    parts = json.loads(done.stdout.splitlines()[1])["parts"]
    assert ["redacted" in part for part in parts] == [True] * 4


def test_a_path_may_have_wildcards_and_start_at_the_home(home):
    names = [f"{stem}.turnrec.jsonl" for stem in ("a[1]", "a1", "b")]
    for name in names:
        turnrec.write(chat(), home / name)
    done = turnrec_exe("validate", "--json", f"~/{names[0]}", "~\\b*", "none*")
    found = [Path(json.loads(line)["path"]) for line in done.stdout.splitlines()]
    assert found == [home / names[0], home / names[2], Path("none*")]


def test_more_jobs_than_a_pool_may_have(monkeypatch):
    # Only the pool's size is of interest, so no worker starts.
    monkeypatch.setattr(ProcessPoolExecutor, "map", lambda _, work, calls, **__: map(work, calls))
    assert list(in_parallel(abs, [(-1,)] * 64, 64, "working")) == [1] * 64


def test_a_file_is_replaced_once_its_reader_has_finished(tmp_path, monkeypatch):
    turnrec.write(chat(1), path := tmp_path / "a.turnrec.jsonl")
    with open(path, "rb") as reader:
        monkeypatch.setattr(time, "sleep", lambda _: reader.close())
        turnrec.write(chat(2), path, force=True)
    assert list(turnrec.read(path)) == chat(2)


def test_a_redaction_does_not_wait_for_a_writer_whose_entry_it_would_lose(run, home, monkeypatch):
    turnrec.write(chat(), path := home / "a.turnrec.jsonl")
    with open(path, "ab") as writer:
        monkeypatch.setattr(time, "sleep", lambda _: writer.close())
        result = run("redact", path, "--match", "words", "--in-place")
    assert (result.exit_code, list(turnrec.read(path))) == (2, chat())
    assert f"{path}: the file is read-only, or another program has it open" in result.stderr
