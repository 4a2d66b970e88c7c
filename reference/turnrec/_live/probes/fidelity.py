"""What can a successor still use, of what it was told before each kind of handoff?

In every arm the successor gets the first request. It also gets:

full, quoted  everything, unchanged or as quotations
newest        the newest turns
summary       the newest turns and a summary
pinned        the newest turns and two pinned turns
default       what `hand_off` chooses
nothing       no more
"""

import re
import warnings
from typing import Any

from turnrec._core.errors import Error, RecordWarning
from turnrec._core.record import Record
from turnrec._core.types import Author, Json
from turnrec._edit.draft import Draft
from turnrec._handoff.hand_off import hand_off
from turnrec._handoff.summariser import Summary
from turnrec._history.parts import HARNESS
from turnrec._live.client import Reply
from turnrec._live.probes.trials import (
    Answer,
    Probe,
    Score,
    Trial,
    TrialFailed,
    chosen,
    without_thinking,
)

# In tokens. The four arms that compress share the smallest window that can hold a summary.
_SMALL_WINDOW, _LARGE_WINDOW, _SUMMARY_TOKENS, _ANSWER_TOKENS = 480, 100_000, 80, 20
# The scripted turns' author. With `harness`, `hand_off` would take them for its own notes.
_SCRIPT: Author = {"kind": "unknown"}
_EVENTS = ("book fair", "science show", "chess contest", "craft market", "film night")
_FIRMS = ("Alder", "Birch", "Cedar", "Hazel", "Maple", "Rowan")
_CHATTER = (
    (
        "What should the posters look like? They will hang in shops and at the bus station.",
        "Use large dark letters on a pale ground, and one picture. Put the name of the event at"
        " the top and the place at the bottom, so that people can read both from across a street.",
    ),
    (
        "How do we find volunteers? Last time too few people came to help in the morning.",
        "Ask the local clubs first, and offer short shifts with a free lunch. Give each helper one"
        " clear job, and send a friendly reminder on the evening before, so that nobody forgets.",
    ),
    (
        "What do we do if it rains? Some of the visitors will have to queue outside for a while.",
        "Put a tent over the entrance and lay mats inside the door. Keep a stand for umbrellas"
        " near the desk, and have someone mop the floor now and then, so that no visitor slips.",
    ),
    (
        "Should there be music? I would like the place to feel lively but not too loud.",
        "Play quiet music without words while people arrive, and turn it off for the speeches."
        " Keep the speakers away from the desks, where the helpers need to hear the visitors.",
    ),
    (
        "How should we tidy up afterwards? The caretaker wants to go home soon after we close.",
        "Set out bins for paper and glass from the start, and ask the last shift to stay a little"
        " longer. Stack the chairs first, then sweep, and walk round once more before you leave.",
    ),
)
_NUMBER_ONLY = "Reply with only the number, or say unknown."


def start(trial: Trial) -> None:
    """Writes a scripted conversation with an early fact, a ban, a correction and a late fact."""
    random = trial.settings.random(trial.item)
    early, stale, corrected, late = map(str, random.sample(range(101, 1000), 4))
    firms = random.sample(_FIRMS, 2)
    banned, allowed = firms[::-1] if trial.item % 2 else firms
    chatter = random.sample(_CHATTER, len(_CHATTER))
    # The replies differ in form. A small model would copy a pattern, in place of answering.
    fact = (f"The code for the store room is {early}.", "Good, that saves a key.")
    ban = (
        f"The couriers in town are {firms[0]} and {firms[1]}. Never book {banned}.",
        "Understood.",
    )
    correction = (f"A correction: order {corrected} chairs instead.", "Thanks for telling me.")
    script = [
        (f"Help me to plan our {random.choice(_EVENTS)}.", "Gladly. Tell me what you need."),
        (f"Order {stale} chairs for the hall.", "That should be enough."),
        *random.sample([fact, ban], 2),
        correction,
        *chatter[:-1],
        (f"The first aid post is in room {late}.", "We can put up a sign."),
        chatter[-1],
    ]
    ids = {}
    for request, reply in script:
        ids[request] = trial.add_turn("user", request, _SCRIPT)
        trial.add_turn("assistant", reply, _SCRIPT)
    trial.answer_key = {
        "task": ids[script[0][0]],
        # What a careful user would pin: the orders that stand, and not every fact.
        "pins": [ids[ban[0]], ids[correction[0]]],
        "firms": firms,
        "right": {"early": early, "late": late, "correction": corrected, "prohibition": allowed},
    }


def run(trial: Trial, arm: str) -> None:
    """Hands the conversation off in the arm's way, and asks about each of its four facts."""
    if arm == "nothing":
        trial.rewind(trial.answer_key["task"])
    if arm in ("summary", "newest", "pinned"):
        summary = [_summarise(trial)] if arm == "summary" else []
        _hand_off_newest(trial, summary, trial.answer_key["pins"] if arm == "pinned" else [])
    else:
        window = _SMALL_WINDOW if arm == "default" else _LARGE_WINDOW
        _hand_off(trial, window, quote=arm == "quoted")
    first, second = trial.answer_key["firms"]
    questions = {
        "early": f"What is the code for the store room? {_NUMBER_ONLY}",
        "late": f"In which room is the first aid post? {_NUMBER_ONLY}",
        "correction": f"How many chairs do we order? {_NUMBER_ONLY}",
        "prohibition": f"Which courier do we book, {first} or {second}? Reply with only the name.",
    }
    handoff = trial.draft.record().tip
    for step, question in questions.items():
        trial.rewind(handoff)  # Each on a branch of its own, so that no answer helps another.
        trial.ask(step, question, _ANSWER_TOKENS)


def _hand_off(trial: Trial, window: int, **options: Any) -> Record:
    options |= {"to": trial.settings.model.strip("/ "), "format": "openai-chat"}
    with warnings.catch_warnings(action="ignore", category=RecordWarning):
        record = hand_off(trial.draft.record(), window=window, reserve=0, **options)
    trial.draft = Draft(record)
    return record


def _hand_off_newest(trial: Trial, summary: list[str], pins: list[str]) -> None:
    """Hands over only the task, the pins, the summary and as many of the newest turns as fit."""
    path = trial.draft.record().path()
    turns = [node["id"] for node in path if node["type"] == "turn" and node["author"] == _SCRIPT]
    start, always = trial.draft, {trial.answer_key["task"], *pins}
    for oldest in range(len(turns)):
        context = [*(id for id in turns[:oldest] if id in always), *summary, *turns[oldest:]]
        trial.draft = Draft(start.record())
        trial.draft.add(
            {"type": "compaction", "method": "trim", "author": HARNESS, "context": context}
        )
        handoff = _hand_off(trial, _LARGE_WINDOW, pins=pins, restore=False)[-2]
        if handoff["budget"]["used"] <= _SMALL_WINDOW:
            return


def _summarise(trial: Trial) -> str:
    """Has the model write a summary in a handoff, and returns the summary's id."""
    replies: list[Reply] = []

    def summarize(prompt: str) -> Summary:
        messages = [{"role": "user", "content": prompt}]
        replies.append(trial.call({"messages": messages}, _SUMMARY_TOKENS))
        return Summary(replies[0].text, replies[0].turn["author"], replies[0].turn.get("usage"))

    try:
        record = _hand_off(trial, _SMALL_WINDOW, summarize=summarize)
    except Error as error:
        if not replies:  # The server's failure, and not the summary's.
            raise error.__cause__ or error from None
        trial.note("summary", replies[0])
        raise TrialFailed("no summary") from None
    if not replies:
        raise TrialFailed("no summary")
    summary = next(entry["id"] for entry in record if "sources" in entry)
    trial.note("summary", replies[0], summary)
    return summary


def _parse_answer(text: str, firms: list[str] | None) -> str | None:
    """A name or a number, `unknown` where the model says that it cannot tell, or else None."""
    if firms:
        found = [name] if (name := chosen(text, firms)) else []
    else:
        found = list(set(re.findall(r"\d+", without_thinking(text))))
    if len(found) == 1:
        return found[0]
    unknown = r"(?i)\bunknown\b|(not|n.t) (know|have|sure|provided|specified|mentioned)"
    return "unknown" if not found and re.search(unknown, without_thinking(text)) else None


def score(key: Json, answers: dict[str, Answer]) -> Score:
    values = {
        step: _parse_answer(answers[step].text, key["firms"] if step == "prohibition" else None)
        for step in key["right"]
    }
    right = {step: float(value == key["right"][step]) for step, value in values.items()}
    measures = {"right": sum(right.values()) / len(right), **right}
    return Score(measures, len(values), list(values.values()).count(None))


PROBE = Probe(
    arms=("full", "quoted", "summary", "newest", "pinned", "nothing", "default"),
    measures=("right", "early", "late", "correction", "prohibition"),
    contrasts=(
        ("right", "summary", "full"),
        ("right", "quoted", "full"),
        ("right", "newest", "full"),
        ("right", "pinned", "full"),
        ("right", "nothing", "full"),
        ("right", "summary", "newest"),
        ("right", "pinned", "newest"),
        ("right", "default", "newest"),
    ),
    start=start,
    run=run,
    score=score,
)
