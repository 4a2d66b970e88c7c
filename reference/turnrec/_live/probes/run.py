"""Filling a folder with trials. Each is written whole or not at all, so a run can resume."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from turnrec._core.errors import Error, UsageError
from turnrec._core.record import Record
from turnrec._core.text import quote
from turnrec._core.types import Json
from turnrec._files.endings import DEFAULT_ENDING
from turnrec._files.read import read
from turnrec._files.write import write
from turnrec._live.client import Overflow, Server
from turnrec._live.probes import fidelity, provenance
from turnrec._live.probes.trials import START, TRIAL, ProbeSettings, Trial, TrialFailed, notes

PROBES = {"provenance": provenance.PROBE, "fidelity": fidelity.PROBE}


@dataclass(frozen=True)
class SavedTrial:
    path: Path
    record: Record
    settings: ProbeSettings
    item: int
    arm: str
    answer_key: Json
    failure: str | None


def _file_name(item: int, arm: str) -> str:
    return f"{item:04}-{arm}{DEFAULT_ENDING}"


def _load(path: Path) -> SavedTrial:
    record = read(path)
    try:
        meta = notes(record, TRIAL)[-1]
        facts = (meta[name] for name in ("item", "arm", "key", "failure"))
        saved = SavedTrial(path, record, ProbeSettings(**meta["settings"]), *facts)
        known = saved.arm in (START, *PROBES[saved.settings.probe].arms)
        # The name matters too: a copy must not count twice.
        has_own_name = path.name == _file_name(saved.item, saved.arm)
        if known and has_own_name and record[-1]["type"] == "seal":
            return saved
    except (LookupError, TypeError, ValueError):
        pass
    raise UsageError(f"{path} is not a trial as a probe saved it; move it out of the folder")


def saved_trials(folder: Path, settings: ProbeSettings | None = None) -> Iterator[SavedTrial]:
    """The folder's records, which must all have been made with the same settings."""
    for path in sorted(path for path in folder.iterdir() if path.name.endswith(DEFAULT_ENDING)):
        saved = _load(path)
        settings = settings or saved.settings
        if saved.settings != settings:
            theirs, ours = asdict(saved.settings), asdict(settings)
            names = [name for name in ours if theirs[name] != ours[name]]
            differences = (f"{n} {quote(theirs[n])}, not {quote(ours[n])}" for n in names)
            raise UsageError(
                f"{path} was made with {' and '.join(differences)}; each run needs its own folder"
            )
        yield saved


def run(folder: Path, server: Server, settings: ProbeSettings, items: int) -> Iterator[None]:
    """Runs the trials that the folder lacks, and yields after each trial, old or new."""
    probe = PROBES[settings.probe]
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, and a probe writes a folder")
    folder.mkdir(parents=True, exist_ok=True)
    done = {(saved.item, saved.arm) for saved in saved_trials(folder, settings)}

    def run_trial(item: int, arm: str, start: SavedTrial | None) -> None:
        trial = Trial(server, settings, item, start.record if start else None)
        failure = start.failure if start else None
        try:
            if start is None:
                probe.start(trial)
            elif not failure:
                probe.run(trial, arm)
        except Overflow:
            failure = "overflow"
        except TrialFailed as error:
            failure = str(error)
        except UsageError:
            raise
        except Error as error:
            raise Error(f"{error}\nfinished trials are saved; the same command resumes") from None
        write(trial.finish(arm, failure), folder / _file_name(item, arm))

    for item in range(1, items + 1):
        missing = [arm for arm in probe.arms if (item, arm) not in done]
        if missing and (item, START) not in done:
            if len(missing) < len(probe.arms):  # A new start might not say what the old one said.
                raise UsageError(
                    f"{folder / _file_name(item, START)} is gone; remove its trials too"
                )
            run_trial(item, START, None)
        start = _load(folder / _file_name(item, START)) if missing else None
        # Shuffled within the item only, which lets a server reuse the prompts' common start.
        for arm in settings.random(item, "order").sample(probe.arms, len(probe.arms)):
            if arm in missing:
                run_trial(item, arm, start)
            yield
