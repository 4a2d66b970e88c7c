"""A single file that Windows cannot name stops `git clone` and `pip install` there."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]
UNUSABLE = re.compile(r'^(aux|con|nul|prn|com\d|lpt\d)(\.|$)|[<>:"|?*\\]|[. ]$', re.IGNORECASE)


def test_every_file_can_exist_on_windows_and_macos():
    folders = ("conformance", "reference/turnrec", "schemas", "spec", "tests")
    paths = [path for folder in folders for path in (ROOT / folder).rglob("*")]
    assert [path for path in paths if UNUSABLE.search(path.name)] == []
    assert [name for name, n in Counter(str(p).lower() for p in paths).items() if n > 1] == []
