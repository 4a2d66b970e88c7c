"""Paired differences. The unit is the item, and every difference lies between -1 and 1."""

import math
from collections.abc import Sequence

import numpy
from scipy import stats

# Fixed beforehand: "no difference" needs the whole interval to lie within this of zero.
MARGIN = 0.1
ALPHA = 0.05


def interval(differences: Sequence[float]) -> tuple[float, float]:
    """Student's 95% interval, with half an item added at -1, half at 1, and one at 0.

    Without them, five items that happen to agree would give an interval of no width.
    """
    size = len(differences) + 2
    mean = sum(differences) / size
    variance = (sum(each * each for each in differences) + 1 - size * mean * mean) / (size - 1)
    reach = float(stats.t.ppf(1 - ALPHA / 2, size - 1)) * math.sqrt(variance / size)
    return max(mean - reach, -1.0), min(mean + reach, 1.0)


def sign_flip(differences: Sequence[float]) -> float:
    """The two-sided p-value. For yes or no outcomes this is McNemar's exact test."""
    moved = [each for each in differences if each]
    if not moved:
        return 1.0
    if len(set(map(abs, moved))) == 1:
        return float(stats.binomtest(sum(each > 0 for each in moved), len(moved)).pvalue)
    test = stats.permutation_test((moved,), numpy.mean, permutation_type="samples", rng=0)
    return float(test.pvalue)


def holm(values: Sequence[float]) -> list[float]:
    """The p-values, corrected for there being several."""
    corrected, least = [1.0] * len(values), 0.0
    for rank, place in enumerate(sorted(range(len(values)), key=values.__getitem__)):
        corrected[place] = least = max(least, min(1.0, values[place] * (len(values) - rank)))
    return corrected


def verdict(low: float, high: float, p: float) -> str:
    if p < ALPHA and not low <= 0 <= high:
        return "differs"
    return "no difference" if low > -MARGIN and high < MARGIN else "too small to tell"
