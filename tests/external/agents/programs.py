"""Runs the real agents, each with an empty environment, a new home and no network but loopback."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

MODELS = {
    "claude-code": "anthropic/claude-sonnet-4-6",
    "codex": "openai/gpt-5.5",
    "pi": "anthropic/claude-opus-4-6",
    "gemini-cli": "google/gemini-3.1-pro-preview",
    "opencode": "anthropic/claude-sonnet-4-5",
}
LOGS = {
    "claude-code": ".claude/projects/*/*.jsonl",
    "codex": ".codex/sessions/*/*/*/*.jsonl",
    "pi": ".pi/agent/sessions/*/*.jsonl",
    "gemini-cli": ".gemini/tmp/*/chats/*.jsonl",
    "opencode": "exported/*.json",
}


class Machine:
    """A home and a project folder, in which every agent talks to `server`."""

    def __init__(self, folder, server):
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            raise RuntimeError("this network has more than loopback; use tests/external/agents/run")
        self.server = server
        self.home, self.project = folder / "home", folder / "it's a project"
        self.project.mkdir()
        (folder / "tmp").mkdir()
        programs = Path(os.environ["TURNREC_AGENTS"])
        node = Path(shutil.which("node")).parent
        self.environment = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{programs / 'bin'}:{node}:/usr/bin:/bin",
            "ANTHROPIC_BASE_URL": server.url,
            "ANTHROPIC_API_KEY": "none",
            "ANTHROPIC_MODEL": MODELS["claude-code"].split("/")[1],
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "PI_OFFLINE": "1",
            "GOOGLE_GEMINI_BASE_URL": server.url,
            "GEMINI_API_KEY": "none",
            "GEMINI_MODEL": MODELS["gemini-cli"].split("/")[1],
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "npm_config_offline": "true",
        }
        self.write(
            ".codex/config.toml",
            f'model = "{MODELS["codex"].split("/")[1]}"\nmodel_provider = "loopback"\n'
            'sandbox_mode = "danger-full-access"\n'
            f'[model_providers.loopback]\nname = "loopback"\nbase_url = "{server.url}/v1"\n',
        )
        providers = {"providers": {"anthropic": {"baseUrl": server.url}}}
        self.write(".pi/agent/models.json", json.dumps(providers))
        settings = {"defaultProvider": "anthropic", "defaultModel": MODELS["pi"].split("/")[1]}
        settings["compaction"] = {"keepRecentTokens": 5}
        self.write(".pi/agent/settings.json", json.dumps(settings))
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.write(".gemini/settings.json", json.dumps(settings))
        settings = {
            "model": MODELS["opencode"],
            "provider": {"anthropic": {"options": {"baseURL": f"{server.url}/v1"}}},
            "enabled_providers": ["anthropic"],
            "agent": {"title": {"disable": True}},  # Its request would take a scripted reply.
            "autoupdate": False,
        }
        self.write(".config/opencode/opencode.json", json.dumps(settings))

    def write(self, name, text):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def start(self, *command):
        return subprocess.Popen(
            [str(word) for word in command],
            env=self.environment,
            cwd=self.project,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def run(self, *command):
        """The last request that the command made. How it exits proves nothing."""
        before = len(self.server.requests)
        with self.start(*command) as process:
            try:
                output, _ = process.communicate(timeout=180)
            finally:
                process.kill()
        assert len(self.server.requests) > before, f"nothing was sent:\n{output}"
        return self.server.requests[-1]

    def converse(self, command, *exchanges):
        """Sends each JSON line to a program, and waits for the text that says it is done."""
        with self.start("timeout", 180, *command) as process:
            for message, done in exchanges:
                print(json.dumps(message), file=process.stdin, flush=True)
                seen = []
                for line in process.stdout:
                    seen.append(line)
                    if done in line:
                        break
                else:
                    raise AssertionError(f"{done} never came:\n{''.join(seen)}")
            process.communicate()

    def output(self, *command):
        """What a command prints. OpenCode may exit before a pipe is read, so a file takes it."""
        with tempfile.TemporaryFile("w+") as file:
            options = {"env": self.environment, "cwd": self.project, "stdin": subprocess.DEVNULL}
            subprocess.run(command, stdout=file, timeout=180, check=True, **options)
            file.seek(0)
            return file.read()

    def logs(self, agent):
        """Oldest first. OpenCode keeps a database, so its sessions are exported."""
        if agent == "opencode":
            query = "select id from session order by time_updated"
            for row in json.loads(self.output("opencode", "db", query, "--format", "json")):
                self.write(
                    f"exported/{row['id']}.json", self.output("opencode", "export", row["id"])
                )
        return sorted(self.home.glob(LOGS[agent]), key=os.path.getmtime)
