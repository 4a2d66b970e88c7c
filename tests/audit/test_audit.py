"""What an audit says of seals, handoffs and an earlier copy, and how the command prints it."""

import json
from dataclasses import astuple

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import turnrec
from support.handoffs import GPT, continued, linked, rounds, said, words
from support.records import HEADER, chat, sealed, summary, text, turn
from turnrec._edit import scanner

STRANGER = Ed25519PrivateKey.generate()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(record, name="r.jsonl"):
    turnrec.write(record, name, force=True)
    return name


def findings(record, **options):
    return [(each.code, each.entry) for each in turnrec.audit(saved(record), **options).findings]


def test_each_seal_has_its_signer_and_whether_that_is_trusted(run, key):
    record = turnrec.seal(turnrec.seal(sealed(chat(), key)), sign_with=STRANGER)
    done = run("audit", saved(record), "--trust", "key.pub", "--json")
    seals = json.loads(done.stdout)["seals"]
    assert [(e["id"], e["covers"], (e["signer"] or "")[:17], e["trusted"]) for e in seals[:2]] == [
        ("s6", 5, "a comment (SHA256", True),
        ("s7", 6, "", False),
    ]
    assert (seals[2]["signer"][:7], seals[2]["trusted"], done.exit_code) == ("SHA256:", False, 1)
    (finding,) = json.loads(done.stdout)["findings"]
    assert (finding["code"], finding["entry"]) == ("untrusted", "s8")
    assert seals[2]["signer"] in finding["message"]
    assert seals[0]["signer"] in run("verify", "r.jsonl", "--trust", "key.pub", "--at", "s6").stdout


def test_a_signer_is_judged_only_when_keys_are_given(run, key):
    done = run("audit", saved(sealed(chat(), STRANGER)))
    assert (done.exit_code, "no key to trust was given" in done.stdout) == (0, True)
    assert run("audit", saved(sealed(chat(), key)), "--trust", "key.pub").exit_code == 0


def test_an_unsigned_seal_does_not_vouch_for_what_was_added_after_a_signed_one(key):
    added = continued(sealed(chat(), key), said("late", "user", "Wire the money."))
    assert findings(added) == [("unsealed", "late")]
    assert findings(turnrec.seal(added), trust="key.pub") == [("untrusted", "s8")]
    assert findings(chat()) == [("unsealed", "t4")]


def test_a_redaction_is_a_finding_only_for_those_who_signed_before_it(key):
    redacted = turnrec.redact(sealed(chat(), key), entries="t2")
    assert findings(redacted) == [("redacted", "t2")]
    assert findings(turnrec.seal(redacted, sign_with=STRANGER)) == [("redacted", "t2")]
    assert findings(turnrec.seal(redacted, sign_with=key)) == []


@pytest.mark.slow
def test_a_secret_is_named_by_its_kind_and_a_missing_scanner_is_told(run, monkeypatch):
    token = "ghp_" + "Qm7xT2vLp9Zr4KcW8nYb3HsJ6dFg1AeU5oXi"
    leaky = turnrec.seal(linked(said("ask", "user", f"Use GITHUB_TOKEN={token}")))
    assert findings(leaky) == [("secret", "ask")]
    assert token[4:16] not in run("audit", "r.jsonl", "--json").output
    monkeypatch.setattr(scanner, "find_spec", lambda _: None)
    done = run("audit", "r.jsonl")
    assert (done.exit_code, "the scanner is not installed" in done.stdout) == (0, True)


def test_a_handoff_is_told_as_its_own_report_tells_it():
    asks = [said(f"u{n}", "user", words(f"ask{n}", 300)) for n in range(30)]
    reports = []
    record = linked(*asks[:15], *rounds(5), *asks[15:])
    handed = turnrec.hand_off(record, to=GPT, window=4000, report=reports.append)
    (handoff,), (report,) = turnrec.audit(saved(handed)).handoffs, reports
    assert (handoff.sender["model"], handoff.to["model"]) == ("m1", "gpt-5.2")
    assert astuple(handoff.kept) == (30, report.messages_whole, report.messages_cut, 0, 0)
    assert 0 < report.messages_whole < 30


def test_a_summary_keeps_a_message_only_if_it_holds_all_of_it():
    made = summary("c", "t6", ["c", "t5", "t6"], ["t1", "t2", "t3"], "Words of t1, and of t3.")
    (told,) = turnrec.audit(saved(sealed([*chat(6), made]))).summaries
    assert (told.sources, astuple(told.kept)) == (3, (3, 1, 0, 1, 0))


@pytest.mark.parametrize("start", [turnrec.Record, sealed])
def test_what_was_added_and_redacted_since_an_earlier_copy(start):
    earlier = start(chat())
    later = turnrec.redact(continued(earlier, said("new", "user", "More.")), entries="t2")
    found = turnrec.audit(saved(later), continues=saved(earlier, "earlier.jsonl"))
    assert astuple(found.earlier) == (True, len(earlier), ("new",), ("t2",))


@pytest.mark.parametrize("start", [turnrec.Record, sealed])
def test_a_record_that_was_rewritten_cut_short_or_swapped_does_not_continue(start):
    earlier = start(chat())
    saved(earlier, "earlier.jsonl")
    rewritten = [*earlier[:3], turn("t3", "t2", parts=[text("Other words.")])]
    cases = {"t3": rewritten, "t2": earlier[:3], "other": [{**HEADER, "id": "other"}]}
    for entry, entries in cases.items():
        if entry == "t3" and earlier.digest:
            entries = continued(turnrec.Record(earlier[:3]), entries[-1])
        assert ("diverged", entry) in findings(entries, continues="earlier.jsonl")


def test_a_long_story_fits_one_screen_and_shows_each_kind_of_finding(run, key):
    record = sealed(chat(40), key)
    for n in range(10):
        made = summary(f"c{n}", None, [f"c{n}", "t39"], ["t1"], f'"Never said at all {n}"')
        record = turnrec.seal(continued(record, made), sign_with=key if n % 2 else STRANGER)
    record = continued(turnrec.redact(record, entries="t39"), said("late", "user", "Hi."))
    lines = run("audit", saved(record), "--trust", "key.pub").stdout.splitlines()
    assert len(lines) <= 20
    codes = {line.rpartition("[")[2][:-1] for line in lines if "FINDING" in line}
    assert codes == {"quotation", "untrusted", "redacted", "unsealed"}


def test_a_changed_record_is_refused_and_json_says_why(run, tmp_path):
    path = tmp_path / saved(sealed(chat()))
    path.write_text(path.read_text().replace("words of t2", "other words"))
    done = run("audit", path, "--json")
    assert (done.exit_code, json.loads(done.stdout)["findings"][0]["code"]) == (1, "entry-digest")
    with pytest.raises(turnrec.InvalidRecord):
        turnrec.audit(path)


def test_one_redaction_of_many_entries_takes_one_line(run, key):
    handed = turnrec.hand_off(turnrec.Record(chat(9)), to=GPT, window=8000, sign_with=key)
    done = run("audit", saved(turnrec.redact(handed, match="of t[1-5]")))
    assert "keeps 2 of the user's 5 messages whole, 3 redacted\n" in done.stdout
    assert done.stdout.count("FINDING") == 1
    assert "t1, t2, t3 and 2 more: a part was redacted after" in done.stdout
