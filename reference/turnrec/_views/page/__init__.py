"""A record as one web page that needs nothing else.

The record travels as JSON, and the script puts it into the page as text nodes. The page's policy
allows that script and that style alone, no markup made from strings, and no request.
"""

import base64
import hashlib
import html
import json
import re
from dataclasses import asdict
from importlib.resources import files
from string import Template

from turnrec._audit.audit import Audit
from turnrec._core.record import Record
from turnrec._core.text import printable
from turnrec._history.parts import without
from turnrec._views.outline import Outline
from turnrec._views.page.quotations import doubted_quotations

# Modules, each after those that it imports. They are joined into one, so their names must differ.
_SCRIPTS = (
    *("dom.js", "record.js", "audit.js", "strip.js", "flows.js", "picture.js"),
    *("diff.js", "text.js", "parts.js", "rows.js", "row-list.js"),
    *("position.js", "search.js", "main.js"),
)
_STYLES = ("page.css", "audit.css", "picture.css", "parts.css", "rows.css")


def page(record: Record, view: Outline, audit: Audit, has_keys: bool = False) -> bytes:
    """The page's HTML. `has_keys` says that the audit was given keys to trust."""
    style = "".join(map(_asset, _STYLES))
    script = re.sub(r"(?m)^import [^;]*;\n", "", "".join(map(_asset, _SCRIPTS)))
    audited = {**_audit_data(audit, has_keys), "doubted": doubted_quotations(record, view, audit)}
    data = json.dumps({**view, "audit": audited}, ensure_ascii=False, separators=(",", ":"))
    filled = Template(_asset("page.html")).substitute(
        title=html.escape(view["title"]),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        # Without a <, nothing can end the element or open a comment in it (`text-is-text`).
        data=data.replace("<", "\\u003c"),
    )
    return filled.encode()


def _audit_data(audit: Audit, has_keys: bool) -> dict[str, object]:
    seals = [
        {
            "id": seal.id,
            "after": audit.entries - seal.covers - 1,
            "signer": printable(seal.signer),
            "trusted": seal.trusted if has_keys else None,
        }
        for seal in audit.seals
        if seal.signer
    ]
    findings = [{**asdict(each), "message": printable(each.message)} for each in audit.findings]
    return {
        "signed": seals,
        "findings": findings,
        "unchecked": audit.unchecked,
        "quotations": [without(asdict(each), "author") for each in audit.quotations],
    }


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
