"""Write holomine_engine/__init__.pyi, from which editors and type checkers know the API: python tools/write_stub.py [-]

The functions themselves are built from the jobs' declarations when they are first used. With -, it is printed.
"""

import inspect
import re
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from holomine_engine.jobs import JOBS  # noqa: E402
from holomine_engine.jobs.api import signature_of  # noqa: E402

HEAD = """# Written by tools/write_stub.py from the jobs' declarations.
from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, TypeAlias

from .errors import InputError as InputError
from .results import Result as Result
from .survey.handle import open_survey as open_survey
"""
ALIASES = """
_Path: TypeAlias = str | PathLike[str]
_Listener: TypeAlias = Callable[[dict[str, Any]], None]
__version__: str
"""


def stub() -> str:
    results = sorted({(job.result_type.__module__, job.result_type.__name__) for job in JOBS.values()})
    imports = [
        f"from {module.removeprefix('holomine_engine')} import {name}" for module, name in results if name != "Result"
    ]
    functions = []
    for job in JOBS.values():
        signature = signature_of(job)
        text = str(signature.replace(return_annotation=inspect.Signature.empty))
        text = text.replace("str | os.PathLike", "_Path").replace("collections.abc.", "")
        text = re.sub(r"Callable\[.*None\]", "_Listener", text)
        functions.append(f"def {job.python_name}{text} -> {job.result_type.__name__}: ...")
    return "\n".join([HEAD + "\n".join(imports), ALIASES, *functions, ""])


if __name__ == "__main__":
    if sys.argv[1:] == ["-"]:
        print(stub(), end="")
    else:
        (ROOT / "holomine_engine/__init__.pyi").write_text(stub(), encoding="utf-8")
