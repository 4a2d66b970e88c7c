"""The built site. One run of the tests builds it once, however many workers it has."""

import os
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import portalocker

from support.model import serving
from support.pages import ROOT
from support.programs import need, need_node_packages

BUILDERS = ("mkdocs", "zensical")
REPOSITORY = "https://git.example.com/turnrec"


def built(base):
    """The folder that holds each builder's site. `base` is this process's temporary folder."""
    need("npm")
    need_node_packages()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    # `.ci/run` names a new folder, which its runs of pytest share.
    folder = Path(os.environ.get("TURNREC_SITES") or shared) / "host" / "base"
    folder.mkdir(parents=True, exist_ok=True)
    with portalocker.Lock(folder / "lock", timeout=600):
        if not all((folder / name).exists() for name in BUILDERS):
            script = ROOT / "spec" / "generate" / "build_site.py"
            outs = [f"--{name}={folder / name}" for name in BUILDERS]
            command = [sys.executable, script, *outs, "--repository", REPOSITORY]
            subprocess.run(command, env={**os.environ, "SITE_URL": ""}, check=True)
    return folder


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


def hosting(site):
    """Serves on loopback, and gives the host's address. The site is at /base/BUILDER/ on it."""
    return serving(partial(Files, directory=site.parents[1]))
