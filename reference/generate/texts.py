"""The text that the estimate is fitted to, and other text that it is measured on.

It is read from installed packages, or made from a fixed seed. None of it is kept here.
"""

import base64
import difflib
import gettext
import gzip
import io
import json
import random
import re
import string
import uuid
from pathlib import Path

from generate.oracles import installed

SIZE = 4000
SHARE = Path("/usr/share")
FORTUNES = SHARE / "games/fortunes"
PROSE = ("sayings", "manuals", "essays")
_WORDS = ["id", "key", "type", "count", "status", "user", "size", "title", "url", "score", "done"]
_REPORTS = (
    "{path}::test_{word}_{n} {outcome} [{n:3}%]",
    "test {word}::case_{n} ... {outcome}",
    "  ✓ {path} ({n} tests) {n}ms",
    "2025-03-14T09:{n:02}:07.{n:03}Z [{outcome}] {word}={n} file={path}",
)


def samples(text, most):
    """Up to `most` stretches of `SIZE` characters, from all over the text."""
    starts = range(0, max(len(text) - SIZE, 0) + 1, SIZE)
    chosen = random.Random(0).sample(starts, min(most, len(starts)))
    return [text[at : at + SIZE] for at in sorted(chosen)]


def found(folder, *patterns):
    paths = sorted(path for each in patterns for path in folder.glob(each) if path.is_file())
    if not paths:
        raise SystemExit(f"nothing matches {patterns} in {folder}; see README.md")
    return paths


def read(folder, *patterns, each=None):
    """The files as one text. Only the first `each` characters of each count."""
    data = (
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in found(folder, *patterns)
    )
    return "\n".join(one.decode(errors="ignore")[:each] for one in data)


def translations(catalogue):
    """A program's messages in each language that it was translated into."""
    for path in found(SHARE / "locale", f"*/LC_MESSAGES/{catalogue}.mo"):
        try:
            messages = gettext.GNUTranslations(io.BytesIO(path.read_bytes()))._catalog
        except IndexError:  # Its rule for plurals is malformed.
            continue
        text = "\n".join(words for source, words in messages.items() if source not in ("", words))
        if len(text) >= SIZE:
            yield path.parts[-3], text


def everyday(node):
    """What conversations mostly hold: English, code, and both as tools show them."""
    python = read(installed("litellm", "litellm"), "**/*.py", each=6000)
    python += read(installed("scipy", "scipy"), "**/*.py", each=12_000)
    script = read(node, "eslint/lib/**/*.js", "undici/lib/**/*.js", each=12_000)
    typed = read(node, "rxjs/src/**/*.ts", "zod/src/v*/core/*.ts", "undici/types/*.ts")
    manuals = read(node, "[a-m]*/README.md", "undici/docs/**/*.md", each=12_000)
    names = [str(path.relative_to(node)) for path in found(node, "[a-z]*/**/*")]
    code = "".join(part for text in (python, script, typed) for part in samples(text, 200))
    tabs = re.sub(r"(?m)^(  )+", lambda run: "\t" * (len(run[0]) // 2), script + typed)
    chance = random.Random(0)
    return {
        "sayings": read(FORTUNES, "computers", "cookie", "definitions", "humorists", "work"),
        "manuals": manuals,
        "essays": read(SHARE / "perl", "*.0/**/*.pod") + read(SHARE / "vim", "*/doc/usr_*.txt"),
        "python": python,
        "javascript": script,
        "typescript": typed,
        "tabs": tabs,
        "c": read(installed("numpy", "numpy"), "_core/include/**/*.h"),
        "kernel": read(Path("/usr/include/linux"), "*.h", each=8000),
        "scripts": read(SHARE / "vim", "*/ftplugin/*.vim") + read(node, "npm/**/*.sh"),
        "styles": read(node, "bootstrap/scss/**/*.scss", "bootstrap/dist/css/bootstrap.css"),
        "json": read(node, "[a-z]*/package.json"),
        "numbered": _lines(code, lambda n, line: f"{n:>6}{'→' if n // 900 % 2 else chr(9)}{line}"),
        "searched": _lines(code, lambda n, line: f"{names[n // 5 * 7 % len(names)]}:{n}:{line}"),
        "diffs": _diff(code, chance),
        "arguments": json.dumps(code + tabs),
        "diagnostics": _lines(
            tabs, lambda n, line: f"{n:>7} │ {line}" + "\n  │ \t^^" * (n % 4 == 0)
        ),
        "records": "\n".join(_records(chance) for _ in range(80)),
        "runs": "\n".join(line for _ in range(80) for line in _run(names, chance)),
        "paths": "\n".join(f"./node_modules/{name}" for name in names),
        "listings": "\n".join(_listed(name, chance) for name in names),
    }


def unusual(node):
    """What must not be under either, though it may be further over."""
    chance = random.Random(1)
    python = read(installed("scipy", "scipy"), "stats/*.py")
    reference = SHARE / "debian-reference"
    yield "minified", read(node, "bootstrap/dist/*/bootstrap.min.*s", "rxjs/dist/bundles/*.min.js")
    yield "source maps", read(node, "rxjs/dist/esm/internal/*.map")
    yield "windows lines", python.replace("\n", "\r\n")
    yield "capitals", read(FORTUNES, "people").upper()
    yield "snake case", re.sub(" (?=[a-z]{4})", "_", read(reference, "*.de.txt.gz"))
    typeset = read(FORTUNES, "people").replace("'", "\u2019").replace(" -- ", "—")
    yield "typeset", re.sub(r'"(.*?)"', r"“\1”", typeset).replace(", ", " → ")
    yield "vim", read(SHARE / "vim", "*/syntax/*.vim", each=8000)
    yield "compact json", json.dumps(json.loads(read(node, "eslint/package.json")), indent=None)
    yield "coloured", _lines(python, lambda n, line: f"\x1b[{31 + n % 7}m{line}\x1b[0m")
    yield "verse", read(FORTUNES, "song100", "chinese")
    yield "russian", read(FORTUNES, "ru/[a-f]*.u8")
    for language in ("zh-cn", "zh-tw", "ja", "de", "fr", "es"):
        yield language, read(reference, f"*.{language}.txt.gz")
    for catalogue in ("glib20", "gtk30-properties"):
        for language, text in translations(catalogue):
            yield f"{catalogue} {language}", text[: 3 * SIZE]
    yield "escaped", json.dumps(read(reference, "*.ja.txt.gz"))
    yield from noise(chance).items()


def noise(chance):
    """Text with no words in it."""

    def drawn(characters, longest=1, between=""):
        runs = ("".join(chance.choices(characters, k=chance.randint(1, longest))) for _ in many)
        return between.join(runs)[: 4 * SIZE]

    many, data = range(4 * SIZE), chance.randbytes(3 * SIZE)
    texts = {
        "base64": base64.b64encode(data).decode(),
        "hex": data.hex(),
        "bytes": data.hex(" ").upper(),
        "binary": data.decode(errors="replace"),
        "uuids": " ".join(str(uuid.UUID(bytes=chance.randbytes(16))) for _ in range(400)),
        "decimals": ",".join(f"{chance.gauss(0, 99):.{n % 9}f}" for n in range(2000)),
        "emoji": drawn([chr(point) for point in range(0x1F300, 0x1F650)], 3, " "),
        "controls": drawn([chr(point) for point in range(32)]),
        "blanks": drawn(" \t\r\n", 12, "x"),
        "boxes": drawn("─│┌┐└┘├┤┬┴┼═║█░✓✗•→…—“”", 3, " "),
        "formulas": drawn([chr(point) for point in range(0x2190, 0x2300)], 1, " x "),
        "quoted letters": drawn([chr(point) for point in range(0xC0, 0x3000)], 1, "', '"),
        "printable": drawn(string.printable[:95]),
        "genes": drawn("ACGT", 120, "\n"),
    }
    for name in ("ascii_lowercase", "ascii_uppercase", "digits", "punctuation"):
        for longest, between in ((2, " "), (5, "\n"), (9, " "), (99, " ")):
            texts[f"{name} {longest}"] = drawn(getattr(string, name), longest, between)
    for character in [*string.punctuation, *" \t\n─━═█aeoxAX", "\r\n"]:
        runs = (character * chance.randint(1, 2 ** chance.randint(1, 8)) for _ in range(200))
        texts[f"runs of {character!r}"] = "1".join(runs)[:SIZE]
        texts[f"only {character!r}"] = character * SIZE
    return texts


def _lines(text, shown):
    return "\n".join(shown(n % 1800, line) for n, line in enumerate(text.splitlines()))


def _diff(text, chance):
    old = text.splitlines()[::2]
    new = [chance.choice(old) if chance.random() < 0.2 else line for line in old]
    pairs = ((old[at : at + 200], new[at : at + 200]) for at in range(0, len(old), 200))
    return "\n".join(line for pair in pairs for line in difflib.unified_diff(*pair, lineterm=""))


def _records(chance):
    """A table as JSON, with the same few members in each row."""
    values = (lambda: chance.getrandbits(9), lambda: chance.choice(_WORDS), lambda: None)
    members = {name: chance.choice(values) for name in chance.sample(_WORDS, chance.randint(2, 5))}
    rows = [{name: value() for name, value in members.items()} for _ in range(60)]
    return json.dumps(rows, indent=chance.choice([None, 2, 4]))


def _run(names, chance):
    """What a test runner or a build prints."""
    form = chance.choice(_REPORTS)
    start = chance.randrange(len(names) - 60)
    for n, name in enumerate(names[start : start + 60]):
        outcome = chance.choice(["PASSED", "PASSED", "SKIPPED", "ERROR", "ok"])
        yield form.format(n=n, path=name[-30:], word=chance.choice(_WORDS), outcome=outcome)


def _listed(name, chance):
    mode = chance.choice(["-rw-r--r-- ", "drwxr-xr-x ", "-rwxr-xr-x@"])
    time = f"{chance.randint(1, 28):>2} {chance.randrange(24):02}:{chance.randrange(60):02}"
    size = chance.getrandbits(chance.randint(6, 18))
    return f"{mode} 1 user  staff {size:>7} Nov {time} {name.rpartition('/')[2]}"
