import pytest


@pytest.fixture
def project(home, monkeypatch):
    """The current folder, on a machine whose home is empty."""
    folder = (home.parent / "it's a project").resolve()
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder
