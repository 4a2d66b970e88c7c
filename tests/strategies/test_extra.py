import importlib
import sys

import pytest


def test_without_hypothesis_the_error_names_the_extra(monkeypatch, run):
    monkeypatch.setitem(sys.modules, "hypothesis", None)
    monkeypatch.delitem(sys.modules, "turnrec.strategies", raising=False)
    with pytest.raises(ModuleNotFoundError, match=r"turnrec\[hypothesis\]"):
        importlib.import_module("turnrec.strategies")
    done = run("conformance", "--fuzz", 1, "--", "adapter")
    assert (done.exit_code, "turnrec[hypothesis]" in done.stderr) == (2, True)
