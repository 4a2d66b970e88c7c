"""Judges a writer on the meaning of its text, which this library reads back."""

import io
import re
from typing import Any

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.resolver import VersionedResolver

from turnrec._conformance.cases import Check
from turnrec._conformance.compare import difference, shown
from turnrec._core.digests import units, with_units
from turnrec._core.errors import InvalidRecord
from turnrec._core.types import Entry
from turnrec._files.read import read

# The plain scalars that YAML 1.2's core schema does not read as strings.
_NOT_A_STRING = re.compile(
    r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|0o[0-7]+|0x[0-9a-fA-F]+"
    r"|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)


def named_bytes(data: bytes, form: str) -> io.BytesIO:
    """A file in memory, whose name decides on its stored form."""
    file = io.BytesIO(data)
    file.name = f"record.turnrec.{form}"
    return file


def fault_in_text(text: Any, check: Check) -> str | None:
    if not isinstance(text, str):
        return f"/text: expected a string, got {shown(text)}"
    form = check.options["form"]
    try:
        entries = list(read(named_bytes(text.encode(errors="surrogatepass"), form)))
    except InvalidRecord as error:
        return f"the text is not a valid record: {error.problems[0]}"
    if form == "yaml" and (fault := _fault_in_quoting(text)):
        return fault
    expected = check.expect["entries"]
    if check.options.get("chain"):
        if "digest" not in entries[0]:
            return "the record is not chained"
        salts = [unit["salt"] for entry in entries for _, unit in units(entry) if "salt" in unit]
        if len(set(salts)) < len(salts):
            return "two units have one salt [salt-random]"
        expected, entries = ([unchained(e) for e in each] for each in (expected, entries))
    return difference(expected, entries, "the text's entries ")


def unchained(entry: Entry) -> Entry:
    """The entry without what is the writer's choice: salts, what follows from them, and order."""

    def unsalted(unit: Any) -> Any:
        return {key: value for key, value in unit.items() if key != "salt"}

    entry = with_units(entry, unsalted, unsalted)
    entry.pop("digest", None)
    if entry["type"] == "seal":
        entry.pop("signature", None)
        if redactions := entry.pop("redactions", None):
            entry["redactions"] = sorted(redactions)
    return entry


def _fault_in_quoting(text: str) -> str | None:
    """The rule `yaml-quoting`. Reading the text back has shown that YAML 1.2 reads it right."""
    if raw := re.search("[\x85\u2028\u2029\ufeff]", text.removeprefix("\ufeff")):
        return f"U+{ord(raw[0]):04X} is not escaped [yaml-quoting]"
    old = VersionedResolver(version=(1, 1))
    # YAML 1.2 lets a document follow an end marker without a start marker, and ruamel does not.
    for document in re.split(r"(?m)^\.\.\.(?=\s|$)", text):
        for event in YAML(typ="safe", pure=True).parse(document):
            plain = isinstance(event, events.ScalarEvent) and not event.style
            if plain and not _NOT_A_STRING.fullmatch(event.value):
                tag = old.resolve(nodes.ScalarNode, event.value, (True, False))
                if tag != old.DEFAULT_SCALAR_TAG:
                    return f"YAML 1.1 does not read {event.value} as a string [yaml-quoting]"
    return None
