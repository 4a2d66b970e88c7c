"""The validator in the site, in Chromium, under a base path."""

import gzip
import json
from pathlib import Path

import pytest
from mkdocs.commands.build import build
from mkdocs.config import load_config
from playwright.sync_api import expect

import turnrec
from support import view_samples as samples
from support.records import HEADER, chat, jsonl, sealed, turn

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def site(server):
    """The site's folder. Of its pages, only the validator and the specification are built."""
    folder = server.folder / "some" / "base"
    only = "*.md\n!/validator.md\n!/1.0/index.md"
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(folder), exclude_docs=only))
    return folder


@pytest.fixture
def page(site, server, tab):
    """The loaded page. Whatever a test does in it, no further request may follow."""
    if not tab.url.endswith("/validator/"):
        tab.goto(f"{server.url}/some/base/validator/", wait_until="networkidle")
        assert all(url.startswith(f"{server.url}/some/base/") for url in tab.requests_made)
    tab.locator("#validator-text").fill(" ")
    expect(tab.locator("#validator-tool")).to_have_attribute("data-state", "")
    tab.requests_made.clear()
    server.asked.clear()
    yield tab
    # The browser asks for the site's icon when it sees fit.
    icon = tab.locator("link[rel=icon]").evaluate("(link) => link.href")
    assert {*tab.requests_made, *(server.url + path for path in server.asked)} <= {icon}


def choose(page, data, name="r.turnrec.jsonl"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").press("Enter")
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": data})
    expect(verdict(page)).to_contain_text(name)


def verdict(page):
    return page.locator("#validator-verdict")


def table(page, title):
    rows = page.locator(f"section[aria-label='{title}'] tbody tr")
    return rows.evaluate_all("all => all.map((row) => [...row.cells].map((c) => c.innerText))")


def test_the_page_runs_the_implementations_own_files(site):
    source = ROOT / "reference" / "javascript" / "src"
    assert (ROOT / "spec" / "validator" / "turnrec").resolve() == source
    served = {path.name: path.read_bytes() for path in site.glob("validator/turnrec/*.js")}
    assert served == {path.name: path.read_bytes() for path in source.glob("*.js")}


def test_a_pasted_record_shows_its_signers_and_context(page, key):
    record = samples.story(key)
    page.get_by_label("A record, in JSON Lines").fill(jsonl(record).decode())
    expect(verdict(page)).to_contain_text("Valid. 20 entries. Every digest holds, and every sig")
    unsigned, signed = (cells[2] for cells in table(page, "Signers"))
    assert unsigned.startswith("not signed")
    assert signed == f"signed by {record[-1]['key']}\ndigest {record.digest}"
    shown = [(id, *how.replace(",", "").split()[:2]) for id, _, how, _ in table(page, "Context")]
    assert shown == [(item.id, item.fidelity, item.standing) for item in record.context().items]


def test_a_problem_has_its_line_and_a_link_to_its_rule(page, site, server):
    lines = [json.dumps(HEADER), "", json.dumps(turn("t1", "t0"))]
    page.locator("#validator-text").fill("\n".join(lines))
    expect(verdict(page)).to_have_text("Not valid. 1 problem.")
    assert table(page, "Problems")[0][:2] == ["3", "reference-earlier"]
    link = page.locator("#validator-report a").get_attribute("href")
    assert link == f"{server.url}/some/base/1.0/#reference-earlier"
    assert 'id="reference-earlier"' in (site / "1.0" / "index.html").read_text("utf-8")
    page.get_by_role("button", name="Select line 3").press("Enter")
    selected = "(box) => box.value.slice(box.selectionStart, box.selectionEnd)"
    assert page.locator("#validator-text").evaluate(selected) == lines[2]


def test_the_example_is_valid_until_a_word_is_changed(page):
    page.get_by_role("button", name="Try an example").click()
    expect(verdict(page)).to_contain_text("and every signature")
    box = page.locator("#validator-text")
    box.fill(box.input_value().replace("No flights", "Do flights"))
    expect(verdict(page)).to_contain_text("Not valid.")
    assert [cells[:2] for cells in table(page, "Problems")] == [["2", "entry-digest"]]


def test_a_redaction_after_signing_is_pointed_out(page, key):
    choose(page, jsonl(turnrec.redact(sealed(chat(), key), entries="t1")))
    expect(page.locator("#validator-report")).to_contain_text("after it was signed: at line 2")


def test_a_dropped_file_is_judged_by_its_bytes(page):
    data = jsonl(chat()).replace(b"words of t2", b"caf\xe9")
    dropped = page.evaluate_handle(
        """(bytes) => {
          const dropped = new DataTransfer();
          dropped.items.add(new File([new Uint8Array(bytes)], "latin.turnrec.jsonl"));
          return dropped;
        }""",
        list(data),
    )
    page.locator("h1").dispatch_event("drop", {"dataTransfer": dropped})
    expect(verdict(page)).to_contain_text("(latin.turnrec.jsonl)")
    assert table(page, "Problems")[0][:2] == ["3", "utf8"]


def test_hostile_markup_stays_text(page, server):
    words = samples.markup(server.url)
    choose(page, jsonl(samples.hostile(words, server.url)), "<img src=x>.jsonl")
    assert table(page, "Context")[0][3].startswith(words[:100])
    assert page.locator("#validator-tool :is(img, svg, script, style, a)").count() == 0
    choose(page, jsonl([{**HEADER, "<img src=x>\u202e": 1}]))
    expect(page.locator("#validator-report")).to_contain_text(r"<img src=x>\u202e")


def test_the_policy_stops_a_request_to_another_origin(page, server):
    fetch = "(url) => fetch(url, { mode: 'no-cors' }).then(() => 'done', () => 'stopped')"
    with page.expect_console_message():
        assert page.evaluate(fetch, f"http://localhost:{server.server_port}/") == "stopped"
    page.evaluate("() => new Promise((done) => setTimeout(done))")
    assert any("Content Security Policy" in fault for fault in page.faults)
    page.faults.clear()


def test_what_the_page_cannot_read_gets_no_verdict(page):
    choose(page, b"type: header\nturnrec: '1.0'\nid: r\n", "r.turnrec.yaml")
    expect(verdict(page)).to_contain_text("Not checked. This page does not read YAML.")
    choose(page, gzip.compress(jsonl(chat())), "r.turnrec.jsonl.gz")
    expect(verdict(page)).to_contain_text("Not checked. This file is packed.")


def test_a_browser_without_ed25519_gets_no_verdict(page, key):
    page.evaluate("() => { crypto.subtle.importKey = async () => { throw Error('no Ed25519'); }; }")
    choose(page, jsonl(sealed(chat(), key)))
    page.evaluate("delete crypto.subtle.importKey")
    expect(verdict(page)).to_contain_text("Not checked. The browser could not do it: no Ed25519")


def test_a_long_context_comes_a_page_at_a_time(page):
    choose(page, jsonl(chat(250)))
    assert len(table(page, "Context")) == 200
    page.get_by_role("button", name="Show more (50 rows left)").click()
    assert table(page, "Context")[-1][0] == "t250"
