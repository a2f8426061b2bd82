"""Fetching conda-forge's CPython with py-rattler. It is a program of its own, as rattler is loaded only for this.

python conda_python.py REQUEST, where the request is JSON. With `prefix` it installs; otherwise it prints the packages.
"""

import asyncio
import importlib
import json
import os
import sys
from typing import Any

# Written into the installed files in place of their real folder, whose apostrophe would break Python's own sources.
# Python finds its library from its own place, so the environment can also be renamed when it is whole.
PLACEHOLDER = "/holomine-engine"


async def fetch(request: dict[str, Any]) -> None:
    sys.path[:1] = request["path"]  # In place of this folder.
    rattler: Any = importlib.import_module("rattler")
    system = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
        for name, version in request["system"].items()
    ]
    records = await rattler.solve(
        [request["channel"]],
        request["specs"],
        rattler.Gateway(request["cache"]),
        [request["subdir"], "noarch"],
        virtual_packages=system,
    )
    if not request.get("prefix"):
        print(json.dumps([json.loads(record.to_json()) for record in records]), flush=True)
        return
    await rattler.install(
        records,
        request["prefix"],
        request["cache"],
        platform=rattler.Subdir(request["subdir"]),
        show_progress=False,
        alternative_target_prefix=PLACEHOLDER,
    )


if __name__ == "__main__":
    asyncio.run(fetch(json.loads(sys.argv[1])))
    os._exit(0)  # rattler's own threads can crash the interpreter while it shuts down.
