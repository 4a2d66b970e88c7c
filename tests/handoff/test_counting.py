import base64
import io
import json
import re
import struct
import sys
from importlib.resources import files

import pytest

import turnrec
from support.counted_texts import EVERYDAY, RECORDED, TEXTS, digest
from support.handoffs import (
    GPT,
    RECIPIENTS,
    call,
    continued,
    linked,
    result,
    said,
    session,
    strings,
)
from support.records import text, turn
from support.usage import growth
from turnrec._handoff.families import Family, family_of
from turnrec._handoff.tokenizers import counter

CLAUDE, NEWER = RECIPIENTS["anthropic"], "anthropic/claude-opus-4-7"
MODELS = {
    "claude-3": CLAUDE,
    "claude-4.7": NEWER,
    "openai": GPT,
    "gemini": RECIPIENTS["gemini"],
    "other": "ollama/llama3.1:8b",
}
REAL = json.loads(RECORDED.read_text())


@pytest.mark.parametrize("kind", TEXTS)
def test_the_estimate_is_not_under_the_familys_tokenizers(kind):
    assert REAL[kind]["text"] == digest(TEXTS[kind]), "the text has changed; record it again"
    ratios = {f: turnrec.count(TEXTS[kind], to=to) / REAL[kind][f] for f, to in MODELS.items()}
    assert min(ratios.values()) >= 1, ratios
    assert max(ratios.values()) <= 1.22 or kind not in EVERYDAY, ratios


@pytest.mark.parametrize("to", MODELS.values())
def test_every_character_has_a_price(to):
    ascii = [chr(point) for point in range(128)]
    pairs = "1".join(a + b + b for a in ascii for b in ascii)
    points = [*range(128, 0x3100, 3), *range(0x3100, 0x20000, 101), 0x2500, 0x2501, 0x2550]
    others = "".join(f" {chr(point) * 2}." for point in points)
    assert turnrec.count(pairs + others, to=to) > len(points) + len(ascii) ** 2
    assert turnrec.count("", to=to) == 0


@pytest.mark.parametrize(
    ("tokenizer", "names"),
    {
        "claude-3": "claude-3-5-sonnet-latest claude-opus-4-20250514 claude-opus-4-1"
        " claude-opus-4-0"
        " Claude-Sonnet-4.6 us.anthropic.claude-haiku-4-5-20251001-v1:0 claude-4.5-sonnet"
        " anthropic/claude-sonnet-4 claude-opus-4-6[1m] claude-sonnet-4@20250514",
        "claude-4.7": "claude-opus-4-7 claude-opus-4.8 claude-opus-4-10 claude-sonnet-5 sonnet"
        " claude-fable-5-1 claude-mythos-preview claude-opus-4-7-20260416",
        "openai": "gpt-4o gpt-4.1-mini gpt-5 gpt-5.5 gpt-6-astra o3 o4-mini ft:gpt-4o:acme"
        " openai/gpt-oss-120b chatgpt-4o-latest codex-mini-latest",
        "gemini": "gemini-2.5-pro models/gemini-3-pro-preview gemini-flash-latest gemma3:4b",
        "other": "gpt-4 gpt-3.5-turbo llama3.1:8b mistral-large gemma2 marco-o1 gpt-2 my-model",
    }.items(),
)
def test_a_models_name_gives_its_family(tokenizer, names):
    found = {name: family_of({"provider": "x", "model": name}).tokenizer for name in names.split()}
    assert found == dict.fromkeys(found, tokenizer)


def test_an_unknown_model_of_anthropics_is_counted_as_its_dearest():
    prose = TEXTS["prose"]
    dearest = turnrec.count(prose, to=NEWER)
    assert turnrec.count(prose, to="anthropic/next") == dearest > turnrec.count(prose)
    assert turnrec.count(prose, format="claude-code") == dearest


@pytest.fixture(scope="module")
def tekken():
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    tokenizer = Tekkenizer.from_file(files("mistral_common") / "data/tekken_240911.json")
    return lambda text: len(tokenizer.encode(text, bos=False, eos=False))


@pytest.mark.slow
@pytest.mark.parametrize(("format", "to"), RECIPIENTS.items())
def test_the_count_covers_the_text_of_the_request(format, to, tekken):
    handed = turnrec.hand_off(session(60), to=to, window=4000, count_with=tekken)
    real = sum(map(tekken, strings(turnrec.to_format(handed, format))))
    assert real <= handed[-2]["budget"]["used"] <= 2 * real
    assert turnrec.count(handed, count_with=tekken) == handed[-2]["budget"]["used"]


@pytest.mark.parametrize(
    "log", ["pi/v1-long.jsonl", "pi/v1-two-compactions.jsonl", "codex/tools-and-patches.jsonl"]
)
def test_the_count_is_not_under_the_providers_own(log, corpus):
    ratios = [ours / real for _, ours, real in growth(turnrec.from_format(corpus / log))]
    assert 1 <= min(ratios) <= max(ratios) < 1.4


def requested(format, **body):
    return turnrec.from_format(io.BytesIO(json.dumps(body).encode()), format)


ASK = [{"role": "user", "content": "How warm is it in Salzburg today?"}]
PLACE = {"type": "string", "description": "The town and country, e.g. Salzburg, Austria"}
FORECAST = {
    "name": "get_forecast",
    "description": "Get the weather forecast for a place",
    "input_schema": {"type": "object", "properties": {"place": PLACE}, "required": ["place"]},
}


# What Anthropic counted for a short question and one such tool.
@pytest.mark.parametrize(
    ("tool", "real"),
    [
        (FORECAST, 677),
        ({"type": "text_editor_20250728", "name": "str_replace_based_edit_tool"}, 1087),
        ({"type": "web_search_20250305", "name": "web_search"}, 2032),
        ({"type": "computer_toolset_20260801"}, 4590),
    ],
)
def test_claudes_tools_are_counted_with_their_hidden_text(tool, real):
    record = requested("anthropic", messages=ASK, tools=[tool])
    assert real <= turnrec.count(record, to="anthropic/claude-sonnet-4-5") <= 1.35 * real


def test_claude_pays_for_each_argument_and_not_for_json():
    def cost(to, **arguments):
        calling = turn("a", None, "assistant", [call("k", **arguments)])
        answer = turn("t", None, "tool", [result("k", "ok")])
        return turnrec.count(linked(said("u", "user", "Go."), calling, answer), to=to)

    def second(to):
        return cost(to, a="x", b="x") - cost(to, a="x")

    assert second(CLAUDE) >= 16 > second(GPT)
    code = TEXTS["typescript"]
    assert cost(CLAUDE, a=code) - cost(CLAUDE, a="") == turnrec.count(code, to=CLAUDE)


def png(width, height):
    data = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II5B4x", width, height, 8, 2, 0, 0, 0)
    return {"media_type": "image/png", "data": data}


PDF = {"media_type": "application/pdf", "data": b"%PDF-1.4 /Type /Pages /Type /Page /Type/Page "}


@pytest.mark.parametrize(
    ("to", "file", "tokens"),
    [
        (CLAUDE, png(10, 10), 1),
        (CLAUDE, png(1920, 1080), 1568),
        (NEWER, png(1920, 1080), 2691),
        (NEWER, png(8000, 8000), 4784),
        (NEWER, {"media_type": "image/jpeg", "data": b"unreadable"}, 4784),
        ("openai/gpt-4o", png(4032, 3024), 1445),
        ("openai/gpt-5.5", png(1024, 1024), 1229),
        ("openai/gpt-5.5", png(4032, 3024), 12_000),
        ("openai/gpt-6-astra", png(4032, 3024), 14_364),
        ("openai/gpt-6-astra", {"media_type": "image/*", "uri": "https://a.example/b"}, 14_364),
        (MODELS["gemini"], png(10, 10), 1120),
        (MODELS["other"], png(10, 10), 1500),
        (CLAUDE, PDF, 6000),
        (CLAUDE, {"media_type": "application/pdf", "uri": "https://a.example/b"}, 30_000),
        (MODELS["gemini"], {"media_type": "audio/wav", "data": bytes(100_000)}, 1000),
    ],
)
def test_files_are_counted(to, file, tokens):
    def used(*parts):
        return turnrec.count(linked(turn("t", None, "user", [text("See."), *parts])), to=to)

    encoded = {"data": base64.b64encode(file["data"]).decode()} if "data" in file else {}
    assert tokens <= used({"type": "file", **file, **encoded}) - used() <= tokens + 2


@pytest.mark.parametrize(
    ("question", "content", "members", "counted_by_anthropic"),
    [
        ("What does this text file say?", "Dummy TXT file\n", {}, 57),
        (
            "What color is the grass and sky?",
            "The grass is green. The sky is blue.",
            {"title": "All about the grass and the sky", "citations": {"enabled": True}},
            575,
        ),
    ],
)
def test_the_markup_around_a_document_is_counted(question, content, members, counted_by_anthropic):
    source = {"type": "text", "media_type": "text/plain", "data": content}
    blocks = [text(question), {"type": "document", "source": source, **members}]
    record = requested("anthropic", messages=[{"role": "user", "content": blocks}])
    assert 1 <= turnrec.count(record, to=CLAUDE) / counted_by_anthropic < 1.4


@pytest.mark.parametrize(
    "link",
    [
        {"fileUri": "https://a.example/talk.mp4", "mimeType": "video/mp4"},
        {"fileUri": "https://www.youtube.com/watch?v=0"},
    ],
)
def test_a_linked_video_is_not_taken_for_a_picture(link):
    record = requested("gemini", contents=[{"role": "user", "parts": [{"fileData": link}]}])
    assert turnrec.count(record, to=MODELS["gemini"]) > 42_455  # Google's count of a short one.


@pytest.mark.parametrize("format", [None, "openai-chat", "claude-code", "pi"])
def test_a_handoffs_count_is_its_budget(format):
    handed = turnrec.hand_off(session(30), to=NEWER, window="4k", format=format)
    used = handed[-2]["budget"]["used"]
    assert turnrec.count(handed) == turnrec.count(handed, to=NEWER, format=format) == used
    assert turnrec.count(handed, to=GPT) < 0.9 * used
    assert turnrec.count(continued(handed, said("more", "user", "And a hotel."))) > used


def test_a_record_is_counted_for_the_model_that_replied_last():
    author = {"kind": "model", "model": "claude-opus-4-7", "named_by": "response"}
    reply = said("a", "assistant", TEXTS["prose"], author=author)
    record = linked(said("u", "user", "Plan it."), reply, said("v", "user", "Book it."))
    assert turnrec.count(record) == turnrec.count(record, to=NEWER) > turnrec.count(record, to=GPT)


def test_an_agent_is_not_charged_for_a_harnesss_prompt():
    prompt = said("s", "system", TEXTS["prose"], author={"kind": "harness"})
    request = said("u", "user", "Plan it.")
    alone = turnrec.count(linked(request), to=CLAUDE)
    assert turnrec.count(linked(prompt, request), to=CLAUDE, format="claude-code") == alone
    assert turnrec.count(linked(prompt, request), to=CLAUDE) > alone + 100


@pytest.mark.parametrize("format", [None, "codex"])
def test_a_record_without_turns_has_no_tokens(format):
    assert turnrec.count(linked(), format=format) == 0


def test_a_text_is_counted_by_the_counter_alone():
    assert turnrec.count("night train", to=NEWER, count_with=len) == 11


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"text", {}, "not bytes"),
        ([], {}, "not list"),
        ("text", {"to": "openai/"}, "PROVIDER/MODEL"),
        ("text", {"to": GPT, "format": "markdown"}, "no model reads"),
    ],
)
def test_a_bad_count_is_explained(content, options, message):
    with pytest.raises(turnrec.UsageError, match=re.escape(message)):
        turnrec.count(content, **options)


@pytest.mark.slow
def test_a_tiktoken_encoding_counts_special_tokens_as_text(monkeypatch):
    import tiktoken

    ranks = {bytes([n]): n for n in range(256)}
    encoding = tiktoken.Encoding(
        "b", pat_str=".", mergeable_ranks=ranks, special_tokens={"<e>": 256}
    )
    monkeypatch.setattr(tiktoken, "get_encoding", {"o200k_base": encoding}.get)
    name, count = counter("o200k_base", Family())
    assert (name, count("a<e>")) == ("tiktoken:o200k_base", 4)


@pytest.mark.slow
def test_a_tokenizer_file_counts_past_its_own_length_limit(tmp_path):
    limit = {"max_length": 5, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
    tokenizer = {"version": "1.0", "truncation": limit, "added_tokens": [], "model": model}
    tokenizer["pre_tokenizer"] = {"type": "Whitespace"}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    for path in (tmp_path, tmp_path / "tokenizer.json"):
        name, count = counter(path, Family())
        assert (name, count("word " * 100)) == ("huggingface:file", 100)


@pytest.mark.parametrize(("name", "extra"), [("o200k_base", "tiktoken"), ("a/b", "tokenizers")])
def test_a_missing_extra_gives_the_command_that_installs_it(name, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(turnrec.Error, match=f"pip install {extra}$"):
        turnrec.hand_off(session(1), to=GPT, window=8000, count_with=name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "message"),
    [("o9k_base", "choose from"), ("tiktoken", "names no tokenizer"), ("no.json", "be loaded")],
)
def test_an_unknown_tokenizer_is_explained(name, message):
    with pytest.raises(turnrec.Error, match=message):
        counter(name, Family())
