"""What a record need not hold of a trajectory."""

from turnrec._traits.declared import BOOKKEEPING, COUNTS, LABEL, Matching, Members, Rule

_PART: Members = {
    "type": LABEL,
    "source": {"path": BOOKKEEPING},  # A file that is read in is named without its folder.
    # Our exporter's note of a file that is in `extra`.
    "text": Matching(r"\[[\w ]+: a file is not included here \(.*\)\.\]"),
}
_AUTHOR: Members = {"kind named_by": LABEL}
_OURS: Members = {"turnrec": {"origin": LABEL, "author": _AUTHOR, "authors": {"*": _AUTHOR}}}
_RESULT: Members = {
    "source_call_id": LABEL,
    "content": _PART,
    "subagent_trajectory_ref": {
        "session_id trajectory_id": LABEL,
        "trajectory_path": BOOKKEEPING,
        "extra": {"summary": BOOKKEEPING},  # What the sub-agent was for.
    },
}
_STEP: Members = {
    "source timestamp model_name": LABEL,
    "message": _PART,
    "observation": {**_RESULT, "results": _RESULT},
    "metrics": {**COUNTS, "extra": {**COUNTS, "service_tier inference_geo speed": LABEL}},
    "extra": _OURS,
}

DECLARED: dict[str, Rule | Members] = {
    "schema_version session_id trajectory_id": LABEL,
    "continued_trajectory_ref": BOOKKEEPING,
    "agent": {"name version model_name": LABEL, "tool_definitions": {"type": LABEL}},
    "steps": _STEP,
}
DECLARED["subagent_trajectories"] = DECLARED
