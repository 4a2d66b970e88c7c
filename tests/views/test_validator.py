"""The validator in the site, in Chromium, under a base path."""

import gzip
import json
import re
from dataclasses import astuple
from pathlib import Path

import pytest

import turnrec
from support import audit_samples
from support import view_samples as samples
from support.browsing import expect
from support.originals import chatgpt, node, sharegpt, zipped
from support.records import HEADER, chat, jsonl, sealed, summary, turn
from turnrec._core.signatures import fingerprint
from turnrec._edit import scanner

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def site(site, server):
    (server.folder / "some").mkdir()
    (server.folder / "some" / "base").symlink_to(site)
    return site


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
    served = {path.name: path.read_bytes() for path in site.glob("validator/turnrec/**/*.js")}
    assert served == {path.name: path.read_bytes() for path in source.glob("**/*.js")}


def test_a_pasted_record_shows_its_signers_and_context(page, key):
    record = samples.story(key)
    page.get_by_label("A record, in JSON Lines or YAML").fill(jsonl(record).decode())
    expect(verdict(page)).to_contain_text("Valid. 20 entries. Every digest holds, and every sig")
    unsigned, signed = (cells[2] for cells in table(page, "Signers"))
    assert unsigned.startswith("not signed")
    assert signed == f"signed by {fingerprint(record[-1]['key'])}\ndigest {record.digest}"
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


def test_only_a_key_that_the_reader_gives_makes_the_verdict_green(page, key):
    tool, box = page.locator("#validator-tool"), page.get_by_label("Public keys that you trust")
    colour = "(e) => getComputedStyle(e).borderLeftColor"
    record = sealed(chat(), key)
    choose(page, jsonl(record))
    expect(verdict(page)).to_contain_text("The signer is not checked.")
    colours = {verdict(page).evaluate(colour)}
    box.fill("ab" * 32)
    expect(verdict(page)).to_contain_text("But it has 1 finding.")
    assert table(page, "Signers")[0][1] == "not trusted"
    colours.add(verdict(page).evaluate(colour))
    # As PowerShell saves it.
    wide = Path(f"{key}.pub").read_text().encode("utf-16")
    page.locator("#validator-key-file").set_input_files(
        {"name": "k.pub", "mimeType": "text/plain", "buffer": wide}
    )
    signer = f"a comment ({fingerprint(record[-1]['key'])})"
    expect(verdict(page)).to_contain_text(f"No findings. Signed by {signer}, which you trust.")
    assert len(colours | {verdict(page).evaluate(colour)}) == 3
    page.locator("#validator-key-file").set_input_files(key)
    expect(page.locator("#validator-key-status")).to_contain_text("key is a private key")
    expect(tool).to_have_attribute("data-trust", "unknown")
    expect(box).to_have_value("")
    box.fill(" ")


def test_findings_are_listed_with_what_could_not_be_checked(page, key):
    choose(page, jsonl(record := samples.tampered(key)))
    expect(verdict(page)).to_contain_text("But it has 3 findings.")
    shown = [(where.split()[0], *rest) for where, *rest in table(page, "Findings")]
    assert shown == [(e.entry, e.code, e.message) for e in turnrec.audit(record).findings]
    expect(page.get_by_label("Signers")).to_contain_text("No signature covers the last 2 entries.")
    expect(page.get_by_label("Not checked")).to_contain_text("secrets: only the command")


def test_each_quotation_is_listed_with_who_wrote_it(page):
    made = summary("c", "t2", ["c"], ["t1", "t2"], 'Sie: "words of t1" und "words of t2".')
    choose(page, jsonl([*chat(2), made]))
    assert [[cell.split("\n") for cell in cells] for cells in table(page, "Quotations")] == [
        [["c"], ["words of t1"], ["found", "the user wrote it, in t1"]],
        [["c"], ["words of t2"], ["found", "a model wrote it, in t2"]],
    ]
    expect(page.get_by_label("Not checked")).to_contain_text("1 quotation in c: a model wrote")


def test_the_page_finds_the_same_in_real_summaries(page, corpus):
    names = "claude-code/long-manual-compact.jsonl", "atif/terminus2-summarization.json"
    for name in (*names, "anthropic/compaction-2-next-request.json"):
        record = turnrec.from_format(corpus / name)
        ((*_, rows),) = json.loads(
            page.evaluate(AUDIT, json.dumps([[jsonl(record).decode(), None]]))
        )
        assert rows == [list(astuple(each)) for each in turnrec.audit(record).quotations] != []


AUDIT = """async (cases) => {
  const modules = ["audit/audit", "trust", "index"].map((name) => import(`./turnrec/${name}.js`));
  const [{ audit }, { BadKey, Trust }, { read }] = await Promise.all(modules);
  const audited = async ([text, keys]) => {
    const trust = keys && new Trust([{ text: keys, file: "keys" }]);
    const { record } = await read(text);
    const { seals, findings, unchecked, quotations } = await audit(record, trust);
    const signers = seals.map(({ id, signer, trusted }) => [id, signer, trusted]);
    const rows = quotations.map(Object.values);
    return [signers, findings.map(Object.values), unchecked.slice(0, -1), rows];
  };
  const refused = (error) => (error instanceof BadKey ? "refused" : error.stack);
  return JSON.stringify(await Promise.all(JSON.parse(cases).map((e) => audited(e).catch(refused))));
}"""


@pytest.mark.filterwarnings("ignore::turnrec.RecordWarning")
def test_the_page_audits_as_python_does(page, key, tmp_path, monkeypatch):
    monkeypatch.setattr(scanner, "find_spec", lambda _: None)

    def audited(record, keys):
        (tmp_path / "keys").write_text(keys or "")
        try:
            found = turnrec.audit(record, trust=keys and tmp_path / "keys")
        except turnrec.Error:
            return "refused"
        seals = [[each.id, each.signer, each.trusted] for each in found.seals]
        findings = [[each.code, each.entry, each.message] for each in found.findings]
        rows = [list(astuple(each)) for each in found.quotations]
        return [seals, findings, list(found.unchecked[:-1]), rows]

    cases = list(audit_samples.cases(key))
    sent = json.dumps([[jsonl(record).decode(), keys] for record, keys in cases])
    expected = [audited(*case) for case in cases]
    for got, wanted, (_, keys) in zip(
        json.loads(page.evaluate(AUDIT, sent)), expected, cases, strict=True
    ):
        assert got == wanted, keys
    for outcome in audit_samples.OUTCOMES:
        assert outcome in str(expected)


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


@pytest.mark.parametrize("name", ["r.turnrec.yaml", "r.turnrec.yaml.gz", "r.turnrec.jsonl.gz"])
def test_each_stored_form_is_read_under_any_name(page, key, tmp_path, name):
    turnrec.write(sealed(chat(), key), tmp_path / name)
    for called in (name, "download"):
        choose(page, (tmp_path / name).read_bytes(), called)
        expect(verdict(page)).to_contain_text("Every digest holds, and every signature")


@pytest.mark.parametrize("start", ["# A comment.\n", "\n", "---\n", "\ufeff"])
def test_pasted_yaml_may_start_with_anything_that_yaml_allows(page, start):
    text = start + 'id: r\ntype: header\nturnrec: "1.0"\n'
    page.locator("#validator-text").fill(text)
    expect(verdict(page)).to_contain_text("Valid. 1 entry.")
    page.locator("#validator-text").fill(text + "---\ntype: note\nid: *r\n")
    expect(verdict(page)).to_have_text("Not valid. 1 problem.")
    assert table(page, "Problems")[0][:2] == [str(text.count("\n") + 2), "yaml-subset"]


def test_what_the_page_cannot_read_gets_no_verdict(page):
    choose(page, gzip.compress(jsonl(chat()))[:-9], "cut.gz")
    expect(verdict(page)).to_contain_text("Not checked. The gzip data is damaged, cut short")
    choose(page, gzip.compress(jsonl(chat()) + b"\n" * 66 * 2**20, 1), "bomb.gz")
    expect(verdict(page)).to_contain_text("Not checked. It unpacks to over 65 MiB")
    choose(page, jsonl(chat()).decode().encode("utf-16"), "wide.turnrec.jsonl")
    expect(verdict(page)).to_contain_text("Not checked. The file is in UTF-16.")


def test_an_original_is_named_with_advice_and_no_problems(page, site):
    originals = {
        "a ChatGPT export": json.dumps([chatgpt(node("a", None, "user", "Hello."))]).encode(),
        "a ShareGPT data set": json.dumps([sharegpt(("human", "Hello."))], indent=1).encode(),
        "a ZIP archive": zipped({"conversations.json": "[]"}),
        "Markdown": (ROOT / "spec" / "examples" / "trip.md").read_bytes(),
        "JSON without a turnrec header": b'{"role": "user"}\n' * 200,
    }
    for number, (what, data) in enumerate(originals.items()):
        choose(page, data, f"file{number}")
        expect(verdict(page)).to_contain_text(f"Not a record. This looks like {what}.")
        expect(page.locator("#validator-report")).to_contain_text("turnrec import FILE")
        assert table(page, "Problems") == []
    for link in page.locator("#validator-report a").all():
        assert (site / link.get_attribute("href").partition("/base/")[2] / "index.html").exists()


def test_a_real_original_gets_the_name_that_the_command_gives_it(page, corpus, run):
    agents = ("claude-code", "codex", "pi", "gemini-cli", "opencode")
    for folder in ("atif", "chatgpt", "claude-ai", "sharegpt", *agents):
        path = min((corpus / folder).rglob("*.json*"))
        choose(page, path.read_bytes(), f"{folder}{path.suffix}")
        what = re.search(r"looks like (.+)\. \(", verdict(page).inner_text())[1]
        assert f"this is {what}," in run("validate", path).output


def test_a_record_that_lost_its_header_is_not_taken_for_an_original(page):
    choose(page, jsonl(chat()[1:]))
    assert [cells[:2] for cells in table(page, "Problems")] == [["1", "header-first"]]


def test_a_list_that_was_cut_short_says_so(page):
    choose(page, jsonl([HEADER]) + b"junk\n" * 100, "all.jsonl")
    expect(verdict(page)).to_contain_text("Not valid. 100 problems.")
    choose(page, jsonl([HEADER]) + b"junk\n" * 101, "some.jsonl")
    expect(verdict(page)).to_contain_text("Checking stopped after 100 problems; there are more.")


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
