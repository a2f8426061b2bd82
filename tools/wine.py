"""A new Windows under Wine, in a folder of its own."""

import os
import shutil
import struct
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# Wine's own C library lacks functions that NumPy needs, so it must take the one that comes with Python.
_SETTINGS = {"WINEDEBUG": "-all", "LC_ALL": "C.UTF-8", "WINEDLLOVERRIDES": "mscoree=;mshtml=;ucrtbase=n,b"}
_DESKTOP = "import ctypes, time; ctypes.windll.user32.GetDesktopWindow(); print(flush=True); time.sleep(1e6)"


def forwarding_library(function: str, target: str) -> bytes:
    """A 64-bit DLL with no code, whose one function is another's: `target` is such as "advapi32.Function"."""
    block, address = 0x200, 0x1000  # Where its one section lies in the file, and in memory.
    name = address + 50
    forward = name + len(function) + 1
    exports = struct.pack("<12x7I", name, 1, 1, 1, address + 40, address + 44, address + 48)
    exports += struct.pack("<IIH", forward, name, 0) + f"{function}\0{target}\0".encode()
    header = b"MZ".ljust(60, b"\0") + struct.pack("<I4s", 64, b"PE")
    header += struct.pack("<HH12xHH", 0x8664, 1, 240, 0x2022)
    header += struct.pack("<H22xQII8xH6xII4xHH", 0x20B, 0x180000000, address, block, 6, 2 * address, block, 3, 0x160)
    header += struct.pack("<36xIII120x", 16, address, len(exports))
    header += struct.pack("<8s4I12xI", b".edata", len(exports), address, block, block, 0x40000040)
    return header.ljust(block, b"\0") + exports.ljust(block, b"\0")


@dataclass(frozen=True)
class Wine:
    """One Windows. `booted` makes it."""

    prefix: Path

    @property
    def drive(self) -> Path:
        """The folder that it calls C:."""
        return self.prefix / "drive_c"

    def name_of(self, path: Path) -> str:
        """What it calls a path on its drive."""
        return "\\".join(["C:", *path.relative_to(self.drive).parts])

    def start(self, command: Sequence[str], **options: object) -> "subprocess.Popen[bytes]":
        """Wine's programs can write to a pipe, and not to every terminal or file."""
        inherited = {name: os.environ[name] for name in os.environ if name in ("PATH", "HOME") or "THREADS" in name}
        environment = inherited | _SETTINGS | {"WINEPREFIX": str(self.prefix)} | options.pop("env", {})
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, env=environment, **(streams | options))

    def run(self, command: Sequence[str], folder: Path, variables: Mapping[str, str]) -> int:
        """Run a Windows program in a folder, show what it prints, and return its exit code."""
        with self.start(["wine", *command], cwd=folder, env=variables) as process:
            while text := process.stdout.read1():
                sys.stdout.buffer.write(text)
                sys.stdout.buffer.flush()
        return process.returncode

    def keep_desktop(self, python: Path) -> None:
        """Start Wine's desktop. If a job did, the desktop would hold the job's pipe open for ever."""
        self.start(["wine", self.name_of(python), "-c", _DESKTOP]).stdout.readline()


@contextmanager
def booted(prefix: Path) -> Iterator[Wine]:
    """Windows 10 in an empty folder. Each of its programs is ended with the block."""
    if not shutil.which("wine"):
        sys.exit("Wine is not installed. On Debian or Ubuntu, install the packages wine and wine64.")
    wine = Wine(prefix)

    def call(*command: str) -> int:
        return wine.start(command, stdout=subprocess.DEVNULL).wait()

    prefix.mkdir(parents=True)
    call("wineserver", "--persistent")
    try:
        if call("wine", "wineboot", "--init") or call("wine", "winecfg", "-v", "win10"):
            sys.exit("Wine could not be started.")
        # py-rattler and typst need this function, which Wine 8 lacks.
        library = wine.drive / "windows/system32/bcryptprimitives.dll"
        if not library.exists():
            library.write_bytes(forwarding_library("ProcessPrng", "advapi32.SystemFunction036"))
        yield wine
    finally:
        call("wineserver", "--kill")
        call("wineserver", "--wait")
