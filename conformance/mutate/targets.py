"""A copy of each implementation, in which one mutant at a time meets the cases."""

import compileall
import importlib
import json
import os
import resource
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from py_compile import PycInvalidationMode

from python_mutants import mutants_of

from turnrec._conformance import adapter
from turnrec._conformance.command import Command, Crash
from turnrec._conformance.judge import fault_in

HERE = Path(__file__).parent
REFERENCE = HERE.parents[1] / "reference"


class Target:
    def __init__(self, folder, cases):
        self.copy, self.files = folder / "copy", {}
        for number, case in enumerate(cases):
            self.files[case.name] = file = folder / f"{number}.turnrec.jsonl"
            file.write_bytes(case.content())

    @contextmanager
    def mutated(self, mutant):
        file = self.copy / mutant["file"]
        source = file.read_text("utf-8")
        start, end = mutant["start"], mutant["start"] + len(mutant["old"])
        assert source[start:end] == mutant["old"]
        file.write_text(source[:start] + mutant["new"] + source[end:], "utf-8")
        try:
            yield
        finally:
            file.write_text(source, "utf-8")

    def passes(self, case, ask):
        answers = (
            (ask(c.operation, str(self.files[case.name]), c.options), c) for c in case.checks
        )
        return not any(fault_in(answer, check, "verifier") for answer, check in answers)


class Python(Target):
    FILES = (
        *(f"_core/{name}.py" for name in ("anchors", "checker", "context", "digests", "graph")),
        *(f"_core/{name}.py" for name in ("fast", "rules", "signatures", "values")),
        "_files/jsonl.py",
    )
    # What runs only after the first problem, words a message, or is outside the protocol.
    LEFT_OUT = ("skip", "excuse", "copy", "add_new", "_call_excused", "_kind_of", "parse_recipient")
    # These are not mutated, and importing them again would compile the schemas again.
    KEPT = ("turnrec._bundled", "turnrec._core.errors", "turnrec._core.shape", "turnrec._core.text")

    def __init__(self, folder, cases):
        super().__init__(folder, cases)
        shutil.copytree(REFERENCE / "turnrec", self.copy / "turnrec")
        compileall.compile_dir(
            self.copy, quiet=1, force=True, invalidation_mode=PycInvalidationMode.CHECKED_HASH
        )
        for case in cases:  # So that each fork finds the libraries loaded.
            if not case.repeat:
                self.passes(case, adapter.answer)

    def mutants(self):
        found = (m for name in self.FILES for m in mutants_of(self.copy, f"turnrec/{name}"))
        return [mutant for mutant in found if mutant["scope"] not in self.LEFT_OUT]

    def first_failing(self, cases, seconds):
        if not cases:
            return None
        progress, child_end = os.pipe()
        if not (child := os.fork()):
            try:
                resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
                self._run(cases, child_end)
            finally:
                os._exit(0)
        os.close(child_end)
        with open(progress, "rb") as pipe:
            passed = len(pipe.read())
        os.waitpid(child, 0)
        return cases[passed].name if passed < len(cases) else None

    def _run(self, cases, progress):
        """Writes a byte for each case that passes. The judge keeps the modules that it has."""
        for name in [name for name in sys.modules if name.partition(".")[0] == "turnrec"]:
            if name not in self.KEPT:
                del sys.modules[name]
        sys.path.insert(0, str(self.copy))
        sys.dont_write_bytecode = True
        answer = importlib.import_module(adapter.__name__).answer
        for case in cases:
            if not self.passes(case, lambda *question: json.loads(json.dumps(answer(*question)))):
                return
            os.write(progress, b".")


class JavaScript(Target):
    FILES = (
        *("checks", "context", "digests", "json", "lines", "links", "parse", "rules", "shape"),
        *("signatures", "validate", "validator", "verify", "write"),
    )
    # As for Python, and the hash for browsers, which Node does not run.
    LEFT_OUT = ("skip", "#salvage", "report", "expected", "name", "encode", "checkJson", "webHash")

    def __init__(self, folder, cases):
        super().__init__(folder, cases)
        ignored = shutil.ignore_patterns("node_modules")
        shutil.copytree(REFERENCE / "javascript", self.copy, ignore=ignored)
        script = 'ulimit -t "$0"; exec node --single-threaded "$@"'
        self.command = Command(["sh", "-c", script, "10", str(self.copy / "adapter.js")], 3600)

    def mutants(self):
        command = ["node", HERE / "javascript_mutants.mjs", *(f"src/{n}.js" for n in self.FILES)]
        found = subprocess.run(command, cwd=self.copy, stdout=subprocess.PIPE, check=True).stdout
        return [mutant for mutant in json.loads(found) if mutant["scope"] not in self.LEFT_OUT]

    def first_failing(self, cases, seconds):
        self.command.arguments[3] = str(seconds)
        with self.command as command:
            for case in cases:
                try:
                    if not self.passes(case, command.ask):
                        return case.name
                except Crash:
                    return case.name
        return None
