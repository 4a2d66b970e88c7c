"""The built site, as files and in a browser."""

import os
import re
import subprocess
import sys
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from support.browsing import NAMES, chromium
from support.model import serving
from support.pages import ROOT
from support.programs import need

BASE = "any/base"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host") / BASE
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    subprocess.run(command, cwd=ROOT, env={**os.environ, "SITE_URL": ""}, check=True)
    return folder


class Addresses(HTMLParser):
    """Every address in a page, but for the links to other hosts that a person may follow."""

    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            address = name in ("href", "src", "srcset", "data", "action", "poster")
            if address and not (tag == "a" and urlsplit(value).netloc):
                self.found.append(value)


def test_every_address_is_relative_and_leads_to_a_file(site):
    files = [path for path in site.rglob("*") if path.suffix in (".html", ".css", ".svg")]
    assert len(files) > 20
    for path in files:
        text = path.read_text("utf-8")
        styled = re.findall(r"""(?:url\(|@import ["'])["']?([^"')]*)""", text)
        for url in map(urlsplit, styled + Addresses(text).found * (path.suffix != ".css")):
            assert (url.netloc, url.scheme) in (("", ""), ("", "data")), path
            # The 404 page is served at any depth, so it cannot be relative.
            if not url.scheme and path.name != "404.html":
                target = (path.parent / url.path).resolve()
                assert target.is_relative_to(site.resolve()), (path, url.path)
                assert target.exists(), (path, url.path)


def test_the_generators_are_left_out(site):
    assert list(site.rglob("*.py")) == []


def test_the_schemas_and_every_rule_have_their_addresses(site):
    for name in ("entry.schema.json", "later.schema.json"):
        assert (site / "1.0" / name).read_bytes() == (ROOT / "schemas" / "1.0" / name).read_bytes()
        assert (ROOT / "spec" / "1.0" / name).samefile(ROOT / "schemas" / "1.0" / name)
    rules = re.findall(r"(?m)^#### `(.+)`", (ROOT / "spec" / "1.0" / "index.md").read_text("utf-8"))
    assert rules
    assert re.findall('<h4 id="(.+?)"', (site / "1.0" / "index.html").read_text("utf-8")) == rules


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


def test_a_browser_asks_for_nothing_outside_the_base_path(site):
    need(*NAMES)
    faults = []
    with (
        serving(partial(Files, directory=site.parents[1])) as host,
        chromium() as browser,
    ):
        home = f"{host}/{BASE}/"
        page = browser.new_page()
        page.route(
            lambda url: not url.startswith(home),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        page.on("response", lambda got: got.status >= 400 and faults.append(got.url))
        page.on("pageerror", lambda error: faults.append(error))
        for path in ("1.0/", ""):
            page.goto(home + path)
        page.get_by_role("textbox", name="Search").press_sequentially("budget")
        found = page.locator(".md-search-result__link").first
        expect(found).to_have_attribute("href", re.compile(re.escape(home)), timeout=60_000)
    assert faults == []
