"""How right focusing and depths are: python benchmarks/hologram_depths.py SCANS

SCANS is the folder into which import-scans wrote the published scans.
"""

import sys
from pathlib import Path

import numpy as np

from holomine_engine.holograms.calibration import shipped_calibration
from holomine_engine.holograms.depth import sound, strongest_echo
from holomine_engine.holograms.focusing import focus, relative, wavenumber, without_background
from holomine_engine.holograms.library import Library, pose_of, read_library
from holomine_engine.holograms.record import SPACING_M
from holomine_engine.holograms.sample import SHAPE, point_echo
from holomine_engine.scores.ranking import roc_auc

STEPS_M = np.arange(0.02, 0.125, 0.001)  # Between the two heights. The carrier's phase repeats every 7.9 cm.


def diffraction_sum(field: np.ndarray, k: float, depth_m: float) -> np.ndarray:
    """The first Rayleigh-Sommerfeld integral, run backwards, from every pixel to every pixel."""
    y, x = SPACING_M * np.indices(field.shape).reshape(2, -1)
    distance = np.sqrt((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + depth_m**2)
    kernel = depth_m / (2 * np.pi * distance**2) * (1 / distance - 1j * k) * np.exp(1j * k * distance)
    return (kernel @ field.ravel()).reshape(field.shape) * SPACING_M**2


def simulated() -> None:
    """Ideal points, with beams from 1 / r to 1 / r^5, and noise of 5 % of the peak."""
    rng = np.random.default_rng(1)
    for permittivity in (1, 6, 20):
        k = wavenumber(1.9, permittivity)
        errors_mm = []
        for depth_m in rng.uniform(0.04, 0.15, 100):
            echo = point_echo(*rng.uniform(0.03, (0.28, 0.22)), depth_m, k)
            field = 20 + echo * abs(echo) ** rng.uniform(-0.5, 1.5) + rng.normal(0, 0.035, (*SHAPE, 2)) @ (1, 1j)
            if found_m := strongest_echo(field, k).depth_m:
                errors_mm.append(1000 * abs(found_m - depth_m))
        misfits = []
        for depth_m in (0.04, 0.08, 0.15):
            field = without_background(point_echo(0.1, 0.13, depth_m, k))
            direct = diffraction_sum(field, k, depth_m)
            misfits.append(np.linalg.norm(focus(field, k, np.array([depth_m]))[0] - direct) / np.linalg.norm(direct))
        print(
            f"Permittivity {permittivity}: {len(errors_mm)} depths within {max(errors_mm):.1f} mm; "
            f"{max(misfits):.1%} from the sum"
        )


def real(library: Library) -> None:
    """The shipped calibration has seen only the odd-numbered objects."""
    poses = [pose_of(name) for name in library.air_names]
    true_cm = np.array([100 * pose.depth_m for pose in poses])
    is_even = np.array([pose.number % 2 == 0 for pose in poses])
    echoes = [sound(field, library.frequency_ghz, 1).echo for field in library.air]
    is_given = np.array([echo.is_distinct for echo in echoes])
    calibration = shipped_calibration()
    found_cm = np.array([100 * (echo.depth_m or calibration.depth_m(echo.point.distance_m)) for echo in echoes])
    groups = {
        "Held out, depth given": is_even & is_given,
        "Held out, with the withheld depths too": is_even,
        "Calibrated on, depth given": ~is_even & is_given,
    }
    for title, chosen in groups.items():
        near = found_cm[chosen & (true_cm == 4)]
        far = found_cm[chosen & (true_cm == 8)]
        errors_cm = abs(found_cm - true_cm)[chosen]
        print(
            f"{title}: {len(near)} and {len(far)} scans; medians {np.median(near):.1f} and {np.median(far):.1f} cm; "
            f"median error {np.median(errors_cm):.2f} cm, worst {errors_cm.max():.1f} cm, "
            f"{(errors_cm <= 100 * calibration.error_m).mean():.0%} within error_cm; ROC-AUC {roc_auc(far, near):.3f}"
        )
    for permittivity in (1, 6):
        given = sum(sound(field, library.frequency_ghz, permittivity).echo.is_distinct for field in library.soil)
        print(f"Bare soil at permittivity {permittivity}: a depth for {given} of {len(library.soil)} scans")


def step_between_heights(library: Library) -> None:
    """Moves each strong, level object's nearer scan away until it matches its farther one, phase and all.

    This needs no model of the antenna or the object, as they are the same in both.
    """
    echoes = relative(library.air) - library.room
    k = wavenumber(library.frequency_ghz, 1)
    steps_cm = []
    at_4_cm = []
    for near, name in enumerate(library.air_names):
        farther = name.replace("bas", "low")
        if library.stance[near] or farther not in library.air_names or abs(echoes[near]).max() < 0.08:
            continue
        far = echoes[library.air_names.index(farther)].ravel()
        moved = without_background(focus(echoes[near].conj(), k, STEPS_M).conj()).reshape(len(STEPS_M), -1)
        likeness = (moved.conj() @ far).real / np.linalg.norm(moved, axis=1) / np.linalg.norm(far)
        steps_cm.append(100 * STEPS_M[likeness.argmax()])
        at_4_cm.append(np.interp(0.04, STEPS_M, likeness))
    quartiles = np.quantile(steps_cm, (0.25, 0.5, 0.75)).round(1)
    print(f"The step in {len(steps_cm)} pairs: quartiles {quartiles} cm. Correlation at 4 cm: {np.median(at_4_cm):.2f}")


def fastest_phase(library: Library) -> None:
    """How fast the phase turns, from 9 to 12 cm beside the can. A one-way wave could not turn it faster than k."""
    echoes = relative(library.air[library.air_names.index("in_bas_09_C")]) - library.room
    echoes -= echoes[:, -12:].mean()  # The far edge shows next to nothing of the can.
    rows, columns = np.indices(library.shape) + 0.5
    radii_cm = 100 * SPACING_M * np.hypot(columns - library.place_px[0], rows - library.place_px[1])
    phases = np.unwrap([np.angle(echoes[abs(radii_cm - radius) < 0.5].mean()) for radius in range(9, 13)])
    one_way = np.degrees(wavenumber(library.frequency_ghz, 1) / 200)
    print(f"The phase turns {np.degrees(phases[0] - phases[-1]) / 3:.0f} degrees a cm. One way allows {one_way:.0f}.")


if __name__ == "__main__":
    simulated()
    published, _ = read_library(Path(sys.argv[1]), None)
    real(published)
    step_between_heights(published)
    fastest_phase(published)
