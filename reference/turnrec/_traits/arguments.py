"""Reads an option among the arguments that the user passes on to an agent."""

from collections.abc import Iterator, Sequence
from itertools import takewhile


def option_values(arguments: Sequence[str], long: str, short: str = "") -> Iterator[str]:
    """Each value that is given as `--long V`, `--long=V`, `-s V`, `-s=V` or `-sV`."""
    rest = takewhile(lambda argument: argument != "--", arguments)
    for argument in rest:
        name, has_value, value = argument.partition("=")
        if name == long or (short and name == short):
            yield value if has_value else next(rest, "")
        elif short and argument.startswith(short):
            yield argument.removeprefix(short)


def option_value(arguments: Sequence[str], long: str, short: str = "") -> str:
    """The option's last value. It is empty if the option is not given."""
    return ["", *option_values(arguments, long, short)][-1]


def model_option(arguments: Sequence[str]) -> str:
    return option_value(arguments, "--model", "-m")
