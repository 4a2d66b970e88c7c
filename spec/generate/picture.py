"""Takes spec/images/viewer.png, of a made-up conversation that goes on from spec/examples/trip.md.

The picture is set in Inter and JetBrains Mono if they are installed.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

import turnrec

SPEC = Path(__file__).resolve().parents[1]
AGENT = {"kind": "model", "provider": "acme", "model": "agent-2", "named_by": "response"}
SUMMARY = (
    "Night train to Vienna, then on to Ljubljana, for about 1,500 euros. Five days planned. One "
    "traveller has a bad knee, so no steep walks, and lower berths. Both trains are on hold."
)
# What the user asks, the agent's calls, and its answer.
ERRANDS = [
    (
        "And see whether the trains still have room, leaving on 9 May.",
        [("trains", "Amsterdam to Vienna, 9 May"), ("trains", "Vienna to Ljubljana, 10 May")],
        "Both have room, and two lower berths are free on the night train.",
    ),
    (
        "Hold them, and the same back on the 15th.",
        [("hold", "outward, 2 lower berths"), ("hold", "return, 2 lower berths")],
        "All four legs are on hold until Friday, for 548 euros.",
    ),
    (
        "Now a guest house. It needs a lift or a room on the ground floor.",
        [("rooms", "Ljubljana, 10 to 15 May, step-free"), ("room", "the one by the market")],
        "The one by the market has a ground-floor double for 88 euros a night.",
    ),
    ("Take it. What is left of the budget?", [], "612 euros, for food, buses and entry fees."),
]


def example(path, key=None):
    with turnrec.Writer(path, meta={"title": "A week in Ljubljana"}, fsync=False) as log:

        def reply(part, author=AGENT):
            turn = {"type": "turn", "role": "assistant", "author": author, "origin": "generated"}
            return log.append({**turn, "parts": [part]})

        for turn in turnrec.from_format(SPEC / "examples" / "trip.md").path():
            if turn["role"] == "user":
                log.user(turn["parts"])
            else:
                reply(turn["parts"][0], turn["author"])
        reply({"type": "text", "text": "Passports, a rain jacket, ear plugs and a knee support."})
        for request, calls, answer in ERRANDS:
            log.user(request)
            for name, query in calls:
                id, arguments = f"k{len(log.record)}", json.dumps({"query": query})
                reply({"type": "tool_call", "call": id, "name": name, "arguments": arguments})
                log.result(id, "\n".join(f"offer {n}: {query}, {80 + n} euros" for n in range(24)))
            reply({"type": "text", "text": answer})
        record = log.record
    return turnrec.hand_off(
        record,
        to="acme/pocket-3",
        window=1000,
        pins=[record[1]["id"]],
        summarize=lambda prompt: SUMMARY,
        summarized_by="acme/mini-1",
        sign_with=key,
    )


def main():
    sys.path.append(str(SPEC.with_name("tests")))
    from support.browsing import chromium

    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        record, page = Path(folder, "next.turnrec.jsonl"), Path(folder, "next.html")
        key, public = Ed25519PrivateKey.generate(), Path(folder, "sender.pub")
        public.write_text(key.public_key().public_bytes_raw().hex())
        turnrec.write(example(Path(folder, "trip.turnrec.jsonl"), key), record)
        show = ["show", record, "--html", page, "--trust", public]
        subprocess.run([sys.executable, "-m", "turnrec", *show], check=True)
        tab = browser.new_page(viewport={"width": 1100, "height": 900}, device_scale_factor=1.25)
        tab.goto(f"{page.as_uri()}#context")
        last = tab.locator("#context-view .row").nth(1).bounding_box()
        clip = {"x": 0, "y": 0, "width": 1100, "height": last["y"] + last["height"] + 3}
        tab.screenshot(path=SPEC / "images" / "viewer.png", clip=clip, full_page=True)


if __name__ == "__main__":
    main()
