"""Cases, as conformance/cases.schema.json describes them."""

import json
from dataclasses import dataclass
from pathlib import Path

import jsonschema_rs

from turnrec._bundled import bundled
from turnrec._core.errors import UsageError
from turnrec._core.types import Json

LEVELS = ("reader", "validator", "verifier")
FEATURES = ("write", "yaml")


def reaches(level: str, needed: str) -> bool:
    """Whether `level` is the level `needed` or a higher one."""
    return LEVELS.index(level) >= LEVELS.index(needed)


@dataclass(frozen=True)
class Check:
    """One question about a case's record, and the expected answer."""

    level: str
    operation: str
    options: Json
    expect: Json
    # Whether two new processes are asked, whose salts must differ.
    twice: bool = False


@dataclass(frozen=True)
class Case:
    name: str
    rule: str
    description: str
    valid: bool
    features: tuple[str, ...]
    checks: tuple[Check, ...]
    file: Path
    # A generated case has no file until it is saved.
    generated: bytes | None = None
    repeat: Json | None = None

    @property
    def level(self) -> str:
        return min((check.level for check in self.checks), key=LEVELS.index)

    @property
    def form(self) -> str:
        return "yaml" if ".yaml" in self.file.suffixes[-2:] else "jsonl"

    def content(self) -> bytes:
        """The record's bytes. A very large one is stored with a text to repeat at <REPEAT>."""
        stored = self.file.read_bytes() if self.generated is None else self.generated
        if self.repeat is None:
            return stored
        return stored.replace(b"<REPEAT>", self.repeat["text"].encode() * self.repeat["times"])


def load_cases(folder: str | None = None) -> list[Case]:
    """The cases that the folder's JSON files list. Without a folder, the suite."""
    root = Path(folder or bundled("conformance", "cases"))
    schema = json.loads(Path(bundled("conformance", "cases.schema.json")).read_bytes())
    validator = jsonschema_rs.validator_for(schema)
    cases: list[Case] = []
    for listing in sorted(root.glob("*.json")):
        try:
            listed = json.loads(listing.read_bytes())
            validator.validate(listed)
        except ValueError as error:
            cause = str(error).partition("\n")[0][-200:]
            raise UsageError(f"{listing} is not a list of cases: {cause}") from None
        cases += (_case(each, root) for each in listed)
    if not cases:
        raise UsageError(f"{root} holds no cases")
    return cases


def _case(data: Json, root: Path) -> Case:
    checks = tuple(Check(**{"options": {}, **each}) for each in data["checks"])
    features = tuple(data.get("features", ()))
    return Case(**{**data, "features": features, "checks": checks, "file": root / data["file"]})


def save_case(case: Case, folder: Path) -> Path:
    """Stores a generated case where `load_cases` finds it, and gives its record's path."""
    listed = {
        "name": case.name,
        "rule": case.rule,
        "description": case.description,
        "valid": case.valid,
        "features": case.features,
        "file": case.file.name,
        "checks": [vars(check) for check in case.checks],
    }
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / case.file.name
    path.write_bytes(case.content())
    listing = folder / f"{case.file.name.partition('.')[0]}.json"
    listing.write_text(json.dumps([listed], indent=1) + "\n", "utf-8")
    return path
