"""Measures the default token estimate against real tokenizers, on text that it was not fitted to.

    apt-get install debian-reference-zh-cn debian-reference-zh-tw fortunes fortunes-zh \\
        iso-codes perl-modules npm vim-runtime
    pip install tiktoken
    pip install --no-deps llama-models mistral-common
    python tests/benchmarks/estimate.py

Each sample is 4,000 characters. The figures are estimate / real count: least, median, greatest.
The prices were fitted to Llama 3 and Tekken. Llama 4 is a tokenizer that they have not seen.
Two prices, for capitals and for ruled tables, were corrected on the texts marked *.
"""

import base64
import gettext
import gzip
import json
import random
import re
import shutil
import statistics
import sysconfig
import time
import uuid
from importlib.metadata import distribution
from pathlib import Path

import tiktoken

from turnrec._handoff.estimate import estimate

SIZE, SAMPLES = 4000, 200
SHARE = Path("/usr/share")


def llama(version):
    folder = Path(distribution("llama-models").locate_file(f"llama_models/llama{version}"))
    source = (folder / "tokenizer.py").read_text()
    pattern = re.search(r'(?:pat_str|O200K_PATTERN) = r"+(.*?)"+ +#', source)[1]
    rows = map(str.split, (folder / "tokenizer.model").read_text().splitlines())
    return encoding(f"Llama {version}", pattern, rows)


def tekken():
    path = distribution("mistral-common").locate_file("mistral_common/data/tekken_240911.json")
    data = json.loads(Path(path).read_bytes())
    config = data["config"]
    size = config["default_vocab_size"] - config["default_num_special_tokens"]
    rows = ((row["token_bytes"], row["rank"]) for row in data["vocab"][:size])
    return encoding("Tekken", config["pattern"], rows)


def encoding(name, pattern, rows):
    ranks = {base64.b64decode(token): int(rank) for token, rank in rows}
    return tiktoken.Encoding(name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


def read(folder, *patterns):
    paths = sorted(path for pattern in patterns for path in folder.glob(pattern))
    if not paths:
        raise SystemExit(f"nothing matches {patterns} in {folder}; see the top of this file")
    data = (gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in paths)
    return re.sub(r"\x1b\[[0-9;]*m", "", b"\n".join(data).decode(errors="ignore"))


def countries(language):
    names = json.loads(read(SHARE / "iso-codes/json", "iso_3166-1.json"))["3166-1"]
    catalogue = gettext.translation("iso_3166-1", SHARE / "locale", [language])
    translated = (catalogue.gettext(country["name"]) for country in names)
    return ", ".join(name for name in translated if not name.isascii())


def texts():
    npm = Path(shutil.which("npm")).resolve().parents[1]
    fortunes, tutor = SHARE / "games/fortunes", "vim*/tutor/tutor.{}.utf-8".format
    chance = random.Random(0)
    noise = chance.randbytes(100_000)
    prose = ("literature", "science", "people", "wisdom", "work", "politics", "law", "education")
    yield "English, quotations", read(fortunes, *prose)
    yield "English, licences*", read(SHARE / "common-licenses", "*-[0-9]*")
    yield "English, manuals", read(npm, "docs/content/**/*.md")
    yield "Code, Python", read(Path(sysconfig.get_path("stdlib")), "*.py")
    yield "Code, JavaScript", read(npm, "lib/**/*.js")
    yield "Code, Perl", read(SHARE / "perl", "*/[A-T]*/*.pm")
    yield "JSON, packages", read(npm, "node_modules/*/package.json")
    yield "JSON, tables", read(SHARE / "iso-codes/json", "iso_*.json")
    yield "Chinese, simplified*", read(SHARE / "debian-reference", "*.zh-cn.txt.gz")
    yield "Chinese, traditional*", read(SHARE / "debian-reference", "*.zh-tw.txt.gz")
    yield "Chinese, tutorial", read(SHARE / "vim", tutor("zh_cn"), tutor("zh_tw"))
    yield "Chinese, classical verse", read(fortunes, "tang300", "song100")
    yield "Japanese, Korean", read(SHARE / "vim", tutor("ja"), tutor("ko"))
    yield "Cyrillic, Greek", read(SHARE / "vim", *map(tutor, ("ru", "uk", "bg", "el")))
    scripts = ("ar", "fa", "he", "hi", "bn", "ta", "th", "ka", "hy", "am", "km", "my")
    yield "Names in 12 other scripts", "\n".join(map(countries, scripts))
    latin = ("de", "fr", "es", "it", "pt", "nl", "sv", "pl", "cs", "hu", "tr", "vi", "lv", "hr")
    yield "14 languages in Latin script", read(SHARE / "vim", *map(tutor, latin))
    yield "Base64", base64.b64encode(noise).decode()
    yield "Hex", noise.hex()
    yield "UUIDs", " ".join(str(uuid.UUID(bytes=chance.randbytes(16))) for _ in range(3000))
    yield "Digits", " ".join(str(chance.getrandbits(chance.randint(1, 64))) for _ in range(9000))
    yield "Emoji", "".join(chr(chance.randint(0x1F300, 0x1F64F)) for _ in range(40_000))


def main():
    tokenizers = [llama(3), tekken(), llama(4)]
    print("| Text | Samples |", *(f"{t.name} ({t.n_vocab:,}) |" for t in tokenizers), end=" ")
    print("Under | Over by more than 35% |\n|---|---|---|---|---|---|---|")
    characters = seconds = 0
    for name, text in texts():
        samples = [text[at : at + SIZE] for at in range(0, len(text) - SIZE + 1, SIZE)]
        samples = random.Random(0).sample(samples, min(SAMPLES, len(samples)))
        start = time.process_time()
        guesses = [estimate(sample) for sample in samples]
        seconds += time.process_time() - start
        characters += SIZE * len(samples)
        ratios = [
            [guess / len(t.encode_ordinary(s)) for guess, s in zip(guesses, samples, strict=True)]
            for t in tokenizers
        ]
        cells = (f"{min(r):.2f} {statistics.median(r):.2f} {max(r):.2f} |" for r in ratios)
        under = sum(min(each) < 1 for each in zip(*ratios, strict=True))
        over = sum(max(each) > 1.35 for each in zip(*ratios, strict=True))
        print(f"| {name} | {len(samples)} |", *cells, f"{under} | {over} |")
    print(f"\n{characters / seconds / 1e6:.1f} million characters a second")


if __name__ == "__main__":
    main()
