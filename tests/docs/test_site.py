"""The built site, as files and in a browser."""

import re
from html.parser import HTMLParser
from urllib.parse import urlsplit

import pytest

from support.browsing import NAMES, chromium, expect
from support.pages import ROOT
from support.programs import need
from support.site import BUILDERS, hosting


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
    codegen = "codegen/entry.schema.json"
    assert (site / codegen).read_bytes() == (ROOT / "schemas" / codegen).read_bytes()
    for name in ("entry.schema.json", "later.schema.json"):
        assert (site / "1.0" / name).read_bytes() == (ROOT / "schemas" / "1.0" / name).read_bytes()
        assert (ROOT / "spec" / "1.0" / name).samefile(ROOT / "schemas" / "1.0" / name)
    rules = re.findall(r"(?m)^#### `(.+)`", (ROOT / "spec" / "1.0" / "index.md").read_text("utf-8"))
    assert rules
    assert re.findall('<h4 id="(.+?)"', (site / "1.0" / "index.html").read_text("utf-8")) == rules


@pytest.fixture(scope="module")
def browser():
    need(*NAMES)
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, site):
    """Opens a page of a builder's site. An error, or a request outside the site, fails the test."""
    faults = []
    with hosting(site) as host, browser.new_page() as page:
        page.on("response", lambda got: got.status >= 400 and faults.append(got.url))
        page.on("pageerror", lambda error: faults.append(error))

        def visit(path, builder="mkdocs"):
            home = f"{host}/base/{builder}/"
            page.route(
                lambda url: not url.startswith(home),
                lambda route: (faults.append(route.request.url), route.abort()),
            )
            page.goto(home + path)
            return page

        yield visit
    assert faults == []


def test_a_search_for_schema_leads_to_the_schemas(visit):
    page = visit("1.0/")
    page.get_by_role("textbox", name="Search").fill("schema")
    page.keyboard.press("End")
    found = page.locator(".md-search-result__link").first
    expect(found).to_contain_text("JSON Schemas")
    found.click()
    expect(page.get_by_role("link", name="entry.schema.json")).to_be_visible()


def test_the_front_page_fits_a_phone_and_its_picture_can_be_read(visit):
    page = visit("")
    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()
    scale = page.locator("picture img").evaluate("(img) => img.width / img.naturalWidth")
    assert scale > 0.8
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_validator_works_when_zensical_builds_it(visit):
    page = visit("validator/", BUILDERS[1])
    page.locator("#validator-text").fill('type: header\nturnrec: "1.0"\nid: r\n')
    expect(page.locator("#validator-verdict")).to_contain_text("Valid. 1 entry.")
