"""`turnrec hook`, `hook install` and `hook uninstall`."""

import sys

import click

from turnrec._cli import common
from turnrec._core.text import printable
from turnrec._sessions.hook import answer, failures
from turnrec._sessions.hook_settings import SettingsChange, agents, install_change, uninstall_change

_agent_argument = click.argument("agent", metavar="AGENT", type=click.Choice(list(agents())))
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
    for failure in failures():
        common.warn(failure)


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
