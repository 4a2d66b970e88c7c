"""What the user has set in pi: its model and its window."""

from turnrec._formats.pi.sessions import own_folder, user_settings
from turnrec._formats.settings import Setup, positive_int, read_settings
from turnrec._traits.shapes import at, objects, string_at


def setup(project: str, model: str | None) -> Setup:
    """Unless it is given a model, pi continues with the model of the log's last reply."""
    found = user_settings(project)
    default = string_at(found, "defaultProvider"), string_at(found, "defaultModel")
    model = model or ("/".join(default) if all(default) else None)
    provider, _, name = (model or "").partition("/")
    of_provider = at(read_settings(own_folder() / "models.json"), "providers", provider)
    listed = (each for each in objects(at(of_provider, "models")) if each.get("id") == name)
    window = positive_int(of_provider, "modelOverrides", name, "contextWindow")
    reserve = positive_int(found, "compaction", "reserveTokens")
    return Setup(
        model,
        window or positive_int(next(listed, {}), "contextWindow"),
        (lambda window: window - reserve) if reserve else None,
    )
