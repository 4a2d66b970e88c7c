"""A record stored by a release opens, whole, in every later one."""

import gzip
import hashlib
import json
from pathlib import Path

import pytest
import yaml

import turnrec
from releases.interface import meaning
from support.api_samples import APIS
from support.pages import ROOT

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/meanings.json"))
MEANINGS = {
    release / "records" / name: found
    for release in RELEASES
    for name, found in json.loads((release / "meanings.json").read_bytes()).items()
}
FORMATS = [
    *APIS,
    "claude-code",
    "codex",
    "pi",
    "gemini-cli",
    "opencode",
    "atif",
    "sharegpt",
    "markdown",
]


def stored(pattern):
    paths = [path for path in MEANINGS if path.match(pattern)]
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parts[-3]}/{p.name}")


def parsed(path):
    """The file's entries, as parsers that are not ours read them."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if ".yaml" in path.suffixes:
        return list(yaml.safe_load_all(data))
    return [json.loads(line) for line in data.splitlines()]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_the_releases_schemas_are_unchanged(release):
    digests = json.loads((release / "schemas.json").read_bytes())
    folders = {ROOT / "schemas" / name.partition("/")[0] for name in digests}
    assert digests == {
        f"{folder.name}/{path.name}": hashlib.sha256(path.read_bytes()).hexdigest()
        for folder in folders
        for path in folder.iterdir()
    }


@stored("*")
def test_it_opens_whole_and_means_the_same(path, tmp_path):
    record = turnrec.read(path)
    assert (list(record), record.unknown) == (parsed(path), ())
    assert meaning(record) == MEANINGS[path]
    for name in ("copy.turnrec.jsonl", "copy.turnrec.yaml"):
        turnrec.write(record, tmp_path / name)
        assert parsed(tmp_path / name) == parsed(path)


@stored("*")
def test_it_verifies_at_each_seal_and_can_be_sealed_again(path):
    record = turnrec.read(path)
    for seal in (entry for entry in record if entry["type"] == "seal"):
        anchors = {"digest": seal["digest"], "at": seal["id"]}
        if "signature" in seal:
            anchors["trust"] = path.parents[1] / "key.pub"
        earlier = seal != record[-1]
        assert turnrec.verify(path, **anchors, allow_redacted=earlier).key == seal.get("key")
    assert turnrec.validate(turnrec.seal(record), sealed=True) == []


@pytest.mark.slow
@stored("*")
@pytest.mark.filterwarnings("ignore::UserWarning")  # A small window may cut a request.
def test_it_is_exported_shown_and_handed_off_again(path, run, tmp_path):
    record = turnrec.read(path)
    for format in FORMATS:
        assert "Go on." in json.dumps(turnrec.to_format(record, format, next="Go on.")), format
    assert run("show", path, "--html", tmp_path / "page.html").exit_code == 0
    for window in (1500, 200_000):
        handed = turnrec.hand_off(record, to="acme/next", window=window)
        assert turnrec.validate(handed, sealed=True) == []
        assert [each["id"] for each in handed[: len(record)]] == [each["id"] for each in record]
        assert record.digest in (None, handed[len(record) - 1]["digest"])
        pins = {pin for entry in record for pin in entry.get("pins", ())}
        assert pins <= set(handed[handed.tip].get("pins", ()))


def cuts_of(record):
    """Each cut's id, and the id of the whole turn. 020af46 marks a cut only by its id."""
    cuts = {each["id"]: each["replaces"] for each in record if each["id"].startswith("cut-")}
    assert cuts
    return cuts


@stored("020af46/records/handoff-cut*")
def test_a_pin_brings_back_the_whole_of_a_turn_that_it_cut(path):
    record = turnrec.read(path)
    whole = set(cuts_of(record).values())
    handed = turnrec.hand_off(record, to="openai/gpt-5.2", window=200_000, pins=whole)
    assert whole <= {item.id for item in handed.context().items}


@stored("020af46/records/handoff-cuts.*")
def test_its_cuts_are_not_taken_for_edits(path):
    """A summary is made from the edit of an edited turn, but from the whole of a cut turn."""
    record = turnrec.read(path)
    cuts = cuts_of(record)
    handed = turnrec.hand_off(record, to="acme/next", window=800, summarize=lambda _: "Tides.")
    summaries = [each for each in handed[len(record) :] if each.get("method") == "summary"]
    sources = {source for each in summaries for source in each["sources"]}
    # The new handoff may itself cut a long turn for the summariser.
    sources |= {handed[source].get("replaces") for source in sources}
    assert sources & set(cuts.values())
    assert sources & set(cuts) == set()


@stored("020af46/records/handoff-*")
def test_its_briefing_is_not_passed_on_as_part_of_the_conversation(path):
    record = turnrec.read(path)
    (briefing,) = (item.id for item in record.context().items if item.id.startswith("briefing-"))
    handed = turnrec.hand_off(record, to="acme/next", window=200_000)
    assert briefing not in {item.id for item in handed.context().items}


@stored("writer.*")
def test_a_writer_resumes_it(path, tmp_path):
    copy = tmp_path / path.name
    copy.write_bytes(path.read_bytes())
    with turnrec.Writer(copy) as log:
        assert log.user("Go on.")["parent"] == MEANINGS[path]["tip"]
    assert copy.read_bytes().startswith(path.read_bytes())
    assert turnrec.validate(copy) == []
