import pytest

from support import model, scripted


@pytest.fixture
def server(monkeypatch, tmp_path):
    """The SDKs reach this, and the working folder is empty."""
    monkeypatch.chdir(tmp_path)
    with scripted.serving() as script:
        for name, value in model.variables(script.url).items():
            monkeypatch.setenv(name, value)
        yield script
