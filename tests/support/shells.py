"""A program that prints its arguments, and words that a shell could take for something else."""

import json
import subprocess
import sys

PRINT_ARGUMENTS = "import json, sys; print(json.dumps(sys.argv[1:]))"
# Every shell of Windows reads these alike.
COMMON = ["plain", "two words", "it's", "R&D (old); a|b <c>", "Zoë言葉", "opus[1m]", "@a,b", "-a.b"]
COMMON += ["#x", "~", "{a}", "^", "*", "1kb", "007", "--model=a/b", "C:\\a b\\c", "it\u2019s"]
# PowerShell and bash read these alike.
EXPANDING = ["$HOME", "$(exit)", "`a`", "%PATH%", "\\\\server\\a\\", "\u201cquoted\u201d"]


def printer(folder):
    """The command of an executable in this new folder, for a POSIX system."""
    folder.mkdir()
    (folder / "python").symlink_to(sys.executable)
    return [folder / "python", "-c", PRINT_ARGUMENTS]


def printed(*args, **options):
    return json.loads(subprocess.run(*args, **options, capture_output=True, check=True).stdout)
