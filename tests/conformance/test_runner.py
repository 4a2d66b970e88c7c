"""The runner, against adapters that misbehave."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.slow

RIGHT = '{"tip": null, "items": []}'
ONE = ("--only", "tip/rewind-to-null")
THREE = (*ONE, "--only", "tip/rewind", "--only", "utf8/in-key")


@pytest.fixture
def against(run, tmp_path, monkeypatch):
    """Runs the suite against an adapter that runs `code` for each question."""
    monkeypatch.chdir(tmp_path)

    def against(code, *options, **described):
        Path("adapter.py").write_text(
            "import os, sys, time\n"
            f"RIGHT = {RIGHT!r}\n"
            "if sys.argv[1] == 'describe':\n"
            f"    print({json.dumps({'level': 'reader', **described})!r})\n"
            "else:\n"
            "    for question in sys.stdin if sys.argv[1] == 'serve' else [sys.argv[1:]]:\n"
            f"        {code}\n"
        )
        return run("conformance", *options, "--", sys.executable, "-S", "adapter.py")

    return against


def counts(done):
    found = json.loads(done.stdout)
    return [found[outcome] for outcome in ("passed", "failed", "crashed", "skipped")]


@pytest.mark.parametrize("serve", [False, True])
def test_outcomes_are_kept_apart(against, serve):
    done = against("print(RIGHT, flush=True)", "--json", *THREE, serve=serve)
    assert (done.exit_code, counts(done)) == (1, [1, 1, 0, 1])
    found = json.loads(done.stdout)
    assert (found["rules"]["tip"]["failed"], found["levels"]["validator"]["skipped"]) == (1, 1)
    assert found["failures"][0]["message"] == 'context: /tip: expected "a1", got null'


@pytest.mark.parametrize("serve", [False, True])
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("sys.exit('out of cheese')", "exit status 1; its standard error ends: out of cheese"),
        ("os.kill(os.getpid(), 9)", "signal 9"),
        ("sys.exit()", "it printed nothing"),
        ("print('[]', flush=True)", "not one JSON object"),
        ("os.write(1, b'\\xff\\n')", "not one JSON object"),
        ("print('[' * 100000, flush=True)", "not one JSON object"),
        ("while True: os.write(1, bytes(2**20))", "more than 16 MiB"),
    ],
)
def test_a_crash_is_told(against, serve, code, message):
    done = against(code, "--json", *ONE, serve=serve)
    assert (done.exit_code, counts(done)) == (1, [0, 0, 1, 0])
    assert message in json.loads(done.stdout)["failures"][0]["message"]


def test_a_right_answer_with_a_failing_exit_is_a_crash(against):
    assert counts(against("print(RIGHT); sys.exit(3)", "--json", *ONE)) == [0, 0, 1, 0]


def test_a_server_is_started_again_after_a_crash(against):
    code = (
        "print(RIGHT, flush=True) if os.path.exists('ran') else sys.exit(open('ran', 'w').close())"
    )
    assert counts(against(code, "--json", *THREE, serve=True)) == [1, 0, 1, 1]


def test_an_adapter_that_never_answers_is_given_up(against):
    done = against("time.sleep(600)", "--json", "--only", "tip", "--timeout", 1, serve=True)
    messages = [failure["message"] for failure in json.loads(done.stdout)["failures"]]
    assert all("no answer within 1 seconds" in message for message in messages[:3])
    assert {"not asked" in message for message in messages[3:]} == {True}


def test_the_adapter_sees_no_name_and_no_answer(against):
    against("open('seen', 'w').write(repr(question)); print(RIGHT)", *ONE)
    seen = Path("seen").read_text()
    assert seen.endswith("record.turnrec.jsonl', '{}']")
    assert "rewind" not in seen


def test_only_an_adapter_that_says_so_is_asked_a_callers_error(against):
    options, refuse = ("--json", "--only", "tip/at-nothing", *ONE), 'print(\'{"error": "no"}\')'
    assert counts(against("print(RIGHT)", *options)) == [1, 0, 0, 1]
    assert counts(against("print(RIGHT)", *options, errors=True)) == [1, 1, 0, 0]
    found = json.loads(against(refuse, *options, errors=True).stdout)
    assert [(each["name"], each["message"]) for each in found["failures"]] == [
        ("tip/rewind-to-null", 'context: expected an answer, got the error "no"')
    ]


def test_expected_failures_are_strict(against):
    Path("known").write_bytes(b"\xef\xbb\xbf# Not yet\r\ntip/rewind  # soon\r\n")
    done = against("print(RIGHT)", "--json", *THREE, "--expect-failures", "known")
    assert (done.exit_code, counts(done)) == (0, [1, 0, 0, 1])
    assert json.loads(done.stdout)["expected_failures"] == 1
    Path("known").write_text("tip/rewind-to-null\n")
    done = against("print(RIGHT)", *ONE, "--expect-failures", "known")
    assert (done.exit_code, "take it off the list" in done.stdout) == (1, True)
    Path("known").write_text("\ntip/gone\n")
    done = against("print(RIGHT)", *ONE, "--expect-failures", "known")
    assert (done.exit_code, "known:2: no case is named" in done.stderr) == (2, True)


def test_junit_and_the_terminal_get_no_controls(against):
    code = "sys.exit('<a>\\x1b[2J\\uffff') if 'a1' in open(question[1]).read() else print(RIGHT)"
    done = against(code, *THREE, "--junit", "out.xml")
    assert "\\x1b[2J" in done.stdout
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert [suite.get(n) for n in ("tests", "failures", "errors", "skipped")] == list("3011")
    assert suite.find("testcase[error]").get("name") == "tip/rewind"
    assert against(code, *THREE, "--junit", "out.xml").exit_code == 2
    assert against(code, *THREE, "--junit", "out.xml", "--force").exit_code == 1


@pytest.mark.parametrize(
    ("options", "described", "message"),
    [
        (ONE, {"level": "expert"}, 'gave the level "expert"'),
        (ONE, {"features": ["yml"]}, "a list of `write` and `yaml`"),
        (("--only", "tipp"), {}, "no rule or case matches"),
        (("--only", "utf8/in-key"), {}, "nothing was tested"),
        (("--cases", "."), {}, "holds no cases"),
        (("--seed", 1), {}, "--seed needs --fuzz"),
        (("--fuzz", 1, *ONE), {}, "--fuzz makes its own cases"),
    ],
)
def test_wrong_usage(against, options, described, message):
    done = against("print(RIGHT)", *options, **described)
    assert (done.exit_code, message in done.stderr) == (2, True), done.output


def test_a_malformed_list_of_cases_is_named(against):
    Path("mine.json").write_text('[{"name": "a/b"}]')
    done = against("print(RIGHT)", "--cases", ".")
    assert (done.exit_code, "mine.json is not a list of cases" in done.stderr) == (2, True)


def test_a_command_that_is_no_adapter(run, tmp_path):
    assert run("conformance", "--", tmp_path / "missing").exit_code == 2
    done = run("conformance", "--", sys.executable, "-S", "-c", "print('hello')")
    assert (done.exit_code, "`describe` failed" in done.stderr) == (2, True)
