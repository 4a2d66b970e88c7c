import base64
import json
import random
import struct
import sys
from importlib.resources import files

import pytest

import turnrec
from support.handoffs import GPT, RECIPIENTS, hand_off, linked, session, strings
from support.records import text, turn
from turnrec._handoff.estimate import estimate
from turnrec._handoff.tokenizers import counter

NOISE = random.Random(0).randbytes(3000)
PROSE = (
    "The night train leaves Vienna at ten and reaches Venice in time for breakfast. We would "
    "rather not fly, so please look for a sleeper with two beds, and tell us what it costs. "
)
SAMPLES = {
    "prose": PROSE,
    "code": files("json").joinpath("decoder.py").read_text(),
    "json": json.dumps([{"id": n, "name": f"item {n}", "ok": True} for n in range(99)], indent=2),
    "chinese": "我们想坐夜车去维也纳。请不要安排飞机。两个人需要一间卧铺。" * 9,
    "russian": "Мы хотим поехать в Вену ночным поездом. " * 9,
    "amharic": "ወደ ቪየና በባቡር መሄድ እንፈልጋለን። " * 9,
    "base64": base64.b64encode(NOISE).decode(),
    "hex": NOISE.hex(),
    "digits": " ".join(map(str, NOISE)),
    "emoji": "".join(chr(0x1F400 + byte) for byte in NOISE),
    "controls": "".join(chr(byte % 32) for byte in NOISE),
    "blanks": " " * 5000 + "\n" * 500 + "\r\n" * 500,
}


@pytest.fixture(scope="module")
def tekken():
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    tokenizer = Tekkenizer.from_file(files("mistral_common") / "data/tekken_240911.json")
    return lambda text: len(tokenizer.encode(text, bos=False, eos=False))


@pytest.mark.parametrize("kind", SAMPLES)
def test_the_estimate_is_not_under_a_real_tokenizer(kind, tekken):
    ratio = estimate(SAMPLES[kind]) / tekken(SAMPLES[kind])
    assert ratio >= 1
    assert ratio <= 1.35 or kind not in ("prose", "code")


@pytest.mark.parametrize(("format", "to"), RECIPIENTS.items())
def test_the_count_covers_the_text_of_the_request(format, to, tekken):
    handed = turnrec.hand_off(session(60), to=to, window=4000, count_with=tekken)
    real = sum(map(tekken, strings(turnrec.to_format(handed, format))))
    assert real <= handed[-2]["budget"]["used"] <= 1.5 * real


def png(width, height):
    return b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II5B4x", width, height, 8, 2, 0, 0, 0)


@pytest.mark.parametrize(
    ("media_type", "data", "tokens"),
    [
        ("image/png", png(10, 10), 1500),
        ("image/png", png(1500, 1000), 2000),
        ("image/png", png(9000, 9000), 4800),
        ("image/jpeg", b"unreadable", 4800),
        ("application/pdf", b"%PDF-1.4 /Type /Pages /Type /Page /Type/Page ", 6000),
        ("audio/wav", bytes(100_000), 1000),
        ("text/plain", b" word" * 1000, 1000),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_are_counted(media_type, data, tokens):
    def used(*parts):
        record = linked(turn("t", None, "user", [text("See."), *parts]))
        return hand_off(record, RECIPIENTS["gemini"], window=99_000)[-2]["budget"]["used"]

    file = {"type": "file", "media_type": media_type, "data": base64.b64encode(data).decode()}
    assert tokens <= used(file) - used() <= tokens + 50


def test_a_tiktoken_encoding_counts_special_tokens_as_text(monkeypatch):
    import tiktoken

    ranks = {bytes([n]): n for n in range(256)}
    encoding = tiktoken.Encoding(
        "b", pat_str=".", mergeable_ranks=ranks, special_tokens={"<e>": 256}
    )
    monkeypatch.setattr(tiktoken, "get_encoding", {"o200k_base": encoding}.get)
    name, count = counter("o200k_base", {})
    assert (name, count("a<e>")) == ("tiktoken:o200k_base", 4)


def test_a_tokenizer_file_counts_past_its_own_length_limit(tmp_path):
    limit = {"max_length": 5, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
    tokenizer = {"version": "1.0", "truncation": limit, "added_tokens": [], "model": model}
    tokenizer["pre_tokenizer"] = {"type": "Whitespace"}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    for path in (tmp_path, tmp_path / "tokenizer.json"):
        name, count = counter(path, {})
        assert (name, count("word " * 100)) == ("huggingface:file", 100)


@pytest.mark.parametrize(("name", "extra"), [("o200k_base", "tiktoken"), ("a/b", "tokenizers")])
def test_a_missing_extra_gives_the_command_that_installs_it(name, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, extra, None)
    with pytest.raises(turnrec.Error, match=f"pip install {extra}$"):
        turnrec.hand_off(session(1), to=GPT, window=8000, count_with=name)


@pytest.mark.parametrize(
    ("name", "message"),
    [("o9k_base", "choose from"), ("tiktoken", "names no tokenizer"), ("no.json", "be loaded")],
)
def test_an_unknown_tokenizer_is_explained(name, message):
    with pytest.raises(turnrec.Error, match=message):
        counter(name, {})
