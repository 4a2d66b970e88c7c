"""How many examples a property or a loop tries.

By default it tries few, and the same ones on every run. With TURNREC_EXAMPLES=1, which `.ci/run`
sets, it tries the full number. With TURNREC_EXAMPLES=20 it tries twenty times the full number, and
Hypothesis draws new ones on each run.
"""

import os

from hypothesis import HealthCheck, Phase, settings

FACTOR = int(os.environ.get("TURNREC_EXAMPLES", "0"))


def scaled(full):
    """The number of examples for this run, of a test whose full number is `full`."""
    return full * FACTOR if FACTOR else max(full // 8, 1)


def seeded(examples, **more):
    """Hypothesis's settings for a property whose full number of examples is `examples`."""
    longer_run = FACTOR > 1
    defaults = {
        "max_examples": scaled(examples),
        "derandomize": not longer_run,
        "database": None,
        "deadline": None,
        "suppress_health_check": list(HealthCheck),
        # Shrinking a record takes minutes, so it is left to a longer run.
        "phases": list(Phase) if longer_run else [Phase.generate],
    }
    return settings(**defaults | more)


def seeds(count):
    """The seeds for a property that draws from `random.Random`."""
    return range(scaled(count))
