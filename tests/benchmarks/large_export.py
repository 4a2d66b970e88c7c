"""Imports a generated ChatGPT export, and prints the peak memory. Needs a POSIX system.

It fails if the peak is 300 MB or more, or if a conversation is missing. The export and its records
need about three times the export's size on disk.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

MOST_MEGABYTES = 300
WORDS = [
    "the",
    "night",
    "train",
    "to",
    "Vienna",
    "leaves",
    "at",
    "nine",
    "café",
    "東京",
    "🙂",
    "`code`",
    '"quoted"\n',
]


def conversation(number, chance):
    """Ten to seventy messages of up to about 3,000 characters, with a retry now and then."""

    def key():
        return str(uuid.UUID(int=chance.getrandbits(128)))

    parent = key()
    mapping = {parent: {"id": parent, "message": None, "parent": None, "children": []}}
    for place in range(2 * chance.randint(5, 35)):
        for _ in range(2 if place % 2 and chance.random() < 0.1 else 1):
            id = key()
            words = " ".join(chance.choices(WORDS, k=chance.randint(5, 600 if place % 2 else 100)))
            message = {
                "id": id,
                "author": {"role": "assistant" if place % 2 else "user", "metadata": {}},
                "create_time": 1.7e9 + number * 1000 + place + chance.random(),
                "content": {"content_type": "text", "parts": [words]},
                "status": "finished_successfully",
                "weight": 1.0,
                "metadata": {"model_slug": "gpt-4o"} if place % 2 else {},
                "recipient": "all",
            }
            mapping[id] = {"id": id, "message": message, "parent": parent, "children": []}
            mapping[parent]["children"].append(id)
        parent = id
    return {"title": f"Trip {number}", "mapping": mapping, "current_node": parent, "id": key()}


def write_export(path, size):
    """One array on one line, as ChatGPT writes it. Gives the number of conversations."""
    chance, count = random.Random(0), 0
    with open(path, "wb") as file:
        while file.tell() < size:
            file.write(
                (b", " if count else b"[") + json.dumps(conversation(count, chance)).encode()
            )
            count += 1
        file.write(b"]")
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="the export's size")
    size = parser.parse_args().megabytes * 10**6
    with tempfile.TemporaryDirectory() as folder:
        export, out = Path(folder, "conversations.json"), Path(folder, "records")
        count = write_export(export, size)
        command = [sys.executable, "-m", "turnrec", "import", export, "-o", out]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        records = len(os.listdir(out))
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    print(f"{size / 1e6:,.0f} MB, {count:,} conversations, {records:,} records")
    print(f"peak memory {peak:.0f} MB, processor time {used.ru_utime + used.ru_stime:.0f} s")
    sys.exit(peak >= MOST_MEGABYTES or records != count)


if __name__ == "__main__":
    main()
