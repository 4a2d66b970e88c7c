"""`turnrec store` and `turnrec store delete`."""

import time
from contextlib import nullcontext
from typing import NamedTuple

import click

from turnrec._cli import common
from turnrec._cli.sessions import first_words, session_json
from turnrec._core.errors import UsageError
from turnrec._core.text import counted
from turnrec._sessions import folder
from turnrec._sessions.conversations import Conversation
from turnrec._sessions.delete import delete, files_of, last_used, size
from turnrec._sessions.find import Finder, local_time
from turnrec._sessions.links import RecordLinks

_LARGEST = 10


@click.group("store", invoke_without_command=True)
@common.json_option
@click.pass_context
def store_command(context: click.Context, as_json: bool) -> None:
    """Show or delete what `resume` and the hook have stored.

    It prints the data folder, its size and its largest conversations. --json has all of them.

    \b
    Example:
      turnrec store
      turnrec store delete --older-than 90 --dry-run
    """
    if context.invoked_subcommand:
        if as_json:
            raise UsageError(f"--json goes after `{context.invoked_subcommand}`")
        return
    finder = Finder(common.warn)
    rows = [_row(finder, each) for each in finder.all if each.record]
    rows.sort(key=lambda row: -row.size)
    total = size(filter(lambda path: not path.is_dir(), folder.root().rglob("*")))
    if as_json:
        listed = [row.json for row in rows]
        common.say_json({"path": str(folder.root()), "bytes": total, "conversations": listed})
        return
    common.say(f"{folder.root()}: {counted(len(rows), 'conversation')}, {_amount(total)}")
    for row in rows[:_LARGEST]:
        common.say(row.line)
    if len(rows) > _LARGEST:
        common.say(f"  and {len(rows) - _LARGEST:,} smaller")


@store_command.command("delete")
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option(
    "--older-than",
    "days",
    metavar="DAYS",
    type=click.IntRange(0, 10**6),
    help="Every conversation, in any project, whose last message is older than this.",
)
@click.option("--dry-run", is_flag=True, help="List what would go, and delete nothing.")
@common.json_option
def delete_command(ids: tuple[str, ...], days: int | None, dry_run: bool, as_json: bool) -> None:
    """Delete conversations from the data folder.

    ID is an id from `turnrec sessions`, or its start. No file in an agent's folder is deleted, so a
    session that its agent still has stays in that list.

    \b
    Example:
      turnrec store delete 0199aaaa
      turnrec store delete --older-than 90
    """
    if bool(ids) == (days is not None) or "" in ids:
        raise UsageError("give either ids or --older-than")
    writes = not dry_run and folder.root().is_dir()
    with folder.locked() if writes else nullcontext():
        finder = Finder(common.warn, RecordLinks(update=writes))
        chosen = [_stored(finder, id) for id in ids]
        if days is not None:
            before = time.time() - days * 86_400
            chosen = [each for each in finder.all if each.record and last_used(each) < before]
        rows = {each: _row(finder, each) for each in chosen}
        for conversation in () if dry_run else rows:
            delete(conversation)
    total = sum(row.size for row in rows.values())
    if as_json:
        listed = [row.json for row in rows.values()]
        common.say_json({"deleted": not dry_run, "bytes": total, "conversations": listed})
        return
    for row in rows.values():
        common.say(row.line)
    verb = "Would delete" if dry_run else "Deleted"
    common.say(f"{verb} {counted(len(rows), 'conversation')}, {_amount(total)}.")
    if kept := sum(bool(each.in_agents) for each in rows):
        common.say(f"The agents keep their own sessions of {counted(kept, 'conversation')}.")


def _stored(finder: Finder, id: str) -> Conversation:
    conversation, session = finder.with_id(id)
    if not files_of(conversation):
        raise UsageError(f"turnrec has stored nothing of {session.id}; only {session.agent} has it")
    return conversation


class _Row(NamedTuple):
    size: int
    line: str
    json: dict[str, object]


def _row(finder: Finder, conversation: Conversation) -> _Row:
    newest, amount = conversation.newest, size(files_of(conversation))
    message = next((row.first_message for row in finder.rows([conversation])), "")
    line = f"{_amount(amount):>10}  {local_time(newest)}  {newest.id:<36}  {first_words(message)}"
    about = session_json(newest, message, conversation.record)
    return _Row(amount, line, about | {"bytes": amount})


def _amount(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.0f} kB"
