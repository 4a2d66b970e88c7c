"""Harbor's Agent Trajectory Interchange Format, version 1."""

from typing import Any

from turnrec._formats.row import Format
from turnrec._traits.layout import Layout
from turnrec._traits.shapes import word


def _detect(value: Any) -> bool:
    return word(value, "schema_version").startswith("ATIF-v1")


FORMAT = Format(
    __name__,
    "atif",
    "an ATIF trajectory",
    shows=_detect,
    layout=Layout(containers=("steps",)),
    logs_agents=True,
)
