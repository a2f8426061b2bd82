"""Importing and focusing beside the usual way to do each: OMP_NUM_THREADS=1 python benchmarks/hologram_speed.py RAW

RAW is the folder into which DATA/holograms/scans.tar.xz was unpacked. With more threads, griddata is slower.
"""

import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import fft
from scipy.interpolate import griddata

from holomine_engine.holograms.focusing import DEPTHS_M, focus, wavenumber
from holomine_engine.holograms.record import SPACING_M
from holomine_engine.holograms.sample import point_echo

HOLOMINE = ("-m", "holomine_engine")


def with_pandas(log: Path) -> np.ndarray:
    """The usual way to grid one scan's logs."""
    gantry = pd.read_csv(log.with_suffix(".csv"), sep=";", names=["t", "x", "y", "z"])
    gantry = gantry[(gantry.z - gantry.z.median()).abs() <= 1000]
    radar = pd.read_csv(log, sep=" ")
    times = (pd.to_datetime(radar.DATE, format="%Y/%m/%d-%H:%M:%S.%f") - pd.Timestamp(0)) / pd.Timedelta("1ms")
    during = times.between(gantry.t.min(), gantry.t.max())
    places = tuple(np.interp(times[during], gantry.t, gantry[axis]) for axis in "xy")
    grid = tuple(np.meshgrid(np.arange(62) * 5000, np.arange(52) * 5000))
    return griddata(places, (radar.MOD * np.exp(1j * radar.PHASE))[during].to_numpy(), grid)


def with_ffts(field: np.ndarray, k: float) -> np.ndarray:
    """Padded only to twice the size, so more wraps round than in HoloMine's."""
    shape = [fft.next_fast_len(2 * side) for side in field.shape]
    ky, kx = (2 * np.pi * fft.fftfreq(side, SPACING_M) for side in shape)
    kz = np.sqrt(k**2 - ky[:, None] ** 2 - kx**2 + 0j)
    return fft.ifft2(fft.fft2(field, shape) * np.exp(1j * DEPTHS_M[:, None, None] * kz))[
        :, : len(field), : field.shape[1]
    ]


def command_s(*arguments: object) -> float:
    """The seconds that Python takes with these arguments."""
    start = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def main(raw: Path) -> None:
    """Time the jobs, and then focusing alone."""
    with tempfile.TemporaryDirectory() as work:
        scans = Path(work, "scans")
        ours = command_s(*HOLOMINE, "import-scans", raw, "--out", scans)
        logs = [log for log in raw.rglob("*.log") if (scans / f"{log.stem}.tif").exists()]
        theirs = command_s(__file__, work, *logs)
        print(f"import-scans: {ours:.1f} s. pandas, on the {len(logs)} sound scans alone: {theirs:.1f} s")
        for job, out in (("focus-holograms", "stacks"), ("fuse-holograms", "set"), ("classify-holograms", "s.gpkg")):
            print(f"{job}: {command_s(*HOLOMINE, job, scans, '--out', Path(work, out)):.1f} s")
    for shape, permittivity in (((52, 62), 1), ((52, 62), 6), ((52, 62), 25), ((200, 200), 6)):
        k = wavenumber(1.9, permittivity)
        field = point_echo(0.1, 0.1, 0.08, k, shape)
        ours, theirs = (
            1000 * np.median(timeit.repeat(partial(way, field, k), number=1, repeat=9)) for way in (focus, with_ffts)
        )
        print(f"41 slices of {shape} at permittivity {permittivity}: {ours:.1f} ms. With FFTs: {theirs:.1f} ms")


if __name__ == "__main__":
    folder, *logs = map(Path, sys.argv[1:])
    for log in logs:  # The script runs itself, so that both sides pay for starting Python.
        np.save(folder / log.stem, with_pandas(log))
    if not logs:
        main(folder)
