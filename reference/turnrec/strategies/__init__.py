"""Hypothesis strategies for records. They need the extra: `pip install 'turnrec[hypothesis]'`.

Records are valid, and faults are known, by the way they are made. No validator filters them.
"""

try:
    import hypothesis  # noqa: F401
except ModuleNotFoundError as error:
    error.msg = "turnrec.strategies needs Hypothesis: pip install 'turnrec[hypothesis]'"
    raise

from turnrec.strategies._faults import Fault, faults
from turnrec.strategies._records import records

__all__ = ["Fault", "faults", "records"]
