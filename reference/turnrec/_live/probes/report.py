"""A run's report and plot, from its records alone. Every answer is scored anew from its text."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

import numpy
from matplotlib.figure import Figure
from scipy import stats

from turnrec._core.errors import Error, UsageError
from turnrec._core.text import counted
from turnrec._core.types import Json
from turnrec._files.write import created
from turnrec._live.probes.run import PROBES, SavedTrial, saved_trials
from turnrec._live.probes.trials import START, Probe, Score, answers

# The calls that make the text which a trial is about.
_SETUP_STEPS = ("reasoning", "summary")
# Fixed beforehand: "no difference" needs the whole interval to lie within this of zero.
MARGIN = 0.1
ALPHA = 0.05


@dataclass(frozen=True)
class ScoredTrial:
    score: Score
    failure: str | None
    # What the server counted for the trial's first question.
    tokens: int | None


def report(folder: Path) -> Json:
    """What `turnrec probe --json` prints. `main` names the probe's first contrast."""
    scored: dict[str, dict[int, ScoredTrial]] = {}
    models: set[str] = set()
    settings = None
    for saved in saved_trials(folder):
        if saved.arm != START:
            settings = saved.settings
            scored.setdefault(saved.arm, {})[saved.item] = _scored(saved, models)
    if settings is None:
        raise UsageError(f"{folder} holds no trials; `turnrec probe --help` says how to make some")
    probe = PROBES[settings.probe]
    arms = {arm: scored.get(arm, {}) for arm in probe.arms}
    paired = _differences(probe, arms)
    return {
        **asdict(settings),
        "answered_by": sorted(models),
        "items": len({item for trials in arms.values() for item in trials}),
        "arms": [_arm_report(probe, arm, list(trials.values())) for arm, trials in arms.items()],
        "margin": MARGIN,
        "main": next(iter(paired)),
        "contrasts": list(_contrasts(paired)),
        "not_measured": [name for name, differences in paired.items() if not differences],
    }


def _scored(saved: SavedTrial, models: set[str]) -> ScoredTrial:
    """Scores a trial, and adds the models that answered in it to `models`."""
    if saved.failure:
        return ScoredTrial(Score(), saved.failure, None)
    try:
        if any("redacted" in part for entry in saved.record for part in entry.get("parts", ())):
            raise Error("it is redacted")
        found = answers(saved.record)
        score = PROBES[saved.settings.probe].score(saved.answer_key, found)
        turns = [answer.turn for step, answer in found.items() if step not in _SETUP_STEPS]
        models.update(turn["author"]["model"] for turn in turns)
        return ScoredTrial(score, None, turns[0].get("usage", {}).get("input"))
    except (LookupError, TypeError, ValueError) as error:
        raise Error(f"{saved.path} cannot be scored: {error}") from None


def _mean(values: list[float]) -> float | None:
    return fmean(values) if values else None


def _arm_report(probe: Probe, name: str, trials: list[ScoredTrial]) -> Json:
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


def _differences(probe: Probe, arms: dict[str, dict[int, ScoredTrial]]) -> dict[str, list[float]]:
    """For each contrast, the difference (-1 to 1) in each item with the measure in both arms."""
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
    corrected = holm([sign_flip(each) for each in measured.values()])
    for (name, differences), p in zip(measured.items(), corrected, strict=True):
        low, high = interval(differences)
        yield {
            "name": name,
            "pairs": len(differences),
            "difference": fmean(differences),
            "low": low,
            "high": high,
            "p": p,
            "verdict": verdict(low, high, p),
        }


def interval(differences: Sequence[float]) -> tuple[float, float]:
    """Student's 95% interval, with half an item added at -1, half at 1, and one at 0.

    Without them, five items that happen to agree would give an interval of no width.
    """
    size = len(differences) + 2
    mean = sum(differences) / size
    variance = (sum(each * each for each in differences) + 1 - size * mean * mean) / (size - 1)
    half_width = float(stats.t.ppf(1 - ALPHA / 2, size - 1)) * math.sqrt(variance / size)
    return max(mean - half_width, -1.0), min(mean + half_width, 1.0)


def sign_flip(differences: Sequence[float]) -> float:
    """The two-sided p-value. For yes or no outcomes this is McNemar's exact test."""
    nonzero = [each for each in differences if each]
    if not nonzero:
        return 1.0
    if len(set(map(abs, nonzero))) == 1:
        return float(stats.binomtest(sum(each > 0 for each in nonzero), len(nonzero)).pvalue)
    test = stats.permutation_test((nonzero,), numpy.mean, permutation_type="samples", rng=0)
    return float(test.pvalue)


def holm(values: Sequence[float]) -> list[float]:
    """The p-values, corrected for there being several."""
    corrected, least = [1.0] * len(values), 0.0
    for rank, index in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        corrected[index] = least = max(least, min(1.0, values[index] * (len(values) - rank)))
    return corrected


def verdict(low: float, high: float, p: float) -> str:
    if p < ALPHA and not low <= 0 <= high:
        return "differs"
    return "no difference" if low > -MARGIN and high < MARGIN else "too small to tell"


def plot(report: Json, path: Path) -> None:
    """Draws the report's contrasts with their intervals, as a PNG file."""
    contrasts, margin = report["contrasts"], report["margin"] * 100
    figure = Figure(figsize=(8, 1.5 + 0.36 * len(contrasts)), dpi=110, layout="constrained")
    axes = figure.subplots()
    axes.axvspan(-margin, margin, color="0.93")
    axes.axvline(0, color="0.4", linewidth=0.8)
    for row, contrast in enumerate(contrasts):
        colour = "#0b5cad" if contrast["verdict"] == "differs" else "0.35"
        axes.hlines(row, contrast["low"] * 100, contrast["high"] * 100, colour, linewidth=2)
        axes.plot(contrast["difference"] * 100, row, "o", color=colour, clip_on=False)
    rows = range(len(contrasts))
    axes.set_yticks(rows, [contrast["name"] for contrast in contrasts])
    axes.secondary_yaxis("right").set_yticks(
        rows, [f"{each['verdict']} ({counted(each['pairs'], 'pair')})" for each in contrasts]
    )
    axes.set(xlim=(-100, 100), ylim=(max(len(contrasts), 1) - 0.5, -0.5))
    axes.set_xlabel(f"Difference in points, with its 95% interval. Shaded: ±{margin:g}")
    model = ascii(report["model"])[1:-1][-60:]  # The font has few scripts.
    title = f"{report['probe'].capitalize()}: {model}, {counted(report['items'], 'item')}"
    figure.suptitle(title, parse_math=False)
    with created(path, force=True) as file:
        figure.savefig(file, format="png")
