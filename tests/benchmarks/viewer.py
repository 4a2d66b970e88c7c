"""Prints the figures of the web page in spec/manual/speed.md: medians of five runs."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import turnrec

sys.path.append(str(Path(__file__).parents[1]))
from support.browsing import chromium

TURNS = 10_000
MODEL = {"kind": "model", "provider": "acme", "model": "m1", "named_by": "response"}
PAINTED = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def write(path):
    """An agent's session: a request, a call, 1 KB of output and an answer, over and over."""
    with turnrec.Writer(path, fsync=False) as log:
        reply = {"type": "turn", "role": "assistant", "author": MODEL, "origin": "generated"}
        context = []
        for n in range(1, TURNS // 4 + 1):
            arguments = json.dumps({"path": f"src/module_{n}.py"})
            call = {"type": "tool_call", "call": f"k{n}", "name": "read", "arguments": arguments}
            turns = [
                log.user(f"Now look at module {n}, and say what it does."),
                log.append({**reply, "parts": [call]}),
                log.result(f"k{n}", f"value_{n} = compute(value_{n - 1})\n" * 32),
                log.append({**reply, "parts": [{"type": "text", "text": "It computes. " * 20}]}),
            ]
            context += [turn["id"] for turn in turns]
            if n % 120 == 0:
                made = {"type": "compaction", "id": f"c{n}", "method": "summary", "author": MODEL}
                parts = [{"type": "text", "text": "Modules were read. " * 50}]
                log.append({**made, "parts": parts, "sources": context, "context": [f"c{n}"]})
                context = [f"c{n}"]
        log.seal()


def search(tab, words):
    tab.get_by_role("searchbox").fill(words)
    tab.keyboard.press("Enter")


def steps(browser, record, page):
    show = [sys.executable, "-m", "turnrec", "show", record, "--html", page, "--force"]
    tab = browser.new_page(viewport={"width": 1200, "height": 900})
    made = "() => document.querySelector('#history-view').ariaBusy === 'false'"
    for name, act in {
        "write the page": lambda: subprocess.run(show, check=True, stdout=subprocess.DEVNULL),
        "open it": lambda: tab.goto(page.as_uri()),
        "make the other rows": lambda: tab.wait_for_function(made),
        "follow a link": lambda: tab.evaluate("location.hash = 'history/t9001'"),
        "move by a key": lambda: tab.keyboard.press("j"),
        "switch to the context": lambda: tab.keyboard.press("v"),
        "switch back": lambda: tab.keyboard.press("v"),
        "search": lambda: search(tab, "module 2400,"),
        "search for a word with 160,000 matches": lambda: search(tab, "value"),
        "show the user's messages": lambda: tab.locator("#to-messages").click(),
        "unfold all": lambda: tab.evaluate("document.querySelector('#unfold').click()"),
    }.items():
        start = time.perf_counter()
        act()
        tab.evaluate(PAINTED)
        yield name, time.perf_counter() - start
    tab.close()


def main():
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        record, page = Path(folder, "long.turnrec.jsonl"), Path(folder, "long.html")
        write(record)
        runs = [dict(steps(browser, record, page)) for _ in range(5)]
        print(f"{TURNS:,} turns, Chromium {browser.version}")
        print(
            f"record {record.stat().st_size / 1e6:.1f} MB, page {page.stat().st_size / 1e6:.1f} MB"
        )
        for name in runs[0]:
            print(f"{name}: {median(run[name] for run in runs):.2f} s")


if __name__ == "__main__":
    main()
