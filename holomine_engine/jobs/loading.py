"""Importing the engine's functions only when they are needed, which keeps this package light enough for QGIS."""

import gc
import importlib
import sys
import traceback
from typing import Any

# The first two load the others if they are installed, for features that HoloMine does not use.
_EAGER_LIBRARIES = ("pyogrio._compat", "lightgbm.compat")
_UNUSED_LIBRARIES = ("pandas", "geopandas", "pyarrow", "sklearn")


def engine_function(name: str) -> Any:
    """The function that "module:function" names inside the engine."""
    module, _, function = name.partition(":")
    was_collecting = gc.isenabled()
    gc.disable()  # Imports make many objects and no garbage.
    try:
        return getattr(importlib.import_module(f"..{module}", __package__), function)
    finally:
        if was_collecting:
            gc.enable()


class _WithoutUnusedLibraries:
    def find_spec(self, name: str, *_: Any) -> None:
        if name in _UNUSED_LIBRARIES:
            importers = {frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None)}
            if importers.intersection(_EAGER_LIBRARIES):
                raise ModuleNotFoundError(name, name=name)


def skip_unused_libraries() -> None:
    """Spare each job up to a second where the training libraries are installed. Only for a process of our own."""
    sys.meta_path.insert(0, _WithoutUnusedLibraries())
