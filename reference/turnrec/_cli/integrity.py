"""`turnrec verify`, `turnrec seal` and `turnrec recover`."""

import sys
from contextlib import closing
from dataclasses import asdict

import click

from turnrec._cli import common, describe_os_error
from turnrec._core.errors import Error, InvalidRecord, UsageError
from turnrec._core.text import counted
from turnrec._core.types import Entry
from turnrec._files.endings import is_appendable
from turnrec._files.keys import PrivateKey
from turnrec._files.read import verify


@click.command("verify")
@common.record_argument
@common.trust_option
@click.option("--digest", metavar="HEX", multiple=True, help="Expect this digest. Repeatable.")
@click.option("--at", metavar="SEAL", help="Verify up to this seal, and not the last entry.")
@click.option("--allow-redacted", is_flag=True, help="Accept a context redacted after sealing.")
@common.json_option
def verify_command(
    path: str,
    trust: tuple[str, ...],
    digest: tuple[str, ...],
    at: str | None,
    allow_redacted: bool,
    as_json: bool,
) -> None:
    """Check that a record is the one you were meant to get.

    It must be valid and end on a seal by a key that you trust, or with the digest that you were
    told. If you give both, both must hold.

    \b
    Example:
      turnrec verify next.turnrec.jsonl --trust sender.pub
    """
    if not trust and not digest:
        raise click.UsageError("anyone can make a valid record, so give --trust or --digest.")
    try:
        with common.explaining(path):
            verified = verify(
                common.source(path),
                trust=trust or None,
                digest=digest or None,
                at=at,
                allow_redacted=allow_redacted,
            )
    except InvalidRecord as error:
        if as_json:
            problems = [asdict(each) for each in error.problems]
            common.say_json({"path": path, "verified": False, "problems": problems})
        else:
            for each in error.problems:
                common.say(each.describe(path))
            common.say(f"{path}: NOT verified")
        sys.exit(1)
    except (Error, OSError) as error:
        if as_json and not isinstance(error, UsageError):
            cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
            common.say_json({"path": path, "verified": False, "problems": [], "error": cause})
        raise
    if as_json:
        common.say_json({"path": path, "verified": True, "problems": [], **asdict(verified)})
        return
    common.say(f"{path}: verified at seal {verified.seal} (line {verified.line})")
    if verified.key:
        unchecked = "" if trust else " (not checked against --trust)"
        common.say(f"  signed by {verified.signer}{unchecked}")
    common.say(f"  digest    {verified.digest}")
    if verified.redacted:
        common.say(f"  redacted in the context: {common.some(verified.redacted)}")
    if verified.unsealed:
        common.say(f"  not covered: {counted(verified.unsealed, 'later entry', 'later entries')}")


@click.command("seal")
@common.record_argument
@common.sign_option
@common.out_option("Write a sealed copy here.")
@common.force_option
@common.json_option
def seal_command(
    path: str, sign_with: str | None, out: str | None, force: bool, as_json: bool
) -> None:
    """Mark a record as whole up to here, and sign it.

    The seal is appended to RECORD. A record that is plain, YAML or packed has to be written anew,
    and needs -o.

    \b
    Example:
      ssh-keygen -t ed25519 -f key
      turnrec seal trip.turnrec.jsonl --sign-with key
    """
    from turnrec._edit.draft import Draft
    from turnrec._edit.scanner import signing_warnings
    from turnrec._edit.seal import own_signer
    from turnrec._files.read import stream
    from turnrec._files.write import write_checked

    key = common.signing_key(sign_with)
    if out is None:
        entry, entries = _seal_in_place(path, key), stream(path)
    else:
        target = common.target(out, force, path, sign_with)
        draft = Draft(common.load(path))
        entry, entries = draft.seal(key), iter(draft.entries)
        write_checked(draft.record(), target, force=force)
    if key:
        for warning in signing_warnings(entries):
            common.warn(warning)
    name, err = out or path, out == "-"
    signer = sign_with and own_signer(entry["key"], sign_with)
    if as_json:
        report = {"seal": entry["id"], "digest": entry["digest"], "key": entry.get("key")}
        common.say_json({"path": name, **report, "signer": signer}, err=err)
        return
    common.say(f"{name}: sealed by entry {entry['id']}", err=err)
    if signer:
        common.say(f"  signed by {signer}", err=err)
    common.say(f"  digest    {entry['digest']}", err=err)


def _seal_in_place(path: str, key: PrivateKey | None) -> Entry:
    from turnrec._files.append import Appender
    from turnrec._files.compose import now

    if path == "-" or not is_appendable(path):
        raise UsageError(f"{path} cannot be appended to; write a sealed copy with -o OUT")
    with common.explaining(path), closing(Appender(path)) as record:
        if not record.checker.chained:
            raise UsageError(f"{path} is plain, so sealing rewrites every entry; give -o OUT")
        return record.append({"type": "seal", "time": now()}, key)


@click.command("recover")
@common.record_argument
@common.out_option("The record to write.", required=True)
@common.force_option
@common.json_option
def recover_command(path: str, out: str, force: bool, as_json: bool) -> None:
    """Save what can be saved of a damaged record.

    OUT gets the entries before the damage, unchanged, and a note of the loss. Readable entries
    after it go to a separate plain record beside OUT, with `.rest` in its name.

    \b
    Example:
      turnrec recover torn.turnrec.jsonl -o mended.turnrec.jsonl
    """
    from turnrec._edit.recover import recovery
    from turnrec._history.parts import without

    target, err = common.target(out, force, path), out == "-"
    with common.explaining(path):
        _, report = recovery(common.source(path), target, force)
    for warning in report.warnings:
        common.warn(warning)
    if as_json:
        common.say_json({"path": out, **without(asdict(report), "warnings")}, err=err)
        return
    kept = counted(report.kept, "entry", "entries")
    if report.damage is None:
        common.say(f"{out}: nothing was damaged, so this is a copy of all {kept}", err=err)
        return
    common.say(f"damage: {report.damage.describe(path)}", err=True)
    if report.unreadable:
        common.say(f"lost: all or part of {counted(report.unreadable, 'line')}", err=True)
    common.say(f"{out}: kept {kept}, and added a note of the loss", err=err)
    if report.rest:
        later = counted(report.moved, "later entry", "later entries")
        common.say(f"{report.rest}: {later}, behind a gap")
