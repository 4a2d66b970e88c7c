import pytest

import turnrec
from support.originals import note, said

TURNS = [("user", "Is it open?"), ("assistant", "It is.")]


def read(block, below="", end="---"):
    text = f"---\n{block}\n{end}\n{below}\nUser: Is it open?\n\nAssistant: It is.\n"
    record = turnrec.from_format(text.encode(), strict=True)
    assert said(record) == TURNS
    meta = {name: value for name, value in record[0]["meta"].items() if name != "salt"}
    return meta, note(record)["inferred"]


@pytest.mark.parametrize("end", ["---", "--- ", "..."])
def test_it_is_read_as_yaml(end):
    block = (
        "Title: >-\n  A trip\n  to Lyon\ntags:\n  - rail\n  - 'no'\nmodel: m-1\n"
        'seen: {day: 2026-01-02, count: 010}\nsaid: "a \\"b\\" #1"\nnotes: |\n  one\n  ---\n  two'
    )
    assert read(block, end=end)[0] == {
        "title": "A trip to Lyon",
        "original": {
            "front_matter": {
                "tags": ["rail", "no"],
                "model": "m-1",
                "seen": {"day": "2026-01-02", "count": "010"},
                "said": 'a "b" #1',
                "notes": "one\n---\ntwo",
            }
        },
    }


def test_a_long_block_is_read():
    meta, _ = read("model: m-1\ntags:" + "\n- a" * 200)
    assert meta["original"] == {"front_matter": {"model": "m-1", "tags": ["a"] * 200}}


@pytest.mark.parametrize(
    "block",
    [
        "title: Re: hours\nmodel: m-1",
        'title: "He said "hi""',
        "title: Issue #12",
        "title: T\n# Ask Ann first.",
        "title: !important thing",
        "title: A\ntitle: B",
        "title: A\nTitle: B",
        "a: &a [x, x]\nb: &b [*a, *a]\nc: [*b, *b]",
        "a: b\n[c, d]: e",
        "a: \x07",
        'a: "\\UFFFFFFFF"',
        "url:https://example.com",
        "a: " + "[" * 30 + "]" * 30,
    ],
    ids=lambda block: block[:20],
)
def test_what_yaml_would_lose_is_kept_as_text_and_reported(block):
    meta, inferred = read(block)
    assert meta["original"]["front_matter_text"] == block
    assert any("front matter" in what for what in inferred)


def test_a_title_that_is_no_string_stays_a_member():
    meta, _ = read("title: [draft]", "# Hours\n")
    assert meta == {"title": "Hours", "original": {"front_matter": {"title": ["draft"]}}}


def test_a_heading_is_kept_unless_it_repeats_the_title():
    assert read("title: Hours", "# Hours\n")[0] == {"title": "Hours"}
    assert read("title: Hours", "# Café\n")[0]["original"] == {"preamble": "# Café"}


@pytest.mark.parametrize("label", ["User", "You", "Me"])
def test_a_turn_between_two_rules_is_no_front_matter(label):
    text = f"---\n{label}: Is it open?\n---\nAssistant: It is.\n"
    assert said(turnrec.from_format(text.encode())) == TURNS
