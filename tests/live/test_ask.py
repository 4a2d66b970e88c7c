import contextlib
import errno
import json
import re
import socket
import sys
import threading

import pytest

import turnrec
from turnrec._files.append import Appender
from turnrec._live.client import Server

KEY = "sk-test-0123456789abcdef"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "trip.turnrec.jsonl"
    with turnrec.Writer(path) as log:
        log.system("Be brief.")
        log.user("Plan a trip. No flights.")
        turn = {"type": "turn", "role": "assistant", "origin": "unknown"}
        parts = [{"type": "text", "text": "Take the night train."}]
        log.append({**turn, "author": {"kind": "model"}, "parts": parts})
    return path


@pytest.fixture
def ask(run, server, path):
    def ask(*args, text="And back?", models=("a",), record=path, **options):
        named = [word for model in models for word in ("--model", model)]
        return run("ask", record, text, "--base-url", server.url, *named, *args, **options)

    return ask


def texts(record):
    return [record[item.id]["parts"][0]["text"] for item in record.context().items]


def test_the_context_is_sent_and_the_response_names_the_author(ask, server, path):
    result = ask(models=["maker/a"])
    assert (result.exit_code, result.stdout) == (0, "Answer 1.\n")
    record = turnrec.read(path)
    (request,) = server.requests
    assert [message["content"] for message in request["messages"]] == texts(record)[:-1]
    assert request.keys() == {"model", "messages"}
    question, reply = record[-2:]
    assert (question["author"], question["origin"]) == ({"kind": "human"}, "supplied")
    assert reply["author"] == {"kind": "model", "model": "maker/a-0101", "named_by": "response"}
    assert (reply["origin"], reply["usage"]["output"]) == ("generated", 3)


def test_a_response_without_a_model_is_named_by_the_request(ask, server, path):
    server.script = lambda request: (200, {"choices": [{"message": {"content": "Yes."}}]})
    ask()
    assert turnrec.read(path)[-1]["author"]["named_by"] == "request"


def test_another_model_inherits_the_first_ones_words(ask, server, path):
    ask()
    ask(models=["b"], text="Why?")
    assert server.requests[1]["messages"][-2] == {"role": "assistant", "content": "Answer 1."}
    standings = [item.standing for item in turnrec.read(path).context().items]
    assert standings[-3:] == ["inherited", "given", "own"]


def test_several_models_are_siblings_that_saw_nothing_of_each_other(ask, server, path):
    report = json.loads(ask("--json", models="abc").stdout)
    record = turnrec.read(path)
    replies = [record[reply["id"]] for reply in report["replies"]]
    assert [reply["author"]["model"] for reply in replies] == ["a-0101", "b-0101", "c-0101"]
    assert {reply["parent"] for reply in replies} == {report["question"]}
    assert record.tip == replies[0]["id"]
    assert len({json.dumps(request["messages"]) for request in server.requests}) == 1


def test_the_turns_follow_the_tip_that_was_read(ask, server, path):
    read = turnrec.read(path).tip

    def meanwhile(request):
        with turnrec.Writer(path) as log:  # This would wait for ever if the lock were held.
            log.user("Never mind.")
        return "By bus."

    server.script = meanwhile
    result = ask()
    record = turnrec.read(path)
    assert record[-2]["parent"] == read
    assert "Never mind." not in texts(record)
    assert "another branch" in result.stderr


def test_a_record_that_was_rewritten_meanwhile_gets_nothing(ask, server, path):
    other = b'{"type":"header","turnrec":"1.0","id":"other"}\n'
    server.script = lambda request: path.write_bytes(other) and "By bus."
    assert "rewritten" in ask().stderr
    assert path.read_bytes() == other


FAILURES = {
    "rate limit": ((429, {"error": {"message": "slow down"}}), "status 429: slow down", 5),
    "server error": ((500, b"<html>broken</html>"), "status 500", 5),
    "overflow": ((400, {"error": {"code": "context_length_exceeded"}}), "turnrec handoff", 1),
    "no such model": ((404, {"error": {"message": "no model b"}}), "no model b", 1),
    "redirect": ((307, b""), "status 307", 1),
    "empty": ("", "the reply is empty", 1),
    "blank": (" \n", "the reply is empty", 1),
    "null": ((200, {"choices": [{"message": {"content": None}}]}), "the reply is empty", 1),
    "no choices": ((200, {"choices": []}), "no choice", 1),
    "odd choices": ((200, {"choices": 3}), "no choice", 1),
    "error as a success": ((200, {"error": {"message": "busy"}}), "busy", 1),
    "a page": ((200, b"<html></html>"), "not a JSON object", 1),
}


@pytest.mark.parametrize(("reply", "message", "tries"), FAILURES.values(), ids=FAILURES)
def test_one_failed_call_leaves_the_record_as_it_was(ask, server, path, reply, message, tries):
    before = path.read_bytes()
    server.script = lambda request: "Fine." if request["model"] == "a" else reply
    result = ask(models="ab")
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr
    assert len(server.requests) == 1 + tries
    assert path.read_bytes() == before


def test_a_passing_failure_is_retried(ask, server):
    replies = iter([server.error(429, "wait"), server.error(503, "loading"), "At last."])
    server.script = lambda request: next(replies)
    assert ask().stdout == "At last.\n"


def test_a_silent_server_times_out(server):
    done = threading.Event()
    server.script = lambda request: done.wait(30) and "Too late."
    with pytest.raises(turnrec.Error, match=r"no reply within 0\.05 s, in 5 tries"):
        Server(server.url, 0.05).complete("a", {"messages": []})
    done.set()


def test_a_server_that_is_down(ask):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        result = ask("--base-url", f"http://me:hunter2@127.0.0.1:{unheard.getsockname()[1]}/v1")
    assert result.exit_code == 1
    assert "no connection" in result.stderr
    assert "hunter2" not in result.stderr


def test_a_full_disk_leaves_no_question_without_its_reply(ask, path, monkeypatch):
    before, write = path.read_bytes(), Appender._write

    def full(self, data):
        if b"Answer" in data:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, data)

    monkeypatch.setattr(Appender, "_write", full)
    assert ask().exit_code == 2
    assert path.read_bytes() == before


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_the_key_goes_to_the_server_and_nowhere_else(ask, server, path, monkeypatch, status):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    echo = f"{'x' * 340} you sent {KEY}"
    server.script = lambda request: echo if status == 200 else server.error(status, echo)
    result = ask("--json")
    assert (result.exit_code, server.keys[0]) == (1, f"Bearer {KEY}")
    assert KEY[:9] not in result.output + path.read_text()


def test_a_key_in_the_question_or_a_broken_key_is_refused_unseen(ask, server, monkeypatch):
    for key, text in ((KEY, f"Is {KEY} good?"), (f"{KEY}\né", "Well?")):
        monkeypatch.setenv("OPENAI_API_KEY", key)
        result = ask(text=text)
        assert (result.exit_code, server.requests) == (2, [])
        assert KEY not in result.output


def test_there_is_no_default_server(run, server, path, monkeypatch):
    monkeypatch.setattr("openai.OpenAI", None)
    for url in ([], ["--base-url", ""], ["--base-url", "127.0.0.1:80"], ["--base-url", "http://"]):
        result = run("ask", path, "Well?", "--model", "a", *url)
        assert result.exit_code == 2
        assert "base" in result.stderr


def test_the_environment_can_name_the_server(run, server, path, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert run("ask", path, "Well?", "--model", "a").stdout == "Answer 1.\n"


def test_a_missing_extra_says_how_to_install_it(ask, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    result = ask()
    assert result.exit_code == 2
    assert "`live` extra: pip install openai" in result.stderr


def test_a_missing_record_is_started_only_by_a_reply(ask, server, tmp_path):
    new = tmp_path / "new.turnrec.jsonl"
    server.script = lambda request: ""
    ask(record=new)
    assert not new.exists()
    server.script = lambda request: "Hello."
    ask(record=new, text="-", input="Grüße\n".encode())
    assert texts(turnrec.read(new)) == ["Grüße", "Hello."]


def test_what_cannot_be_stored_is_not_asked(ask, server, path, tmp_path):
    torn, chat = tmp_path / "torn.jsonl", tmp_path / "chat.md"
    torn.write_bytes(path.read_bytes()[:-9])
    chat.write_text("User: Hello\n\nAssistant: Hi\n")
    unusable = ["-", tmp_path, tmp_path / "new.yaml", tmp_path / "no" / "r.jsonl"]
    assert [ask(record=each).exit_code for each in unusable] == [2] * 4
    assert "recover" in ask(record=torn).stderr
    assert "import" in ask(record=chat).stderr
    assert (ask(text=" ").exit_code, ask(text="-", input=b"\xff").exit_code) == (2, 2)
    assert server.requests == []


def test_a_reply_cannot_act_on_the_terminal(ask, server, path):
    server.script = lambda request: "a\x1b]0;title\x07\nb"
    assert ask().stdout == "a\\x1b]0;title\\x07\nb\n"
    assert texts(turnrec.read(path))[-1] == "a\x1b]0;title\x07\nb"


def test_calls_and_cuts_are_kept_and_mentioned(ask, server, path):
    call = {"id": "c", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    server.script = lambda request: server.completion(request, None, "length", tool_calls=[call])
    result = ask("--max-tokens", 5, models="ab")
    assert result.stderr.count("calls look") == result.stderr.count("cut off") == 2
    assert turnrec.validate(path) == []


def test_a_refused_setting_goes_by_its_other_name(ask, server):
    refusal = server.error(400, "'max_tokens' is not supported with this model")
    server.script = lambda request: refusal if "max_tokens" in request else "Yes."
    assert ask("--max-tokens", 5).exit_code == 0
    assert server.requests[-1]["max_completion_tokens"] == 5


def test_handoff_takes_the_summarys_author_from_the_response(run, server, path, tmp_path):
    with turnrec.Writer(path) as log:
        for day in range(60):
            log.user(f"On day {day} we want to see a castle, a lake and a museum of clocks.")
    out = tmp_path / "next.turnrec.jsonl"
    command = ["handoff", path, "--to", "b", "--window", 900, "-o", out, "--base-url", server.url]
    assert run(*command).exit_code == 2
    command += ["--summarize-model", "a"]
    assert run(*command, "--summarized-by", "x").exit_code == 2
    server.script = lambda request: server.completion(request, "Castles and", "length")
    assert (run(*command).exit_code, out.exists()) == (1, False)
    server.script = lambda request: "Castles and lakes.\n"
    assert run(*command).exit_code == 0
    (summary,) = (entry for entry in turnrec.read(out) if "sources" in entry)
    assert summary["author"] == {"kind": "model", "model": "a-0101", "named_by": "response"}
    assert (summary["parts"][0]["text"], summary["usage"]["output"]) == ("Castles and lakes.", 3)


@pytest.mark.parametrize(
    ("content", "stop", "members", "cause"),
    [
        (None, "stop", {"refusal": "I cannot help."}, "is a refusal"),
        ([{"type": "refusal", "refusal": "No."}], "stop", {}, "is a refusal"),
        ("They agreed that", "content_filter", {}, "content_filter"),
        ("They agreed that", "model_length", {}, "model_length"),
        ("They agreed that", "error", {}, "stopped for .error"),
        ("They agreed that", None, {}, "no `finish_reason`"),
    ],
)
def test_only_a_finished_reply_is_a_summary(ask, server, content, stop, members, cause):
    server.script = lambda request: server.completion(request, content, stop, **members)
    with pytest.raises(turnrec.Error, match=cause):
        Server(server.url, 5).summary("a", "Summarise.")
    (warning,) = json.loads(ask("--json").stdout)["warnings"]
    assert re.search(cause, warning)
    server.script = lambda request: server.completion(request, "They agreed.", "eos")
    assert Server(server.url, 5).summary("a", "Summarise.").text == "They agreed."


def test_nothing_but_the_key_is_taken_from_the_environment(ask, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer private\nX-Team: private")
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, "private")
    assert ask().exit_code == 0
    assert server.keys == [f"Bearer {KEY}"]
    assert "private" not in server.heads[0]


def test_a_base_urls_query_follows_the_path(ask, server):
    assert ask("--base-url", f"{server.url}?api-version=preview").exit_code == 0
    assert server.heads[0].startswith("/v1/chat/completions?api-version=preview\n")
    assert ask("--base-url", f"{server.url}#top").exit_code == 2


SETTINGS = {"max_tokens": 5, "temperature": 0, "logprobs": True}


def finding(name, words, given):
    return {"detail": [{"loc": ["body", name], "msg": words, "input": given}]}


@pytest.mark.parametrize(
    ("error", "dropped"),
    [
        ("max_tokens must be between 1 and 8192", None),
        ("Could not finish the message because max_tokens was reached.", None),
        ("This role is not supported. Check max_tokens too.", None),
        (finding("messages", "Extra inputs are not permitted", SETTINGS), None),
        (f"The role is not allowed in {SETTINGS}", None),
        (finding("logprobs", "Extra inputs are not permitted", True), "logprobs"),
        ("Unsupported value: 'temperature' does not support 0.0 with this model.", "temperature"),
        ('Unknown name "logprobs": Cannot find field.', "logprobs"),
    ],
)
def test_a_setting_is_dropped_only_if_the_server_says_that_it_lacks_it(server, error, dropped):
    server.script = lambda request: server.error(400, error) if len(server.requests) == 1 else "Hi"
    with contextlib.nullcontext() if dropped else pytest.raises(turnrec.Error, match="400"):
        Server(server.url, 5).complete("a", {"messages": [], **SETTINGS})
    assert SETTINGS.keys() - server.requests[-1].keys() == {dropped} - {None}


@pytest.mark.parametrize(
    "words",
    [
        "The input token count (9) exceeds the maximum number of tokens allowed (8)",
        "This model's maximum prompt length is 8 but the request contains 9 tokens",
        "Your request exceeded model token limit: 8",
        "Prompt exceeds max length",
        "Range of input length should be [1, 8]",
        "prompt token count of 9 exceeds the limit of 8",
    ],
)
def test_each_servers_words_for_an_overflow_bring_the_advice(ask, server, words):
    server.script = lambda request: server.error(400, words)
    assert "turnrec handoff" in ask().stderr


@pytest.mark.parametrize(
    ("key", "named"), [("sk-proj-0123456789abcdef", ""), (KEY, "http://127.0.0.1:1/v1")]
)
def test_another_servers_key_is_not_sent(ask, server, monkeypatch, key, named):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    monkeypatch.setenv("OPENAI_BASE_URL", named)
    assert ask().exit_code == 0
    answers, server.script = server.script, lambda request: server.error(401, "No key.")
    assert "name this server in OPENAI_BASE_URL" in ask().stderr
    server.script = answers
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    assert ask().exit_code == 0
    assert server.keys == ["Bearer none", "Bearer none", f"Bearer {key}"]
