"""What a match takes with it, and the wrappings that do not hide one. Every key is made up."""

import base64
import json
import random
import re
import string
import textwrap
from urllib.parse import quote, quote_plus

import pytest

import turnrec
from support.records import HEADER, jsonl, text, turn
from turnrec._edit.clean import cleaned_value
from turnrec._edit.literals import Literals
from turnrec._edit.search import matched_texts

BODY = "Qm7Rt2Vx9_Lp4Nc8Hd3Kw6Zb5"
KEY = f"zz-live-{BODY}"
RED, OFF = "\x1b[01;31m\x1b[K", "\x1b[m\x1b[K"


def b64(words):
    return base64.b64encode(words.encode()).decode()


def said(*words):
    turns = (
        turn(f"t{n}", f"t{n - 1}" if n else None, parts=[text(w)]) for n, w in enumerate(words)
    )
    return turnrec.Record([HEADER, *turns])


def rest(pattern, *words):
    clean = turnrec.redact(said(*words), match=pattern, keep_rest=True)
    items = (clean[item.id] for item in clean.context().items)
    return ["".join(part["text"] for part in item["parts"]) for item in items]


@pytest.mark.parametrize(
    ("key", "pattern"),
    [
        (KEY, "zz-live-*"),
        (KEY, "zz-live-[0-9a-f]*"),
        (KEY, "Lp4N"),
        ("eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln-X9_k", "eyJh"),
        ("eyJhbGciOiJub25lIn0.eyJzdWIiOiJ4In0.c2ln-X9_k", "c2ln"),
        ("Zq8/x+Tr4mB/ab/K7pWn2LsV0c/def==", "Tr4m"),
        ("ZZ.k3Jd8sLq0PzX.Vb7Nm2Qw", r"ZZ\."),
        ("4815162342:ZZk3Jd8sLq0PzXVb7Nm2Qw", r"\d{10}"),
        ("Zq8Q~k3J.d8sLq0_PzX=A1B2C3D4", "Zq8Q"),
        ("tok-4f9a2c", "tok-4"),
        ("schlüssel99", "schl"),
    ],
)
@pytest.mark.parametrize(
    "around",
    [
        "Use {}.",
        "Use {}... or not",
        "API_KEY={}\nNEXT=1",
        "https://api.example.com/v1/{}/status?a=1",
        "https://example.com/?key={}&city=Graz",
        "postgres://admin:{}@db.example.com/app",
        "密钥是{}请保密",
        "키는 {}입니다",
        '{{"log": "one\\n{}\\ntwo"}}',
        "next=%2Fa%3Fkey%3D{}%26b",
        f"{RED}{{}}{OFF} found",
    ],
)
def test_a_match_takes_its_whole_token_and_no_more(key, pattern, around):
    assert rest(pattern, around.format(key)) == [around.format("[redacted]")]


def test_no_more_than_a_short_word_is_ever_left_of_a_key_in_base64():
    for seed in range(500):
        key = base64.b64encode(random.Random(seed).randbytes(30)).decode()
        clean = cleaned_value(f"is {key}.", [re.compile(re.escape(key[17:23]))])
        assert len(clean) <= len("is [redacted].") + 6, key


def test_text_without_spaces_is_not_one_token():
    assert rest("密码", "我的密码是这个") == ["我的[redacted]是这个"]


def test_the_rest_of_a_token_goes_from_a_copy():
    edit = turn("edit", "t0", parts=[text(f"and so x{BODY[5:20]}")], replaces="t0")
    record = turnrec.Record([*said(KEY), edit])
    assert BODY[8:14].encode() not in jsonl(turnrec.redact(record, match="zz-", keep_rest=True))


@pytest.mark.parametrize(
    "code",
    [OFF, "\x9b0m", "\x1b(B\x1b[m", "\x1b[38;2;1;2;3m", "\x1b]8;;\x1b\\", "\x1b]0;a\x07", "\u200b"],
)
@pytest.mark.parametrize("spell", [str, json.dumps, lambda s: json.dumps(json.dumps(s))])
@pytest.mark.parametrize("pattern", [KEY, r"zz-live-\w{25}", "zz-l"])
@pytest.mark.parametrize("keep_rest", [False, True])
def test_an_escape_sequence_does_not_hide_a_match(code, spell, pattern, keep_rest):
    record = said(spell(f"KEY={RED}zz-live-{code}{BODY} ok"))
    clean = jsonl(turnrec.redact(record, match=pattern, keep_rest=keep_rest)).decode()
    assert BODY[-6:] not in clean
    assert ("KEY=" in clean, " ok" in clean) == (keep_rest, keep_rest)


@pytest.mark.parametrize("escape", [r"\x1b", r"\033", r"\e", "^["])
def test_a_colour_code_that_a_program_spelt_out_does_not_hide_a_match(escape):
    assert rest(KEY, f"a zz-live-{escape}[0m{BODY} b") == ["a [redacted] b"]


def test_a_match_within_an_escape_sequence_goes():
    link = "\x1b]8;;https://example.com/?k={}\x1b\\here\x1b]8;;\x1b\\"
    assert rest("zz-l", link.format(KEY)) == [link.format("[redacted]")]


def wrappings(secret):
    data = secret.encode()
    yield from (secret, quote(secret, safe=""), quote_plus(secret), quote(quote(secret)))
    yield "".join(f"%{byte:02x}" for byte in data)
    yield from (data.hex(), data.hex().upper())
    for before in (b"", b"a", b"ab"):
        yield base64.b64encode(before + data + b"!").decode()
        yield base64.urlsafe_b64encode(before + data).decode()
    for line_end in ("\n", "\r\n", " \\\n    ", "\n> "):
        yield secret[:4] + line_end + secret[4:]


@pytest.mark.parametrize("secret", [KEY, "hunter", "p?ss>wörd~&%41", "open the ???>>> door"])
def test_a_known_string_is_found_in_any_wrapping(secret):
    finder = Literals([secret, "another"])
    for wrapped in wrappings(secret):
        assert cleaned_value(f"a ({wrapped}) b", [finder]) == "a ([redacted]) b", wrapped
        assert finder.spans(wrapped), wrapped


def test_a_known_phrase_is_found_where_a_line_end_took_the_place_of_a_space():
    assert cleaned_value("so open\n  the door.", [Literals(["open the door"])]) == "so [redacted]."


def test_a_cut_copy_is_found_only_of_a_key():
    finder = Literals([KEY, "internationalisation", "room 12 on the second floor"])
    kept = f"{BODY[:11]} international on the second floor"
    assert cleaned_value(f"{BODY[3:15]} {kept}", [finder]) == f"[redacted] {kept}"


def test_a_short_string_is_found_only_as_a_whole_token():
    kept = f"148210 a4821 {b64('4821')} {b'4821'.hex()}"
    assert cleaned_value(f"PIN=4821. {kept}", [Literals(["4821"])]) == f"PIN=[redacted]. {kept}"


def test_each_of_many_strings_is_found():
    choices = random.Random(0).choices
    keys = ["zz-" + "".join(choices(string.ascii_letters, k=n % 40 + 6)) for n in range(3000)]
    words = " ".join(b64(key) if n % 2 else key for n, key in enumerate(keys))
    assert set(cleaned_value(words, [Literals(keys)]).split()) == {"[redacted]"}


def test_what_a_pattern_matched_goes_in_its_other_forms_too():
    forms = [*wrappings(KEY), KEY[:-4], BODY]
    assert set(rest(r"Bearer \S+", f"Bearer {KEY}", *forms)) == {"[redacted]"}


def test_a_like_id_and_a_longer_word_stay():
    others = ["order-2026-000124", "my secretary", "API_TOKEN_NAME"]
    patterns = ["order-2026-000123", r"\bsecret\b", r"API_TOKEN_NAME=\S+"]
    assert rest(patterns, f"order-2026-000123 secret API_TOKEN_NAME={KEY}", *others)[1:] == others


@pytest.mark.parametrize(
    "encoded",
    [
        b64(f"me:{KEY}"),
        b64(b64(KEY)),
        KEY.encode().hex(),
        "\n".join(textwrap.wrap(b64(f"{'A=1 ' * 12}{KEY}{' B=2' * 30}"), 76)),
    ],
)
def test_a_pattern_sees_into_base64_and_hex(encoded):
    assert rest(r"zz-live-\w+", f"Basic {encoded} sent") == ["Basic [redacted] sent"]


def test_the_matched_texts_are_whole_and_plain():
    record = said(json.dumps(f"a\n{RED}zz-live-{OFF}{BODY}."), b64("me:zz-other1"), "-phunter2")
    found = matched_texts(record, [re.compile("zz-"), re.compile("hunter2")])
    assert found == {KEY, "zz-other1", "hunter2", "phunter2"}


def test_a_cleaned_value_keeps_its_shape():
    value = {"zz-1": [1, None, "a zz-2"], "zz-3": True, "json": '{"a":"zz-4","b":2}'}
    assert cleaned_value(value, [re.compile(r"zz-\S+")]) == {
        "[redacted]": [1, None, "a [redacted]"],
        "[redacted] 2": True,
        "json": '{"a":"[redacted]","b":2}',
    }
