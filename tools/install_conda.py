"""Install programs from conda-forge into a folder, with nothing but Python and py-rattler.

python tools/install_conda.py .build/qgis qgis=3.44 python=3.11 --without 'libllvm*' 'libclang*'
"""

import argparse
import asyncio
import os
from fnmatch import fnmatch
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def main(folder: Path, specs: list[str], without: list[str]) -> None:
    packages = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    wanted = [each for each in packages if not any(fnmatch(each.name.normalized, name) for name in without)]
    await install(wanted, folder.absolute(), show_progress=False)  # The path is written into the programs.
    print(f"{folder}: {len(wanted)} packages, of {sum(each.size for each in wanted) / 1e6:,.0f} MB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("specs", nargs="+")
    parser.add_argument("--without", nargs="*", default=[], help="Dependencies to leave out. * matches any text.")
    asyncio.run(main(**vars(parser.parse_args())))
    os._exit(0)  # rattler's own threads can crash the interpreter while it shuts down.
