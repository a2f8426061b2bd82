"""Install QGIS from conda-forge into a folder, with nothing but Python.

python tools/install_qgis.py .build/qgis 3.44
"""

import asyncio
import os
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def main(folder: str, version: str) -> None:
    packages = await solve(
        ["conda-forge"], [f"qgis={version}", "python=3.11"], virtual_packages=VirtualPackage.detect()
    )
    await install(packages, Path(folder).absolute(), show_progress=False)  # The path is written into the programs.


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
    os._exit(0)  # rattler's own threads can crash the interpreter while it shuts down.
