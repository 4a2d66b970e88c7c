"""JUnit XML, the report of tests that CI systems read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from turnrec._core.text import printable

Tag = Literal["failure", "error", "skipped"]


@dataclass(frozen=True)
class JUnitCase:
    group: str
    name: str
    tag: Tag | None = None  # None if it passed.
    type: str = ""
    message: str = ""
    details: Sequence[str] = ()


def junit(suite_name: str, cases: Sequence[JUnitCase]) -> bytes:
    tags = Counter(case.tag for case in cases)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name=suite_name,
        tests=str(len(cases)),
        failures=str(tags["failure"]),
        errors=str(tags["error"]),
        skipped=str(tags["skipped"]),
    )
    for case in cases:
        test = ElementTree.SubElement(suite, "testcase", classname=case.group, name=_xml(case.name))
        if case.tag:
            why = ElementTree.SubElement(test, case.tag, type=case.type, message=_xml(case.message))
            why.text = "\n".join(map(_xml, case.details))
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
    return xml + b"\n"


def _xml(text: str) -> str:
    """XML cannot hold controls, surrogates, U+FFFE or U+FFFF, even as references."""
    escaped = printable(text).encode(errors="backslashreplace").decode()
    return escaped.translate({0xFFFE: 0xFFFD, 0xFFFF: 0xFFFD})
