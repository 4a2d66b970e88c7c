"""Harbor's own validator accepts the ATIF that turnrec writes.

Harbor is large and needs Python 3.12, so it has an environment of its own:

    HARBOR_PYTHON=harbor/bin/python python -m pytest tests/external/agents/validate_atif.py
"""

import json
import os
import subprocess
from contextlib import suppress

import turnrec
from support import agent_samples as samples

VALIDATE = """
import json, pathlib, sys
from harbor.utils.trajectory_validator import TrajectoryValidator
found = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    validator = TrajectoryValidator()
    validator.validate(path)
    found[path.name] = validator.get_errors()
print(json.dumps(found))
"""


def check(records, folder):
    for name, record in records.items():
        for history in (False, True):
            written = turnrec.to_format(record, "atif", history=history, next="Next")
            (folder / f"{name}-{history}.json").write_text(json.dumps(written))
    (folder / "control.json").write_text(json.dumps({**written, "steps": written["steps"] * 2}))
    command = [os.environ["HARBOR_PYTHON"], "-c", VALIDATE, folder]
    errors = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert errors.pop("control.json"), "the validator accepts steps that are out of order"
    assert len(errors) == 2 * len(records)
    assert {name: found for name, found in errors.items() if found} == {}
    print(f"Harbor accepts {len(errors)} trajectories of {len(records)} conversations")


def test_the_samples(tmp_path):
    originals = {f"{a} {name}": samples.SAMPLES[a][name][0] for a, name in samples.CASES}
    audio = {"type": "audio", "source": {"media_type": "audio/wav", "path": "https://example.org"}}
    step = {"step_id": 1, "source": "user", "message": [audio]}
    originals["audio"] = {"schema_version": "ATIF-v1.8", "agent": {}, "steps": [step]}
    check({name: turnrec.from_format(each) for name, each in originals.items()}, tmp_path)


def test_the_corpus(corpus, tmp_path):
    records = {}
    for path in corpus.glob("*/*"):
        with suppress(turnrec.Error):  # Some of the files are in formats that are not read.
            for number, record in enumerate(turnrec.each_from_format(path)):
                records[f"{path.parent.name} {path.name} {number}"] = record
    assert len(records) > 50
    check(records, tmp_path)
