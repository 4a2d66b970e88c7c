"""Makes the files of the site's Downloads page. One commit gives the same bytes each time."""

import gzip
import hashlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
JAVASCRIPT = ROOT / "reference" / "javascript"
VERSION = json.loads((JAVASCRIPT / "package.json").read_bytes())["version"]
SUITE = ["conformance/README.md", "conformance/cases", "conformance/cases.schema.json", "LICENSE"]
SCHEMAS = [ROOT / "schemas" / "1.0", ROOT / "schemas" / "codegen"]
# A fixed time, as the wheel and the npm tarball have one.
TIME = 1_580_601_600


def python(folder: Path) -> tuple[Path, Path]:
    """The wheel, and the sdist that it is built from."""
    command = [sys.executable, "-m", "build", "--quiet", "--no-isolation", "-o", str(folder)]
    subprocess.run([*command, ROOT], check=True)
    return next(folder.glob("*.whl")), folder / f"turnrec-{VERSION}.tar.gz"


def javascript(folder: Path, repository: str) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        skipped = shutil.ignore_patterns("node_modules", "types")
        package = Path(shutil.copytree(JAVASCRIPT, Path(scratch, "package"), ignore=skipped))
        (package / "node_modules").symlink_to(JAVASCRIPT / "node_modules")
        shutil.copy(ROOT / "LICENSE", package)
        if repository:  # npm takes a package from a workflow only if it names that repository.
            member = f"repository.url=git+{repository}.git"
            subprocess.run(["npm", "pkg", "set", member], cwd=package, check=True)
        command = ["npm", "pack", "--loglevel=warn", "--pack-destination", str(folder)]
        subprocess.run(command, cwd=package, check=True)
    return next(folder.glob("*.tgz"))


def archive(folder: Path, name: str, paths: list[Path]) -> Path:
    """A tar.gz file that unpacks to the folder `name`, with these files and folders in it."""

    def plain(member: tarfile.TarInfo) -> tarfile.TarInfo:
        mode = 0o755 if member.isdir() else 0o644
        return member.replace(mtime=TIME, mode=mode, uid=0, gid=0, uname="", gname="", deep=False)

    made = folder / f"{name}-{VERSION}.tar.gz"
    with gzip.GzipFile(made, "wb", mtime=TIME) as packed, tarfile.open(None, "w", packed) as tar:
        for path in paths:
            tar.add(path, f"{name}/{path.name}", filter=plain)
    return made


def make(folder: Path, repository: str) -> dict[str, Path]:
    """Writes the files and SHA256SUMS. Gives each file under the page's words for it."""
    wheel, sdist = python(folder)
    examples = sorted((ROOT / "spec" / "examples").iterdir())
    files = {
        "The Python library and command": wheel,
        "The JavaScript library": javascript(folder, repository),
        "The JSON Schemas": archive(folder, "turnrec-schemas", SCHEMAS),
        "The conformance suite": archive(folder, "turnrec-suite", [ROOT / p for p in SUITE]),
        "The examples of the guides": archive(folder, "turnrec-examples", examples),
        "The source of all of these": sdist,
    }
    sums = "".join(f"{digest(file)}  {file.name}\n" for file in files.values())
    (folder / "SHA256SUMS").write_text(sums, "utf-8")
    return files


def digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def listing(files: dict[str, Path]) -> str:
    """The page's list, in Markdown."""
    return "\n".join(
        f"- **{what}**: [{file.name}]({file.name}), {file.stat().st_size / 1000:,.0f}&nbsp;kB<br>"
        f'<small class="digest">SHA-256 {digest(file)}</small>'
        for what, file in files.items()
    )
