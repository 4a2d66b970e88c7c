"""`turnrec hook`, and its `install`, `status` and `uninstall`."""

import sys
from dataclasses import asdict

import click

from turnrec._cli import common
from turnrec._cli.choices import AgentChoice
from turnrec._core.text import printable
from turnrec._sessions.hook import answer, failures
from turnrec._sessions.hook_settings import SettingsChange, agents, install_change, uninstall_change

_agent_argument = click.argument("agent", metavar="AGENT", type=AgentChoice(list(agents())))
_dry_run_option = click.option("--dry-run", is_flag=True, help="Show the change, and make none.")


@click.group("hook", invoke_without_command=True)
@click.pass_context
def hook_command(context: click.Context) -> None:
    """Record an agent's sessions as they happen.

    Claude Code or Codex runs this with an event on standard input. It brings the session's record
    up to date. After the agent's own compaction, it gives the model your earlier messages and the
    commands that search the record. It ends with status 0 even if it fails.

    \b
    Example:
      turnrec hook install claude-code
    """
    if context.invoked_subcommand:
        return
    if sys.stdin.isatty():
        click.echo(context.get_help())
        return
    done = answer(sys.stdin.buffer.read())
    for problem in done.problems:
        common.warn(problem)
    if done.output:
        click.echo(done.output)


@hook_command.command("install")
@_agent_argument
@_dry_run_option
def install_command(agent: str, dry_run: bool) -> None:
    """Add the hook to an agent's settings.

    AGENT is claude-code or codex. The change is shown, and all else in the file stays as it is.

    \b
    Example:
      turnrec hook install codex
    """
    change = install_change(agents()[agent])
    _apply(change, dry_run, "added the hook", "the hook is there already")
    if not dry_run:
        common.say(change.advice)
        common.say("To check that it works, run `turnrec hook status`.")
    for failure in failures():
        common.warn(failure)


@hook_command.command("status")
@common.json_option
def status_command(as_json: bool) -> None:
    """Say where the hook is installed, and whether it works.

    It runs each installed command on a sample log, and changes none of your records. The exit
    status is 1 if it finds a problem.

    \b
    Example:
      turnrec hook status
    """
    from turnrec._sessions.hook_status import status

    found, warnings = list(map(status, agents())), list(failures())
    if as_json:
        listed = [asdict(each) | {"settings": str(each.settings)} for each in found]
        common.say_json({"agents": listed, "warnings": warnings})
    else:
        for each in found:
            verdict = "installed, and it works" if each.events else "not installed"
            common.say(f"{each.agent}: {'it does not work' if each.problems else verdict}")
            common.say(f"  settings  {each.settings}")
            if each.events:
                common.say(f"  events    {', '.join(each.events)}")
            for label, lines in (("command", each.commands), ("problem", each.problems)):
                for line in lines:
                    common.say(f"  {label}   {line}")
        for warning in warnings:
            common.warn(warning)
    sys.exit(1 if any(each.problems for each in found) else 0)


@hook_command.command("uninstall")
@_agent_argument
@_dry_run_option
def uninstall_command(agent: str, dry_run: bool) -> None:
    """Take the hook out of an agent's settings.

    The change is shown. Other hooks stay, and so do the records.

    \b
    Example:
      turnrec hook uninstall codex
    """
    _apply(uninstall_change(agents()[agent]), dry_run, "removed the hook", "the hook is not there")


def _apply(change: SettingsChange, dry_run: bool, done: str, unchanged: str) -> None:
    """Makes and shows a change. `done` and `unchanged` are the messages for the two outcomes."""
    if change.new == change.old:
        common.say(f"{change.path}: {unchanged}, so nothing was changed")
        return
    if not dry_run:
        change.apply()
    for line in change.diff():
        click.echo(printable(line, keep="\t"))
    common.say(f"{change.path}: {'nothing was changed (--dry-run)' if dry_run else done}")
