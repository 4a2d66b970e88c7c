"""The type of the `--format` option of `import` and `export`."""

from typing import Any

import click

from turnrec._convert import plugins


class FormatChoice(click.Choice[str]):
    """A built-in format or a plug-in's. Plug-ins are looked for only if the name is not built in."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value in self.choices:
            return str(value)
        names = [*self.choices, *(plugin.name for plugin in plugins.installed())]
        return click.Choice(names, self.case_sensitive).convert(value, param, ctx)
