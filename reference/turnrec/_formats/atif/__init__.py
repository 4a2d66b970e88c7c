"""Harbor's Agent Trajectory Interchange Format, version 1."""

from typing import Any

from turnrec._formats.row import Format
from turnrec._traits.format import Layout
from turnrec._traits.shapes import string_at


def _detect(value: Any) -> bool:
    return string_at(value, "schema_version").startswith("ATIF-v1")


FORMAT = Format(
    __name__,
    "atif",
    "an ATIF trajectory",
    detect=_detect,
    layout=Layout(containers=("steps",)),
    logs_agents=True,
)
