"""The names that spec/registry.md lists, and those that a record uses."""

import re
from functools import cache
from pathlib import Path

REGISTRY = (Path(__file__).parents[2] / "spec" / "registry.md").read_text("utf-8")


def section(title):
    return re.search(rf"(?ms)^## {title}\n(.*?)(?=^## |\Z)", REGISTRY)[1]


@cache
def rows(title):
    """The names in the first column of a section's tables, without their headings."""
    cells = re.findall(r"(?m)^\| (.+?) \|.*\n(?!\|-)", section(title))
    return {name for cell in cells for name in re.findall("`(.+?)`", cell)}


def names_in(record):
    """Each name that the record uses, with the title of the section that should list it."""
    for entry in record:
        if entry["type"] == "note":
            yield "Kinds of note", entry["kind"]
        for part in entry.get("parts", ()):
            for each in (part, *part.get("content", ()), *part.get("tools", ())):
                if "vendor" in each:
                    yield "Vendor formats", each["vendor"]["format"]
                if "opaque" in each:
                    yield "Issuers", each["opaque"]["issuer"]


def unregistered(record):
    return {(title, name) for title, name in names_in(record) if name not in rows(title)}
