"""The lock file pins by name, version and hash, so that it installs from any registry."""

from support.pages import ROOT


def test_it_names_no_host():
    lines = (ROOT / "reference" / "javascript" / "package-lock.json").read_text().splitlines()
    found = [line.strip() for line in lines if "://" in line]
    assert not found, "remove each package's `resolved` and `funding`"
