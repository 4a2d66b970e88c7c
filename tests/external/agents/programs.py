"""Runs the real agents, each with an empty environment, a new home and no network but loopback."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

MODELS = {
    "claude-code": "anthropic/claude-sonnet-4-6",
    "codex": "openai/gpt-5.5",
    "pi": "anthropic/claude-opus-4-6",
}
LOGS = {
    "claude-code": ".claude/projects/*/*.jsonl",
    "codex": ".codex/sessions/*/*/*/*.jsonl",
    "pi": ".pi/agent/sessions/*/*.jsonl",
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

    def logs(self, agent):
        return sorted(self.home.glob(LOGS[agent]), key=os.path.getmtime)
