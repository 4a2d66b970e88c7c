"""Settings that make a property quick, and the same on every run."""

import os

from hypothesis import HealthCheck, Phase, settings


def seeded(examples, **more):
    """TURNREC_EXAMPLES=20 tries twenty times as many examples, and new ones on each run."""
    factor = int(os.environ.get("TURNREC_EXAMPLES", "1"))
    return settings(
        max_examples=examples * factor,
        derandomize=factor == 1,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        # Shrinking a record takes minutes, so it is left to a longer run.
        **{"phases": [Phase.generate] if factor == 1 else list(Phase), **more},
    )


def seeds(count):
    """For a property that draws from `random.Random`. TURNREC_EXAMPLES multiplies the count."""
    return range(count * int(os.environ.get("TURNREC_EXAMPLES", "1")))
