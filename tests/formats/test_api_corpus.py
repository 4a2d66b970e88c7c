"""Real files."""

import json
from base64 import b64encode

import pytest

import turnrec
from support import sdk_types
from support.api_samples import APIS, said
from turnrec._formats.table import FORMATS

each_api = pytest.mark.parametrize("format", APIS)
# Members that hold what someone wrote, or what has to go back exactly, in any of the four APIs.
CONTENT = {"text", "content", "thinking", "reasoning_content", "arguments", "output", "system"}
CONTENT |= {"instructions", "signature", "thoughtSignature", "encrypted_content", "data", "query"}


def documents(corpus, format):
    """Each request or response, parsed without the importer, with its record."""
    for path in sorted((corpus / format).iterdir()):
        raw = path.read_text(encoding="utf-8")
        if "chunkedPrompt" not in raw:  # AI Studio's, which is refused by name.
            texts = raw.strip().split("\n") if path.suffix == ".jsonl" else [raw]
            records = turnrec.each_from_format(path, strict=True)
            yield from zip(map(json.loads, texts), records, strict=True)


def contents(value, name=None):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from contents(member, key)
    elif isinstance(value, list):
        for each in value:
            yield from contents(each, name)
    elif isinstance(value, str) and name in CONTENT:
        yield value


@each_api
def test_no_text_is_missing(corpus, format):
    found = 0
    for original, record in documents(corpus, format):
        held = said([entry.get("parts", []) for entry in record])
        for words in contents(original):
            found += 1
            assert words in held or b64encode(words.encode()).decode() in held
    assert found > 5


@each_api
def test_each_request_goes_round_unchanged(corpus, format):
    member = {"gemini": "contents", "openai-responses": "input"}.get(format, "messages")
    requests = [pair for pair in documents(corpus, format) if member in pair[0]]
    assert requests
    for original, record in requests:
        again = turnrec.to_format(record, format, history=True)
        assert not again.changes
        again |= again.pop("config", {})
        for name in (member, "system", "instructions", "systemInstruction"):
            assert again.get(name) == original.get(name)
        tools = json.dumps(original.get("tools"))
        tools = tools.replace("parameters_json_schema", "parametersJsonSchema")
        assert again.get("tools") == json.loads(tools)


@pytest.mark.parametrize("source", FORMATS)
def test_every_conversation_suits_every_sdk(corpus, source):
    rows = [line.split("\t") for line in (corpus / "manifest.tsv").read_text("utf-8").split("\n")]
    rendered = 0
    for name in (row[0] for row in rows if row[0].startswith(f"{source}/")):
        try:
            records = list(turnrec.each_from_format(corpus / name))
        except turnrec.Error:
            continue  # The manifest's test says which files are refused, and why.
        for record in records:
            rendered += 1
            for format in APIS:
                sdk_types.validate(turnrec.to_format(record, format), format)
                sdk_types.validate(turnrec.to_format(record, format, history=True), format)
            strict = turnrec.to_format(record, "openai-chat", recipient="mistral/large")
            sdk_types.validate_for_mistral(strict)
    assert rendered
