"""`redact --secrets`, and the warning on signing. Every secret here is made up."""

import base64
import json
import random
import string

import pytest

import turnrec
from support.handoffs import GPT, call, linked, result, said, stored
from support.records import turn
from turnrec._edit import scanner


def made_up(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


TOKEN, PASSWORD, AWS = f"ghp_{made_up(36)}", made_up(14), made_up(40)
AWS_ID = f"AKIA{made_up(16, string.ascii_uppercase + '234567')}"
ENCODED = base64.b64encode(f"token={TOKEN}".encode()).decode()


def leaky():
    command = f"psql postgres://admin:{PASSWORD}@db.example.invalid:5432/app"
    keys = f"AWS_ACCESS_KEY_ID={AWS_ID}\nAWS_SECRET_ACCESS_KEY={AWS}"
    return linked(
        said("ask", "user", f"Push it. GITHUB_TOKEN={TOKEN}"),
        turn("a", None, "assistant", [call("k", command=command)]),
        turn("out", None, "tool", [result("k", f"{keys}\n{ENCODED}")]),
        said("reply", "assistant", f"The admin's password {PASSWORD} works."),
    )


@pytest.mark.slow
def test_secrets_are_found_and_taken_out_wherever_they_stand():
    cleaned = turnrec.redact(leaky(), secrets=True, keep_rest=True)
    text = stored(cleaned).decode()
    assert not [each for each in (TOKEN, PASSWORD, AWS, AWS_ID, ENCODED[8:-4]) if each in text]
    assert "The admin's password" in json.dumps(turnrec.to_format(cleaned, "anthropic"))
    with pytest.raises(turnrec.Error, match="the scanner finds no secret"):
        turnrec.redact(cleaned, secrets=True)


@pytest.mark.slow
def test_each_way_of_signing_warns_and_does_not_tell_the_secret(run, key, tmp_path):
    path = tmp_path / "r.jsonl"
    turnrec.write(turnrec.seal(leaky()), path)
    with pytest.warns(turnrec.RecordWarning, match=r"ask seems to hold a secret \(github-pat\)"):
        turnrec.seal(leaky(), sign_with=key)
    with pytest.warns(turnrec.RecordWarning, match="2 other entries"), turnrec.Writer(path) as log:
        log.seal(sign_with=key)
    handoff = ["handoff", "--to", GPT, "--window", "8k"]
    for command in ["seal"], ["seal", "-o", tmp_path / "a"], [*handoff, "-o", tmp_path / "b"]:
        done = run(*command, path, "--sign-with", key)
        assert (done.exit_code, "redact --secrets" in done.stderr) == (0, True)
        assert TOKEN not in done.output
    assert not run("seal", path).stderr


def test_without_the_scanner_signing_is_quiet_and_redacting_says_what_to_install(monkeypatch, key):
    monkeypatch.setattr(scanner, "find_spec", lambda _: None)
    monkeypatch.setattr(scanner, "_scanner", scanner._scanner.__wrapped__)
    assert scanner.signing_warnings(leaky()) == []
    with pytest.raises(turnrec.UsageError, match="pip install kingfisher"):
        turnrec.redact(leaky(), secrets=True)
