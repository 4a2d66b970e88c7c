"""`turnrec validate`."""

from functools import partial

import click

from turnrec._cli import common, many
from turnrec._cli.many import Result
from turnrec._core.anchors import redacted_since
from turnrec._core.checker import MAX_PROBLEMS
from turnrec._core.errors import Error, UsageError
from turnrec._core.text import counted
from turnrec._files.read import check


@click.command("validate")
@many.paths_argument
@click.option("--sealed", is_flag=True, help="Also require that each record ends on a seal.")
@many.quiet_option
@click.option("--junit", metavar="OUT", type=common.FILE, help="Also write a JUnit XML report.")
@common.force_option
@many.jobs_option
@common.json_option
def validate_command(
    paths: tuple[str, ...],
    sealed: bool,
    quiet: bool,
    junit: str | None,
    force: bool,
    jobs: int,
    as_json: bool,
) -> None:
    """Check that records obey the specification.

    Digests and signatures are checked too; `verify` checks whose they are. A folder is searched
    for *.turnrec.jsonl and *.turnrec.yaml, with or without gzip. The report ends with a count for
    each problem code.

    \b
    Example:
      turnrec validate trip.turnrec.jsonl
      turnrec validate exports/ --sealed --quiet --junit report.xml
    """
    if junit == "-":
        raise UsageError("standard output carries the report: give --junit a file")
    files = many.files_in(paths)
    target = None if junit is None else common.target(junit, force, *files.paths)
    work = partial(_validate, sealed=sealed)
    results = many.run(work, files, "validating", jobs=jobs, as_json=as_json, quiet=quiet)
    if target is not None:
        from turnrec._files.access import inputs_of
        from turnrec._files.write import created

        with created(target, force, inputs_of(*files.paths)) as file:  # Problems quote the records.
            file.write(_as_junit(results))
    if not files.several and len(results[0].codes) > 1:
        many.say_codes(results)
    many.finish(files, results)


def _validate(path: str, sealed: bool) -> Result:
    try:
        with common.explaining(path):
            checker = check(many.record_source(path), sealed=sealed)
    except (Error, OSError) as error:
        count = len(many.problems_of(error))
        found = ("stopped after " if count >= MAX_PROBLEMS else "") + counted(count, "problem")
        return many.rejection(path, error, "valid", "invalid", f"invalid ({found})")
    seal, redacted = checker.graph.last().seal, tuple[str, ...]()
    state = "plain" if not checker.chained else "chained, not sealed"
    if seal:
        state = "sealed and signed" if "key" in seal else "sealed"
        since = redacted_since(checker.graph.last()) if checker.graph.redacted else []
        redacted = tuple(item.id for item in since)
        if redacted:
            act = "signing" if "key" in seal else "sealing"
            state += f"; redacted after {act}: {common.some(redacted)}"
    entries = counted(len(checker.graph.links), "entry", "entries")
    lines = [
        *(each.describe(path) for each in checker.unknown),
        f"{path}: valid ({entries}, {state})",
    ]
    report: dict[str, object] = {"path": path, "valid": True, "problems": []}
    if checker.unknown:
        report["unknown"] = [{"line": u.line, "pointer": u.pointer} for u in checker.unknown]
    if redacted:
        report["redacted_after_seal"] = redacted
    return Result("valid", 0, lines, report)


def _as_junit(results: list[Result]) -> bytes:
    """A test for each file. An invalid file is a failure, and an unreadable one is an error."""
    from turnrec._conformance.junit import JUnitCase, Tag, junit

    tags: list[Tag | None] = [None, "failure", "error"]
    cases = [
        JUnitCase(
            "turnrec.validate",
            each.json["path"],
            tags[each.status],
            each.codes[0] if each.codes else each.verdict,
            each.error or each.lines[0],
            each.lines,
        )
        for each in results
    ]
    return junit("turnrec validate", cases)
