"""Portable, checkable records of conversations with language models."""

import lazy_loader

# The public names stand in __init__.pyi, which type checkers read too. Each name is imported on
# first use, so that a command pays only for what it runs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
