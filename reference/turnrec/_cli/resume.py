"""`turnrec resume` and `turnrec sessions`."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from turnrec._cli import common
from turnrec._cli.handoff import handoff_json, handoff_lines
from turnrec._core.errors import UsageError
from turnrec._core.text import counted
from turnrec._edit.seal import own_signer
from turnrec._formats.table import resumable
from turnrec._render.conversation import grouped
from turnrec._sessions.find import Session, sessions
from turnrec._sessions.hook import failures
from turnrec._sessions.links import current_links
from turnrec._sessions.resume import Source, find_source, launch, resume
from turnrec._sessions.target import target_in
from turnrec._shell import command_line

_MESSAGE_WIDTH = 60


class _CommandWithAgentArguments(click.Command):
    """A command that takes the arguments after `--` as its `passed` parameter."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:at])
        ctx.params["passed"] = args[at + 1 :]
        return rest


@click.command("resume", cls=_CommandWithAgentArguments)
@click.argument("named", metavar="[LOG]", required=False, type=click.Path(readable=False))
@click.option(
    "--in", "agent", type=click.Choice(resumable()), required=True, help="The agent to start."
)
@click.option("--model", metavar="M", help="The model that it is to use. [default: its own choice]")
@click.option("--window", metavar="N", help="That model's window in the agent, as 200k.")
@click.option(
    "--reserve",
    metavar="N",
    help="Tokens to leave free. [default: what the agent takes, and a quarter of the rest]",
)
@click.option(
    "--pin",
    "pins",
    metavar="WORDS",
    multiple=True,
    help="Always carry your message with these words, or the turn with this id. Repeatable.",
)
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
    sign_with: str | None,
    no_start: bool,
    dry_run: bool,
    as_json: bool,
    passed: list[str],
) -> None:
    """Go on with this folder's newest session in another agent.

    It brings the session's record up to date, hands it off within what the agent has free, and
    starts the agent. LOG chooses another session: by its file, its id, or a record. What follows
    `--` is passed to the agent.

    \b
    Example:
      turnrec resume --in codex
      turnrec resume --in claude-code --pin "never touch the schema" -- --verbose
    """
    if named is not None and (not named or os.path.isdir(named)):
        raise UsageError("LOG is a file or a session's id; for a folder, run the command in it")
    start = not (no_start or dry_run)
    target, key = target_in(agent, model, window, reserve), common.signing_key(sign_with)
    found = find_source(named, dry_run, common.warn)
    if found.updated and found.updated.added:
        outcome = found.updated.outcome
        common.warn_of_import(outcome.original, outcome.losses, outcome.guesses)
    done = resume(found, target, pins=pins, key=key, dry_run=dry_run, require_installed=start)
    import_warnings = found.updated.warnings if found.updated else []
    for warning in (*import_warnings, *done.report.warnings):
        common.warn(warning)
    commands = [*done.commands[:-1], [*done.commands[-1], *passed]]
    signer = sign_with and own_signer(done.record[-1]["key"], sign_with)

    # When the agent starts, standard output is the agent's.
    if as_json:
        recorded = found.path if found.path.is_file() else None
        report = {
            "agent": agent,
            "source": _as_json(found.session, recorded) if found.session else {"log": named},
            "record": str(found.path),
            "log": str(done.log),
            "session": done.session,
            "commands": list(map(command_line, commands)),
            "signer": signer,
            "changes": [asdict(change) for change in done.changes],
        }
        common.say_json(report | handoff_json(done.record, done.report), err=start)
    else:
        handoff = handoff_lines(done.record, done.report, False, signer)
        lines = [
            *_source_lines(found, named),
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
            for command in commands:
                common.say(command_line(command))
    if start:
        launch(commands)


def _source_lines(found: Source, named: str | None) -> Iterator[tuple[str, str]]:
    if session := found.session:
        yield "from", f"{session.agent}, {_time(session)}: {_first_message(session)}"
    else:
        yield "from", str(named)
    if found.updated:
        yield "recorded", counted(sum(e["type"] == "turn" for e in found.updated.added), "new turn")


@click.command("sessions")
@common.json_option
def sessions_command(as_json: bool) -> None:
    """List this folder's sessions in every agent, newest first.

    Each line has the agent, the time, the session's id and your first words. `turnrec resume` takes
    the id, or its start.

    \b
    Example:
      turnrec sessions
    """
    for failure in failures():
        common.warn(failure)
    found, links = sessions(os.getcwd(), common.warn), current_links()
    if as_json:
        listed = [_as_json(each, links.record_of(each.start)) for each in found]
        common.say_json({"sessions": listed})
        return
    width, session = max(map(len, resumable())), None
    for session in found:
        id = (session.id or "-")[:36]
        common.say(
            f"{session.agent:<{width}}  {_time(session)}  {id:<36}  {_first_message(session)}"
        )
    if session is None:
        common.say(f"No agent has a session for {os.getcwd()}.", err=True)


def _time(session: Session) -> str:
    return f"{session.time.astimezone():%Y-%m-%d %H:%M}"


def _first_message(session: Session) -> str:
    text = " ".join(session.first_message.split())
    return text if len(text) <= _MESSAGE_WIDTH else f"{text[: _MESSAGE_WIDTH - 3]}..."


def _as_json(session: Session, record: Path | None) -> dict[str, object]:
    return {
        "agent": session.agent,
        "id": session.id,
        "time": session.time.isoformat(timespec="seconds").replace("+00:00", "Z"),
        "first_words": _first_message(session),
        "log": str(session.log) if isinstance(session.log, Path) else None,
        "record": record and str(record),
    }
