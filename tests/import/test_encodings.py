import gzip
import io
import json
import subprocess
import sys

import pytest

import turnrec
from support import records
from support.originals import VOICE, losses, note, said, zipped

RUSSIAN = "Привет, как дела?"


def transcript(words):
    return f"User: {words}\n\nAssistant: OK\n"


def guesses(record):
    return [what for what in note(record).get("inferred", []) if "encoding" in what]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", RUSSIAN),
        ("koi8-r", RUSSIAN),
        # The last two bytes of the quotation are a character in UTF-8 too.
        ("cp1252", "Un café à Genève? Oui, au « CAFÉ» de la gare."),
        ("cp1250", "Příliš žluťoučký kůň úpěl ďábelské ódy"),
        ("cp932", "こんにちは、元気ですか。"),
        ("gb18030", "你好。今天天气怎么样。"),
    ],
)
def test_a_legacy_encoding_is_guessed_and_the_guess_is_reported(encoding, words):
    as_json = json.dumps([{"role": "user", "content": words}], ensure_ascii=False)
    for text in transcript(words), as_json:
        record = turnrec.from_format(text.encode(encoding), strict=True)
        assert said(record)[0] == ("user", words)
        (guess,) = guesses(record)
        assert encoding in guess


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_unicode_is_no_guess(encoding):
    record = turnrec.from_format(transcript(RUSSIAN).encode(encoding))
    assert (said(record)[0], guesses(record)) == (("user", RUSSIAN), [])


@pytest.mark.parametrize(
    "words",
    [
        "word " * 50_000 + RUSSIAN,
        "a" + "я" * 150_000,
        '<meta charset="iso-8859-1"> é',
        "\x1b[1mbold\x1b(B\x1b[m é",
    ],
    ids=["ASCII at first", "characters across blocks", "a quoted page", "a terminal's escapes"],
)
def test_utf8_is_not_taken_for_another_encoding(words):
    record = turnrec.from_format(transcript(words).encode(), strict=True)
    assert (said(record)[0], guesses(record)) == (("user", words), [])


@pytest.mark.parametrize("pack", [bytes, io.BytesIO, gzip.compress, lambda b: zipped({"a": b})])
def test_a_named_encoding_is_used_and_is_no_guess(pack):
    data = transcript("Genève").encode("mac-roman")
    (record,) = turnrec.each_from_format(pack(data), encoding="mac-roman")
    assert (said(record)[0], guesses(record)) == (("user", "Genève"), [])


def test_what_is_text_already_is_not_decoded_again():
    for given in io.StringIO(transcript(RUSSIAN)), [{"role": "user", "content": RUSSIAN}]:
        assert said(turnrec.from_format(given, encoding="utf-16"))[0] == ("user", RUSSIAN)


def test_a_stray_byte_in_utf8_is_never_passed_over_in_silence():
    damaged = VOICE.encode().replace(b"nine", b"n\xffne")
    assert guesses(turnrec.from_format(damaged))
    record = turnrec.from_format(damaged, encoding="utf-8")
    assert said(record)[0] == ("user", "Is the café open?")
    assert "n\ufffdne" in said(record)[1][1]
    (loss,) = note(record)["losses"]
    assert (loss["count"], loss["lines"]) == (1, [18])
    with pytest.raises(turnrec.Error, match="strict import refuses to lose: bytes"):
        turnrec.from_format(damaged, strict=True, encoding="utf-8")


def test_bytes_past_the_sample_that_do_not_fit_are_a_loss():
    record = turnrec.from_format(transcript("word " * 60_000 + "café.").encode("cp1252"))
    assert losses(record) == {"bytes that are not UTF-8, replaced by U+FFFD": 1}


@pytest.mark.parametrize("name", ["klingon", "base64", "", "a\0"])
def test_an_unknown_encoding_is_a_mistake_of_usage(run, name):
    with pytest.raises(turnrec.Error, match="is not an encoding"):
        turnrec.from_format(VOICE.encode(), encoding=name)
    result = run("show", "-", "--encoding", name, input=VOICE)
    assert (result.exit_code, "is not an encoding" in result.stderr) == (2, True)


def test_an_encoding_that_cannot_read_the_file_is_named():
    with pytest.raises(turnrec.Error, match="cannot be read as utf-16"):
        turnrec.from_format(VOICE.encode(), encoding="utf-16")


@pytest.mark.parametrize(
    "command",
    [
        "import -o -",
        "context",
        "lineage",
        "show",
        "export --format markdown",
        "handoff --to acme/m-2 --window 9000 -o -",
    ],
)
def test_each_command_reports_a_guess_and_takes_an_encoding(run, command):
    guessed = run(*command.split(), "-", input=transcript(RUSSIAN).encode("cp1251"))
    assert RUSSIAN in guessed.stdout
    assert "guessed to be cp1251" in guessed.stderr
    data = transcript(RUSSIAN).encode("cp866")
    named = run(*command.split(), "-", "--encoding", "cp866", input=data)
    assert RUSSIAN in named.stdout
    assert "guessed" not in named.stderr


def test_a_record_is_utf8_whatever_is_named(run):
    stream = io.BytesIO()
    turnrec.write(turnrec.from_format(transcript(RUSSIAN).encode()), stream)
    assert RUSSIAN in run("show", "-", "--encoding", "cp1251", input=stream.getvalue()).stdout
    saved = stream.getvalue().decode().encode("cp1251")
    refused = run("show", "-", "--encoding", "cp1251", input=saved)
    assert (refused.exit_code, "UTF-8" in refused.stderr) == (1, True)


def test_validating_a_record_loads_none_of_the_slow_libraries():
    program = (
        "import sys; from turnrec._cli import main\n"
        "try: main(['validate', '-'])\n"
        "finally: print(sorted({'chardet', 'tqdm', 'wcwidth'} & set(sys.modules)))"
    )
    data = records.jsonl(records.chat())
    done = subprocess.run([sys.executable, "-c", program], input=data, capture_output=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, b"[]")


@pytest.mark.parametrize(
    "after", [b"\n", b"\r\n", b"", b"\0\0"], ids=["LF", "CRLF", "glued", "NUL"]
)
@pytest.mark.parametrize("last", ["я", "語", "🙂"])
def test_a_log_with_a_row_that_is_torn_within_a_character_is_utf8(last, after):
    row = json.dumps({"role": "user", "content": RUSSIAN + last}, ensure_ascii=False).encode()
    record = turnrec.from_format(row + b"\n" + row[:-3] + after + row + b"\n")
    assert (said(record), guesses(record)) == ([("user", RUSSIAN + last)] * 2, [])
    assert "a torn or damaged line" in losses(record)
