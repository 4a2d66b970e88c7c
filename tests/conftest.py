import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from support.site import built
from turnrec._cli import main

# The scanner takes seconds to compile its rules, so all tests share one cache outside the home.
_SCANNER_CACHE = "KF_RULE_CACHE_DIR"
os.environ[_SCANNER_CACHE] = str(Path(__file__).parents[1] / ".pytest_cache" / "scanner")
# An export for Codex reads its settings, which must not be those of whoever runs the tests.
os.environ["CODEX_HOME"] = str(Path(__file__).parents[1] / ".pytest_cache" / "codex")

# These fixtures give what `.ci/run` cannot install: the real files, and a release's commit.
_MAY_BE_MISSING = {"corpus", "source"}
# A test that uses one of these fixtures is `slow` without saying so.
_SLOW_FIXTURES = {"browser", "sites", *_MAY_BE_MISSING}


@pytest.hookimpl(tryfirst=True)  # Before `-m` selects.
def pytest_collection_modifyitems(items):
    for item in items:
        if _SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if not _MAY_BE_MISSING.intersection(item.fixturenames):
        _fail_if_skipped_in_ci(report)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    _fail_if_skipped_in_ci(report)
    return report


def _fail_if_skipped_in_ci(report):
    if os.environ.get("TURNREC_SKIP_NOTHING") and report.skipped:
        if hasattr(report, "wasxfail"):  # pytest reports an expected failure as skipped.
            return
        _, _, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"{reason}, but TURNREC_SKIP_NOTHING is set"


@pytest.fixture(scope="session")
def corpus():
    """A folder of real files that other tools wrote. They are not ours to ship."""
    if not os.environ.get("TURNREC_CORPUS"):
        pytest.skip("TURNREC_CORPUS names no folder of real files")
    return Path(os.environ["TURNREC_CORPUS"]).resolve()


@pytest.fixture(scope="session")
def run():
    """Runs the command line in this process. A traceback fails the test."""

    def run(*args, input=None):
        return CliRunner().invoke(main, [str(a) for a in args], input, catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    """A folder with the whole site as each builder makes it, under the builder's name."""
    return built(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def site(sites):
    return sites / "mkdocs"


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home, with no variable left that could lead to the real agents or their files."""
    for name in set(os.environ) - {
        "SYSTEMROOT",
        "PYTHONPATH",
        "PYTEST_CURRENT_TEST",
        _SCANNER_CACHE,
    }:
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    # On Windows, the data folder does not follow the home.
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(tmp_path / "home/AppData/Local"))
    monkeypatch.setenv("PATH", str(tmp_path / "home" / "bin"))
    return tmp_path / "home"


@pytest.fixture
def key(tmp_path):
    """The path of a new private key in OpenSSH's form. Its public half has .pub added."""
    private = Ed25519PrivateKey.generate()
    path = tmp_path / "key"
    path.write_bytes(private.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()))
    public = private.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    path.with_suffix(".pub").write_bytes(public + b" a comment\n")
    return path


def pytest_make_parametrize_id(val, argname):
    """Bytes hold salts and keys that differ from run to run, and parallel workers must agree."""
    return argname if isinstance(val, bytes) else None
