"""Puts sessions where each agent keeps them. The places are spelt here as the agents spell them."""

import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import turnrec
from support.agent_samples import jsonl
from support.sessions import ClaudeCode, tick

# Each agent's variable, and the folder in the home that it replaces.
OVERRIDES = {
    "claude-code": ("CLAUDE_CONFIG_DIR", ".claude"),
    "codex": ("CODEX_HOME", ".codex"),
    "pi": ("PI_CODING_AGENT_DIR", ".pi/agent"),
    "gemini-cli": ("GEMINI_CLI_HOME", "."),
    "opencode": ("XDG_DATA_HOME", ".local/share"),
}
_TABLES = """
    create table if not exists session (id, parent_id, directory, title, version, revert,
        time_created, time_updated, time_archived);
    create table if not exists message (id, session_id, time_created, data);
    create table if not exists part (id, message_id, session_id, data);"""


def own_folder(agent):
    variable, usual = OVERRIDES[agent]
    return Path(os.environ.get(variable) or Path.home() / usual)


def had(agent, said, replied="Done."):
    """Gives the current folder a session of one exchange, newer than any other. Returns its id."""
    log = turnrec.to_format(ClaudeCode().exchange(said, replied).imported(), agent)
    for row in log if isinstance(log, list) else [log]:
        row.pop("turnrecExport", None)
    id = log["info"]["id"] if agent == "opencode" else log.session
    put(agent, log, id)
    return id


def put(agent, log, id):
    """Stores a log for the current folder, and gives its file."""
    own, cwd = own_folder(agent), os.getcwd()
    if agent == "opencode":
        return _insert(own / "opencode/opencode.db", log, cwd)
    if agent == "gemini-cli":
        registry = own / ".gemini/projects.json"
        known = json.loads(registry.read_text())["projects"] if registry.exists() else {}
        key = os.path.normcase(cwd)  # On Windows it is in lower case.
        _write(registry, json.dumps({"projects": {**known, key: Path(cwd).name}}))
    pi_name = re.sub(r"[/\\:]", "-", cwd.removeprefix("/"))
    place = {
        "claude-code": f"projects/{re.sub('[^A-Za-z0-9]', '-', cwd)}/{id}.jsonl",
        "codex": f"sessions/2026/03/01/rollout-2026-03-01T10-00-00-{id}.jsonl",
        "pi": f"sessions/--{pi_name}--/2026-03-01T10-00-00-000Z_{id}.jsonl",
        "gemini-cli": f".gemini/tmp/{Path(cwd).name}/chats/session-2026-03-01T10-00-{id}.jsonl",
    }[agent]
    return save(own / place, log)


def save(path, rows):
    _write(path, jsonl(rows))
    os.utime(path, (time := _later(), time))
    return path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _later():
    """Later than the last, and than whatever turnrec writes during a test."""
    return 4_000_000_000 + tick()[0]


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def _insert(path, log, cwd):
    path.parent.mkdir(parents=True, exist_ok=True)
    id, time = log["info"]["id"], _later() * 1000
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("pragma journal_mode = wal")
        database.executescript(_TABLES)
        row = (id, cwd, time, time)
        database.execute("insert into session values (?, null, ?, '', '1', null, ?, ?, null)", row)
        for message in log["messages"]:
            info = message["info"]
            row = (info["id"], id, info["time"]["created"], json.dumps(info))
            database.execute("insert into message values (?, ?, ?, ?)", row)
            rows = [(part["id"], info["id"], id, json.dumps(part)) for part in message["parts"]]
            database.executemany("insert into part values (?, ?, ?, ?)", rows)
    return path
