"""`turnrec resume`."""

import os
import sys
from collections.abc import Iterator
from dataclasses import asdict

import click

from turnrec._cli import common
from turnrec._cli.choices import AgentChoice
from turnrec._cli.handoff import handoff_json, handoff_lines, pin_option
from turnrec._cli.sessions import first_words, session_json
from turnrec._core.errors import Error, InvalidRecord, UsageError
from turnrec._core.text import counted
from turnrec._edit.seal import own_signer
from turnrec._files.endings import is_record_name
from turnrec._files.read import verify
from turnrec._formats.table import resumable
from turnrec._render.conversation import grouped
from turnrec._sessions.find import local_time
from turnrec._sessions.resume import Source, find_source, launch, resume
from turnrec._sessions.target import target_in
from turnrec._shell import command_line


class _CommandWithAgentArguments(click.Command):
    """A command that takes the arguments after `--` as its `passed` parameter."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:at])
        ctx.params["passed"] = args[at + 1 :]
        return rest


@click.command("resume", cls=_CommandWithAgentArguments)
@click.argument("named", metavar="[LOG]", required=False, type=common.PathType(readable=False))
@click.option(
    "--in", "agent", type=AgentChoice(resumable()), required=True, help="The agent to start."
)
@click.option("--model", metavar="M", help="The model that it is to use. [default: its own choice]")
@click.option("--window", metavar="N", help="That model's window in the agent, as 200k.")
@click.option(
    "--reserve",
    metavar="N",
    help="Tokens to leave free. [default: what the agent takes, and a quarter of the rest]",
)
@pin_option
@common.trust_option
@common.sign_option
@click.option("--no-start", is_flag=True, help="Print the command, and do not run it.")
@click.option("--dry-run", is_flag=True, help="Print the report and the command. Write nothing.")
@common.json_option
def resume_command(
    named: str | None,
    agent: str,
    model: str | None,
    window: str | None,
    reserve: str | None,
    pins: tuple[str, ...],
    trust: tuple[str, ...],
    sign_with: str | None,
    no_start: bool,
    dry_run: bool,
    as_json: bool,
    passed: list[str],
) -> None:
    """Go on with this project's newest session in another agent.

    It brings the session's record up to date, hands it off within what the agent has free, and
    starts the agent in the current folder. LOG chooses another session: by its file, its id, or a
    record. With --trust, that record must end on a seal by the key. What follows `--` is passed to
    the agent.

    \b
    Example:
      turnrec resume --in codex
      turnrec resume --in claude-code --pin "never touch the schema" -- --verbose
    """
    if named is not None and (not named or os.path.isdir(named)):
        raise UsageError("LOG is a file or a session's id; for a folder, run the command in it")
    if trust and not is_record_name(named or ""):
        raise UsageError("--trust checks the seal of a record, so LOG must be a record's file")
    start = not (no_start or dry_run)
    target, arguments = target_in(agent, model, window, reserve, passed)
    key = common.signing_key(sign_with)
    found = find_source(named, dry_run, common.warn)
    sender = _verified_signer(found, str(named), trust) if trust else None
    if found.updated and found.updated.added:
        outcome = found.updated.outcome
        common.warn_of_import(outcome.original, outcome.losses, outcome.guesses)
    done = resume(
        found,
        target,
        pins=pins,
        key=key,
        arguments=arguments,
        dry_run=dry_run,
        require_installed=start,
    )
    import_warnings = found.updated.warnings if found.updated else []
    unread = found.updated.unread().values() if found.updated else ()
    for warning in (*import_warnings, *unread, *done.report.warnings):
        common.warn(warning)
    signer = sign_with and own_signer(done.record[-1]["key"], sign_with)

    # When the agent starts, standard output is the agent's.
    if as_json:
        source: dict[str, object] = {"log": named, "signer": sender}
        if found.session:
            recorded = found.path if found.path.is_file() else None
            source = session_json(found.session, found.first_message, recorded)
        report = {
            "agent": agent,
            "source": source,
            "record": str(found.path),
            "log": str(done.log),
            "session": done.session,
            "commands": list(map(command_line, done.commands)),
            "signer": signer,
            "changes": [asdict(change) for change in done.changes],
        }
        common.say_json(report | handoff_json(done.record, done.report), err=start)
    else:
        handoff = handoff_lines(done.record, done.report, False, signer)
        lines = [
            *_source_lines(found, named, sender),
            ("window", f"{target.window:,} tokens: {target.window_source}"),
            *((label, text) for label, text in handoff if label != "history"),
            *(("changed", message) for _, message in grouped(done.changes)),
            ("record", str(found.path)),
            ("log", str(done.log)),
        ]
        common.say(f"{'Dry run: would resume' if dry_run else 'Resuming'} in {agent}", err=start)
        for label, text in lines:
            common.say(f"  {label:<9} {text}", err=start)
        if not start:
            for command in done.commands:
                common.say(command_line(command))
    if start:
        # The agent's screen will cover the report.
        if not as_json and all(os.isatty(descriptor) for descriptor in (0, 1, 2)):
            click.echo(f"Press Enter to start {agent}, or Ctrl-C to stop. ", nl=False, err=True)
            if not sys.stdin.readline():
                raise click.Abort
        launch(done.commands)


def _verified_signer(found: Source, name: str, trust: tuple[str, ...]) -> str | None:
    """Checks the record as it was read, since its file may have changed by now."""
    try:
        return verify(found.record, trust=trust).signer
    except InvalidRecord as error:
        raise Error("\n".join(problem.describe(name) for problem in error.problems)) from None


def _source_lines(
    found: Source, named: str | None, sender: str | None
) -> Iterator[tuple[str, str]]:
    if session := found.session:
        yield "from", f"{session.agent}, {local_time(session)}: {first_words(found.first_message)}"
    else:
        yield "from", f"{named}, signed by {sender}" if sender else str(named)
    if found.updated:
        yield "recorded", counted(sum(e["type"] == "turn" for e in found.updated.added), "new turn")
