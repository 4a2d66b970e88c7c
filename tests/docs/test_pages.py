"""Every command and snippet in the README and on the site."""

import io

import pytest

import turnrec
from support import model
from support.pages import PAGES, ROOT, blocks, run, shows, unrun

FOUND = {str(page.relative_to(ROOT)): blocks(page.read_text("utf-8")) for page in PAGES}


@pytest.mark.slow
@pytest.mark.parametrize("page", [p for p in FOUND if any(b.runs_here for b in FOUND[p])])
def test_the_page_works_as_shown(page, tmp_path):
    with model.serving(model.Handler) as url:
        run(FOUND[page], tmp_path, **model.variables(url))


def test_every_block_is_run_or_says_what_runs_it():
    assert [f"{page}: {fault}" for page in FOUND for fault in unrun(FOUND[page], page)] == []


@pytest.mark.parametrize("name", ["idea.svg", "idea-narrow.svg"])
def test_the_front_pages_record_is_the_one_in_its_picture(name):
    (block,) = (each for each in FOUND["spec/index.md"] if each.is_file)
    record = turnrec.read(io.BytesIO(block.text.encode()))
    picture = (ROOT / "spec" / "assets" / name).read_text("utf-8")
    for entry in record[1:]:
        assert f">{entry['id']}<" in picture
        assert all(part["text"] in picture for part in entry.get("parts", ()))
    assert all(f"{item.fidelity}, {item.standing}" in picture for item in record.context().items)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        "```sh\nfalse\ntrue\n```",
        "```sh\nfalse | cat\n```",
        "```sh\nfalse && \\\n  true\ntrue\n```",
        "```sh\nif\n```",
        "```sh\nexit 0\n```\n```sh\ntrue\n```",
        "```sh\ntrue  # exits 1\n```",
        "```sh\nturnrec validate missing  # exits 1\n```",
        "1. In a list:\n\n    ```python\n    1 / 0\n    ```",
        "```sh\necho one\n```\n\nIt prints:\n\n```text\ntwo\n```",
    ],
)
def test_the_harness_fails_a_wrong_page(page, tmp_path):
    with pytest.raises(AssertionError):
        run(blocks(page), tmp_path)


@pytest.mark.parametrize(
    "page",
    [
        "```bash\nls\n```",
        "```\nls\n```",
        '```python title="unused.py"\npass\n```',
        "<!-- run by: nobody -->\n```sh\nls\n```",
        "<!-- run by: tests/core/test_values.py -->\n```sh\nls\n```",
        "<!-- run by: tests/fuzz/fuzz.py -->\n```sh\npython tests/fuzz/fuzz.py\n```",
        "<!-- run by: tests/conformance/test_guide.py -->\n```sh\nls\n```",
        "<!-- run by: .ci/run -->\n```sh\nls\n```",
        "<!-- run by hand: tests/fuzz/fuzz.py -->\n```sh\nls\n```",
    ],
)
def test_the_harness_finds_a_block_that_nothing_runs(page):
    assert len(list(unrun(blocks(page), "spec/index.md"))) == 1


@pytest.mark.parametrize(
    ("shown", "same"),
    [
        (f"note\none\ndigest {'b' * 64}\nlast", True),
        ("one\ndigest bbbbbb…\nlast", True),
        ("...\nlast", True),
        ("one\n...", True),
        ("one\nlast", False),
        ("one\ndigest bbbbbb…", False),
        ("last\n...", False),
        ("another note\n...", False),
    ],
)
def test_only_digests_and_what_is_left_out_may_differ(shown, same):
    assert shows(shown, f"one\ndigest {'a' * 64}\nlast\n", "note\n") is same
