"""The report, from a folder's records alone. Every answer is scored anew from its text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from turnrec._core.errors import Error, UsageError
from turnrec._core.types import Json
from turnrec._live.probes import statistics
from turnrec._live.probes.run import PROBES, Saved, saved_in
from turnrec._live.probes.trials import START, Probe, Score, answers

# The calls that make the text which a trial is about.
_BEFORE = ("reasoning", "summary")


@dataclass(frozen=True)
class ScoredTrial:
    score: Score
    failure: str | None
    # What the server counted for the trial's first question.
    tokens: int | None


def report(folder: Path) -> Json:
    outcomes: dict[str, dict[int, ScoredTrial]] = {}
    models: set[str] = set()
    settings = None
    for saved in saved_in(folder):
        if saved.arm != START:
            settings = saved.settings
            outcomes.setdefault(saved.arm, {})[saved.item] = _outcome(saved, models)
    if settings is None:
        raise UsageError(f"{folder} holds no trials; `turnrec probe --help` says how to make some")
    probe = PROBES[settings.probe]
    arms = {arm: outcomes.get(arm, {}) for arm in probe.arms}
    paired = _paired(probe, arms)
    return {
        **asdict(settings),
        "answered_by": sorted(models),
        "items": len({item for trials in arms.values() for item in trials}),
        "arms": [_arm(probe, arm, list(trials.values())) for arm, trials in arms.items()],
        "margin": statistics.MARGIN,
        "main": next(iter(paired)),
        "contrasts": list(_contrasts(paired)),
        "not_measured": [name for name, differences in paired.items() if not differences],
    }


def _outcome(saved: Saved, models: set[str]) -> ScoredTrial:
    if saved.failure:
        return ScoredTrial(Score(), saved.failure, None)
    try:
        if any("redacted" in part for entry in saved.record for part in entry.get("parts", ())):
            raise Error("it is redacted")
        found = answers(saved.record)
        score = PROBES[saved.settings.probe].score(saved.key, found)
        turns = [answer.turn for step, answer in found.items() if step not in _BEFORE]
        models.update(turn["author"]["model"] for turn in turns)
        return ScoredTrial(score, None, turns[0].get("usage", {}).get("input"))
    except (LookupError, TypeError, ValueError) as error:
        raise Error(f"{saved.path} cannot be scored: {error}") from None


def _mean(values: list[float]) -> float | None:
    return fmean(values) if values else None


def _arm(probe: Probe, name: str, trials: list[ScoredTrial]) -> Json:
    scores = [trial.score for trial in trials]
    return {
        "name": name,
        "trials": len(trials),
        "failed": dict(Counter(trial.failure for trial in trials if trial.failure)),
        "answers": sum(score.answers for score in scores),
        "unparsable": sum(score.unparsable for score in scores),
        "tokens": _mean([trial.tokens for trial in trials if trial.tokens is not None]),
        "means": {
            measure: _mean([s.measures[measure] for s in scores if measure in s.measures])
            for measure in probe.measures
        },
    }


def _paired(probe: Probe, arms: dict[str, dict[int, ScoredTrial]]) -> dict[str, list[float]]:
    """For each contrast, the difference in every item that has the measure in both arms."""
    paired = {}
    for measure, arm, base in probe.contrasts:
        ours, theirs = (
            {i: t.score.measures[measure] for i, t in trials.items() if measure in t.score.measures}
            for trials in (arms[arm], arms[base])
        )
        paired[f"{measure}: {arm} - {base}"] = [ours[i] - theirs[i] for i in ours if i in theirs]
    return paired


def _contrasts(paired: dict[str, list[float]]) -> Iterator[Json]:
    measured = {name: differences for name, differences in paired.items() if differences}
    corrected = statistics.holm([statistics.sign_flip(each) for each in measured.values()])
    for (name, differences), p in zip(measured.items(), corrected, strict=True):
        low, high = statistics.interval(differences)
        yield {
            "name": name,
            "pairs": len(differences),
            "difference": fmean(differences),
            "low": low,
            "high": high,
            "p": p,
            "verdict": statistics.verdict(low, high, p),
        }
