"""The packages' version, and the versions that the lock file pins."""

import json
import re

from support.pages import ROOT

JAVASCRIPT = ROOT / "reference" / "javascript"
VERSION = json.loads((JAVASCRIPT / "package.json").read_bytes())["version"]


def test_the_version_cannot_be_taken_for_the_formats():
    assert re.fullmatch(r"20\d\d\.([1-9]|1[0-2])\.\d+", VERSION)


def test_the_changelog_starts_with_this_version():
    changelog = (ROOT / "spec" / "changelog.md").read_text("utf-8")
    assert re.search("(?m)^## (.+)", changelog)[1] == VERSION


def test_the_lock_file_has_this_version():
    lock = json.loads((JAVASCRIPT / "package-lock.json").read_bytes())
    assert lock["version"] == lock["packages"][""]["version"] == VERSION


def test_the_lock_file_names_no_host():
    """It pins by name, version and hash, so that it installs from any registry."""
    lines = (JAVASCRIPT / "package-lock.json").read_text().splitlines()
    found = [line.strip() for line in lines if "://" in line]
    assert not found, "remove each package's `resolved` and `funding`"
