"""The types of parameters that take more names than their help lists."""

from typing import Any

import click


class AgentChoice(click.Choice[str]):
    """An agent's name, or that of its program: `claude` is `claude-code`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        names = {name.partition("-")[0]: name for name in self.choices}
        return super().convert(names.get(value, value), param, ctx)


class FormatChoice(click.Choice[str]):
    """A built-in format or a plug-in's."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value in self.choices:
            return str(value)
        from turnrec._convert import plugins  # Most commands never need to look for them.

        names = [*self.choices, *(plugin.name for plugin in plugins.installed())]
        return click.Choice(names, self.case_sensitive).convert(value, param, ctx)
