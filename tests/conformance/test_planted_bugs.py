"""The suite catches each bug that is planted in a copy of an implementation.

It must do so by a wrong answer, not merely by a crash, and with a case of the rule that is broken.
Most bugs go into the JavaScript, which starts faster and shares no code with the runner.
"""

# The table has one bug a row.
# ruff: noqa: E501

import json
import shutil
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from support.programs import need
from turnrec._conformance import generate as generating
from turnrec.strategies import records

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]

# A bug's name: the cases that must catch it, its file, the right text and the wrong one.
# fmt: off
BUGS = {
    "last duplicate key wins": ("duplicate-key", "json.js", "Object.hasOwn(holder, key)", "false"),
    "lone surrogates allowed": ("lone-surrogate", "json.js", "LONE_SURROGATE.test(value)", "false"),
    "2^53 allowed": ("number-range", "json.js", "> Number.MAX_SAFE_INTEGER", "> 2 ** 53"),
    "depth off by one": ("limit-depth", "json.js", "MAX_DEPTH = 128", "MAX_DEPTH = 129"),
    "values off by one": ("limit-values/at-limit", "json.js", "count <= MAX_VALUES", "count < MAX_VALUES"),
    "__proto__ sets the prototype": ("duplicate-key", "json.js", 'key !== "__proto__"', "true"),
    "JSON.parse trusted with keys": ("duplicate-key", "parse.js", "=== countColons(text)", "<= countColons(text)"),
    "JSON.parse trusted with surrogates": ("lone-surrogate", "parse.js", "SURROGATE_ESCAPE.test(text)", "false"),
    "size off by one": ("limit-size/at-limit", "lines.js", "> MAX_BYTES", ">= MAX_BYTES"),
    "broken UTF-8 repaired": ("utf8", "lines.js", "fatal: true", "fatal: false"),
    "lines split at U+2028": ("lines/u2028-*", "lines.js", "bytes.indexOf(LF, start)", "bytes.findIndex((b, i) => i >= start && (b === LF || (b === 0xa8 && bytes[i - 1] === 0x80)))"),
    "byte order mark kept": ("lines/bom", "lines.js", "? 3 : 0", "? 0 : 0"),
    "byte order mark skipped on any line": ("lines", "lines.js", "ignoreBOM: true", "ignoreBOM: false"),
    "any white space is blank": ("lines", "lines.js", "/[^ \\t\\r]/", "/\\S/"),
    "minor versions ordered as text": ("version-order", "validator.js", "(minor ?? 0) < (this.#minor ?? 0)", "String(minor) < String(this.#minor ?? 0)"),
    "features ignored": ("feature-known", "validator.js", "Array.isArray(requires)", "false"),
    "unknown members allowed in 1.0": ("shape/*-unknown", "validator.js", "this.#minor !== 0", "true"),
    "keys sorted by code point": ("entry-digest", "digests.js", ".sort()", ".sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)))"),
    "keys sorted by locale": ("entry-digest", "digests.js", ".sort()", ".sort((a, b) => a.localeCompare(b))"),
    "text normalised": ("entry-digest", "digests.js", "quote(value)", "quote(value.normalize())"),
    "digests not chained": ("entry-digest", "digests.js", "${previous}", ""),
    "any signature left unhashed": ("later-minor", "digests.js", 'entry.type === "seal"', "true"),
    "redaction drops the origin": ("redaction", "digests.js", "...(origin && { origin }), ", ""),
    "signature unchecked": ("seal-signature", "signatures.js", "return await crypto.subtle.verify", "return true || crypto.subtle.verify"),
    "small-order keys allowed": ("seal-signature", "signatures.js", "!isStrong(key) || ", ""),
    "small-order R allowed": ("seal-signature", "signatures.js", "!isStrong(r) || ", ""),
    "non-canonical points allowed": ("seal-signature", "signatures.js", "y < P && ", ""),
    "replaces ignored": ("context", "context.js", "turn.replaces ? this.#places.get(turn.replaces) : this.items.length", "this.items.length"),
    "first handoff counts": ("standing", "context.js", "findLastIndex", "findIndex"),
    "unnamed model owns its turns": ("standing", "context.js", "author?.model !== undefined &&", ""),
    "provider ignored": ("standing", "context.js", "author.provider === recipient.provider &&", ""),
    "overridden origin ignored": ("standing", "context.js", ' || "origin" in part', ""),
    "quoting stops at a replacement": ("standing", "context.js", "quoted.has(replaces.entry.id)", "false"),
    "latest summary wins a tie": ("lineage", "context.js", "(route.reader?.line ?? 0) - (held.reader?.line ?? 0)", "0"),
    "threads move the tip": ("tip", "links.js", " && linked.thread === undefined", ""),
    "rewinds ignored": ("tip", "links.js", 'kind === "rewind"', "false"),
    "depth from the last source": ("depth", "links.js", "Math.max(most, depth)", "depth"),
    "replacement resets depth": ("depth", "links.js", "linked.replaces?.depth ?? 0", "0"),
    "replacement reuses any call": ("call-unique", "rules.js", "callsOf(replaces).has(call)", "true"),
    "reserve left out of the budget": ("budget-fits", "rules.js", "used + reserve > window", "used > window"),
    "pins unchecked": ("handoff-subsets", "rules.js", '["quoted", "pins"]', '["quoted"]'),
    "empty list of keys is no list": ("anchor-key", "verify.js", "if (keys && ", "if (keys?.length && "),
    "a trusted key excuses the digest": ("anchor-digest", "verify.js", "if (digests && ", "if (!keys && digests && "),
    "redactions checked at the end": ("anchor-redactions", "verify.js", "moveTo(seal.tip)", "moveTo(all.at(-1).tip)"),
    "one salt for all": ("salt-random", "write.js", "crypto.getRandomValues(", "("),
    "seal lists no redactions": ("seal-redactions", "write.js", "redactions.size > 0", "false"),
    "only the first signature checked": ("seal-signature/second-seal", "validate.js", "key !== undefined && ", "claims.find((each) => each.linked.entry.key)?.linked.entry === entry && "),
    "only one batch hashed": ("entry-digest/entry-*", "digests.js", "start < values.length", "start < 1"),
    "only narrow objects have duplicates": ("duplicate-key/key-*", "json.js", "Object.hasOwn(holder, key)", "Object.keys(holder).length <= 16 && Object.hasOwn(holder, key)"),
    "only sixteen parts checked": ("*/part-70", "rules.js", "linked.parts.entries()", "linked.parts.slice(0, 16).entries()"),
    "a type taken for a method": ("later-minor/type-gap*", "links.js", "!ENTRY_TYPES.has(type)", '!ENTRY_TYPES.has(type) && type !== "gap"'),
    "numbers cut at 800 digits": ("number-range/901-digits", "parse.js", "JSON.parse(text)", 'JSON.parse(text.replace(/(\\d{800})\\d+/, "$1"))'),
    "a key's start is enough": ("anchor-key/near-misses", "verify.js", 'trustIn(keys).keys.has(key ?? "")', "keys.some((each) => key?.startsWith(each))"),
    "a digest's start is enough": ("anchor-digest/near-misses", "verify.js", "each.toLowerCase() === hex", "hex?.startsWith(each.toLowerCase())"),
    "salts from a counter": ("salt-random/every-bit", "write.js", "crypto.getRandomValues(new Uint8Array(16))", "new Uint32Array([process.pid, 0, 0, (globalThis.n = (globalThis.n ?? 0) + 1)]).buffer"),
    "salts from a fixed seed": ("salt-random/every-bit", "write.js", "crypto.getRandomValues(new Uint8Array(16))", "new Uint8Array(16).map(() => (globalThis.n = ((globalThis.n ?? 1) * 48271) % 2147483647))"),
    "salts are UUIDs": ("salt-random/every-bit", "write.js", "toHex(crypto.getRandomValues(new Uint8Array(16)))", 'crypto.randomUUID().replaceAll("-", "")'),
    "given salts replaced": ("salt-random/given", "write.js", " || unit.salt !== undefined", ""),
    "stale redactions kept": ("seal-redactions/stale", "write.js", "delete copy.redactions;", ""),
    **{
        f"{operation} skips digests": ("entry-digest/every-operation", "../_conformance/adapter.py", "def answer(", f"from unittest.mock import patch\n_OPERATIONS['{operation}'] = patch.object(Checker, '_check_digest_and_signature', lambda *_: None)(_{operation})\ndef answer(")
        for operation in ("context", "lineage", "redact")
    },
    "YAML's no is false": ("yaml-scalars/yes-*", "yaml_read.py", '"False", "FALSE")', '"False", "FALSE", "no")'),
    "YAML's anchors allowed": ("yaml-subset/anchor*", "yaml_read.py", "event.anchor is not None", "False"),
    "YAML's no written plain": ("yaml-quoting/old-words", "yaml_write.py", '"yes", "no", ', '"yes", '),
}
# fmt: on


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Gives the adapter of a copy of the repository, for as long as that has the bug."""
    copy = tmp_path_factory.mktemp("planted")
    for folder in ("reference", "schemas", "conformance/adapters"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("node_modules"))

    @contextmanager
    def planted(bug):
        _, name, right, wrong = BUGS[bug]
        language = "python" if name.endswith(".py") else "javascript"
        folder = "turnrec/_files" if language == "python" else "javascript/src"
        if language == "javascript":
            need("node")
        file = copy / "reference" / folder / name
        source = file.read_text("utf-8")
        assert right in source, f"{name} has changed: plant this bug anew"
        file.write_text(source.replace(right, wrong), "utf-8")
        try:
            yield copy / "conformance" / "adapters" / language
        finally:
            file.write_text(source, "utf-8")

    return planted


def conformance(run, adapter, *options):
    done = run("conformance", "--json", *options, "--", adapter)
    return done.exit_code, json.loads(done.stdout)


@pytest.mark.parametrize("bug", BUGS)
def test_the_suite_catches(run, planted, bug):
    with planted(bug) as adapter:
        status, found = conformance(run, adapter, "--only", BUGS[bug][0])
    assert (status, found["failed"] > 0) == (1, True)


def test_fuzzing_saves_a_shrunk_case_that_only_the_bug_fails(run, planted, tmp_path, monkeypatch):
    monkeypatch.setattr(generating, "records", partial(records, max_entries=3))  # Shrinks sooner.
    with planted("byte order mark kept") as adapter:
        options = ("--level", "reader", "--fuzz", 30, "--seed", 1, "--save", tmp_path)
        status, found = conformance(run, adapter, *options)
        assert (status, found["passed"] + found["failed"]) == (1, 30)
        saved = {Path(each["file"]).read_bytes() for each in found["failures"] if each["file"]}
        assert saved == {b'\xef\xbb\xbf{"type": "header", "turnrec": "1.0", "id": "r"}\n'}
        assert conformance(run, adapter, "--cases", tmp_path)[1]["failed"] == 1
    assert conformance(run, adapter, "--cases", tmp_path)[1]["passed"] == 1
