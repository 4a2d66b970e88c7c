"""Judges a writer on the meaning of its text, which this library reads back."""

import re
from typing import Any

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.resolver import VersionedResolver

from turnrec._conformance.adapter import named_bytes
from turnrec._conformance.cases import Check
from turnrec._conformance.compare import difference, short_json
from turnrec._core.digests import units, with_units
from turnrec._core.errors import InvalidRecord
from turnrec._core.text import counted
from turnrec._core.types import Entry
from turnrec._files.read import read

# The plain scalars that YAML 1.2's core schema does not read as strings.
_NOT_A_STRING = re.compile(
    r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|0o[0-7]+|0x[0-9a-fA-F]+"
    r"|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)
# Among so many random salts, some bit stays the same less than once in 10^16 runs.
_ENOUGH_SALTS = 64


def _read_back(text: str, check: Check) -> list[Entry]:
    return list(read(named_bytes(text.encode(errors="surrogatepass"), check.options["form"])))


def fault_in_text(text: Any, check: Check) -> str | None:
    """What is wrong with the text that a writer gave for a `write` check, if anything."""
    if not isinstance(text, str):
        return f"/text: expected a string, got {short_json(text)}"
    try:
        entries = _read_back(text, check)
    except InvalidRecord as error:
        return f"the text is not a valid record: {error.problems[0]}"
    if check.options["form"] == "yaml" and (fault := _fault_in_quoting(text)):
        return fault
    expected = check.expect["entries"]
    if not check.options.get("chain"):
        return difference(expected, entries, "the text's entries ")
    if "digest" not in entries[0]:
        return "the record is not chained"
    wanted, got = ([unchained(entry) for entry in each] for each in (expected, entries))
    if fault := difference(wanted, got, "the text's entries "):
        return fault
    if not _salts(expected).items() <= _salts(entries).items():
        return "a unit that had a salt has another"
    return _fault_in_salts(_new_salts(entries, check))


def fault_in_repeat(first: str, second: str, check: Check) -> str | None:
    """What is wrong with two texts for one question, each of which is right by itself."""
    one, other = (set(_new_salts(_read_back(text, check), check)) for text in (first, second))
    return "a second run drew a salt of the first [salt-random]" if one & other else None


def _salts(entries: list[Entry]) -> dict[object, str]:
    """Each unit's salt, by its entry's id and its path."""
    found = ((entry["id"], path, unit) for entry in entries for path, unit in units(entry))
    return {(id, path): unit["salt"] for id, path, unit in found if "salt" in unit}


def _new_salts(entries: list[Entry], check: Check) -> list[str]:
    """The salts that the writer chose, and that were not in its input."""
    given = _salts(check.expect["entries"])
    return [salt for unit, salt in _salts(entries).items() if unit not in given]


def _fault_in_salts(salts: list[str]) -> str | None:
    if len(set(salts)) < len(salts):
        return "two units have one salt [salt-random]"
    if len(salts) >= _ENOUGH_SALTS:
        columns = zip(*(f"{int(salt, 16):0128b}" for salt in salts), strict=True)
        if fixed := sum(len(set(bits)) == 1 for bits in columns):
            return f"all {len(salts)} salts agree in {counted(fixed, 'bit')} [salt-random]"
    return None


def unchained(entry: Entry) -> Entry:
    """A copy of the entry without salts, digest and signature, and with sorted `redactions`."""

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
    """Checks `yaml-quoting`: that YAML 1.1 reads the text's strings as YAML 1.2 does."""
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
