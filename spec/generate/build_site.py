"""Builds the whole site: the pages, the downloads and the validator's YAML parser.

What is generated goes into a copy of spec/ before the builder runs. So the site needs no hook or
plug-in, and MkDocs and Zensical can both build it.
"""

import argparse
import html
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import downloads
from downloads import JAVASCRIPT, ROOT

PARSER = JAVASCRIPT / "node_modules" / "js-yaml"


def repository_marks(url: str) -> dict[str, str]:
    """What the pages' marks become. Without an address they stay, and name no repository."""
    marks = {}
    if url:
        marks["<!-- repository -->"] = f"The source is in [turnrec's repository]({url})."
        marks["<!-- where to propose -->"] = (
            f"Open an issue or a pull request in [turnrec's repository]({url})."
        )
    if urlsplit(url).hostname == "github.com":
        marks["OWNER/REPOSITORY"] = urlsplit(url).path.strip("/")
    return marks


def stage(folder: Path, repository: str) -> None:
    """Fills the folder with all that a builder reads."""
    shutil.copy(ROOT / "mkdocs.yml", folder)
    for included in ("conformance", "reference"):  # Some pages include a README from these.
        (folder / included).symlink_to(ROOT / included)
    # This follows the symlink to the JavaScript's source, which Zensical would not.
    pages = shutil.copytree(ROOT / "spec", folder / "spec")

    validator = pages / "validator"
    shutil.copy(PARSER / "dist" / "browser" / "js-yaml.esm.min.mjs", validator / "js-yaml.js")
    shutil.copy(PARSER / "LICENSE", validator / "js-yaml.LICENSE.txt")

    front = (pages / "index.md").read_text("utf-8")
    for name, record in re.findall(r'(?ms)^```yaml title="(.+?)"\n(.*?)^```', front):
        (pages / name).write_text(record, "utf-8")

    files = downloads.make(pages / "downloads", repository)
    words = {re.sub(r"\d+(\.\d+)+", "VERSION", file.name): file.name for file in files.values()}
    words["<!-- downloads -->"] = downloads.listing(files)
    words |= repository_marks(repository)
    for page in pages.rglob("*.md"):
        text = page.read_text("utf-8")
        for mark, replacement in words.items():
            text = text.replace(mark, replacement)
        page.write_text(text, "utf-8")


def build(folder: Path, builder: str, repository: str, out: Path) -> None:
    link = f'<a href="{html.escape(repository)}">turnrec\'s repository</a>' if repository else ""
    command = [sys.executable, "-m", builder, "build", "--strict"]
    subprocess.run(command, cwd=folder, env={**os.environ, "SITE_FOOTER": link}, check=True)
    if out.exists():
        shutil.rmtree(out)
    shutil.move(folder / "site", out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mkdocs", type=Path, metavar="FOLDER", help="build with MkDocs into it")
    parser.add_argument("--zensical", type=Path, metavar="FOLDER", help="the same, with Zensical")
    parser.add_argument("--repository", default="", metavar="URL", help="its public address")
    options = parser.parse_args()
    outs = {name: out for name in ("mkdocs", "zensical") if (out := getattr(options, name))}
    if not outs:
        parser.error("give --mkdocs or --zensical")
    for out in outs.values():
        if out.exists() and any(out.iterdir()) and not (out / "sitemap.xml").exists():
            parser.error(f"{out} would be replaced, and holds something other than a built site")
    if not PARSER.is_dir():
        parser.error("run `npm ci` in reference/javascript first")
    with tempfile.TemporaryDirectory() as scratch:
        stage(Path(scratch), options.repository)
        for builder, out in outs.items():
            build(Path(scratch), builder, options.repository, out)


if __name__ == "__main__":
    main()
