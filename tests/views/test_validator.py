"""The site's validator: what it makes of each kind of input."""

import gzip
import json
import re

import pytest

import turnrec
from support import view_samples as samples
from support.browsing import expect, in_both_browsers
from support.originals import chatgpt, node, sharegpt, zipped
from support.pages import ROOT
from support.records import HEADER, chat, jsonl, sealed, turn
from turnrec._core.signatures import fingerprint


def test_the_page_runs_the_implementations_own_files(site):
    source = ROOT / "reference" / "javascript" / "src"
    assert (ROOT / "spec" / "validator" / "turnrec").resolve() == source
    served = {path.name: path.read_bytes() for path in site.glob("validator/turnrec/**/*.js")}
    assert served == {path.name: path.read_bytes() for path in source.glob("**/*.js")}


@in_both_browsers
def test_a_pasted_record_shows_its_signers_and_context(validator, key):
    record = samples.story(key)
    validator.page.get_by_label("A record, in JSON Lines or YAML").fill(jsonl(record).decode())
    expect(validator.verdict).to_contain_text("20 entries. Every digest holds, and every signature")
    unsigned, signed = (cells[2] for cells in validator.table("Signers"))
    assert unsigned.startswith("not signed")
    assert signed == f"signed by {fingerprint(record[-1]['key'])}\ndigest {record.digest}"
    shown = [
        (id, *how.replace(",", "").split()[:2]) for id, _, how, _ in validator.table("Context")
    ]
    assert shown == [(item.id, item.fidelity, item.standing) for item in record.context().items]


@in_both_browsers
def test_a_problem_has_its_line_and_a_link_to_its_rule(validator, site, site_url):
    lines = [json.dumps(HEADER), "", json.dumps(turn("t1", "t0"))]
    validator.text.fill("\n".join(lines))
    expect(validator.verdict).to_have_text("Not valid. 1 problem.")
    assert validator.table("Problems")[0][:3] == ["3", "reference-earlier", "t1"]
    link = validator.report.locator("a").get_attribute("href")
    assert link == f"{site_url}1.0/#reference-earlier"
    assert 'id="reference-earlier"' in (site / "1.0" / "index.html").read_text("utf-8")
    validator.button("Select line 3").press("Enter")
    selected = "(box) => box.value.slice(box.selectionStart, box.selectionEnd)"
    assert validator.text.evaluate(selected) == lines[2]


@pytest.mark.parametrize(("name", "line"), [("big.turnrec.jsonl", 4), ("big.turnrec.yaml", 7)])
def test_a_problem_in_a_file_too_large_to_show_has_its_id_and_text(validator, name, line):
    entries = [*chat(1), turn("t2", "t1", meta={"x": "x" * 600_000}), turn("lost", "nowhere")]
    separator = "\r\n---\r\n" if name.endswith("yaml") else "\r\n"
    validator.choose(separator.join(map(json.dumps, entries)).encode(), name)
    expect(validator.text).to_have_value("")
    ((*where, problem),) = validator.table("Problems")
    assert where == [str(line), "reference-earlier", "lost"]
    assert json.dumps(entries[-1])[:100] in problem


@in_both_browsers
def test_each_of_several_files_has_a_verdict_and_the_worst_colours_the_whole(validator, key):
    validator.keys.fill(key.with_suffix(".pub").read_text())
    good = jsonl(sealed(chat(), key))
    files = {"good": good, "cut": gzip.compress(good)[:-9], "bad": good.replace(b"of t2", b"of t9")}
    validator.drop(files)
    validator.says("invalid", "3 files: 1 not valid, 1 not checked, 1 valid and trusted.")
    assert validator.files() == [
        ["bad", "invalid", "Not valid."],
        ["cut", "unchecked", "Not checked."],
        ["good", "trusted", "Valid, and signed by a key that you trust."],
    ]
    expect(validator.text).to_have_value("")
    validator.report.locator("summary").first.press("Enter")
    expect(validator.report).to_contain_text("entry-digest")
    validator.drop({"good": good, "cut": files["cut"]})
    validator.says("unchecked", "2 files: 1 not checked, 1 valid and trusted.")
    validator.drop({"good": good, "copy": good})
    validator.says("trusted", "2 files: 2 valid and trusted.")


@in_both_browsers
@pytest.mark.parametrize("box", ["text", "keys"])
def test_an_edit_takes_the_verdict_away_at_once(validator, box):
    validator.choose(jsonl(chat()))
    shown = getattr(validator, box).evaluate(
        """(box) => {
          box.value += "x";
          box.dispatchEvent(new Event("input"));
          const [verdict, report] = document.querySelectorAll("[role=status], #validator-report");
          return [verdict.dataset.state, verdict.textContent, report.textContent];
        }"""
    )
    assert shown == ["busy", "Checking…", ""]


def test_a_slow_check_does_not_overwrite_a_later_one(validator):
    validator.page.evaluate(
        """() => {
          const held = new Promise((release) => { window.release = release; });
          File.prototype.arrayBuffer = () => held;
        }"""
    )
    validator.drop({"slow": b""})
    expect(validator.verdict).to_have_text("Checking…")
    validator.text.fill(broken := jsonl(chat()[1:]).decode())
    validator.says("invalid", "Not valid.")
    # A plain record needs no digest, so its check is over before the next task starts.
    validator.page.evaluate(
        """(text) => {
          delete File.prototype.arrayBuffer;
          release(new TextEncoder().encode(text).buffer);
          return new Promise((done) => setTimeout(done));
        }""",
        jsonl(chat()).decode(),
    )
    validator.says("invalid", "Not valid.")
    expect(validator.text).to_have_value(broken)


@in_both_browsers
def test_a_dropped_file_is_judged_by_its_bytes(validator):
    validator.drop({"latin.turnrec.jsonl": jsonl(chat()).replace(b"words of t2", b"caf\xe9")})
    expect(validator.verdict).to_contain_text("latin.turnrec.jsonl")
    assert validator.table("Problems")[0][:2] == ["3", "utf8"]


@in_both_browsers
def test_hostile_markup_stays_text(validator, server):
    words = samples.markup(server.url)
    validator.choose(jsonl(samples.hostile(words, server.url)), "<img src=x>.jsonl")
    assert validator.table("Context")[0][3].startswith(words[:100])
    assert validator.page.locator("#validator-tool :is(img, svg, script, style, a)").count() == 0
    validator.choose(jsonl([{**HEADER, "<img src=x>\u202e": 1}]))
    expect(validator.report).to_contain_text(r"<img src=x>\u202e")
    validator.drop({"<img src=x>": jsonl([{**HEADER, "id": words}]), "b": b""})
    validator.report.locator("summary").first.click()
    expect(validator.report.locator("samp")).to_contain_text(words[:60])
    assert validator.report.locator("img, svg, script, style").count() == 0


def test_the_policy_stops_a_request_to_another_origin(validator, server):
    fetch = "(url) => fetch(url, { mode: 'no-cors' }).then(() => 'done', () => 'stopped')"
    with validator.page.expect_console_message():
        assert (
            validator.page.evaluate(fetch, f"http://localhost:{server.server_port}/") == "stopped"
        )
    validator.page.evaluate("() => new Promise((done) => setTimeout(done))")
    assert any("Content Security Policy" in fault for fault in validator.page.faults)
    validator.page.faults.clear()


@in_both_browsers
@pytest.mark.parametrize("name", ["r.turnrec.yaml", "r.turnrec.yaml.gz", "r.turnrec.jsonl.gz"])
def test_each_stored_form_is_read_under_any_name(validator, key, tmp_path, name):
    turnrec.write(sealed(chat(), key), tmp_path / name)
    for called in (name, "download"):
        validator.choose((tmp_path / name).read_bytes(), called)
        expect(validator.verdict).to_contain_text("Every digest holds, and every signature")


@pytest.mark.parametrize("start", ["# A comment.\n", "\n", "---\n", "\ufeff"])
def test_pasted_yaml_may_start_with_anything_that_yaml_allows(validator, start):
    text = start + 'id: r\ntype: header\nturnrec: "1.0"\n'
    validator.text.fill(text)
    expect(validator.verdict).to_contain_text("Valid, with 1 finding. 1 entry.")
    validator.text.fill(text + "---\ntype: note\nid: *r\n")
    expect(validator.verdict).to_have_text("Not valid. 1 problem.")
    assert validator.table("Problems")[0][:2] == [str(text.count("\n") + 2), "yaml-subset"]


@in_both_browsers
def test_what_the_page_cannot_read_gets_no_verdict(validator):
    validator.choose(gzip.compress(jsonl(chat()))[:-9], "cut.gz")
    expect(validator.verdict).to_contain_text("Not checked. The gzip data is damaged, cut short")
    validator.choose(gzip.compress(jsonl(chat())) + gzip.compress(b"junk\n"), "joined.gz")
    validator.says("unchecked", "Not checked.")
    validator.choose(gzip.compress(jsonl(chat()) + b"\n" * 66 * 2**20, 1), "bomb.gz")
    expect(validator.verdict).to_contain_text("Not checked. It unpacks to over 65 MiB")
    validator.choose(jsonl(chat()).decode().encode("utf-16"), "wide.turnrec.jsonl")
    expect(validator.verdict).to_contain_text("Not checked. The file is in UTF-16.")


def test_an_original_is_named_with_advice_and_no_problems(validator, site):
    originals = {
        "a ChatGPT export": json.dumps([chatgpt(node("a", None, "user", "Hello."))]).encode(),
        "a ShareGPT data set": json.dumps([sharegpt(("human", "Hello."))], indent=1).encode(),
        "a ZIP archive": zipped({"conversations.json": "[]"}),
        "Markdown": (ROOT / "spec" / "examples" / "trip.md").read_bytes(),
        "JSON without a turnrec header": b'{"role": "user"}\n' * 200,
    }
    for number, (what, data) in enumerate(originals.items()):
        validator.choose(data, f"file{number}")
        expect(validator.verdict).to_contain_text(f"Not a record. This looks like {what}.")
        expect(validator.report).to_contain_text("turnrec import FILE")
        assert validator.table("Problems") == []
    for link in validator.report.locator("a").all():
        assert (site / link.get_attribute("href").partition("/base/")[2] / "index.html").exists()


def test_a_real_original_gets_the_name_that_the_command_gives_it(validator, corpus, run):
    agents = ("claude-code", "codex", "pi", "gemini-cli", "opencode")
    for folder in ("atif", "chatgpt", "claude-ai", "sharegpt", *agents):
        path = min((corpus / folder).rglob("*.json*"))
        validator.choose(path.read_bytes(), f"{folder}{path.suffix}")
        what = re.search(r"looks like (.+)\.\n", validator.verdict.inner_text())[1]
        assert f"this is {what}," in run("validate", path).output


def test_a_record_that_lost_its_header_is_not_taken_for_an_original(validator):
    validator.choose(jsonl(chat()[1:]))
    assert [cells[:2] for cells in validator.table("Problems")] == [["1", "header-first"]]


def test_an_empty_file_is_not_valid(validator):
    validator.choose(b"")
    assert [cells[:2] for cells in validator.table("Problems")] == [["1", "header-first"]]


def test_a_list_that_was_cut_short_says_so(validator):
    validator.choose(jsonl([HEADER]) + b"junk\n" * 100, "all.jsonl")
    expect(validator.verdict).to_contain_text("Not valid. 100 problems.")
    validator.choose(jsonl([HEADER]) + b"junk\n" * 101, "some.jsonl")
    expect(validator.verdict).to_contain_text(
        "Checking stopped after 100 problems; there are more."
    )


def test_a_browser_without_ed25519_gets_no_verdict(validator, key):
    validator.page.evaluate(
        "() => { crypto.subtle.importKey = async () => { throw Error('no Ed25519'); }; }"
    )
    validator.choose(jsonl(sealed(chat(), key)))
    validator.page.evaluate("delete crypto.subtle.importKey")
    expect(validator.verdict).to_contain_text(
        "Not checked. The browser could not do it: no Ed25519"
    )


def test_a_long_context_comes_a_page_at_a_time(validator):
    validator.choose(jsonl(chat(250)))
    assert len(validator.table("Context")) == 200
    validator.button("Show more (50 rows left)").click()
    assert validator.table("Context")[-1][0] == "t250"
