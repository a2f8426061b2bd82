"""Install QGIS from conda-forge into a folder, with nothing but Python.

python tools/install_qgis.py .build/qgis 3.44
"""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(folder: str, version: str) -> None:
    packages = await solve(
        ["conda-forge"], [f"qgis={version}", "python=3.11"], virtual_packages=VirtualPackage.detect()
    )
    await install(packages, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
