"""Collects cases. A case is named "rule/what-it-holds"."""

from build import jsonl, meaning

CASES = {}

FIDELITIES = ("verbatim", "edited", "summary", "redacted", "gap")
READER_REJECTS = ("version-major", "feature-known")
VERIFIER_REJECTS = ("entry-digest", "seal-signature")


def check(level, operation, expect, **options):
    options = {key: value for key, value in options.items() if value is not None}
    given = {"options": options} if options else {}
    return {"level": level, "operation": operation, **given, "expect": expect}


def listed(notation):
    return [piece.split() for piece in notation.split(",") if piece.strip()]


def item(id, *words):
    stated = {"id": id, "fidelity": "verbatim", "depth": 0, "standing": "given"}
    for word in words:
        if word.isdigit():
            stated["depth"] = int(word)
        else:
            stated["fidelity" if word in FIDELITIES else "standing"] = word
    return stated


def fate(id, fate="verbatim", summaries=None, read_by=None):
    through = {"summaries": int(summaries), "read_by": read_by} if summaries else {}
    return {"id": id, "fate": fate, **through}


def view(tip, items, fates=None, *, at=None, recipient=None):
    """States a tip, a context and a lineage.

    An item is its id and whatever differs from "verbatim 0 given". A fate is an id and whatever
    differs from "verbatim", as in "a1 summary 2 c1". Without `fates`, the turns on the path are
    just the items, each with its fidelity.
    """
    items = [item(*words) for words in listed(items)]
    context = {"tip": tip, "items": items}
    if recipient:
        return [check("validator", "context", context, at=at, recipient=recipient)]
    if fates is None:
        turns = [fate(each["id"], each["fidelity"]) for each in items]
    else:
        turns = [fate(*words) for words in listed(fates)]
    return [
        check("reader", "context", context, at=at),
        check("validator", "lineage", {"turns": turns}, at=at),
    ]


EMPTY = view(None, "")
ERROR = {"error": True}


def problems(code, line, last_line=None):
    span = {"last_line": last_line} if last_line else {}
    return {"problems": [{"code": code, "line": line, **span}]}


def add(name, description, stored, checks, *, valid, form="jsonl", features=(), repeat=None):
    assert name not in CASES, name
    if isinstance(stored, list):
        stored = jsonl(stored)
    if isinstance(stored, str):
        stored = stored.encode("utf-8", "surrogateescape")
    case = {"name": name, "rule": name.split("/")[0], "description": description, "valid": valid}
    if features := [*features, *(["yaml"] if form == "yaml" else [])]:
        case["features"] = features
    case["file"] = f"{name}.turnrec.{form}" + (".in" if repeat else "")
    if repeat:
        case["repeat"] = {"text": repeat[0], "times": repeat[1]}
    CASES[name] = ({**case, "checks": checks}, stored)


def valid(name, description, entries, *views, stored=None, form="jsonl", repeat=None):
    """`stored` is the file, where that is not simply one entry a line."""
    checks = [check("validator", "validate", {"problems": []}), *(c for v in views for c in v)]
    if entries and "digest" in entries[0]:
        checks.append(check("verifier", "digests", {"digests": [e["digest"] for e in entries]}))
    if form == "yaml":
        checks.append(check("reader", "entries", {"entries": meaning(entries)}))
    stored = entries if stored is None else stored
    add(name, description, stored, checks, valid=True, form=form, repeat=repeat)


def invalid(name, description, stored, line=None, *, code=None, level=None, **how):
    """The fault is in the last entry unless `line` says where. In YAML, `line` is a range."""
    code = code or name.split("/")[0]
    line = line or len(stored)
    expect = problems(code, *(line if isinstance(line, tuple) else [line]))
    level = level or ("verifier" if code in VERIFIER_REJECTS else "validator")
    checks = [check(level, "validate", expect)]
    if code in READER_REJECTS and name.startswith(code):
        checks.append(check("reader", "context", expect))
    add(name, description, stored, checks, valid=False, **how)
