"""A shell as a user has it, without the environment that the tests run in."""

import os
import subprocess
import sys


def sh(command, folder, venv=None, status=0, **more):
    """Runs a shell command, with only the system's programs and those of `venv` on the PATH."""
    ours = os.path.dirname(sys.executable)
    path = [each for each in os.environ["PATH"].split(os.pathsep) if each != ours]
    variables = {
        **{name: value for name, value in os.environ.items() if not name.startswith("PYTHON")},
        "PATH": os.pathsep.join([str(venv / "bin"), *path] if venv else path),
        "PRE_COMMIT_HOME": str(folder.parent / "pre-commit"),
        **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
        **more,
    }
    done = subprocess.run(
        ["bash", "-ec", command], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done
