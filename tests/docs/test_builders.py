"""The script that builds the site, and that Zensical builds the same one as MkDocs."""

import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import urljoin

import pytest

from support.pages import PAGES, ROOT
from support.site import BUILDERS, REPOSITORY

pytestmark = pytest.mark.slow

GENERATE = ROOT / "spec" / "generate"


class Content(HTMLParser):
    """What a page says: its words, its headings' ids, and where its links and pictures lead."""

    def __init__(self, site, name):
        super().__init__()
        self.url, self.text, self.marks = f"http://site/{name}", "", []
        page = (site / name).read_text("utf-8")
        self.feed(page[page.index("<article") : page.index("</article>")])

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.marks += [urljoin(self.url, found[n]) for n in ("href", "src", "srcset") if n in found]
        if tag in ("h1", "h2", "h3", "h4"):
            self.marks.append(found.get("id"))

    def handle_data(self, data):
        self.text += data


def ours(site):
    """The site's files, without those of the builder's theme and search."""
    theirs = ("assets/images", "assets/javascripts", "assets/stylesheets", "search", "sitemap")
    names = (path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file())
    return {name for name in names if not name.startswith((*theirs, "objects.inv", "404.html"))}


def test_zensical_builds_the_same_pages_and_files(sites):
    one, other = (sites / name for name in BUILDERS)
    assert ours(one) == ours(other) > {"1.0/index.html", "validator/turnrec/yaml.js"}
    for name in sorted(ours(one)):
        if name.endswith(".html"):
            first, second = Content(one, name), Content(other, name)
            assert first.text.split() == second.text.split(), name
            assert first.marks == second.marks, name
        else:
            assert (one / name).read_bytes() == (other / name).read_bytes(), name


@pytest.mark.parametrize("builder", BUILDERS)
def test_every_page_links_the_repository_and_has_its_versions(sites, builder):
    for path in (sites / builder).rglob("index.html"):
        page = path.read_text("utf-8")
        assert f'<a href="{REPOSITORY}">' in page, path
        assert "-VERSION" not in page, path


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(GENERATE)
    return __import__("build_site")


def test_the_repository_is_named_only_when_it_is_given(script):
    assert script.repository_marks("") == {}
    assert "OWNER/REPOSITORY" not in script.repository_marks(REPOSITORY)
    marks = script.repository_marks("https://github.com/OWNER/turnrec/")
    assert marks["OWNER/REPOSITORY"] == "OWNER/turnrec"
    pages = "".join(page.read_text("utf-8") for page in PAGES if page.name != "contributing.md")
    assert all(mark in pages for mark in marks)


def test_an_archive_does_not_depend_on_its_files_times_or_modes(script, tmp_path):
    case = tmp_path / "case"
    case.write_text("one")
    first = script.downloads.archive(tmp_path, "a", [case]).read_bytes()
    case.chmod(0o600)
    case.write_text("one")
    assert script.downloads.archive(tmp_path, "a", [case]).read_bytes() == first


def test_a_folder_that_is_no_site_is_not_replaced(tmp_path):
    (tmp_path / "mine").write_text("kept")
    command = [sys.executable, GENERATE / "build_site.py", "--mkdocs", tmp_path]
    assert b"other than a built site" in subprocess.run(command, capture_output=True).stderr
    assert (tmp_path / "mine").read_text() == "kept"
