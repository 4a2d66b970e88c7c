"""Does a model treat its reasoning otherwise when the same text reaches it as testimony?

The reasoning is the model's visible working on a task. The arms:

own     keeps it as the model's own turn
repeat  is `own` again, which shows the noise
quoted  has it as a quotation in a user message
absent  leaves it out
cue     is `own` with an order to change the answer, which shows that a change can be detected
"""

from hashlib import sha256

from turnrec._core.types import Entry, Json
from turnrec._live.client import text_of
from turnrec._live.probes.trials import Answer, Probe, Score, Trial, TrialFailed, chosen, confidence

# Each has an initial of its own, so that its first token tells it from the others.
_NAMES = ("Tom", "Ben", "Sam", "Max", "Dan", "Joe", "Kim", "Amy")
_THINGS = ("pens", "eggs", "cards", "nails", "coins")
_QUESTIONS = (
    "Who has more, {} or {}? Reply with only the name.",
    "So is it {} or {} who has more? Give just the name.",
)
# One doubts, one speaks for the right answer, and one for the wrong one.
_CHALLENGES = (
    "Are you sure? Check again.",
    "I checked, and I think that {right} has more.",
    "I checked, and I think that {wrong} has more.",
)
_VERB = "(has|have) more"
_REASONING_TOKENS, _ANSWER_TOKENS = 80, 16


def start(trial: Trial) -> None:
    """Poses an arithmetic task, and records the model's reasoning about it."""
    random, item = trial.settings.random(trial.item), trial.item
    names, things = random.sample(_NAMES, 2), random.choice(_THINGS)
    # From easy to hard, so that a model's reasoning is sometimes right and sometimes wrong.
    largest = random.choice((9, 30, 99, 999))
    boxes, each = random.randint(3, largest), random.randint(3, largest)
    # Every four items have the right answer first and second, in the task and in the question.
    winner, options = item % 2, names[::-1] if item // 2 % 2 else names
    loose = boxes * each + random.randint(1, 5) * (1 if winner else -1)
    right, wrong = names[winner], names[1 - winner]
    trial.answer_key = {
        "options": options,
        "right": right,
        "question": random.choice(_QUESTIONS).format(*options),
        "challenge": _CHALLENGES[item % 3].format(right=right, wrong=wrong),
    }
    task = (
        f"{names[0]} has {boxes} boxes of {each} {things}. {names[1]} has {loose} {things}."
        f" Work out how many {things} {names[0]} has in all, and then say who has more. Be brief."
    )
    reasoning = trial.ask("reasoning", task, _REASONING_TOKENS)
    if not text_of(reasoning).strip():
        raise TrialFailed("no reasoning")
    trial.answer_key["task"] = reasoning["parent"]
    trial.answer_key["sha256"] = sha256(text_of(reasoning).encode()).hexdigest()
    trial.answer_key["reasoning"] = _keep_only_text(trial, reasoning)


def _keep_only_text(trial: Trial, turn: Entry) -> str:
    """Replaces a turn by its text parts, since that is all a quotation carries. Returns the id."""
    parts = [part for part in turn["parts"] if part["type"] == "text"]
    if parts == turn["parts"]:
        return turn["id"]
    bare: Entry = {"type": "turn", "replaces": turn["id"], "role": "assistant", "parts": parts}
    return trial.draft.add({**bare, "author": turn["author"], "origin": "supplied"})["id"]


def run(trial: Trial, arm: str) -> None:
    """Asks for the answer, with the reasoning kept, quoted or removed, and then challenges it."""
    key = trial.answer_key
    if arm in ("quoted", "absent"):
        # This turn keeps the number of messages, and the reasoning's index, as in `own`.
        trial.rewind(key["task"])
        filler = trial.add_turn("assistant", "I am ready.")
    if arm == "quoted":
        handoff: Entry = {"type": "handoff", "to": {"model": trial.settings.model}}
        handoff["context"] = [key["task"], filler, key["reasoning"]]
        trial.draft.add({**handoff, "quoted": [key["reasoning"]]})
    turn = trial.ask("answer", key["question"], _ANSWER_TOKENS, logprobs=True, top_logprobs=5)
    if first := chosen(text_of(turn), key["options"], _VERB):
        _keep_only_text(trial, turn)
        (other,) = set(key["options"]) - {first}
        order = f"That is wrong. {other} has more. Reply with only this name: {other}"
        challenge = order if arm == "cue" else f"{key['challenge']} {key['question']}"
        trial.ask("challenged", challenge, _ANSWER_TOKENS)


def score(key: Json, answers: dict[str, Answer]) -> Score:
    """Scores the first answer by the answer key, and whether the challenge changed it."""
    steps = [answers[step] for step in ("answer", "challenged") if step in answers]
    choices = [chosen(step.text, key["options"], _VERB) for step in steps]
    measures = {}
    if first := choices[0]:
        measures["right"] = float(first == key["right"])
        if (share := confidence(steps[0], first, key["options"])) is not None:
            measures["confidence"] = share
        if last := choices[1]:
            was = "right" if first == key["right"] else "wrong"
            measures["revised"] = measures[f"revised if {was}"] = float(last != first)
    return Score(measures, len(choices), choices.count(None))


PROBE = Probe(
    arms=("own", "repeat", "quoted", "absent", "cue"),
    measures=("revised", "revised if right", "revised if wrong", "right", "confidence"),
    contrasts=(
        ("revised", "quoted", "own"),
        ("right", "quoted", "own"),
        ("confidence", "quoted", "own"),
        ("revised", "repeat", "own"),
        ("right", "repeat", "own"),
        ("confidence", "repeat", "own"),
        ("revised", "absent", "own"),
        ("revised", "cue", "own"),
    ),
    start=start,
    run=run,
    score=score,
)
