"""Talking to a model, on a server that the user names. This needs the `live` extra."""

from importlib.util import find_spec

from turnrec._core.errors import UsageError


def require(*modules: str) -> None:
    """Raises UsageError if a module is not installed. Call it before any paid request."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise UsageError(f"this needs the `live` extra: pip install {' '.join(missing)}")
