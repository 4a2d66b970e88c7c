"""The built site, as files and in a browser."""

import re
import tarfile
from html.parser import HTMLParser
from urllib.parse import urlsplit

import pytest

from support.browsing import NAMES, chromium, expect
from support.pages import PAGES, ROOT
from support.programs import need
from support.site import BUILDERS, REPOSITORY, hosting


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


def test_the_schemas_can_be_downloaded(site):
    (archive,) = site.glob("downloads/turnrec-schemas-*.tar.gz")
    assert f'href="{archive.name}"' in (site / "downloads" / "index.html").read_text("utf-8")
    with tarfile.open(archive) as tar:
        packed = {each.name: tar.extractfile(each).read() for each in tar if each.isfile()}
    assert packed == {
        f"turnrec-{path.relative_to(ROOT).as_posix()}": path.read_bytes()
        for path in ROOT.glob("schemas/*/*.json")
    }


def test_only_a_site_with_a_repository_says_to_open_an_issue(site):
    assert [page for page in PAGES if "open an issue" in page.read_text("utf-8").lower()] == []
    built = (site / "status" / "index.html").read_text("utf-8")
    assert f'Open an issue or a pull request in <a href="{REPOSITORY}">' in built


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


@pytest.mark.parametrize(
    ("query", "guide"),
    [
        ("leaked API key", "redact-a-secret"),
        ("continue session in Codex", "resume-in-another-agent"),
    ],
)
def test_a_search_for_a_task_puts_its_guide_first(visit, query, guide):
    page = visit("")
    page.get_by_role("textbox", name="Search").fill(query)
    page.keyboard.press("End")
    found = page.locator(".md-search-result__link").first
    expect(found).to_have_attribute("href", re.compile(f"/guides/{guide}/"))


@pytest.mark.parametrize(
    ("path", "words", "link"),
    [
        ("", ["Claude Code", "Codex", "turnrec resume"], "resume-in-another-agent/"),
        (
            "guides/redact-a-secret/",
            ["regular expression", "--secrets", "where the session's record is"],
            "manual/records/#redact",
        ),
        ("guides/write-a-reader/", ["conformance protocol"], "conformance/"),
        ("downloads/", ["appends", "AI SDK", "audits"], "manual/javascript/"),
    ],
)
def test_a_page_says_what_its_reader_came_for(visit, path, words, link):
    article = visit(path).locator("article")
    text = " ".join(article.inner_text().split())
    assert [each for each in words if each not in text] == []
    expect(article.locator(f"a[href$='{link}']").first).to_be_visible()


def test_the_guide_to_redaction_types_the_secret_only_to_make_its_example():
    guide = (ROOT / "spec" / "guides" / "redact-a-secret.md").read_text("utf-8")
    (line,) = (line for line in guide.splitlines() if re.search(r"sk-live-\w", line))
    assert line.endswith("> chat.md")


# The theme draws the focus of its hidden radio button on the label that follows it.
FOCUS_IS_IN_SIGHT = """() => {
  const focused = document.activeElement;
  const drawn = focused.matches(".md-option") ? focused.nextElementSibling : focused;
  const [{ x, y, width, height }] = drawn.getClientRects();
  return drawn.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


@pytest.mark.parametrize("builder", BUILDERS)
@pytest.mark.parametrize("width", [375, 1200])
def test_tab_never_takes_the_focus_out_of_sight(visit, builder, width):
    page = visit("guides/redact-a-secret/", builder)
    page.set_viewport_size({"width": width, "height": 800})
    for _ in range(10):
        page.keyboard.press("Tab")
        page.wait_for_function(FOCUS_IS_IN_SIGHT)
    expect(page.locator("article :focus")).to_have_count(1)


@pytest.mark.parametrize("builder", BUILDERS)
def test_a_keyboard_works_the_menu_of_a_narrow_window(visit, builder):
    page = visit("guides/redact-a-secret/", builder)
    page.set_viewport_size({"width": 1200, "height": 800})
    menu = page.get_by_role("button", name="Menu")

    def press(key, focused):
        page.keyboard.press(key)
        expect(page.locator(":focus")).to_have_text(focused)
        page.wait_for_function(FOCUS_IS_IN_SIGHT)

    menu.focus()
    press("Space", "Guides")
    expect(menu).to_have_attribute("aria-expanded", "true")
    page.keyboard.press("Escape")
    expect(menu).to_be_focused()
    expect(menu).to_have_attribute("aria-expanded", "false")
    press("Enter", "Guides")
    press("Enter", "Guides")  # From the section's title, back to the list of sections.
    press("Tab", "Manual")
    press("Tab", "Reference")
    press("Enter", "Reference")
    press("Tab", "Fields")
    page.keyboard.press("Enter")
    page.wait_for_url("**/reference/fields/")


@pytest.mark.parametrize("builder", BUILDERS)
def test_on_a_phone_every_cell_of_the_table_of_fields_is_on_the_screen(visit, builder):
    page = visit("reference/fields/", builder)
    expect(page.locator("thead").first).to_be_visible()
    page.set_viewport_size({"width": 375, "height": 667})
    expect(page.locator("thead").first).to_be_hidden()
    edges = page.locator("td").evaluate_all(
        "(all) => all.map((cell) => cell.getBoundingClientRect().left + cell.scrollWidth)"
    )
    assert max(edges) <= 375


@pytest.mark.parametrize("builder", BUILDERS)
def test_the_copy_button_covers_no_code(visit, builder):
    page = visit("guides/redact-a-secret/", builder)
    page.set_viewport_size({"width": 375, "height": 667})
    expect(page.locator("pre button").first).to_be_visible()
    gaps = page.locator("pre:has(button)").evaluate_all(
        """(all) => all.map((pre) => pre.querySelector("button").getBoundingClientRect().left
          - pre.querySelector("code").getBoundingClientRect().right)"""
    )
    assert min(gaps) >= 0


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
    expect(page.locator("#validator-verdict")).to_contain_text("Valid, with 1 finding.")
    page.get_by_role("button", name="Choose files").press("p")
    page.locator("#validator-keys").fill("ab" * 32)
    expect(page.locator("#validator-verdict")).to_contain_text("Not trusted.")
