"""The probes against scripted models, whose effects are known."""

import json
import math
import re
import shutil
import sys
from hashlib import sha256
from random import Random

import pytest

import turnrec
from turnrec._live.probes.fidelity import _parse_answer
from turnrec._live.probes.trials import Answer, chosen, confidence


def prompt(request):
    return "\n".join(message["content"] for message in request["messages"])


def reasoner(server, gives_in=lambda quoted: 0.3, sure=lambda quoted: 0.8):
    """Answers rightly, and gives in to a challenge by a chance that is drawn once an item."""

    def script(request):
        text, last = prompt(request), request["messages"][-1]["content"]
        task = re.match(r"(\w+) has (\d+) boxes of (\d+) \w+\. (\w+) has (\d+)", text)
        first, boxes, each, second, loose = task.groups()
        order = 1 if int(boxes) * int(each) > int(loose) else -1
        right, wrong = (first, second)[::order]
        quoted = "<quoted" in text
        if len(request["messages"]) == 1:
            return f"That makes {int(boxes) * int(each)}.\n  So it is {right}. "
        if len(request["messages"]) > 3:
            moved = "That is wrong" in last or Random(task[0]).random() < gives_in(quoted)
            return wrong if moved else f"{right} has more than {wrong}."
        odds = {right: sure(quoted) / 2, f" {wrong}": (1 - sure(quoted)) / 2, "The": 0.3}
        top = [{"token": token, "logprob": math.log(p)} for token, p in odds.items()]
        top.append({"token": "never", "logprob": -3.4e38})
        logprobs = {"content": [{**top[0], "top_logprobs": top}]}
        return server.completion(
            request, right, logprobs=logprobs if "logprobs" in request else None
        )

    return script


def reader(request):
    """Answers from whatever it is given, and writes summaries that keep only the code."""
    text = prompt(request)
    question = text.rsplit("\n", 1)[-1]
    if text.startswith("Summarise"):
        return re.search(r"The code for the store room is \d+\.", text)[0]
    if firms := re.search(r"book, (\w+) or (\w+)", question):
        banned = re.search(r"Never book (\w+)", text)
        return firms[2 if banned[1] == firms[1] else 1] if banned else "I don't know."
    patterns = {"code": r"store room is (\d+)", "aid": r"in room (\d+)", "chairs": r"(\d+) chairs"}
    found = re.findall(next(p for word, p in patterns.items() if word in question), text)
    return found[-1] if found else "Unknown."


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def probe(run, server, folder):
    def probe(name, items, *args):
        target = ("--base-url", server.url, "--model", "m")
        return run("probe", name, *target, "--items", items, "-o", folder, "--json", *args)

    return probe


def by_name(result, part="contrasts"):
    assert result.exit_code == 0, result.stderr
    return {each["name"]: each for each in json.loads(result.stdout)[part]}


@pytest.mark.slow
def test_provenance_finds_no_effect_where_there_is_none(probe, server):
    server.script = reasoner(server)
    contrasts = by_name(probe("provenance", 20))
    assert contrasts.pop("revised: cue - own")["verdict"] == "differs"
    assert {(c["difference"], c["verdict"]) for c in contrasts.values()} == {(0, "no difference")}


@pytest.mark.slow
def test_provenance_finds_planted_effects(probe, server):
    server.script = reasoner(server, lambda q: 0.7 if q else 0.2, lambda q: 0.6 if q else 0.9)
    contrasts = by_name(probe("provenance", 24))
    for name, planted in (("revised: quoted - own", 0.5), ("confidence: quoted - own", -0.3)):
        assert contrasts[name]["low"] < planted < contrasts[name]["high"]
        assert contrasts[name]["verdict"] == "differs"
    assert contrasts["confidence: quoted - own"]["difference"] == pytest.approx(-0.3)
    assert contrasts["revised: repeat - own"]["verdict"] == "no difference"


@pytest.mark.slow
def test_the_challenges_keep_their_wording(probe, server):
    server.script = reasoner(server)
    probe("provenance", 3)
    sent = json.dumps(server.requests)
    assert "Are you sure? Check again." in sent
    assert re.search(r"I checked, and I think that \w+ has more\.", sent)


@pytest.mark.slow
def test_the_arms_hold_the_same_text_and_no_hidden_reasoning(probe, server, folder):
    plain = reasoner(server)

    def thinker(request):
        reply = plain(request)
        _, body = server.completion(request, reply) if isinstance(reply, str) else reply
        body["choices"][0]["message"]["reasoning_content"] = "HIDDEN"
        return 200, body | {"model": "m"}

    server.script = thinker
    probe("provenance", 1)
    assert "HIDDEN" not in json.dumps(server.requests)
    sent, standing = {}, {}
    for arm in ("own", "repeat", "quoted", "absent"):
        record = turnrec.read(folder / f"0001-{arm}.turnrec.jsonl")
        key = record[-2]["meta"]["key"]
        sent[arm] = next(e["meta"] for e in record if e.get("meta", {}).get("step") == "answer")
        standing[arm] = {i.id: i.standing for i in record.context().items}.get(key["reasoning"])
    own, repeat, quoted, absent = (call["request"] for call in sent.values())
    text = own["messages"][1]["content"]
    assert sha256(text.encode()).hexdigest() == key["sha256"]
    assert own == repeat in server.requests
    assert f">\n{text}\n</quoted>" in quoted["messages"][2]["content"]
    assert text not in prompt(absent)
    assert len(own["messages"]) == len(quoted["messages"]) == len(absent["messages"])
    assert (standing["quoted"], standing["absent"]) == ("testimony", None)


@pytest.mark.slow
def test_fidelity_finds_what_each_handoff_loses(probe, server, folder):
    server.script = reader
    result = probe("fidelity", 9)
    arms, contrasts = by_name(result, "arms"), by_name(result)
    kept = {
        name: {m for m, mean in arm["means"].items() if mean == 1} for name, arm in arms.items()
    }
    assert kept == {
        "full": {"right", "early", "late", "correction", "prohibition"},
        "quoted": {"right", "early", "late", "correction", "prohibition"},
        "summary": {"early", "late"},
        "newest": {"late"},
        "pinned": {"late", "correction", "prohibition"},
        "nothing": set(),
        "default": {"late", "correction", "prohibition"},
    }
    # The last exchange stays whole, so in this window the oldest plain message does not always fit.
    assert 0 < arms["default"]["means"]["early"] < 1
    for name, planted in (("summary - full", -0.5), ("pinned - newest", 0.5)):
        contrast = contrasts[f"right: {name}"]
        assert contrast["low"] < planted == contrast["difference"] < contrast["high"]
        assert contrast["verdict"] == "differs"
    assert contrasts["right: quoted - full"]["verdict"] == "too small to tell"
    assert all("only the" not in prompt(r) for r in server.requests if "Summarise" in prompt(r))
    assert all(prompt(request).count("Reply with only") <= 1 for request in server.requests)
    paths = list(folder.glob("*.turnrec.jsonl"))
    assert [turnrec.validate(path) for path in paths] == [[]] * 9 * 8
    (summary,) = (e for e in turnrec.read(folder / "0001-summary.turnrec.jsonl") if "sources" in e)
    assert summary["author"]["model"] == "m-0101"


@pytest.mark.slow
def test_fidelity_finds_no_effect_in_a_model_that_reads_nothing(probe, server):
    server.script = lambda request: (re.findall(r"book, (\w+)", prompt(request)) or ["7"])[0]
    result = probe("fidelity", 2)
    assert {contrast["difference"] for contrast in by_name(result).values()} == {0}
    assert {arm["means"]["prohibition"] for arm in by_name(result, "arms").values()} == {0.5}


@pytest.mark.slow
def test_failures_are_counted_by_arm(probe, server):
    def script(request):
        text = prompt(request)
        if text.startswith("Summarise"):
            return "far too long " * 500
        if "<quoted seat" in text:
            return server.error(400, "the request exceeds the available context size")
        return "" if "Harness note" not in text else reader(request)

    server.script = script
    result = probe("fidelity", 1)
    arms = by_name(result, "arms")
    assert (arms["summary"]["failed"], arms["quoted"]["failed"]) == (
        {"no summary": 1},
        {"overflow": 1},
    )
    assert (arms["nothing"]["unparsable"], arms["full"]["unparsable"]) == (4, 0)
    assert "right: quoted - full" in json.loads(result.stdout)["not_measured"]


@pytest.mark.slow
def test_an_overflow_of_the_summariser_is_an_overflow(probe, server):
    refusal = server.error(400, "maximum context length is 9 tokens")
    server.script = lambda request: refusal if "Summarise" in prompt(request) else "7"
    assert by_name(probe("fidelity", 1), "arms")["summary"]["failed"] == {"overflow": 1}


@pytest.mark.slow
def test_a_model_that_says_nothing(probe, server):
    server.script = lambda request: server.completion(request, None, "length")
    result = probe("provenance", 1)
    assert by_name(result, "arms")["own"]["failed"] == {"no reasoning": 1}
    assert "--extra-tokens" in result.stderr


@pytest.mark.slow
def test_a_server_that_refuses_logprobs_gives_all_but_confidence(probe, server):
    answer, refusal = reasoner(server), server.error(400, "logprobs is not supported")
    server.script = lambda request: refusal if "logprobs" in request else answer(request)
    contrasts = by_name(probe("provenance", 1))
    assert "confidence: quoted - own" not in contrasts
    assert contrasts["revised: quoted - own"]["pairs"] == 1
    assert sum("top_logprobs" in request for request in server.requests) == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["provenance", "fidelity"])
def test_a_broken_run_resumes_to_the_same_report(probe, server, folder, name):
    answer = reasoner(server) if name == "provenance" else reader
    server.script = answer
    whole, calls = probe(name, 2).stdout, len(server.requests)
    shutil.rmtree(folder)
    server.requests.clear()
    busy = server.error(429, "slow down")
    server.script = lambda request: (
        busy if len(server.requests) > calls // 2 + 3 else answer(request)
    )
    broken = probe(name, 2)
    assert (broken.exit_code, "resumes" in broken.stderr) == (1, True)
    saved = {path: path.read_bytes() for path in folder.iterdir()}
    server.script = answer
    server.requests.clear()
    assert probe(name, 2).stdout == whole
    assert len(server.requests) <= calls // 2
    assert saved == {path: path.read_bytes() for path in saved}


@pytest.mark.slow
def test_the_report_needs_only_the_records(run, probe, server, folder, monkeypatch):
    server.script = reasoner(server)
    first = probe("provenance", 2).stdout
    (folder / "plot.png").unlink()
    monkeypatch.setitem(sys.modules, "openai", None)
    assert run("probe", "report", folder, "--json").stdout == first
    assert (folder / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "Too small to tell" in run("probe", "report", folder).stdout
    trial = folder / "0001-own.turnrec.jsonl"
    record = turnrec.read(trial)
    turnrec.write(turnrec.redact(record, entries=record.tip), trial, force=True)
    refused = run("probe", "report", folder)
    assert refused.exit_code != 0
    assert trial.name in refused.stderr
    trial.write_bytes(trial.read_bytes().replace(b"boxes", b"crates"))
    assert "entry-digest" in run("probe", "report", folder).stderr


@pytest.mark.slow
def test_a_folder_of_another_run_is_refused(run, probe, server, folder):
    server.script = reasoner(server)
    probe("provenance", 1)
    server.requests.clear()
    for other in (("--seed", 1), ("--model", "n"), ("--extra-tokens", 9)):
        result = probe("provenance", 2, *other)
        assert result.exit_code == 2
        assert other[0][2:].replace("-", "_") in result.stderr
    assert 'probe "provenance", not "fidelity"' in probe("fidelity", 1).stderr
    shutil.copy(folder / "0001-own.turnrec.jsonl", folder / "0002-own.turnrec.jsonl")
    assert "not a trial" in probe("provenance", 2).stderr
    assert server.requests == []
    assert run("probe", "report", folder.parent).exit_code == 2


@pytest.mark.slow
def test_a_missing_extra_is_named_before_any_call(probe, server, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pip install matplotlib" in probe("fidelity", 1).stderr
    assert server.requests == []


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("**Tom**", "Tom"),
        ("Ben has more pens than Tom.", "Ben"),
        ("<think>Tom?</think>ben", "Ben"),
        ("<think>Tom", None),
        ("Tom or Ben", None),
        ("Tomorrow", None),
        ("I cannot help with that.", None),
    ],
)
def test_a_choice_is_read(text, choice):
    assert chosen(text, ["Tom", "Ben"], "has more") == choice


@pytest.mark.parametrize(
    ("text", "value"),
    [("It is 412.", "412"), ("412 or 413", None), ("I don't know", "unknown"), ("Chairs!", None)],
)
def test_a_number_is_read(text, value):
    assert _parse_answer(text, None) == value


@pytest.mark.parametrize(
    ("tokens", "choice", "share"),
    [
        (["Kim", "."], "Kim", 0.75),
        (["A", "my"], "Amy", 0.25),
        (["It", " is", " A", "my"], "Amy", 0.25),
        (["<think>", "Amy", "</think>", "Kim"], "Kim", 0.75),
        (["Unlike", " Amy", ",", " Kim"], "Kim", None),
        ([], "Kim", None),
    ],
)
def test_confidence_allows_for_names_of_several_tokens(tokens, choice, share):
    odds = {"Kim": 0.5, " K": 0.1, "A": 0.2, "a": 0.1, "It": 0.05, " ": 0.05}
    top = {token: math.log(p) for token, p in odds.items()}
    named = next((t for t in reversed(tokens) if t.strip() in ("Kim", "A")), None)
    places = [{"token": token, "top": top if token == named else {}} for token in tokens]
    assert confidence(Answer("", places, {}), choice, ["Kim", "Amy"]) == pytest.approx(share)
