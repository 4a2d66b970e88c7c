"""The site's validator: keys, signers and the audit."""

import io
import json
import re
from dataclasses import astuple

import pytest

import turnrec
from support import audit_samples
from support import view_samples as samples
from support.browsing import expect, in_both_browsers
from support.records import chat, jsonl, sealed, summary, turn
from turnrec._core.signatures import fingerprint
from turnrec._edit import scanner

TRUSTED = "trusted", "Valid, and signed by a key that you trust."
UNKNOWN = "unknown", "Valid, but the signer is not checked."
OTHER_KEY = "ab" * 32


@pytest.fixture
def public(key):
    return key.with_suffix(".pub").read_text()


@in_both_browsers
def test_only_a_key_that_the_reader_gives_makes_the_verdict_green(validator, key, public):
    colour = "(e) => getComputedStyle(e).borderLeftColor"
    validator.choose(jsonl(record := sealed(chat(), key)))
    validator.says(*UNKNOWN)
    colours = {validator.verdict.evaluate(colour)}
    validator.keys.fill(OTHER_KEY)
    validator.says("untrusted", "The signer is not trusted.")
    assert not {"Valid", "Valid,", "holds,"} & {*validator.verdict.inner_text().split()}
    assert validator.table("Signers")[0][1] == "not trusted"
    colours.add(validator.verdict.evaluate(colour))
    validator.choose_key(public.encode("utf-16"))  # As PowerShell saves it.
    validator.says(*TRUSTED)
    expect(validator.verdict).to_contain_text(f"a comment ({fingerprint(record[-1]['key'])})")
    assert len(colours | {validator.verdict.evaluate(colour)}) == 3
    validator.keys.fill(public[:30])
    validator.says(*UNKNOWN)
    expect(validator.verdict).to_contain_text("Your key cannot be used.")


def test_a_trusted_key_does_not_vouch_for_what_it_did_not_sign(validator, key, public):
    signed = sealed(chat(), key)
    turnrec.write(signed, path := key.with_name("longer.jsonl"))
    with turnrec.Writer(path, fsync=False) as log:
        log.append(turn("t5", "t4"))
        longer = log.record
    cases = [
        (chat(), "untrusted", "Not trusted."),
        (sealed(chat()), "untrusted", "Not trusted."),
        (longer, "findings", "Valid, with 1 finding."),
        (turnrec.seal(longer), "untrusted", "Not trusted."),
    ]
    validator.keys.fill(public)
    for number, (record, *verdict) in enumerate(cases):
        validator.choose(jsonl(record), f"file{number}")
        validator.says(*verdict)
    validator.choose(jsonl(signed))
    validator.keys.fill(f"{public}@revoked * {public}")
    validator.says("untrusted", "The signer is not trusted.")


def test_a_record_that_a_stranger_signed_first_is_not_green(validator, key, public):
    validator.button("Try an example").click()
    validator.says(*UNKNOWN)
    example = turnrec.read(io.BytesIO(validator.text.input_value().encode()))
    validator.choose(jsonl(turnrec.seal(example, sign_with=key)))
    validator.keys.fill(public)
    validator.says("untrusted", "An earlier signer is not trusted.")


@in_both_browsers
def test_the_example_turns_green_with_its_key_until_a_word_is_changed(validator):
    validator.button("Try an example").press("Enter")
    validator.says(*UNKNOWN)
    validator.button("Trust the example").press("Enter")
    validator.says(*TRUSTED)
    expect(validator.verdict).to_be_focused()
    validator.text.fill(validator.text.input_value().replace("No flights", "Do flights"))
    validator.says("invalid", "Not valid.")
    assert [cells[:2] for cells in validator.table("Problems")] == [["2", "entry-digest"]]


@in_both_browsers
def test_a_public_key_given_as_a_record_can_be_trusted_for_the_last_record(validator, key, public):
    validator.choose(jsonl(sealed(chat(), key)), "signed")
    validator.choose(public.encode(), "k.pub")
    expect(validator.verdict).to_contain_text("This looks like a public key.")
    expect(validator.report).not_to_contain_text("import")
    validator.button("Trust this key").click()
    validator.says(*TRUSTED)
    expect(validator.verdict).to_contain_text("signed")


def test_a_key_that_comes_with_a_record_is_trusted_only_on_request(validator, key, public):
    validator.drop({"record": jsonl(sealed(chat(), key)), "k.pub": public.encode()})
    validator.says("foreign", "2 files: 1 not a record, 1 valid with no checked signer.")
    validator.report.locator("summary").first.click()
    validator.button("Trust this key").click()
    validator.says(*TRUSTED)


def test_a_key_dropped_on_the_keys_is_trusted(validator, key, public):
    validator.choose(jsonl(sealed(chat(), key)))
    validator.drop({"k.pub": public.encode()}, on="#validator-keys")
    validator.says(*TRUSTED)


@in_both_browsers
@pytest.mark.parametrize("way", ["file", "wide file", "pasted", "key file", "pasted key"])
def test_a_private_key_is_named_and_never_shown(validator, key, way):
    private = key.read_text()
    give, message = {
        "file": (lambda: validator.choose(private.encode()), validator.verdict),
        "wide file": (lambda: validator.choose(private.encode("utf-16")), validator.verdict),
        "pasted": (lambda: validator.text.fill(private), validator.verdict),
        "key file": (lambda: validator.choose_key(private.encode()), validator.key_status),
        "pasted key": (lambda: validator.keys.fill(private), validator.key_status),
    }[way]
    give()
    expect(message).to_contain_text("a private key")
    for box in validator.text, validator.keys:
        expect(box).to_have_value(re.compile(r"^ ?$"))
    assert private.splitlines()[2] not in validator.page.content()
    expect(validator.report).not_to_contain_text("import")


@in_both_browsers
def test_findings_are_listed_with_what_could_not_be_checked(validator, key):
    validator.choose(jsonl(record := samples.tampered(key)))
    validator.says("findings", "Valid, with 3 findings.")
    expect(validator.verdict).to_contain_text("The signer is not checked.")
    shown = [(where.split()[0], *rest) for where, *rest in validator.table("Findings")]
    assert shown == [(e.entry, e.code, e.message) for e in turnrec.audit(record).findings]
    expect(validator.report).to_contain_text("No signature covers the last 2 entries.")
    expect(validator.page.get_by_label("Not checked")).to_contain_text("secrets: only the command")


def test_each_quotation_is_listed_with_who_wrote_it(validator):
    made = summary("c", "t2", ["c"], ["t1", "t2"], 'Sie: "words of t1" und "words of t2".')
    validator.choose(jsonl([*chat(2), made]))
    assert [[cell.split("\n") for cell in cells] for cells in validator.table("Quotations")] == [
        [["c"], ["words of t1"], ["found", "the user wrote it, in t1"]],
        [["c"], ["words of t2"], ["found", "a model wrote it, in t2"]],
    ]
    expect(validator.page.get_by_label("Not checked")).to_contain_text(
        "1 quotation in c: a model wrote"
    )


def test_the_page_finds_the_same_in_real_summaries(validator, corpus):
    names = "claude-code/long-manual-compact.jsonl", "atif/terminus2-summarization.json"
    for name in (*names, "anthropic/compaction-2-next-request.json"):
        record = turnrec.from_format(corpus / name)
        ((*_, rows),) = json.loads(
            validator.page.evaluate(AUDIT, json.dumps([[jsonl(record).decode(), None]]))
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
def test_the_page_audits_as_python_does(validator, key, tmp_path, monkeypatch):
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
        json.loads(validator.page.evaluate(AUDIT, sent)), expected, cases, strict=True
    ):
        assert got == wanted, keys
    for outcome in audit_samples.OUTCOMES:
        assert outcome in str(expected)
