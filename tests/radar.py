"""A simulated gantry and radar, and the physics that they should recover, written without the code under test."""

import numpy as np
import rasterio

from holomine_engine.jobs.api import run_job

START_S = 1_657_730_468
SHAPE = (51, 62)


def wave(x, y, point=(0.15, 0.12, 0.08), permittivity=1, ghz=1.9, power=2):
    """The echo of a point, there and back."""
    distance = np.sqrt((x - point[0]) ** 2 + (y - point[1]) ** 2 + point[2] ** 2)
    wavelength = 299_792_458 / (ghz * 1e9) / np.sqrt(permittivity)
    return np.exp(-2j * np.pi * 2 * distance / wavelength) * (point[2] / distance) ** power


def hologram(shape=SHAPE, **echo):
    y, x = 0.005 * np.indices(shape)
    return wave(x, y, **echo)


def scene(x, y, direct=1500 + 100j):
    """With this direct signal Q changes sign within the scan, so the logged phase folds."""
    return direct + 300 * wave(x, y)


def write_logs(stem, field=scene, late_s=0.0, height_um=130_000, line_m=0.005, seed=0):
    """A zig-zag over 150 x 100 mm from (0.05, 0.05), logged as the real instrument logs it."""
    rng, lines = np.random.default_rng(seed), round(0.1 / line_m) + 1
    corners = [(0, 0.06, 0.1, 0.06)]
    for line in range(lines):
        for end in (0, 1):
            corners.append(
                (1 + 1.3 * line + 1.2 * end, 0.05 + 0.15 * ((line + end) % 2), 0.05 + line_m * line, height_um / 1e6)
            )
    when, *axes = np.array([*corners, (corners[-1][0] + 1, 0.06, 0.1, 0.06)]).T
    times = np.arange(0, when[-1], 0.032)
    rows = np.c_[1000 * (START_S + times), 1e6 * np.array([np.interp(times, when, axis) for axis in axes]).T]
    stem.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(f"{stem}.csv", rows, "%.0f", ";")

    times = np.cumsum(rng.uniform(0.012, 0.034, round((when[-1] + 4) / 0.023))) - 2
    values = field(*(np.interp(times, when, axis) for axis in axes[:2]))
    dates = np.datetime_as_string((1e6 * (START_S + times + late_s)).astype("datetime64[us]"))
    text = ["DATE FREQUENCY_TX FREQUENCY_RX MOD_I PHASE_I MOD_Q PHASE_Q MOD PHASE"]
    for date, value, carrier in zip(dates, values, np.exp(2j * np.pi * rng.random(len(times))), strict=True):
        i, q = value.real * carrier, value.imag * carrier
        text.append(
            f"{date.replace('-', '/').replace('T', '-')} 1900000000 1900000000 {abs(i):.0f} {np.angle(i):.3f} "
            f"{abs(q):.0f} {np.angle(q):.3f} {abs(value):.0f} {np.arctan2(abs(q), abs(i)):.3f}"
        )
    stem.with_name(f"{stem.name}.log").write_text("\n".join(text) + "\n")


def imported(folder, **options):
    return run_job("import-scans", {"folder": folder / "raw", "out": folder / "scans", **options})


def import_arrays(folder, arrays, table=None, **options):
    (folder / "raw").mkdir(parents=True, exist_ok=True)
    for name, values in arrays.items():
        np.save(folder / "raw" / f"{name}.npy", values)
    if table:
        (folder / "positions.csv").write_text(table)
    return imported(folder, positions=table and folder / "positions.csv", **options)


def bands(path):
    with rasterio.open(path) as dataset:
        return dataset.read()
