"""Prints the processor time that `turnrec.recording` adds to a call, for spec/manual/recording.md.

The SDK's transport is a mock in this process, so no time is the network's.
"""

import itertools
import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import anthropic
import httpx2
import openai

sys.path.insert(0, str(Path(__file__).parents[1]))

import turnrec
from support import scripted
from support.applications import APIS, CHAT, MESSAGES, replies, user

RUNS = 15
# None, one that 1,000 turns fit into, and one that they do not.
WINDOWS = (None, "1m", "32k")
WORDS = "The night train leaves at nine, and it arrives in time for breakfast. " * 7
_numbers = itertools.count()


def answer(request):
    """Every other reply is a call."""
    whole, _ = scripted.APIS[request.url.path.rpartition("/")[2]]
    number = next(_numbers)
    steps = [("forecast", {"city": f"Stop {number}"})] if number % 2 else [f"{number} {WORDS}"]
    return httpx2.Response(200, json=whole("a-model", steps, number))


def follow(api, reply):
    words = f"{reply.id} {WORDS}"
    return [*api.kept(reply), *(api.results(reply, words) or [user(words)])]


def timed(api, client, history):
    start = time.process_time()
    reply = api.ask(client, history, "You plan trips.", tools=[api.tool])
    return (time.process_time() - start) * 1000, reply


def measure(api, turns, folder, window):
    """The median milliseconds of a plain call, and of what a recorded one takes longer."""
    http = httpx2.Client(transport=httpx2.MockTransport(answer))
    kind = anthropic.Anthropic if api is MESSAGES else openai.OpenAI
    plain = kind(api_key="none", base_url="http://127.0.0.1/v1", http_client=http)
    start = [user(WORDS)]
    while len(start) < turns - 4:
        start += follow(api, api.ask(plain, start[-1:]))
    found = []
    for run in range(RUNS):
        path, history = folder / f"{api.format}-{turns}-{window}-{run}.jsonl", list(start)
        recorded = turnrec.recording(plain, path, window=window)
        for _ in range(2):  # The first fills the record, and the second indexes it.
            history += follow(api, timed(api, recorded, history)[1])
        (without, _), (with_, _) = (timed(api, each, history) for each in (plain, recorded))
        found.append((without, with_ - without))
        record = turnrec.read(path)
        assert len(replies(record)) == 3
        assert sum(entry["type"] == "compaction" for entry in record) <= 1
    return map(statistics.median, zip(*found, strict=True))


def many(folder, count):
    """Prints the open files and the peak memory, as one process goes through many conversations."""
    http = httpx2.Client(transport=httpx2.MockTransport(answer))
    plain = openai.OpenAI(api_key="none", base_url="http://127.0.0.1/v1", http_client=http)
    client = turnrec.recording(plain, folder, window="8k")
    for number in range(1, count + 1):
        with turnrec.conversation(f"user-{number}", meta={"user": number}):
            CHAT.ask(client, [user(f"{number} {WORDS}")])
        if number in (count // 10, count):
            files = len(os.listdir("/dev/fd"))
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"After {number:,} conversations: {files} open files, and at most {peak:.0f} MB")
    spent = []
    for number in range(21):
        start = time.process_time()
        CHAT.ask(client, [user(f"No name {number}")])
        spent.append(time.process_time() - start)
    first, later = spent[0], statistics.median(spent[1:]) * 1000
    print(f"Calls with no name then take {first:.1f} s for the first, and {later:.0f} ms after it")


def main():
    with tempfile.TemporaryDirectory() as folder:
        many(Path(folder, "many"), 10_000)
        print('\n| API | Turns | The SDK alone | Added | `window="1m"` | `window="32k"` |')
        print("|---|--:|--:|--:|--:|--:|")
        for api, turns in itertools.product(APIS, (10, 1000)):
            alone, added = zip(
                *(measure(api, turns, Path(folder), each) for each in WINDOWS), strict=True
            )
            cells = " | ".join(f"{each:.1f} ms" for each in (alone[0], *added))
            print(f"| `{api.format}` | {turns:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
