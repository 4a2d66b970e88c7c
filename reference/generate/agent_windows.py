"""Writes each agent's `windows.json`, by asking the installed agent. README.md says how to run it.

In a row, `window` is what the agent gives its `models` by default. The other members are for that
agent's `settings.py`.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from turnrec._formats.anthropic import FORMAT as ANTHROPIC
from turnrec._formats.opencode import MOST_OUTPUT
from turnrec._handoff.target import default_window, listed_models, model_named

OUT = Path(__file__).parents[1] / "turnrec/_formats"
INSTALLED = Path(os.environ["TURNREC_AGENTS"])
MODULES = INSTALLED / "node_modules"


def start(*command):
    """Starts a program with no settings, in the current folder, which is also its home."""
    environment = {
        "HOME": os.getcwd(),
        "PATH": f"{INSTALLED / 'bin'}:{Path(shutil.which('node')).parent}:/usr/bin:/bin",
        "ANTHROPIC_API_KEY": "none",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "npm_config_offline": "true",
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=environment, text=True, **pipes)


def printed(*command):
    with start(*command) as process:
        return json.load(process.stdout)


def evaluated(module, expression):
    """The value of a JavaScript expression, in which the module is `m`."""
    script = f"const m = await import({json.dumps(module.as_uri())});"
    script += f"console.log(JSON.stringify({expression}))"
    return printed("node", "--input-type=module", "-e", script)


def ask(process, **request):
    """Sends Claude Code a control request, as its SDK does."""
    line = {"type": "control_request", "request_id": "1", "request": request}
    print(json.dumps(line), file=process.stdin, flush=True)
    answer = next(r for r in map(json.loads, process.stdout) if r["type"] == "control_response")
    return answer["response"].get("response")


def claude_names(offered):
    """Claude Code lists only its newest models, so it is also asked about Anthropic's others."""
    names = {"best", "opusplan", *(each[k] for each in offered for k in ("value", "resolvedModel"))}
    names |= {f"{name}[1m]" for name in names - {"default"}}
    for recipient in map(model_named, listed_models()):
        if recipient["provider"] == "anthropic":
            names.add(recipient["model"])
            # Claude Code believes this suffix of any model.
            if default_window(recipient, ANTHROPIC)[0] >= 1_000_000:
                names.add(f"{recipient['model']}[1m]")
    return names


def claude_code():
    streams = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
    with start("claude", "-p", *streams) as process:
        for name in claude_names(ask(process, subtype="initialize")["models"]):
            ask(process, subtype="apply_flag_settings", settings={"model": name})
            usage = ask(process, subtype="get_context_usage", detail="summary")
            if usage["autocompactSource"] != "unknown-model":
                # Where it reports a window "ahead", that is the one by which it compacts.
                window = usage.get("autoWindowAhead", usage["maxTokens"])
                resolved = usage["model"].removesuffix("[1m]")
                yield name, {"name": resolved, "window": window, "max_window": usage["maxTokens"]}
        process.communicate()


def codex():
    for model in printed("codex", "debug", "models", "--bundled")["models"]:
        sizes = (model["context_window"], model["max_context_window"])
        window, most = (size * model["effective_context_window_percent"] // 100 for size in sizes)
        yield model["slug"], {"window": window, "max_window": most}


def gemini_cli():
    core = min(MODULES.glob("@google/gemini-cli/bundle/core-*.js"))
    aliases = "Object.keys(m).filter(k => k.startsWith('GEMINI_MODEL_ALIAS_')).map(k => m[k])"
    pairs = f"[...m.VALID_GEMINI_MODELS, ...{aliases}].map(name => [name, m.tokenLimit(name)])"
    for name, window in evaluated(core, pairs):
        yield name, {"window": window}


def opencode():
    with start("opencode", "serve", "--port", "4096") as server:
        try:
            next(line for line in server.stdout if "listening" in line)
            with build_opener(ProxyHandler({})).open("http://127.0.0.1:4096/provider") as response:
                providers = json.load(response)["all"]
        finally:
            server.terminate()
    for provider in providers:
        for name, model in provider["models"].items():
            limit = model["limit"]
            if model["capabilities"]["toolcall"] and limit["context"]:
                window = min(limit.get("input") or limit["context"], limit["context"])
                row = {"provider": provider["id"], "window": window}
                row |= {"input": window} if limit.get("input") else {}
                row |= {"output": limit["output"]} if 0 < limit["output"] < MOST_OUTPUT else {}
                yield name, row


def pi():
    catalog = MODULES / "@earendil-works/pi-ai/dist/providers/all.js"
    for model in evaluated(catalog, "m.getBuiltinProviders().flatMap(p => m.getBuiltinModels(p))"):
        if model["contextWindow"] > 0:
            yield model["id"], {"provider": model["provider"], "window": model["contextWindow"]}


PACKAGES = {
    claude_code: "@anthropic-ai/claude-code",
    codex: "@openai/codex",
    gemini_cli: "@google/gemini-cli",
    opencode: "opencode-ai",
    pi: "@earendil-works/pi-coding-agent",
}


def table(models, package):
    """The file's text. Models with the same figures share a row, and each row is one line."""
    groups = defaultdict(set)
    for name, row in models():
        groups[tuple(row.items())].add(name)
    rows = (dict(row, models=sorted(names)) for row, names in groups.items())
    lines = ",\n".join(sorted(json.dumps(row, separators=(",", ":")) for row in rows))
    version = json.loads((MODULES / package / "package.json").read_bytes())["version"]
    return f'{{"source":"{package} {version}","windows":[\n{lines}\n]}}\n'


if __name__ == "__main__":
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this network has more than loopback; README.md says how to run this")
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        for models, package in PACKAGES.items():
            (OUT / models.__name__ / "windows.json").write_text(table(models, package), "ascii")
