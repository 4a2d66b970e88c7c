"""Looks for a document that is read differently with libyaml and without: yaml_parsers.py SECONDS.

Run it after a new release of ruamel.yaml.clib. It prints each such document.
"""

import json
import random
import sys
import time
from unittest import mock

import yaml

from turnrec._files import yaml_read
from turnrec._files.yaml_write import document

PIECES = [
    *"\t\t  \n\n\r:-?,[]{}#\"'\\|>%@`=~!aé😀\x00\x1b\x7f\x80\x85\x9f\xa0\u2028\ufeff\ufffe",
    *("\n ", "\n  ", "\n\n", "\r\n", ": ", ":\n", "- ", "? ", ", ", " #", " # c", "''", "a: "),
    *("\\" + each for each in "nt'/ \n\tNL_e0"),
    *(r"\x41", r"\x85", r"\ud83d\ude00", r"\ud83d", r"\U0001F600", r"\U00110000"),
    *("|\n", "|+\n", "|-\n", ">\n", ">+\n", "|2\n", "|1-\n", "|+", "|0", "a:b", "::", "<<"),
    *("1", "0x1", "null", "---", "--- ", "...", "... ", "&a ", "*a", "! ", "x" * 1020, "é" * 600),
]
BLOCKS = ["  x\n", "  x\n\n\n", "\n  x\n   y\n  \n", "  x\n  \ty\n \n", "", "  \n", "  x\n# c\n"]


def words():
    return "".join(random.choices([*"a\n\n \té:#\"'-\\,?", "b c"], k=random.randint(0, 6)))


def value(depth=0):
    kind, some = random.random(), range(random.randint(0, 3))
    if not depth or (depth < 3 and kind < 0.25):
        return {random.choice(["a", "b", words()]): value(depth + 1) for _ in some}
    if depth < 3 and kind < 0.45:
        return [value(depth + 1) for _ in some]
    return random.choice([words(), words(), "w", None])


def sound():
    """A document as one of several writers spells it."""
    kind = random.random()
    if kind < 0.2:
        return document(value()).decode()
    if kind < 0.3:
        return json.dumps(value(), indent=random.choice([None, 1]), separators=(",", ":"))
    if kind < 0.5:
        header = random.choice("|>") + random.choice(["", "+", "-", "2", "+1"])
        return f"a: {header}\n{random.choice(BLOCKS)}" + random.choice(["", "b: 1\n"])
    return yaml.safe_dump(
        value(),
        default_flow_style=random.choice([None, False, True]),
        default_style=random.choice([None, None, None, *"|>\"'"]),
        width=random.choice([8, 80]),
        allow_unicode=True,
    )


def mutated(text):
    for _ in range(random.choice([1, 1, 2, 2, 3])):
        at = random.randint(0, len(text))
        added = "".join(random.choices(PIECES, k=random.choice([0, 1, 1, 1, 2])))
        text = text[:at] + added + text[at + random.choice([0, 0, 1, 2]) :]
    return text


def read(text):
    documents = yaml_read.Documents(iter([text.encode()]))
    return [
        (line, raw, error and error.problems, documents._lines) for line, raw, error in documents
    ]


def refuse(_text):
    raise ValueError


if __name__ == "__main__":
    end, tried, found = time.process_time() + float(sys.argv[1]), 0, 0
    while time.process_time() < end:
        original = sound()
        for text in [original, *(mutated(original) for _ in range(20))]:
            with mock.patch.object(yaml_read, "_undisputed", refuse):
                exact = read(text)
            tried += 1
            if read(text) != exact:
                found += 1
                print(ascii(text))
    print(f"{found:,} of {tried:,} documents were read differently")
    sys.exit(found > 0)
