"""Decides whether an answer is the expected one. A writer's text is read back by this library."""

import json
import re
from typing import Any

from ruamel.yaml import YAML, events, nodes
from ruamel.yaml.resolver import VersionedResolver

from turnrec._conformance.adapter import named_bytes
from turnrec._conformance.cases import Check
from turnrec._core.digests import units, with_units
from turnrec._core.errors import InvalidRecord
from turnrec._core.text import counted
from turnrec._core.types import Entry, Json
from turnrec._files.read import read
from turnrec._history.parts import without

_ITEM_MEMBERS = ("id", "fidelity", "depth", "standing")
_TURN_MEMBERS = ("id", "fate", "summaries", "read_by")
_INTEGRITY_CODES = ("entry-digest", "seal-signature")
# The plain scalars that YAML 1.2's core schema does not read as strings.
_NOT_A_STRING = re.compile(
    r"|~|null|Null|NULL|true|True|TRUE|false|False|FALSE|0o[0-7]+|0x[0-9a-fA-F]+"
    r"|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)
# Among so many random salts, some bit stays the same less than once in 10^16 runs.
_ENOUGH_SALTS = 64


def fault_in(answer: Json, check: Check, level: str) -> str | None:
    """What is wrong with the answer of an implementation that is tested at `level`."""
    expect, problems = check.expect, answer.get("problems")
    refused = isinstance(answer.get("error"), str)
    if "error" in expect:
        return None if refused else f"expected an error, got {_short_json(answer)}"
    if expect.get("problems"):
        first = expect["problems"][0]
        unchecked = problems == [] and answer.get("integrity") == "unchecked"
        if unchecked and level == "validator" and first["code"] in _INTEGRITY_CODES:
            return None  # `first-problem` lets a validator say so.
        return _fault_in_problems(problems, first)
    if problems:
        return f"expected no problem, got {_describe_first(problems)}"
    if refused and not answer.keys() & {*expect, "text"}:
        return f"expected an answer, got the error {_short_json(answer['error'])}"
    if check.operation == "write":
        return _fault_in_text(answer.get("text"), check)
    got = {key: answer[key] for key in expect if key in answer}
    for key, names in (
        ("items", _ITEM_MEMBERS[:1] if level == "reader" else _ITEM_MEMBERS),
        ("turns", _TURN_MEMBERS),
    ):
        if key in got:
            expect, got = ({**each, key: _only(names, each[key])} for each in (expect, got))
    return difference(expect, got)


def _only(names: tuple[str, ...], rows: Any) -> Any:
    """The rows without the members that are not judged. A null member is an absent one."""
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        return rows
    return [{name: row[name] for name in names if row.get(name) is not None} for row in rows]


def _fault_in_problems(problems: Any, expected: Json) -> str | None:
    low: int = expected["line"]
    high: int = expected.get("last_line", low)
    if isinstance(problems, list) and problems and isinstance(problems[0], dict):
        code, line = problems[0].get("code"), problems[0].get("line")
        if code == expected["code"] and line in range(low, high + 1) and line is not True:
            return None
    lines = f"line {low}" if low == high else f"one of the lines {low} to {high}"
    return f"expected {expected['code']} at {lines}, got {_describe_first(problems)}"


def _describe_first(problems: Any) -> str:
    if not problems:
        return "no problem"
    first = problems[0] if isinstance(problems, list) else None
    if not isinstance(first, dict) or not isinstance(first.get("code"), str):
        return f"the problems {_short_json(problems)}"
    return f"{first['code'][:80]} at line {_short_json(first.get('line'))}"


def _read_back(text: str, check: Check) -> list[Entry]:
    return list(read(named_bytes(text.encode(errors="surrogatepass"), check.options["form"])))


def _fault_in_text(text: Any, check: Check) -> str | None:
    """What is wrong with the text that a writer gave for a `write` check, if anything."""
    if not isinstance(text, str):
        return f"/text: expected a string, got {_short_json(text)}"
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
    """Checks that a writer, given the same record twice, drew other salts the second time."""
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
    unsalted = with_units(entry, lambda p: without(p, "salt"), lambda m: without(m, "salt"))
    entry = without(unsalted, "digest")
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


def difference(expected: Any, got: Any, path: str = "") -> str | None:
    """Describes the first difference, if any. 1 and 1.0 are equal, but 1 and true are not."""
    if isinstance(expected, dict) and isinstance(got, dict):
        for key in {**expected, **got}:
            if key not in got or key not in expected:
                wanted, given = (
                    _short_json(o[key]) if key in o else "nothing" for o in (expected, got)
                )
                return f"{path}/{key}: expected {wanted}, got {given}"
            if found := difference(expected[key], got[key], f"{path}/{key}"):
                return found
        return None
    if isinstance(expected, list) and isinstance(got, list):
        if len(expected) != len(got):
            wanted = counted(len(expected), "element")
            given = f"{len(got)} {_short_json(got)}"
            return f"{path}: expected {wanted} {_short_json(expected)}, got {given}"
        for index, element in enumerate(expected):
            if found := difference(element, got[index], f"{path}/{index}"):
                return found
        return None
    if expected == got and isinstance(expected, bool) == isinstance(got, bool):
        return None
    return f"{path}: expected {_short_json(expected)}, got {_short_json(got)}"


def _short_json(value: Any) -> str:
    text = json.dumps(value, separators=(",", ":"))
    return text if len(text) <= 160 else text[:157] + "..."
