"""Importing the engine's functions only when they are needed, which keeps this package light enough for QGIS."""

import importlib
from typing import Any


def engine_function(name: str) -> Any:
    """The function that "module:function" names inside the engine."""
    module, _, function = name.partition(":")
    return getattr(importlib.import_module(f"..{module}", __package__), function)
