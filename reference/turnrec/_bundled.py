"""Finds the data that ships with the package: `schemas` and `conformance`."""

import os


def bundled(*names: str) -> str:
    package = os.path.dirname(os.path.abspath(__file__))
    root = os.path.join(package, "_data")
    if not os.path.isdir(root):  # An editable install has them at the top of the repository.
        root = os.path.dirname(os.path.dirname(package))
    return os.path.join(root, *names)
