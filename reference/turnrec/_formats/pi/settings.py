"""What the user has set in pi: its model and its window."""

import re
from collections.abc import Sequence

from turnrec._formats.pi.sessions import own_folder, user_settings
from turnrec._formats.settings import Setup, positive_int, read_settings
from turnrec._traits.arguments import option_value
from turnrec._traits.shapes import at, objects, string_at

_THINKING_LEVEL = re.compile(r":(off|minimal|low|medium|high|xhigh|max)$")


def setup(project: str, model: str | None, arguments: Sequence[str]) -> Setup:
    """Unless it is given a model, pi continues with the model of the log's last reply."""
    found = user_settings(project)
    default = string_at(found, "defaultProvider"), string_at(found, "defaultModel")
    if model and (searched := option_value(arguments, "--provider")):
        model = f"{searched}/{model.removeprefix(f'{searched}/')}"
    model = model or ("/".join(default) if all(default) else "")
    level = _THINKING_LEVEL.search(model)
    model = _THINKING_LEVEL.sub("", model)
    provider, _, name = model.partition("/")
    of_provider = at(read_settings(own_folder() / "models.json"), "providers", provider)
    listed = (each for each in objects(at(of_provider, "models")) if each.get("id") == name)
    window = positive_int(of_provider, "modelOverrides", name, "contextWindow")
    reserve = positive_int(found, "compaction", "modelOverrides", model, "reserveTokens")
    reserve = reserve or positive_int(found, "compaction", "reserveTokens")
    return Setup(
        model or None,
        window or positive_int(next(listed, {}), "contextWindow"),
        (lambda window: window - reserve) if reserve else None,
        ("--thinking", level[1]) if level else (),
    )
